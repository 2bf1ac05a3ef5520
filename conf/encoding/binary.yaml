# Each weight is a plain binary number that spans its range.
kind: binary
bits: 32 # 1 to 52
