# BLX-α, for real genes: each is drawn between its parents' values, or a little beyond.
kind: blend
probability: 0.8 # for each pair
alpha: 0.5
