"""Categories, words and gaps that first come in a stream's later rows."""

import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rosenblatt as rb
from rosenblatt.errors import DataError
from rosenblatt.features import growing
from rosenblatt.models import one_row


def shops(n_rows, n_shops, seed=0):
    """New shops open all the time, and the shop decides the label."""
    random = np.random.default_rng(seed)
    shop = (random.random(n_rows) * np.linspace(2, n_shops, n_rows)).astype(int)
    size = random.normal(size=n_rows)
    table = pd.DataFrame({"shop": [f"s{number}" for number in shop], "size": size})
    return table, 4.0 * (shop % 2) + 0.5 * size


def stream(model, X, y, size):
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    return model


@pytest.mark.parametrize("kind", [rb.Perceptron, rb.LogisticNeuron, rb.LinearNeuron])
@pytest.mark.parametrize("n_shops", [12, 200])
def test_later_categories_are_learned(kind, n_shops, tmp_path):
    X, y = shops(12_000, n_shops)
    y = y if kind is rb.LinearNeuron else y > 2
    model = stream(kind(), X, y, 500)
    late = X["shop"].str[1:].astype(int).between(n_shops * 0.4, n_shops * 0.7).to_numpy()
    assert model.score(X[late], y[late]) > 0.85  # Chance is 0.5, or an R squared near 0.
    assert f"shop=s{n_shops // 2}" in model.weight_names()
    rb.save(model, tmp_path / "m.json")
    assert_array_equal(rb.load(tmp_path / "m.json").scores(X), model.scores(X))


def test_a_growing_line_is_least_squares_on_all_rows():
    X, y = shops(1200, 10)
    X = X.assign(shop=X["shop"].to_numpy()[::2].repeat(2))  # Each value comes twice at once, so none is ever rare.
    X.loc[700:720, "size"] = np.nan
    model = stream(rb.LinearNeuron(alpha=None), X, y, 100)
    assert model.weight_names()[-2:] == ["size", "size=(empty)"]
    assert_allclose(model.predict(X), rb.LinearNeuron(alpha=None).fit(X, y).predict(X), atol=1e-8)


def test_a_stream_goes_on_from_a_fit():
    X, y = shops(6000, 30)
    model = stream(rb.Perceptron().fit(X[:600], y[:600] > 2), X[600:], y[600:] > 2, 300)
    assert model.score(X, y > 2) > 0.97


def mail(n_rows):
    random = np.random.default_rng(1)
    for row in range(n_rows):
        spam = bool(random.random() < 0.5)
        words = [f"w{k}" for k in random.integers(40, size=5)] + [f"{'prize' if spam else 'Minutes'}{row // 200}"]
        x = {
            "body": " ".join(words) + "?!",
            "site": f"s{random.integers(2 + row // 50)}",
            "hour": int(random.integers(24)),
        }
        yield x | {"age": None if row < 20 or row % 9 == 0 else float(random.normal())}, spam


def test_dicts_are_learned_from_the_first_row_on():
    model, right = rb.Perceptron(), []
    for row, (x, spam) in enumerate(mail(600)):
        right += [model.predict_one(x) == spam] if row else []
        model.learn_one(x, spam)
    assert np.mean(right[-60:]) > 0.85
    assert {"body:prize2", "site=s9", "age", "age=(empty)"} <= set(model.weight_names())


@pytest.mark.parametrize("fitted", [False, True])
def test_the_short_way_for_a_dict_is_the_long_way(fitted, monkeypatch):
    quick, slow, batches = rb.Perceptron(), rb.Perceptron(), []
    for model in (quick, slow) * fitted:
        model.fit(*zip(*mail(60), strict=True))
    for x, spam in mail(250):
        slow.partial_fit([x], [spam], [False, True])
    monkeypatch.setattr(one_row.OneRow, "write", counting(one_row.OneRow.write, batches))
    for x, spam in mail(250):
        quick.learn_one(x, spam)
    assert sum(batches) > 150
    assert sorted(quick.weight_names()) == sorted(slow.weight_names())
    assert_allclose(quick.parameters(), slow.parameters(), rtol=1e-5, atol=1e-6)


def counting(function, results):
    return lambda *arguments, **named: results.append(function(*arguments, **named)) or results[-1]


def test_a_missing_key_is_an_empty_cell_but_a_misspelt_one_is_an_error():
    model = rb.Perceptron().learn_one({"a": 1.0, "b": "x"}, True).learn_one({"b": "x", "a": -1.0}, False)
    assert model.predict_one({"b": "x"}) == model.predict_one({"a": None, "b": "x"})
    with pytest.raises(DataError, match=r"Missing: 'a'\. Unknown: 'A'"):
        model.predict_one({"A": 1.0, "b": "x"})


def test_a_refused_batch_adds_nothing():
    X, y = shops(400, 20)
    model = rb.Perceptron().partial_fit(X[:50], y[:50] > 2)
    before = copy.deepcopy(model)
    with pytest.raises(DataError):
        model.partial_fit(X[50:], ["no such class"] * 350)
    assert model.weight_names() == before.weight_names()
    assert_array_equal(*(each.partial_fit(X[50:], y[50:] > 2).parameters() for each in (model, before)))


def test_memory_is_bounded_and_a_lone_value_stays_out_of_the_file(monkeypatch, tmp_path):
    monkeypatch.setattr(growing, "MOST_VALUES", 40)
    monkeypatch.setattr(growing, "MOST_WAITING", 100)
    model = rb.Perceptron()
    for batch in range(20):
        names = [f"twice{batch}_{k // 2}" for k in range(20)] + [f"once{batch}_{k}" for k in range(30)]
        model.partial_fit(pd.DataFrame({"name": names}), np.arange(50) % 2)
    assert model.n_encoded == 41
    assert len(model._arrivals.waiting["name"]) <= 100
    rb.save(model, tmp_path / "m.json")
    assert "once" not in (tmp_path / "m.json").read_text()
