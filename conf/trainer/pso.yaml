# Particle swarm optimisation.
kind: pso
inertia: 0.73 # the share of its velocity that a particle keeps
cognitive: 1.5 # the pull towards its own best weights
social: 1.5 # the pull towards the swarm's best
factors: weight # the pulls' random factors are drawn for each weight, or once for each particle
max_speed: 0.05 # a weight's longest step, as a share of its range; null for no limit
sigma: 0.1 # the first generation's standard deviation, as a share of each weight's range
