"""A file as a pandas frame."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from rosenblatt.core.keywords import passed_on
from rosenblatt.core.wording import counted, quoted
from rosenblatt.io.assumed import attrs_for
from rosenblatt.io.blocks import SAVED_INDEX
from rosenblatt.io.file_reader import FileReader
from rosenblatt.io.files import Files, open_files
from rosenblatt.io.layout import select
from rosenblatt.io.loading import columns_named, load
from rosenblatt.io.options import Columns, DateOrder, DecimalMark, FileFormat, FilePath, OneOrMore, split_options
from rosenblatt.io.sparse_table import load_sparse

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    path: FilePath | Iterable[FilePath],
    *,
    target: str | int | None = None,
    features: OneOrMore = (),
    ignore: OneOrMore = (),
    categorical: OneOrMore = (),
    text: OneOrMore = (),
    drop_missing: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    skip_rows: int = 0,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
    missing: OneOrMore = (),
    format: FileFormat | None = None,
) -> "pd.DataFrame":
    """Read a table into a pandas frame, as the commands read it.

    Parameters
    ----------
    path
        A file, a folder, a glob or a list of them: CSV, Excel, Parquet, Feather, JSON, SQLite, Stata, SPSS, SAS,
        ARFF or LIBSVM.
    target
        The column to predict. Rows that have no value for it are left out, and cells such as 02:08:51 are durations.
    features
        The columns to learn from. By default, all but the target.
    ignore
        Columns to leave out.
    categorical
        Columns to read as categories, such as codes that look like numbers.
    text
        Columns to read as free text, word by word.
    drop_missing
        Leave out the rows that have empty cells.
    sheet
        The Excel sheet, by name or by number from 1, or the SQLite table.
    encoding
        The text's encoding, such as "cp1252". By default UTF-8, or the one that a byte-order mark names.
    no_header
        The file has no header. Its columns are then called 1, 2, 3 and so on.
    skip_rows
        Pass over this many rows at the top, not counting the header.
    decimal
        The decimal mark, for numbers such as 1,234 that can be read two ways.
    date_order
        Whether the day or the month comes first, for dates such as 01/02/2024.
    missing
        Values that stand for an empty cell, such as -999.
    format
        The file's format, where neither its name nor its start shows it.

    Returns
    -------
    pandas.DataFrame
        The typed columns. What the commands would say of the table is in its `attrs["notes"]`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import rosenblatt as rb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "plots.csv")
    ...     _ = path.write_text("area;price\\n61,5;1.250,00 EUR\\n-999;990,00 EUR\\n")
    ...     rb.read_table(path, missing=-999)
       area  price
    0  61.5   1250
    1   NaN    990
    """
    reading, columns = split_options(passed_on(locals(), but=["path"]))
    paths = [path] if isinstance(path, str | os.PathLike) else path
    with open_files([os.fspath(each) for each in paths], reading) as files:
        return _sparse_frame(files) if files.sparse else _typed_frame(files, columns)


def _sparse_frame(files: Files) -> "pd.DataFrame":
    import pandas as pd

    table = load_sparse(files, regression=True)
    cells = {
        name: pd.arrays.SparseArray.from_spmatrix(table.X[:, [place]]) for place, name in enumerate(table.index_names())
    }
    frame = pd.DataFrame(cells).assign(label=table.y)
    frame.attrs["notes"] = table.notes
    return frame


def _typed_frame(files: Files, columns: Columns) -> "pd.DataFrame":
    sources = files.sources(columns_named(columns), columns.target)
    index = [name for name, reason in sources[0].aside.items() if reason == SAVED_INDEX]
    selection = select(sources, columns, index)
    target = selection.target
    if target:  # With no model to say whether it holds labels, it is typed as any column is.
        selection = selection._replace(target=None, features=[*selection.features, target])
    table = load(FileReader(files, sources, selection, measures=target), drop_missing=columns.drop_missing)

    cells = dict(zip(table.types, table.X.columns, strict=True))
    index = [name for name in index if name not in cells]
    cells |= {name: table.kept[name] for name in index}
    names = list(cells) if columns.features else [name for name in sources[0].names if name in cells]
    frame: pd.DataFrame = pa.table({name: _as_integers(cells[name]) for name in names}).to_pandas()
    if table.declared.categorical:
        frame = frame.astype(dict.fromkeys(table.declared.categorical, "category"))
    if index:
        frame = frame.set_index(index)
    if target:
        empty = frame[target].isna()
        if empty.any():
            frame = frame[~empty]
            table.notes.append(f"Left out {counted(empty.sum(), 'row')} with no value for {quoted(target)}.")
    frame.attrs = {"notes": table.notes, **attrs_for(table.types, table.guessed_orders)}
    return frame


def _as_integers(column: Any) -> Any:
    """The column as integers, if it holds only whole numbers, and none so large that a float may have rounded it."""
    if column.type == pa.float64() and not column.null_count:
        with suppress(pa.ArrowInvalid):
            integers = column.cast(pa.int64())
            integers.cast(pa.float64())  # Arrow refuses this past 2**53.
            return integers
    return column
