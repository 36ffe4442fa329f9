"""Categories, words and gaps that first come in a stream's later rows."""

import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rosenblatt as rb
from rosenblatt.core.errors import DataError
from rosenblatt.preprocessing import growing, one_row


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
    monkeypatch.setattr(one_row.OneRow, "to_learn_from", counting(one_row.OneRow.to_learn_from, batches))
    for x, spam in mail(250):
        quick.learn_one(x, spam)
    assert sum(row is not None for row in batches) > 150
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
        names = [f"often{batch}_{k // 10}" for k in range(40)] + [f"once{batch}_{k}" for k in range(30)]
        model.partial_fit(pd.DataFrame({"name": names, "size": np.arange(70) + batch / 20}), np.arange(70) % 2)
    assert model.n_encoded == 42
    assert len(model._preprocessor.arrivals.waiting["name"]) <= 100
    rb.save(model, tmp_path / "m.json")
    assert "once" not in (tmp_path / "m.json").read_text()


def late_key(random, row, good):
    x = {"noise": random.normal()}
    return x if row < 6 else x | {"size": 1000 + 4 * good + random.normal()}


def keys_that_come_and_go(random, row, good):
    return {f"w{random.integers(8)}": 1, f"{'good' if good else 'bad'}{random.integers(1 + row // 300)}": 1}


def late_category(random, row, good):
    return {"noise": random.normal()} | ({"site": "north" if good else "south"} if row > 300 else {})


def short_first_text(random, row, good):
    words = [f"w{k}" for k in random.integers(300, size=2 if row == 0 else 8)]
    return {"body": " ".join([*words, "prize" if good else "minutes"])}


def short_texts(random, row, good):
    body = f"w{random.integers(300)} w{random.integers(300)} {'prize' if good else 'minutes'}"
    return {"noise": random.normal(), "body": body if row else "ok"}


def postcodes(random, row, good):
    codes = ["3044", "3051"] if good else ["3047", "AB12"]
    return {"postcode": codes[random.integers(2)] if row else "3044"}


def postcodes_with_late_letters(random, row, good):
    codes = [3044, 3051] if good else [3047, "SW1A 1AA" if row > 200 else 3047]
    return {"noise": random.normal(), "postcode": codes[random.integers(2)]}


def flag_then_answers(random, row, good):
    return {"answer": "true" if row == 0 else "maybe" if good else "false"}


def flag_then_numbers(random, row, good):
    return {"size": True if row == 0 else 4 * good + random.normal()}


SURPRISES = [late_key, keys_that_come_and_go, late_category, short_first_text, short_texts]
SURPRISES += [postcodes, postcodes_with_late_letters, flag_then_answers, flag_then_numbers]


def surprising(make, n_rows=1000):
    random = np.random.default_rng(0)
    labels = (random.random(n_rows) < 0.5).tolist()
    return [make(random, row, good) for row, good in enumerate(labels)], labels


@pytest.mark.parametrize("make", SURPRISES)
def test_the_first_row_settles_nothing(make, tmp_path):
    rows, labels = surprising(make)
    model, right = rb.Perceptron().learn_one(rows[0], labels[0]), []
    for x, good in zip(rows[1:], labels[1:], strict=True):
        right.append(model.predict_one(x) == good)
        model.learn_one(x, good)
    assert np.mean(right[-200:]) > 0.9
    rb.save(model, tmp_path / "m.json")
    assert_array_equal(rb.load(tmp_path / "m.json").scores(rows), model.scores(rows))


@pytest.mark.parametrize("make", SURPRISES)
@pytest.mark.parametrize("model", [rb.LogisticNeuron(), rb.LinearNeuron(), rb.Perceptron(units=10)], ids=repr)
def test_nor_does_the_first_batch(make, model):
    rows, labels = surprising(make)
    model, y = model.clone(), np.array(labels, int)
    model.partial_fit(rows[:1], y[:1], *[[0, 1]] * model.classifies)
    stream(model, rows[1:], y[1:], 50)
    assert np.mean((model.predict(rows[-200:]) > 0.5) == y[-200:]) > 0.9


