"""What every regression loss must satisfy. A new subclass is tested with no edit here."""

from inspect import isabstract

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from rosenblatt.data.inputs import regression_data
from rosenblatt.kernels.losses import RegressionLoss
from rosenblatt.solvers.minimise import minimise
from rosenblatt.solvers.objective import Objective


def concrete(base):
    return [kind for each in base.__subclasses__() for kind in (concrete(each) if isabstract(each) else [each])]


pytestmark = pytest.mark.parametrize("kind", concrete(RegressionLoss), ids=lambda kind: kind.__name__)


def test_the_gradient_is_the_slope_of_the_value(kind):
    loss = kind()
    for score, target in np.random.default_rng(0).uniform([-2, 0.1], [2, 5], (50, 2)):
        slope = (loss.value(score + 1e-6, target) - loss.value(score - 1e-6, target)) / 2e-6
        assert_allclose(loss.gradient(score, target), slope, rtol=1e-5, atol=1e-7)
        assert loss.curvature(score, target) > 0


def test_the_solver_finds_the_minimum_that_scipy_finds(kind):
    loss = kind()
    random = np.random.default_rng(0)
    X = random.standard_normal((60, 3))
    y = np.exp(X @ [0.5, -0.3, 0] + 0.3 * random.standard_normal(60))

    def mean_loss(parameters):
        return np.mean(list(map(loss.value, X @ parameters[:-1] + parameters[-1], y)))

    expected = optimize.minimize(mean_loss, np.zeros(4), tol=1e-10).x
    run = minimise(Objective(regression_data(X, y, None, 1).parts, loss))
    assert run.stop_reason == "converged"
    assert_allclose(run.parameters[0], expected, atol=1e-5)
