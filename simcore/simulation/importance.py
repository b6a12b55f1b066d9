"""The experiment for failures too rare to count."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from simcore.generators.base import Generator
from simcore.rerankers.base import Reranker
from simcore.simulation.proposal import Proposal, build_proposal
from simcore.simulation.quality import draw_log_weights
from simcore.simulation.runner import Block
from simcore.simulation.tallies import WeightedTally
from simcore.streams import IMPORTANCE, Stream


@dataclass(frozen=True)
class Importance:
    """The fused trial, with each draw tilted toward failure and weighted by its likelihood ratio.

    It uses the densities that define the models, and none of the sums that give their laws.
    """

    generator: Generator
    reranker: Reranker
    n: int
    method = "importance"
    block_size = 2**13
    empty = WeightedTally()

    @functools.cached_property
    def proposal(self) -> Proposal | None:
        return build_proposal(self.generator.mixing, self.reranker.pick_quantile(self.n), self.n)

    def prepare(self) -> Block:
        mixing, quantile = self.generator.mixing, self.reranker.pick_quantile(self.n)
        proposal, share = self.proposal, self.generator.unsolved
        log_guess = proposal.log_guess if proposal else -math.inf
        # Unsolved queries are drawn about as often as they are the cause of failure.
        tilted = float(np.clip(expit(logit(share) - log_guess), 0.01, 0.99)) if share else 0.0

        @np.errstate(divide="ignore")
        def block(seed: int, number: int, size: int) -> WeightedTally:
            rng = Stream(seed, self.n, number).numpy(IMPORTANCE)
            logs = np.full(size, -np.inf)
            if proposal:
                z, v, log_density = proposal.draw(rng, size)
                logs = draw_log_weights(rng, mixing.logit(z), quantile(v), self.n)
                logs += mixing.log_density(z) - v - log_density
            if share:
                logs += np.log((1 - share) / (1 - tilted))
                logs[rng.random(size) < tilted] = math.log(share / tilted)
            return WeightedTally.of(logs)

        return block
