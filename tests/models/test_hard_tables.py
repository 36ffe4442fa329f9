"""Tables and streams on which a careless linear model goes silently wrong."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_selection import RFE
from sklearn.metrics import log_loss

import rosenblatt as rb
from rosenblatt import LinearNeuron, LogisticNeuron, Perceptron

each_classifier = pytest.mark.parametrize("kind", [Perceptron, LogisticNeuron])


def parted(seed, rows, width=5):
    """Column 0 parts the classes, and the best line gets 0.933 of the rows right."""
    random = np.random.default_rng(seed)
    X, y = random.standard_normal((rows, width)), random.integers(2, size=rows)
    X[:, 0] += 3 * y - 1.5
    return X, y


def streamed(model, X, y, size=1000):
    for start in range(0, len(y), size):
        classes = {"classes": [0, 1]} if model.classifies else {}
        model.partial_fit(X[start : start + size], y[start : start + size], **classes)
    return model


LEARN = {"fit": lambda model, X, y: model.fit(X, y), "stream": streamed}


@each_classifier
@pytest.mark.parametrize("way", LEARN)
@pytest.mark.parametrize("rows", [[0], [1234], range(7, 5000, 50)])
@pytest.mark.parametrize("wild", [999_999, -9999, 1e30])
def test_wild_cells_on_either_side(kind, way, rows, wild):
    X, y = parted(0, 5000)
    X[list(rows), 0] = wild
    assert LEARN[way](kind(), X, y).score(*parted(1, 20_000)) >= 0.92


@each_classifier
@pytest.mark.parametrize(("rows", "every"), [(5000, 33), (5000, 13), (10_000, 10), (200, 15), (5000, 9), (18_000, 9)])
def test_a_stand_in_for_missing_values_in_many_rows(kind, rows, every):
    for first in (0, 1):  # Evenly spaced rows of a sample would all hit the stand-in, or all miss it.
        X, y = parted(0, rows)
        X[first::every, 0] = -999
        assert kind().fit(X, y).score(*parted(1, 20_000)) >= 0.92


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("every", [20, 3])
@pytest.mark.parametrize(("stand_in", "centre"), [(-999, 10_000), (0, 10_000), (0, 20)])
def test_stand_ins_are_as_good_as_empty_cells(stand_in, centre, every, form):
    X, y = parted(0, 4000)
    X += centre
    X[::every, 0] = stand_in
    tables = form(X), pd.DataFrame(X).replace(stand_in, np.nan)
    marked, empty = (LogisticNeuron().fit(table[:2000], y[:2000]).predict_proba(table[2000:]) for table in tables)
    assert_allclose(marked, empty, atol=1e-6)


def test_an_array_with_stand_ins_can_be_scored_selected_from_and_saved(tmp_path):
    X, y = parted(0, 1000)
    X[::10, 0] = -999
    model = LogisticNeuron().fit(X, y)
    assert "Took -999" in model.encoding_.notes[0]
    assert rb.evaluate(model, X, y).accuracy > 0.85
    assert RFE(model, n_features_to_select=1).fit(X, y).support_[0]
    rb.save(model, tmp_path / "m.json")
    assert_allclose(rb.load(tmp_path / "m.json").predict_proba(X), model.predict_proba(X))
    for same in (sparse.csr_array(X), da.from_array(X, chunks=300)):
        assert_allclose(model.predict_proba(same), model.predict_proba(X))
    assert_allclose(LogisticNeuron().fit(X.tolist(), y).coef_, model.coef_)
    assert LogisticNeuron(C=1).fit(X, y).coef_.shape == (1, 5)
    X[1, 1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X, y)


@each_classifier
@pytest.mark.parametrize("row", range(4))
def test_a_wild_cell_in_a_short_table(kind, row):
    X, y = parted(0, 18, width=1)
    X[row, 0] = 9999
    assert kind().fit(X, y).score(*parted(1, 20_000, width=1)) >= 0.88


@each_classifier
@pytest.mark.parametrize("rows", [[0], [1], range(0, 5000, 20)])
def test_zeros_are_wild_in_a_column_far_from_zero(kind, rows):
    (X, y), (test, truth) = parted(0, 5000), parted(1, 20_000)
    X += 10_000
    X[list(rows), 0] = 0
    assert kind().fit(X, y).score(test + 10_000, truth) >= 0.92


@each_classifier
@pytest.mark.parametrize("way", LEARN)
@pytest.mark.parametrize("sigma", [2, 3])
def test_long_tailed_columns(kind, way, sigma):
    X, test = np.random.default_rng(sigma).lognormal(0, sigma, (2, 5000, 2))
    assert LEARN[way](kind(), X, X[:, 0] > X[:, 1]).score(test, test[:, 0] > test[:, 1]) >= 0.95


def one_hot(random, rows, columns, values):
    places = random.integers(values, size=(rows, columns)) + values * np.arange(columns)
    return sparse.csr_array(
        (np.ones(places.size), places.ravel(), columns * np.arange(rows + 1)), (rows, columns * values)
    )


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csr_array.toarray])
def test_rare_columns_of_noise_cost_little(form):
    random = np.random.default_rng(0)
    (X, y), (test, truth) = ((form(one_hot(random, 2000, 3, 1000)), random.random(2000) < 0.1) for _ in range(2))
    constant = log_loss(truth, np.full(2000, y.mean()))
    assert log_loss(truth, LogisticNeuron().fit(X, y).predict_proba(test)) < constant + 0.025


@each_classifier
@pytest.mark.parametrize("way", LEARN)
@pytest.mark.parametrize("rare", [3, 4, 5, 6, 40])  # On both sides of a majority of rare columns.
def test_dense_and_sparse_rows_are_scaled_alike(kind, way, rare):
    X, y = parted(2, 1000)
    X = np.hstack([X, 7 * one_hot(np.random.default_rng(0), 1000, 1, 40).toarray()[:, :rare]])
    dense, other = (LEARN[way](kind(), form, y) for form in (X, sparse.csr_array(X)))
    assert_allclose(other.decision_function(X), dense.decision_function(X), atol=1e-3)
    assert dense.score(X, y) > 0.9


@pytest.mark.parametrize("width", [128, 129, 600, 1500])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_streamed_line_with_an_offset(width, form):
    X, test = np.split(np.random.default_rng(0).standard_normal((10_500, width)), [10_000])
    assert streamed(LinearNeuron(), form(X), X[:, 0] + 1000).score(test, test[:, 0] + 1000) >= 0.99


@each_classifier
@pytest.mark.parametrize("width", [256, 257, 50_000])
@pytest.mark.parametrize("place", [0, 1])
def test_a_sparse_stream_with_a_large_column(kind, width, place):
    X, y = parted(3, 20_000, 2)
    X[:, place] = 50_000 + 1000 * X[:, place]
    X = sparse.hstack([X, one_hot(np.random.default_rng(0), 20_000, 1, width - 2)], format="csr")
    assert streamed(kind(), X[:10_000], y[:10_000]).score(X[10_000:], y[10_000:]) >= 0.915


@each_classifier
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("rows", [2000, 20_000, 100_000])
@pytest.mark.parametrize("seed", range(2))
def test_a_stream_sorted_by_its_informative_column(kind, direction, rows, seed):
    X, y = parted(seed, rows)
    order = np.argsort(direction * X[:, 0])
    assert streamed(kind(), X[order], y[order]).score(*parted(9, 20_000)) >= 0.85


@each_classifier
def test_a_stream_recovers_when_its_labels_flip(kind):
    (X, y), (test, truth) = parted(4, 110_000), parted(5, 20_000)
    model = streamed(kind(), X[:100_000], y[:100_000])
    assert model.score(test, truth) >= kind().fit(X, y).score(test, truth) - 0.002
    assert streamed(model, X[100_000:], 1 - y[100_000:]).score(test, 1 - truth) >= 0.92


@each_classifier
def test_a_stream_whose_column_changes_its_scale(kind):
    (X, y), test = parted(6, 30_000), parted(7, 20_000)
    X[:20_000, 1] *= 1e-6
    assert streamed(kind(), X, y).score(*test) >= 0.92
