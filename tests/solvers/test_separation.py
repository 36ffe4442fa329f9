import warnings

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from rosenblatt import LogisticNeuron

pytestmark = pytest.mark.filterwarnings("error")


def by_linear_program(X, y):
    """Whether some direction raises a margin and lowers none."""
    rows, each = np.column_stack([X, np.ones(len(X))]), np.eye(y.max() + 1)
    margins = np.array([np.kron(each[own] - other, row) for row, own in zip(rows, y, strict=True) for other in each])
    return -linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1)).fun > 1e-6


def is_said_to_be_separated(X, y, sample_weight=None, **settings):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = LogisticNeuron(C=None, **settings).fit(X, y, sample_weight=sample_weight)
    said = any("No finite optimum" in str(warning.message) for warning in caught)
    assert (model.stop_reason_ == "converged") != said
    assert np.isfinite(model.parameters()).all()
    return said


@pytest.mark.parametrize("tol", [1e-3, 3e-7, 1e-14, None])
@pytest.mark.parametrize(
    ("x", "y", "separated"),
    [
        ([1, 2, 3, 6, 7, 8], [0, 0, 0, 1, 1, 1], True),
        ([1, 2, 3, 3, 7, 8], [0, 0, 0, 1, 1, 1], True),
        ([1, 2, 3.001, 3, 7, 8], [0, 0, 0, 1, 1, 1], False),
        ([1, 3, 2, 4, 8, 9], [0, 0, 1, 1, 2, 2], True),
        ([1, 2, 3, 4, 5, 1e6], [0, 1, 0, 1, 1, 1], False),
    ],
)
def test_small_cases_at_any_tol(x, y, separated, tol):
    assert is_said_to_be_separated(np.c_[x], y, tol=tol) == separated


def test_random_tables_agree_with_a_linear_program():
    verdicts = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        rows, width, classes = random.integers(15, 80), random.integers(1, 6), random.integers(2, 5)
        X = np.column_stack([random.standard_normal((rows, width)), random.random(rows) < 0.1 * (seed % 3)])
        scores = X @ random.standard_normal((width + 1, classes)) + random.gumbel(size=(rows, classes))
        y = np.unique(scores.argmax(axis=1), return_inverse=True)[1]
        verdicts.append(by_linear_program(X, y))
        assert is_said_to_be_separated(X * 100 + 5000, y) == verdicts[-1], seed
    assert 10 < sum(verdicts) < 30


@pytest.mark.parametrize("n_classes", [2, 3])
def test_indicators_that_add_up_to_the_bias_separate_nothing(n_classes):
    for seed in range(20):
        random = np.random.default_rng(seed)
        X = np.column_stack([random.standard_normal(600), np.eye(3)[random.integers(0, 3, 600)]])
        y = random.integers(0, n_classes, 600)
        assert not is_said_to_be_separated(X, y), seed
        assert is_said_to_be_separated(X, np.where(X[:, 1], 0, y)), seed


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: da.from_array(X, (7000, -1))])
def test_one_rare_column_among_many_mixed_rows(form):
    random = np.random.default_rng(0)
    X = np.column_stack([random.standard_normal((20_000, 3)), np.arange(20_000) < 2])
    y = (X[:, 0] + random.logistic(size=len(X)) > 0).astype(int)
    for second, separated in ((1, True), (0, False)):
        y[:2] = 1, second
        assert is_said_to_be_separated(form(X), y) == separated


def test_real_tables_and_rows_of_no_weight():
    X, y = load_iris(return_X_y=True)
    assert is_said_to_be_separated(X, y)
    assert is_said_to_be_separated(*load_breast_cancer(return_X_y=True))
    assert not is_said_to_be_separated(X[50:], y[50:])
    expected = LogisticRegression(C=np.inf, tol=1e-12, max_iter=10_000).fit(X[50:], y[50:]).predict_proba(X)
    assert_allclose(LogisticNeuron(C=None).fit(X[50:], y[50:]).predict_proba(X), expected, atol=1e-3)
    assert is_said_to_be_separated([[1], [2], [3], [4]], [0, 1, 0, 1], sample_weight=[1, 0, 1, 1])


def test_plain_descent_that_slows_to_a_stop_says_so_too():
    with pytest.warns(ConvergenceWarning, match="No finite optimum"):
        model = LogisticNeuron.textbook(learning_rate=0.1, tol=1e-4).fit([[-2], [-1], [1], [2]], [0, 0, 1, 1])
    assert model.stop_reason_ == "stalled"


def test_separated_classes_end_with_every_row_right():
    """There the loss is all but flat, so a step that looks like a small gain may be a long one."""
    for seed in range(160, 180):
        random = np.random.default_rng(seed)
        X = random.standard_normal((40, 5))
        y = np.unique((X @ random.standard_normal((5, 3))).argmax(axis=1), return_inverse=True)[1]
        with pytest.warns(ConvergenceWarning, match="No finite optimum"):
            model = LogisticNeuron(C=None, tol=None).fit(X, y)
        assert model.score(X, y) == 1, seed
