"""`to_sql`, run in real databases and compared with the model."""

from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rosenblatt as rb
from rosenblatt.core.errors import SettingError


def loans(n_rows=400):
    """Numbers with gaps, a marker and an extreme cell, categories with a gap and rare values, and a flag."""
    random = np.random.default_rng(0)
    age = random.normal(45, 12, n_rows)
    X = pd.DataFrame(
        {
            "age": age,
            "income": np.where(random.random(n_rows) < 0.1, np.nan, 900 * age + random.normal(0, 3000, n_rows)),
            "debt": np.where(random.random(n_rows) < 0.05, -999, random.gamma(2, 3, n_rows)),
            "home": random.choice(np.array(["rent", "own", "with parents", None], object), n_rows),
            "insured": random.random(n_rows) < 0.3,
            "years": random.uniform(0.5, 3, n_rows),
        }
    )
    X.loc[0, "home"] = "boat"
    X.loc[1, "income"] = 1e11
    risk = np.sin(age / 8) + (X.home == "rent") - X.insured * age / 45 + random.normal(0, 0.5, n_rows)
    return X, risk


def later(X):
    """With cells that training never saw."""
    X = X[:80].copy()
    X.loc[2:5, "home"] = ["castle", " rent ", "with \t parents", "NA"]
    X.loc[6:9, "age"] = [np.nan, -50, 1e4, 300]
    X.loc[10, "years"] = 0
    return X


def assert_same(database, model, X, table="rows"):
    database.load(X, table)
    found = database.read(rb.to_sql(model, table, keep="key")).sort_values("key")
    assert_allclose(found.filter(regex="^score").to_numpy(float), model.scores(X), rtol=1e-12, atol=1e-9)
    if model.classifies:
        assert found.prediction.tolist() == model.predict(X).tolist()
    else:
        assert_allclose(found.prediction, model.predict(X), rtol=1e-9, atol=1e-9)
    if model.gives_probabilities:
        names = [f"probability_{label}" for label in model.classes_]
        assert_allclose(found[names].to_numpy(float), model.predict_proba(X), rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (rb.LinearNeuron(), lambda risk: risk),
        (rb.LinearNeuron(loss="poisson", exposure="years"), lambda risk: np.exp(risk).round()),
        (rb.LogisticNeuron(threshold=0.3), lambda risk: np.where(risk > 0, "won't pay", "pays")),
        (rb.LogisticNeuron(), lambda risk: np.digitize(risk, [-1, 0, 1])),
        (rb.Perceptron(), lambda risk: risk > 0),
        (rb.Perceptron(), lambda risk: np.array(["a", "A", '"'])[np.digitize(risk, [-0.5, 0.5])]),
        (rb.LinearNeuron(curves=True, pairs=[("age", "debt"), ("home", "age"), ("income", "home")]), lambda risk: risk),
        (rb.LinearNeuron(loss="gamma", exposure="years", curves=True), np.exp),
        (rb.LogisticNeuron(curves=True, monotone={"debt": 1}), lambda risk: risk > 0),
        (rb.LogisticNeuron(curves=["age"]), lambda risk: np.digitize(risk, [-0.5, 0.5])),
        (rb.LinearNeuron(alpha=1e9, l1_ratio=1), lambda risk: risk),
    ],
)
def test_the_query_gives_what_the_model_gives(database, model, target):
    X, risk = loans()
    assert_same(database, model.clone().fit(X, target(risk)), later(X))


def test_names_and_values_stay_text(database):
    names = ['a "b"', "it's", "select", "-- c", "x; /* y", "größe 日本", "long " * 12 + "1", "score", "back\\"]
    values = ["O'Brien", '"', "\\", "'); --", "100%", "?", ":a", "$1", "é", "*/", "two\r\nlines", "''"]
    values += ["40 m²", "O\N{ACUTE ACCENT}Neil", "“so…”", "e\N{COMBINING GRAVE ACCENT}"]
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {name: random.choice(values, 200) if place % 2 else random.random(200) for place, name in enumerate(names)}
    )
    model = rb.LogisticNeuron(C=1, features=rb.Features(categorical=names[1::2]))
    model.fit(X, random.choice(["it's", '"no"'], 200))
    for table in ('my "table"', "cells", "Scores"):
        assert_same(database, model, X[:40], table)


@pytest.mark.parametrize("held_as", [int, float, str])
def test_codes_match_whichever_type_holds_them(database, held_as):
    X = pd.DataFrame({"code": [7, 12, 300] * 20, "flag": [True, False] * 30})
    model = rb.LinearNeuron(features=rb.Features(categorical=["code", "flag"])).fit(X, X.code + X.flag)
    assert_same(database, model, X.astype({"code": held_as}))


def test_a_file_that_was_loaded_as_text_keeps_its_gaps(database):
    X, risk = loans()
    model = rb.LinearNeuron().fit(X, risk)
    written = X[:60].map(str)
    assert "nan" in written.income.tolist()
    written.loc[:30, "income"] = written.income.replace("nan", "")
    assert_same(database, model, written)


