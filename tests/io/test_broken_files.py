"""A broken file gets a message that says where."""

import gzip
import lzma
from pathlib import Path

import pytest

from rosenblatt.core.errors import DataError
from tests.io.samples import CLEAN, FRAME, X, arff_of, load, with_cell

BROKEN = {
    "error among numbers": (with_cell(90, 1, "#REF!"), r"a.csv, line 90, column 'kurtosis': '#REF!' is not a number"),
    "a slip": (with_cell(90, 1, "1O.5").replace("\n", "\n\n", 1), "line 91, column 'kurtosis': '1O.5'.*categorical"),
    "infinity": (with_cell(90, 1, "1e999"), "line 90, column 'kurtosis': '1e999'"),
    "two ways": (with_cell(90, 0, '"1,234"'), "line 90, column 'sta_lta': '1,234' is ambiguous.*decimal="),
    "two ways, with a point": ("staff;label\n821;a\n1.308;b\n", "line 3, column 'staff': '1.308' is ambiguous"),
    "two marks": (with_cell(90, 0, "1,5", ";"), "line 90, column 'sta_lta': '1,5' is not a number, where the dec"),
    "percent": (with_cell(90, 0, "12%"), "line 90, column 'sta_lta': '12%'"),
    "long row": (with_cell(90, 4, "event,7"), "line 90 has 6 cells.*'7'"),
    "short row among spaces": (CLEAN.replace(",", " ") + "1 2\n", "line 122 has 2 cells.*'spectral_centroid_hz'"),
    "unclosed quote": (CLEAN + '1,2,3,4,"an\nevent', "line 122 has a broken quote"),
    "quote in a label": (with_cell(118, 4, '"event'), r"""'"event' \(a.csv, line 118\) beside 'event'"""),
    "repeated name": (CLEAN.replace("kurtosis", "label"), "repeats the column name 'label', in columns 2 and 5"),
    "one class": (CLEAN.replace("noise", "event"), "one class only, 'event'"),
    "misspelt": (CLEAN.replace("label", "lable"), "no column 'label'. Did you mean 'lable'"),
    "letter case": (with_cell(90, 4, "Event"), r"'Event' \(a.csv, line 90\) beside 'event'"),
    "one label, written twice": ("x,label\n1,0\n2,1\n3,1.0\n", r"'1.0' \(a.csv, line 4\) beside '1'"),
    "continuous": (X.rename(columns={"kurtosis": "label"}).to_csv(index=False), "model='linear'"),
    "not utf-8": (with_cell(90, 4, "s\udce9isme"), "line 90 is not UTF-8.*encoding="),
    "empty": ("", "is empty"),
    "only a header": ("x,label", "no rows"),
    "no labels": ("x,label\n1,\n2,\n", "only empty cells in the column 'label'"),
}


@pytest.mark.usefixtures("chunked")
@pytest.mark.parametrize("name", BROKEN)
def test_broken_text_gets_one_message(name):
    content, message = BROKEN[name]
    Path("a.csv").write_bytes(content.encode(errors="surrogateescape"))
    with pytest.raises(DataError, match=message):
        load("a.csv")


def test_broken_files_of_other_formats():
    FRAME.assign(kurtosis=["#DIV/0!", *FRAME["kurtosis"][1:]]).to_excel("a.xlsx", index=False)
    Path("b.xlsx").write_bytes(Path("a.xlsx").read_bytes()[:500])
    Path("a.zip").write_bytes(Path("a.xlsx").read_bytes()[:500])
    Path("a.parquet").write_bytes(FRAME.to_parquet()[:500])
    Path("a.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:500])
    Path("a.csv.xz").write_bytes(lzma.compress(CLEAN.encode())[:500])
    Path("a.svm").write_text("1 1:2\n-1 2000000000:1\n")
    Path("b.svm").write_text("1 1:2\n\n-1 2:x\n")
    Path("a.jsonl").write_text('{"label": 1}\n{"label": \n')
    Path("a.json").write_text(FRAME.to_json(orient="records")[:-9])
    Path("a.arff").write_text(arff_of(FRAME.replace("noise", "hum")))
    messages = {
        "a.xlsx": "row 2, column 'kurtosis': '#DIV/0!'",
        "b.xlsx": "cannot be opened as a workbook",
        "a.zip": "cannot be unpacked",
        "a.parquet": "cannot be read as Parquet",
        "a.csv.gz": "cut off or damaged",
        "a.csv.xz": "cut off or damaged",
        "a.svm": "past the limit",
        "b.svm": "line 3",
        "a.jsonl": "line 2 is not a whole JSON object",
        "a.json": "Save the table as JSON lines",
        "a.arff": r"line \d+ cannot be read as ARFF: .*hum",
        "absent.csv": "no file absent.csv",
    }
    for name, message in messages.items():
        with pytest.raises(DataError, match=message):
            load(name, target=None if name.endswith("svm") else "label")
