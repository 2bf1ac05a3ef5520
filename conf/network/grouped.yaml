# Summing units that each own a group of product units, beside the raw inputs.
hidden: [3]
group: 2
activation: tanh
output_activation: auto
layers:
  - name: products
    kind: product
    units: ${network.hidden}
    times: ${network.group}
  - name: hidden
    units: ${network.hidden}
    sources: [inputs, products]
    owns: products
    activation: ${network.activation}
  - name: output
    units: outputs
    activation: ${network.output_activation}
