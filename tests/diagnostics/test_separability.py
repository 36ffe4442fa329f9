import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn import datasets as shipped
from sklearn.svm import LinearSVC

from rosenblatt import Perceptron, datasets, separability, separable_subset
from rosenblatt.diagnostics.hulls import fewest_cancelling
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
        separable_subset(np.eye(3), [0, 1, 2])
    with pytest.raises(ValueError, match="one class only"):
        separability(np.eye(3), [1, 1, 1])


def jointly_separable(X, y, n_classes, intercept):
    """One linear program: each row's own class must lead every rival by 1."""
    rows, eye = np.column_stack([X, np.full(len(X), float(intercept))]), np.eye(n_classes)
    leads = [
        np.kron(eye[own] - eye[rival], x)
        for x, own in zip(rows, y, strict=True)
        for rival in {*range(n_classes)} - {own}
    ]
    return linprog(np.zeros(len(leads[0])), -np.array(leads), -np.ones(len(leads)), bounds=(None, None)).status == 0


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("seed", range(30))
def test_any_number_of_classes_with_or_without_a_bias(seed, intercept):
    random, n_classes = np.random.default_rng(seed), 2 + seed % 3
    X = random.normal(size=(8 + seed, 2 + seed % 4))
    y = (X @ random.normal(size=(X.shape[1], n_classes)) + seed % 2 * random.normal(size=n_classes)).argmax(axis=1)
    y[:n_classes] = range(n_classes) if len({*y}) < n_classes or seed % 5 == 0 else y[:n_classes]
    y = np.unique(y, return_inverse=True)[1]
    result = separability(sparse.csr_array(X) if seed % 4 == 0 else X, y, fit_intercept=intercept)
    assert result.separable == jointly_separable(X, y, y.max() + 1, intercept)
    if not result.separable:
        assert not jointly_separable(X[result.witness], y[result.witness], y.max() + 1, intercept)
    elif result.neuron:
        assert (result.neuron.predict(X) == y).all()
        assert intercept or result.neuron.bias == 0
    else:
        assert (np.argmax([neuron.predict(X) for neuron in result.neurons.values()], axis=0) == y).all()
        assert intercept or not any(neuron.bias for neuron in result.neurons.values())


def test_iris_class_by_class():
    iris = shipped.load_iris()
    result = separability(iris.data, iris.target_names[iris.target])
    assert (result.separable, {*iris.target[result.witness]}) == (False, {1, 2})
    assert [label for label, alone in result.by_class.items() if alone] == ["setosa"]


def test_without_a_bias_the_margin_and_radius_are_the_theorems():
    X, y = datasets.clusters(400, (3, -2.5))
    machine = LinearSVC(C=1e4, loss="hinge", tol=1e-10, max_iter=10**6, fit_intercept=False).fit(X, y)
    result = separability(X, y, fit_intercept=False)
    assert result.margin == pytest.approx(1 / np.linalg.norm(machine.coef_))
    assert result.radius == pytest.approx(np.linalg.norm(X, axis=1).max())
    assert separability([[1], [2]], [0, 1], fit_intercept=False).witness.tolist() == [0, 1]
    assert separability([[0], [2]], [0, 1], fit_intercept=False).witness.tolist() == [0]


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


def table_of_categories(seed):
    """Indicators with many rare levels, beside whole numbers: the rows line up exactly in many ways."""
    random = np.random.default_rng(seed)
    indicators = [np.eye(50)[random.zipf(1.3, 500) % 50] for _ in range(4)]
    return np.column_stack([*indicators, random.lognormal(3, 1, (500, 5)).round()]), random.random(500) < 0.1


@pytest.mark.parametrize("seed", range(10))
def test_tables_of_categories_are_decided_in_any_order(seed):
    X, y = table_of_categories(seed)
    expected = is_separable(X, y)
    order = np.random.default_rng(seed).permutation(len(y))
    assert proven(X, y) == expected
    assert proven(X[order, ::-1], y[order]) == expected


@pytest.mark.parametrize("seed", range(20))
def test_a_near_touch_does_not_hide_an_overlap(seed):
    """Tenths on the line x + y = 1 miss it by a rounding. They have either label, and one far row is plainly wrong."""
    random = np.random.default_rng(seed)
    tenths = random.permutation([(a, b, c) for a in range(11) for b in range(11) for c in range(3)])
    total = tenths[:, :2].sum(axis=1)
    y = np.where(total == 10, random.random(len(total)) < 0.5, total > 10)
    y[np.flatnonzero(total == 15)[0]] = False
    assert proven(tenths / 10, y) is False


@pytest.mark.parametrize("seed", range(10))
def test_rows_that_cancel_in_many_ways_are_cut_down_to_a_proof(seed):
    X, y = table_of_categories(seed)
    X = X[:, np.r_[:8, 50:58, -1]]
    signs = 2 * y - 1
    fewest = fewest_cancelling(np.column_stack([X, np.ones(len(X))]) * signs[:, np.newaxis])
    assert hulls_meet(X[fewest], signs[fewest])
    assert not is_separable(X[fewest], y[fewest])


def test_equal_rows_in_both_classes_are_found_among_any_number_of_near_touches():
    """Each of 40 groups has its own columns, with three rows that miss a line by one bit."""
    group = [[1, 1, 1], [1, 2, np.nextafter(2, 3)], [1, 3, 3], [1, 5, 0]]
    X = np.kron(np.eye(40), group)
    y = np.tile([0, 1, 0, 0], 40)
    assert separability(X, y).separable is None
    assert separability(np.vstack([X, X[-1]]), np.append(y, 1)).witness.tolist() == [159, 160]
