# @package _global_
# The width of a CMOS switch, with Janson & Frenzel's settings.
defaults:
  - override /network: cmos
  - override /encoding: binary
  - override /selection: rank
  - override /mutation: bit_flip
problem:
  kind: cmos
population: 100
elitism: 0
suggested:
  crossover_probability: 1
ridge: 1e-4 # without it, gradient steps put poles between the grid's voltages
