"""What `read_table` took a column to mean, which the frame's numbers and dates no longer show.

A model can then refuse a frame whose kilograms it would take for grams, or whose 3 April for 4 March.
"""

from collections.abc import Collection, Mapping

from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import option, quoted
from rosenblatt.io.cells import ColumnType

READ_AS = "read_as"
"""The key in a frame's `attrs` for each column's unit, or its order of day and month."""
ASSUMED = "assumed"
"""The key for those of them that a model might have read in another way."""

_FIRST = {"dmy": "day", "mdy": "month"}


def way_of(kind: ColumnType) -> str | None:
    """The unit or the order of day and month, if the type has one."""
    return kind.unit or kind.date_format


def attrs_for(types: Mapping[str, ColumnType], guessed_orders: Collection[str]) -> dict[str, dict[str, str]]:
    """For a frame that was read by these types. An order that the dates show, or that the user gave, is certain."""
    read_as = {name: way for name, kind in types.items() if (way := way_of(kind))}
    assumed = {name: way for name, way in read_as.items() if types[name].unit or name in guessed_orders}
    return {key: ways for key, ways in ((READ_AS, read_as), (ASSUMED, assumed)) if ways}


def check_read_alike(name: str, assumed: str, trained: str | None) -> None:
    """Raise if a frame's column was read in one way, and the training table's in another."""
    if trained in (None, assumed) or (assumed in _FIRST) != (trained in _FIRST):
        return
    if trained in _FIRST:
        raise DataError(
            f"The dates in {quoted(name)} can be read two ways. read_table put the {_FIRST[assumed]} first, and the "
            f"training table had the {_FIRST[trained]} first. Read them with {option('date_order', trained)}."
        )
    raise DataError(
        f"read_table read {quoted(name)} in {quoted(assumed)}, and the model learned it in {quoted(str(trained))}. "
        f"Convert the column, and then clear the frame's attrs."
    )
