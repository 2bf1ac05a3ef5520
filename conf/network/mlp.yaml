# A multilayer perceptron, with one hidden layer for each entry of `hidden`.
hidden: [6]
activation: tanh # or sigmoid, relu, linear, step
output_activation: auto # linear; for classes under squared loss, the hidden layer's if bounded
layers:
  - name: hidden
    units: ${network.hidden}
    activation: ${network.activation}
  - name: output
    units: outputs
    activation: ${network.output_activation}
