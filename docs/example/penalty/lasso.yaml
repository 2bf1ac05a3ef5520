_target_: my_methods.lasso
strength: 0.001
