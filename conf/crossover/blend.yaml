# BLX-α, for real genes: each is drawn between its parents' values, or a little beyond.
kind: blend
probability: ${suggested.crossover_probability} # for each pair
alpha: 0.5 # how far beyond, as a share of the distance between the parents
