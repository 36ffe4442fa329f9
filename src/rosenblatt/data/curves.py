"""Curves and pairs: tables of values at knots, which a neuron adds to the weighted sum of its features.

A table's values are weights like any other. Each multiplies a hat, which is 1 at its own knot and falls to 0 at the
next on either side. The hats are never written out, since a row touches only two of them on each axis.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array, Floats, all_finite
from rosenblatt.core.threads import on_threads
from rosenblatt.data.parts import refuse_rows
from rosenblatt.data.scoring import Finish
from rosenblatt.kernels import curves as kernel
from rosenblatt.kernels.curves import NO_AXIS, Located, Wiring
from rosenblatt.kernels.rows import Csr, Rows, as_rows, row_range

MOST_KNOTS = 256
"""A stretch's number is held in a byte."""
ROWS_AT_ONCE = 2**12
"""Few enough rows for their places on every axis to stay in the cache."""


class Axis(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column along which a table runs.

    A number has one feature. A category has the indicators of some `levels`. Its knots are 0 for any other level,
    and then 1, 2 and so on for those.
    """

    name: str
    features: tuple[int, ...]
    knots: tuple[float, ...] = ()
    levels: bool = False
    shares: tuple[float, ...] = ()
    """The share of the training rows that lies around each knot."""


class KnotTable(msgspec.Struct, frozen=True, omit_defaults=True):
    """A curve, which has one of the `Curves.axes`, or a pair, which has two. A pair's second axis changes fastest."""

    axes: tuple[int, ...]
    errors: tuple[tuple[float, ...], ...] = ()
    """For each output, the standard error of a curve's value at each knot. Several outputs are each less the first."""


class Curves(msgspec.Struct, frozen=True, dict=True):
    """A model's tables. Their values follow the weights of its `n_features` features, and average 0 over its rows."""

    n_features: int
    axes: tuple[Axis, ...]
    tables: tuple[KnotTable, ...]

    @classmethod
    def along(cls, axes: Sequence[Axis], n_features: int) -> "Curves":
        """A curve along each of the axes."""
        return cls(n_features, tuple(axes), tuple(KnotTable((place,)) for place in range(len(axes))))

    def axes_of(self, table: KnotTable) -> list[Axis]:
        """The table's one or two axes."""
        return [self.axes[place] for place in table.axes]

    def name_of(self, table: KnotTable) -> str:
        """Such as "age", or "age by income"."""
        return " by ".join(axis.name for axis in self.axes_of(table))

    @cached_property
    def wiring(self) -> Wiring:
        """The tables as kernels take them."""
        first = np.array([table.axes[0] if len(table.axes) == 2 else NO_AXIS for table in self.tables], np.int64)
        second = np.array([table.axes[-1] for table in self.tables], np.int64)
        n_knots = np.array([*(len(axis.knots) for axis in self.axes), 1])  # NO_AXIS finds the 1.
        sizes = n_knots[first] * n_knots[second]
        return Wiring(first, second, self.n_features + sizes.cumsum() - sizes, n_knots[first], n_knots[second])

    @cached_property
    def width(self) -> int:
        """The number of values in all the tables."""
        return int(self.wiring.height @ self.wiring.width)

    def values(self, parameters: Array) -> list[Array]:
        """Each table as a view of the `parameters`, of shape (outputs, knots) or (outputs, knots, knots)."""
        views = []
        for table, start in zip(self.tables, self.wiring.start.tolist(), strict=True):
            shape = [len(axis.knots) for axis in self.axes_of(table)]
            views.append(parameters[:, start : start + math.prod(shape)].reshape(-1, *shape))
        return views

    def names(self, feature_names: Sequence[str]) -> list[str]:
        """A name for each value, such as `age@30` or `age@30 by site=north`."""
        by_axis = [
            [f"{axis.name}=(other)", *(feature_names[feature] for feature in axis.features)]
            if axis.levels
            else [f"{axis.name}@{knot:.12g}" for knot in axis.knots]
            for axis in self.axes
        ]
        return [" by ".join(knots) for table in self.tables for knots in product(*(by_axis[a] for a in table.axes))]

    @cached_property
    def _reading(self) -> tuple[Array, Floats, Array]:
        """Each feature's line among the `positions` and its factor there, and each axis's line."""
        distinct = list(dict.fromkeys(axis.features for axis in self.axes))
        lines = np.full(self.n_features, -1)
        factors = np.zeros(self.n_features)
        for line, features in enumerate(distinct):
            for number, feature in enumerate(features, 1):
                lines[feature] = line
                factors[feature] = number
        return lines, factors, np.array([distinct.index(axis.features) for axis in self.axes], np.int64)

    def positions(self, rows: Rows) -> Floats:
        """Each row's number, or the knot of its level. Axes that have the same features share a line."""
        lines, factors, _ = self._reading
        positions = np.zeros((lines.max() + 1, rows.shape[0]))
        kernel.read_positions(rows, lines, factors, positions)
        return positions

    @cached_property
    def _all_knots(self) -> tuple[Floats, Array]:
        knots = np.array([knot for axis in self.axes for knot in axis.knots], np.float64)
        return knots, np.cumsum([0, *(len(axis.knots) for axis in self.axes)])

    def locate(self, rows: Rows) -> Located:
        """Where each row lies on each axis."""
        shape = (len(self.axes), rows.shape[0])
        located = Located(np.empty(shape, np.uint8), np.empty(shape))
        kernel.locate(self.positions(rows), self._reading[2], *self._all_knots, located)
        return located

    def scores(self, parameters: Floats, rows: Rows, located: Located) -> Floats:
        """Of shape (outputs, rows). The parameters are the features' weights, the tables' values and the bias."""
        scores = np.empty((len(parameters), rows.shape[0]))
        kernel.score_features(rows, parameters, scores)
        kernel.add_table_scores(located, self.wiring, parameters, scores)
        return scores

    def shares(self, parameters: Floats, rows: Rows) -> Floats:
        """What each table adds to each row's scores, of shape (tables, outputs, rows)."""
        located = self.locate(rows)
        shares = np.zeros((len(self.tables), len(parameters), rows.shape[0]))
        for place, share in enumerate(shares):
            alone = Wiring(*(entries[place : place + 1] for entries in self.wiring))
            kernel.add_table_scores(located, alone, parameters, share)
        return shares

    def output(
        self, weights: Floats, biases: Floats, rows: Rows, finish: Finish, n_jobs: int | None = 1, names: Any = None
    ) -> Array:
        """`finish` of the scores, a block of rows at a time."""
        parameters = np.column_stack([weights, biases])

        def block(start: int) -> Array:
            some = row_range(rows, start, start + ROWS_AT_ONCE)
            some = some if isinstance(some, Csr) else as_rows(some)
            scores = self.scores(parameters, some, self.locate(some))
            if not all_finite(scores):  # Even a weight of 0 passes NaN and infinity on.
                refuse_rows(as_rows(rows), names)
            return finish(np.ascontiguousarray(scores.T))

        return np.concatenate(on_threads(block, range(0, rows.shape[0], ROWS_AT_ONCE), n_jobs))

    def check(self, n_features: int, n_outputs: int) -> None:
        """Raise ValueError if these curves, which come from a file, are not whole. Kernels check no bounds."""
        used = [feature for features in {axis.features for axis in self.axes} for feature in features]
        in_range = all(0 <= feature < n_features for feature in used)
        if n_features != self.n_features or len(set(used)) < len(used) or not (in_range and self.tables):
            raise ValueError("its curves do not match its features")
        if not all(map(_is_whole, self.axes)):
            raise ValueError("its curves' knots are out of order, or do not match their columns")
        for table in self.tables:
            if len(table.axes) not in (1, 2) or not all(0 <= place < len(self.axes) for place in table.axes):
                raise ValueError("its curves do not match their axes")
            if list(map(len, table.errors)) not in ([], [len(self.axes[table.axes[0]].knots)] * n_outputs):
                raise ValueError("its curves' errors do not match their knots")


def _is_whole(axis: Axis) -> bool:
    if not 2 <= len(axis.knots) == len(axis.shares) <= MOST_KNOTS:
        return False
    if axis.levels:
        return axis.knots == tuple(range(len(axis.features) + 1))
    return len(axis.features) == 1 and all(0 < high - low < math.inf for low, high in pairwise(axis.knots))
