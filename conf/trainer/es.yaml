# The separable natural evolution strategy (SNES).
kind: es
mean_rate: 1 # the learning rate of the mean
sigma_rate: null # that of the standard deviations; null is (3 + ln n) / (5 √n) for n weights
sigma: 0.05 # the first generation's standard deviation, as a share of each weight's range
