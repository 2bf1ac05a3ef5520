# A pair swaps each bit, or each real gene, on the toss of a coin.
kind: uniform
probability: ${suggested.crossover_probability} # for each pair
