import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets as shipped
from sklearn.svm import LinearSVC

from rosenblatt import Perceptron, datasets, separability, separable_subset
from rosenblatt.diagnostics.proofs import hulls_meet
from tests.reference import is_separable, noisy_table


def proven(X, y):
    """The verdict, once its proof has passed an outside check."""
    result = separability(X, y)
    X, y = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float), np.asarray(y)
    if result.separable:
        assert (result.neuron.predict(X) == (y == y.max())).all()
    else:
        rows = X[result.witness] - X[result.witness].mean(axis=0)
        assert len(rows) <= X.shape[1] + 2
        assert not is_separable(rows / (np.ptp(rows, axis=0) + (np.ptp(rows, axis=0) == 0)), y[result.witness])
    return result.separable


@pytest.mark.parametrize(
    ("load", "expected"),
    [
        (shipped.load_breast_cancer, [0, 1]),
        (shipped.load_wine, [0, 1, 2]),
        (shipped.load_iris, [0]),
        (shipped.load_digits, [0, 1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_known_answers_in_any_units(load, expected):
    X, y = load(return_X_y=True)
    random = np.random.default_rng(0)
    moved = (X + random.normal(0, 1e4, X.shape[1])) * 10 ** random.uniform(-8, 8, X.shape[1])
    for table in (X, moved):
        assert [label for label in np.unique(y) if proven(table, y == label)] == expected


@pytest.mark.parametrize("seed", range(80))
def test_agrees_with_one_linear_program(seed):
    X, y = noisy_table(seed, 5 + 5 * seed, 1 + seed % 9, flipped=0.01 * (seed % 2))
    X = X.round() if seed % 3 == 0 else X
    assert proven(sparse.csr_array(X) if seed % 4 == 0 else X, y) == is_separable(X, y)


def test_smallest_proofs():
    assert separability([[1, 2], [3, 4], [1, 2], [5, 1]], [0, 1, 1, 0]).witness.tolist() == [0, 2]
    assert separability([[7], [7]], [0, 1]).witness.tolist() == [0, 1]


def test_one_wrong_row_among_many_is_found():
    X, y = noisy_table(0, 50_000, 4, flipped=0)
    X, y = X[2:], y[2:]
    assert proven(X, y)
    y[31_234] ^= 1
    assert 31_234 in separability(X, y).witness


def test_columns_that_repeat_others_do_not_hide_the_verdict():
    X, y = noisy_table(1, 2000, 3)
    assert proven(np.column_stack([X, X[:, 0] * 1.8 + 32, np.eye(4)[np.arange(2000) % 4]]), y) is False


def test_a_thin_gap_is_found_and_a_gap_of_one_bit_is_never_denied():
    assert proven([[0], [1], [1 + 1e-12], [2]], [0, 0, 1, 1])
    result = separability([[0], [1], [np.nextafter(1, 2)], [2]], [0, 0, 1, 1])
    assert result.separable is None
    assert "rounding" in result.reason


def test_the_check_of_a_witness_is_exact():
    signs = np.array([1, -1, 1])
    assert hulls_meet(np.array([[0.0, 0], [1, 1], [2, 2]]), signs)
    assert not hulls_meet(np.array([[0.0, 0], [1, np.nextafter(1, 2)], [2, 2]]), signs)
    assert not hulls_meet(np.array([[0.0], [3], [2]]), signs)


def test_breast_cancers_bounds():
    X, y = shipped.load_breast_cancer(return_X_y=True)
    assert separability(X, y).mistake_bound == pytest.approx(1.4e16, rel=0.04)
    assert separability((X - X.mean(0)) / X.std(0), y).mistake_bound == pytest.approx(2.2e8, rel=0.02)


def test_margin_is_a_hard_margin_machines_and_bounds_the_mistakes():
    X, y = datasets.clusters(400, (3, -2.5))
    machine = LinearSVC(C=1e4, loss="hinge", tol=1e-10, max_iter=10**6).fit(X, y)
    result = separability(X, y)
    assert result.margin == pytest.approx(1 / np.linalg.norm([*machine.coef_[0], *machine.intercept_]))
    assert Perceptron.textbook().fit(X, y).history_.mistakes.sum() <= result.mistake_bound


def test_refusals():
    with pytest.raises(ValueError, match="up to 1,000 features"):
        separability(sparse.eye_array(600, 10**7), np.arange(600) % 2)
    with pytest.raises(ValueError, match="y has 3"):
        separability(np.eye(3), [0, 1, 2])


@pytest.mark.parametrize(
    ("name", "columns", "least"),
    [("detector", [0, 2], 1900), ("clusters_overlap_80", [0, 1], 62), ("clusters_overlap_100", [0, 1], 81)],
)
def test_subset_is_large_and_separable(name, columns, least):
    X, y = datasets.by_name(name)
    X = X.iloc[:, columns]
    kept = separable_subset(X, y)
    assert kept.sum() >= least
    assert is_separable(X[kept], y[kept])


def test_subset_keeps_all_that_it_can_and_both_classes():
    assert separable_subset(*shipped.load_breast_cancer(return_X_y=True)).all()
    X, y = np.arange(21.0)[:, None], np.arange(21) == 12
    kept = separable_subset(X, y)
    assert (kept.sum(), y[kept].sum()) == (13, 1)
