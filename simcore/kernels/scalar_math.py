"""Stand-ins for library functions in a user's score, with no branch or call in them.

LLVM can vectorise a loop over these, where it would call the C library once a value. They give the
library's results, special values included, to a few units in the last place.
"""

import math

from simcore.kernels import elementary
from simcore.kernels.compiler import inline
from simcore.kernels.vectors import fma, where


@inline
def log(x: float) -> float:
    # The octave is read from the bits, so subnormal numbers are first scaled into range.
    tiny = x < 1e-300
    result = elementary.log(where(tiny, x * 2.0**200, x)) - where(tiny, 200 * math.log(2), 0)
    result = where(x > 0, result, where(x == 0, -math.inf, math.nan))
    return where(x == math.inf, x, result)


@inline
def exp(x: float) -> float:
    # Two halves reach overflow and gradual underflow by plain multiplication.
    half = elementary.bounded_exp(where(x < -800, -400, where(x > 800, 400, 0.5 * x)))
    return where(x == x, half * half, math.nan)


@inline
def expit(x: float) -> float:
    return 1 / (1 + exp(-x))


@inline
def logit(p: float) -> float:
    return log(p / (1 - p))


@inline
def _polynomial(x: float, c: tuple[float, ...]) -> float:
    high = fma(fma(fma(fma(c[7], x, c[6]), x, c[5]), x, c[4]), x, c[3])
    return fma(fma(fma(high, x, c[2]), x, c[1]), x, c[0])


# Numerators and denominators of Wichura's algorithm AS 241 (1988), lowest power first.
# fmt: off
_CENTRE = (
    (3.387132872796366608, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125,
     45921.953931549871457, 67265.770927008700853, 33430.575583588128105, 2509.0809287301226727),
    (1.0, 42.313330701600911252, 687.1870074920579083, 5394.1960214247511077,
     21213.794301586595867, 39307.89580009271061, 28729.085735721942674, 5226.495278852854561),
)
_NEAR = (
    (1.42343711074968357734, 4.6303378461565452959, 5.7694972214606914055, 3.64784832476320460504,
     1.27045825245236838258, 0.24178072517745061177, 0.0227238449892691845833,
     7.7454501427834140764e-4),
    (1.0, 2.05319162663775882187, 1.6763848301838038494, 0.68976733498510000455,
     0.14810397642748007459, 0.0151986665636164571966, 5.475938084995344946e-4,
     1.05075007164441684324e-9),
)
_FAR = (
    (6.6579046435011037772, 5.4637849111641143699, 1.7848265399172913358, 0.29656057182850489123,
     0.026532189526576123093, 0.0012426609473880784386, 2.71155556874348757815e-5,
     2.01033439929228813265e-7),
    (1.0, 0.59983220655588793769, 0.13692988092273580531, 0.0148753612908506148525,
     7.868691311456132591e-4, 1.8463183175100546818e-5, 1.4215117583164458887e-7,
     2.04426310338993978564e-15),
)
# fmt: on


@inline
def _part(side: int, q: float, r: float) -> float:
    tail = where(r <= 5, _polynomial(r - 1.6, _NEAR[side]), _polynomial(r - 5, _FAR[side]))
    return where(abs(q) <= 0.425, _polynomial(0.180625 - q * q, _CENTRE[side]), tail)


@inline
def ndtri(p: float) -> float:
    """The standard normal quantile."""
    q = p - 0.5
    r = math.sqrt(-log(where(q < 0, p, 1 - p)))
    size = where(r == math.inf, r, _part(0, q, r) / _part(1, q, r))
    return size * where(abs(q) <= 0.425, q, where(q < 0, -1, 1))
