"""Every column type of pandas, Polars and Arrow, as a feature and as a target: it works, or gets our own error."""

import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rosenblatt as rb
from rosenblatt.core.errors import DataError, SettingError

Y = np.arange(40) % 2
OTHER = np.arange(40) // 2 % 3 * 1.0
UUIDS = [UUID(int=7), UUID(int=2**127)]
DAYS = [date(2020, 1, 1), date(2023, 7, 1)]
TIMES = [datetime(2020, 1, 1, 3), datetime(2023, 7, 1, 15)]
SPANS = [timedelta(seconds=1), timedelta(days=2)]
CLOCKS = [time(3), time(15)]
DECIMALS = [Decimal("1.5"), Decimal("2.5")]
FREQUENCIES = ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "D", "h", "min", "s", "ms", "us", "ns"]
OBJECTS = {
    "uuid": UUIDS,
    "date": DAYS,
    "time": CLOCKS,
    "decimal": DECIMALS,
    "bytes": [b"a", b"\xff"],
    "huge": [2**100, 2**101],
    "fraction": [Fraction(1, 3), Fraction(2, 3)],
    "enum": list(Enum("Colour", "red blue")),
    "period": [pd.Period("2020Q1"), pd.Period("2021Q3")],
    "interval": [pd.Interval(0, 1), pd.Interval(1, 2)],
    "mixed": [1, "a"],
}

