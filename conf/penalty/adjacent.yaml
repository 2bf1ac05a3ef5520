# Penalises a network whose output hardly changes from one row to the next. To the SSE of the
# scaled outputs it adds strength · Σ max(0, 1/(|Δoutput| + epsilon) - 1/|Δtarget|).
kind: adjacent
strength: 100
epsilon: 1e-6
