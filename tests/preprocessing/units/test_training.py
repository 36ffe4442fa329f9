"""What models learn with units, on every kind of input."""

import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_circles, make_friedman1, make_moons
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import BayesianRidge

import rosenblatt as rb
from rosenblatt.core.errors import SettingError
from rosenblatt.data import blockwise
from rosenblatt.preprocessing.units import drawing, training
from rosenblatt.preprocessing.units.stream import ROWS_KEPT

MODELS = rb.Perceptron, rb.LogisticNeuron, rb.LinearNeuron


def ring(n_rows, width=4, seed=0):
    """No line gets more than 0.6 of these right."""
    X = np.random.default_rng(seed).normal(size=(n_rows, width))
    return X, (X[:, 0] ** 2 + X[:, 1] ** 2 > 1.386).astype(int)


def accuracy(model, X, y):
    return np.mean((np.asarray(model.predict(X)) > 0.5) == y)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("units", [64, "auto"])
@pytest.mark.parametrize("bits", [2, 3])
def test_parity_is_solved(kind, units, bits):
    X, y = rb.datasets.parity(bits)
    model = kind(units=units).fit(X, y)
    assert (accuracy(model, X, y), model.stop_reason_) == (1, "converged")


@pytest.mark.parametrize("units", [100, "auto"])
@pytest.mark.parametrize(
    "make",
    [
        lambda seed: make_circles(500, noise=0.1, factor=0.5, random_state=seed),
        lambda seed: make_moons(500, noise=0.15, random_state=seed),
        lambda seed: rb.datasets.spiral(500, seed=seed),
    ],
)
def test_the_classroom_curves(make, units):
    assert rb.Perceptron(units=units).fit(*make(0)).score(*make(1)) >= 0.97


def test_a_regression_matches_boosting():
    train, test = make_friedman1(1000, noise=1, random_state=0), make_friedman1(1000, noise=1, random_state=1)
    boosted = HistGradientBoostingRegressor().fit(*train).score(*test)
    assert rb.LinearNeuron(units="auto").fit(*train).score(*test) > boosted


def test_a_short_noisy_regression_is_not_fitted_row_by_row():
    X = np.random.default_rng(0).normal(size=(1030, 3))
    y = X[:, 0] + 0.5 * X[:, 2]
    model = rb.LinearNeuron(units="auto").fit(X[:30, :2], y[:30])
    assert model.cross_validated_
    assert model.score(X[30:, :2], y[30:]) > 0.6


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("noise", [0, 1])
def test_auto_takes_none_where_a_line_is_right(n_classes, noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 8))
    scores = X[:, : n_classes or 1] + noise * rng.gumbel(size=(1500, n_classes or 1))
    kind, y = (rb.Perceptron, scores.argmax(axis=1)) if n_classes else (rb.LinearNeuron, scores[:, 0])
    # The choice is a statistical test, which finds a curve that is not there about one time in twenty.
    lines = [model for seed in range(5) if (model := kind(units="auto", random_state=seed).fit(X, y)).units_ is None]
    assert len(lines) >= 4
    np.testing.assert_array_equal(lines[0].coef_, lines[0].clone(units=0).fit(X, y).coef_)


def test_auto_finds_a_sharp_rule_among_idle_columns():
    X = np.random.default_rng(0).normal(size=(6000, 30))
    y = ((X[:, 3] > 0.5) & (X[:, 17] < 0)) | (np.abs(X[:, 8]) > 1.5)
    assert rb.Perceptron(units="auto").fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.96


def test_auto_finds_a_curve_among_idle_words():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    texts = [" ".join(words) for words in rng.choice([f"w{number}" for number in range(3000)], (3000, 12))]
    frame, y = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "body": texts}), X[:, 0] * X[:, 1] > 0
    assert rb.Perceptron(units="auto").fit(frame[:2000], y[:2000]).score(frame[2000:], y[2000:]) > 0.9


