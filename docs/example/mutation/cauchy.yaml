_target_: my_methods.cauchy
genes: real
rate: 0.1
scale: 0.2
