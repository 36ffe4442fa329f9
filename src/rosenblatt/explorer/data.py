"""The tables that the explorer offers."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rosenblatt import datasets
from rosenblatt.core.arrays import Array, Floats, is_sparse, to_numpy
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import labels_spelt, listed, quoted, spelt
from rosenblatt.data.labels import encode_labels
from rosenblatt.io.files import Files, open_files
from rosenblatt.io.loading import load_table
from rosenblatt.io.options import Columns, Reading
from rosenblatt.io.table import Table
from rosenblatt.kernels.rows import as_dense
from rosenblatt.preprocessing import Choices, learn_encoding

MOST_CLASSES = 12
MOST_FEATURES = 2000
USER_TABLE_TITLE = "Your table"
_LARGEST_DRAWN = 1e30

# Each table's title, its function in `datasets` with the arguments, and what to try on it.
_BUILT_IN: dict[str, tuple[str, tuple[Any, ...], str]] = {
    "The line": ("line", ("train",), "Press Play. Then raise the rate past the stable limit, or shrink the batch."),
    "Clusters close by": ("clusters", (60, (3, 0), (1, 0), 14), "Press Play, and see each mistake turn the line."),
    "Clusters apart": ("clusters", (), "Click deep inside the other class to add a point. Is there still a line?"),
    "Clusters that overlap": ("clusters", (80, (1, 2), (0, 1), 3), "The line never settles. Keep the best weights."),
    "XOR": ("xor", (), "No line can solve XOR. Bend the boundary with units or a kernel, and see it solved."),
    "Circles": ("circles", (), "Bend the boundary. How few association units can close a ring?"),
    "Moons": ("moons", (), "A line gets most of the moons right. See what a kernel adds."),
    "Spiral": ("spiral", (), "Which unwinds the spiral in fewer epochs, units or a kernel?"),
    "Earthquakes, the slice (synthetic)": ("detector_slice", (), "A line parts these two features. Put kurtosis up."),
    "Earthquakes, all rows (synthetic)": ("detector", (), "Which two features leave the fewest mistakes?"),
}


class LessonTable(NamedTuple):
    """A table, with NaN for its empty cells. It needs `classes` to be classified, and `values` to be fitted."""

    X: Floats
    features: list[str]
    target: str
    classes: list[str] | None
    codes: Array | None
    values: Floats | None
    hint: str = "Choose the columns, and press Play. If learning is slow, standardise the inputs."
    recipe: str = ""
    """The call in `datasets` that makes it, if there is one."""
    first_pair: tuple[int, int] = (0, 1)
    row_name: Callable[[int], str] = "row {}".format
    """Words that find a row in the user's file or frame."""


def lesson_table(X: Any, names: Sequence[Any], y: Any, target: Any) -> LessonTable:
    """Check rows of numbers and their target, and make them a table that the explorer can offer."""
    if X.shape[1] > MOST_FEATURES:
        raise DataError(f"The explorer lists up to {MOST_FEATURES:,} features, and this table has {X.shape[1]:,}.")
    X = np.asarray(as_dense(X), dtype=np.float64)
    y = to_numpy(y).ravel()
    values = y.astype(np.float64) if y.dtype.kind in "iuf" else None
    if len(y) != len(X) or pd.isna(y).any():
        raise DataError("The target must have a value for each row. Try dropna().")
    _check_drawable(X)
    if values is not None:
        _check_drawable(values)
    classes, codes = _classes_of(y, values, target)
    filled = np.flatnonzero(~np.isnan(X).all(axis=0))
    if not len(filled):
        raise DataError("The table has no column of numbers besides the target.")
    features = [str(names[column]) for column in filled.tolist()]
    if len(set(features)) < len(features):
        features = [f"{place + 1}. {name}" for place, name in enumerate(features)]
    return LessonTable(
        X[:, filled], features, str(target), classes, codes, values, first_pair=(0, min(1, len(filled) - 1))
    )


def _check_drawable(numbers: Floats) -> None:
    if np.nanmax(np.abs(numbers), initial=0) > _LARGEST_DRAWN:
        raise DataError("The table holds infinity, or a number too large to draw.")


def _classes_of(y: Array, values: Floats | None, target: object) -> tuple[list[str] | None, Array | None]:
    """The classes' names and each row's class. Both are None for a target whose `values` can only be fitted."""
    has_fractions = values is not None and (values % 1).any()
    if 2 <= len(pd.unique(y)) <= MOST_CLASSES and not has_fractions:
        labels, codes = encode_labels(y)
        # A bare number or truth value does not read as the name of a class.
        return [label if isinstance(label, str) else f"{target} {spelt(label)}" for label in labels.tolist()], codes
    if values is None:
        raise DataError(f"The explorer takes a target of numbers, or of 2 to {MOST_CLASSES} classes.")
    return None, None


