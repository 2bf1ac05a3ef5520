# A pair swaps the stretch between two cuts, which may fall at any bit.
kind: two_point
probability: ${suggested.crossover_probability} # for each pair
