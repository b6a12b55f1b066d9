"""Slow, plain references that share no code with simcore."""

import itertools
import math

import mpmath as mp
import numpy as np
from scipy import stats

# A correct sampler fails one statistical assertion for at most one seed in a million.
LEVEL = 1e-6


def assert_shares(counts, probabilities):
    counts, p = np.asarray(counts), np.clip(probabilities, 0, 1)
    trials = counts.sum()
    tails = np.minimum(stats.binom.cdf(counts, trials, p), stats.binom.sf(counts - 1, trials, p))
    assert 2 * tails.min() * counts.size > LEVEL, (counts / trials, p)


def assert_rate(estimate, log_rate):
    if estimate.failures is None:
        assert abs(estimate.log_rate - log_rate) < stats.norm.isf(LEVEL / 2) * estimate.rel_error
    else:
        assert (
            stats.binomtest(estimate.failures, estimate.trials, math.exp(log_rate)).pvalue > LEVEL
        )


def mallows_law(n, dispersion):
    weights = {
        order: dispersion ** sum(a > b for a, b in itertools.combinations(order, 2))
        for order in itertools.permutations(range(n))
    }
    return {order: weight / sum(weights.values()) for order, weight in weights.items()}


def plackett_luce_law(weights):
    law = {}
    for order in itertools.permutations(range(len(weights))):
        law[order] = 1.0
        for place, item in enumerate(order):
            left = sum(weights[i] for i in order[place:])
            law[order] *= weights[item] / left if left else item == min(order[place:])
    return law


def positions_after_insertion(jumps):
    order = []
    for item, jump in enumerate(jumps):
        order.insert(item - int(jump), item)
    return np.argsort(order)


def zipf_weights(n, dispersion, gamma):
    if gamma == 1 or dispersion in (0, 1):
        return [mp.mpf(dispersion) ** j for j in range(n)]
    p, decay = 1 / (1 - mp.mpf(gamma)), -mp.log(dispersion)

    def weights(shift):
        return [(shift + decay * j / p) ** -p for j in range(n)]

    if n == 1:
        return [mp.mpf(1)]
    bracket = mp.mpf(1), n ** (1 / p)
    root = mp.findroot(lambda t: mp.log(sum(weights(t))), bracket, solver="anderson", verify=False)
    return weights(root)


def binomial(n, rate):
    return [
        mp.binomial(n, k) * mp.mpf(rate) ** k * (1 - mp.mpf(rate)) ** (n - k) for k in range(n + 1)
    ]


def beta_binomial(n, a, b):
    a, b = mp.mpf(a), mp.mpf(b)
    return [
        mp.binomial(n, k) * mp.rf(a, k) * mp.rf(b, n - k) / mp.rf(a + b, n) for k in range(n + 1)
    ]


def log_failure(counts, weights):
    """From the law of the number of unacceptable candidates, and top-pick weights."""
    tails = list(itertools.accumulate(reversed(weights), initial=0))
    return float(mp.log(mp.fdot(counts, tails) / tails[-1]))
