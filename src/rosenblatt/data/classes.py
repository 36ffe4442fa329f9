"""From labels and class weights to class numbers and row weights, in the same way in memory and on Dask.

Each part's labels are read, the classes are settled for all the parts together, and then each part is numbered.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, read_only
from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.data.checks import check_length, check_some_weight, row_weights
from rosenblatt.data.labels import codes_among, encode_labels
from rosenblatt.data.parts import UNWEIGHTED, Part
from rosenblatt.kernels.rows import Rows


class Labels(NamedTuple):
    """One part's distinct labels, each row's index among them, and its sample weights."""

    distinct: Array
    codes: Array
    weights: Floats

    @classmethod
    def read(cls, y: Any, sample_weight: Any) -> "Labels":
        distinct, codes = encode_labels(y)
        return cls(distinct, codes, row_weights(sample_weight, len(codes)))

    def totals(self) -> Floats:
        """Each distinct label's summed weight."""
        return np.bincount(self.codes, self.weights if len(self.weights) else None).astype(np.float64)


class Classes(NamedTuple):
    """The sorted labels, and a weight for each if they have any. A class stays even if its rows have no weight."""

    labels: Array
    weights: Floats | None = None

    @classmethod
    def settle(cls, by_part: Sequence[Array], known: Array | None) -> "Classes":
        """The `known` classes, or else all the labels that are in the parts."""
        if known is None:
            known = by_part[0] if len(by_part) == 1 else encode_labels(np.concatenate(by_part))[0]
        if len(known) < 2:
            raise DataError(
                f"y has one class only, {known.tolist()}, and a classifier needs two or more. "
                "If more will come, name them all in partial_fit(X, y, classes=...)."
            )
        return cls(known)

    def totals(self, distinct: Array, totals: Floats) -> Floats:
        """A part's weight by label, as its weight by class."""
        if distinct is self.labels:
            return totals
        return np.bincount(codes_among(self.labels, distinct), totals, len(self.labels)).astype(np.float64)

    def weighted(self, class_weight: Any, totals: Floats, *, may_be_empty: bool) -> "Classes":
        """With the weights that `class_weight` asks for. `totals` has each class's summed sample weight."""
        check_some_weight(may_be_empty or totals.any())
        if class_weight is None:
            return self
        weights = _class_weights(class_weight, self.labels.tolist(), totals)
        check_some_weight(may_be_empty or weights @ totals)
        return self._replace(weights=weights)

    def part(self, rows: Rows, labels: Labels) -> Part:
        """The rows with their class numbers, and their sample weights times their class weights."""
        check_length("y", labels.codes, rows.shape[0])
        codes = labels.codes
        weights = labels.weights
        if labels.distinct.tolist() != self.labels.tolist():
            codes = codes_among(self.labels, labels.distinct).take(codes)
        if self.weights is not None:
            weights = self.weights[codes] * weights if len(weights) else self.weights[codes]
        return Part(rows, read_only(codes), read_only(weights) if len(weights) else UNWEIGHTED)


def output_count(classes: Array) -> int:
    """How many outputs these classes take. A regressor has no classes, and one output."""
    return len(classes) if len(classes) > 2 else 1


def known_classes(named: Any, earlier: Array | None) -> Array | None:
    """The classes that a stream was told of, now or `earlier`, if any."""
    if named is None or (earlier is not None and isinstance(named, list) and named == earlier.tolist()):
        return earlier
    classes = encode_labels(list(named) if isinstance(named, set) else named)[0]
    if earlier is not None and set(classes.tolist()) != set(earlier.tolist()):
        raise DataError(f"classes={classes.tolist()} differs from the earlier {earlier.tolist()}.")
    return classes if earlier is None else earlier


def _class_weights(class_weight: Any, labels: list[Any], totals: Floats) -> Floats:
    if isinstance(class_weight, str) and class_weight == "balanced":
        return np.asarray(totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf))
    if not isinstance(class_weight, Mapping):
        raise SettingError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}.")
    unknown = [label for label in class_weight if label not in labels]
    # A fold may lack a class, so an unknown label is a mistake only where some class goes without a weight.
    if unknown and any(label not in class_weight for label in labels):
        raise SettingError(f"class_weight names {unknown}, but the classes are {labels}.")
    weights = np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise SettingError(f"Class weights must be finite and not negative, unlike {class_weight!r}.")
    return weights
