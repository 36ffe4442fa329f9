"""What is done with one batch of a frame: a survey, a count of its complete rows, and its targets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array
from rosenblatt.data.labels import as_column
from rosenblatt.io.arrow import as_numpy, as_text, from_numpy, lengths
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.facts import Cell, Facts, Surveyor
from rosenblatt.io.findings import Findings
from rosenblatt.io.frame import Frame
from rosenblatt.io.labels import MOST_CLASSES
from rosenblatt.io.numbers import Notation
from rosenblatt.io.options import Reading
from rosenblatt.io.plain import is_numeric, plainly_typed


class BatchReader(NamedTuple):
    """How to read a frame's batches. It holds no rows, so it travels to a cluster's workers."""

    target: str
    classifies: bool
    reading: Reading
    types: Mapping[str, ColumnType]
    """A column that has no entry is taken as the frame holds it."""
    quantity: ColumnType
    """How to read the target, unless it holds classes."""
    respelt: Mapping[str, str] = {}
    """The labels to write in another form of Unicode."""
    needed: Sequence[str] = ()
    """The columns in which a kept row must have a value."""

    @property
    def notation(self) -> Notation:
        return Notation(self.reading.decimal, told=bool(self.reading.decimal))

    def survey(self, batch: Frame, names: Sequence[str]) -> Findings:
        """Note what these columns hold, in the rows that have a target."""
        has_target = self._has_target(batch)
        n_rows = int(np.count_nonzero(has_target))
        findings = Findings([n_rows], labels=self._labels(batch, has_target), without_target=len(batch) - n_rows)
        for name in names:
            cells = batch[name].chunks
            if findings.without_target:
                cells = cells.filter(from_numpy(has_target))
            if name in self.types:
                findings.facts[name].counts["missing"] = self.types[name].parse(cells).cells.null_count
            elif len(cells) and (batch[name].holds_text or is_numeric(plainly_typed(cells).type)):
                findings.facts[name] = Surveyor(cells, self.notation, self.reading.missing, "Row {}".format).facts
            else:
                findings.facts[name] = Facts()
        return findings

    def survey_column(self, batch: Frame, name: str) -> Findings:
        """Note what one column holds, in all the rows."""
        findings = Findings()
        findings.facts[name] = Surveyor(batch[name].chunks, self.notation, self.reading.missing, "Row {}".format).facts
        return findings

    def count_complete(self, batch: Frame) -> Findings:
        """Count a batch's complete rows and its empty cells, and list the labels that remain."""
        has_target = self._has_target(batch)
        is_kept = has_target.copy()
        gaps = Counter[str]()
        for name in self.needed:
            is_empty = self._is_empty(batch, name)
            gaps[name] = int(np.count_nonzero(has_target & is_empty))
            is_kept &= ~is_empty
        return Findings([int(np.count_nonzero(is_kept))], labels=self._labels(batch, is_kept), gaps=gaps)

    def is_kept(self, batch: Frame) -> Array:
        """Whether each row has a target, and a value in each needed column."""
        is_kept = self._has_target(batch)
        for name in self.needed:
            is_kept &= ~self._is_empty(batch, name)
        return is_kept

    def targets(self, batch: Frame) -> Array:
        """Each row's value, or its label in the frame's own type. A row that has no label gets another row's."""
        column = batch[self.target]
        if not self.classifies:
            return as_numpy(self.quantity.read(column.chunks, self.target, self.notation), np.nan)
        codes, distinct = column.distinct
        is_used = np.bincount(codes, minlength=len(distinct)) > 0
        is_label = is_used & (lengths(self._label_texts(batch)) > 0)
        written = distinct.filter(from_numpy(is_label)).to_pylist()
        labels = as_column([self.respelt.get(label, label) for label in written] if self.respelt else written)
        place_among_labels = (np.cumsum(is_label) - 1).clip(0)
        return labels.take(place_among_labels).take(codes)

    def _has_target(self, batch: Frame) -> Array:
        if not self.classifies:
            return ~np.isnan(self.targets(batch))
        codes, _ = batch[self.target].distinct
        return np.asarray(lengths(self._label_texts(batch)) > 0).take(codes)

    def _label_texts(self, batch: Frame) -> pa.Array:
        """The target's distinct values as text, with nothing for one that stands for an empty cell."""
        _, distinct = batch[self.target].distinct
        return as_text(ColumnType("text", missing=self.reading.missing).read(distinct, self.target))

    def _labels(self, batch: Frame, is_kept: Array) -> dict[str, Cell]:
        if not self.classifies:
            return {}
        codes, _ = batch[self.target].distinct
        texts = self._label_texts(batch)
        is_present = np.bincount(codes[is_kept], minlength=len(texts)) > 0
        present = texts.filter(from_numpy(is_present))[: MOST_CLASSES + 1]
        return {text: Cell("in the frame", text) for text in present.to_pylist()}

    def _is_empty(self, batch: Frame, name: str) -> Array:
        cells = batch[name].chunks
        if name in self.types:
            cells = self.types[name].read(cells, name, self.notation)
        return as_numpy(cells.is_null(nan_is_null=True))
