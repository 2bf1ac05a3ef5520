_target_: my_trainers.DifferentialEvolution
scale: 0.5
crossover: 0.9
