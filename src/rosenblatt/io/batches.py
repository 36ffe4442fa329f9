"""A table as batches of rows. Code that takes `Batches` need not know where the rows are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.io.frame import Frame, take_rows

Result = TypeVar("Result")


class Batches(ABC):
    """Rows with named columns. A function of a batch is given a `Frame`, whose columns are Arrow arrays.

    `batches_of`, in `io/any_frame.py`, makes one from any frame. Every function that is passed in must pickle.
    """

    schema: Frame
    """The columns' names and types. It may have no rows."""

    local: Frame | None
    """All the rows as one batch, if they are in memory. Only a fast path should need this."""

    @property
    def names(self) -> list[str]:
        return self.schema.names

    @property
    @abstractmethod
    def table(self) -> Any:
        """The rows as a frame of the kind that they came in."""

    @property
    def rows(self) -> Any:
        """The rows for a model to take. In memory, each column is then converted once, however often it is read."""
        return self.table if self.local is None else self.local

    @abstractmethod
    def map(self, function: Callable[[Frame], Result], n_jobs: int | None) -> list[Result]:
        """`function(batch)` for each batch, in order."""

    @abstractmethod
    def reduce(
        self,
        function: Callable[[Frame, Any, int | None], Result],
        merge: Callable[[Result, Result], Result],
        weights: Any,
        n_jobs: int | None,
    ) -> tuple[Result, list[int]]:
        """`function(batch, its weights, its threads)` for each batch, merged in order; and each batch's length."""

    @abstractmethod
    def to_array(
        self, function: Callable[[Frame, int | None], Any], n_jobs: int | None, lengths: Sequence[int] = ()
    ) -> Any:
        """The matrices that `function(batch, its threads)` gives, one below another. `lengths` come from `reduce`."""

    @abstractmethod
    def to_column(self, function: Callable[[Frame], Array], name: str) -> Any:
        """The floats that `function(batch)` gives, one for each row."""

    @abstractmethod
    def sample(self, count: int, n_jobs: int | None = None) -> Any:
        """At most `count` rows from all over the table, in memory. They are the same however the table is cut."""

    @abstractmethod
    def preview(self, n_jobs: int | None) -> Frame:
        """Runs of neighbouring rows, enough to tell what each column holds. Rows in memory all serve."""

    @abstractmethod
    def column(self, name: str) -> Any:
        """One column's cells, held as the rows are."""

    @abstractmethod
    def select(self, names: Sequence[str]) -> "Batches":
        """Only these columns, in this order."""

    def in_memory(self) -> "Batches":
        """The same rows, all read into memory."""
        return self

    def narrowed(self, names: Sequence[str]) -> "Batches":
        """At least these columns. Where other columns would cost time to read, they are gone."""
        return self

    @abstractmethod
    def rename(self, names: Sequence[str]) -> "Batches":
        """The same columns under other names."""

    @abstractmethod
    def filter(self, is_kept: Callable[[Frame], Array]) -> "Batches":
        """Only the rows for which `is_kept(batch)` is true."""

    @abstractmethod
    def transform(self, function: Callable[[Frame], pa.Table]) -> "Batches":
        """The same rows, with the columns that `function(batch)` gives."""


class LocalBatches(Batches):
    """A pandas, Polars or Arrow table in memory. It is one batch, and nothing is copied."""

    def __init__(self, table: Any) -> None:
        self.schema = Frame.of(table)
        self.local = self.schema

    @property
    def table(self) -> Any:
        return self.schema.table

    def map(self, function: Callable[[Frame], Result], n_jobs: int | None) -> list[Result]:
        return [function(self.schema)]

    def reduce(
        self,
        function: Callable[[Frame, Any, int | None], Result],
        merge: Callable[[Result, Result], Result],
        weights: Any,
        n_jobs: int | None,
    ) -> tuple[Result, list[int]]:
        return function(self.schema, weights, n_jobs), [len(self.schema)]

    def to_array(
        self, function: Callable[[Frame, int | None], Any], n_jobs: int | None, lengths: Sequence[int] = ()
    ) -> Any:
        return function(self.schema, n_jobs)

    def to_column(self, function: Callable[[Frame], Array], name: str) -> Array:
        return function(self.schema)

    def sample(self, count: int, n_jobs: int | None = None) -> Any:
        return take_rows(self.table, sampled_rows(len(self.schema), count))

    def preview(self, n_jobs: int | None) -> Frame:
        return self.schema

    def column(self, name: str) -> Any:
        return self.schema[name].chunks

    def select(self, names: Sequence[str]) -> "LocalBatches":
        return LocalBatches(self.schema.select(names))

    def rename(self, names: Sequence[str]) -> "LocalBatches":
        return LocalBatches(Frame(self.table, names))

    def filter(self, is_kept: Callable[[Frame], Array]) -> "LocalBatches":
        rows = np.flatnonzero(is_kept(self.schema))
        return LocalBatches(Frame(take_rows(self.table, rows), self.names))

    def transform(self, function: Callable[[Frame], pa.Table]) -> "LocalBatches":
        return LocalBatches(function(self.schema))
