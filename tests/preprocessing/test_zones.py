"""Hours and weekdays are those of the column's own zone. pandas is the reference."""

from datetime import datetime

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rosenblatt as rb
from rosenblatt.core.errors import DataError
from rosenblatt.model_selection.splits import as_cells, time_values

ZONES = ["Asia/Tokyo", "Europe/Berlin", "America/St_Johns"]
FORMS = {
    "pandas": lambda X: X,
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "dask": lambda X: dd.from_pandas(X, npartitions=3),
    "dicts": lambda X: X.to_dict("records"),
    "iso": lambda X: X.astype({"time": str}),
    "words": lambda X: X.assign(time=X["time"].dt.strftime("%d %b %Y %I:%M %p %z")),
    "offsets": lambda X: [{"time": datetime.fromisoformat(time.isoformat())} for time in X["time"]],
}


def times_in(zone):
    """A year of them, so with both changes of the clock."""
    return pd.DataFrame({"time": pd.date_range("2023-01-01", periods=800, freq="11h", tz=zone)})


def at_work(X):
    return (X["time"].dt.hour.between(9, 17) & (X["time"].dt.day_of_week < 5)).to_numpy()


def on_the_clock(X):
    return X.assign(time=X["time"].dt.tz_localize(None))


def converted(X, zone):
    return X.assign(time=X["time"].dt.tz_convert(zone))


def assert_steps(features, given, X):
    numbers = features.transform(given)
    numbers = numbers.compute() if hasattr(numbers, "compute") else numbers
    numbers = numbers.toarray() if hasattr(numbers, "toarray") else numbers
    frame = pd.DataFrame(numbers, columns=features.get_feature_names_out())
    assert_array_equal(frame.filter(like="hour=").to_numpy().argmax(axis=1), X["time"].dt.hour)
    assert_array_equal(frame.filter(like="weekday=").to_numpy().argmax(axis=1), X["time"].dt.day_of_week)


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("form", FORMS)
def test_steps_are_on_the_columns_clock(form, zone):
    X = times_in(zone)
    features = rb.Features().fit(FORMS[form](X))
    for given in (X, FORMS[form](X), on_the_clock(X), FORMS[form](on_the_clock(X))):
        assert_steps(features, given, X)


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("form", FORMS)
def test_other_zones_are_converted(form, zone):
    X = times_in(zone)
    features = rb.Features().fit(X)
    for other in ("UTC", "America/Los_Angeles"):
        assert_steps(features, FORMS[form](converted(X, other)), X)


def test_a_model_of_bare_clock_times_reads_each_times_own_clock():
    X = times_in("Europe/Berlin")
    assert_steps(rb.Features().fit(on_the_clock(X)), X, X)


def test_a_saved_model_takes_one_row_in_any_zone(tmp_path):
    X = times_in("Asia/Tokyo")
    model = rb.Perceptron().fit(X, at_work(X))
    rb.save(model, tmp_path / "m.json")
    loaded = rb.load(tmp_path / "m.json")
    mixed = []
    for time, expected in zip(X["time"][:8], model.predict(X), strict=False):
        forms = [time, time.tz_localize(None), time.tz_convert("UTC"), time.tz_convert("UTC").isoformat()]
        assert [loaded.predict_one({"time": each}) for each in forms] == [expected] * 4
        mixed += [{"time": each} for each in forms[:3]]
    assert_allclose(loaded.scores(mixed), model.scores(X[:8]).repeat(3, axis=0))


@pytest.mark.parametrize("zone", ZONES[:2])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("memory", [[], ["--memory-limit", "0.001"]])
def test_a_files_zone_is_remembered(cli, zone, suffix, memory):
    X = times_in(zone)
    table = X.assign(y=at_work(X))
    table.loc[5, "time"] = None
    getattr(table, f"to_{suffix}")(f"t.{suffix}", index=False)
    cli("train", f"t.{suffix}", "--target", "y", "--model", "logistic", "--out", "m.json", *memory)
    model = rb.load("m.json")
    assert model.score(on_the_clock(X), at_work(X)) > 0.99
    assert_allclose(model.scores(X), model.scores(on_the_clock(X)))
    assert_allclose(model.scores(rb.read_table(f"t.{suffix}")), model.scores(table))
    for given in (table, on_the_clock(table)):
        given.to_csv("new.csv", index=False)
        assert [row["prediction"].lower() == "true" for row in cli.rows("predict", "m.json", "new.csv")] == [
            *model.predict(table)
        ]
        assert rb.score(model, "new.csv").scores.accuracy == model.score(table, table["y"])


def test_rows_are_ordered_by_instant_when_the_clock_goes_back(tmp_path):
    times = pd.Series(pd.date_range("2023-10-29", periods=30, freq="10min", tz="Europe/Berlin"), name="time")
    times.to_csv(tmp_path / "t.csv", index=False)
    for cells in (times, rb.read_table(tmp_path / "t.csv")["time"]):
        assert_array_equal(np.diff(time_values(as_cells(cells, "time"))), 600e6)


def test_an_unknown_zone_is_named():
    X = pa.table({"time": pa.array([0, 10**9], pa.timestamp("s", "Mars/Olympus"))})
    with pytest.raises(DataError, match="Mars/Olympus"):
        rb.Perceptron().fit(X, [0, 1])


@pytest.mark.parametrize("form", ["pandas", "polars", "dask", "iso"])
@pytest.mark.parametrize("options", [{}, {"missing": "-999", "drop_missing": True}])
def test_train_remembers_a_frames_zone(form, options):
    X = times_in("Europe/Berlin")
    model = rb.train(FORMS[form](X.assign(y=at_work(X) * 1)), "y", model="logistic", folds=2, **options).model
    assert model.score(on_the_clock(X), at_work(X) * 1) > 0.99
    assert_allclose(model.scores(X), model.scores(on_the_clock(X)))
