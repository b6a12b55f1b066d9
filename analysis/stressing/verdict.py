"""How failure behaves as N grows."""

import math
from dataclasses import dataclass

KINDS = ("exponential", "power law", "slower than power law", "unknown", "floor", "reversal")
"""From best to worst."""


@dataclass(frozen=True)
class Behaviour:
    """A verdict and its parameter.

    Attributes
    ----------
    verdict : str
        One of `KINDS`.
    parameter : float or None
        For ``exponential``, the rate c in ``exp(-c N)``. For ``power law``, the exponent k in
        ``N**-k``. For ``floor``, its level. For ``reversal``, the best N.
    n_checked : float
        The largest N that the verdict rests on.
    """

    verdict: str
    parameter: float | None
    n_checked: float

    @property
    def badness(self) -> tuple[int, float]:
        """Higher is worse: a slower fall, a higher floor, an earlier reversal."""
        sign = 1 if self.verdict == "floor" else -1
        return KINDS.index(self.verdict), sign * (self.parameter or 0)

    def __str__(self) -> str:
        value = self.parameter
        if value is None:
            return self.verdict
        if math.isinf(value):
            return f"{self.verdict}: it never fails"
        return {
            "exponential": f"exponential, as exp(-{value:.4g} N)",
            "power law": f"power law, as N^-{value:.3g}",
            "floor": f"floor at {value:.4g}",
            "reversal": f"reversal after N = {value:,.0f}"
            if value < 1e9
            else f"reversal after N = {value:.2g}",
        }[self.verdict]
