import math

import numpy as np
from numpy.testing import assert_allclose

from rosenblatt.kernels.elementary import exp, log


def test_exp_is_as_exact_as_its_argument():
    for x in [0, 700, -700, *np.random.default_rng(0).normal(0, [[1e-9], [1], [100]], (3, 100)).ravel()]:
        assert_allclose(exp(x), math.exp(x), rtol=5e-16 * (1 + abs(x)))


def test_log_is_exact_to_rounding():
    for x in [1, 2, 0.5**0.5, 1e-306, 1e308, *np.random.default_rng(0).lognormal(0, [[1e-9], [1], [99]], (3, 99)).flat]:
        assert_allclose(log(x), math.log(x), rtol=1e-15)
