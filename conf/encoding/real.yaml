# Each weight is one real gene, drawn at first from a Gaussian.
kind: real
mean: 0
std: ${suggested.start_std}
exponent_scale: 0.125 # an exponent is its gene times this, so it starts and mutates more gently
bounded: false # true keeps weights within network.weight_range and network.exponent_range