def test_a_late_column_of_a_frame_is_least_squares_with_empty_cells_before_it():
    X, y = shops(600, 1)
    X = pd.DataFrame({"size": X["size"], "age": np.r_[np.full(100, np.nan), 50 + np.arange(500) % 7]})
    y = pd.Series(y + X["age"].fillna(53) / 10, name="price")
    model = rb.LinearNeuron().partial_fit(X[["size"]][:100], y[:100])
    stream(model, X.assign(price=y)[100:], y[100:], 100)
    assert model.feature_names_in_.tolist() == ["size", "age"]
    assert_allclose(model.predict(X), rb.LinearNeuron(alpha=0).fit(X, y).predict(X), atol=1e-8)


def test_other_columns_keep_what_they_learned_when_one_changes_its_kind():
    X, _ = shops(3000, 1)
    X, y = pd.DataFrame({"postcode": 3000 + np.arange(3000) % 9, "size": X["size"]}), X["size"] > 0
    model = stream(rb.LogisticNeuron(), X, y, 1000).partial_fit(
        pd.DataFrame({"postcode": ["AB12"], "size": [1]}), [True]
    )
    assert model.weight_names() == ["postcode=(rare)", "size"]
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize(("first", "slip"), [(34, "thirty"), (1.5, "1O5"), (34, "1.2.3"), (34, np.inf)])
def test_a_slip_among_numbers_is_refused_and_changes_nothing(first, slip):
    model = rb.Perceptron().learn_one({"age": first}, True)
    with pytest.raises(DataError, match="'age'"):
        model.learn_one({"age": slip, "late": 1}, False)
    assert model.weight_names() == ["age"]


def test_a_column_that_was_named_a_category_stays_one():
    rows, labels = surprising(short_texts, 100)
    model = rb.Perceptron(features=rb.Features(categorical="body"))
    for x, good in zip(rows, labels, strict=True):
        model.learn_one(x, good)
    assert not model.encoding_.has_words


@pytest.mark.parametrize("first", ["unknown", "?", "n/a"])
@pytest.mark.parametrize("as_cell", [float, int, lambda number: f"{number:.2f}"])
def test_a_column_that_begins_with_a_word_may_be_one_of_numbers(first, as_cell):
    numbers = np.random.default_rng(0).uniform(0, 1000, 300).tolist()
    model = rb.Perceptron().learn_one({"dose": first, "x": 0.5}, 0)
    for number in numbers:
        model.learn_one({"dose": as_cell(number), "x": 0.5}, int(number > 500))
    model.learn_one({"dose": first, "x": 0.5}, 0)
    assert [model.predict_one({"dose": dose, "x": 0.5}) for dose in (111.5, 333.5, 666.5, 888.5)] == [0, 0, 1, 1]


@pytest.mark.parametrize("codes", [["AB12", "AB13", *map(str, range(3000, 3020))], [f"{k:03}" for k in range(1, 22)]])
def test_codes_of_digits_stay_categories_in_a_stream(codes):
    model = rb.Perceptron().learn_one({"area": "unknown"}, 0)
    for code in codes * 12:
        model.learn_one({"area": code}, int(code[-1]) % 2)
    assert f"area={codes[-1]}" in model.weight_names()


@pytest.mark.parametrize("empty", [{}, {"size": None, "shop": ""}, {"size": np.nan}, {"id": 7, "size": None}])
def test_empty_first_rows_settle_nothing_and_are_learned(empty):
    model = rb.Perceptron.textbook().learn_one(empty, "no", classes=["no", "yes"]).learn_one(empty, "no", 3)
    assert model.predict_one({"size": 1.5}) == "no"
    with pytest.raises(DataError, match="'maybe'"):
        model.learn_one(empty, "maybe")
    model.learn_one({"size": 1.5}, "yes")
    in_turn = rb.Perceptron.textbook().learn_one({"size": 1.5}, "yes", classes=["no", "yes"])
    in_turn.partial_fit([{}, {}], ["no", "no"], sample_weight=[1, 3])
    assert model.weight_names() == ["size", "size=(empty)"]
    assert_array_equal(model.coef_, in_turn.coef_)
    for size in np.random.default_rng(0).normal(size=300):
        model.learn_one({"size": size}, "yes" if size > 0 else "no")
    assert [model.predict_one({"size": size}) for size in (-2, 2)] == ["no", "yes"]
