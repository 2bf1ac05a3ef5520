_target_: my_methods.wave
rows: 50
