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
from rosenblatt.io.header import ROWS_SEARCHED, find_header, name_key, split_names
from rosenblatt.io.options import Reading
from rosenblatt.io.streams import ByteStream

_SMALL_AREA = 2**21


class ExcelSource(ListedSource):
    """The named sheet, or the first that holds the `wanted` columns. Visible sheets come before hidden ones."""

    def __init__(self, stream: ByteStream, wanted: Sequence[str], reading: Reading, usual_sheet: str | None) -> None:
        best = None
        keys = {name_key(name) for name in split_names(wanted)}
        try:
            with stream.path.open("rb") as file:
                reader = _streamed_rows if _has_far_cells(file) else _rows
                file.seek(0)
                book = CalamineWorkbook.from_filelike(file)
                sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
                hidden = {sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible}
                names = _chosen([sheet.name for sheet in sheets], reading.sheet, stream.label)
                for name in sorted(names, key=lambda name: (name != usual_sheet, name in hidden)):
                    rows: Callable[[], Iterable[Any]] = reader(book, file, name)
                    first = _records(islice(rows(), ROWS_SEARCHED), None)
                    header = find_header(first, wanted, numbered=reading.no_header)
                    if best is None or header.fit[:2] > best[1].fit[:2]:
                        best = name, header, rows
                    if header.names and (reading.no_header or keys <= set(map(name_key, header.names))):
                        break
                assert best is not None
                self.sheet, header, rows = best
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
                width = max((sum((c - 64) * 26**n for n, c in enumerate(a[::-1])) for a in dict(cells)), default=0)
                if width * max((int(row) for _, row in cells), default=0) > max(_SMALL_AREA, member.file_size):
                    return True
    return False


def _rows(book: Any, file: BinaryIO, name: str) -> Callable[[], Iterable[Any]]:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False, preserve_errors=True)
    return partial(iter, rows)


def _streamed_rows(book: Any, file: BinaryIO, name: str) -> Callable[[], Iterable[Any]]:
    from openpyxl import load_workbook

    sheet = load_workbook(file, read_only=True, data_only=True)[name]
    sheet.reset_dimensions()
    return partial(sheet.iter_rows, values_only=True)


def _records(rows: Iterable[Any], mark: str | None) -> list[Record]:
    """Cells as the sheet shows them, at full precision."""

    def text(cell: Any) -> str:
        return cell.value if type(cell) is CellError else str(cell).upper() if type(cell) is bool else spelt(cell, mark)

    return [(line, [text(cell) for cell in row]) for line, row in enumerate(rows, 1) if row]
