"""`study_uncertainty`: from a user's options to a study."""

from collections.abc import Sequence
from typing import Any

from simcore import arguments
from simcore.analysis.uncertainties.candidates import KINDS
from simcore.analysis.uncertainties.estimators import METHODS
from simcore.analysis.uncertainties.judge import Judge, choice
from simcore.analysis.uncertainties.study import UncertaintyStudy
from simcore.streams import Seed, seed_from


def study_uncertainty(
    pool: Any,
    methods: str | Sequence[str] = (),
    *,
    candidates: str | Sequence[str] = (),
    quality: str | None = None,
    target: float = 0.1,
    max_rejection: float = 0.5,
    cutoff: float | None = None,
    widths: Sequence[Any] = (),
    rng: Seed = 0,
    **options: Any,
) -> UncertaintyStudy:
    """Score each answer and, with labels, rank the methods and find a threshold for abstaining.

    Parameters
    ----------
    pool
        A Pool, or anything that `read_pool` reads.
    methods, candidates
        As in `uncertainty`, one or several. By default all that the pool supports.
    quality
        A column to rank the methods against, in place of the labels. Higher is better.
    target
        The error rate wanted among the answers that are given.
    max_rejection, cutoff
        As in `prr` and `roc_auc`.
    widths
        Pools of the same queries, each from a search of another width.
    **options
        ``similarity``, ``answer``, ``samples``, ``floor`` and ``threads``, as in `uncertainty`.
        By default there are as many samples as beams, so that the two compete fairly.
    """
    judge = _matched(Judge(pool, **options))
    options |= {"similarity": judge.similarity, "samples": None}
    kinds = [choice("candidates", kind, KINDS) for kind in _listed(candidates)] or judge.kinds
    if not kinds:
        raise ValueError("the pool has no samples or beams to set its answers against")
    return UncertaintyStudy(
        judge,
        tuple(_matched(Judge(other, **options)) for other in widths),
        [choice("method", name, METHODS) for name in _listed(methods)] or judge.methods,
        kinds,
        quality,
        arguments.real("target", target, 0, 1, above=True),
        arguments.real("max_rejection", max_rejection, 0, 1, above=True),
        cutoff,
        seed_from(rng),
    )


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _matched(judge: Judge) -> Judge:
    if "beam" in judge.kinds:
        judge.samples = judge.samples or judge.width
    return judge
