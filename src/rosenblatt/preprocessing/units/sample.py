"""The rows that units are drawn to suit: a few thousand, standardised, with knots along each column."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.rows import LARGEST, as_matrix, as_rows
from rosenblatt.preprocessing.units.layer import column_values, signals_of

_FEWEST_ROWS = 4096  # In the sample, if the table has so many.
_MOST_ROWS = 24_576  # In the sample of a long table.
_MOST_VALUES = 2**23  # In the sample of a wide, dense table.
_MOST_COLUMNS = 256  # Of a wider table, only the most promising are taken.
_FEWEST_KNOTS = 17  # Along a column. Knots are the quantiles at which a unit may clip it.
_MOST_KNOTS = 65
_ROWS_PER_KNOT = 5  # A knot is the mean of so many values.


class UnitSample(NamedTuple):
    """Rows in a random order, in those `columns` that vary. `signals` is (columns, rows), standardised."""

    columns: Array
    centres: Floats
    scales: Floats
    signals: Array
    knots: Array
    """For each column, `n_knots` signals that rise from its low end to its high end, then repeats of the last."""
    n_knots: Array
    y: Array
    targets: Array
    """A row for each output: +1 for its class and -1 for the rest, or else the standardised target."""
    classifies: bool
    needs_float64: bool
    rows_in_table: int

    def some(self, rows: slice) -> "UnitSample":
        """The sample, cut down to these rows."""
        signals = np.ascontiguousarray(self.signals[:, rows])
        targets = np.ascontiguousarray(self.targets[:, rows])
        return self._replace(signals=signals, targets=targets, y=self.y[rows])


def take_sample(parts: Parts, n_classes: int, rng: "np.random.Generator") -> UnitSample:
    """Sample the rows, and standardise their columns. A regressor has 0 classes."""
    counts = np.sum(parts.map(_class_counts, n_classes), axis=0)
    X, y = _draw_rows(parts, counts, rng)
    sizes = abs(X).max(axis=0)
    if parts.sparse:
        sizes = sizes.toarray().ravel()
    if not float(sizes.max()) <= LARGEST:
        parts.refuse()
    targets = _targets(y, n_classes)
    columns = np.arange(X.shape[1]) if X.shape[1] <= _MOST_COLUMNS else _promising(X, targets)
    values = column_values(as_rows(X), columns)
    knots, centres, scales = _knots(values, _knot_count(len(y), n_classes))
    varies = scales > 1e-13 * np.abs(centres)
    if not varies.any():  # The units will then be constant, as the columns are.
        varies[0] = True
        scales[0] = 1
        knots[0, -1] = knots[0, 0] + 1
    centres = centres[varies]
    scales = scales[varies]
    knots, n_knots = _distinct(signals_of(knots[varies], centres, scales))
    return UnitSample(
        columns=columns[varies],
        centres=centres,
        scales=scales,
        signals=signals_of(values[varies], centres, scales),
        knots=knots,
        n_knots=n_knots,
        y=y,
        targets=targets,
        classifies=n_classes > 0,
        needs_float64=_blurred_by_float32(sizes, centres, scales),
        rows_in_table=counts.sum(),
    )


def _draw_rows(parts: Parts, counts: Array, rng: "np.random.Generator") -> tuple[Any, Array]:
    """Rows in a random order. Those of weight zero are never taken, and a rare class gets more than its share."""
    most = _MOST_ROWS if parts.sparse else min(_MOST_ROWS, max(256, _MOST_VALUES // parts.shape[1]))
    size = min(most, max(_FEWEST_ROWS, counts.sum() // 4))
    chance_if_rare = size / (8 * len(counts) * np.maximum(1, counts))  # An eighth of an even share.
    chances = np.maximum(size / max(1, counts.sum()), chance_if_rare)
    pieces = parts.map(_some_rows, chances, int(rng.integers(2**63)))
    order = rng.permutation(sum(len(y) for _, y in pieces))
    y = np.concatenate([y for _, y in pieces])[order]
    if parts.sparse:
        from scipy.sparse import csr_array, vstack

        return csr_array(vstack([X for X, _ in pieces]))[order], y
    return np.concatenate([X for X, _ in pieces])[order], y


def _knot_count(n_rows: int, n_classes: int) -> int:
    """More rows can place finer cuts. A regression needs them sooner: it pays for every row on a step's wrong side."""
    rows_between_knots = 512 if n_classes else 16
    return min(_MOST_KNOTS, max(_FEWEST_KNOTS, n_rows // rows_between_knots))


def _blurred_by_float32(sizes: Array, centres: Floats, scales: Floats) -> bool:
    """Whether some column's square is out of float32's range, or its offset dwarfs its spread."""
    out_of_range = float(sizes.max()) > 1e18 or bool((sizes < 1e-18).any(where=sizes > 0))
    return out_of_range or bool((np.abs(centres) > 1e3 * scales).any())


def _class_counts(part: Part, n_classes: int) -> Array:
    return np.bincount(part.y[part.used_rows()], minlength=n_classes) if n_classes else np.array([part.n_used()])


def _some_rows(part: Part, chances: Floats, seed: int) -> tuple[Any, Array]:
    rows = part.used_rows()
    if chances.min() < 1:
        chance = chances[part.y[rows]] if len(chances) > 1 else chances
        # A part may be too short to be due a whole row, and every part draws alike, so each gives one at least.
        draws = np.random.default_rng(seed).random(len(rows)) / chance
        rows = rows[draws <= max(1, draws.min(initial=np.inf))]
    return as_matrix(part.X)[rows], part.y[rows]


def _targets(y: Array, n_classes: int) -> Array:
    if n_classes:
        outputs = np.array([1]) if n_classes == 2 else np.arange(n_classes)
        return np.where(y == outputs[:, np.newaxis], np.float32(1), np.float32(-1))
    centred = y - y.mean()
    return np.asarray(centred / (np.abs(centred).mean() or 1), np.float32)[np.newaxis]


def _promising(X: Any, targets: Array) -> Array:
    """The columns of a wide table that tell most about the target by their value or their square (screening).

    Among those that tell little, the well filled come first: they are the likeliest to matter in pairs.
    """
    centred = targets - targets.mean(axis=1, keepdims=True)
    n_rows = X.shape[0]
    X = X.astype(np.float64)
    X = X - X.mean(axis=0) if isinstance(X, np.ndarray) else X
    X = X / (abs(X).max() or 1)
    noise_level = 4 * np.log(X.shape[1])  # About the most that noise earns any column below, in the targets' variances.
    merit = noise_level * (X != 0).sum(axis=0) * (centred**2).mean(axis=1).sum() / n_rows
    for power in X, X * X:
        squares = (power * power).sum(axis=0) - power.sum(axis=0) ** 2 / n_rows
        merit = merit + ((centred @ power) ** 2).sum(axis=0) / np.where(squares > 0, squares, np.inf)
    count = _MOST_COLUMNS if isinstance(X, np.ndarray) else _MOST_COLUMNS // 4
    return np.sort(np.argsort(-merit, kind="stable")[:count])


def _knots(values: Array, count: int) -> tuple[Floats, Floats, Floats]:
    """Each column's knots, centre and scale. The most extreme rows are left out, since they may be outliers.

    A knot is the mean of a few neighbouring values, and so is no row's own unless those rows share it.
    """
    n_rows = values.shape[1]
    trimmed = 1 + n_rows // 500 if n_rows >= 20 else 0
    ordered = np.sort(values, axis=1)[:, trimmed : n_rows - trimmed]
    window = min(_ROWS_PER_KNOT, (n_rows + 1) // 2)
    levels = np.linspace(0, 1, count)
    firsts = np.rint(levels * (ordered.shape[1] - window)).astype(np.intp)
    knots = ordered[:, firsts[:, np.newaxis] + np.arange(window)].mean(axis=2, dtype=np.float64)
    scales = np.where(knots[:, -1] > knots[:, 0], ordered.std(axis=1, dtype=np.float64), 0)
    return knots, ordered.mean(axis=1, dtype=np.float64), scales


def _distinct(knots: Array) -> tuple[Array, Array]:
    """Each column's distinct knots, padded with its last, and how many they are."""
    fresh = np.ones(knots.shape, bool)
    fresh[:, 1:] = knots[:, 1:] > knots[:, :-1] + 1e-6
    return np.sort(np.where(fresh, knots, knots[:, -1:]), axis=1), fresh.sum(axis=1)
