"""Reading files or a frame as a model's own table was read. What the user says now beats what the model recalls."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.wording import counted, option, quoted
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.arrow import as_numpy
from rosenblatt.io.batches import Batches
from rosenblatt.io.blocks import Source
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.file_reader import FileReader
from rosenblatt.io.files import Files
from rosenblatt.io.frame import Frame
from rosenblatt.io.header import NameIndex
from rosenblatt.io.layout import ColumnSelection
from rosenblatt.io.loading import load, load_frame
from rosenblatt.io.numbers import Notation
from rosenblatt.io.options import Columns, Reading
from rosenblatt.io.plain import is_dated
from rosenblatt.io.sparse_table import load_sparse
from rosenblatt.io.streams import CHUNK_BYTES, ByteStream
from rosenblatt.io.surveying import IN_MEMORY, Budget
from rosenblatt.io.table import Origin, Table


def load_labelled(
    model: Any,
    files: Files,
    *,
    target: str | None = None,
    keep: Sequence[str] = (),
    budget: Budget = IN_MEMORY,
    n_jobs: int | None = None,
) -> Table:
    """Files on which to score the model. Their labels are of the type of the model's, and may include new ones.

    The columns to `keep` are read too, if every file has them.
    """
    origin = Origin.of(model)
    classes = model.classes_.tolist() if model.classifies else None
    if shape := sparse_shape(model, files):
        return load_sparse(files, regression=not classes, shape=shape, classes=classes)
    target = target or origin.target
    if not target:
        raise SettingError(f"The model does not know its target's name. Name that column, with {option('target')}.")
    sources, types, notes = open_as_trained(model, files, [target])
    if target in types:
        raise SettingError(f"The model learned from the column {quoted(target)}, so that cannot be the target.")
    kept = {name: name for name in keep if all(name in source.names for source in sources)}
    selection = ColumnSelection(target, list(types), kept=kept)
    if not classes:
        types[target] = origin.target_type(files.reading.missing)
    reader = FileReader(
        files, sources, selection, classifies=bool(classes), types=types, classes=classes, budget=budget, n_jobs=n_jobs
    )
    table = load(reader, training=False)
    table.notes += notes
    if model.encoding_ is None:
        table.rows = batches_of(table.rows).to_array(_as_matrix, n_jobs)
    return table


def load_labelled_frame(
    model: Any, batches: Batches, reading: Reading, *, target: str | None = None, n_jobs: int | None = None
) -> Table:
    """A frame on which to score the model."""
    origin = Origin.of(model)
    recalled = replace(reading, missing=(*reading.missing, *origin.missing), decimal=reading.decimal or origin.decimal)
    columns = Columns(target=target or origin.target)
    classes = model.classes_.tolist() if model.classifies else []
    table = load_frame(
        batches, columns, recalled, regression=not classes, trained_on=origin, classes=classes, n_jobs=n_jobs
    )
    if model.encoding_ and reading != Reading():  # The model's encoders know only how its own table was read.
        table.rows = batches_of(table.rows).transform(partial(_read_as_told, model.encoding_.types, reading)).rows
    return table


def sparse_shape(model: Any, files: Files) -> tuple[int, int] | None:
    """For LIBSVM files, the model's first index and its width. Raises if it was trained on the other sort of file."""
    first_index = Origin.of(model).first_index
    if not files.sparse:
        if first_index is not None:
            raise DataError(f"The model was trained on a LIBSVM file, and {files.label} is not one.")
        return None
    if model.encoding_:
        raise DataError(f"The model was trained on a table with named columns, and {files.label} is not one.")
    return 1 if first_index is None else first_index, model.n_features_in_


