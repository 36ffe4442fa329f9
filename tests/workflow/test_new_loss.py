"""A regressor with a loss of its own is never taken for least squares."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb
from rosenblatt.core.errors import SettingError
from rosenblatt.core.links import Identity
from rosenblatt.kernels.losses import RegressionLoss
from rosenblatt.models.linear import LinearModel


@dataclass(frozen=True, kw_only=True)
class PseudoHuber(RegressionLoss):
    inverse_link = Identity()
    max_curvature = 1.0

    def value(self, score, target):
        return math.sqrt(1 + (score - target) ** 2) - 1

    def gradient(self, score, target):
        return (score - target) / math.sqrt(1 + (score - target) ** 2)

    def curvature(self, score, target):
        return 1 / math.sqrt(1 + (score - target) ** 2)


class RobustModel(LinearModel):
    def _loss(self, n_outputs):
        return PseudoHuber()


@pytest.fixture
def table():
    x = np.linspace(-1, 1, 30)
    y = 2 * x + np.random.default_rng(0).normal(0, 0.1, 30)
    y[-2:] += 40
    return pd.DataFrame({"x": x, "y": y})


def test_the_scores_of_least_squares_are_not_the_models_own(table):
    run = rb.train(table, "y", model=RobustModel(), folds=0)
    residuals = np.polyval(np.polyfit(table.x, table.y, 1), table.x) - table.y
    assert run.model.stop_reason_ == "converged"
    assert run.least_squares.mse == pytest.approx(np.mean(residuals**2))
    assert run.training.mse > 1.1 * run.least_squares.mse


def test_pictures_do_not_call_its_cost_squared_error(table):
    run = rb.train(table, "y", model=RobustModel(learning_rate=0.02), folds=0)
    assert rb.plot.cost(run.model).get_ylabel() == "cost"
    with pytest.raises(SettingError, match="squared error"):
        rb.plot.descent(run.model, table[["x"]], table.y)
    assert not any("mean squared error" in caption for _, caption in run.pictures())
