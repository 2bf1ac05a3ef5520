# Adds strength · Σ weight², without the biases, to the SSE of the scaled target.
kind: weight_decay
strength: 0.001
