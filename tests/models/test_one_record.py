"""One raw row gets the results, the warnings and the errors that a table of it gets, however it is written."""

import warnings
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rosenblatt as rb
from rosenblatt.core.errors import DataError
from rosenblatt.io.frame import Frame
from rosenblatt.models.base import Model
from rosenblatt.preprocessing import one_row
from tests.preprocessing.mixed import mixed_table

NUMBERS = [None, np.nan, 0, -3, 7.5, 1e4, -999, -999.0, 1e120, np.inf, True, np.int32(4), np.float32(0.1), Decimal(2)]
NUMBERS += ["", "12", "-999", "007", "1.5", "1.234", "1,5", " 3 ", "NA", "?", "many", 2**70, pd.NA]
TEXTS = [None, np.nan, "", "NA", "None", "?", "east", "EAST", " east", "west  bank", "new", "é", 3, 3.0, "03", True]
TEXTS += ["k1", "K1", "(0, 2]", "(0.0, 2.0]", np.str_("north"), np.int64(2), "w1 w1 W2, w3!", "w1 café “w2” w2", "-999"]
TIMES = [None, np.nan, pd.NaT, "", "2021-03-04", "2021-03-04 05:06", "2021-03-04T05:06:07.25", "2021-02-30", "soon"]
TIMES += ["2021-03-04T23:06:07Z", "2021-03-04T05:06:07+09:00", "3/4/2021", "25/12/2020", "4 March 2021", "1900-01-01"]
TIMES += [date(2020, 5, 6), datetime(1969, 5, 6, 7, 8, 9, 10), pd.Timestamp("2021-01-01 00:00:00.000000001"), 20210304]
TIMES += [datetime(2020, 5, 6, 23, tzinfo=timezone(timedelta(hours=-5))), pd.Timestamp("2020-07-01", tz="Europe/Oslo")]
ODD_VALUES = dict.fromkeys(["depth", "twin", "marked", "years", "shaded"], NUMBERS)
ODD_VALUES |= dict.fromkeys(["site", "kind", "code", "bin", "note"], TEXTS) | {"when": TIMES, "sent": TIMES}


def table():
    X, y = mixed_table(300)
    random = np.random.default_rng(1)
    X["twin"] = X["depth"].fillna(50) + random.normal(size=300)
    X["marked"] = np.where(random.random(300) < 0.1, -999, X["twin"] + random.normal(size=300))
    X["years"] = random.uniform(0.5, 2, 300)
    X["kind"] = [f"k{k}" for k in random.zipf(1.8, 300)]
    X["code"] = pd.Categorical(random.integers(4, size=300))
    X["bin"] = random.choice(["(0, 2]", "(2, 4]", "(4, 6]"], 300)
    X.loc[0, "bin"] = "(6, 8]"
    X["sent"] = (X["when"] + pd.to_timedelta(random.integers(86_400, size=300), "s")).dt.tz_localize("UTC")
    X["sent"] = X["sent"].dt.tz_convert("Europe/Oslo")
    return X, y


def loaded(model, folder):
    rb.save(model, folder / "model.json")
    return rb.load(folder / "model.json")


MODELS = {
    "logistic": lambda X, y, _: rb.LogisticNeuron().fit(X, y),
    "loaded": lambda X, y, folder: loaded(rb.LogisticNeuron().fit(X, y + X["shaded"]), folder),
    "declared gaps": lambda X, y, _: rb.train(X.assign(y=y), "y", model="logistic", missing=["?", "-999"]).model,
    "curves": lambda X, y, _: rb.LogisticNeuron(curves=True, pairs=[("twin", "years")]).fit(X, y),
    "counts": lambda X, y, _: rb.LinearNeuron(loss="poisson", exposure="years").fit(X, y),
    "perceptron": lambda X, y, _: rb.Perceptron().fit(X, y),
    "plain": lambda X, y, _: rb.Perceptron.textbook(max_iter=1).fit(X[["twin", "years"]], y),
    "stream": lambda X, y, _: rb.Perceptron().partial_fit(X, y),
    "units": lambda X, y, _: rb.Perceptron(units=10).fit(X, y),
    "kernel": lambda X, y, _: rb.KernelPerceptron().fit(X, y),
}


