# Gaussian noise is added to real genes.
kind: gaussian
rate: 0.1 # the probability for each gene
mean: 0
std: 1
