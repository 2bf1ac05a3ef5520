# A constant number of bits flips each generation, anywhere in the population.
kind: bit_flip
rate: 0.001 # the share of all bits; at least one flips unless this is 0