def outcome(method, rows):
    """The result or the error's words, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = method(rows)
        except DataError as error:
            result = str(error)
    return result, [(warning.category, str(warning.message)) for warning in caught]


def the_long_way(method, rows, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Model, "_output_of_one_row", lambda *_: None)
        return outcome(method, rows)


def assert_same(found, expected, row):
    assert found[1] == expected[1], row
    if isinstance(expected[0], str) or isinstance(found[0], str):
        assert str(found[0]) == str(expected[0]), row
    else:
        assert_allclose(found[0], expected[0], rtol=1e-11, atol=1e-11, err_msg=str(row), strict=True)


def odd_records(X, count, seed):
    """Rows of the table, each with up to two odd values, and some with a key too few or too many."""
    random = np.random.default_rng(seed)
    for record in X.sample(count, replace=True, random_state=seed).to_dict("records"):
        for name in random.choice(list(ODD_VALUES), random.integers(3)).tolist():
            record[name] = ODD_VALUES[name][random.integers(len(ODD_VALUES[name]))]
        if random.random() < 0.1:
            del record[random.choice(list(record))]
        yield record | {"extra": 1} if random.random() < 0.1 else record


@pytest.mark.filterwarnings("ignore:Training reached")
@pytest.mark.parametrize(("seed", "kind"), list(enumerate(MODELS)))
def test_one_row_gets_what_a_table_gets(seed, kind, tmp_path, monkeypatch):
    X, y = table()
    model = MODELS[kind](X, y, tmp_path)
    method = getattr(model, "predict_proba", getattr(model, "decision_function", model.predict))
    for record in odd_records(X, 60, seed):
        assert_same(outcome(method, record), the_long_way(method, [record], monkeypatch), record)
        if seed % 3 == 0:
            frame = pd.DataFrame([record])
            assert_same(outcome(method, frame), the_long_way(method, frame, monkeypatch), record)
        if hasattr(model, "predict_one"):
            expected = the_long_way(lambda rows: model.predict(rows)[0], [record], monkeypatch)
            assert_same(outcome(model.predict_one, record), expected, record)


@pytest.mark.parametrize("kind", ["logistic", "declared gaps"])
def test_every_odd_value_gets_what_a_table_gets(kind, tmp_path, monkeypatch):
    X, y = table()
    method = MODELS[kind](X, y, tmp_path).decision_function
    usual = X.iloc[5].to_dict()
    for name, values in ODD_VALUES.items():
        for value in values:
            rows = [usual | {name: value}]
            assert_same(outcome(method, rows), the_long_way(method, rows, monkeypatch), (name, value))


@pytest.mark.parametrize("widest_dense", [0, 10_000])
def test_ordinary_rows_need_no_table_and_score_as_in_the_whole_one(widest_dense, monkeypatch):
    X, y = table()
    X = X.dropna(subset="site")
    model = rb.LogisticNeuron().fit(X, y[X.index])
    expected = model.predict_proba(X)[1:40]
    labels = model.predict(X)[1:40]
    X = X[1:40]
    monkeypatch.setattr(one_row, "_WIDEST_DENSE", widest_dense)
    monkeypatch.delattr(Frame, "__init__")
    polars = pl.from_pandas(X.astype({"code": int}))
    for place, record in enumerate(X.to_dict("records")):
        for rows in (record, [record], X[place : place + 1], polars[place]):
            assert_allclose(model.predict_proba(rows), expected[[place]], rtol=1e-11)
        assert_array_equal(model.predict(record), labels[[place]])


def test_a_dict_of_columns_is_no_row():
    model = rb.Perceptron().fit([{"site": "east"}, {"site": "north"}] * 2, [0, 1] * 2)
    with pytest.raises(DataError):
        model.predict({"site": ["east", "north"]})
