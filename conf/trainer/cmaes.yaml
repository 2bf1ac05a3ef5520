# CMA-ES with restarts (IPOP), as a modern yardstick.
kind: cmaes
sigma: 0.1 # the first step size, as a share of each weight's range
restarts: 4 # how often to begin again after converging; the first four double the population
library: false # true runs the cmaes library, without restarts: slower, with release 0.1.0's results
