# CMA-ES from the cmaes library, as a modern yardstick.
kind: cmaes
sigma: 0.1 # the first step size, as a share of each weight's range
