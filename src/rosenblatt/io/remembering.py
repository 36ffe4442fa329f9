"""Reading files as a model's own table was read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.wording import counted, option, quoted
from rosenblatt.io.arrow import as_numpy
from rosenblatt.io.blocks import Source
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.files import Files
from rosenblatt.io.header import NameIndex
from rosenblatt.io.layout import ColumnSelection
from rosenblatt.io.loading import Loader, load_sparse
from rosenblatt.io.streams import CHUNK_BYTES
from rosenblatt.io.surveying import IN_MEMORY, Budget
from rosenblatt.io.table import Origin, Table


def load_labelled(
    model: Any, files: Files, *, target: str | None = None, budget: Budget = IN_MEMORY, n_jobs: int | None = None
) -> Table:
    """A table on which to score the model. Its labels are of the type of the model's, and may include new ones."""
    origin = Origin.of(model)
    classes = model.classes_.tolist() if model.classifies else None
    if shape := sparse_shape(model, files):
        return load_sparse(files, regression=not classes, shape=shape, classes=classes)
    if not (target := target or origin.target):
        raise SettingError(f"The model does not know its target's name. Name that column, with {option('target')}.")
    sources, types, notes = open_as_trained(model, files, [target])
    if target in types:
        raise SettingError(f"The model learned from the column {quoted(target)}, so that cannot be the target.")
    loader = Loader(files, sources, ColumnSelection(target, list(types)), bool(classes), budget, n_jobs)
    own = {} if classes else {target: ColumnType("number", origin.decimal, files.reading.missing)}
    table = loader.load(types | own, classes)
    table.notes += notes
    if model.encoding_ is None:
        rows = np.column_stack([as_numpy(c, np.nan) for c in table.X.columns]) if table.in_memory else table.X.values
        return replace(table, X=rows)
    return table


def sparse_shape(model: Any, files: Files) -> tuple[int, int] | None:
    """For LIBSVM files, the model's first index and its width. Raises if it was trained on the other sort of file."""
    first = Origin.of(model).first_index
    if (files.sparse and model.encoding_) or (not files.sparse and first is not None):
        kind = "a table with named columns" if files.sparse else "a LIBSVM file"
        raise DataError(f"The model was trained on {kind}, and {files.label} is not one.")
    return (1 if first is None else first, model.n_features_in_) if files.sparse else None


def open_as_trained(
    model: Any, files: Files, others: Sequence[str] = ()
) -> tuple[list[Source], dict[str, ColumnType], list[str]]:
    """The sources, the type of each of the model's columns, and notes. What the user says now beats what it recalls."""
    origin = Origin.of(model)
    said = files.reading
    types: dict[str, ColumnType] = model.encoding_.types if model.encoding_ else {}
    files.usual_sheet = origin.sheet
    reading = replace(said, missing=(*said.missing, *origin.missing))
    with suppress(UnicodeDecodeError):  # Under an older encoding, UTF-8 would give wrong letters and no error.
        start = files.streams[0].start(CHUNK_BYTES).rpartition(b"\n")[0] if origin.encoding else b""
        if not start.decode().isascii() or (
            origin.encoding and "a".encode(origin.encoding) != b"a" and b"\0" not in start
        ):
            origin = msgspec.structs.replace(origin, encoding=None)
    numbered = said.no_header or bool(origin.numbered)
    files.read_as(replace(reading, encoding=said.encoding or origin.encoding, no_header=numbered))
    sources = files.sources([*types, *others])
    notes = []
    for source in sources:
        if len(source.names) + 1 == origin.numbered:  # It lacks the target, so the later columns have moved up.
            source.names = [str(number + 1) for number in range(origin.numbered) if str(number + 1) != origin.target]
    if not model.encoding_:
        index = NameIndex(sources[0].names, sources[0].label)
        taken = {index.one(name) for name in others}
        names = [
            n for place, n in enumerate(sources[0].names) if n and place not in taken and n not in sources[0].aside
        ]
        if len(names) != model.n_features_in_:
            raise DataError(
                f"The model has no column names, so {sources[0].label} must have its "
                f"{counted(model.n_features_in_, 'feature')} and nothing else. It has {counted(len(names), 'column')}."
            )
        types = dict.fromkeys(names, ColumnType("number"))
        notes.append("The model has no column names, so the columns were taken in order.")
    changes = {"date_format": said.date_order} if said.date_order else {}
    types = {
        name: msgspec.structs.replace(kind, missing=(*kind.missing, *said.missing), **changes)
        for name, kind in types.items()
    }
    return sources, types, notes
