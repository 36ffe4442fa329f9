"""A stream of very wide sparse rows holds only the columns that have come, and learns what it would with all."""

import copy
import json
import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import rosenblatt as rb
from rosenblatt.core.errors import RosenblattError
from rosenblatt.solvers.epochs import state
from rosenblatt.solvers.epochs.slots import WIDE

KINDS = [rb.Perceptron, rb.LogisticNeuron, rb.LinearNeuron]


def hashed_words(n_rows=1500, width=WIDE + 3, n_classes=2):
    """Words by Zipf's law, and a first column of large numbers that every row has."""
    random = np.random.default_rng(0)
    columns = random.zipf(1.2, (n_rows, 12)) % 10**6 * 7919 % width
    columns[:, 0] = 0
    values = random.uniform(0.5, 1, columns.shape)
    values[:, 0] = random.normal(500, 100, n_rows)
    X = sparse.csr_array((values.ravel(), columns.ravel(), 12 * np.arange(n_rows + 1)), (n_rows, width))
    X.sum_duplicates()
    scores = X @ np.append(0.01, random.normal(size=width - 1))
    return X, np.argsort(np.argsort(scores)) * n_classes // n_rows


def fed(model, X, y, size):
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    return model


def assert_alike(model, other):
    assert_allclose(model.parameters(), other.parameters(), rtol=1e-7, atol=1e-9)
    assert_allclose(model.means_, other.means_, rtol=1e-9)
    assert_allclose(model.history_.weights, other.history_.weights, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n_classes", "width"), [(2, WIDE + 3), (3, WIDE), (2, 2**16)])
def test_slots_change_no_result_and_nor_does_the_size_of_the_batches(kind, n_classes, width, monkeypatch):
    X, y = hashed_words(width=width, n_classes=n_classes)
    model = fed(kind(), X, y, 500)
    assert model._row_state.slots
    assert_array_equal(model.parameters(), fed(kind(), X, y, 70).parameters())
    monkeypatch.setattr(state, "WIDE", 2**30)
    assert_alike(model, fed(kind(), X, y, 500))


def test_every_column_may_come(monkeypatch):
    X = sparse.csr_array(np.random.default_rng(0).random((300, WIDE + 3)) < 0.05, dtype=np.float64)
    y = np.arange(300) % 2
    model = fed(rb.LogisticNeuron(), X, y, 10)
    assert model._row_state.slots.n_used == WIDE + 3
    monkeypatch.setattr(state, "WIDE", 2**30)
    other = fed(rb.LogisticNeuron(), X, y, 10)
    assert_allclose(model.scores(X[:5]), other.scores(X[:5]), rtol=1e-7)
    assert_alike(model, other)


@pytest.mark.parametrize("kind", KINDS)
def test_such_a_stream_takes_dense_rows_edits_and_an_earlier_fit(kind, monkeypatch):
    X, y = hashed_words(600)

    def trained():
        model = fed(kind().fit(X[:100], y[:100]), X[100:300], y[100:300], 100)
        model.partial_fit(X[300:320].toarray(), y[300:320]).partial_fit(X[320:400], y[320:400])
        model.coef_[..., 5] += 1
        model.partial_fit(X[400:500], y[400:500])
        if kind is rb.Perceptron:
            rows = X[500:510].toarray()
            assert [model.predict_one(x) for x in rows] == model.predict(rows).tolist()
            for x, label in zip(rows, y[500:510], strict=True):
                model.learn_one(x, label)
            model.partial_fit(X[510:], y[510:]).set_params(warm_start=True).fit(X, y)
        return model.partial_fit(X[510:], y[510:])

    model = trained()
    monkeypatch.setattr(state, "WIDE", 2**30)
    assert_alike(model, trained())


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_or_a_saved_stream_goes_on_alike_and_a_bad_batch_changes_nothing(kind, tmp_path):
    X, y = hashed_words(600)
    model = kind().partial_fit(X[:300], y[:300])
    others = [copy.copy(model), pickle.loads(pickle.dumps(model))]
    rb.save(model, tmp_path / "model.json")
    others.append(rb.load(tmp_path / "model.json"))
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit(X[400:] * np.nan, y[400:])
    model.partial_fit(X[300:], y[300:])
    for other in others:
        assert_array_equal(other.partial_fit(X[300:], y[300:]).parameters(), model.parameters())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_batch_is_scored_from_the_state_as_from_the_weights(kind, n_classes):
    X, y = hashed_words(600, n_classes=n_classes)
    model = kind().partial_fit(X[:300], y[:300])
    scores = model.scores(X[300:])
    assert_array_equal(model.scores(X[:2] * 0), model.scores(sparse.csr_array((2, X.shape[1]))))
    assert "coef_" not in vars(model)
    with pytest.raises(ValueError, match="expecting"):
        model.predict(X[300:, 1:])
    assert_allclose(scores, X[300:] @ np.atleast_2d(model.coef_).T + model.intercept_, rtol=1e-9)


@pytest.mark.parametrize("slots", [[0, 0], [-1], [WIDE + 3], [0.5]])
def test_a_file_with_wrong_slots_is_refused(slots, tmp_path):
    rb.save(rb.Perceptron().partial_fit(*hashed_words(50)), tmp_path / "model.json")
    content = json.loads((tmp_path / "model.json").read_text())
    content["state"]["slots"] = slots
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(RosenblattError, match="slots"):
        rb.load(tmp_path / "model.json")


@pytest.mark.parametrize("kind", KINDS)
def test_a_later_batch_allocates_nothing_as_wide_as_the_rows(kind):
    X, y = hashed_words(600, 2**20)
    model = kind().partial_fit(X[:500], y[:500])
    batch = X[500:]
    tracemalloc.start()
    model.partial_fit(batch, y[500:]).predict(batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
