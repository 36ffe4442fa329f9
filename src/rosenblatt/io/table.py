"""A table of typed columns, and what a model remembers of how it was read."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

import msgspec
import numpy as np

from rosenblatt.core.arrays import Integers
from rosenblatt.core.errors import ModelFileError
from rosenblatt.core.wording import listed, named
from rosenblatt.io.batches import Batches
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.declared import NOTHING_DECLARED, Declared
from rosenblatt.io.frame import Frame


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a model's table was read, as its `context_["table"]` has it. Each feature's type is in its encoding."""

    target: str | None = None
    labels: tuple[str, ...] = ()
    """The classes as the file spelt them, where that is not as Python does."""
    decimal: Literal[".", ","] | None = None
    unit: str | None = None
    duration: str | None = None
    """With `unit`, what `ColumnType` says of the target."""
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    numbered: int = 0
    """How many columns the file had, if it had no header."""
    skip_rows: int = 0
    skipped: str = ""
    """What `Source` says of those rows."""
    sheet: str | None = None
    first_index: int | None = None
    """Whether a LIBSVM file counted from 0 or from 1."""

    def __post_init__(self) -> None:
        self.target_type(())  # It checks the form of durations.

    def target_type(self, missing: tuple[str, ...]) -> ColumnType:
        """How to read a target that is a quantity."""
        return ColumnType("number", self.decimal, missing, unit=self.unit, duration=self.duration)

    @classmethod
    def of(cls, model: Any) -> "Origin":
        try:
            return msgspec.convert(model.context_.get("table", {}), cls)
        except msgspec.ValidationError as error:
            raise ModelFileError(f"The model file's account of its table is damaged: {error}.") from None


@dataclass
class Table:
    """The rows to learn from or to score, and what was noted in reading them."""

    rows: Any
    """The features' columns, as a model takes them: a `Frame`, a Dask frame or a matrix."""
    y: Any
    """Values, or labels."""
    classes: list[Any] | None
    """A file's labels, in order. A frame's are left for the model to find."""
    label: str
    """What a message calls the table."""
    notes: list[str] = field(default_factory=list)
    origin: dict[str, Any] = field(default_factory=dict)
    """An `Origin`, as JSON values."""
    types: dict[str, ColumnType] = field(default_factory=dict)
    guessed_orders: list[str] = field(default_factory=list)
    """The columns of dates in which nothing shows whether the day or the month comes first."""
    declared: Declared = NOTHING_DECLARED
    chosen: bool = False
    """Whether the user has named the features, so that none may be left out."""
    columns: Batches | None = None
    """Every column that was read, whether it is a feature or not. A LIBSVM file has none."""
    names: dict[str, str] = field(default_factory=dict)
    """The table's own name for each further column that was asked for."""
    lines: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    """Each row's line in its file, or its position in its frame. A table that is not in memory has none."""
    files: list[tuple[int, str]] = field(default_factory=list)
    """The first row of each run of rows from one file, and how to name their places."""
    n_rows: int = 0

    def __post_init__(self) -> None:
        self.n_rows = self.n_rows or self.X.shape[0]

    @property
    def X(self) -> Any:
        """The same as `rows`, but a `Frame`'s own table in its place."""
        return self.rows.table if isinstance(self.rows, Frame) else self.rows

    @property
    def in_memory(self) -> bool:
        return self.columns is None or self.columns.local is not None

    @property
    def kept(self) -> dict[str, Any]:
        """The cells of the further columns, by the names under which they were asked for."""
        if self.columns is None:
            return {}
        return {asked_as: self.columns.column(name) for asked_as, name in self.names.items()}

    @property
    def target(self) -> str:
        return str(self.origin.get("target", "label"))

    def index_names(self) -> list[str]:
        """The names of a LIBSVM file's features, which are their indices."""
        return [str(self.origin.get("first_index", 0) + place) for place in range(self.X.shape[1])]

    def sample(self, count: int) -> "Table":
        """At most `count` rows from all over a table that is not in memory."""
        from rosenblatt.data.dask.sampling import sample_of

        X, y = sample_of(self.X, self.y, count=count)
        return replace(self, rows=X, y=np.asarray(y), columns=None, names={}, n_rows=len(y))

    @cached_property
    def spellings(self) -> dict[Any, str]:
        """Each class as its file spelt it, where that is not as Python does, such as TRUE or +1."""
        return dict(zip(self.classes or (), self.origin.get("labels", ()), strict=False))

    def places(self, rows: Integers, most: int | None = None) -> str:
        """Where some rows are, as in "a.csv, lines 3, 8 and 9". Unless there is a `most`, all of them are named."""
        by_file: dict[str, list[Any]] = {}
        for row in rows:
            where, label = self._place(row)
            by_file.setdefault(where, []).append(label)
        places = []
        for where, labels in by_file.items():
            plural = "s" if len(labels) > 1 else ""
            places.append(f"{where}{plural} {listed(labels, most or len(labels))}")
        return "; ".join(places)

    def row_name(self, row: int) -> str:
        """A row's place, such as "line 7", or "b.csv, line 7" where there are several files."""
        where, label = self._place(row)
        if len({where for _, where in self.files}) == 1:
            where = where.rpartition(", ")[2]
        return f"{where} {label}"

    def _place(self, row: int) -> tuple[str, Any]:
        """The words for a place in the row's file or frame, and its number or label there."""
        if self.columns is not None and self.columns.local is not None and hasattr(self.columns.table, "iloc"):
            noun, labels = row_labels(self.columns.table, self.lines)
            return noun, named(labels[row]) if isinstance(labels[row], str) else labels[row]
        run = bisect_right(self.files, row, key=lambda file: file[0]) - 1
        return self.files[run][1], self.lines[row]


def row_labels(table: Any, positions: Integers) -> tuple[str, Any]:
    """What to call a table's rows, and a label for each. A pandas frame's index has them, unless its labels repeat."""
    if not hasattr(table, "iloc"):
        return "row", positions
    return ("row", table.index.to_flat_index()) if table.index.is_unique else ("position", positions)


def file_runs(places: Sequence[str], lengths: Sequence[int]) -> list[tuple[int, str]]:
    """A table's `files`, from the length of each run of rows and the words that name a place in it."""
    return list(zip(accumulate(lengths, initial=0), places, strict=False))
