"""Units, durations, short years and the like, from a file or a frame to a saved model's predictions."""

import io
import json
import unicodedata
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rosenblatt as rb
from rosenblatt.core.errors import DataError, ModelFileError
from rosenblatt.io.dates import first_year_for
from rosenblatt.io.durations import as_duration
from rosenblatt.io.inference import infer_type
from tests.io.samples import load
from tests.io.test_cells import REAL, WHOLE, read

RANDOM = np.random.default_rng(0)
SIZES = RANDOM.integers(30, 900, 300)
OTHER = RANDOM.normal(size=300).round(2)


def clock(seconds):
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


@pytest.mark.parametrize("repeats", [1, 300], ids=["short", "long enough to sample"])
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["74.5 bhp", "100 BHP", "null bhp", "bhp", "0", "NA"], [74.5, 100, None, None, 0, None]),
        (["12kg", "3 kgs", "500 g"], [12, 3, 0.5]),
        (["1,200.5 km", "45,000 km"], [1200.5, 45000]),
        (["1,5 m²", "20 m²"], [1.5, 20]),
        (["-3.5°C", "20°C"], [-3.5, 20]),
        (["1 year", "36 years"], [1, 36]),
        (["1.75m", "2m"], [1.75, 2]),
        (["$56.5M", "$900K", "$1.5B", "$950", "$2m"], [56.5e6, 9e5, 1.5e9, 950, 2e6]),
        (["950", "1.5k", "3M", "12"], [950, 1500, 3e6, 12]),
        (["31:05:00", "02:08:51", "0:00:01.5"], [111_900, 7731, 1.5]),
        (["59:12", "1:02:03"], [3552, 3723]),
        (["2h 50m", "19h", "5m", "1 hr 30 mins", "Unknown"], [10_200, 68_400, 300, 5400, None]),
        (["1 day, 7:05:00", "0 days 00:00:02", "-1 days +23:00:00", "-0:01:00"], [111_900, 2, -3600, -60]),
        (["PT2H50M", "P1DT1S", "PT5M"], [10_200, 86_401, 300]),
        (["34", "Unknown", "not stated", "51"], [34, None, None, 51]),
        (["20141013T000000", "20150225T093001"], [datetime(2014, 10, 13), datetime(2015, 2, 25, 9, 30, 1)]),
        (["Aug-62", "Jan-85", "Dec-03"], [datetime(1962, 8, 1), datetime(1985, 1, 1), datetime(2003, 12, 1)]),
        (["06/15/62", "01/31/48"], [datetime(1962, 6, 15), datetime(1948, 1, 31)]),
        (["1974Q1", "1974-Q4", "Q2 1975"], [datetime(1974, 1, 1), datetime(1974, 10, 1), datetime(1975, 4, 1)]),
        (["1974M01", "1974M9"], [datetime(1974, 1, 1), datetime(1974, 9, 1)]),
        (["2003-04", "2003-05", "2003-06"], [datetime(2003, month, 1) for month in (4, 5, 6)]),
    ],
)
def test_values(cells, values, repeats):
    assert read(cells * repeats) == values * repeats


@pytest.mark.parametrize(
    "cells",
    [
        [f"{year}-{(year + 1) % 100:02}" for year in range(2003, 2012)],
        [f"{year}/{(year + 1) % 100:02}" for year in range(1995, 2013)] * 30,
        [*WHOLE, "W1"],
        ["4WD"],
        ["9 AM", "10 AM"],
        ["10 May", "12 May"],
        ["9", "10", "11"] * 99 + ["other"],
        ["4th", "5th", "6th"],
        ["3G", "4G", "5G"],
        ["1B", "2B", "3B"],
        ["1980s", "1990s"],
        *([f"{size} {street}" for size in SIZES] for street in ("Mill Road", "Elm Ave.", "Broadway", "rue Cler")),
        *([f"{row}{seat}" for row in range(1, 41) for seat in seats] for seats in ("BK", "KM", "BKM", "B", ["", "B"])),
        ["70:30", "60:40"],
        ["1W", "3M", "6M"],
        ["1,2,3", "1", "2,4", "1,3,4"],
        ["unknown", "refused"],
        [f"{size}{'AB'[size % 2]}" for size in SIZES],
        [f"{size} {['High', 'Low', 'Mill'][size % 3]} Street" for size in SIZES],
    ],
)
def test_what_only_looks_like_a_measure_stays_text(cells):
    assert read(cells) == cells


