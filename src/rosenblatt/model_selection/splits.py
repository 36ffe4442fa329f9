"""What a user asked of the folds, turned into the groups and times that a `Splitter` takes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, is_tensor, to_numpy
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import counted, listed, quoted
from rosenblatt.io.arrow import as_numpy, in_one_chunk
from rosenblatt.io.cells import ColumnType, first_cell
from rosenblatt.io.column import Column
from rosenblatt.io.frame import Frame, is_table
from rosenblatt.io.inference import infer_type


class NothingHeldOutError(DataError):
    """The table cannot be split so that one part is enough to train on."""


class Request(NamedTuple):
    """How to split. `groups` and `time` each map a name, for messages, to a value a row."""

    folds: int | None = None
    """None chooses by the table's size."""
    groups: Mapping[str, Any] | None = None
    """None takes any identifiers that repeat, or else any copied rows."""
    time: Mapping[str, Any] | None = None
    scratch: Path | None = None
    """A folder in which a Dask frame's features may be kept between passes."""
    is_automatic: bool = False
    """Whether the user left the split open, so that one which flatters may be replaced."""
    sample: Any = None
    """The `leaks.sample.Sample` in which to look for copies, if one is at hand."""


def as_cells(values: Any, name: str) -> Column:
    """A value a row, from a list, an array, a series or an Arrow column."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return Column(name, values)
    table = values.to_frame() if hasattr(values, "to_frame") else values
    if is_table(table):
        frame = Frame(table)
        return Column(name, frame[frame.names[0]].chunks)
    values = to_numpy(values) if is_tensor(values) else values
    return Frame.of_values({name: values.ravel() if isinstance(values, np.ndarray) else list(values)})[name]


def group_numbers(column: Column) -> Array:
    """Each row's group, from 0 up. A row whose cell is empty is a group of its own."""
    codes, distinct = column.distinct
    if column.holds_text:
        same, distinct = Column(column.name, ColumnType("text").read(distinct, column.name)).distinct
        codes = same.take(codes)
    empty = as_numpy(distinct.is_null(nan_is_null=True)).take(codes)
    codes = np.where(empty, len(distinct) + np.cumsum(empty), codes)
    without_gaps = np.cumsum(np.bincount(codes) > 0) - 1
    return np.asarray(without_gaps.take(codes))


def linked_groups(columns: Mapping[str, Array], count: int) -> tuple[list[str], Array]:
    """Groups that keep together the rows of several identifiers, finest first, as far as that leaves `count` folds."""
    first, *others = sorted(columns, key=lambda name: -int(columns[name].max()))
    names = [first]
    groups = columns[first]
    for name in others:
        from scipy.sparse import coo_array, csgraph

        other = columns[name] + groups.max() + 1
        n_nodes = other.max() + 1  # The groups of both columns are a graph's nodes, and each row links two.
        links = coo_array((np.ones(len(groups), bool), (groups, other)), shape=(n_nodes, n_nodes))
        merged = csgraph.connected_components(links, directed=False)[1].take(groups)
        if np.bincount(merged).max() <= len(merged) / count:
            names = [*names, name]
            groups = merged
    return names, groups


def time_values(column: Column) -> Array:
    """Dates or numbers as numbers in the same order, with NaN for an empty cell."""
    kind = infer_type(column.chunks, column.name)
    if kind.zones:  # Clocks differ, and are put back.
        kind = replace(kind, zones=("UTC",))
    if kind.kind != "date":  # Months such as 01 and 02 look like codes, and are numbers here.
        kind = ColumnType("number", kind.decimal)
    cells, broken, _ = kind.parse(column.chunks)
    if cell := first_cell(column.chunks, broken, str):
        raise DataError(
            f"{quoted(column.name)} cannot put the rows in order of time: {quoted(cell.text)} is no number or date."
        )
    numbers = in_one_chunk(cells).view(pa.int64()) if kind.kind == "date" else cells
    return as_numpy(numbers.cast(pa.float64(), safe=False), np.nan)


def group_note(names: list[str], n_groups: int | None = None) -> str:
    """Tells the user which columns grouped the rows."""
    what = f"each {listed(map(quoted, names))}" if names != ["groups"] else "each group"
    count = f" ({counted(n_groups, 'group')})" if n_groups else ""
    return f"Folds keep the rows of {what} together{count}, so the held-out scores are for new ones."


def copies_note(n_different: int | None, n_rows: int) -> str:
    """Tells the user that copies were kept together."""
    reason = f", since only {n_different:,} of the {n_rows:,} rows differ" if n_different else ""
    return f"Folds keep copies of a row together{reason}."


def time_note(name: str, n_unknown: int = 0) -> str:
    """Tells the user which column put the rows in order."""
    unknown = f" That leaves out {counted(n_unknown, 'row')} with no time." if n_unknown else ""
    return f"Held-out rows were predicted from earlier rows only, in order of {quoted(name)}.{unknown}"
