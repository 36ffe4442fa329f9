"""CSV that a spreadsheet opens as it is meant."""

import gzip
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

from rosenblatt.errors import SettingError
from rosenblatt.system.atomic import atomic_write
from rosenblatt.system.paths import format_suffix
from rosenblatt.tables.words import as_text, is_number, matching, plain_numbers

_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")


def separator_for(path: Path | None) -> str:
    """A tab for .tsv, and otherwise a comma."""
    suffix = format_suffix(path) if path else ""
    if suffix in (".xlsx", ".xls", ".ods", ".parquet"):
        raise SettingError(f"The output is CSV, so {path} would be misnamed. End its name in .csv or .tsv.")
    return "\t" if suffix == ".tsv" else ","


@contextmanager
def csv_output(path: Path | None) -> Iterator[Any]:
    """A binary file that appears only if all goes well, zipped if its name ends in .gz. None is standard output."""
    if path is None:
        yield _StandardOutput()
        sys.stdout.flush()
        return
    with atomic_write(path) as file:
        if path.suffix.lower() != ".gz":
            yield file
            return
        with gzip.GzipFile("", "wb", 4, file, mtime=0) as zipped:
            yield zipped


def write_batches(batches: Iterator[Any], path: Path) -> int:
    """Write one or more Arrow batches as Parquet or, under any other name, as CSV. Give the number of rows."""
    first, rows = next(batches), 0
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
    def write(self, content: Any) -> None:
        if sys.stdout.isatty():  # Spell out the control characters that a terminal would obey.
            content = _CONTROLS.sub(lambda found: repr(found[0])[1:-1], bytes(content).decode()).encode()
        rest = memoryview(content)
        while rest:  # Unbuffered, a write may take only a part.
            rest = rest[sys.stdout.buffer.write(rest) :]


def csv_header(names: Sequence[str], separator: str = ",") -> Any:
    return csv_rows([pa.array([name]) for name in names], separator)


def csv_rows(columns: Sequence[Any], separator: str = ",") -> Any:
    """The bytes of these Arrow columns' rows."""
    cells = [_escaped(as_text(c), separator) if _may_be_text(c.type) else as_text(c) for c in columns]
    cells[-1] = pc.binary_join_element_wise(cells[-1], "", "\n")
    return _content(pc.binary_join_element_wise(*cells, separator))


def _may_be_text(kind: Any) -> bool:
    return not (pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _escaped(text: Any, separator: str) -> Any:
    """Text that would be taken for a formula gains an apostrophe. Quotes go only where they are needed."""
    if plain_numbers(text, ".") is not None:
        return text
    formula = matching(text, r"^\s*[-=+@]")
    if formula.any():
        formula = formula & ~is_number(text)
        text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    special = matching(text, f'["\r\n{separator}]|[;\t][-=+@]')
    if special.any():
        text = pc.if_else(
            special, pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', ""), text
        )
    return text


def _content(text: Any) -> Any:
    """All the cells, one after another, as Arrow holds them."""
    if not len(text):
        return b""
    offsets = np.frombuffer(text.buffers()[1], np.int32)
    return text.buffers()[2][offsets[text.offset] : offsets[text.offset + len(text)]]
