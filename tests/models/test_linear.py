import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_diabetes
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression

from rosenblatt import LinearNeuron, datasets, save, stable_learning_rate
from tests import reference

pytestmark = pytest.mark.filterwarnings("error")


def regression(seed, rows, width, noise=1.0):
    X, _ = reference.noisy_table(seed, rows, width)
    random = np.random.default_rng(seed + 1)
    return X, X @ random.standard_normal(width) + 3 + noise * random.standard_normal(rows)


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([[100], [200], [300]], [1, 2, 3], [0.01, 0]),
        ([[0], [0.5], [1]], [0, 0.5, 1], [1, 0]),
        (sparse.csr_array([[-1], [0], [1]]), [9, 10, 11], [1, 10]),
    ],
)
def test_tiny_tables(X, y, expected):
    assert_allclose(LinearNeuron().fit(X, y).parameters()[0], expected, atol=1e-12)


@pytest.mark.parametrize("intercept", [True, False])
def test_unscaled_diabetes_with_weights(intercept):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    assert LinearNeuron().fit(X, y).score(X, y) == pytest.approx(0.5177, abs=5e-5)
    weight = np.random.default_rng(0).integers(0, 4, len(y))
    ours, theirs = (
        kind(fit_intercept=intercept).fit(X, y, sample_weight=weight) for kind in (LinearNeuron, LinearRegression)
    )
    assert_allclose(ours.parameters()[0], [*theirs.coef_, theirs.intercept_], rtol=1e-8)


def test_badly_conditioned_columns():
    random = np.random.default_rng(0)
    X = np.vander(random.uniform(1, 3, 3000), 8)[:, :-1] * 10.0 ** random.integers(-6, 6, 7)
    truth = random.uniform(1, 2, 7) / X.std(axis=0)
    assert_allclose(LinearNeuron().fit(X, X @ truth + 5).coef_, truth, rtol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("rows", "width"), [(100, 6), (20, 60), (600, 200), (40, 1500), (2500, 1100)])
def test_least_squares_predictions_at_any_shape(form, rows, width):
    X, y = regression(0, rows, width)
    X[:, 1], X[:, 2] = 4.2, 2 * X[:, 0] - X[:, 3]
    centred = X - X.mean(axis=0)
    expected = centred @ np.linalg.lstsq(centred, y - y.mean(), rcond=1e-10)[0] + y.mean()
    assert_allclose(LinearNeuron().fit(form(X), y).predict(X), expected, atol=1e-6 * y.std())


def test_cost_stays_accurate_on_a_near_perfect_fit_far_from_the_origin():
    X, y = regression(1, 5000, 3, noise=1e-6)
    best = np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), y)[1][0] / len(y)
    assert LinearNeuron().fit(X + 1e5, y).history_.costs[-1] == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize(("form", "width"), [(np.asarray, 4), (sparse.csr_array, 150)])
def test_textbook_follows_the_reference_from_any_start(form, width):
    X, y = regression(2, 300, width)
    start, rate = np.random.default_rng(0).standard_normal(width + 1), stable_learning_rate(form(X)) / 2
    path = reference.descent(X, y, rate=rate, iterations=30, start=start)
    with pytest.warns(ConvergenceWarning, match="max_iter=30"):
        model = LinearNeuron.textbook(learning_rate=rate, max_iter=30).fit(form(X), y, start[:-1], start[-1])
    assert_allclose(model.parameters()[0], path[-1], rtol=1e-8)
    assert_allclose(model.history_.weights, path[:-1, :-1], rtol=1e-8)
    assert_allclose(model.history_.costs, [np.mean((X @ p[:-1] + p[-1] - y) ** 2) for p in path[:-1]])


@pytest.mark.parametrize("max_iter", [5, 10_000])
def test_a_diverged_run_is_no_model(max_iter, tmp_path):
    X, y = datasets.line("train")
    with pytest.warns(ConvergenceWarning, match=r"rate 0\.01 .* largest safe rate is 0\.004841"):
        model = LinearNeuron.textbook(learning_rate=0.01, max_iter=max_iter).fit(X, y)
    assert model.stop_reason_ == "diverged"
    assert model.history_.costs[-1] > model.history_.costs[0]
    for use in (lambda: model.predict(X), lambda: save(model, tmp_path / "model.json")):
        with pytest.raises(ValueError, match="diverged"):
            use()
    assert not list(tmp_path.iterdir())


def test_stopping_within_tol_far_from_the_answer_warns():
    with pytest.warns(ConvergenceWarning, match="least squares reaches"):
        LinearNeuron.textbook(learning_rate=1e-10).fit(*datasets.line("train"))


@pytest.mark.parametrize("size", [1, 50])
def test_batches_give_least_squares(size):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    model = LinearNeuron()
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    assert_allclose(model.coef_, LinearRegression().fit(X, y).coef_, rtol=1e-7)


def test_a_wide_stream_is_stable_on_unscaled_data():
    X, y = regression(3, 20_000, 200)
    X = X * np.geomspace(1e-3, 1e5, 200)
    model = LinearNeuron()
    for rows in np.split(np.arange(len(y)), 40):
        model.partial_fit(X[rows], y[rows])
    assert model.score(X, y) > 0.98
