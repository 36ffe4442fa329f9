"""Files as people save them give the clean file's model, and broken ones a message that says where."""

import gzip
import io
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from rosenblatt import Perceptron, datasets
from rosenblatt.tables import parquet
from rosenblatt.tables import text as text_source

X, y = datasets.detector(120)
FRAME = X.round(4).assign(label=np.where(y, "event", "noise"))
CLEAN = FRAME.to_csv(index=False)
EXPECTED = Perceptron().fit(X.round(4), FRAME["label"]).coef_[0]


def each_line(change, text=CLEAN):
    return "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines()))


def with_cell(line, column, value, separator=","):
    """The clean file with one cell replaced. Lines count from 1."""
    rows = [row.split(",") for row in CLEAN.splitlines()]
    rows[line - 1][column] = value
    return "".join(separator.join(row) + "\n" for row in rows)


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + each_line(lambda n, line: line + ["", "\n", "\n,,,,", "\n  "][n % 4]),
    "spaces": CLEAN.replace(",", " , "),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "quoted after spaces": FRAME.to_csv(index=False, quoting=1).replace(",", ", "),
    "empty columns": each_line(lambda _, line: line + ",,"),
    "only rows end in a comma": each_line(lambda n, line: line + "," * bool(n)),
    "only the header does": each_line(lambda n, line: line + "," * (not n)),
    "some rows do": each_line(lambda n, line: line + "," * (n % 3)),
    "title": "Picks, by label\n\nlabel\nMade in 2020;;\n" + CLEAN,
    "padded title": "Picks,,,,\n,,,,\n" + CLEAN,
    "upper case": CLEAN.replace("label", "Label"),
    "row index": FRAME.to_csv(),
    "notes of several lines": FRAME.assign(note=[f'a "{n}",\nb' for n in range(120)]).to_csv(index=False),
    "stray quotes": each_line(lambda n, line: f'{line},{n}" disk' if n else f"{line},note"),
}


