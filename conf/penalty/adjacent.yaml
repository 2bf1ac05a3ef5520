# A pole at the flat answer: strength · Σ max(0, 1/(|Δoutput| + epsilon) - 1/|Δtarget|),
# on scaled outputs and beside their SSE.
kind: adjacent
strength: 100
epsilon: 1e-6
