"""The estimate of each term's strength, against the marginal likelihood written out in full."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss

from rosenblatt import LogisticNeuron
from rosenblatt.data.inputs import classification_data, regression_data
from rosenblatt.kernels.losses import BinaryCrossEntropy, Poisson, SoftmaxCrossEntropy, SquaredError
from rosenblatt.solvers.cholesky import inverse_root
from rosenblatt.solvers.minimise import minimise
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.terms import strengths
from rosenblatt.solvers.terms.strengths import estimate_strengths

pytestmark = pytest.mark.filterwarnings("error")

LOSSES = [SquaredError(), Poisson(), BinaryCrossEntropy(), SoftmaxCrossEntropy(outputs=3)]


def objective_of(X, y, loss):
    data = classification_data(X, y, None, 1, None) if loss.classifies else regression_data(X, y, None, 1)
    return Objective(data.parts, loss)


def targets(random, scores, loss):
    if loss.outputs > 1:
        return (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    if loss.classifies:
        return random.logistic(size=len(scores)) < scores[:, 0]
    return random.normal(scores[:, 0]) if loss.is_quadratic else random.poisson(np.exp(scores[:, 0]))


def two_terms(n_rows, width, loss):
    """The first term's weights are twice as large as the second's."""
    random = np.random.default_rng(0)
    X = random.standard_normal((n_rows, 2 * width))
    weights = random.standard_normal((2 * width, loss.outputs)) * np.repeat([1, 0.5], width)[:, None] / width**0.5
    return X, targets(random, X @ weights, loss), [("first", width), ("second", width)]


def variances(estimate, n_rows):
    return estimate.dispersion / (n_rows * estimate.penalty.l2[:-1])


def test_the_variances_are_those_that_make_the_targets_likeliest():
    X, y, priors = two_terms(250, 60, SquaredError())
    estimate = estimate_strengths(objective_of(X, y, SquaredError()), priors, len(y))

    def surprise(logs):
        covariance = X * np.repeat(np.exp(logs[:2]), 60) @ X.T + np.exp(logs[2]) * np.eye(len(y)) + 1e4
        return -multivariate_normal.logpdf(y, cov=covariance)

    best = np.exp(minimize(surprise, [-4, -5, 0], tol=1e-2).x)
    assert_allclose([*variances(estimate, len(y))[[0, -1]], estimate.dispersion], best, rtol=0.12)


@pytest.mark.parametrize("loss", LOSSES, ids=type)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_probing_agrees_with_factoring_and_both_with_the_truth(loss, form, monkeypatch):
    X, y, priors = two_terms(2000, 100, loss)
    factored = estimate_strengths(objective_of(form(X), y, loss), priors, len(y))
    monkeypatch.setattr(strengths, "_is_worth_factoring", lambda *_: False)
    monkeypatch.setattr(Objective, "suits_covariance", False)
    probed = estimate_strengths(objective_of(form(X), y, loss), priors, len(y))
    assert_allclose(variances(probed, len(y)), variances(factored, len(y)), rtol=0.3)
    assert_allclose(variances(factored, len(y))[[0, -1]], [0.01, 0.0025], rtol=0.5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_space_of_the_rows_gives_the_same_strengths(form, monkeypatch):
    X, y, priors = two_terms(60, 200, SquaredError())
    objective = objective_of(form(X), y, SquaredError())
    narrowed = estimate_strengths(objective, priors, len(y))
    assert objective.known_covariance is None
    monkeypatch.setattr(strengths, "_narrowed", lambda *_: None)
    whole = estimate_strengths(objective, priors, len(y))
    assert_allclose(narrowed.effective, whole.effective, rtol=0.02)
    assert_allclose(narrowed.penalty.l2, whole.penalty.l2, rtol=0.1)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("levels_a_row", [1, 2])
def test_absorbing_a_category_gives_what_factoring_it_all_does(intercept, weighted, levels_a_row, monkeypatch):
    random = np.random.default_rng(0)
    levels = sum(np.eye(60)[random.integers(59, size=900)] for _ in range(levels_a_row))
    levels[random.random(900) < 0.6] = 0
    X = np.column_stack([random.normal(5, 2, (900, 2)), levels, np.eye(3)[random.integers(3, size=900)], np.ones(900)])
    y = X @ random.standard_normal(66) + random.normal(7, 1, 900)
    weights = random.integers(3, size=900) if weighted else None
    priors = [("line", 1), ("line", 1), ("levels", 60), ("levels", 3), ("line", 1)]
    parts = regression_data(sparse.csr_array(X), y, weights, 1).parts
    whole = estimate_strengths(Objective(parts, SquaredError(), intercept=intercept), priors, 900)
    monkeypatch.setattr(Objective, "suits_covariance", False)
    absorbed = estimate_strengths(Objective(parts, SquaredError(), intercept=intercept), priors, 900)
    assert absorbed.least_cost == (pytest.approx(whole.least_cost) if levels_a_row == 1 else None)
    if levels_a_row == 1:
        assert_allclose(absorbed.penalty.l2, whole.penalty.l2, rtol=1e-6)
        assert_allclose(absorbed.start, whole.start, atol=1e-7)


def test_a_sample_of_a_long_table_gives_the_same_priors(monkeypatch):
    X, y, priors = two_terms(20_000, 15, BinaryCrossEntropy())
    whole = estimate_strengths(objective_of(X, y, BinaryCrossEntropy()), priors, len(y))
    monkeypatch.setattr(strengths, "_AMPLE_ROWS", 1000)
    sampled = estimate_strengths(objective_of(X, y, BinaryCrossEntropy()), priors, len(y))
    assert not np.array_equal(sampled.penalty.l2, whole.penalty.l2)
    assert_allclose(sampled.penalty.l2, whole.penalty.l2, rtol=0.3)


@pytest.mark.parametrize("loss", LOSSES, ids=type)
@pytest.mark.parametrize("filled", [1, 0.3, 0.03])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_space_of_the_rows_leads_back_to_the_minimum(loss, filled, intercept):
    X, y, _ = two_terms(40, 200, loss)
    X = (X + 1) * (np.random.default_rng(1).random(X.shape) < filled)
    X[1] = X[0]
    priors = [("first", 200), ("few", 3), ("second", 197)]
    objective = objective_of(X if filled == 1 else sparse.csr_array(X), y, loss)
    objective.intercept = intercept
    estimate = estimate_strengths(objective, priors, len(y))
    objective = objective.with_penalty(estimate.penalty)
    assert estimate.least_cost == (pytest.approx(objective.cost(estimate.start)) if loss.is_quadratic else None)
    assert_allclose(estimate.start, minimise(objective).parameters, atol=1e-7 if loss.is_quadratic else 5e-3)


def test_classes_that_are_nearly_separable_get_bold_probabilities():
    X, y = make_classification(700, 2000, n_informative=300, class_sep=3, random_state=0)
    default, plain = (LogisticNeuron(C=C).fit(X[:150], y[:150]).predict_proba(X[150:]) for C in ("auto", 1))
    assert log_loss(y[150:], default) < 1.1 * log_loss(y[150:], plain)


@pytest.mark.parametrize("size", [1, 80, 81, 171])
def test_the_inverse_of_a_cholesky_factor(size):
    rows = np.random.default_rng(0).random((2 * size, size))
    ridges = np.linspace(0.1, 1, size)
    expected = np.linalg.inv(np.linalg.cholesky(rows.T @ rows + np.diag(ridges)))
    assert_allclose(inverse_root(rows.T @ rows, ridges), expected, atol=1e-9)
    singular = rows[: size // 2].T @ rows[: size // 2]
    root = inverse_root(singular)
    assert_allclose((singular @ root.T) @ (root @ singular), singular, atol=1e-5)
