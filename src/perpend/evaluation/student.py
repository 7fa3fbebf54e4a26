"""Student's t distribution."""

import math
from itertools import count


def two_sided_tail(t: float, degrees: int) -> float:
    """Return the chance of a value at least as far from 0 as `t`."""
    if not t * t:
        return 1.0
    x, rest = degrees / (degrees + t * t), 1 / (1 + degrees / (t * t))
    a, b = degrees / 2, 0.5
    if x < (a + 1) / (a + b + 2):
        return _incomplete_beta(a, b, x, rest)
    return 1 - _incomplete_beta(b, a, rest, x)


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """Return I_x(a, b) by its continued fraction, which is fast for x below (a+1) / (a+b+2).

    `rest` is 1 - x, passed apart so that it keeps its digits.
    """
    if not x:
        return 0.0
    # Lentz's method: each step multiplies by the ratios of successive numerators and denominators.
    fraction, above, below = 1.0, 1.0, 0.0
    for step in count(1):
        m = step // 2
        term = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term *= x / ((a + step - 1) * (a + step))
        above, below = 1 + term / above, 1 / (1 + term * below)
        fraction *= above * below
        if step % 2 and not abs(above * below - 1) > 1e-14:  # NaN ends it too.
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / (a * fraction)
