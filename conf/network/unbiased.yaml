# A multilayer perceptron without biases. With tanh, mirrored inputs give mirrored outputs.
hidden: [6]
activation: tanh
output_activation: auto
layers:
  - name: hidden
    units: ${network.hidden}
    activation: ${network.activation}
    bias: false
  - name: output
    units: outputs
    activation: ${network.output_activation}
    bias: false
