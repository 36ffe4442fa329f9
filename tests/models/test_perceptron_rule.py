"""The compiled rule against a slow reference, and against scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model

from rosenblatt import Perceptron
from tests import reference

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.uncompiled
def test_any_settings_match_the_reference(seed):
    random = np.random.default_rng(seed)
    X, y = reference.noisy_table(seed, 40, random.choice([1, 3, 7, 8, 17, 41]), random.choice([2, 2, 3, 6]))
    X = X.round() * (random.random(X.shape) < 0.7)  # Whole numbers make exact ties common.
    weight = np.append(np.ones(6), random.integers(0, 4, 34)) if seed % 2 else None
    tie, keep = random.choice(["positive", "negative", "mistake"]), random.choice(["last", "average", "best"])
    margin, rate, intercept = random.choice([0, 30.0]), random.choice([0.5, 1, 2]), bool(seed % 5)
    expected, mistakes = reference.perceptron(
        X, y, epochs=6, rate=rate, tie=tie, margin=margin, keep=keep, weight=weight, intercept=intercept
    )
    for form in (X, X.astype(np.float32), sparse.csr_array(X)):
        model = Perceptron.textbook(
            max_iter=6, learning_rate=rate, tie=tie, margin=margin, keep=keep, fit_intercept=intercept
        ).fit(form, y, sample_weight=weight)
        assert_allclose(model.parameters(), expected, atol=1e-9)
        assert model.history_.mistakes.tolist() == mistakes


@pytest.mark.parametrize("classes", [2, 4])
def test_standardising_inside_is_standardising_outside(classes):
    X, y = reference.noisy_table(1, classes=classes)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    expected = reference.perceptron(Z, y, epochs=4, margin=2.0, keep="average")[0]
    model = Perceptron.textbook(max_iter=4, margin=2.0, keep="average", standardize=True).fit(X, y)
    assert_allclose(model.decision_function(X), (Z @ expected[:, :-1].T + expected[:, -1]).squeeze(), atol=1e-9)


@pytest.mark.parametrize("width", [2, 30])
def test_ties_as_mistakes_give_scikit_learns_weights(width):
    X, y = reference.noisy_table(2, 500, width)
    theirs = linear_model.Perceptron(shuffle=False, tol=None, max_iter=8).fit(X, y)
    ours = Perceptron.textbook(tie="mistake", max_iter=8).fit(X, y)
    assert_array_equal(ours.parameters()[0], np.append(theirs.coef_, theirs.intercept_))


@pytest.mark.parametrize("shuffle", [False, True])
def test_skipping_rows_changes_nothing_but_the_work(shuffle):
    random = np.random.default_rng(0)
    X = random.standard_normal((8000, 20))
    y = X @ random.standard_normal(20) > 0.3
    settings = {"max_iter": 120, "tie": "mistake", "shuffle": shuffle}
    # Sparse rows are never skipped.
    skipping, plain = (Perceptron.textbook(**settings).fit(form, y) for form in (X, sparse.csr_array(X)))
    assert_array_equal(skipping.history_.mistakes, plain.history_.mistakes)
    assert_array_equal(skipping.coef_, plain.coef_)
    visits, all_visits = (model.export_state()["rows_averaged"] for model in (skipping, plain))
    assert all_visits == 8000 * plain.n_iter_
    assert visits < all_visits / 2


@pytest.mark.parametrize("width", [380, 420])  # Five rows of weights then fit the cache, or go in blocks.
@pytest.mark.parametrize("settings", [{}, {"shuffle": True, "margin": 50, "keep": "average"}])
def test_scoring_in_blocks_changes_nothing(width, settings):
    X, y = reference.noisy_table(7, 203, width, 5, flipped=0.5)
    X, weight = np.sign(X) * (np.abs(X) > 25), np.arange(203) % 3  # Few, whole numbers make exact ties common.
    # Sparse rows never go in blocks.
    blocked, plain = (
        Perceptron.textbook(max_iter=4, **settings).fit(form, y, sample_weight=weight)
        for form in (X, sparse.csr_array(X))
    )
    assert_array_equal(blocked.history_.mistakes, plain.history_.mistakes)
    assert_array_equal(blocked.parameters(), plain.parameters())


@pytest.mark.parametrize("settings", [{"standardize": True}, {"standardize": False, "keep": "average"}])
@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_dense_and_sparse_give_one_model(settings, index):
    X, y = reference.noisy_table(3, classes=3)
    X[np.random.default_rng(0).random(X.shape) < 0.6] = 0
    rows = sparse.csr_array(X)
    rows.indices, rows.indptr = rows.indices.astype(index), rows.indptr.astype(index)
    dense, other = (Perceptron(**settings).fit(form, y) for form in (X, rows))
    assert_allclose(other.parameters(), dense.parameters(), rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("keep", ["last", "average", "best"])
def test_warm_epochs_add_up_to_one_run(keep):
    X, y = reference.noisy_table(4)
    warm = Perceptron(max_iter=1, tol=None, keep=keep, warm_start=True)
    for _ in range(5):
        warm.fit(X, y)
    assert_allclose(warm.parameters(), Perceptron(max_iter=5, tol=None, keep=keep).fit(X, y).parameters())


@pytest.mark.parametrize("make", [Perceptron, Perceptron.textbook])
@pytest.mark.parametrize("classes", [2, 3])
def test_batch_size_cannot_matter(make, classes):
    X, y = reference.noisy_table(5, classes=classes)
    whole, single = make().partial_fit(X, y), make()
    for x, label in zip(X, y, strict=True):
        single.learn_one(x, label, classes=None if hasattr(single, "classes_") else range(classes))
    assert_allclose(single.parameters(), whole.parameters(), rtol=1e-9)
    assert [single.predict_one(x) for x in X] == whole.predict(X).tolist()
    for size in (1, 7):
        model = make()
        for start in range(0, len(y), size):
            model.partial_fit(X[start : start + size], y[start : start + size], classes=range(classes))
        assert_allclose(model.parameters(), whole.parameters(), rtol=1e-9)


def test_zero_weight_leaves_a_row_out_and_class_weights_multiply():
    X, y = reference.noisy_table(6)
    weight = np.random.default_rng(0).integers(0, 3, len(y)).astype(float)
    used = weight > 0
    model = Perceptron(class_weight={1: 3}).fit(X, y, sample_weight=weight)
    other = Perceptron().fit(X[used], y[used], sample_weight=(weight * (1 + 2 * y))[used])
    assert_allclose(model.parameters(), other.parameters(), rtol=1e-9)


def test_starting_weights_that_separate_stay():
    model = Perceptron.textbook().fit([[0], [2]], [0, 1], coef_init=[3], intercept_init=-3)
    assert (model.parameters().tolist(), model.n_iter_) == ([[3, -3]], 1)


def test_a_wide_history_is_thinned_and_its_counts_are_not():
    X = sparse.random_array((60, 200_000), density=1e-4, rng=0, format="csr")
    X = sparse.vstack([X, X])
    history = Perceptron.textbook(max_iter=40).fit(X, np.arange(120) // 60).history_
    assert len(history.mistakes) == len(history.to_frame().iloc[:, :1]) == 40
    assert history.weights.size <= 2**20
    assert (history.steps[0], history.steps[-1]) == (0, 39)
