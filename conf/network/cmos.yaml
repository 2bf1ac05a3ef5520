# Janson & Frenzel's Figure 2, reconstructed: width = conductance · N / D - offset.
# N and D are sums of product units over voltage and temperature. 41 weights, 4 of them fixed.
hidden: [6]
inputs: 3
scale_targets: false
exponent_range: 1 # so that N / D spans ±2
layers:
  - name: upper
    kind: product
    units: ${network.hidden}
    sources: ["inputs[0]", "inputs[1]"]
  - { name: numerator, bias: false }
  - name: lower
    kind: product
    units: ${network.hidden}
    sources: ["inputs[0]", "inputs[1]"]
  - { name: denominator, bias: false }
  - name: ratio
    kind: product
    sources: ["inputs[2]", numerator, denominator]
    weights: [1, 1, -1]
  - { name: minus_one, sources: [], bias: -1 }
  - { name: width, sources: [ratio, minus_one], bias: false, weights: [1, null] }