@pytest.mark.parametrize("sizes", [{"K": 1e3, "M": 1e6}, {"M": 1e6, "B": 1e9}, {" Square Feet": 1}, {" lane": 1}])
def test_whole_amounts_are_no_seats_or_streets(sizes):
    cells = {f"{size}{ending}": size * factor for size in SIZES for ending, factor in sizes.items()}
    assert read(list(cells)) == list(cells.values())


def test_a_slip_among_measures_is_named():
    with pytest.raises(DataError, match="Row 300, column 'x': 'lots' is not a number"):
        read([*(f"{size} km" for size in SIZES), "lots"])
    with pytest.raises(DataError, match="Row 300, column 'x': '2h or so' is not a duration"):
        read([*(f"{size // 60}h {size % 60}m" for size in SIZES), "2h or so"])
    with pytest.raises(DataError, match="'45,000 km' is ambiguous"):
        read(["45,000 km", "900 km"])
    with pytest.raises(DataError, match="'W1' is not a number"):
        read([*REAL, "W1"])


@pytest.mark.parametrize("form", ["00:00:00", "0:00:00.00", "0h 0m 0s", "0 days 00:00:00", "PT0H0M0S", "0:00"])
def test_durations_come_back_as_they_were_written(form):
    seconds = np.random.default_rng(1).integers(36_000, 350_000, 50).tolist()
    cells = [as_duration(each, form) for each in [*seconds, 61]]
    assert read(cells) == [*seconds, 61]
    assert infer_type(pa.array(cells), "x").duration == form
    if form != "0:00":
        assert [pd.Timedelta(cell).total_seconds() for cell in cells] == [*seconds, 61]


@pytest.mark.parametrize(("first", "last"), [(1930, 1960), (1940, 2005), (1927, 2026), (2019, 2031), (1999, 1999)])
def test_the_century_keeps_the_years_together(first, last):
    start = first_year_for({year % 100 for year in range(first, last + 1)}, 2026)
    assert start <= first <= last < start + 100


def trained(table, way, target="y", **options):
    """A saved and reopened model of the table, and the notes on it."""
    table.to_csv("a.csv", index=False)
    data = "a.csv" if way in ("file", "out of core") else table
    if way == "dask":
        data = pytest.importorskip("dask.dataframe").from_pandas(table, 3)
    limit = 1e-6 if way == "out of core" else None
    run = rb.train(data, target, **{"model": "linear", "folds": 0, "memory_limit": limit, **options})
    rb.save(run.model, "m.json")
    return rb.load("m.json"), " ".join(run.notes)


WAYS = pytest.mark.parametrize("way", ["file", "out of core", "frame", "dask"])


@WAYS
@pytest.mark.usefixtures("chunked")
def test_a_model_remembers_units_and_centuries(way, cli):
    years = RANDOM.integers(1935, 1990, 300)
    table = pd.DataFrame(
        {
            "distance": [f"{size} km" for size in SIZES],
            "born": [f"06/15/{year % 100:02}" for year in years],
            "age": [*["Unknown"] * 3, *map(str, RANDOM.integers(20, 70, 297))],
            "y": [f"${size + 10 * (year - 1900)}K" for size, year in zip(SIZES, years, strict=True)],
        }
    )
    model, notes = trained(table, way)
    assert "'distance' as numbers in 'km'" in notes
    assert "'y' as numbers in '$'" in notes
    assert f"'born' as {years.min()} to {years.max()}" in notes
    assert "3 cells such as 'Unknown', in 'age', as empty" in notes
    assert rb.score(model, "a.csv").scores.r2 > 0.999
    assert rb.score(model, table).scores.r2 > 0.999

    new = pd.DataFrame({"distance": ["100 km", "100000 m", "100"], "born": "06/15/50", "age": "not known"})
    np.testing.assert_allclose(model.predict(new), 600_000, rtol=0.02)
    new.to_csv("b.csv", index=False)
    predicted = pd.read_csv(io.StringIO(cli("predict", "m.json", "b.csv").out))["prediction"]
    np.testing.assert_allclose(predicted, model.predict(new))

    new.loc[2, "distance"] = "62 miles"
    new.to_csv("b.csv", index=False)
    with pytest.raises(DataError, match=r"'62 miles' is in another unit.*'km'"):
        model.predict(new)
    assert "line 4, column 'distance': '62 miles' is in another unit" in cli("predict", "m.json", "b.csv", status=1).err


