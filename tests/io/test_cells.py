"""One parser turns text into numbers, dates, booleans and codes, for files and frames alike."""

import subprocess
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rosenblatt.core.errors import DataError
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.inference import infer_type

REAL = [f"{value:.4f}" for value in np.random.default_rng(0).lognormal(size=500)]
WHOLE = [str(value) for value in np.random.default_rng(0).integers(1000, 10**6, 500)]


def read(cells):
    column = cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells)
    chosen = infer_type(column, "x")
    typed = chosen.read(column, "x")
    assert chosen.read(typed, "x").equals(typed)
    return typed.to_pylist()


@pytest.mark.parametrize("repeats", [1, 300], ids=["short", "long enough to sample"])
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", " 2 ", "-3e2", "+4", "\u22125", "6.5-"], [1.5, 2, -300, 4, -5, -6.5]),
        (["NA", "1", "N/A", "NaN", "null", "?", " ", None, "#N/A", "-", "2"], [None, 1, *[None] * 8, 2]),
        (["US$32,370.00", "US$5", "-US$1.50", "(US$2)", "NA"], [32370, 5, -1.5, -2, None]),
        (["$1,234", "$950", "0"], [1234, 950, 0]),
        (["12,50 €", "1.234,00\u00a0€", "1.308 €"], [12.5, 1234, 1308]),
        (["26%", "1.5 %", "0"], [26, 1.5, 0]),
        (["1 234,5", "1'000", "7"], [1234.5, 1000, 7]),
        (["12,34,567", "1,234"], [1234567, 1234]),
        (["1.308", "2.500"], [1.308, 2.5]),
        (["TRUE", "false", "NA", ""], [True, False, None, None]),
        (["north", "NA", " east ", ""], ["north", "NA", "east", None]),
    ],
)
def test_values(cells, values, repeats):
    assert read(cells * repeats) == values * repeats


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "123", "450"],
        ["02134", "94110", "1234"] * 9,
        ["7e091613", "68fd1e64", "05db9164", "12345678"],
        ["7e091613", *(f"{n * 2654435761 % 2**32:08x}" for n in range(1, 999))],
        [*WHOLE, *(f"PC {n}" for n in range(100)), "LINE"],
        [*WHOLE, *(f"{n}A" for n in range(100))],
        [*REAL, *(f"V{n}" for n in range(9))],
        ["0", "1", "2"] * 99 + ["3+"],
        ["2", "3", "4", "5more", "many"] * 9,
        ["a", "b", "7", "a"],
        ["12345678901234567890", "12345678901234567891"],
        ["192.168.100.200", "10.0.0.1", "172.16.0.3"],
        ["1.2.10", "1.3.11"],
        ["50-", "55-"],
    ],
)
def test_codes_stay_text(cells):
    assert read(cells) == cells


@pytest.mark.parametrize("cells", [REAL, WHOLE, ["0", "1", "2"] * 99], ids=["real", "whole", "levels"])
@pytest.mark.parametrize("cell", ["oops", "1O5", "12..5", "#DIV/0!", "inf", "1e999", "5 kg", "(5", "2024-01-01"])
def test_one_broken_cell_among_numbers_is_named(cells, cell):
    with pytest.raises(DataError, match="Row 7, column 'x'") as caught:
        read([*cells[:7], cell, *cells[7:]])
    assert repr(cell) in str(caught.value)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "821"], "'1,234' is ambiguous"),
        (["1.308", "821"], "'1.308' is ambiguous"),
        ([*REAL, "1,234"], "'1,234' is ambiguous"),
        ([*REAL, "1,5"], "'1,5' is not a number, where the decimal mark is '.'"),
        ([*REAL, "12%"], "'12%' is not in the same unit"),
        (["$5", "$6", "7 €"], "'7 €' is not in the same unit"),
        (REAL + ["on request"] * 900, "'on request' is not a number, nor are 899 more"),
        (["2024-01-31"] * 30 + ["2024-02-31"], "'2024-02-31' is not a date"),
    ],
)
def test_what_cannot_be_read_one_way(cells, message):
    with pytest.raises(DataError, match=message):
        read(cells)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%S.%f",
        "%Y-%m-%d %H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y",
        "%m/%d/%y %I:%M:%S %p",
        "%d.%m.%Y %H:%M:%S,%f",
        "%d-%b-%y",
        "%A, %B %d, %Y",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%B %Y",
        "%Y-%m",
    ],
)
def test_dates_against_the_standard_library(form):
    seconds = np.random.default_rng(1).uniform(0, 10**9, 60)
    cells = [(datetime(1990, 1, 1) + timedelta(seconds=count)).strftime(form) for count in seconds]
    assert read([*cells, "NA"]) == [*(datetime.strptime(cell, form) for cell in cells), None]


