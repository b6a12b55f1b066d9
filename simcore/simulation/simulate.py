"""The entry point for simulation."""

import itertools
import math
import time
from collections.abc import Iterable
from typing import Any

from simcore import arguments
from simcore.generators.base import Generator
from simcore.progress import Progress
from simcore.rerankers.base import Reranker
from simcore.simulation.counting import Fused, Literal
from simcore.simulation.estimate import Estimate, Sweep
from simcore.simulation.goal import Goal
from simcore.simulation.importance import Importance
from simcore.simulation.runner import Job, run
from simcore.streams import Seed, seed_from
from simcore.threads import thread_count

METHODS: dict[str, Any] = {
    "auto": Fused,
    "count": Fused,
    "literal": Literal,
    "importance": Importance,
}
MAX_POINTS = 10**6
_WORTH_COUNTING = 2**22  # trials that take about as long as setting up importance sampling


def simulate(
    generator: Generator | Iterable[Generator],
    reranker: Reranker | Iterable[Reranker],
    n: Any,
    trials: float | None = None,
    *,
    rel_error: float | None = None,
    failures: int | None = None,
    seconds: float | None = None,
    method: str = "auto",
    rng: Seed = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Estimate how often the reranker picks an unacceptable one of ``n`` candidates.

    Parameters
    ----------
    generator, reranker, n
        One of each, or sequences to run every combination.
    trials, rel_error, failures, seconds
        Each point stops at the first limit that it meets: a number of trials, a relative standard
        error, a number of failures, or the time for the whole call. With none, 1e6 trials.
    method : {"auto", "count", "literal", "importance"}
        ``count`` runs trials whose cost does not depend on n. ``literal`` draws every label and the
        whole ranking. ``importance`` tilts trials toward failure and weights them. ``auto`` counts,
        unless importance sampling would reach ``rel_error`` sooner.
    rng : int, numpy.random.Generator or None
        One seed gives one result, on any number of threads and in any sweep.
    threads : int, optional
        All available cores by default.
    progress : bool, optional
        By default a bar appears in a terminal or notebook after half a second.

    Returns
    -------
    Estimate, or Sweep if any of the first three arguments is a sequence

    Examples
    --------
    >>> from simcore import Independent, Mallows
    >>> round(simulate(Independent(0.3), Mallows(0.5), 3, trials=1e7, rng=1).rate, 2)
    0.17
    >>> round(simulate(Independent(0.3), Mallows(0.5), 5000, rel_error=0.01, rng=1).log_rate)
    -2154
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, got {method!r}")
    if (trials, rel_error, failures, seconds) == (None, None, None, None):
        trials = 10**6
    goal = Goal(trials, rel_error, failures, seconds)  # type: ignore[arg-type]
    if failures is not None and method == "importance":
        raise ValueError("failures limits counting; with method='importance' use rel_error")
    points, shape = _grid(generator, reranker, n)
    seed, threads = seed_from(rng), thread_count(threads)
    deadline = time.monotonic() + (goal.seconds or math.inf)
    experiments = [METHODS[method](*point) for point in points]
    jobs = [Job(experiment, experiment.empty) for experiment in experiments]
    total = goal.trials * len(jobs) if goal.trials and not goal.adaptive else None
    with Progress(total, "trials", progress) as bar:
        if method == "auto" and rel_error is not None and failures is None:
            pilot = Goal(min(Fused.block_size, goal.trials or Fused.block_size))
            run(jobs, pilot, seed=seed, threads=threads, progress=bar)
            jobs = [
                _tilt_if_rare(job, point, goal) for job, point in zip(jobs, points, strict=True)
            ]
        run(jobs, goal, seed=seed, threads=threads, progress=bar, deadline=deadline)
    found = [
        Estimate.of(job.experiment, job.tally, job.met(goal) or "seconds", seed) for job in jobs
    ]
    return Sweep(tuple(found), shape) if shape else found[0]


def _grid(generator: Any, reranker: Any, n: Any) -> tuple[list[Any], tuple[int, ...]]:
    """Every combination of the models and sizes, and the lengths of those given as sequences."""
    axes, shape = [], []
    for given, kind in (generator, Generator), (reranker, Reranker):
        several = isinstance(given, Iterable) and not isinstance(given, str)
        axes.append(list(given) if several else [given])
        shape += [len(axes[-1])] * several
        for model in axes[-1]:
            kind.require(model)
    sizes = arguments.sizes(n)
    shape += sizes.shape
    if math.prod(shape) > MAX_POINTS:
        raise ValueError(
            f"a sweep can have at most {MAX_POINTS:,} points, got {math.prod(shape):,}"
        )
    return list(itertools.product(*axes, sizes.ravel().tolist())), tuple(shape)


def _tilt_if_rare(job: Job, point: tuple[Generator, Reranker, int], goal: Goal) -> Job:
    """Go on counting, or start afresh with importance sampling."""
    if goal.projected(job.tally) <= min(_WORTH_COUNTING, goal.trials or math.inf):
        return job
    if job.tally.failures > 0.03 * job.tally.trials:  # a plain trial then tells more for its cost
        return job
    tilted = Importance(*point)
    if tilted.proposal is None and not tilted.generator.unsolved:  # no trial can fail
        return job
    return Job(tilted, tilted.empty)
