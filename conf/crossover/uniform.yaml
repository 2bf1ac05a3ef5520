# A pair swaps each bit, or each real gene, on the toss of a coin.
kind: uniform
probability: 0.8 # for each pair
