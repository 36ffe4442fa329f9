"""CSV that a spreadsheet opens as it is meant."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Floats
from rosenblatt.core.atomic import atomic_write
from rosenblatt.core.errors import SettingError
from rosenblatt.core.paths import COMPRESSED, format_suffix
from rosenblatt.core.pipes import pipe_may_close
from rosenblatt.io.arrow import NOTHING, as_text, bytes_of, from_numpy, matching, strings
from rosenblatt.io.numbers import Notation, holds, read_numbers
from rosenblatt.io.plain import is_numeric, trimmed

_MAY_START_A_FORMULA = np.isin(np.arange(256), list(b"-=+@ \t\n\f\r"))
_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")


def separator_for(path: Path | None) -> str:
    """A tab for .tsv, and otherwise a comma."""
    suffix = format_suffix(path) if path else ""
    if path and (suffix in (".xlsx", ".xls", ".ods", ".parquet") or path.suffix.lower() == ".zip"):
        raise SettingError(f"The output is CSV, so {path} would be misnamed. End its name in .csv or .tsv.")
    return "\t" if suffix == ".tsv" else ","


@contextmanager
def csv_output(path: Path | None) -> Iterator[Any]:
    """A binary file that appears only if all goes well, compressed if its name says so. None is standard output."""
    if path is None:
        yield _StandardOutput()
        with pipe_may_close():
            sys.stdout.flush()
        return
    with atomic_write(path) as file:
        if path.suffix.lower() not in COMPRESSED:
            yield file
            return
        from xopen import xopen

        with xopen(file, "wb", 3, threads=0, format=path.suffix.lower()[1:]) as output:
            yield output


def write_batches(batches: Iterator[Any], path: Path) -> int:
    """Write one or more Arrow batches as Parquet or, under any other name, as CSV. Give the number of rows."""
    first = next(batches)
    rows = 0
    with ExitStack() as stack:
        if path.suffix.lower() == ".parquet":
            from pyarrow.parquet import ParquetWriter

            write = stack.enter_context(ParquetWriter(stack.enter_context(atomic_write(path)), first.schema)).write
        else:
            separator = separator_for(path)
            output = stack.enter_context(csv_output(path))
            output.write(csv_header(first.schema.names, separator))

            def write(batch: Any) -> None:
                output.write(csv_rows(batch.columns, separator))

        for batch in chain([first], batches):
            write(batch)
            rows += len(batch)
    return rows


class _StandardOutput:
    @pipe_may_close()
    def write(self, content: Any) -> None:
        if sys.stdout.isatty():  # Spell out the control characters that a terminal would obey.
            content = _CONTROLS.sub(lambda control: repr(control[0])[1:-1], bytes(content).decode()).encode()
        rest = memoryview(content)
        while rest:  # Unbuffered, a write may take only a part.
            rest = rest[sys.stdout.buffer.write(rest) :]


def csv_header(names: Sequence[str], separator: str = ",") -> Any:
    return f"{separator.join(_escaped(strings(names), separator).to_pylist())}\n".encode()


def csv_rows(columns: Sequence[Any], separator: str = ",", measures: Floats | None = None, empty: Any = None) -> Any:
    """The bytes of the rows of these Arrow columns, and then of a matrix of `measures`, bar its `empty` rows."""
    between, end = strings([separator, "\n"])
    cells = [as_text(c) if is_numeric(c.type) else _escaped(as_text(c), separator) for c in columns]
    if measures is not None and measures.shape[1]:
        width = measures.shape[1]
        text = as_text(from_numpy(measures.ravel(), None if empty is None else np.repeat(empty, width)))
        starts = from_numpy(np.arange(0, len(text) + 1, width, dtype=np.int32))
        cells.append(pc.binary_join(pa.ListArray.from_arrays(starts, text), between))
    cells[-1] = pc.binary_join_element_wise(cells[-1], NOTHING, end)
    return pa.py_buffer(bytes_of(pc.binary_join_element_wise(*cells, between))[0])


def _escaped(text: pa.Array, separator: str) -> Any:
    """Text that would be taken for a formula gains an apostrophe. Quotes go only where they are needed."""
    content, ends = bytes_of(text)
    apostrophe, quote = strings(["'", '"'])
    if not len(content):
        return text
    formula = _MAY_START_A_FORMULA.take(content.take(ends[:-1], mode="clip"))
    for mark in ".,":  # A signed number is no formula.
        if formula.any():
            cells = trimmed(text.filter(from_numpy(formula)))
            formula[formula] = np.isnan(read_numbers(cells, Notation(mark, told=True)).values)
    if formula.any():
        formula &= matching(text, r"^\s*[-=+@]")
    if formula.any():
        text = pc.if_else(from_numpy(formula), pc.binary_join_element_wise(apostrophe, text, NOTHING), text)
    if not any(holds(text, character) for character in f'"\r\n{separator};\t'):
        return text
    special = matching(text, f'["\r\n{separator}]|[;\t][-=+@]')
    if special.any():
        within_quotes = pc.binary_join_element_wise(quote, pc.replace_substring(text, '"', '""'), quote, NOTHING)
        text = pc.if_else(from_numpy(special), within_quotes, text)
    return text
