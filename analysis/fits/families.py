"""The families of generators and rerankers that a pool is fitted with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

import simcore

_SCALES: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "plain": (np.positive, np.positive),
    "log": (np.log, np.exp),
    "logit": (logit, expit),
}


@dataclass(frozen=True)
class Parameter:
    """A parameter, with the scale on which it is searched for and given an interval."""

    name: str
    scale: str
    start: float
    low: float
    high: float

    def encode(self, value: Any) -> Any:
        return _SCALES[self.scale][0](value)

    def decode(self, coordinate: Any) -> Any:
        return _SCALES[self.scale][1](coordinate)


@dataclass(frozen=True)
class Family:
    """Engine models with free parameters, which ``build`` takes by name.

    ``once`` marks a reranker that ranked all of a query's samples in one go. Its law then holds at
    that N only, and smaller subsets inherit their order from the one ranking.
    """

    name: str
    build: Callable[..., Any]
    parameters: tuple[Parameter, ...] = ()
    in_paper: bool = False
    once: bool = False


def _share(name: str, start: float) -> Parameter:
    return Parameter(name, "logit", start, 1e-4, 1 - 1e-4)


_RATE = _share("error_rate", 0.3)
_SHAPES = Parameter("alpha", "log", 0.5, 1e-3, 1e4), Parameter("beta", "log", 0.5, 1e-3, 1e4)
_UNSOLVED = Parameter("unsolved", "plain", 0.02, 0, 0.999)
_DISPERSION, _GAMMA, _AUC = _share("dispersion", 0.5), _share("gamma", 0.5), _share("auc", 0.7)

GENERATORS = (
    Family("independent", simcore.Independent, (_RATE,), in_paper=True),
    Family("beta", simcore.BetaCoupled, _SHAPES, in_paper=True),
    Family("independent+unsolved", simcore.Independent, (_RATE, _UNSOLVED)),
    Family("beta+unsolved", simcore.BetaCoupled, (*_SHAPES, _UNSOLVED)),
)
PERFECT = Family("perfect", simcore.Perfect, in_paper=True)
RANDOM = Family("random", simcore.Random)
RANKERS = (
    Family("mallows", simcore.Mallows, (_DISPERSION,), in_paper=True),
    Family("zipf", simcore.ZipfMandelbrot, (_DISPERSION, _GAMMA), in_paper=True),
)
SCORERS = (
    Family("gaussian", simcore.GaussianScore, (_AUC,)),
    Family("polynomial", simcore.Polynomial, (Parameter("degree", "log", 2, 1e-3, 1e3),)),
    Family(
        "verifier", simcore.Verifier, (_share("false_accept", 0.3), _share("false_reject", 0.3))
    ),
    Family("hackable", simcore.HackableReward, (_AUC, Parameter("tail", "plain", 0.2, 0, 2))),
)
VOTES = tuple(Family(f"vote:{k}", partial(simcore.Vote, k)) for k in (1, 2, 3, 5, 10, 30))
