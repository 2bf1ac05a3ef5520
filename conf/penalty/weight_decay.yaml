# strength · Σ weight², without biases, beside the SSE of the scaled target.
kind: weight_decay
strength: 0.001
