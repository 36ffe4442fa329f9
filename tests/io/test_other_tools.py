"""Headers, layouts, encodings and formats as other tools write them."""

import json
import re
import sqlite3
import sys
from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

import rosenblatt as rb
from rosenblatt.core.errors import DataError, MissingExtraError, SettingError
from tests.io.samples import CLEAN, FRAME, X, assert_clean, each_line, load, y

HEADER, ROWS = CLEAN.split("\n", 1)


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize(
    "below",
    [
        ",Response,Response,Open-Ended Response,Response",
        "ratio,,Hz,Hz,",
        'How strong?,How sharp?,How high?,"Where,\nroughly?",What?\n' + ",".join(['"{""ImportId"":""Q""}"'] * 5),
    ],
)
def test_a_second_header_row(below):
    Path("a.csv").write_text(f"{HEADER}\n{below}\n{ROWS}")
    table = load("a.csv")
    assert_clean(table)
    assert "below the header" in table.notes[0]
    assert_clean(load("a.csv", skip_rows=1))


def test_a_surveys_options_name_their_columns():
    Path("a.csv").write_text("id,Seen,,label\n,Alien,Brazil,Response\n1,Alien,,yes\n2,,Brazil,no\n")
    table = load("a.csv")
    assert (table.X.column_names, table.classes) == (["id", "Seen", "Seen: Brazil"], ["no", "yes"])


def test_a_class_may_be_called_response():
    FRAME.replace({FRAME["label"][0]: "Response"}).to_csv("a.csv", index=False)
    assert load("a.csv").n_rows == 120


@pytest.mark.parametrize(("above", "below"), [(0, 1), (2, 0), (1, 2), (150, 0)])
def test_rows_to_skip_may_be_above_the_header_or_below(above, below):
    Path("a.csv").write_text("a,b,c,d,e\n" * above + f"{HEADER}\n" + "0,0,0,0,example\n" * below + ROWS)
    assert_clean(load("a.csv", skip_rows=above + below))
    if not (above and below):  # With no name to go by, rows on both sides leave the header in doubt.
        assert list(rb.read_table("a.csv", skip_rows=above + below)) == list(FRAME)
    pd.read_csv("a.csv", header=None).to_excel("a.xlsx", header=False, index=False)
    assert_clean(load("a.xlsx", skip_rows=above + below))
    np.testing.assert_array_equal(load("a.csv", target=5, no_header=True, skip_rows=above + below + 1).X, X)


def test_a_model_skips_only_the_rows_that_training_skipped(cli):
    Path("a.csv").write_text(f"{HEADER}\nratio,,,,what\n{ROWS}")
    Path("b.csv").write_text(CLEAN)
    assert "--skip-rows 1" in cli("train", "a.csv", "--target", "label", status=1).err
    cli("train", "a.csv", "--target", "label", "--skip-rows", "1", "--out", "m.json")
    assert cli("predict", "m.json", "a.csv").out == cli("predict", "m.json", "b.csv").out
    assert rb.score("m.json", "a.csv").scores.rows == rb.score("m.json", "b.csv").scores.rows == 120
    with pytest.raises(SettingError, match="whole number"):
        load("a.csv", skip_rows=-1)


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("first", [0, 1])
def test_short_rows_and_repeated_names_are_read_as_pandas_reads_them(first):
    tails = [",7,8,9", ",7", ",,6", ""]
    Path("a.csv").write_text(each_line(lambda n, line: line + (tails[(n + first - 1) % 4] if n else ",a,a,a.1")))
    pd.testing.assert_frame_equal(rb.read_table("a.csv"), pd.read_csv("a.csv"), check_dtype=False)
    model = rb.train("a.csv", "label", folds=0).model
    assert rb.score(model, "a.csv").scores.accuracy == model.score(pd.read_csv("a.csv"), FRAME["label"])
    assert_clean(load("a.csv", ignore="a,a.1"))
    for named in ("features", "categorical"):
        with pytest.raises(DataError, match="repeats the column name 'a', in columns 6 and 7"):
            load("a.csv", **{named: "a"})


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("orient", [None, "index", "split", "table", "lists", "wrapped"])
@pytest.mark.parametrize("indent", [None, 2])
def test_json_as_pandas_writes_it(orient, indent):
    if orient in ("lists", "wrapped"):
        document = FRAME.to_dict("list") if orient == "lists" else {"rows": FRAME.to_dict("records")}
        Path("a.json").write_text(json.dumps(document, indent=indent))
    else:
        FRAME.to_json("a.json", orient=orient, indent=indent)
    assert_clean(load("a.json"))


