"""The one road from files or a frame to a `Table`: survey the rows, choose each column's type, and keep some rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.wording import option
from rosenblatt.io.batches import Batches
from rosenblatt.io.blocks import Source
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.file_reader import FileReader
from rosenblatt.io.files import Files
from rosenblatt.io.findings import (
    Findings,
    dropped_row_notes,
    empty_column_notes,
    is_order_guessed,
    label_notes,
    row_notes,
)
from rosenblatt.io.frame_reader import FrameReader
from rosenblatt.io.header import NameIndex
from rosenblatt.io.layout import select
from rosenblatt.io.options import Columns, Reading
from rosenblatt.io.reader import TableReader
from rosenblatt.io.sparse_table import load_sparse
from rosenblatt.io.surveying import IN_MEMORY, Budget
from rosenblatt.io.table import Origin, Table

TargetGuess = Callable[[Any, bool], bool]
"""Tells whether a target is a quantity, from its first cells and whether the table declares it categorical."""


def load_table(
    files: Files,
    columns: Columns,
    *,
    regression: bool | TargetGuess | None,
    keep: Sequence[str] = (),
    budget: Budget = IN_MEMORY,
    n_jobs: int | None = None,
    show_progress: bool = False,
) -> Table:
    """Read files for training. Rows that exceed the `budget` stay on disk, behind a Dask frame.

    With no word on `regression`, the target is read as numbers if it can be. The columns to `keep` are read too,
    whether they are features or not.
    """
    if columns.target and not callable(regression):
        kinds = {True: "number", False: "text", None: "either"}
        files.usual_kinds.setdefault(columns.target, kinds[regression])
    if regression is None:
        try:
            return load_table(files, columns, regression=True, keep=keep, budget=budget, n_jobs=n_jobs)
        except DataError:
            regression = False
    if files.sparse:
        if replace(columns, target=None, drop_missing=False) != Columns() or keep:
            raise SettingError("A LIBSVM file has no column names, so no setting can name a column.")
        return load_sparse(files, regression=regression is True)
    sources = files.sources(columns_named(columns), columns.target)
    if not columns.target:
        raise _no_target_error(sources[0])
    selection = select(sources, columns, keep)
    if callable(regression):
        regression = _guessed(regression, sources[0], selection.target or "")
    reader = FileReader(
        files, sources, selection, classifies=not regression, budget=budget, n_jobs=n_jobs, show_progress=show_progress
    )
    return load(reader, drop_missing=columns.drop_missing)


def _guessed(guess: TargetGuess, source: Source, target: str) -> bool:
    place = source.names.index(target)
    for piece in source.pieces():
        return guess(source.read(piece, [place]).columns[place], target in source.nominal)
    return False


def load_frame(
    batches: Batches,
    columns: Columns,
    reading: Reading,
    *,
    regression: bool | TargetGuess,
    keep: Sequence[str] = (),
    trained_on: Origin | None = None,
    classes: Sequence[Any] = (),
    n_jobs: int | None = None,
) -> Table:
    """Read a frame by the options that a file takes, for the rows and notes that the file would give.

    To score a model on it, pass the table that the model was `trained_on`, and its `classes`.
    """
    header = Source()
    header.names = batches.names
    header.label = FrameReader.subject
    if columns.target is None:
        raise _no_target_error(header)
    selection = select([header], columns, keep)
    if callable(regression):
        target = selection.target or ""
        column = batches.select([target]).preview(n_jobs)[target]
        regression = regression(column.chunks, column.is_categorical)
    reader = FrameReader(
        batches,
        selection,
        reading,
        classifies=not regression,
        trained_on=trained_on,
        classes=classes,
        drop_missing=columns.drop_missing,
        n_jobs=n_jobs,
    )
    return load(reader, training=trained_on is None, drop_missing=columns.drop_missing)


def load(reader: TableReader, *, training: bool = True, drop_missing: bool = False) -> Table:
    """The table that a reader gives. Unless it is for `training`, it is for a model to be scored on."""
    selection = reader.selection
    notes = [*reader.notes, *selection.notes]

    findings = reader.survey()
    notes += row_notes(findings, selection.target or "", reader.reading.missing if training else ())
    if not findings.n_rows:
        raise reader.no_rows_error(findings, notes)
    if training:
        notes += label_notes(findings.labels, selection.target or "")

    types = _choose_types(reader, findings, notes)
    dates = [name for name, kind in types.items() if kind.kind == "date"]
    guessed_orders = [name for name in dates if is_order_guessed(findings.facts[name], types[name], reader.reading)]
    empty = reader.use_types(types, findings)
    features = _without_empty(reader, selection.features, empty, notes)

    if drop_missing:
        features, findings = _drop_incomplete_rows(reader, features, findings, notes)

    rows = reader.kept_rows(findings)
    return Table(
        rows=rows.columns.select(features).rows,
        y=rows.y,
        classes=rows.classes,
        label=reader.label,
        notes=notes,
        origin=dict(msgspec.to_builtins(rows.origin)) if rows.origin else {},
        types={name: types[name] for name in features if name in types},
        guessed_orders=guessed_orders,
        declared=selection.declared.among(features),
        chosen=selection.chosen,
        columns=rows.columns,
        names=selection.kept,
        lines=rows.lines,
        files=rows.files,
        n_rows=findings.n_rows,
    )


def columns_named(columns: Columns) -> list[str]:
    """The names by which a file's header is told from the lines above it."""
    target = [columns.target] if columns.target else []
    return [*target, *columns.features, *columns.ignore]


def _no_target_error(header: Source) -> SettingError:
    known_names = NameIndex(header.names, header.label).columns()
    return SettingError(f"Name the column to predict, with {option('target')}. {known_names}")


def _choose_types(reader: TableReader, findings: Findings, notes: list[str]) -> dict[str, ColumnType]:
    types = dict(reader.known_types)
    for name in reader.untyped:
        column_type, type_notes = reader.column_type(name, findings.facts[name])
        notes += type_notes
        if column_type is not None:
            types[name] = column_type
    return types


def _without_empty(reader: TableReader, features: list[str], empty: list[str], notes: list[str]) -> list[str]:
    """The features that are not empty. Raises if that leaves none."""
    notes += empty_column_notes(empty)
    left_out = set(empty)
    features = [name for name in features if name not in left_out]
    if not features:
        raise DataError(" ".join([f"{reader.subject} has no column to learn from.", *notes]))
    return features


def _drop_incomplete_rows(
    reader: TableReader, features: list[str], surveyed: Findings, notes: list[str]
) -> tuple[list[str], Findings]:
    """The features and the rows that remain. A column that is wholly empty is left out instead of every row."""
    n_rows = surveyed.n_rows
    complete = reader.keep_complete_rows(features)
    if empty := [name for name in features if complete.gaps[name] == n_rows]:
        features = _without_empty(reader, features, empty, notes)
        complete = reader.keep_complete_rows(features)
    notes += dropped_row_notes(reader.label, complete.gaps, n_rows, complete.n_rows)
    # Only the survey knows the line on which each label first came.
    complete.labels = {text: surveyed.labels.get(text, cell) for text, cell in complete.labels.items()}
    return features, complete