def test_zones_times_and_the_order_of_day_and_month():
    noon = datetime(2024, 1, 1, 12)
    assert read(["2024-01-01T12:00:00-03:30"]) == read(["1 Jan 2024 12:00 -0330"]) == [noon]
    assert read(["9:05", "23:59:30"]) == [datetime(1970, 1, 1, 9, 5), datetime(1970, 1, 1, 23, 59, 30)]
    assert read(["03.02.2024"]) == read(["02/03/2024"]) == [datetime(2024, 2, 3)]
    assert read(["01/02/2024", "01/03/2024"])[1] == datetime(2024, 3, 1)
    learned = infer_type(pa.array(["25/12/2023"]), "x")
    assert learned.read(pa.array(["02/03/2024"]), "x").to_pylist() == [datetime(2024, 3, 2)]
    assert learned.read(pa.array(["02/03/2024", "02/13/2024"]), "x")[0].as_py() == datetime(2024, 2, 3)


def test_typed_columns():
    assert read(pa.chunked_array([[1, None], [3]])) == [1, None, 3]
    assert read([1.5, float("nan")]) == read([Decimal("1.5"), None]) == [1.5, None]
    assert read([2**60, 2**60 + 1]) == [str(2**60), str(2**60 + 1)]
    assert read([date(2024, 1, 2), None]) == [datetime(2024, 1, 2), None]
    assert read([timedelta(minutes=2), None]) == [120, None]
    assert read(pa.array(pd.Series(pd.to_datetime(["2024-01-02 01:00+01:00"])))) == [datetime(2024, 1, 2, 1)]
    assert read(pa.array(pd.Series(pd.period_range("2020-01", periods=1, freq="M")))) == [datetime(2020, 1, 1)]
    for kind in (pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())):
        assert read(pa.array(["a ", None, "b"], kind)[1:]) == [None, "b"]
        assert ColumnType("number", ",").read(pa.array(["1,500"], kind), "x").to_pylist() == [1.5]
    assert read(pa.nulls(2)) == [None, None]
    assert read(pa.chunked_array([], pa.string())) == []
    assert ColumnType("text").read(pa.array([7.0, None, 0.5]), "x").to_pylist() == ["7", None, "0.5"]


def test_a_type_remembers_the_mark_and_the_missing_values():
    remembered = ColumnType("number", ",", ("-999", "none given"))
    assert remembered.read(pa.array(["4.800", "-999,0", "none given"]), "x").to_pylist() == [4800, None, None]
    assert remembered.read(pa.array(["4.8", "-999.00", "-9990"]), "x").to_pylist() == [4.8, None, -9990]
    assert remembered.read(pa.array([-999, 5]), "x").to_pylist() == [None, 5]


def test_parsing_does_not_import_pandas():
    probe = """
import sys
from rosenblatt.io.arrow import strings
from rosenblatt.io.inference import infer_type
for cells in (["$1,000.5", "NA"], ["a", ""], ["true", ""], ["1 Jan 2020 9:00", ""], ["2020-01-01", ""], ["07", "11"]):
    infer_type(strings(cells * 300), "x").read(strings(cells), "x")
sys.exit("pandas" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", probe], check=True)


def test_a_long_column_of_excels_zeros_is_numbers():
    cells = pa.array(["$ -"] * 999 + ["$1,250.50"])
    assert infer_type(cells, "x").read(cells, "x").to_pylist() == [0] * 999 + [1250.5]
