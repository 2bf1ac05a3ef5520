# A pair swaps the stretch between two cuts, which may fall at any bit.
kind: two_point
probability: 0.8 # for each pair