def test_a_wide_array_has_numbered_columns(database):
    random = np.random.default_rng(0)
    X = random.standard_normal((10, 90))
    model = rb.LinearNeuron(alpha=1).fit(X, X[:, 0])
    database.load(pd.DataFrame(X).add_prefix("x"))
    assert_allclose(database.read(rb.to_sql(model)).score, model.predict(X), rtol=0, atol=1e-9)


def test_a_column_that_the_table_lacks_is_an_error(database):
    X, risk = loans()
    database.load(X[:3].drop(columns="home"))
    with pytest.raises(Exception, match="home"):
        database.read(rb.to_sql(rb.LinearNeuron().fit(X, risk)))


def test_what_cannot_be_written_is_refused_by_name():
    X, risk = loans()
    texts = X.assign(note=[f"word{row % 7} and word{row % 11}" for row in range(len(X))])
    refused = {
        "note.*text": rb.LinearNeuron(features=rb.Features(text=["note"])).fit(texts, risk),
        "opened.*date": rb.LinearNeuron().fit(X.assign(opened=pd.date_range("2020", periods=len(X))), risk),
        "units": rb.LinearNeuron(units=4).fit(X, risk),
        "zero byte": rb.LinearNeuron().fit(X.rename(columns={"age": "a\0"}), risk),
    }
    for words, model in refused.items():
        with pytest.raises(SettingError, match=words):
            rb.to_sql(model)
    with pytest.raises(SettingError, match="Score"):
        rb.to_sql(rb.LinearNeuron().fit(X, risk), keep="Score")


def test_the_command_writes_the_query_and_replaces_only_its_own(cli, database):
    X, risk = loans()
    X.assign(late=np.where(risk > 0, "yes", "no")).to_csv("loans.csv", index=False)
    cli("train", "loans.csv", "--target", "late", "--model", "logistic", "--folds", 0, "--out", "model.json")
    for _ in range(2):
        cli("export", "model.json", "--out", "model.sql", "--table", "loans", "--keep", "key")
    database.load(X[:50], "loans")
    found = database.read(Path("model.sql").read_text("utf-8")).sort_values("key")
    expected = [float(row["probability_yes"]) for row in cli.rows("predict", "model.json", "loans.csv")[:50]]
    assert_allclose(found.probability_yes, expected, rtol=0, atol=1e-9)
    Path("mine.sql").write_text("SELECT 1")
    assert "not a query from Rosenblatt" in cli("export", "model.json", "--out", "mine.sql", status=2).err
    assert "--float32" in cli("export", "model.json", "--out", "model.sql", "--float32", status=2).err


def test_percentages_are_read_with_or_without_their_sign(database):
    X = pd.DataFrame({"rate": ["26%", "3.5 %", "-1%", "NA", "12%", "Unknown"]})
    model = rb.LinearNeuron().fit(X, [5, 1, 0, 2, 3, 2])
    assert_same(database, model, X)
    assert_same(database, model, pd.DataFrame({"rate": [26, 3.5, np.nan]}))


def test_a_broken_cell_gives_no_prediction(database):
    model = rb.LinearNeuron().fit(pd.DataFrame({"x": [1, 2, 4], "on": [True, False, True]}), [1, 3, 4])
    plain = ["12", " -1.5 ", "+.5", "5.", "1e3", "-2.5E-2", "", "?", "-", "null", None]
    assert_same(database, model, pd.DataFrame({"x": plain, "on": "true"}))
    broken = ["26%", "1,500", "12 kg", "#REF!", "$5", "1.2.3", "10-20", "2:30", "E5", "+"]
    database.load(pd.DataFrame({"x": [*broken, "1"], "on": ["true"] * len(broken) + ["perhaps"]}))
    assert database.read(rb.to_sql(model)).prediction.isna().all()


@pytest.mark.parametrize(
    ("written", "form"),
    [
        ("{}.5 kg", "in 'kg'"),
        ("${}.5M", "in '$'"),
        ("{}.5K", "with multiples such as K"),
        ("{}h 5m", "durations"),
        ("{},25", "with decimal commas"),
    ],
)
def test_numbers_that_only_the_model_can_read_are_refused_by_name(written, form):
    model = rb.LinearNeuron().fit(pd.DataFrame({"size": map(written.format, range(1, 41))}), range(40))
    with pytest.raises(SettingError) as error:
        rb.to_sql(model)
    assert f"'size' ({form})" in str(error.value)


def test_without_a_key_the_rows_keep_their_order_on_several_threads():
    X = loans(2500)[0]  # DuckDB reads them as a long batch and a short one.
    ages = X.age + np.random.default_rng(1).normal(0, 9, len(X))
    model = rb.LogisticNeuron().fit(X, np.digitize(ages, [35, 45, 55]))
    with duckdb.connect(config={"threads": 4}) as connection:
        connection.register("rows", X)
        for _ in range(5):
            scores = connection.sql(rb.to_sql(model)).df().filter(like="score")
            assert np.abs(scores.to_numpy() - model.decision_function(X)).max() < 1e-9