@pytest.mark.parametrize("way", ["file", "out of core"])
def test_eight_digits_are_a_date_if_the_name_says_so_and_all_are_days(way):
    days = (pd.Timestamp("2014-01-01") + pd.to_timedelta(SIZES, "D")).strftime("%Y%m%d").astype(int)
    table = pd.DataFrame({"date": days, "serial": days[::-1], "due_date": [20140231, *days[:-1]], "y": SIZES})
    model, _ = trained(table, way)
    assert [kind.kind for kind in model.encoding_.types.values()] == ["date", "number", "number"]
    np.testing.assert_allclose(model.predict(table), SIZES, atol=5)


@pytest.mark.parametrize("write", [clock, "{} kg".format, "${}".format])
def test_a_quantity_with_a_unit_makes_no_classes(write):
    pd.DataFrame({"x": OTHER, "label": map(write, SIZES)}).to_csv("a.csv", index=False)
    with pytest.raises(DataError, match="looks continuous"):
        load("a.csv")


def test_another_currency_is_another_unit():
    model = rb.LinearNeuron().fit(pd.DataFrame({"cost": [f"${size}" for size in SIZES]}), SIZES)
    np.testing.assert_allclose(model.predict(pd.DataFrame({"cost": ["USD 500", "$0.5K"]})), 500, rtol=0.01)
    with pytest.raises(DataError, match="'500 €' is in another unit"):
        model.predict(pd.DataFrame({"cost": ["500 €"]}))


@WAYS
@pytest.mark.parametrize(
    ("write", "expected"), [(clock, "02:00:00"), (lambda seconds: f"{seconds // 3600}h {seconds // 60 % 60}m", "2h 0m")]
)
def test_a_duration_is_predicted_as_it_was_written(way, write, expected, cli):
    table = pd.DataFrame({"size": SIZES, "y": [write(60 * size) for size in SIZES]})
    model, notes = trained(table, way, alpha=0)
    assert "'y' as durations, in seconds" in notes
    Path("b.csv").write_text("size\n120\n")
    assert cli("predict", "m.json", "b.csv").out.split("\n")[1] == f"120,{expected}"
    assert rb.score(model, "a.csv").scores.r2 > 0.999
    assert rb.score(model, table).scores.r2 > 0.999


def test_typed_durations_are_predicted_on_a_clock_and_a_damaged_form_is_refused(cli):
    trained(pd.DataFrame({"size": SIZES, "y": [timedelta(minutes=int(n)) for n in SIZES]}), "frame", alpha=0)
    assert cli("predict", "m.json", "a.csv").out.split("\n")[1].endswith("," + clock(60 * SIZES[0]).lstrip("0"))
    stored = json.loads(Path("m.json").read_text())
    stored["context"]["table"]["duration"] = "soon"
    Path("m.json").write_text(json.dumps(stored))
    with pytest.raises(ModelFileError, match="damaged"):
        rb.score("m.json", "a.csv")


@pytest.mark.parametrize("way", ["file", "frame"])
def test_mixed_units_are_text_and_the_note_names_both(way):
    table = pd.DataFrame({"use": [f"{n} {'kmpl' if n % 9 else 'km/kg'}" for n in SIZES], "x": OTHER, "y": SIZES})
    _, notes = trained(table, way)
    assert "km/kg' is not in the same unit as" in notes


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize(("separator", "n_lists"), [(",", 1), (",", 3), ("\t", 2), (";", 1)])
def test_ticked_boxes_beside_decimal_points_are_text(separator, n_lists):
    ticks = RANDOM.choice(["1", "1,3", "2,4", "2"], 300).tolist()
    table = pd.DataFrame({f"q{n}": ticks for n in range(n_lists)}).assign(x=OTHER, label=SIZES % 2)
    table.to_csv("a.csv", index=False, sep=separator)
    loaded = load("a.csv")
    assert (loaded.X["q0"].to_pylist(), loaded.X["x"].to_pylist()) == (ticks, OTHER.tolist())
    assert "'q0' as text" in loaded.notes[0]
    assert "q0=1,3" in rb.train(table, "label", folds=0).model.weight_names()
    assert "q0=1,3" in rb.LinearNeuron().fit(table, SIZES).weight_names()


