"""Which models run on the GPU, and as what numbers."""

from typing import Any

from simcore.generators.beta import BetaCoupled
from simcore.generators.independent import Independent
from simcore.kernels.beta import suits_johnk


def generator_numbers(generator: Any) -> tuple[float, float, float, float]:
    if type(generator) is Independent:
        return generator.error_rate, 0.0, 0.0, generator.unsolved
    if type(generator) is BetaCoupled:
        a, b = generator.alpha, generator.beta
        return a, b, float(suits_johnk(a, b)), generator.unsolved
    raise ValueError(f"device='cuda' takes Independent or BetaCoupled errors, got {generator}")
