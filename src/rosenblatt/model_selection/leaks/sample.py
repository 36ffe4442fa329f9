"""The rows in which leaks are looked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, is_dask, is_sparse
from rosenblatt.core.errors import DataError
from rosenblatt.data.labels import as_column, encode_labels
from rosenblatt.data.lazy import count_rows
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.arrow import as_numpy, as_text, distinct, from_numpy, lengths
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.column import Column
from rosenblatt.io.frame import Frame, is_table, take_rows
from rosenblatt.io.plain import is_dated
from rosenblatt.model_selection.leaks.pairs import Measure


def sampled_share(n_rows: int) -> float:
    """The share of the rows to look at. If one row in forty has a copy, the sample then holds some twenty such pairs.

    >>> sampled_share(3000), sampled_share(1_000_000)
    (1, 0.03)
    """
    share: float = 30 / max(n_rows, 1) ** 0.5
    return 1 if share > 0.5 else share


def _projected(X: Any) -> Floats:
    """Two numbers that stand for each sparse row: random sums of its even and of its odd columns."""
    directions = np.random.default_rng(0).random((X.shape[1], 2))
    directions[::2, 1] = 0
    directions[1::2, 0] = 0
    return np.asarray(X @ directions)


@dataclass
class Sample:
    """Random rows of a table, in memory or in Dask. They are drawn when they are first needed.

    `sampled_rows` would not do: it never takes two neighbours from one run, and rows that belong together often are.
    """

    source: Any
    """All the rows: a `Frame`, a Dask collection or a matrix."""
    y: Any
    classifies: bool
    names: Sequence[str]
    """The columns to look at. A matrix has none."""
    types: Mapping[str, ColumnType]
    """How the model reads its features, if that is known."""
    thinned: Any = None
    """For a Dask frame, what `data.dask.sampling.thinned` gives, if that was made in an earlier pass."""
    _values: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, X: Any, y: Any, *, classifies: bool, types: Mapping[str, ColumnType]) -> "Sample":
        """A sample of all the columns."""
        if is_sparse(X):
            return cls(_projected(X), y, classifies, [], types)
        if not (isinstance(X, Frame) or is_table(X)):
            return cls(X, y, classifies, [], types)
        batches = batches_of(X)
        names = [name for name in batches.names if name in types or _is_readable(batches.schema, name)]
        return cls(batches.rows, y, classifies, names, types)

    @cached_property
    def n_all_rows(self) -> int:
        return count_rows(self.y)

    @property
    def share(self) -> float:
        return sampled_share(self.n_all_rows)

    @cached_property
    def _drawn(self) -> tuple[Any, Array]:
        """The rows, in the table's order, and their targets."""
        if is_dask(self.source):
            from rosenblatt.data.dask.sampling import thinned_rows

            rows, y = thinned_rows(self.source, self.y, self.share, self.thinned)
            return Frame(rows) if is_table(rows) else rows, y
        y = as_column(self.y)
        rows = self.source if isinstance(self.source, Frame | np.ndarray) else None
        if self.share == 1:
            return rows, y
        size = int(self.share * len(y))
        chosen = np.sort(np.random.default_rng(0).choice(len(y), size, replace=False, shuffle=False))
        return None if rows is None else take_rows(rows, chosen), y[chosen]

    @property
    def rows(self) -> Any:
        """A `Frame` or a matrix. Rows that are held in any other way are not looked at."""
        return self._drawn[0]

    @property
    def labels(self) -> Array:
        """The rows' targets, as they were given."""
        return self._drawn[1]

    @cached_property
    def targets(self) -> Array:
        """The rows' values, or their class numbers."""
        return encode_labels(self.labels)[1] if self.classifies else self.labels.astype(np.float64)

    @cached_property
    def target(self) -> Measure:
        return Measure(self.targets, None) if self.classifies else Measure.of(self.targets, ordered=True)

    @cached_property
    def bands(self) -> Array:
        """Each row's class number, or the fifth of the rows in which its target lies."""
        codes, ranks = self.target
        return codes if ranks is None else (5 * ranks // len(ranks)).astype(np.intp)

    @cached_property
    def shuffled(self) -> Array:
        """The rows' numbers in a random order, so that the table's own order can play no part."""
        return np.random.default_rng(0).permutation(len(self.labels))

    @cached_property
    def features(self) -> list[str]:
        """The columns that the model learns from."""
        return [name for name in self.names if name in self.types or not self.types]

    def kind(self, name: str) -> str:
        """A `ColumnType`'s kind."""
        if name in self.types:
            return self.types[name].kind
        if name in self.rows.number_kinds:
            return str(self.rows.number_kinds[name])
        return "date" if is_dated(self.rows[name].type) else "text"

    def values(self, name: str) -> Floats:
        """A number for each cell, with NaN for an empty one. Texts are numbered in a random order."""
        if name not in self._values:
            self._values[name] = self._read(name)
        return self._values[name]

    def _read(self, name: str) -> Floats:
        column = self.rows[name]
        kind: Any = self.kind(name)
        if kind != "text":
            if name in self.types:
                return self.types[name].numbers(column.chunks, name)
            return ColumnType(kind).numbers(ColumnType(kind).parse(column.chunks).cells, name)
        codes, distinct = column.distinct
        numbers = np.random.default_rng(0).permutation(len(distinct)).astype(np.float64)
        return np.asarray(np.where(_are_empty(column), np.nan, numbers).take(codes))

    def codes(self, name: str) -> Array:
        """Whole numbers that are equal where the cells are, with 0 for an empty cell."""
        if self.kind(name) == "text":
            column = self.rows[name]
            codes, levels = column.distinct
            return np.asarray(np.where(_are_empty(column), 0, np.arange(1, len(levels) + 1)).take(codes))
        values = self.values(name)
        return np.where(np.isnan(values), 0, distinct(from_numpy(values + 0.0))[1] + 1)  # Adding 0 unsigns a zero.

    def whole_column(self, name: str) -> Any:
        """A column's cells in all the table's rows."""
        return batches_of(self.source).column(name)

    def in_order_of(self, values: Array) -> Array:
        """The rows' numbers by rising value, with NaN last. Equal values come in a random order."""
        shuffled = values.take(self.shuffled)
        ranks = shuffled if values.dtype.kind in "iu" else np.unique(shuffled, return_inverse=True)[1]
        if ranks.max() < 2**16:  # NumPy then sorts by counting.
            return self.shuffled.take(ranks.astype(np.uint16).argsort(kind="stable"))
        n_rows = len(ranks)
        order = np.sort(ranks * np.int64(n_rows) + np.arange(n_rows)) % n_rows  # As a stable argsort, but quicker.
        return np.asarray(self.shuffled.take(order))


def _are_empty(column: Column) -> Array:
    """Which of a column's distinct values stand for an empty cell."""
    distinct = column.distinct[1]
    return np.asarray(lengths(as_text(distinct)) == 0) if column.holds_text else as_numpy(distinct.is_null())


def _is_readable(frame: Frame, name: str) -> bool:
    """A column that the model ignores may hold any Python objects."""
    try:
        return name in frame.number_kinds or frame[name] is not None
    except DataError:
        return False