def test_one_line_of_json_is_one_row():
    Path("a.json").write_text('{"x": 1, "at": {"y": 2}}\n')
    assert rb.read_table("a.json").to_dict("list") == {"x": [1], "at.y": [2]}


@pytest.mark.parametrize(
    "first", [FRAME[:0], FRAME[:9].assign(label=None), pd.DataFrame({"column": ["label", "x"], "meaning": ["a", "b"]})]
)
def test_the_sheet_that_has_the_targets_values(first):
    with pd.ExcelWriter("a.xlsx") as book:
        first.to_excel(book, sheet_name="First", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False)
    assert_clean(load("a.xlsx"))


def test_excels_durations():
    book = openpyxl.Workbook()
    for row in [
        ("short", "long"),
        (timedelta(minutes=5), timedelta(hours=31)),
        (timedelta(hours=2), timedelta(0, 1.5)),
    ]:
        book.active.append(row)
    book.save("a.xlsx")
    assert rb.read_table("a.xlsx").to_dict("list") == {"short": [300, 7200], "long": [111_600, 1.5]}


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [
        ('"dd/MM/yyyy"', "03/02/2020"),
        ("MM/dd/yyyy", "02/03/2020"),
        ("dd/MM/yy", "03/02/20"),
        ("'yy-MM-dd'", "20-02-03"),
        ("yyyyMMdd", "20200203"),
        ("\"yyyy-dd-MM'T'HH:mm\"", "2020-03-02T00:00"),
    ],
)
def test_arff_dates_are_read_as_declared(pattern, cell):
    header = f"@relation r\n@attribute label integer\n@attribute day date {pattern}\n@data\n"
    Path("a.arff").write_text(f"{header}0,{cell}\n1,?\n")
    table = load("a.arff")
    assert table.X["day"].to_pylist() == [datetime(2020, 2, 3), None]
    assert table.types["day"].date_format == ("dmy" if "dd/MM" in pattern else "mdy")
    assert not any("first" in note for note in table.notes)


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1252", "café"),
        ("cp1250", "ťava"),
        ("cp932", "東京、大阪"),
        ("gb18030", "北京亖"),
        ("mac_roman", "façade"),
        ("cp850", "Müller"),
        ("utf-16-le", "café"),
        ("utf-16-be", "cafe"),
    ],
)
def test_the_encodings_that_a_message_suggests_work(encoding, word):
    Path("a.csv").write_bytes(FRAME.assign(place=["here"] * 119 + [word]).to_csv(index=False).encode(encoding))
    with pytest.raises(DataError, match="not UTF-8") as caught:
        load("a.csv")
    suggested = re.findall(r"encoding='([\w-]+)'|([\w-]+) gives", str(caught.value))
    assert word in [load("a.csv", encoding=first or other).X["place"][-1].as_py() for first, other in suggested]


def test_a_byte_that_windows_lacks_still_gets_western_letters_first():
    Path("a.csv").write_bytes(b"x,label\n1,caf\xe9\n2,a\x81\n")
    with pytest.raises(DataError, match="With encoding='latin-1' it has 'café'"):
        load("a.csv")


@pytest.mark.parametrize("content", [b"\xef\xbb\xbfx,label\n1,caf\xe9\n", b"\x89PNG\0\0\0\rIHDR\0\0\xff\xfe" * 99])
def test_no_encoding_is_suggested_where_none_would_work(content):
    Path("a.csv").write_bytes(content)
    with pytest.raises(DataError, match="not UTF-8") as caught:
        load("a.csv")
    assert "encoding=" not in str(caught.value)


def write_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as database:
        pd.DataFrame({"about": ["picks"]}).to_sql("notes", database, index=False)
        frame.to_sql('the "picks"', database, index=False)
        database.execute('CREATE VIEW few AS SELECT * FROM "the ""picks""" LIMIT 50')


