"""Distributions of a query's error rate, in the form that exact laws and rare-event sampling use.

Rates travel as logits, which keep their digits near both 0 and 1.
"""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import log_expit, logit

from simcore.kernels.sums import log_beta_binomial_sum, log_binomial_sums
from simcore.laws.gamma import log_beta_moment, log_logit_beta_density
from simcore.laws.quadrature import log_integral

Law = Callable[[np.ndarray, Any], np.ndarray]
"""The log of a function of the logit of the error rate and of n, which broadcasts over both."""


class Mixing(ABC):
    """A variable z with a density, and a rising map from z to the logit of the error rate."""

    edges: np.ndarray
    """Cuts of the range of z, between which the density has no hidden peak."""

    sums_directly = False
    """Whether `log_sum` needs no integral, though `log_mean` does."""

    @abstractmethod
    def log_density(self, z: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def logit(self, z: np.ndarray) -> np.ndarray: ...

    def log_mean(self, law: Law, n: np.ndarray) -> np.ndarray:
        """Log of the mean of a law over queries, for each ``n``."""

        def integrand(size: int, z: np.ndarray) -> np.ndarray:
            return self.log_density(z) + law(self.logit(z), size)

        return np.array([log_integral(functools.partial(integrand, k), self.edges)[0] for k in n])

    def log_moment(self, n: np.ndarray) -> np.ndarray:
        """Log of the chance that ``n`` candidates are all unacceptable."""
        return self.log_mean(lambda logits, size: size * log_expit(logits), n)

    def log_sum(self, tails: np.ndarray) -> float:
        """Log failure rate, where ``tails[g]`` is its log given g acceptable candidates."""
        n = np.array([tails.size - 1])
        return self.log_mean(lambda logits, _: log_binomial_sums(tails, logits), n)[0]


class Atoms(Mixing):
    """Finitely many error rates. The i-th is the image of all z from i to i + 1."""

    def __init__(self, rates: Any, probabilities: Any) -> None:
        order = np.argsort(rates)
        self.logits = logit(np.asarray(rates, float)[order])
        self.log_probabilities = np.log(probabilities)[order]
        self.edges = np.arange(order.size + 1.0)

    def _index(self, z: np.ndarray) -> np.ndarray:
        return np.minimum(z.astype(int), self.logits.size - 1)

    def log_density(self, z: np.ndarray) -> np.ndarray:
        return self.log_probabilities[self._index(z)]

    def logit(self, z: np.ndarray) -> np.ndarray:
        return self.logits[self._index(z)]

    def log_mean(self, law: Law, n: np.ndarray) -> np.ndarray:
        terms = (law(self.logits[i : i + 1], n) + p for i, p in enumerate(self.log_probabilities))
        return functools.reduce(np.logaddexp, terms)

    def log_sum(self, tails: np.ndarray) -> float:
        return np.logaddexp.reduce(log_binomial_sums(tails, self.logits) + self.log_probabilities)


class BetaMixing(Mixing):
    """z is the logit's distance from its mode."""

    sums_directly = True

    def __init__(self, alpha: float, beta: float) -> None:
        self.alpha, self.beta = alpha, beta

    @functools.cached_property
    def edges(self) -> np.ndarray:  # type: ignore[override]
        width = min(1, math.sqrt(1 / self.alpha + 1 / self.beta))
        # The tails fall as exp(-shape * |z|), and the least rate within the limits is exp(-1e12).
        left, right = (
            width * 4.0 ** np.arange(math.log(max(1e13 / shape, 1e3) / width, 4) + 1)
            for shape in (self.alpha, self.beta)
        )
        return np.r_[-left[::-1], 0, right]

    def log_density(self, z: np.ndarray) -> np.ndarray:
        return log_logit_beta_density(z, self.alpha, self.beta)

    def logit(self, z: np.ndarray) -> np.ndarray:
        return z + math.log(self.alpha / self.beta)

    def log_moment(self, n: np.ndarray) -> np.ndarray:
        return log_beta_moment(self.alpha, self.beta, n)

    def log_sum(self, tails: np.ndarray) -> float:
        return log_beta_binomial_sum(tails, self.alpha, self.beta)
