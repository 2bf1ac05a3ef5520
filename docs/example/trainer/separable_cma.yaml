_target_: my_trainers.SeparableCMA
sigma: 0.5
