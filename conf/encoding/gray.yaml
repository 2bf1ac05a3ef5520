# Like binary, but neighbouring values differ in one bit.
kind: gray
bits: 32 # 1 to 52