@pytest.mark.filterwarnings("ignore:Training reached")
def test_units_keep_up_with_columns_that_are_not_standardised():
    X, y = ring(500, 2)
    assert rb.Perceptron.textbook(units=100).fit(100 * X + 50, y).score(100 * X + 50, y) > 0.9


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1.7e9,
        lambda X: X * 1e-60,
        lambda X: X * 1e60,
        lambda X: X.astype(np.float32),
        lambda X: np.column_stack([X, np.ones(len(X))]),
        lambda X: np.where(np.arange(X.size).reshape(X.shape) == 40, 999_999, X),
        lambda X: np.column_stack([np.random.default_rng(1).normal(size=(len(X), 300)), X]),
        sparse.csr_array,
        lambda X: sparse.hstack([sparse.random(len(X), 3000, 0.002, random_state=1), X], format="csr"),
    ],
)
def test_awkward_columns(change):
    X, y = ring(3000)
    X = change(X)
    assert rb.Perceptron(units=200).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.9


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("units", [1, 10, "auto"])
def test_constant_columns_give_a_constant_model(kind, units):
    y = np.arange(200) % 4 > 0
    assert accuracy(kind(units=units).fit(np.ones((200, 2)), y), np.ones((200, 2)), y) == 0.75


def test_rows_of_weight_zero_count_as_absent():
    X, y = ring(600)
    weights = np.arange(600) % 3
    used = weights > 0
    spoilt = rb.Perceptron(units=50).fit(np.where(used[:, np.newaxis], X, 1e6), y, sample_weight=weights)
    clean = rb.Perceptron(units=50).fit(X[used], y[used], sample_weight=weights[used])
    np.testing.assert_array_equal(spoilt.units_.outputs(X), clean.units_.outputs(X))
    np.testing.assert_array_equal(spoilt.predict(X), clean.predict(X))


@pytest.mark.parametrize("units", [-1, 2.5, True, "many", None, 10**9])
def test_a_senseless_count_is_refused(units):
    with pytest.raises(SettingError, match="units must be"):
        rb.LinearNeuron(units=units).fit(*ring(10))


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(training, "_HELD_BYTES", 0)
    monkeypatch.setattr(training, "_BLOCK_BYTES", 2**17)
    monkeypatch.setattr(blockwise, "_SHORTER_IN_TURN", 2)


@pytest.mark.parametrize(
    "model",
    [rb.Perceptron(units=50, shuffle=False), rb.LogisticNeuron(units=50, C=1), rb.LinearNeuron(units=50, alpha=0.01)],
)
def test_blocks_give_the_model_that_memory_does(model, request):
    X, y = ring(3000)
    held = model.clone().fit(X, y).scores(X)
    request.getfixturevalue("small_blocks")
    np.testing.assert_allclose(model.clone().fit(X, y).scores(X), held, atol=2e-3 * np.abs(held).max())


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.filterwarnings("ignore:Training reached")
def test_a_long_sorted_table_trains_in_bounded_memory_on_any_threads():
    X, y = ring(20_000)
    X, y = X[np.argsort(y)], np.sort(y)
    model = rb.Perceptron(units=300, n_jobs=2, max_iter=4, tol=None, keep="average").fit(X, y)
    tracemalloc.start()
    alone = model.clone(n_jobs=1).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 300 * 4 / 3
    assert model.score(*ring(2000, seed=1)) > 0.96
    np.testing.assert_array_equal(alone.coef_, model.coef_)


