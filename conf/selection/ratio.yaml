# Offspring in proportion to fitness, to within one.
kind: ratio
