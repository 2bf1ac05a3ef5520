_target_: my_methods.self_adaptive
genes: real
first_step: 0.5
