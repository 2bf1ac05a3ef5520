"""One CMA-ES search, from its start until it converges, on whole populations at once.

The equations and the constants are those of Hansen's tutorial (2016), with the active update.
A Cholesky factor stands in for the covariance's square root (Krause, Arbonès & Igel, 2016), as it
costs a small part of an eigendecomposition.
"""

from collections import deque

import numpy as np

TOLERANCE = 1e-12  # of the errors, and of the steps as a share of the first
WIDEST_AXIS_RATIO = 1e7  # beyond it, the covariance has lost its digits
WIDEST_SPREAD = 1e6  # beyond it, the search has diverged


class CovarianceAdaptation:
    """A Gaussian that learns its mean, step size and shape from the ranks of its samples."""

    def __init__(
        self, mean: np.ndarray, sigma: float, population: int, rng: np.random.Generator
    ) -> None:
        n = len(mean)
        self.mean, self.sigma, self.first_sigma, self.rng = mean, sigma, sigma, rng
        self.covariance = np.eye(n)
        self.factor: np.ndarray = np.eye(n)  # covariance = factor · factorᵀ
        self.sigma_path, self.path = np.zeros(n), np.zeros(n)
        self.z = self.steps = np.zeros((population, n))  # the samples before and after the factor
        self.generation, self.is_singular = 0, False
        self.best_errors: deque[float] = deque(maxlen=10 + 30 * n // population)
        self.worst_error = np.inf  # of the last generation

        # The rank weights (equations 49 to 53), and the learning rates (55 to 58).
        raw = np.log((population + 1) / 2) - np.log(np.arange(1, population + 1))
        good, bad = raw[: population // 2], raw[population // 2 :]
        self.mu_eff = mu_eff = good.sum() ** 2 / (good @ good)
        self.c_sigma = (mu_eff + 2) / (n + mu_eff + 5)
        self.damping = 1 + self.c_sigma + 2 * max(0, np.sqrt((mu_eff - 1) / (n + 1)) - 1)
        self.c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
        self.c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)
        self.c_mu = min(1 - self.c_1, 2 * (mu_eff + 1 / mu_eff - 1.75) / ((n + 2) ** 2 + mu_eff))
        bad_total = min(
            1 + self.c_1 / self.c_mu,
            1 + 2 * bad.sum() ** 2 / (bad @ bad) / (mu_eff + 2),
            (1 - self.c_1 - self.c_mu) / (n * self.c_mu),
        )
        self.rank_weights = np.concatenate([good / good.sum(), -bad_total * bad / bad.sum()])
        self.usual_length = np.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))  # E‖N(0, I)‖

    def ask(self, with_mean: bool = False) -> np.ndarray:
        """A new population. With `with_mean`, its first individual is the mean itself."""
        self.z = self.rng.standard_normal(self.z.shape)
        if with_mean:
            self.z[0] = 0
        self.steps = self.z @ self.factor.T
        return self.mean + self.sigma * self.steps

    def tell(self, errors: np.ndarray) -> None:
        """Learn from the finite errors of the last population."""
        n, order = len(self.mean), errors.argsort(kind="stable")
        self.generation += 1
        self.best_errors.append(errors[order[0]])
        self.worst_error = errors[order[-1]]
        weights = np.empty(len(order))
        weights[order] = self.rank_weights
        positive = np.maximum(weights, 0)
        step = positive @ self.steps
        self.mean = self.mean + self.sigma * step  # 42

        self.sigma_path = self._extended(self.sigma_path, self.c_sigma, positive @ self.z)  # 43
        length = np.sqrt(self.sigma_path @ self.sigma_path) / self.usual_length
        self.sigma *= np.exp(min(1, self.c_sigma / self.damping * (length - 1)))  # 44

        # While the step size is catching up, the path would stretch the covariance too fast.
        warmed_up = np.sqrt(1 - (1 - self.c_sigma) ** (2 * self.generation))
        pauses = length / warmed_up >= 1.4 + 2 / (n + 1)
        self.path = self._extended(self.path, self.c_c, step * (not pauses))  # 45
        kept = 1 - self.c_1 * (1 - pauses * self.c_c * (2 - self.c_c)) - self.c_mu * weights.sum()
        squares = np.einsum("ij,ij->i", self.z, self.z)
        weights = np.where(weights < 0, weights * n / (squares + TOLERANCE), weights)  # 46
        vectors, rates = (
            np.vstack([self.steps, self.path]),
            np.append(self.c_mu * weights, self.c_1),
        )
        self.covariance *= kept
        self.covariance += (vectors.T * rates) @ vectors  # 47
        try:
            self.factor = np.linalg.cholesky(self.covariance)
        except np.linalg.LinAlgError:
            self.is_singular = True

    def _extended(self, path: np.ndarray, rate: float, step: np.ndarray) -> np.ndarray:
        return (1 - rate) * path + np.sqrt(rate * (2 - rate) * self.mu_eff) * step

    def converged(self) -> bool:
        """Whether the errors have been flat for long, or the Gaussian has degenerated."""
        axes, bests = self.factor.diagonal(), self.best_errors
        spread = self.sigma * np.sqrt(self.covariance.diagonal().max())
        is_flat = len(bests) == bests.maxlen and (
            max(self.worst_error, *bests) - min(bests) < TOLERANCE
        )
        return bool(
            is_flat
            or self.is_singular
            or axes.max() > WIDEST_AXIS_RATIO * axes.min()
            or not TOLERANCE * self.first_sigma < spread < WIDEST_SPREAD * max(1, self.first_sigma)
        )
