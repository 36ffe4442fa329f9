"""A frame as a `Table`, by the options that a file takes, and with the rows and notes that the file would give."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import is_dask
from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.wording import option, quoted
from rosenblatt.io.blocks import Source
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.findings import dropped_row_notes, empty_column_notes, row_notes, type_and_notes
from rosenblatt.io.header import NameIndex
from rosenblatt.io.labels import check_labels
from rosenblatt.io.layout import ColumnSelection, select
from rosenblatt.io.numbers import Notation
from rosenblatt.io.options import Columns, Reading
from rosenblatt.io.pieces import Findings
from rosenblatt.io.plain import is_dated
from rosenblatt.io.table import Origin, Table
from rosenblatt.model_selection.fitting import column_of, names_in
from rosenblatt.model_selection.splits import take_rows
from rosenblatt.preprocessing.frames import Frame
from rosenblatt.workflow.frame_parts import FrameSurvey, RowCounts

Result = TypeVar("Result")


def table_of_frame(
    data: Any,
    columns: Columns,
    reading: Reading,
    keep: Sequence[str],
    *,
    regression: bool,
    training: bool = True,
    n_jobs: int | None = None,
) -> Table:
    """Names match as a file's do. Rows are numbered by position, from 0."""
    selected = _selection(data, columns, keep)
    target = str(selected.target)
    if is_dask(data):  # Dask cannot see which columns a function of a part reads, and would load them all.
        data = _columns_of(data, list(dict.fromkeys([*selected.features, *selected.kept.values(), target])))
    loader = _FrameLoader(data, selected, FrameSurvey(target, regression, reading, {}), n_jobs)
    loader.survey_columns(training=training, drop_missing=columns.drop_missing)
    if columns.drop_missing:
        loader.drop_incomplete_rows()
    if training and len(loader.tally.labels) > 1:
        check_labels(f"The column {quoted(target)}", loader.tally.labels, loader.tally.n_rows)
    return replace(loader.table(), chosen=bool(columns.features))


def read_as_told(X: Any, types: Mapping[str, ColumnType], reading: Reading) -> Any:
    """A frame with a model's columns read by these `types`, and by what the user says of them now."""
    if is_dask(X):
        read = partial(_read_part, types, reading)
        return X.map_partitions(read, meta=read(X._meta), enforce_metadata=False)
    frame = Frame(X)
    notation = Notation(reading.decimal, told=bool(reading.decimal))
    columns = {}
    for name in (name for name in frame.names if name in types):
        kind = types[name]
        columns[name] = frame[name].chunks
        if is_dated(columns[name].type):
            continue
        order = reading.date_order or kind.date_format
        kind = msgspec.structs.replace(kind, missing=(*kind.missing, *reading.missing), date_format=order)
        columns[name] = kind.read(columns[name], name, notation)
    return pa.table(columns)


def _read_part(types: Mapping[str, ColumnType], reading: Reading, part: Any) -> Any:
    return read_as_told(part, types, reading).to_pandas(use_threads=False).set_axis(part.index)


def _selection(data: Any, columns: Columns, keep: Sequence[str]) -> ColumnSelection:
    header = Source()
    header.names = names_in(data)
    header.label = "The frame"
    if columns.target is None:
        known_names = NameIndex(header.names, header.label).columns()
        raise SettingError(f"Name the column to predict, with {option('target')}. {known_names}")
    selected = select([header], columns, keep)
    if not selected.features:
        raise DataError("The frame has no column to learn from.")
    return selected