def open_as_trained(
    model: Any, files: Files, others: Sequence[str] = ()
) -> tuple[list[Source], dict[str, ColumnType], list[str]]:
    """The sources, the type of each of the model's columns, and notes. The files must have the `others` too."""
    origin = Origin.of(model)
    told = files.reading
    types: dict[str, ColumnType] = model.encoding_.types if model.encoding_ else {}
    files.usual_sheet = origin.sheet
    files.usual_kinds = {name: column_type.kind for name, column_type in types.items()}
    files.usual_kinds |= dict.fromkeys(others, "text" if model.classifies else "number")
    recalled_encoding = _unless_utf8(origin.encoding, files.streams[0])
    files.read_as(
        replace(
            told,
            missing=(*told.missing, *origin.missing),
            encoding=told.encoding or recalled_encoding,
            no_header=told.no_header or bool(origin.numbered),
        )
    )
    sources = _opened(files, [*types, *others], next(iter(others), None), origin)
    for source in sources:
        if len(source.names) + 1 == origin.numbered:  # It lacks the target, so the later columns have moved up.
            source.names = [str(number + 1) for number in range(origin.numbered) if str(number + 1) != origin.target]
    notes = []
    if not model.encoding_:
        types = dict.fromkeys(_features_in_order(sources[0], others, model.n_features_in_), ColumnType("number"))
        notes.append("The model has no column names, so the columns were taken in order.")
    return sources, {name: _as_told(column_type, told) for name, column_type in types.items()}, notes


def _opened(files: Files, wanted: Sequence[str], target: str | None, origin: Origin) -> list[Source]:
    """The rows that training skipped are skipped again in a file that has the same ones. Any others are data."""
    told = files.reading
    sources = files.sources(wanted, target)
    if told.skip_rows or not origin.skipped:
        return sources
    files.reading = replace(told, skip_rows=origin.skip_rows)
    shorter = files.sources(wanted, target)
    files.reading = told
    return [short if short.skipped == origin.skipped else whole for short, whole in zip(shorter, sources, strict=True)]


def _unless_utf8(encoding: str | None, stream: ByteStream) -> str | None:
    """The training file's encoding, unless this file is plainly in UTF-8, which would give wrong letters silently."""
    if not encoding:
        return encoding
    whole_lines = stream.start(CHUNK_BYTES).rpartition(b"\n")[0]
    try:
        text = whole_lines.decode()
    except UnicodeDecodeError:
        return encoding
    if not text.isascii():
        return None
    is_wide = "a".encode(encoding) != b"a"  # UTF-16 and UTF-32 write plain letters with zero bytes.
    return None if is_wide and b"\0" not in whole_lines else encoding


def _features_in_order(source: Source, others: Sequence[str], n_features: int) -> list[str]:
    """The columns for a model that knows no names: all but the `others`."""
    index = NameIndex(source.names, source.label)
    taken = {index.one(name) for name in others}
    names = [
        name for place, name in enumerate(source.names) if name and place not in taken and name not in source.aside
    ]
    if len(names) != n_features:
        raise DataError(
            f"The model has no column names, so {source.label} must have its "
            f"{counted(n_features, 'feature')} and nothing else. It has {counted(len(names), 'column')}."
        )
    return names


def _as_told(column_type: ColumnType, told: Reading) -> ColumnType:
    missing = (*column_type.missing, *told.missing)
    return msgspec.structs.replace(column_type, missing=missing, date_format=told.date_order or column_type.date_format)


def _read_as_told(types: Mapping[str, ColumnType], told: Reading, batch: Frame) -> pa.Table:
    """A model's columns, read by its `types` and by what the user says of them now."""
    notation = Notation(told.decimal, told=bool(told.decimal))
    columns = {name: batch[name].chunks for name in batch.names if name in types}
    for name, cells in columns.items():
        if not is_dated(cells.type):
            columns[name] = _as_told(types[name], told).read(cells, name, notation)
    return pa.table(columns)


def _as_matrix(batch: Frame, n_jobs: int | None) -> Any:
    return np.column_stack([as_numpy(batch[name].chunks.cast(pa.float64()), np.nan) for name in batch.names])
