# Gaussian noise is added to real genes.
kind: gaussian
rate: ${suggested.mutation_rate} # the probability for each gene
mean: 0
std: 1
