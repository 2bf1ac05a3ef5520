# Units that weigh their inputs and every product of up to `order` different inputs.
hidden: [3]
order: 2
activation: tanh
output_activation: auto
layers:
  - name: hidden
    kind: sigma_pi
    order: ${network.order}
    units: ${network.hidden}
    activation: ${network.activation}
  - name: output
    units: outputs
    activation: ${network.output_activation}
