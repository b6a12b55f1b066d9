"""Experiments that count failures."""

from dataclasses import dataclass

import numpy as np

from simcore import arguments
from simcore.generators.base import Generator
from simcore.kernels.labels import count_wrong_picks
from simcore.kernels.picks import count_by_labels, count_by_quality
from simcore.rerankers.base import Reranker, rank_type
from simcore.simulation.runner import Block
from simcore.simulation.tallies import Tally
from simcore.streams import QUALITIES, Stream

_FEW = 16  # labels that cost less than one order statistic


@dataclass(frozen=True)
class Fused:
    """A trial draws the query's error rate, the pick's true rank, and whether that one is wrong."""

    generator: Generator
    reranker: Reranker
    n: int
    method = "count"
    block_size = 2**17
    empty = Tally()

    def prepare(self) -> Block:
        count_failures = count_by_labels if self.n <= _FEW else count_by_quality
        draw_picks = self.reranker.pick_sampler(self.n)

        def block(seed: int, number: int, size: int) -> Tally:
            stream = Stream(seed, self.n, number)
            rates, picks = self.generator.error_rates(stream, size), draw_picks(stream, size)
            return Tally(size, count_failures(stream.to(QUALITIES), self.n, rates, picks))

        return block


@dataclass(frozen=True)
class Literal:
    """A trial draws every candidate's label and the whole ranking."""

    generator: Generator
    reranker: Reranker
    n: int
    method = "literal"
    empty = Tally()

    @property
    def block_size(self) -> int:
        return self.reranker.block_rows(arguments.listed(self.n, "literal trials"))

    def prepare(self) -> Block:
        fill_rankings = self.reranker.ranking_filler(self.n)

        def block(seed: int, number: int, size: int) -> Tally:
            stream, shape = Stream(seed, self.n, number), (size, self.n)
            labels, rankings = np.empty(shape, bool), np.empty(shape, rank_type(self.n))
            self.generator.fill_labels(stream, labels)
            fill_rankings(stream, rankings)
            return Tally(size, count_wrong_picks(labels.view(np.uint8), rankings))

        return block
