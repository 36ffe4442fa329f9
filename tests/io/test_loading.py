"""Which rows and columns a table has, in memory and out of core."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rosenblatt as rb
from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.io import lazy
from rosenblatt.io.files import open_files
from rosenblatt.io.loading import load_table
from rosenblatt.io.options import Columns, Reading
from rosenblatt.io.surveying import Budget
from tests.io.samples import CLEAN, FRAME, X, assert_clean, load

ROW = np.arange(len(FRAME))
MIXED = FRAME.assign(
    day=pd.Timestamp("2020-01-01") + pd.to_timedelta(ROW, "D"),
    site=np.array(["north", "NA", "east", None])[ROW % 4],
    clipped=ROW % 2 == 0,
    children=np.where(ROW < 110, (ROW % 3).astype(str), "3+"),
    zip=[f"{n * 811:05}" for n in ROW[::-1]],
    depth=np.where(ROW % 5, ROW / 2, np.nan),
)
KINDS = {"day": "date", "site": "text", "clipped": "boolean", "children": "text", "zip": "text", "depth": "number"}


@pytest.mark.usefixtures("chunked")
def test_every_format_gives_the_same_typed_columns():
    MIXED.assign(nothing=None).to_csv("a.csv")
    MIXED.to_parquet("a.parquet")
    MIXED.to_excel("a.xlsx")
    MIXED.to_json("a.jsonl", orient="records", lines=True, date_format="iso")
    for name in ("a.csv", "a.parquet", "a.xlsx", "a.jsonl"):
        table = load(name)
        assert_clean(table, KINDS)
        assert {name: table.types[name].kind for name in KINDS} == KINDS
        pd.testing.assert_frame_equal(table.X.to_pandas()[list(KINDS)], MIXED[list(KINDS)], check_dtype=False)
    assert load("a.csv").notes == ["Left out column 1: unnamed, as a saved row index is.", "Left out 'nothing': empty."]


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("drop_missing", [False, True])
@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet"])
def test_out_of_core_the_table_is_the_same(name, drop_missing, monkeypatch):
    monkeypatch.setattr(lazy, "_CELLS_A_PART", 300)
    spoilt = MIXED.assign(label=MIXED["label"].where(ROW % 7 > 0))
    spoilt.to_csv(name, index=False) if "csv" in name else spoilt.to_parquet(name, row_group_size=25)
    columns = Columns(target="label", ignore=("zip",), drop_missing=drop_missing)
    with open_files([name], Reading()) as files:
        held, stored = (
            load_table(files, columns, regression=False, keep=["ZIP"], budget=Budget(limit)) for limit in (1e9, 3000)
        )
        assert (held.in_memory, stored.in_memory, held.n_rows) == (True, False, stored.n_rows)
        assert (held.types, held.classes, held.notes) == (stored.types, stored.classes, stored.notes)
        assert stored.kept["ZIP"].compute().tolist() == held.kept["ZIP"].to_pylist()
        whole = stored.sample(1000)
    assert pa.Table.from_pandas(whole.X).to_pydict() == held.X.to_pydict()
    assert whole.y.tolist() == held.y.tolist()


@pytest.mark.parametrize(("share", "fits"), [(0.8, False), (1.2, True)])
def test_parquet_that_will_not_fit_is_never_held(share, fits):
    table, verdicts = pd.DataFrame(np.random.default_rng(0).random((500, 4)), columns=list("abcd")), []
    for name in range(10):
        table.to_parquet(f"{name}.parquet")

    class Watched(Budget):
        def exceeded_by(self, size):
            verdicts.append(super().exceeded_by(size))
            return verdicts[-1]

    budget = Watched(share * 5000 * (4 + 1) * 8)  # Each row's line number is held too.
    with open_files(["*.parquet"], Reading()) as files:
        assert load_table(files, Columns(target="d"), regression=True, budget=budget).in_memory == fits
    assert verdicts == ([False] * 10 if fits else [True])


def test_the_budget_goes_by_what_a_file_unzips_to():
    pd.concat([FRAME[:2]] * 20_000).to_csv("a.csv.gz", index=False)
    limit = 50 * Path("a.csv.gz").stat().st_size
    with open_files(["a.csv.gz"], Reading()) as files:
        assert not load_table(files, Columns(target="label"), regression=False, budget=Budget(limit)).in_memory


@pytest.mark.usefixtures("chunked")
def test_rows_are_left_out_only_as_asked():
    Path("a.csv").write_text(CLEAN + "1,,3,,event\n1,NA,3,4,noise\n1,2,3,4,\n1,2,-999.0,4,hum\n")
    table = load("a.csv")
    assert (table.n_rows, table.X["kurtosis"].null_count, table.lines[-2:].tolist()) == (123, 2, [123, 125])
    assert table.notes == ["Left out 1 row with no value for 'label'."]
    table = load("a.csv", drop_missing=True, missing=-999)
    assert_clean(table)
    assert table.classes == ["event", "noise"]
    assert "3 rows with empty cells: 2 in 'kurtosis', 1 in 'spectral_centroid_hz' and 1 in" in table.notes[1]
    assert table.places(np.array([0, 119])) == "a.csv, lines 2 and 121"


def test_a_missing_value_that_matches_nothing_is_noted():
    Path("a.csv").write_text(CLEAN)
    assert load("a.csv", missing="-999").notes == ["No cell matches missing=['-999']."]


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
@pytest.mark.parametrize("form", ["exact", "rounded", "with a ratio", "with a gap"])
def test_a_last_row_of_totals_is_left_out(form, name):
    rows = X.assign(kurtosis=X["kurtosis"].where((ROW != 5) | (form != "with a gap")))
    totals = {"rounded": rows.sum().round(), "with a ratio": rows.mean().where(rows.columns != "sta_lta", rows.sum())}
    frame = pd.concat([rows, totals.get(form, rows.sum()).to_frame().T])
    getattr(frame, {"a.csv": "to_csv", "a.xlsx": "to_excel", "a.parquet": "to_parquet"}[name])(name, index=False)
    table = load(name, target="kurtosis", regression=True)
    np.testing.assert_array_equal(table.y, rows["kurtosis"].dropna())
    assert "Left out 1 row of totals" in table.notes[0]


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("summaries", [["sum", "mean"], ["mean", "sum"]])
def test_sums_beside_means_are_left_out(summaries):
    pd.concat([X, X.agg(summaries).round(2)]).to_csv("a.csv", index=False)
    table = load("a.csv", target="kurtosis", regression=True)
    np.testing.assert_array_equal(table.y, X["kurtosis"])
    assert "Left out 2 rows of totals" in table.notes[0]


def test_a_label_marks_totals_that_do_not_add_up():
    pd.DataFrame({"area": ["a", "b", "c", "Total:"], "label": [1, 2, 3, 50]}).to_parquet("a.parquet")
    assert load("a.parquet", regression=True).y.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "rows",
    [
        {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "label": [0, 1, 1, 0]},
        {"a": [1, 2, 3], "label": [2, 4, 6]},
        {"a": range(14), "label": 2 ** np.arange(14)},
        {"a": [1, 1, 1, 0, 3], "b": [5, 1, 2, 7, 4], "label": [1, 2, 3, 4, 5]},
        {"area": ["Total", "East", "Total"] * 2, "label": range(6)},
        {"a": [1, 2, 3, 6, 5], "label": [2, 4, 6, 12, 10]},
        {"a": [1, 2, 3, 999], "label": [1, 2, 3, 999]},
    ],
)
def test_other_last_rows_stay(rows):
    pd.DataFrame(rows).to_csv("a.csv", index=False)
    assert load("a.csv", regression=True).y.tolist() == list(rows["label"])


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["NA", " 007", "7"], ["NA", "007", "7"]),
        (["10", "+2", "-1"], [10, 2, -1]),
        (["1.0", "0.0"], [1, 0]),
        (["TRUE", "FALSE"], [True, False]),
        (["0.5", "10.5"], [0.5, 10.5]),
    ],
)
def test_labels_are_typed_only_if_all_are_plain(cells, labels):
    Path("a.csv").write_text("x,label\n" + "".join(f"1,{cell}\n" for cell in cells * 5))
    table = load("a.csv")
    assert [(label, type(label)) for label in table.y.tolist()] == [(label, type(label)) for label in labels * 5]
    assert table.classes == sorted(labels)


def test_targets_that_do_not_suit():
    Path("a.csv").write_text("x,label\n" + "".join(f"{n % 7},name {n}\n" for n in range(30_000)))
    with pytest.raises(DataError, match="limit on classes"):
        load("a.csv")
    with pytest.raises(DataError, match="line 2, column 'label': 'name 0' is not a number"):
        load("a.csv", regression=True)


def test_named_columns():
    MIXED.assign(kurtosis=["oops", *X["kurtosis"][1:]]).to_csv("a.csv", index=False)
    table = load("a.csv", ignore="Kurtosis,zip", categorical="DEPTH", text="site", keep=["kurtosis,day"])
    assert (table.declared.categorical, table.declared.text, table.X["depth"][1].as_py()) == (
        ("depth",),
        ("site",),
        "0.5",
    )
    assert not {"kurtosis", "zip"} & set(table.X.column_names)
    assert (table.kept["kurtosis"][0].as_py(), table.kept["day"][0].as_py()) == ("oops", datetime(2020, 1, 1))
    assert load("a.csv", features="zip,sta_lta").X.column_names == ["zip", "sta_lta"]


def test_dates_that_read_two_ways_are_noted_and_can_be_settled():
    Path("a.csv").write_text("day,label\n03/02/2024,a\n04/05/2024,b\n")
    assert "month first. date_order='dmy'" in load("a.csv").notes[0]
    table = load("a.csv", date_order="dmy")
    assert (table.X["day"][0].as_py(), table.notes) == (datetime(2024, 2, 3), [])


def test_read_table():
    frame = MIXED.assign(count=ROW)
    frame.to_csv("a.csv", sep=";", decimal=",", index=False, na_rep="-1")
    found = rb.read_table(Path("a.csv"), missing=-1)
    pd.testing.assert_frame_equal(found, frame, check_dtype=False)
    assert (found["count"].dtype, found["clipped"].dtype) == (np.int64, bool)
    assert found.attrs["notes"] == ["Read the commas in the numbers of a.csv as decimal marks."]
    found = rb.read_table(["a.csv"], target="depth", features=["count"], categorical="count", missing=[-1])
    assert (list(found), len(found), found["count"].dtype) == (["count", "depth"], 96, "category")
    with pytest.raises(TypeError, match="sep"):
        rb.read_table("a.csv", sep=";")
    for options in ({"decimal": ";"}, {"encoding": "klingon"}):
        with pytest.raises(SettingError, match=next(iter(options))):
            rb.read_table("a.csv", **options)


def test_read_table_has_notes_for_libsvm_too():
    Path("rows").mkdir()
    Path("rows/a.svm").write_text("1 1:2\n-1 2:3\n")
    Path("rows/readme.md").write_text("Two rows.")
    assert rb.read_table("rows").attrs["notes"] == ["Passed over 1 file: readme.md."]
