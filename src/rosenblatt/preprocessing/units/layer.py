"""A layer of association units, and what it makes of some rows."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, read_only
from rosenblatt.core.threads import on_threads
from rosenblatt.data.parts import refuse_rows
from rosenblatt.data.rearranging import NEW, Rearrangement
from rosenblatt.data.scoring import Finish, linear_output
from rosenblatt.kernels.layout import aligned_zeros
from rosenblatt.kernels.operations import LANES
from rosenblatt.kernels.rows import Csr, Rows, as_dense, as_rows, row_range
from rosenblatt.kernels.units import RUN, fire

_OUTPUTS_AT_A_TIME = 2**20  # Held while predicting.
_ROWS_MEASURED = 1024  # For a unit's mean and standard deviation.
_SILENCING_SCALE = 1e30  # Dividing by this makes any value's signal 0.


class UnitInputs(NamedTuple):
    """Which inputs each unit has, and how it weighs them.

    Unit u has the inputs from `starts[u]` up to `starts[u + 1]`, and its sum is

        biases[u] + the sum over its inputs k of  weights[k] * clip(signal[sources[k]], lows[k], highs[k])
    """

    starts: Array
    sources: Array
    lows: Array
    highs: Array
    weights: Array
    biases: Array

    @classmethod
    def of(
        cls, fan_ins: Array, sources: Array, lows: Array, highs: Array, weights: Array, biases: Array
    ) -> "UnitInputs":
        """From each unit's number of inputs and the other fields, in the types that the kernels are compiled for."""
        starts = np.zeros(len(fan_ins) + 1, np.int64)
        np.cumsum(fan_ins, out=starts[1:])
        numbers = [np.array(values, np.float32) for values in (lows, highs, weights, biases)]
        return cls(starts, np.array(sources, np.int64), *numbers)

    @property
    def fan_ins(self) -> Array:
        """Each unit's number of inputs."""
        return self.starts[1:] - self.starts[:-1]

    def joined(self, other: "UnitInputs") -> "UnitInputs":
        """These units, and then the other's."""
        mine = (self.fan_ins, *self[1:])
        theirs = (other.fan_ins, *other[1:])
        return UnitInputs.of(*map(np.concatenate, zip(mine, theirs, strict=True)))

    def only(self, kept: Array) -> "UnitInputs":
        """The units for which `kept` is True."""
        inputs = np.repeat(kept, self.fan_ins)
        return UnitInputs.of(
            self.fan_ins[kept],
            self.sources[inputs],
            self.lows[inputs],
            self.highs[inputs],
            self.weights[inputs],
            self.biases[kept],
        )

    def scaled(self, gains: Array, shifts: Array) -> "UnitInputs":
        """The inputs whose sums are `(sum - shift) * gain`."""
        weights = self.weights * np.repeat(gains, self.fan_ins)
        biases = (self.biases - shifts) * gains
        return self._replace(weights=weights.astype(np.float32), biases=biases.astype(np.float32))

    def by_rank(self) -> list[Array]:
        """Sources, lows, highs and weights, with a row for every unit's first input, one for its second, and so on.

        A unit that has run out of inputs has weights of 0.
        """
        ranks = np.arange(self.fan_ins.max())[:, np.newaxis]
        inputs = np.minimum(self.starts[:-1] + ranks, self.starts[1:] - 1)
        weights = np.where(ranks < self.fan_ins, self.weights[inputs], 0)
        return [self.sources[inputs], self.lows[inputs], self.highs[inputs], weights]

    def moments(self, signals: Array, floor: float) -> tuple[Floats, Floats]:
        """Each unit's mean and standard deviation over the first rows, with its sum held above `floor`."""
        outputs = self.outputs(signals[:, :_ROWS_MEASURED].copy(), np.full(len(self.biases), floor, np.float32))
        pivot = outputs[0].copy()
        shares = np.full(len(outputs), 1 / len(outputs), np.float32)
        outputs -= pivot  # So that a constant unit's variance is exactly 0.
        mean = (shares @ outputs).astype(np.float64)
        variance = shares @ np.square(outputs, out=outputs) - mean**2
        return pivot + mean, np.sqrt(variance.clip(0)) + 1e-6

    def outputs(self, signals: Array, floors: Array, *, after: int = 0) -> Array:
        """Each unit's sum, or its floor if that is more, for each row. They come `after` so many unfilled columns."""
        into = np.empty((signals.shape[1], after + len(floors)), np.float32)
        room = aligned_zeros(LANES + len(signals), RUN // 2).view(np.float32)
        fire(signals, tuple(self), floors, room, into)
        return into


@dataclass(eq=False)
class Units:
    """Fixed units on some of the features. Each gives its sum (see `UnitInputs`), or its floor if that is more.

    Signal j is `(x[columns[j]] - centres[j]) / scales[j]`. From there on, the arithmetic is in float32.
    """

    n_features: int
    columns: Array
    centres: Floats
    scales: Floats
    inputs: UnitInputs
    floors: Array
    needs_float64: bool
    """Whether float32 would blur some feature, such as a Unix time, while it is kept beside the outputs."""

    def __post_init__(self) -> None:
        """The arrays may come from a file, and the kernels check no bounds."""
        inputs = UnitInputs.of(self.inputs.fan_ins, *self.inputs[1:])
        self.inputs = inputs
        self.columns = np.array(self.columns, np.int64)
        self.floors = np.array(self.floors, np.float32)
        sound = (
            self.columns.shape == self.centres.shape == self.scales.shape == (self.columns.size,)
            and self.floors.shape == inputs.biases.shape == (len(inputs.starts) - 1,)
            and all(values.shape == (inputs.starts[-1],) for values in inputs[1:-1])
            and inputs.fan_ins.min() > 0
            and self.scales.min() > 0
            and 0 <= inputs.sources.min() <= inputs.sources.max() < len(self.columns)
            and 0 <= self.columns.min() <= self.columns.max() < self.n_features
        )
        if not sound:
            raise ValueError("its units' inputs do not fit together")

    def __len__(self) -> int:
        return len(self.floors)

    def __repr__(self) -> str:
        return f"<{len(self)} association units on {len(self.columns)} features>"

    def names(self) -> list[str]:
        return [f"unit {number}" for number in range(len(self))]

    def outputs(self, X: Any) -> Array:
        """The units' outputs for rows of numbers.

        Parameters
        ----------
        X : array or sparse matrix of shape (rows, features)
            The features, as the model's `encode` gives them.

        Returns
        -------
        array of shape (rows, units)

        Examples
        --------
        >>> import rosenblatt as rb
        >>> X, y = rb.datasets.circles(100)
        >>> model = rb.Perceptron(units=20).fit(X, y)
        >>> model.units_.outputs(model.encode(X)).shape
        (100, 20)
        """
        return self.inputs.outputs(self._signals(as_rows(X, any_order=True)), self.floors)

    def rearranged(self, features: Rearrangement) -> "Units":
        """The same units, for other features. The signal of one that is gone stays at its centre."""
        columns = features.destinations[self.columns]
        scales = np.where(columns == NEW, _SILENCING_SCALE, self.scales)
        return replace(self, n_features=len(features.sources), columns=columns.clip(0), scales=scales)

    def keeps_sparse(self, sparse: bool) -> bool:
        """Whether `beside` gives sparse rows. The outputs are dense, so that pays only beside many features."""
        return sparse and self.n_features > 2 * len(self)

    def beside(self, rows: Rows) -> Rows:
        """The rows, each followed by its outputs."""
        kind = np.float64 if self.needs_float64 else np.float32
        if isinstance(rows, Csr) and self.keeps_sparse(True):
            from scipy.sparse import csr_array, hstack

            outputs = self.outputs(rows)  # They are all stored, which spares SciPy's slow search for zeros.
            places = np.tile(np.arange(len(self), dtype=np.int32), len(outputs))
            starts = np.arange(0, outputs.size + 1, len(self), dtype=np.int32)
            block = csr_array((outputs.ravel(), places, starts), outputs.shape)
            return as_rows(hstack([rows.to_scipy(), block], format="csr", dtype=kind))
        features = as_dense(rows)
        wide = self.inputs.outputs(self._signals(features), self.floors, after=self.n_features)
        if self.needs_float64:
            return read_only(np.hstack([features, wide[:, self.n_features :]], dtype=kind))
        with np.errstate(over="ignore"):  # It becomes infinity, which the trainer refuses.
            wide[:, : self.n_features] = features
        return read_only(wide)

    def output(
        self, weights: Floats, biases: Floats, rows: Rows, finish: Finish, n_jobs: int | None = 1, names: Any = None
    ) -> Array:
        """`finish` of the scores, a few rows at a time. The weights are the features' and then the units'."""
        if rows.shape[1] != self.n_features or weights.shape[1] != self.n_features + len(self):
            raise ValueError("The model's units do not fit its features.")
        of_features = np.ascontiguousarray(weights[:, : self.n_features])
        of_units = np.ascontiguousarray(weights[:, self.n_features :])
        step = max(1, _OUTPUTS_AT_A_TIME // len(self))

        def block(start: int) -> Array:
            some = as_rows(row_range(rows, start, start + step))
            try:
                scores = linear_output(some, of_features, biases, np.asarray)
            except ValueError:  # Name the cell by its place in the whole table.
                refuse_rows(as_rows(rows), names)
            return finish(scores + linear_output(read_only(self.outputs(some)), of_units, 0 * biases, np.asarray))

        return np.concatenate(on_threads(block, range(0, rows.shape[0], step), n_jobs))

    def _signals(self, rows: Rows) -> Array:
        return signals_of(column_values(rows, self.columns), self.centres, self.scales)


def column_values(rows: Rows, columns: Array) -> Array:
    """Some columns of the rows, as a dense array of (columns, rows)."""
    return np.asarray(rows.to_scipy()[:, columns].toarray().T if isinstance(rows, Csr) else rows.T[columns])


def signals_of(values: Array, centres: Floats, scales: Floats) -> Array:
    """The values, of shape (columns, rows), standardised and in float32."""
    with np.errstate(over="ignore", invalid="ignore"):  # Every input clips its signal.
        signals = np.empty(values.shape, np.float32)
        return np.divide(values - centres[:, np.newaxis], scales[:, np.newaxis], out=signals, casting="same_kind")
