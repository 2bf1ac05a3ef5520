# A pair swaps everything after one cut.
kind: one_point
probability: 0.8 # for each pair
