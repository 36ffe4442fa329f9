"""What is done with one part of a frame. A frame in memory is one part, and a Dask frame has many."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.data.labels import as_column
from rosenblatt.io.arrow import as_numpy, as_text, from_numpy, lengths
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.facts import Cell, Facts, Surveyor
from rosenblatt.io.labels import MOST_CLASSES
from rosenblatt.io.numbers import Notation
from rosenblatt.io.options import Reading
from rosenblatt.io.pieces import Findings
from rosenblatt.io.plain import is_numeric, plainly_typed
from rosenblatt.preprocessing.frames import Frame


class RowCounts(NamedTuple):
    """Of the rows that have a target: how many are kept, their labels, and each needed column's empty cells."""

    n_rows: int
    labels: dict[str, Cell]
    gaps: dict[str, int]


class FrameSurvey(NamedTuple):
    """How to read the parts. A column with no entry in `types` is taken as the frame holds it."""

    target: str
    regression: bool
    reading: Reading
    types: Mapping[str, ColumnType]
    needed: Sequence[str] = ()
    """The columns in which a row must have a value."""

    @property
    def notation(self) -> Notation:
        return Notation(self.reading.decimal, told=bool(self.reading.decimal))

    def findings(self, part: Any, names: Sequence[str]) -> tuple[Findings, RowCounts]:
        """The facts of these columns, in the rows that have a target."""
        frame = Frame.of(part)
        known = self._has_target(frame)
        found = Findings(without_target=int(np.count_nonzero(~known)))
        for name in names:
            cells = frame[name].chunks if known.all() else frame[name].chunks.filter(from_numpy(known))
            if name in self.types:
                found.facts[name].counts["missing"] = self.types[name].parse(cells).cells.null_count
            elif len(cells) and (frame[name].holds_text or is_numeric(plainly_typed(cells).type)):
                found.facts[name] = Surveyor(cells, self.notation, self.reading.missing, "Row {}".format).facts
            else:
                found.facts[name] = Facts()
        return found, RowCounts(int(np.count_nonzero(known)), self._labels(frame, known), {})

    def tally(self, part: Any) -> RowCounts:
        frame = Frame.of(part)
        known = self._has_target(frame)
        gaps = {name: int(np.count_nonzero(known & self._is_empty(frame, name))) for name in self.needed}
        kept = self.is_kept(frame)
        return RowCounts(int(np.count_nonzero(kept)), self._labels(frame, kept), gaps)

    def is_kept(self, part: Any) -> Array:
        frame = Frame.of(part)
        kept = self._has_target(frame)
        for name in self.needed:
            kept &= ~self._is_empty(frame, name)
        return kept

    def targets(self, part: Any) -> Array:
        """Each row's value, or its label in the frame's own type. A row that has none gets any."""
        frame = Frame.of(part)
        column = frame[self.target]
        if self.regression:
            kind = ColumnType("number", self.reading.decimal, self.reading.missing)
            return as_numpy(kind.read(column.chunks, self.target, self.notation), np.nan)
        codes, distinct = column.distinct
        is_label = (lengths(self._label_texts(frame)) > 0) & (np.bincount(codes, minlength=len(distinct)) > 0)
        labels = as_column(distinct.filter(from_numpy(is_label)).to_pylist())
        return labels.take((np.cumsum(is_label) - 1).clip(0)).take(codes)

    def _has_target(self, frame: Frame) -> Array:
        if self.regression:
            return ~np.isnan(self.targets(frame))
        return np.asarray(lengths(self._label_texts(frame)) > 0).take(frame[self.target].distinct[0])

    def _label_texts(self, frame: Frame) -> Any:
        """The target's distinct values as text, with nothing for one that stands for an empty cell."""
        distinct = frame[self.target].distinct[1]
        return as_text(ColumnType("text", missing=self.reading.missing).read(distinct, self.target))

    def _labels(self, frame: Frame, rows: Array) -> dict[str, Cell]:
        if self.regression:
            return {}
        texts = self._label_texts(frame)
        present = np.bincount(frame[self.target].distinct[0][rows], minlength=len(texts)) > 0
        some = texts.filter(from_numpy(present))[: MOST_CLASSES + 1]
        return {text: Cell("in the frame", text) for text in some.to_pylist()}

    def _is_empty(self, frame: Frame, name: str) -> Array:
        cells = frame[name].chunks
        if name in self.types:
            cells = self.types[name].read(cells, name, self.notation)
        return as_numpy(cells.is_null(nan_is_null=True))
