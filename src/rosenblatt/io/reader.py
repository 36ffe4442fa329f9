"""What `loading.load` asks of a table, whether that is in files or in a frame."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rosenblatt.core.arrays import Integers
from rosenblatt.core.errors import DataError
from rosenblatt.io.batches import Batches
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.facts import Facts
from rosenblatt.io.findings import Findings
from rosenblatt.io.layout import ColumnSelection
from rosenblatt.io.options import Reading
from rosenblatt.io.table import Origin


class LoadedRows(NamedTuple):
    """The rows that a reader gives in the end. The fields mean what those of `Table` do."""

    columns: Batches
    y: Any
    classes: list[Any] | None
    origin: Origin | None
    lines: Integers
    files: list[tuple[int, str]]


class TableReader(ABC):
    """The passes over one table. `load` calls the methods in the order in which they stand here."""

    label: str
    """What a message calls the table."""
    subject: str
    """The same, at the start of a sentence."""
    reading: Reading
    selection: ColumnSelection
    notes: Sequence[str]
    """What the user must be told before any row is read."""
    known_types: dict[str, ColumnType]
    """The types that the user or a model has settled."""
    untyped: list[str]
    """The columns whose types are to be chosen from their cells."""

    @abstractmethod
    def survey(self) -> Findings:
        """What the columns hold, in the rows that have a target."""

    @abstractmethod
    def no_rows_error(self, findings: Findings, notes: list[str]) -> DataError:
        """The error for a table in which the survey found no row to keep."""

    @abstractmethod
    def column_type(self, name: str, facts: Facts) -> tuple[ColumnType | None, list[str]]:
        """The type of one of the `untyped` columns, if it gets one, and any notes on it."""

    @abstractmethod
    def use_types(self, types: Mapping[str, ColumnType], findings: Findings) -> list[str]:
        """Read by these types from now on. Returns the columns that are left out for want of one."""

    @abstractmethod
    def keep_complete_rows(self, needed: Sequence[str]) -> Findings:
        """From now on, keep only the rows that have a value in each needed column. Returns their counts."""

    @abstractmethod
    def kept_rows(self, findings: Findings) -> LoadedRows:
        """The rows that the last pass counted. Raises if their targets make no classes, where they should."""