def test_decimal_commas_that_could_be_lists_stay_numbers():
    Path("a.csv").write_text('x,label\n"1,5",a\n"2,5",b\n3,a\n')
    assert load("a.csv").X["x"].to_pylist() == [1.5, 2.5, 3]


@WAYS
def test_one_label_in_two_forms_of_unicode(way):
    composed = "café"
    labels = [
        [composed, unicodedata.normalize("NFD", composed)][n % 2] if x > 0 else "tea" for n, x in enumerate(OTHER)
    ]
    table = pd.DataFrame({"x": OTHER, "y": labels})
    model, _ = trained(table, way, model="logistic")
    assert [unicodedata.normalize("NFC", label) for label in model.classes_] == [composed, "tea"]
    for data in ("a.csv", table, table[::-1], table[::2], table[1::2]):
        assert rb.score(model, data).scores.accuracy > 0.95


def test_values_must_agree_with_a_name_that_suggests_an_identifier():
    table = pd.DataFrame(
        {
            "ID": np.where(SIZES % 2, "control", "treated"),
            "has_member_id": SIZES % 3 % 2,
            "member_id": SIZES % 5,
            "patient_id": np.where(SIZES % 2, "P1", "P2"),
        }
    )
    assert set(rb.LinearNeuron().fit(table, OTHER).encoding_.left_out) == {"member_id", "patient_id"}


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical])
def test_fit_makes_one_class_of_a_label_in_two_unicode_forms(container):
    composed, apart = (unicodedata.normalize(form, "thé") for form in ("NFC", "NFD"))
    X = [[0], [1], [8], [9]]
    model = rb.Perceptron().fit(X, container(["eau", "eau", apart, composed]))
    assert model.classes_.tolist() == ["eau", composed]
    assert model.score(X, ["eau", "eau", apart, apart]) == 1
    model = rb.Perceptron().fit(X, container(["eau", "eau", apart, apart]))
    assert model.partial_fit([[9]], [composed]).classes_.tolist() == ["eau", apart]


def test_read_table_gives_a_target_on_the_clock_in_seconds():
    Path("a.csv").write_text("start,finish\n09:00:00,02:08:51\n09:30:00,03:00:05\n10:00:00,DNF\n")
    table = rb.read_table("a.csv", target="finish")
    assert table["finish"].tolist() == [7731, 10_805]
    assert table["start"].dtype.kind == "M"


def test_months_written_as_six_digits():
    Path("a.csv").write_text("Date,code,birth date\n192611,192611,200113\n192612,192612,200101\n192701,192701,200102\n")
    table = rb.read_table("a.csv")
    assert table["Date"].tolist() == [datetime(1926, 11, 1), datetime(1926, 12, 1), datetime(1927, 1, 1)]
    assert table["code"].dtype.kind == table["birth date"].dtype.kind == "i"


@pytest.mark.parametrize(
    "written", [lambda seconds: list(map(clock, seconds)), lambda seconds: pd.Series(pd.to_timedelta(seconds, "s"))]
)
def test_fit_takes_durations_as_y(written):
    X = SIZES[:, np.newaxis]
    y = written(60 * SIZES)
    model = rb.LinearNeuron(alpha=0).fit(X, y)
    assert model.predict([[120]]) == pytest.approx([7200])
    assert model.score(X, y) == pytest.approx(1)
    assert rb.LinearNeuron(units=20).fit(X, y).score(X, y) > 0.99
    assert rb.evaluate(model, X, y).rmse == rb.evaluate(model, X, 60 * SIZES).rmse
    assert rb.LinearNeuron().partial_fit(X, y).predict([[120]]) == pytest.approx([7200])


def test_fit_names_a_cell_of_y_that_is_no_duration():
    with pytest.raises(DataError, match="'soon' at row 2"):
        rb.LinearNeuron().fit([[1], [2], [3]], ["1h 5m", "2h", "soon"])
    with pytest.raises(DataError, match="read numbers with units"):
        rb.LinearNeuron().fit([[1], [2], [3]], ["5 m", "7 m", "9 m"])
