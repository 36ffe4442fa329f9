"""Arrow reads the lines of JSON that are a plain grid, and must give just what Python gives for them."""

from pathlib import Path

import pandas as pd
import pytest

import rosenblatt as rb
from rosenblatt.core.errors import DataError
from rosenblatt.io import json_grid, records

FIRST = {"x": 0.5, "day": "2024-03-01", "ok": True, "none": None}
LINES = [f'{{"x":{row}.25,"day":"2024-03-0{row % 9 + 1}","ok":true,"none":null}}' for row in range(150)]
FITTING = ["{}", '{"day":"2024-03-01","x":1}', '{"x":-0.0}', '{"x":1e-7}', '{"x":12345678901}', '{"ok":false}']
ODD = [
    "",
    "null",
    '{"x":-0}',
    '{"x":NaN}',
    '{"x":9007199254740993}',
    '{"x":"7"}',
    '{"x":true}',
    '{"x":[1]}',
    '{"x":{"y":1}}',
    '{"x":1,"x":2}',
    '{"day":"\\udc00"}',
    '{"none":1}',
    '{"new":1}',
    '{"x":1},',
    '{"x":1}{"x":2}',
    '{"x":\n1}',
    '{"x":\n1}{"x":2}',
]


def with_line(line, end="\n"):
    return end.join([*LINES[:120], line, *LINES[120:]]).encode()


def outcome(**options):
    try:
        frame = rb.read_table("a.jsonl", **options)
    except DataError as error:
        return pd.DataFrame(), str(error)
    return frame, frame.attrs["notes"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_arrow_takes_only_the_lines_that_fit(end):
    schema = json_grid.schema_of([FIRST])
    assert [line for line in FITTING + ODD if json_grid.read_grid(with_line(line, end), schema)] == FITTING


@pytest.mark.parametrize("options", [{}, {"categorical": "x"}, {"decimal": ","}], ids=str)
@pytest.mark.usefixtures("chunked")
def test_either_reader_gives_the_same_cells_and_messages(options, monkeypatch):
    for line in FITTING + ODD:
        Path("a.jsonl").write_bytes(with_line(line))
        frame, said = outcome(**options)
        with monkeypatch.context() as patch:
            patch.setattr(records, "read_grid", lambda *_: None)
            expected, expected_said = outcome(**options)
        pd.testing.assert_frame_equal(frame, expected, check_exact=True, obj=line)
        assert said == expected_said, line