# Each holds two values.
PANDAS = {
    **{kind: pd.Series([0, 1], dtype=kind) for kind in ["int8", "uint64", "float16", "Int16", "UInt64", "Float32"]},
    **{kind: pd.Series([False, True], dtype=kind) for kind in ["bool", "boolean", "Sparse[bool]", "Sparse[float]"]},
    **{kind: pd.Series(["a", "b"], dtype=kind) for kind in ["object", "string[python]", "category", "S1"]},
    **{f"period {each}": pd.Series(TIMES).dt.to_period(each) for each in FREQUENCIES},
    **{f"object {name}": pd.Series(values, dtype=object) for name, values in OBJECTS.items()},
    "long double": pd.Series([0, 1], dtype=np.longdouble),
    "big-endian": pd.Series(np.array([0, 1], ">f8")),
    "seconds": pd.Series(TIMES, dtype="M8[s]"),
    "zoned": pd.Series(TIMES).dt.tz_localize("Asia/Tokyo"),
    "timedelta": pd.Series(SPANS),
    "interval": pd.Series(pd.interval_range(0, 2)),
    "interval of days": pd.Series(pd.interval_range(TIMES[0], periods=2)),
    "cut": pd.cut(pd.Series([0.1, 0.9]), 2),
    "category of periods": pd.Series(OBJECTS["period"]).astype("category"),
    "category of times": pd.Series(TIMES).astype("category"),
    "category of uuids": pd.Series(UUIDS).astype("category"),
}
POLARS = {
    **{str(kind): pl.Series([0, 1]).cast(kind) for kind in [pl.Int8, pl.UInt64, pl.Int128, pl.Float32, pl.Boolean]},
    **{str(kind): pl.Series(["a", "b"]).cast(kind) for kind in [pl.String, pl.Categorical, pl.Binary]},
    **{name: pl.Series(values) for name, values in [("Date", DAYS), ("Time", CLOCKS), ("Duration", SPANS)]},
    **{name: pl.Series([0, 1]).cast(getattr(pl, name)) for name in ["UInt128", "Float16"] if hasattr(pl, name)},
    "Enum": pl.Series(["a", "b"], dtype=pl.Enum(["b", "a", "c"])),
    "Decimal": pl.Series(DECIMALS),
    "zoned": pl.Series(TIMES).dt.replace_time_zone("Asia/Tokyo"),
    "huge": pl.Series(OBJECTS["huge"], dtype=pl.Int128),
    "Object uuid": pl.Series(UUIDS, dtype=pl.Object),
    "Object text": pl.Series(["a", "b"], dtype=pl.Object),
}
ARROW = {
    **{str(kind): pa.array(["a", "b"], kind) for kind in [pa.string_view(), pa.binary_view(), pa.binary(1)]},
    **{str(kind): pa.array(DECIMALS, kind) for kind in [pa.decimal32(3, 1), pa.decimal64(3, 1), pa.decimal256(3, 1)]},
    **{str(kind): pa.array(CLOCKS, kind) for kind in [pa.time32("s"), pa.time64("ns")]},
    **{name: pa.array(PANDAS[name]) for name in ["period W", "period Q", "interval", "cut", "zoned", "timedelta"]},
    "float16": pa.array(np.array([0, 1], np.float16)),
    "date64": pa.array(DAYS, pa.date64()),
    "months": pa.array([(1, 0, 0), (2, 0, 0)], pa.month_day_nano_interval()),
    "uuid": pa.array([each.bytes for each in UUIDS], pa.uuid()),
    "json": pa.array(["{}", "[1]"], pa.json_()),
    "bool8": pa.array([0, 1], pa.int8()).cast(pa.bool8()),
    "opaque": pa.array([1, 2]).cast(pa.opaque(pa.int64(), "money", "bank")),
    "dictionary of numbers": pa.array([1.5, 2.5]).dictionary_encode(),
    "dictionary of bytes": pa.array([b"a", b"\xff"]).dictionary_encode(),
}
COLUMNS = {
    **{f"pandas {name}": two.iloc[Y].reset_index(drop=True) for name, two in PANDAS.items() if name != "big-endian"},
    **{f"polars {name}": two.gather(Y) for name, two in POLARS.items()},
    **{f"arrow {name}": pa.concat_arrays([two] * 20) for name, two in ARROW.items()},
    "pandas big-endian": pd.Series(Y.astype(">f8")),
    "arrow runs": pc.run_end_encode(pa.array(["a", "b"] * 20)),
}
COLUMNS |= {
    f"pandas on {name}": pd.Series(pd.arrays.ArrowExtensionArray(COLUMNS[name]))
    for name in ["arrow uuid", "arrow bool8", "arrow date64", "arrow decimal32(3, 1)", "arrow dictionary of numbers"]
}
NESTED = {
    "pandas lists": pd.Series([[1], [2, 3]] * 20),
    "pandas dicts": pd.Series([{"a": 1}, {"a": 2}] * 20),
    "polars List": pl.Series([[1], [2, 3]] * 20),
    "polars List of Int128": pl.Series([[1], [2, 3]] * 20, dtype=pl.List(pl.Int128)),
    "polars Array": pl.Series([[1], [2]] * 20, dtype=pl.Array(pl.Int8, 1)),
    "polars Struct": pl.Series([{"a": 1}, {"a": 2}] * 20),
    "polars Null": pl.Series([None] * 40),
    "arrow null": pa.nulls(40),
    "arrow list view": pa.array([[1], [2]] * 20, pa.list_view(pa.int8())),
    "arrow map": pa.array([[("a", 1)], []] * 20, pa.map_(pa.string(), pa.int8())),
    "arrow union": pa.UnionArray.from_sparse(pa.array(Y, pa.int8()), [pa.array(Y), pa.array(Y * 1.0)]),
    "arrow tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.column_stack([Y, Y])),
}
REFUSED = {
    "pandas complex": pd.Series(Y + 1j),
    "pandas objects": pd.Series([object(), object()] * 20),
    "polars objects": pl.Series([object(), object()] * 20, dtype=pl.Object),
}
ALL = COLUMNS | NESTED | REFUSED


def table_with(cells, **others):
    make = pd.DataFrame if isinstance(cells, pd.Series) else pl.DataFrame if isinstance(cells, pl.Series) else pa.table
    return make({"odd": cells, "other": OTHER, **others})


@pytest.mark.parametrize("name", COLUMNS)
def test_a_feature_is_learned_from(name, tmp_path):
    X = table_with(COLUMNS[name])
    rb.save(rb.Perceptron().fit(X, Y), tmp_path / "m.json")
    model = rb.load(tmp_path / "m.json")
    assert_array_equal(model.predict(X), Y)
    assert model.predict(X[1:2]).tolist() == [1]
    assert rb.Perceptron(features=rb.Features(categorical="odd")).fit(X, Y).score(X, Y) == 1


