"""A table of typed columns, and what a model remembers of how it was read."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec
import numpy as np

from rosenblatt.core.arrays import Integers, is_dask
from rosenblatt.core.errors import ModelFileError
from rosenblatt.core.wording import listed
from rosenblatt.io.cells import ColumnType


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """A model's `context_["table"]`. How each feature's cells were read is in the model's encoding."""

    target: str | None = None
    labels: tuple[str, ...] = ()
    """The classes as the file spelt them, where that is not as Python does."""
    decimal: Literal[".", ","] | None = None
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    numbered: int = 0
    """How many columns the file had, if it had no header."""
    sheet: str | None = None
    first_index: int | None = None
    """Whether a LIBSVM file counted from 0 or from 1."""

    @classmethod
    def of(cls, model: Any) -> "Origin":
        try:
            return msgspec.convert(model.context_.get("table", {}), cls)
        except msgspec.ValidationError as error:
            raise ModelFileError(f"The model file's account of its table is damaged: {error}.") from None


@dataclass
class Table:
    """`X` is an Arrow table, a sparse matrix or, out of core, a Dask frame. `y` holds values or real labels."""

    X: Any
    y: Any
    classes: list[Any] | None
    label: str
    notes: list[str] = field(default_factory=list)
    origin: dict[str, Any] = field(default_factory=dict)
    """An `Origin`, as JSON values."""
    types: dict[str, ColumnType] = field(default_factory=dict)
    categorical: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    chosen: bool = False
    """Whether the user has named the features, so that none may be left out."""
    kept: dict[str, Any] = field(default_factory=dict)
    """Further columns that were asked for. `names` has the file's own name for each."""
    names: dict[str, str] = field(default_factory=dict)
    lines: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    """Each row's line in its file. A table that is not in memory has none."""
    files: list[tuple[int, str]] = field(default_factory=list)
    """The first row of each run of rows from one file, and how to name their places."""
    n_rows: int = 0

    def __post_init__(self) -> None:
        self.n_rows = self.n_rows or self.X.shape[0]

    @property
    def in_memory(self) -> bool:
        return not is_dask(self.X)

    @property
    def target(self) -> str:
        return str(self.origin.get("target", "label"))

    def index_names(self) -> list[str]:
        """A LIBSVM file's features go by their indices."""
        return [str(self.origin.get("first_index", 0) + place) for place in range(self.X.shape[1])]

    def sample(self, count: int) -> "Table":
        """At most `count` rows from all over a table that is not in memory."""
        from rosenblatt.data.dask.sampling import sample_of

        X, y = sample_of(self.X, self.y, count=count)
        return replace(self, X=X, y=np.asarray(y), kept={}, n_rows=len(y))

    def places(self, rows: Integers, most: int = 70) -> str:
        """Where some rows are, as in "a.csv, lines 3, 8 and 9"."""
        by_file: dict[str, list[int]] = {}
        starts = [start for start, _ in self.files]
        for row, run in zip(rows, np.searchsorted(starts, rows, side="right") - 1, strict=True):
            by_file.setdefault(self.files[run][1], []).append(int(self.lines[row]))
        return "; ".join(f"{where}{'s' * (len(at) > 1)} {listed(at, most)}" for where, at in by_file.items())
