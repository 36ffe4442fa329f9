"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.io.blocks import ListedSource, Record, notation_of, spelt
from rosenblatt.io.header import ROWS_SEARCHED, Header, find_header, name_key, split_names
from rosenblatt.io.options import Reading
from rosenblatt.io.streams import ByteStream

_SMALL_AREA = 2**21
"""Room for this many cells costs little, however few are filled."""

SheetRows = Callable[[], Iterable[Any]]
"""Gives a sheet's rows, from the first, each time that it is called."""


class ExcelSource(ListedSource):
    """The named sheet, or the first that holds the `wanted` columns. Visible sheets come before hidden ones."""

    def __init__(self, stream: ByteStream, wanted: Sequence[str], reading: Reading, usual_sheet: str | None) -> None:
        try:
            with stream.path.open("rb") as file:
                read_sheet = _streamed_rows if _has_far_cells(file) else _rows
                file.seek(0)
                book = CalamineWorkbook.from_filelike(file)
                sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
                hidden = {sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible}
                names = _chosen([sheet.name for sheet in sheets], reading.sheet, stream.label)
                in_turn = sorted(names, key=lambda name: (name != usual_sheet, name in hidden))
                self.sheet, header, rows = _best_sheet(in_turn, partial(read_sheet, book, file), wanted, reading)
                self.label = f"{stream.label}, sheet {quoted(self.sheet)}"
                header.describe(self, numbered=reading.no_header)
                self.notation = notation_of(header.body, reading.decimal)
                self.records = [row for row in _records(rows(), self.notation.mark) if row[0] > header.line]
        except (CalamineError, zipfile.BadZipFile) as error:
            raise DataError(f"{stream.label} cannot be opened as a workbook: {error}") from None
        self.where = f"{self.label}, row"
        for _, cells in self.records:
            cells += [""] * (len(self.names) - len(cells))
        if others := [quoted(name) for name in names if name != self.sheet]:
            self.notes.append(f"Read {self.label}, and not {listed(others)}. {option('sheet')} chooses another.")


def _best_sheet(
    names: list[str], rows_of: Callable[[str], SheetRows], wanted: Sequence[str], reading: Reading
) -> tuple[str, Header, SheetRows]:
    """The first sheet that has all the `wanted` columns, or else the one that has the most."""
    keys = {name_key(name) for name in split_names(wanted)}
    best = None
    for name in names:
        rows = rows_of(name)
        header = find_header(_records(islice(rows(), ROWS_SEARCHED), None), wanted, numbered=reading.no_header)
        if best is None or header.fit.by_names > best[1].fit.by_names:
            best = name, header, rows
        if header.names and (reading.no_header or keys <= set(map(name_key, header.names))):
            break
    assert best is not None
    return best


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


def _records(rows: Iterable[Any], mark: str | None) -> list[Record]:
    """Cells as the sheet shows them, at full precision."""

    def text(cell: Any) -> str:
        if type(cell) is CellError:
            return str(cell.value)
        return str(cell).upper() if type(cell) is bool else spelt(cell, mark)

    return [(line, [text(cell) for cell in row]) for line, row in enumerate(rows, 1) if row]