@pytest.mark.parametrize("name", NESTED)
def test_lists_and_records_are_left_out(name):
    assert list(rb.Perceptron().fit(table_with(NESTED[name]), OTHER).encoding_.left_out) == ["odd"]


@pytest.mark.parametrize("name", REFUSED)
def test_what_has_no_value_is_refused_by_name(name):
    with pytest.raises(DataError, match="'odd'"):
        rb.Perceptron().fit(table_with(REFUSED[name]), Y)


@pytest.mark.parametrize("name", ALL)
def test_an_ignored_column_does_no_harm(name):
    X = table_with(ALL[name])
    assert rb.Perceptron(features=rb.Features(ignore="odd")).fit(X, OTHER > 0).score(X, OTHER > 0) == 1


@pytest.mark.parametrize("name", [name for name in ALL if name != "pandas big-endian"])  # pandas cannot take its rows.
def test_train_takes_it_beside_the_target(name):
    table = table_with(ALL[name], y=[None, *Y[1:].tolist()])
    run = rb.train(table, "y", ignore=["odd"] if name in REFUSED else [], folds=2)
    assert ("odd" in run.model.encoding_.columns) == (name in COLUMNS)


@pytest.mark.parametrize("name", COLUMNS)
def test_a_target_is_learned_scored_and_saved(name, tmp_path):
    X, y = Y[:, np.newaxis], COLUMNS[name]
    if name in ("pandas object mixed", "pandas object enum", "arrow months"):
        with pytest.raises(DataError, match="cannot be sorted"):
            rb.Perceptron().fit(X, y)
        return
    model = rb.Perceptron().fit(X, y)
    assert (model.score(X, y), model.score(1 - X, y)) == (1, 0)
    assert rb.evaluate(model, X, y, folds=2).accuracy == 1
    if name in ("pandas object fraction", "pandas interval of days"):
        with pytest.raises(SettingError, match="Convert them to text"):
            rb.save(model, tmp_path / "m.json")
        return
    rb.save(model, tmp_path / "m.json")
    assert_array_equal(rb.load(tmp_path / "m.json").predict(X), model.predict(X))


@pytest.mark.parametrize("name", [name for name in COLUMNS if name != "arrow months"])
def test_train_takes_it_as_the_target(name, tmp_path):
    table = table_with(COLUMNS[name], x=Y)
    run = rb.train(table, "odd", model="perceptron", folds=2)
    rb.save(run.model, tmp_path / "m.json")
    assert rb.score(tmp_path / "m.json", table).scores.accuracy == 1


@pytest.mark.parametrize("name", ALL)
def test_any_target_gives_a_model_or_our_error(name):
    X = Y[:, np.newaxis]
    for kind in (rb.LinearNeuron, rb.Perceptron):
        try:
            model = kind().fit(X, ALL[name])
        except DataError:
            continue
        assert model.score(X, ALL[name]) > 0.99


@pytest.mark.parametrize("frequency", FREQUENCIES)
def test_a_period_is_the_time_at_which_it_starts(frequency):
    periods = pd.Series([*pd.date_range("2001-02-03", periods=300, freq="197h").to_period(frequency), None])
    features, expected = (rb.Features().fit_transform(each.to_frame("t")) for each in (periods, periods.dt.start_time))
    assert_allclose(*(each.toarray() if hasattr(each, "toarray") else each for each in (features, expected)))


