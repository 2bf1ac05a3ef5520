# The genetic algorithm.
kind: ga