class _FrameLoader:
    """Each step is one pass over the parts."""

    def __init__(self, data: Any, selected: ColumnSelection, survey: FrameSurvey, n_jobs: int | None) -> None:
        self.data = data
        self.selected = selected
        self.survey = survey
        self.n_jobs = n_jobs
        self.frame = Frame(data._meta if is_dask(data) else data)
        self.used = list(selected.features)
        self.notes = list(selected.notes)
        self.tally = RowCounts(0, {}, {})
        self.n_left_out = 0

    def survey_columns(self, *, training: bool, drop_missing: bool) -> None:
        """Count the rows that have a target and, for training, type the columns that the frame leaves open."""
        reading = self.survey.reading
        # Numbers need no look, unless some of them stand for empty cells or an empty column would cost every row.
        every_column = drop_missing or reading != Reading()
        names = [name for name in self.used if training and (every_column or name not in self.frame.number_kinds)]
        declared = {*self.selected.categorical, *self.selected.text}
        texts = [name for name in names if name in declared or self.frame[name].is_categorical]
        types = dict.fromkeys(texts, ColumnType("text", missing=reading.missing))
        names = [name for name in names if every_column or name not in types]
        parts = self._each_part(partial(self.survey._replace(types=types).findings, names=names))
        found = Findings()
        for own, _ in parts:
            found.add(own)
        self.tally = _merged([tally for _, tally in parts])
        self.n_left_out = found.without_target
        self.notes += row_notes(found, self.survey.target, reading.missing if training else ())
        if not self.tally.n_rows:
            raise DataError(" ".join(["The frame has no rows to learn from.", *self.notes]))
        for name in names:
            facts = found.facts[name]
            if name in types:
                continue
            if facts.counts["number"] or facts.counts["text"]:
                with suppress(DataError):  # The encoders name the broken cell, unless the model ignores its column.
                    kind, notes = type_and_notes(facts, name, reading)
                    if kind.kind == "number":
                        kind = msgspec.structs.replace(kind, decimal=kind.decimal or reading.decimal)
                    types[name] = kind
                    self.notes += notes
            elif self.frame[name].holds_text or facts.counts["missing"]:  # Nothing but words for an empty cell.
                types[name] = ColumnType("number", missing=reading.missing)
        self.survey = self.survey._replace(types=types)

    def drop_incomplete_rows(self) -> None:
        """A column that is wholly empty is left out instead of every row."""
        n_rows = self.tally.n_rows
        while True:
            self.survey = self.survey._replace(needed=self.used)
            self.tally = _merged(self._each_part(self.survey.tally))
            if not (empty := [name for name in self.used if self.tally.gaps[name] == n_rows]):
                break
            self.notes += empty_column_notes(empty)
            self.used = [name for name in self.used if name not in empty]
        if not self.used:
            raise DataError(" ".join(["The frame has no column to learn from.", *self.notes]))
        self.notes += dropped_row_notes("the frame", self.tally.gaps, n_rows, self.tally.n_rows)
        self.n_left_out += n_rows - self.tally.n_rows

    def table(self) -> Table:
        data, y, lines = self._lazy_rows() if is_dask(self.data) else self._rows()
        reading = self.survey.reading
        origin = Origin(self.survey.target, decimal=reading.decimal, missing=reading.missing)
        return Table(
            _columns_of(data, self.used),
            y,
            None,
            "the frame",
            self.notes,
            dict(msgspec.to_builtins(origin)),
            {name: self.survey.types[name] for name in self.used if name in self.survey.types},
            tuple(name for name in self.selected.categorical if name in self.used),
            tuple(name for name in self.selected.text if name in self.used),
            kept={given: column_of(data, name) for given, name in self.selected.kept.items()},
            names=self.selected.kept,
            lines=lines,
            files=[(0, "row")],
            n_rows=self.tally.n_rows,
        )

    def _rows(self) -> tuple[Any, Any, Any]:
        """The rows that are kept, their targets, and their numbers."""
        y = self.survey.targets(self.frame)
        if not self.n_left_out:
            return self.data, y, np.arange(len(y))
        rows = np.flatnonzero(self.survey.is_kept(self.frame))
        return take_rows(self.data, rows), y[rows], rows

    def _lazy_rows(self) -> tuple[Any, Any, Any]:
        data = self.data
        target = self.survey.target
        if self.n_left_out:
            data = data.map_partitions(partial(_kept_rows, self.survey), meta=data._meta, enforce_metadata=False)
        y = column_of(data, target)
        if self.survey.regression and target not in self.frame.number_kinds:
            y = y.map_partitions(partial(_as_numbers, self.survey), meta=(target, float))
        return data, y, np.empty(0, np.int64)

    def _each_part(self, function: Callable[[Any], Result]) -> list[Result]:
        if not is_dask(self.data):
            return [function(self.frame)]
        from dask.delayed import delayed

        from rosenblatt.data.dask.blocks import blocks_of
        from rosenblatt.data.dask.cluster import compute

        return compute(map(delayed(function), blocks_of(self.data)), self.n_jobs)


def _merged(tallies: Sequence[RowCounts]) -> RowCounts:
    labels = {}
    gaps = Counter[str]()
    for tally in tallies:
        labels.update(tally.labels)
        gaps.update(tally.gaps)
    return RowCounts(sum(tally.n_rows for tally in tallies), labels, gaps)


def _columns_of(data: Any, names: list[str]) -> Any:
    """A pandas or Dask frame stays one, and any other becomes an Arrow table."""
    if not hasattr(data, "iloc"):
        frame = Frame(data)
        return pa.table({name: frame[name].chunks for name in names})
    places = {name: place for place, name in enumerate(names_in(data))}
    return data.iloc[:, [places[name] for name in names]]


def _kept_rows(survey: FrameSurvey, part: Any) -> Any:
    return part[survey.is_kept(part)]


def _as_numbers(survey: FrameSurvey, cells: Any) -> Any:
    return type(cells)(survey.targets(cells.to_frame(survey.target)), cells.index, name=survey.target)
