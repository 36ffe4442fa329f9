"""A frame as a `Table`, by the options that a file takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.arrays import Array, is_dask
from rosenblatt.data.labels import as_column
from rosenblatt.errors import DataError, SettingError
from rosenblatt.features.frames import Frame
from rosenblatt.holdout.fitting import column_of, names_in
from rosenblatt.holdout.splits import take_rows
from rosenblatt.tables.arrow import as_numpy, as_text, from_numpy, lengths
from rosenblatt.tables.blocks import Source
from rosenblatt.tables.cells import ColumnType, infer_type
from rosenblatt.tables.facts import Cell
from rosenblatt.tables.header import NameIndex
from rosenblatt.tables.labels import MOST_CLASSES, check_labels
from rosenblatt.tables.layout import select
from rosenblatt.tables.options import Columns, Reading
from rosenblatt.tables.table import Table
from rosenblatt.wording import counted, listed, option, quoted


def table_of_frame(
    data: Any, columns: Columns, reading: Reading, keep: Sequence[str], *, regression: bool, training: bool = True
) -> Table:
    """Names match as a file's do. Rows are numbered by position, from 0."""
    header, names = Source(), names_in(data)
    header.names, header.label = names, "The frame"
    if columns.target is None:
        known_names = NameIndex(names, header.label).columns()
        raise SettingError(f"Name the column to predict, with {option('target')}. {known_names}")
    selected = select([header], columns, keep)
    target, categorical, text = str(selected.target), selected.categorical, selected.text
    if not (used := selected.features):
        raise DataError("The frame has no column to learn from.")
    types = {} if not training or reading == Reading() else _types(data, used, {*categorical, *text}, reading)
    notes = list(selected.notes)
    if is_dask(data):
        needed = [data.columns[names.index(name)] for name in [target, *used * columns.drop_missing]]
        data = data.dropna(subset=needed)
        y, lines = column_of(data, target), np.empty(0, np.int64)
    else:
        frame = Frame(data)
        y, known = _target(frame, target, reading, regression=regression)
        if not known.all():
            notes.append(f"Left out {counted(np.sum(~known), 'row')} with no value for {quoted(target)}.")
        if columns.drop_missing:
            known = _complete(frame, used, types, known, notes)
        if not len(lines := np.flatnonzero(known)):
            raise DataError(" ".join(["The frame has no rows to learn from.", *notes]))
        if not known.all():
            data, y = take_rows(data, lines), y[lines]
    places, kept = {name: place for place, name in enumerate(names)}, selected.kept
    if hasattr(data, "iloc"):
        X = data.iloc[:, [places[name] for name in used]]
    else:
        X = pa.table({name: own[name].chunks for own in [Frame(data)] for name in used})
    table = Table(X, y, None, "the frame", notes, {"target": target}, types, categorical, text, n_rows=len(y))
    cells = {name: column_of(data, own) for name, own in kept.items()}
    return replace(table, chosen=bool(columns.features), kept=cells, names=kept, lines=lines, files=[(0, "row")])


def _types(data: Any, used: list[str], texts: set[str], reading: Reading) -> dict[str, ColumnType]:
    """The types of a frame's columns, where some values stand for empty cells or the decimal mark is named."""
    frame, types = Frame(data._meta if is_dask(data) else data), {}
    for name in used:
        types[name] = ColumnType("number", reading.decimal, reading.missing)
        _, broken, _ = types[name].parse(cells := frame[name].chunks)
        declared = name in texts or frame[name].is_categorical
        if declared or (broken is not None and broken.any()):
            types[name] = ColumnType(infer_type(cells, name, as_text=declared).kind, missing=reading.missing)
    return types


def _target(frame: Frame, name: str, reading: Reading, *, regression: bool) -> tuple[Array, Array]:
    """Each row's value or label, of the frame's own type, and whether it has one."""
    column = frame[name]
    if regression:
        values = as_numpy(ColumnType("number", reading.decimal, reading.missing).read(column.chunks, name), np.nan)
        return values, ~np.isnan(values)
    codes, distinct = column.distinct[0].astype(np.intp), column.distinct[1]
    texts = ColumnType("text", missing=reading.missing).read(distinct, name)
    known = (lengths(as_text(texts)) > 0) & (np.bincount(codes, minlength=len(distinct)) > 0)
    if not known.any():
        return codes, known.take(codes)
    labels, texts = (cells.filter(from_numpy(known)) for cells in (distinct, texts))
    if len(cells := {text: Cell("in the frame", text) for text in texts[: MOST_CLASSES + 1].to_pylist()}) > 1:
        check_labels(f"The column {quoted(name)}", cells, len(codes))
    return as_column(labels.to_pylist()).take((np.cumsum(known) - 1).clip(0)).take(codes), known.take(codes)


def _complete(frame: Frame, used: list[str], types: dict[str, ColumnType], known: Array, notes: list[str]) -> Array:
    """Which of the `known` rows have no empty cell."""
    kinds = {name: types.get(name) or infer_type(frame[name].chunks, name) for name in used}
    gaps = {name: known & as_numpy(kind.read(frame[name].chunks, name).is_null()) for name, kind in kinds.items()}
    if (lost := np.any(list(gaps.values()), axis=0)).any():
        costs = listed(f"{gap.sum():,} in {quoted(name)}" for name, gap in gaps.items() if gap.any())
        notes.append(f"Left out {counted(lost.sum(), 'row')} with empty cells: {costs}.")
    return np.asarray(known & ~lost)
