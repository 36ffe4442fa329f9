"""One column of a table. It keeps each form in which it has been read, for loading, checks and encoders to share."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import pyarrow as pa

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.io.arrow import as_numpy, as_text, from_numpy, in_one_chunk, some_cells, without
from rosenblatt.io.dtypes import is_period

Form = TypeVar("Form")

_TEXT_TYPES = {pa.string().id, pa.large_string().id, pa.string_view().id}


class Column:
    """A column's cells, as the table holds them."""

    def __init__(self, name: str, cells: Any) -> None:
        self.name = name
        self.type = cells.type
        self.is_categorical = isinstance(self.type, pa.DictionaryType)
        """Whether the table itself says so."""
        self.holds_text = (self.type.value_type if self.is_categorical else self.type).id in _TEXT_TYPES
        self._cells = cells
        self.readings: dict[Any, Any] = {}
        """The forms in which it has been read."""

    def __len__(self) -> int:
        return len(self._cells)

    @property
    def chunks(self) -> Any:
        """An Arrow array, which may be in several chunks."""
        return self._cells

    @cached_property
    def distinct(self) -> tuple[Array, Any]:
        """Each cell's place among the distinct values, and those. The last of them is null. Some may be in no cell."""
        cells = self._cells
        if is_period(self.type) or pa.types.is_nested(self.type):  # Arrow cannot compare those.
            cells = without(as_text(cells), as_numpy(cells.is_null()))
        encoded = in_one_chunk(cells.dictionary_encode())
        values = encoded.dictionary
        codes = encoded.indices.cast(pa.int32()) if self.is_categorical else encoded.indices
        return as_numpy(codes, len(values)), pa.concat_arrays([values, pa.nulls(1, values.type)])

    def reading(self, key: Hashable, read: Callable[[], Form]) -> Form:
        """What `read` makes of the column, which is kept under this key."""
        if key not in self.readings:
            self.readings[key] = read()
        form: Form = self.readings[key]
        return form

    def take(self, rows: Integers) -> "Column":
        """Some of the cells, by position."""
        return Column(self.name, self._cells.take(from_numpy(rows)))

    def sample(self, count: int) -> "Column":
        """At most `count` cells, from all over it."""
        return self if len(self) <= count else Column(self.name, some_cells(self._cells, count))


class RepeatingColumn(Column):
    """Cells that each repeat one of a few `levels`, which alone need converting and comparing."""

    def __init__(self, levels: Column, places: Array) -> None:
        super().__init__(levels.name, levels.chunks)
        self._levels = levels
        self._places = places

    def __len__(self) -> int:
        return len(self._places)

    @cached_property
    def chunks(self) -> Any:
        return self._levels.take(self._places).chunks

    @cached_property
    def distinct(self) -> tuple[Array, Any]:
        codes, values = self._levels.distinct
        are_in_order = codes.tolist() == list(range(len(codes)))
        return self._places if are_in_order else codes.take(self._places), values

    def take(self, rows: Integers) -> Column:
        return RepeatingColumn(self._levels, self._places.take(rows))

    def sample(self, count: int) -> Column:
        return self if len(self) <= count else self.take(sampled_rows(len(self), count))
