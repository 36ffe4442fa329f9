"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.io.blocks import ListedSource, Record, notation_of
from rosenblatt.io.durations import CLOCK, as_duration
from rosenblatt.io.header import ROWS_SEARCHED, Header, find_header, name_key, split_names
from rosenblatt.io.options import Reading
from rosenblatt.io.spelling import spelt
from rosenblatt.io.streams import ByteStream

_SMALL_AREA = 2**21
"""Room for this many cells costs little, however few are filled."""
_OWN_TYPES = {CellError, timedelta, bool}

SheetRows = Callable[[], Iterable[Any]]
"""Gives a sheet's rows, from the first, each time that it is called."""


class ExcelSource(ListedSource):
    """The named sheet, or the first that holds the `wanted` columns. Visible sheets come before hidden ones."""

    def __init__(
        self, stream: ByteStream, wanted: Sequence[str], reading: Reading, usual_sheet: str | None, target: str | None
    ) -> None:
        try:
            with stream.path.open("rb") as file:
                read_sheet = _streamed_rows if _has_far_cells(file) else _rows
                file.seek(0)
                book = CalamineWorkbook.from_filelike(file)
                sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
                hidden = {sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible}
                names = _chosen([sheet.name for sheet in sheets], reading.sheet, stream.label)
                in_turn = sorted(names, key=lambda name: (name != usual_sheet, name in hidden))
                self.sheet, header, rows = _best_sheet(
                    in_turn, partial(read_sheet, book, file), wanted, reading, target
                )
                self.label = f"{stream.label}, sheet {quoted(self.sheet)}"
                header.describe(self, numbered=reading.no_header)
                self.notation = notation_of(header.body, reading.decimal)
                self.records = [row for row in _records(rows()) if row[0] > header.end[0]]
                self.declares = dict.fromkeys(_columns_of_durations(rows(), header, self.names), "duration")
        except (CalamineError, zipfile.BadZipFile) as error:
            raise DataError(f"{stream.label} cannot be opened as a workbook: {error}") from None
        self.where = f"{self.label}, row"
        if others := [quoted(name) for name in names if name != self.sheet]:
            self.notes.append(f"Read {self.label}, and not {listed(others)}. {option('sheet')} chooses another.")


def _best_sheet(
    names: list[str], rows_of: Callable[[str], SheetRows], wanted: Sequence[str], reading: Reading, target: str | None
) -> tuple[str, Header, SheetRows]:
    """The first sheet that has all the `wanted` columns and values for the `target`, or else the nearest to that."""
    keys = {name_key(name) for name in split_names(wanted)}
    tried = []
    for name in names:
        rows = rows_of(name)
        first_rows = _records(islice(rows(), ROWS_SEARCHED + reading.skip_rows))
        records = [(line, [spelt(cell, None) for cell in row]) for line, row in first_rows]
        header = find_header(records, wanted, reading)
        has_values = _has_values(rows, header, target)
        # A list of the columns' meanings has the target's name too, but below rows that are as full.
        n_names = sum(map(bool, header.names))
        is_at_top = all(sum(map(bool, cells)) < n_names for line, cells in records if line < header.line)
        tried.append(((header.fit.by_names, has_values, is_at_top), (name, header, rows)))
        has_names = header.names and (reading.no_header or keys <= set(map(name_key, header.names)))
        if has_names and has_values and is_at_top:
            return name, header, rows
    return max(tried, key=itemgetter(0))[1]


def _has_values(rows: SheetRows, header: Header, target: str | None) -> bool:
    """Whether there are rows below the header, with something in any column that is named as the `target`."""
    places = [place for place, name in enumerate(header.names) if target and name_key(name) == name_key(target)]
    if not places:
        return bool(header.body)
    below = islice(rows(), header.end[0], None)
    return any(spelt(cell, None).strip() for row in below for cell in row[places[0] : places[0] + 1])


def _columns_of_durations(rows: Iterable[Any], header: Header, names: list[str]) -> set[str]:
    """Those whose first rows have Excel's durations. As text, one of under a day would look like a time of day."""
    first_rows = islice(rows, header.end[0], header.end[0] + ROWS_SEARCHED)
    return {name for row in first_rows for name, cell in zip(names, row, strict=False) if type(cell) is timedelta}


def _chosen(names: list[str], sheet: str | None, label: str) -> list[str]:
    if sheet is None and names:
        return names
    choices = {str(place + 1): name for place, name in enumerate(names)} | {name_key(n): n for n in names}
    if name_key(sheet or "") not in choices:
        raise DataError(f"{label} has no sheet {sheet!r}. Its sheets are {listed(map(quoted, names), 30)}.")
    return [choices[name_key(sheet or "")]]


def _has_far_cells(file: BinaryIO) -> bool:
    """Whether a sheet spans many more cells than it stores. Calamine, which is quick, would make room for all."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                with archive.open(member) as sheet:
                    cells = re.findall(rb'(?:dimension ref="\w+:|c r=")([A-Z]+)(\d+)', sheet.read(2**17))
                width = max(map(_column_number, {letters for letters, _ in cells}), default=0)
                height = max((int(row) for _, row in cells), default=0)
                if width * height > max(_SMALL_AREA, member.file_size):
                    return True
    return False


def _column_number(letters: bytes) -> int:
    """1 for A, 26 for Z, 27 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _rows(book: CalamineWorkbook, file: BinaryIO, name: str) -> SheetRows:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False, preserve_errors=True)
    return partial(iter, rows)


def _streamed_rows(book: CalamineWorkbook, file: BinaryIO, name: str) -> SheetRows:
    from openpyxl import load_workbook

    sheet = load_workbook(file, read_only=True, data_only=True)[name]
    sheet.reset_dimensions()
    return partial(sheet.iter_rows, values_only=True)


def _records(rows: Iterable[Any]) -> list[Record]:
    """The rows that have cells, with Excel's own types of cell as the sheet shows them."""
    return [
        (line, row if _OWN_TYPES.isdisjoint(map(type, row)) else list(map(_as_shown, row)))
        for line, row in enumerate(rows, 1)
        if row
    ]


def _as_shown(cell: Any) -> Any:
    if type(cell) is CellError:
        return str(cell.value)
    if type(cell) is timedelta:
        seconds = round(cell.total_seconds(), 3)
        return as_duration(seconds, f"{CLOCK}.000" if seconds % 1 else CLOCK)
    return str(cell).upper() if type(cell) is bool else cell