WRITERS = {
    "a.feather": lambda frame, path: frame.to_feather(path, chunksize=50),
    "a.dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "b.dta": lambda frame, path: frame.astype({"label": "category"}).to_stata(path, write_index=False, version=118),
    "a.sav": pyreadstat.write_sav,
    "a.xpt": pyreadstat.write_xport,
    "a.sqlite": write_sqlite,
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_formats_of_other_tools(name, cli):
    WRITERS[name](FRAME, name)
    Path("unnamed").write_bytes(Path(name).read_bytes())
    assert_clean(load(name))
    assert_clean(load("unnamed"))
    rb.save(rb.train(name, "label", folds=0, memory_limit=1e-6).model, "m.json")
    Path("a.csv").write_text(CLEAN)
    predicted, expected = (cli("predict", "m.json", path).out.splitlines() for path in (name, "a.csv"))
    assert [line.split(",")[4:] for line in predicted] == [line.split(",")[4:] for line in expected]
    Path(name).write_bytes(Path(name).read_bytes()[:300])
    with pytest.raises(DataError, match="cannot be read as"):
        load(name)


def test_feather_leaves_out_a_saved_index_and_sqlite_takes_a_named_view():
    table = pa.Table.from_pandas(FRAME.set_axis(np.arange(120) ** 2))
    with pa.ipc.new_file("a.arrow", table.schema) as file:
        file.write_table(table)
    assert_clean(load("a.arrow"))
    write_sqlite(FRAME, "a.db")
    assert load("a.db", sheet="few").n_rows == 50
    with pytest.raises(DataError, match=r"Name a table.*'notes'"):
        load("a.db", sheet="many")


def test_value_labels_and_declared_missing_values():
    ages = [-9.0, 99.0, *range(18, 136)]
    frame = pd.DataFrame({"age": ages, "site": np.arange(120) % 3, "day": date(2020, 2, 3), "label": y})
    labels = {
        "age": {99: "Don't know", 18: "18 or less"},
        "site": {0: "a", 1: "b", 2: "3"},
        "label": {0: "no", 1: "yes"},
    }
    pyreadstat.write_sav(frame, "a.sav", variable_value_labels=labels, missing_ranges={"age": [-9]})
    table = load("a.sav")
    assert table.X[:3].to_pydict() == {
        "age": [None, None, 18],
        "site": ["a", "b", "3"],
        "day": [datetime(2020, 2, 3)] * 3,
    }
    assert table.classes == ["no", "yes"]
    assert load("a.sav", regression=True).y.tolist() == y.tolist()
    model = rb.train("a.sav", "label", folds=0).model
    pyreadstat.write_sav(frame[1:3], "b.sav", variable_value_labels=labels)  # Every age in it has a label.
    assert rb.score(model, "b.sav").scores.rows == 2


def test_without_its_library_a_format_names_the_extra(monkeypatch):
    pyreadstat.write_sav(FRAME, "a.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(MissingExtraError, match="extra readstat"):
        load("a.sav")


def test_json_with_the_table_in_an_envelope():
    Path("a.json").write_text(json.dumps({"count": len(FRAME), "next": None, "results": FRAME.to_dict("records")}))
    assert_clean(load("a.json"))


@pytest.mark.filterwarnings("ignore:.*epoch")
@pytest.mark.parametrize("orient", ["columns", "records", "split"])
def test_dates_as_pandas_writes_them_in_json(orient, cli):
    frame = pd.DataFrame(
        {
            "joined": pd.date_range("1969-12-22", periods=40, freq="10D"),
            "seen_at": pd.date_range("2020-01-01 00:00:00.125", periods=40, freq="31h")[::-1],
            "bytes": 1_577_836_800_123 + np.arange(40) ** 2,
            "time": np.arange(40) % 7 * 1000,
            "y": np.arange(40) / 2,
        }
    )
    frame.loc[5, "seen_at"] = pd.NaT
    frame.to_json("a.json", orient=orient, date_format="epoch")
    in_microseconds = dict.fromkeys(["joined", "seen_at"], "datetime64[us]")  # pandas 2 compares the bare ticks.
    pd.testing.assert_frame_equal(rb.read_table("a.json"), frame.astype(in_microseconds), check_dtype=False)
    cli("train", "a.json", "--target", "y", "--model", "linear", "--out", "m.json")
    model = rb.load("m.json")
    frame[1:2].to_json("b.json", orient="records", date_format="epoch")  # Its 0 alone shows no date.
    row = cli("predict", "m.json", "b.json").out.splitlines()[1].split(",")
    assert row[0] == "0"
    assert float(row[-1]) == pytest.approx(model.predict(frame[1:2])[0], rel=1e-5)
