_target_: my_methods.better_half
