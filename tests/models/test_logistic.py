import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special
from sklearn import datasets as shipped
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from rosenblatt import LogisticNeuron, datasets
from tests import reference

pytestmark = pytest.mark.filterwarnings("error")

TABLES = {
    "cancer": lambda: shipped.load_breast_cancer(return_X_y=True),
    "wine": lambda: shipped.load_wine(return_X_y=True),
    "digits": lambda: shipped.load_digits(return_X_y=True),
    "long": lambda: reference.noisy_table(0, 70_000, 6, 3),
    "wide": lambda: reference.noisy_table(1, 150, 400),
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(("form", "C"), [(np.asarray, 1.0), (sparse.csr_array, 0.05)])
def test_probabilities_match_scaled_logistic_regression(name, form, C):
    X, y = TABLES[name]()
    Z = StandardScaler().fit_transform(X)
    expected = LogisticRegression(C=C, tol=1e-10, max_iter=10_000).fit(Z, y).predict_proba(Z)
    model = LogisticNeuron(C=C).fit(form(X), y)
    assert model.stop_reason_ == "converged"
    assert_allclose(model.predict_proba(form(X)), expected, atol=1e-3)


def test_classes_with_their_own_curvature_need_fewer_steps_to_the_same_minimum(monkeypatch):
    X, y = TABLES["digits"]()
    start = np.ones((10, 64))  # The steps leave the classes' mean alone, so a start must be rid of it.
    apart = LogisticNeuron(C=1).fit(X, y, coef_init=start)
    monkeypatch.setattr("rosenblatt.solvers.hessian._MOST_PASSES_BY_OUTPUT", 0)
    shared = LogisticNeuron(C=1).fit(X, y)
    assert apart.n_iter_ < 0.75 * shared.n_iter_
    assert apart.history_.costs[-1] == pytest.approx(shared.history_.costs[-1], rel=1e-5)
    assert_allclose(apart.predict_proba(X), shared.predict_proba(X), atol=1e-3)


def test_weights_without_standardising():
    X, y = reference.noisy_table(2, classes=3)
    weight, settings = np.random.default_rng(0).uniform(0, 2, len(y)), {"C": 0.01, "class_weight": {0: 3}}
    theirs = LogisticRegression(tol=1e-10, max_iter=10_000, **settings).fit(X, y, weight)
    ours = LogisticNeuron(standardize=False, **settings).fit(X, y, sample_weight=weight)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)


def test_textbook_is_plain_descent():
    X, y = datasets.by_name("clusters_overlap_80")
    path = reference.descent(X.to_numpy(), y.to_numpy(), rate=1e-3, iterations=40, activation=special.expit)
    with pytest.warns(ConvergenceWarning, match="max_iter=40"):
        model = LogisticNeuron.textbook(max_iter=40).fit(X, y)
    assert_allclose(model.parameters()[0], path[-1], rtol=1e-10)
    assert model.history_.costs[0] == pytest.approx(np.log(2))


def test_too_high_a_rate_diverges():
    X, y = shipped.load_breast_cancer(return_X_y=True)
    with pytest.warns(ConvergenceWarning, match="largest safe rate"):
        model = LogisticNeuron.textbook(max_iter=200).fit(X, y)
    with pytest.raises(ValueError, match="diverged"):
        model.predict_proba(X)


def test_probabilities_are_right_at_any_score():
    model = LogisticNeuron().fit([[-1], [1]], [0, 1])
    X = np.array([[-1e5], [-80], [0], [80], [1e5]])
    scores = model.decision_function(X)
    assert_allclose(model.predict_proba(X), special.expit(np.column_stack([-scores, scores])), rtol=1e-12)
    assert_allclose(model.predict_log_proba(X)[:, 1], special.log_expit(scores), rtol=1e-12)


@pytest.mark.parametrize("name", ["cancer", "wine", "digits", "long"])
def test_a_stream_of_unscaled_rows_comes_near_the_fit(name):
    X, y = TABLES[name]()
    model, order = LogisticNeuron(), np.random.default_rng(0).permutation(len(y))
    for rows in np.array_split(order, 20) * 3:
        model.partial_fit(X[rows], y[rows], classes=np.unique(y))
    assert model.score(X, y) > LogisticNeuron().fit(X, y).score(X, y) - 0.04


@pytest.mark.parametrize("seed", range(4))
def test_rows_in_rare_columns_reach_the_optimum_too(seed):
    random = np.random.default_rng(seed)
    X = (random.random((20_000, 20)) < np.geomspace(3e-4, 0.5, 20)).astype(float)
    Z = StandardScaler().fit_transform(X)
    y = (Z @ random.standard_normal((20, 3)) + random.gumbel(size=(len(X), 3))).argmax(axis=1) % (2 + seed % 2)
    expected = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(Z, y).predict_proba(Z)
    assert_allclose(LogisticNeuron(C=1).fit(X, y).predict_proba(X), expected, atol=1e-3)