@pytest.fixture(params=[2**21, 700], ids=["whole", "in chunks"])
def chunked(request, monkeypatch):
    monkeypatch.setattr(text_source, "CHUNK_BYTES", request.param)
    monkeypatch.setattr(parquet, "_CELLS_A_PIECE", request.param // 2)


def weights(cli, *arguments):
    result = cli.json("train", *arguments, "--folds", 0)
    assert result["rows"] == len(FRAME)
    return result["weights"]


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("name", SAVED)
def test_text_as_people_save_it(cli, name):
    Path("a[1]*.csv").write_bytes(SAVED[name].encode())
    assert weights(cli, "a[1]*.csv", "--target", "label") == pytest.approx(EXPECTED, rel=1e-12)


@pytest.mark.usefixtures("chunked")
def test_other_formats_and_ways_in(cli, monkeypatch):
    Path("a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    Path("wide.txt").write_bytes(CLEAN.encode("utf-16"))
    FRAME.astype({"label": "category"}).to_parquet("a.parquet", row_group_size=20)
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"about": ["picks"]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    Path("parts").mkdir()
    FRAME[:70].to_csv("parts/1.csv", index=False)
    FRAME[70:].iloc[:, ::-1].to_parquet("parts/2.parquet")
    Path("parts/README.md").write_text("about")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    ways = (
        "a.csv.gz",
        "wide.txt --encoding utf-16",
        "a.parquet",
        "a.xlsx",
        "a.xlsx --sheet data",
        "parts",
        "parts/[12]*",
        "-",
    )
    for way in ways:
        assert weights(cli, *way.split(), "--target", "label") == pytest.approx(EXPECTED, rel=1e-12)


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm(cli, zero_based):
    dump_svmlight_file(X.round(4), 2 * y - 1, "a.txt", zero_based=zero_based, comment="picks")
    assert weights(cli, "a.txt", "--out", "m.json") == pytest.approx(-EXPECTED)
    Path("b.svm").write_text(f"+1 {1 - zero_based}:50 9:1\n-1 {1 - zero_based}:0.1\n")
    assert [row["prediction"] for row in cli.rows("predict", "m.json", "b.svm")] == ["1", "-1"]


def test_no_header(cli):
    Path("a.csv").write_text(FRAME.to_csv(index=False, header=False, sep=";", decimal=","))
    for target in ("label", "5", "event"):
        assert "--no-header" in cli("train", "a.csv", "--target", target, status=1).err
    assert weights(cli, "a.csv", "--no-header", "--target", 5) == pytest.approx(EXPECTED)


BROKEN = {
    "error among numbers": (with_cell(90, 1, "#N/A"), r"a.csv, line 90, column 'kurtosis': '#N/A' is not a number"),
    "nan": (with_cell(90, 1, "nan"), "line 90, column 'kurtosis': 'nan'"),
    "infinity": (with_cell(90, 1, "1e999"), "line 90, column 'kurtosis': '1e999'"),
    "two ways": (with_cell(90, 0, '"1,234"'), "line 90, column 'sta_lta': '1,234' is ambiguous.*--decimal"),
    "two marks": (with_cell(90, 0, "1,5", ";"), "line 90, column 'sta_lta': '1,5' does not go"),
    "percent": (with_cell(90, 0, "12%"), "line 90, column 'sta_lta': '12%'"),
    "long row": (with_cell(90, 4, "event,7"), "line 90 has 6 cells.*'7'"),
    "short row": (CLEAN + "1,2\n", "line 122 has 2 cells.*'spectral_centroid_hz'"),
    "unclosed quote": (with_cell(118, 4, '"event'), "line 118 has a broken quote"),
    "empty cells": (with_cell(90, 2, " ").replace("\n", "\n\n", 1), "1 empty cell.*line 91.*--drop-missing"),
    "empty label": (with_cell(90, 4, ""), "line 90, column 'label'"),
    "repeated name": (CLEAN.replace("kurtosis", "sta_lta"), "repeats the column name 'sta_lta'"),
    "one class": (CLEAN.replace("noise", "event"), "one class only, 'event'"),
    "misspelt": (CLEAN.replace("label", "lable"), "no column 'label'. Did you mean 'lable'"),
    "letter case": (with_cell(90, 4, "Event"), r"'Event' \(a.csv, line 90\) beside 'event'"),
    "continuous": (X.rename(columns={"kurtosis": "label"}).to_csv(index=False), "--model linear"),
    "number among text": ("kind,label\na,0\nb,1\n7,0\na,1\n", "line 4, column 'kind': the number '7'"),
    "not utf-8": (with_cell(90, 4, "s\udce9isme"), "line 90 is not UTF-8.*--encoding"),
    "empty": ("", "is empty"),
    "only a header": ("x,label", "no rows"),
}


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("name", BROKEN)
def test_broken_text_gets_one_message(cli, name):
    content, message = BROKEN[name]
    Path("a.csv").write_bytes(content.encode(errors="surrogateescape"))
    printed = cli("train", "a.csv", "--target", "label", "--out", "m.json", status=1)
    assert re.fullmatch(f"Error: .*{message}.*\n", printed.err)
    assert not Path("m.json").exists()


def test_broken_files_of_other_formats(cli):
    FRAME.assign(kurtosis=["#DIV/0!", *FRAME["kurtosis"][1:]]).to_excel("a.xlsx", index=False)
    Path("b.xlsx").write_bytes(Path("a.xlsx").read_bytes()[:500])
    Path("a.parquet").write_bytes(FRAME.to_parquet()[:500])
    Path("a.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:500])
    Path("a.svm").write_text("1 1:2\n-1 2000000000:1\n")
    Path("b.svm").write_text("1 1:2\n\n-1 2:x\n")
    messages = {
        "a.xlsx": "row 2, column 'kurtosis': '#DIV/0!'",
        "b.xlsx": "cannot be opened as a workbook",
        "a.parquet": "cannot be read as Parquet",
        "a.csv.gz": "damaged gzip",
        "a.svm": "past the limit",
        "b.svm": "line 3",
        "absent.csv": "no file absent.csv",
    }
    for name, message in messages.items():
        assert message in cli("train", name, "--target", "label", status=1).err


def test_the_decimal_mark_settles_what_reads_two_ways(cli):
    Path("a.csv").write_text("x;y\n1,000;1\n2,000;2\n3,000;3\n")
    fit = "train", "a.csv", "--target", "y", "--model", "linear"
    assert "--decimal" in cli(*fit, status=1).err
    assert [cli.json(*fit, "--decimal", mark)["weights"][0] for mark in ",."] == pytest.approx([1, 0.001])


def test_dropping_rows_with_missing_values(cli):
    Path("a.csv").write_text(CLEAN + "1,,3,4,event\n1,NA,3,4,noise\n1,2,3,4,\n")
    result = cli.json("train", "a.csv", "--target", "label", "--drop-missing", "--missing", "NA")
    assert result["weights"] == pytest.approx(EXPECTED)
    assert "Left out 3 rows with empty cells." in result["notes"]


@pytest.mark.usefixtures("chunked")
def test_which_columns_become_features(cli):
    count = np.arange(len(FRAME))
    extras = {
        "id": count,
        "dose": count,
        "name": [f"pick {n}" for n in count],
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(count % 3, "D"),
        "site": np.array(["north", "NA", "east"])[count % 3],
        "clipped": count % 2 == 0,
    }
    FRAME.assign(**extras).to_csv("a.csv")
    FRAME.assign(**extras).to_parquet("a.parquet")
    FRAME.assign(**extras).to_excel("a.xlsx")
    results = [
        cli.json("train", f"a.{kind}", "--target", "label", "--ignore", "kurtosis,STA_LTA")
        for kind in ("csv", "parquet", "xlsx")
    ]
    for result in results:
        assert result["features"] == [*X.columns[2:], "dose", "site=east", "site=NA", "site=north", "clipped"]
        assert all(f"Left out '{name}'" in " ".join(result["notes"]) for name in ("id", "name", "day"))
        assert result["weights"] == results[0]["weights"]


def test_labels_are_text_as_typed(cli):
    Path("a.csv").write_text("x,label\n" + "1,NA\n5, 007\n9,7\n" * 5)
    assert cli.json("train", "a.csv", "--target", "label", "--out", "m.json")["classes"] == ["007", "7", "NA"]
    assert [row["prediction"] for row in cli.rows("predict", "m.json", "a.csv")] == ["NA", "007", "7"] * 5


def test_too_many_labels_are_refused(cli):
    Path("a.csv").write_text("x,label\n" + "".join(f"{n % 7},name {n}\n" for n in range(30_000)))
    assert "limit on classes" in cli("train", "a.csv", "--target", "label", status=1).err


def test_notes_on_many_files_are_counted(cli):
    for number in range(8):
        Path(f"{number}.csv").write_text("A title\n" + CLEAN)
    notes = cli.json("train", "*.csv", "--target", "label", "--out", "m.json")["notes"]
    assert notes[4:6] == ["Passed over 1 row above the header of 4.csv.", "There are 3 more such notes on the files."]
    assert notes[5] in cli("predict", "m.json", "*.csv").err
