"""exp and log in plain arithmetic, so that a loop which calls them can run on vectors. With `math`'s it cannot.

Each splits off a power of 2, which is a field of a float's bits, and sums a series for what is left.
"""

import math

import numpy as np

from rosenblatt.kernels.simd.compile import inlined

_LOG_2 = math.log(2)
_FRACTION_BITS = 52
_EXPONENT_BIAS = 1023
_WHOLE = 2.0**_FRACTION_BITS  # Added to a whole number, this moves it to a float's lowest bits.
_BITS_OF_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))


@inlined
def exp(x: float) -> float:
    """exp(x), for x between -700 and 700. NaN gives NaN."""
    twos = np.rint(x * (1 / _LOG_2))
    t = x - twos * _LOG_2
    s = t * t
    even = 1 / 2 + s * (1 / 24 + s * (1 / 720 + s * (1 / 40320 + s * (1 / 3628800 + s * (1 / 479001600)))))
    odd = 1 + s * (1 / 6 + s * (1 / 120 + s * (1 / 5040 + s * (1 / 362880 + s * (1 / 39916800)))))
    bits = np.float64(twos + (_WHOLE + _EXPONENT_BIAS)).view(np.int64) << _FRACTION_BITS
    return float((1 + (t * odd + s * even)) * np.int64(bits).view(np.float64))


@inlined
def log(x: float) -> float:
    """log(x), for a finite x over 1e-307. The series is that of 2 atanh(t)."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _BITS_OF_ROOT_HALF) >> _FRACTION_BITS
    near_one = np.int64(bits - (twos << _FRACTION_BITS)).view(np.float64)
    t = (near_one - 1) / (near_one + 1)
    s = t * t
    tail = 1 / 11 + s * (1 / 13 + s * (1 / 15 + s * (1 / 17 + s * (1 / 19))))
    series = 1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * tail))))
    return float(np.int32(twos) * _LOG_2 + 2 * t * series)
