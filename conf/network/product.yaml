# A layer of product units that feeds a summing layer: a sum of power laws.
hidden: [6]
output_activation: linear
layers:
  - name: terms
    kind: product
    units: ${network.hidden}
  - name: output
    units: outputs
    activation: ${network.output_activation}
