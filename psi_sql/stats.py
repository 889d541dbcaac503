"""The chi-square distribution, without the start-up time of SciPy."""

import math
from functools import cache
from statistics import NormalDist


def _density(x: float, freedom: int) -> float:
    return math.exp((freedom / 2 - 1) * math.log(x / 2) - x / 2 - math.lgamma(freedom / 2)) / 2


def _tail(x: float, freedom: int) -> float:
    """Return P(X > x). Every two degrees of freedom add one term to a closed form."""
    tail = math.erfc(math.sqrt(x / 2)) if freedom % 2 else 0.0
    term = 2 * _density(x, freedom)
    for degrees in range(freedom, 1, -2):
        tail += term
        term *= (degrees - 2) / x
    return tail


@cache
def chi_square_critical(alpha: float, freedom: int) -> float:
    """Return the value that chance exceeds with probability `alpha`, to 12 digits.

    >>> round(chi_square_critical(0.01, 9), 3)
    21.666
    """
    if freedom < 1:
        return 0.0
    spread = 2 / (9 * freedom)
    x = freedom * max(1 - spread - NormalDist().inv_cdf(alpha) * math.sqrt(spread), 0.01) ** 3  # Wilson-Hilferty
    for _ in range(100):
        tail = _tail(x, freedom)
        step = math.log(tail / alpha) * tail / _density(x, freedom)  # Newton's method, on the tail's logarithm
        x = max(x + step, x / 10)
        if abs(step) < 1e-13 * x:
            break
    return float(f"{x:.12g}")