@pytest.mark.parametrize("kind", MODELS[1:])
def test_a_penalty_that_is_chosen_on_a_sample_serves_as_well(kind, request):
    (X, y), new = ring(5000), ring(2000, seed=1)
    held = kind(units=30).fit(X, y, groups=np.arange(5000) // 4)
    request.getfixturevalue("small_blocks")
    in_blocks = held.clone().fit(X, y, groups=np.arange(5000) // 4)
    assert in_blocks.cross_validated_
    assert in_blocks.score(*new) > held.score(*new) - 0.01


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("kind", MODELS)
def test_dask_rows_sorted_by_class(kind):
    X, y = ring(4000)
    lazy_X, lazy_y = da.from_array(X[np.argsort(y)], (1000, 4)), da.from_array(np.sort(y), 1000)
    model = kind(units=60).fit(lazy_X, lazy_y)
    assert accuracy(model, *ring(2000, seed=1)) > 0.92
    np.testing.assert_array_equal(model.predict(lazy_X).compute(), model.predict(lazy_X.compute()))


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("units", [50, 200])
def test_a_streams_batch_size_does_not_matter(kind, units):
    X, y = ring(ROWS_KEPT + 1000)
    named = {"classes": [0, 1]} if kind.classifies else {}
    whole, pieces = (kind(units=units, **({} if named else {"alpha": 0.01 * (units < 100)})) for _ in range(2))
    whole.partial_fit(X, y, **named)
    buffer = np.empty((100, 4))
    for rows in np.split(np.arange(len(y)), [1, 2, *range(100, len(y), 100)]):
        buffer[: len(rows)] = X[rows]
        pieces.partial_fit(buffer[: len(rows)], y[rows], **named)
    assert accuracy(whole, *ring(2000, seed=1)) > 0.9
    np.testing.assert_allclose(pieces.scores(X), whole.scores(X), atol=1e-6)


def test_learn_one_on_dicts_with_a_category_that_comes_late():
    X, y = ring(700, 2)
    frame = pd.DataFrame({"site": np.where(np.arange(700) < 200, "a", np.tile(["a", "b"], 350)), "u": X[:, 0]})
    rows, model = frame.assign(v=X[:, 1]).to_dict("records"), rb.Perceptron(units=60)
    for row, label in zip(rows[:600], y, strict=False):
        model.learn_one(row, label, classes=[0, 1])
    assert "site=b" in model.weight_names()
    assert np.mean([model.predict_one(row) for row in rows[600:]] == y[600:]) > 0.88


def test_a_young_streams_rows_stay_out_of_its_file(tmp_path):
    X, y = ring(100)
    model = rb.Perceptron(units=20).partial_fit(X, y)
    rb.save(model, tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert not any(repr(value)[:12] in text for value in X.ravel().tolist())
    loaded = rb.load(tmp_path / "model.json").partial_fit(*ring(500, seed=1))
    np.testing.assert_array_equal(loaded.units_.outputs(X), model.units_.outputs(X))


def test_a_regression_places_a_step_closely():
    X = np.random.default_rng(0).uniform(size=(6000, 4))
    y = (np.abs(X[:, 0] - 0.5) > 0.31) + X[:, 1]
    assert rb.LinearNeuron(units="auto").fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.97


@pytest.mark.parametrize("noise", [0.1, 1.0])
def test_a_regressions_penalty_is_the_one_that_makes_its_targets_likeliest(noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = X[:, 0] * X[:, 1] + noise * rng.normal(size=300)
    model = rb.LinearNeuron(units=60).fit(X, y)
    reference = BayesianRidge().fit(np.hstack([X, model.units_.outputs(X)]), y)
    assert model.alpha_ == pytest.approx(reference.lambda_ / reference.alpha_ / 300, rel=0.15)


@pytest.mark.parametrize(("kind", "share"), [(rb.Perceptron, 1 / 3), (rb.LinearNeuron, 1.6 / 3)])
def test_a_long_table_keeps_the_units_that_earn_their_place(kind, share, monkeypatch):
    monkeypatch.setattr(drawing, "_LONG", 4000)
    (X, y), new = ring(4000, 12), ring(10_000, 12, seed=1)
    short, long = (kind(units="auto").fit(X[:count], y[:count]) for count in (3999, 4000))
    assert len(long.units_) == pytest.approx(share * len(short.units_), abs=1)
    assert accuracy(long, *new) > 0.97
    monkeypatch.setattr(drawing, "weights_earned", lambda *given: np.random.default_rng(0).random(len(given[-1])))
    assert long.score(*new) > long.clone().fit(X, y).score(*new)


@pytest.mark.parametrize("keep", ["auto", "average"])
def test_one_epoch_is_enough_only_if_it_made_many_updates(keep):
    X, y = ring(20_000)
    noisy = y ^ (np.random.default_rng(1).random(len(y)) < 0.3)
    clean, blurred = (rb.Perceptron(units=20, keep=keep).fit(X, labels) for labels in (y, noisy))
    assert clean.n_iter_ >= 6 > blurred.n_iter_
    assert (blurred.n_iter_ == 1) == (keep == "auto")


def test_one_outlier_does_not_flatten_a_regression():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y = X[:, 0] * X[:, 1]
    X[7, 0] = 999_999
    assert rb.LinearNeuron(units=100).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.9
