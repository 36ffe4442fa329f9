"""Weka's ARFF files."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import arff

from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import quoted
from rosenblatt.io.blocks import ListedSource, notation_of
from rosenblatt.io.header import ROWS_SEARCHED
from rosenblatt.io.options import Reading
from rosenblatt.io.streams import ByteStream

_DECLARATION = r"""(?i)^(@attribute +('.*?'|".*?"|\S+) +)(date\b *(?P<pattern>.*)|integer\b.*)$"""
_JAVA_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "D": "%j",
    "EEEE": "%A",
    "E": "%a",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "Z": "%z",
    "X": "%z",
    "z": "%Z",
}
"""The fields of Java's patterns for dates, as Python writes them."""


class ArffSource(ListedSource):
    """An ARFF file, read whole. The columns that it declares as nominal are categories."""

    def __init__(self, stream: ByteStream, reading: Reading) -> None:
        self.label = stream.label
        self.where = f"{stream.label}, line"
        self.notes = []
        self._line = 0
        self._patterns = dict[int, str]()
        try:
            content = arff.load(self._lines(stream), return_type=arff.DENSE_GEN)
            self.records = [(self._line, row) for row in content["data"]]
        except (arff.ArffException, OverflowError) as error:
            cause = re.sub(r",? (at|in) line -?\d+", "", str(error)).rstrip(".")
            raise DataError(f"{self.where} {self._line} cannot be read as ARFF: {cause}.") from None
        self.names = [name.strip() for name, _ in content["attributes"]]
        self.nominal = [name.strip() for name, kind in content["attributes"] if isinstance(kind, list)]
        self.declares = {}
        for place, pattern in self._patterns.items():
            self._read_dates(place, pattern, reading.missing)
            self.declares[self.names[place]] = "dmy" if re.match("d+[^M]*M", pattern) else "mdy"
        self.notation = notation_of(self.records[:ROWS_SEARCHED], reading.decimal)

    def _lines(self, stream: ByteStream) -> Iterator[str]:
        """Weka allows tabs in a declaration, dates, and fractions among integers. Its reader here does not."""
        n_attributes = 0
        for chunk in stream.chunks():
            for self._line, content in enumerate(stream.content(chunk).splitlines(), chunk.line):
                line = stream.decode(content, self._line).strip("\ufeff \t")
                if line.startswith("@"):
                    line = line.replace("\t", " ")
                    if declared := re.match(_DECLARATION, line):
                        line = f"{declared[1]}string"
                        if pattern := re.sub(r"""^(["'])(.*)\1.*""", r"\2", declared["pattern"] or ""):
                            self._patterns[n_attributes] = pattern.replace("\\'", "'")
                    n_attributes += line.lower().startswith("@attribute")
                yield line

    def _read_dates(self, place: int, pattern: str, missing: tuple[str, ...]) -> None:
        """Rewrite a column's dates as ISO 8601, which can be read in one way only."""
        form = re.sub(r"'([^']*)'|([a-zA-Z])\2*|%", _as_python, pattern)
        if re.match(r"d+\W+M+\W+yy\b|M+\W+d+\W+yy\b", pattern) or not re.search("%[yY]", form):
            return  # The usual reader finds the century, and takes a time with no day.
        cells: Any
        for line, cells in self.records:
            if cells[place] and cells[place] not in missing:
                try:
                    cells[place] = datetime.strptime(cells[place], form).isoformat(" ").removesuffix(" 00:00:00")
                except (ValueError, re.error):
                    if "%z" not in form.lower():  # Python knows few zones by name.
                        raise DataError(
                            f"{self.where} {line}, column {quoted(self.names[place])}: {quoted(cells[place])} "
                            f"is not a date of the declared form {quoted(pattern)}."
                        ) from None


def _as_python(field: re.Match[str]) -> str:
    if not field[2]:
        return (field[1] or field[0]).replace("%", "%%")
    return _JAVA_FIELDS.get(field[0]) or _JAVA_FIELDS.get(field[2], field[0])
