"""A file as a pandas frame."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from typing import TYPE_CHECKING, Any, get_args

import pyarrow as pa

from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import counted, listed, option, quoted
from rosenblatt.io.blocks import SAVED_INDEX
from rosenblatt.io.files import open_files
from rosenblatt.io.layout import select
from rosenblatt.io.loading import Loader, load_sparse
from rosenblatt.io.options import Columns, Reading
from rosenblatt.io.surveying import IN_MEMORY

if TYPE_CHECKING:
    import pandas as pd

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read_table(path: Paths, **options: Any) -> "pd.DataFrame":
    """A file, a folder, a glob or a list of them, read as the commands read it.

    The options are the commands' own: `sheet`, `encoding`, `no_header`, `decimal`, `date_order`, `missing`, `format`,
    `target`, `features`, `ignore`, `categorical`, `text` and `drop_missing`. What the commands would say of the table
    is in the frame's `attrs["notes"]`.
    """
    import pandas as pd

    reading, columns = split_options(options)
    paths = [path] if isinstance(path, str | os.PathLike) else path
    with open_files([os.fspath(each) for each in paths], reading) as files:
        if files.sparse:
            table = load_sparse(files, regression=True)
            cells = {name: table.X[:, [place]] for place, name in enumerate(table.index_names())}
            frame = pd.DataFrame({name: pd.arrays.SparseArray.from_spmatrix(own) for name, own in cells.items()})
            frame = frame.assign(label=table.y)
            frame.attrs["notes"] = table.notes
            return frame
        sources = files.sources([*filter(None, [columns.target]), *columns.features, *columns.ignore])
        index = [name for name, reason in sources[0].aside.items() if reason == SAVED_INDEX]
        selected = select(sources, columns, index)
        if target := selected.target:  # With no model to say whether it holds labels, it is typed as any column is.
            selected = selected._replace(target=None, features=[*selected.features, target])
        table = Loader(files, sources, selected, False, IN_MEMORY, None).load({}, drop_missing=columns.drop_missing)
    cells = dict(zip(table.types, table.X.columns, strict=True))
    index = [name for name in index if name not in cells]
    cells |= {name: table.kept[name] for name in index}
    names = list(cells) if columns.features else [name for name in sources[0].names if name in cells]
    frame = pa.table({name: _as_integers(cells[name]) for name in names}).to_pandas()
    frame = frame.astype(dict.fromkeys(table.categorical, "category")) if table.categorical else frame
    frame = frame.set_index(index) if index else frame
    if target and (empty := frame[target].isna()).any():
        frame = frame[~empty]
        table.notes.append(f"Left out {counted(empty.sum(), 'row')} with no value for {quoted(target)}.")
    frame.attrs["notes"] = table.notes
    return frame


def _as_integers(column: Any) -> Any:
    """If it holds only whole numbers, and none so large that a float may have rounded it."""
    if column.type == pa.float64() and not column.null_count:
        with suppress(pa.ArrowInvalid):
            integers = column.cast(pa.int64())
            integers.cast(pa.float64())  # Arrow refuses this past 2**53.
            return integers
    return column


def split_options(options: dict[str, Any]) -> tuple[Reading, Columns]:
    """From a caller's keywords. One name or value may stand for a list of one, and a number for its text."""
    known = {field.name: field for kind in (Reading, Columns) for field in fields(kind)}
    given: dict[str, Any] = {}
    for name, value in options.items():
        if name not in known:
            raise SettingError(f"{name} is no option for reading a table. They are {listed(known, 20)}.")
        choices = [choice for kind in get_args(known[name].type) for choice in get_args(kind)]
        if value is None:
            continue
        if choices and value not in choices:
            raise SettingError(f"{option(name)} must be one of {listed(map(repr, choices))}, not {value!r}.")
        if known[name].default == ():
            value = tuple(map(str, [value] if isinstance(value, str) or not isinstance(value, Iterable) else value))
        given[name] = str(value) if known[name].default is None else value
    reading = {field.name: given.pop(field.name) for field in fields(Reading) if field.name in given}
    return Reading(**reading), Columns(**given)
