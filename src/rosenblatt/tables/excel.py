"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from rosenblatt.errors import DataError
from rosenblatt.tables.blocks import Block, Record, Source, block_of
from rosenblatt.tables.header import ROWS_SEARCHED, check_header, find_header, name_key
from rosenblatt.tables.options import Reading
from rosenblatt.tables.words import decimal_mark
from rosenblatt.wording import listed, quoted

_ROWS_A_PIECE = 20_000


class ExcelSource(Source):
    """A `Source` on the named sheet, or on the first that holds the `wanted` columns."""

    quick_to_reread = False

    def __init__(self, path: Path, label: str, wanted: Sequence[str], reading: Reading) -> None:
        try:
            with path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheets = {name: _rows(book, name) for name in _chosen(names, reading.sheet, label)}
        except CalamineError as error:
            raise DataError(f"{label} cannot be opened as a workbook: {error}") from None
        headers = {
            name: find_header(_as_text(rows[:ROWS_SEARCHED], 1), wanted, numbered=reading.no_header)
            for name, rows in sheets.items()
        }
        sheet = max(headers, key=lambda name: headers[name].fit[:2])
        header, self.label = headers[sheet], f"{label}, sheet {quoted(sheet)}"
        check_header(header, self.label, numbered=reading.no_header)
        self.names, self.notes = header.names, header.notes(self.label)
        if others := [quoted(name) for name in sheets if name != sheet and sheets[name]]:
            self.notes.append(f"Read {self.label}, and not {listed(others)}. --sheet chooses another.")
        self._first_line, self._rows = header.line + 1, sheets[sheet][header.line :]
        self.decimal = reading.decimal or decimal_mark(cell for _, cells in header.body for cell in cells)

    def pieces(self, *, bookmarks: bool = False) -> Iterator[int]:
        return iter(range(0, len(self._rows), _ROWS_A_PIECE))

    def bookmark(self, piece: int) -> int:
        return piece

    def cell_count(self) -> float:
        return 0  # A sheet is in memory already.

    def read(self, piece: int, wanted: Sequence[int] | None = None) -> Block:
        records = _as_text(self._rows[piece : piece + _ROWS_A_PIECE], self._first_line + piece, self.decimal)
        return block_of(records, self.names, f"{self.label}, row")


def _chosen(names: list[str], sheet: str | None, label: str) -> list[str]:
    if sheet is None and names:
        return names
    choices = {str(place + 1): name for place, name in enumerate(names)} | {name_key(n): n for n in names}
    if name_key(sheet or "") not in choices:
        raise DataError(f"{label} has no sheet {sheet!r}. Its sheets are {listed(map(quoted, names), 30)}.")
    return [choices[name_key(sheet or "")]]


def _rows(book: Any, name: str) -> list[list[Any]]:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False, preserve_errors=True)
    return [[cell.value if type(cell) is CellError else cell for cell in row] for row in rows]


def _as_text(rows: Sequence[list[Any]], first_line: int, mark: str = ".") -> list[Record]:
    """Cells as the sheet shows them at full precision, so that one set of rules reads every format."""

    def text(cell: Any) -> str:
        if type(cell) is float:
            return repr(cell).removesuffix(".0").replace(".", mark)
        return str(cell).upper() if type(cell) is bool else str(cell)

    return [(line, [text(cell) for cell in row]) for line, row in enumerate(rows, first_line)]
