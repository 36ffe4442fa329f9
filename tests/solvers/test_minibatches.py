import re

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import ConvergenceWarning

from rosenblatt import LinearNeuron, LogisticNeuron, datasets
from tests import reference

pytestmark = pytest.mark.filterwarnings("ignore:Training reached")

ACTIVATIONS = {LinearNeuron: lambda score: score, LogisticNeuron: special.expit}


def table():
    random = np.random.default_rng(0)
    X = random.standard_normal((103, 9))
    return X, (X[:, 0] + random.standard_normal(103) > 0).astype(int)


@pytest.mark.parametrize("size", [1, 10, 50, 103, 1000])
@pytest.mark.parametrize("kind", ACTIVATIONS)
def test_batches_follow_the_reference_wherever_the_rows_are(kind, size):
    X, y = table()
    path = reference.batch_descent(X, y, rate=0.003, size=size, epochs=3, activation=ACTIVATIONS[kind])
    model, cuts = kind.textbook(learning_rate=0.003, batch_size=size, max_iter=3, tol=None), (20, 7, 3, 73)
    for data in ((sparse.csr_array(X), y), (da.from_array(X, (cuts, 9)), da.from_array(y, (cuts,))), (X, y)):
        assert_allclose(model.fit(*data).parameters()[0], path[-1], rtol=1e-9)
    assert_allclose(model.history_.weights, path[: -1 : len(path) // 3, :-1], rtol=1e-9)
    assert_allclose(model.descent_path(X, y)[:, 0], path, rtol=1e-9)
    assert_allclose(model.descent_path(X, y, limit=2)[:, 0], path[:3], rtol=1e-9)


def test_an_epoch_has_the_cost_of_all_the_rows():
    X, y = table()
    history = LinearNeuron.textbook(batch_size=8, max_iter=5, tol=None).fit(X, y).history_
    assert_allclose(history.costs, np.mean((history.weights @ X.T + history.biases[:, None] - y) ** 2, axis=1))


def test_shuffle_and_random_state():
    X, y = table()

    def fit(**settings):
        return LinearNeuron.textbook(batch_size=1, max_iter=2, tol=None, **settings).fit(X, y)

    assert_array_equal(fit(random_state=1).coef_, fit(random_state=2).coef_)
    assert_array_equal(fit(shuffle=True).coef_, fit(shuffle=True).coef_)
    assert (
        len({fit(**settings).intercept_ for settings in ({}, {"shuffle": True}, {"shuffle": True, "random_state": 1})})
        == 3
    )
    path = fit(shuffle=True).descent_path(X, y)[:, 0]
    assert_allclose(path[-1], fit(shuffle=True).parameters()[0])
    # An update is a multiple of its row, which gives the order away.
    steps = np.diff(path, axis=0)
    moved = steps[:, -1] != 0
    seen = np.where(
        moved, np.abs(steps[:, :1] / np.where(moved, steps[:, -1], 1)[:, None] - X[:, 0]).argmin(axis=1), -1
    )
    assert sorted(seen[103:]) == list(range(103))
    assert np.mean(seen[:103] == seen[103:]) < 0.1


def test_rows_of_weight_zero_are_absent():
    X, y = table()
    weight, model = np.arange(len(y)) % 3, LinearNeuron.textbook(batch_size=4, max_iter=2, tol=None)
    kept = weight > 0
    expected = model.fit(X[kept], y[kept], sample_weight=weight[kept]).parameters()
    assert_allclose(model.fit(X, y, sample_weight=weight).parameters(), expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("size", [1, 32])
def test_batches_with_no_rate_come_near_the_minimum_on_raw_columns(form, size):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    for settings in ({}, {"alpha": 2, "l1_ratio": 1}):
        model = LinearNeuron(batch_size=size, shuffle=True, **settings).fit(form(X), y)
        assert model.history_.costs[-1] < 1.01 * LinearNeuron(**settings).fit(X, y).history_.costs[-1]
    X, y = load_wine(return_X_y=True)
    model = LogisticNeuron(batch_size=size).fit(form(X), y)
    assert_allclose(model.predict_proba(X), LogisticNeuron().fit(X, y).predict_proba(X), atol=0.03)


def test_batches_with_no_rate_keep_most_of_the_zeros_of_l1():
    X, y = load_wine(return_X_y=True)
    exact, stochastic = (LogisticNeuron(C=0.1, l1_ratio=1, batch_size=size).fit(X, y).coef_ == 0 for size in (None, 1))
    assert stochastic[exact].mean() > 2 / 3


@pytest.mark.parametrize("size", [None, 1, 10])
@pytest.mark.parametrize("scale", np.geomspace(1, 9, 7))
def test_the_largest_safe_rate_is_safe(scale, size):
    X, y = datasets.line("train")
    with pytest.warns(ConvergenceWarning, match="diverged") as caught:
        LinearNeuron.textbook(learning_rate=10, batch_size=size).fit(X * scale, y)
    rate = float(re.search(r"safe rate is (\S+);", str(caught[0].message))[1])
    model = LinearNeuron.textbook(learning_rate=rate, batch_size=size, max_iter=300, tol=None).fit(X * scale, y)
    assert model.stop_reason_ == "max_iter"
    assert model.history_.costs[-1] < model.history_.costs[0]
