"""A table of an SQLite database."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from operator import itemgetter
from pathlib import Path

from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.io.blocks import ListedSource, notation_of
from rosenblatt.io.header import ROWS_SEARCHED, name_key, split_names
from rosenblatt.io.options import Reading

_TABLES = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"


class SqliteSource(ListedSource):
    """The table or view that `reading.sheet` names, or else the first table with the most of the `wanted` columns."""

    def __init__(self, path: Path, label: str, wanted: Sequence[str], reading: Reading, usual: str | None) -> None:
        try:
            with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
                names = _candidates(dict(database.execute(_TABLES)), reading.sheet, usual, label)
                keys = set(map(name_key, split_names(wanted)))
                self.sheet = max(names, key=lambda name: (_fit(database, name, keys), name == usual))
                cursor = _select(database, self.sheet)
                self.names = [column[0].strip() for column in cursor.description]
                rows = cursor.fetchall()
        except sqlite3.Error as error:
            raise DataError(f"{label} cannot be read as an SQLite database: {error}.") from None
        self.label = f"{label}, table {quoted(self.sheet)}"
        self.where = f"{self.label}, row"
        self.records = list(enumerate(rows, 1))
        self.notation = notation_of(self.records[:ROWS_SEARCHED], reading.decimal)
        self.aside = {
            name: "binary data"
            for place, name in enumerate(self.names)
            if bytes in map(type, map(itemgetter(place), rows))
        }
        self.notes = []
        if others := [quoted(name) for name in names if name != self.sheet]:
            self.notes.append(f"Read {self.label}, and not {listed(others)}. {option('sheet')} chooses another.")


def _candidates(types: dict[str, str], named: str | None, usual: str | None, label: str) -> list[str]:
    """A view is a query, which may take any time, so it is run only if it is named."""
    if named is None:
        names = [name for name, kind in types.items() if kind == "table" or name == usual]
    else:
        names = [name for name in types if name_key(name) == name_key(named)]
    if not types:
        raise DataError(f"{label} has no tables.")
    if not names:
        raise DataError(f"Name a table of {label}, with {option('sheet')}. It has {listed(map(quoted, types), 30)}.")
    return names


def _fit(database: sqlite3.Connection, name: str, keys: set[str]) -> tuple[int, bool]:
    """How many wanted columns a table has, and whether it has rows."""
    cursor = _select(database, name)
    return len(keys & {name_key(column[0]) for column in cursor.description}), cursor.fetchone() is not None


def _select(database: sqlite3.Connection, name: str) -> sqlite3.Cursor:
    escaped = name.replace('"', '""')
    return database.execute(f'SELECT * FROM "{escaped}"')
