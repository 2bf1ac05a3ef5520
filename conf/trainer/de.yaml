# Differential evolution.
kind: de
variant: shade # adapts the two rates below as it goes; or classic (rand/1/bin) or best (best/1/bin)
differential_weight: 0.5 # F, the factor on the difference between two members
crossover_rate: 0.9 # CR, each weight's chance of coming from the mutant
sigma: 0.05 # the first generation's standard deviation, as a share of each weight's range
