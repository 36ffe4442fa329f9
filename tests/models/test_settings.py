"""A setting is declared once, and all else follows from that."""

import inspect
import re

import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from rosenblatt import KernelPerceptron, LinearNeuron, LogisticNeuron, Perceptron
from rosenblatt.core.errors import SettingError

ESTIMATORS = [Perceptron, LinearNeuron, LogisticNeuron, KernelPerceptron]
X = np.arange(8.0).reshape(8, 1)
Y = np.arange(8) // 4


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_signature_the_help_and_scikit_learn_name_the_same_settings(estimator):
    defaults = {name: each.default for name, each in inspect.signature(estimator).parameters.items()}
    section = inspect.getdoc(estimator).split("Parameters\n----------\n")[1].split("\n\n")[0]
    documented = [name for line in re.findall(r"^\S.*", section, re.MULTILINE) for name in line.split(", ")]
    assert sorted(documented) == sorted(defaults)
    assert estimator().settings() == defaults
    assert clone(estimator()).get_params() == defaults


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_nonsense_in_any_setting_is_refused_by_its_name(estimator):
    for name in estimator().settings().keys() - {"verbose"}:
        with pytest.raises(SettingError, match=name):
            estimator(**{name: "nonsense"}).fit(X, Y)


def test_the_kernels_own_settings_may_be_given_by_position():
    model = KernelPerceptron("poly", 2, 0.5, 0, "vote")
    assert (model.kernel, model.degree, model.gamma, model.coef0, model.keep) == ("poly", 2, 0.5, 0, "vote")


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_dask_tells_apart_two_fits_with_the_same_settings(estimator):
    models = [estimator().fit(X, Y), estimator().fit(X, 1 - Y)]
    rows = da.from_array(X)
    lazy = [rows.map_blocks(lambda block, model: model.predict(block), m, drop_axis=1, dtype=float) for m in models]
    for model, predicted in zip(models, dask.compute(*lazy), strict=True):
        assert_array_equal(predicted, model.predict(X))
