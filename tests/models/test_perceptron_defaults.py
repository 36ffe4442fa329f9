"""The plain constructor must give a good model on raw data."""

import warnings

import numpy as np
import pytest
from sklearn import datasets as shipped
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rosenblatt import Perceptron, datasets
from tests.reference import noisy_table


def test_as_accurate_as_scaled_logistic_regression():
    loaders = shipped.load_breast_cancer, shipped.load_digits, shipped.load_wine, shipped.load_iris
    tables = [load(return_X_y=True) for load in loaders] + [datasets.detector()]
    tables += [noisy_table(seed, 400 * seed, 3 * seed, 2 + seed % 3, seed / 40) for seed in range(1, 8)]
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    models = Perceptron(), make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    errors = np.array([[1 - cross_val_score(m, *table, cv=folds).mean() for m in models] for table in tables])
    assert np.exp(np.log(errors[:, 0] / errors[:, 1]).mean()) <= 1.05


def test_small_separable_sets_end_solved():
    assert Perceptron().fit([[1], [2], [3], [4]], [0, 0, 0, 1]).stop_reason_ == "converged"
    for seed in range(200):
        random = np.random.default_rng(seed)
        angle, X = random.uniform(0, 2 * np.pi), random.random((600, 2))
        distance = (X - random.uniform(0.3, 0.7, 2)) @ [np.cos(angle), np.sin(angle)]
        X, y = (values[np.abs(distance) > 0.02][:200] for values in (X, distance > 0))
        model = Perceptron().fit(X, y)
        assert (model.stop_reason_, model.score(X, y)) == ("converged", 1)


def test_xor_never_passes_as_converged():
    with warnings.catch_warnings(action="error"):
        assert Perceptron().fit(*datasets.xor()).stop_reason_ == "stalled"
    with pytest.warns(ConvergenceWarning, match="separability"):
        assert Perceptron.textbook().fit(*datasets.xor()).stop_reason_ == "max_iter"


def test_a_constant_column_and_a_huge_offset_cost_nothing():
    X, y = shipped.load_breast_cancer(return_X_y=True)
    X = X / X.std(axis=0)
    awkward = np.column_stack([X + 1e9 * (np.arange(30) < 3), np.full(len(X), 7.1)])
    assert Perceptron().fit(awkward, y).score(awkward, y) == Perceptron().fit(X, y).score(X, y)


@pytest.mark.parametrize("rows", [0, 100_000])
def test_rows_sorted_by_class(rows):
    X, y = datasets.clusters(rows, (1, 2)) if rows else datasets.by_name("clusters_overlap_80")
    assert Perceptron().fit(X, y).score(X, y) >= (0.755 if rows else 0.72)


def test_many_noisy_rows_take_few_epochs_on_any_number_of_threads():
    X, y = noisy_table(0, 500_000, 10)
    one, two = (Perceptron(n_jobs=threads).fit(X, y) for threads in (1, 2))
    assert one.n_iter_ <= 4
    np.testing.assert_array_equal(one.parameters(), two.parameters())
