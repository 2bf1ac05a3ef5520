# Random search, the baseline for every comparison.
kind: random
sigma: 0.1 # every generation's standard deviation, as a share of each weight's range
