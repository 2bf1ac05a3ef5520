hidden: [4]
layers:
  - name: hidden
    units: ${network.hidden}
    activation: { _target_: my_methods.softsign }
  - name: output
    units: outputs
    sources: [hidden, inputs] # a skip connection
