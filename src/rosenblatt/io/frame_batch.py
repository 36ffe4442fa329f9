"""What is done with one batch of a frame: a survey, a count of its complete rows, and its targets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array
from rosenblatt.data.labels import as_column
from rosenblatt.io.arrow import as_numpy, from_numpy, lengths
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.column import Column
from rosenblatt.io.facts import Cell, Facts, Surveyor, facts_of_words
from rosenblatt.io.findings import Findings
from rosenblatt.io.frame import Frame
from rosenblatt.io.labels import MOST_CLASSES
from rosenblatt.io.numbers import Notation
from rosenblatt.io.options import Reading
from rosenblatt.io.plain import is_numeric, plainly_typed, trimmed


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
            column = batch[name]
            if findings.without_target:
                column = Column(name, column.chunks.filter(from_numpy(has_target)))
            findings.facts[name] = self._facts(column)
        return findings

    def _facts(self, column: Column) -> Facts:
        if column.name in self.types:
            return Facts(Counter(missing=self.types[column.name].parse(column.chunks).cells.null_count))
        if not (len(column) and (column.holds_text or is_numeric(plainly_typed(column.chunks).type))):
            return Facts()
        place = "Row {}".format
        missing = self.reading.missing
        of_words = facts_of_words(*column.distinct, place) if column.holds_text and not missing else None
        return of_words or Surveyor(column.chunks, self.notation, missing, place).facts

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
            read = partial(self.quantity.read, column.chunks, self.target, self.notation)
            return column.reading((self.quantity, self.notation), lambda: as_numpy(read(), np.nan))
        codes, distinct = column.distinct
        is_label = self._are_labels(batch) & (np.bincount(codes, minlength=len(distinct)) > 0)
        written = list(compress(distinct.to_pylist(), is_label))
        labels = as_column([self.respelt.get(label, label) for label in written] if self.respelt else written)
        place_among_labels = np.maximum(np.cumsum(is_label) - 1, 0)
        return np.asarray(labels.take(place_among_labels).take(codes))

    def _has_target(self, batch: Frame) -> Array:
        if not self.classifies:
            return ~np.isnan(self.targets(batch))
        codes, _ = batch[self.target].distinct
        return np.asarray(self._are_labels(batch).take(codes))

    def _are_labels(self, batch: Frame) -> Array:
        """Which of the target's distinct values do not stand for an empty cell."""
        return lengths(self._label_texts(batch)) > 0

    def _label_texts(self, batch: Frame) -> pa.Array:
        """The target's distinct values as text, with nothing for one that stands for an empty cell."""
        column = batch[self.target]
        missing = self.reading.missing
        return column.reading(("labels", missing), lambda: trimmed(column.distinct[1], missing))

    def _labels(self, batch: Frame, is_kept: Array) -> dict[str, Cell]:
        if not self.classifies:
            return {}
        codes, _ = batch[self.target].distinct
        texts = self._label_texts(batch)
        present = np.flatnonzero(np.bincount(codes if is_kept.all() else codes[is_kept]))[: MOST_CLASSES + 1]
        return {text: Cell("in the frame", text) for text in texts.take(from_numpy(present)).to_pylist()}

    def _is_empty(self, batch: Frame, name: str) -> Array:
        cells = batch[name].chunks
        if name in self.types:
            cells = self.types[name].read(cells, name, self.notation)
        return as_numpy(cells.is_null(nan_is_null=True))