def test_a_command_reads_periods_and_uuids_from_parquet(tmp_path):
    names = {"period": "arrow period Q", "kind": "arrow uuid", "interval": "arrow interval"}
    table = pa.table({column: COLUMNS[name] for column, name in names.items()} | {"y": Y})
    pq.write_table(table, tmp_path / "t.parquet")
    # In a process of its own, where pandas has not yet told Arrow of its types.
    command = [sys.executable, "-m", "rosenblatt", "train", "t.parquet", "--target", "y", "--out", "m.json"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    model = rb.load(tmp_path / "m.json")
    assert {"period:trend", f"kind={UUIDS[0]}", "interval=(0, 1]"} <= set(model.weight_names())
    assert model.score(table, Y) == 1


def test_bins_from_cut_serve_as_labels_everywhere(cli):
    table = pd.DataFrame({"x": [0.1, 0.5, 0.9] * 20})
    table["y"] = pd.cut(table["x"], 3)
    table.to_csv("t.csv", index=False)
    for model in (rb.LogisticNeuron().fit(table[["x"]], table["y"]), rb.train(table, "y", model="logistic").model):
        rb.save(model, "m.json")
        assert rb.load("m.json").score(table[["x"]], table["y"]) == 1
        assert rb.score("m.json", table, "y").scores.accuracy == 1
        assert rb.score("m.json", "t.csv", "y").scores.accuracy == 1
        assert [row["prediction"] for row in cli.rows("predict", "m.json", "t.csv")] == list(map(str, table["y"]))


@pytest.mark.parametrize("form", ["category", "string"])
def test_a_bin_is_the_same_beside_an_empty_cell(form):
    full, gapped = (
        pd.cut(pd.Series(x), [0, 2, 9]).astype(form).to_frame("x") for x in ([1, 5] * 2, [1, 5, 1, 5, None])
    )
    assert rb.Perceptron().fit(full, [0, 1, 0, 1]).predict(gapped).tolist()[:4] == [0, 1, 0, 1]
    assert rb.Perceptron().fit(gapped, [0, 1, 0, 1, 0]).predict(full).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("name", ["period W", "period Q", "period Y", "cut", "interval", "object uuid", "timedelta"])
def test_a_dict_is_read_as_its_frame_was(name):
    X = table_with(COLUMNS[f"pandas {name}"])
    model = rb.Perceptron().fit(X, Y)
    assert [model.predict_one(row) for row in X[:4].to_dict("records")] == [0, 1, 0, 1]
    assert_allclose(model.scores(X.to_dict("records")), model.scores(X))


def test_a_model_that_learned_periods_as_numbers_still_takes_them():
    for frequency, numbers in (("Y", [2020, 2023]), ("M", [600, 642])):
        model = rb.LinearNeuron(alpha=0).fit(pd.DataFrame({"when": numbers}), numbers)
        assert_allclose(model.predict(PANDAS[f"period {frequency}"].to_frame("when")), numbers)


@pytest.mark.parametrize(("name", "label"), [("period Q", "2020Q1"), ("interval", "(0, 1]"), ("object uuid", UUIDS[0])])
def test_a_report_names_such_labels(name, label, tmp_path):
    table = table_with(COLUMNS[f"pandas {name}"], x=Y)
    rb.train(table, "odd", model="perceptron", folds=2, report=tmp_path / "report.html")
    assert str(label) in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_format_2_model_that_a_command_trained_on_yearly_periods_predicts_as_it_did(tmp_path):
    steps = np.arange(30)
    periods = {name: pd.period_range("1990", periods=30, freq=freq) for name, freq in [("year", "Y"), ("q", "Q")]}
    table = pd.DataFrame({**periods, "x": steps % 4, "y": 2.0 * steps + steps % 4})
    table.to_parquet(tmp_path / "rows.parquet")
    path = Path(__file__).parents[1] / "data" / "version_2_periods.json"
    np.testing.assert_allclose(rb.load(path).predict(table), table["y"], atol=1e-6)
    assert rb.score(path, tmp_path / "rows.parquet").scores.r2 == pytest.approx(1)


def test_a_dask_target_may_hold_intervals():
    table = pd.DataFrame({"x": np.arange(60.0)})
    table["bin"] = pd.cut(table["x"], [-1, 29, 60]).astype("interval")
    parts = dd.from_pandas(table, 2)
    model = rb.Perceptron().fit(parts[["x"]], parts["bin"])
    assert model.score(table[["x"]], table["bin"]) == 1
    assert list(rb.train(parts, "bin").model.classes_) == list(model.classes_)
