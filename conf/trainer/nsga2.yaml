# NSGA-II: the GA evolves which weights exist too, and gives the least error at each size.
kind: nsga2
rewiring: 0.8 # the probability that a child loses a unit or an input, or loses or gains a weight
# Every so many generations, the run ends unless a smaller network has reached stop.error.
patience: 250
