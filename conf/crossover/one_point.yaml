# A pair swaps everything after one cut.
kind: one_point
probability: ${suggested.crossover_probability} # for each pair
