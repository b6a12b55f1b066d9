"""Deals out numbered blocks of trials, and adds up their tallies.

A block's tally depends only on the experiment, the seed and the block's number. Tallies are added
in order, and the goal is consulted between rounds whose lengths depend only on earlier tallies.
So the result is the same however the blocks are spread out, unless a time limit cuts the run.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from simcore.progress import Progress
from simcore.simulation.goal import Goal
from simcore.threads import batches, ordered_map

Block = Callable[[int, int, int], Any]
"""From the seed, the block's number and its trials to its tally."""


class Experiment(Protocol):
    @property
    def block_size(self) -> int:
        """Trials a block: about a millisecond's worth."""

    @property
    def empty(self) -> Any:
        """The tally of no trials. Tallies add, and have ``trials`` and what the goal looks at."""

    def prepare(self) -> Block:
        """Build the tables. They are dropped after each round, so a sweep holds only a few."""


@dataclass
class Job:
    """An experiment and its tally so far, which covers blocks 0, 1, 2 and so on with no gaps."""

    experiment: Experiment
    tally: Any

    def met(self, goal: Goal) -> str | None:
        return goal.met(self.tally, self.experiment.block_size)


@dataclass(frozen=True)
class _Task:
    job: Job
    block: Block
    numbers: range
    total: int

    def run(self, seed: int) -> tuple[Job, list[Any]]:
        size = self.job.experiment.block_size
        return self.job, [
            self.block(seed, i, min(size, self.total - i * size)) for i in self.numbers
        ]


def _tasks(totals: list[tuple[Job, int]], threads: int, deadline: float) -> Iterator[_Task]:
    for job, total in totals:
        size, begun = job.experiment.block_size, job.tally.trials > 0
        if begun and time.monotonic() > deadline:
            continue
        block = job.experiment.prepare()
        for numbers in batches(range(job.tally.trials // size, -(-total // size)), threads):
            yield _Task(job, block, numbers, total)
            if time.monotonic() > deadline:
                break


def run(
    jobs: Sequence[Job],
    goal: Goal,
    *,
    seed: int,
    threads: int,
    progress: Progress,
    deadline: float = math.inf,
) -> None:
    """Advance every job until it meets the goal or, having run a block, the deadline passes."""
    while True:
        late = time.monotonic() > deadline
        totals = [
            (job, goal.next_total(job.tally, job.experiment.block_size))
            for job in jobs
            if not job.met(goal) and not (late and job.tally.trials)
        ]
        if not totals:
            return
        tasks = _tasks(totals, threads, deadline)
        for job, tallies in ordered_map(lambda task: task.run(seed), tasks, threads):
            job.tally = sum(tallies, job.tally)
            progress.advance(sum(tally.trials for tally in tallies))