def own_table(data: Any, target: Any) -> LessonTable:
    """The user's table, from the arguments of `explore`."""
    if isinstance(data, str | os.PathLike):
        if data not in datasets.BUILT_IN:
            with open_files([os.fspath(data)], Reading()) as files:
                return read_own_table(files, Columns(target=target))[0]
        data = datasets.by_name(str(data))
    if isinstance(data, tuple) and target is None:
        data, target = data
    if hasattr(type(data), "to_pandas"):
        data = data.to_pandas()
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(to_numpy(data)).add_prefix("x")
    if target is None or (np.isscalar(target) and target not in frame):
        raise DataError(f"Name the target among the columns: {', '.join(map(repr, frame.columns[:20]))}.")
    if np.isscalar(target):
        name = target
        target = frame[name]
        frame = frame.drop(columns=[name])
    numbers = frame.select_dtypes(["number", "bool"], exclude="timedelta")
    rows = numbers.to_numpy(np.float64, na_value=np.nan)
    table = lesson_table(rows, numbers.columns, target, getattr(target, "name", None) or "target")
    index = frame.index
    if pd.api.types.is_integer_dtype(index) and index.is_unique:
        return table._replace(row_name=lambda row: f"row {index[row]}")
    # Any other index may hold people's names, which a saved notebook would pass on.
    return table._replace(row_name="the row at position {}".format)


def read_own_table(files: Files, columns: Columns) -> tuple[LessonTable, list[str]]:
    """The table in some files, and the reader's notes. Its target may be numbers or classes."""
    table = load_table(files, columns, regression=None)
    if is_sparse(table.X):
        return _in_the_files_words(table.X, table.index_names(), table), table.notes
    keep = tuple(table.types) if table.chosen else ()
    choices = Choices(table.declared.categorical, table.declared.text, keep=keep, types=table.types)
    # The encoding knows which columns only name the rows. Its numbers would not do, as it fills in empty cells.
    frame = table.X.select(list(learn_encoding(table.X, choices).columns)).to_pandas()
    numbers = [name for name in frame if table.types[name].kind in ("number", "boolean")]
    categories = [name for name in frame if name not in numbers and frame[name].nunique() <= MOST_CLASSES]
    frame = pd.concat([frame[numbers], *(_indicators(frame[name]) for name in categories)], axis=1)
    left_out = [quoted(name) for name in table.X.column_names if name not in numbers + categories]
    notes = list(table.notes)
    if left_out:
        notes.append(f"Left out {listed(left_out)}: the explorer draws quantities and small categories.")
    rows = frame.to_numpy(np.float64, na_value=np.nan)
    return _in_the_files_words(rows, frame.columns, table), notes


def _indicators(category: pd.Series) -> pd.DataFrame:
    """A column of 0s and 1s for each value. An empty cell is empty in all of them."""
    indicators = pd.get_dummies(category, prefix=category.name, prefix_sep=" = ", dtype=float)
    indicators.loc[category.isna()] = np.nan
    return indicators


def _in_the_files_words(X: Any, names: Sequence[Any], table: Table) -> LessonTable:
    """These features of a table, with its rows named by their lines, and TRUE spelt as it is there."""
    whole = not table.classes and np.abs(table.y).max() < 2**53 and not (table.y % 1).any()
    y = table.y.astype(np.int64) if whole else table.y
    with labels_spelt(table.spellings):
        offered = lesson_table(X, names, y, table.target)

    def row_name(row: int) -> str:
        file, _, line = table.places(np.array([row])).rpartition(", ")
        return f"{line} of {file}" if len({where for _, where in table.files}) > 1 else line

    return offered._replace(row_name=row_name)


@cache
def built_in() -> dict[str, LessonTable]:
    """The lessons' tables, and a few more to play with."""
    tables = {}
    for title, (name, arguments, hint) in _BUILT_IN.items():
        X, y = getattr(datasets, name)(*arguments)
        table = lesson_table(X, X.columns, y, y.name)
        tables[title] = table._replace(
            values=None if table.classes else table.values,
            classes=["noise", "earthquake"] if name.startswith("detector") else table.classes,
            first_pair=(0, 2) if name.startswith("detector") else table.first_pair,  # As the lesson starts.
            hint=hint,
            recipe=f"{name}({', '.join(map(repr, arguments))})",
        )
    return tables
