"""A model that learns a row at a time, between calls: what the kernels carry, the shuffle's place, and the pocket."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, all_finite
from rosenblatt.core.errors import DataError
from rosenblatt.data.moments import ColumnMoments
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.data.scaling import Scaling, empty_scaling
from rosenblatt.kernels.columns import moments_in, sums_in
from rosenblatt.kernels.layout import aligned_zeros, narrow, widen
from rosenblatt.kernels.operations import RowScaling, padded
from rosenblatt.kernels.records import copy_record
from rosenblatt.kernels.state import Rule, State, Tally, average_share
from rosenblatt.kernels.stream import COLUMN_ROWS, PRESCALED, Stream, rescale

_UNSCALED = empty_scaling(0)
# The fields of a stream that the model file holds.
_SAVED_OF_STREAM = "spare_rare", "rows_seen", "settled_rows", "next_refresh", "settled_weight", "latest_weight", "lag"
_SAVED_UNLESS_ZERO = "label", "misses", "most_misses", "extra_curvature"


@dataclass
class RowState:
    """A row-at-a-time model's state.

    `live` is what the rule reads and changes. `stream` and `columns` are what a stream goes on from.
    """

    n_features: int
    live: State
    seed: int = 0
    epoch: int = 0
    pocket: Floats | None = None
    """The best weights so far, if those are kept."""
    stream: Any = None
    """A `Stream` record whenever there are `columns`."""
    columns: Floats | None = None

    @classmethod
    def starting_at(cls, parameters: Floats, *, averaged: bool, seed: int = 0) -> "RowState":
        """From weights and biases as (outputs, features + 1), with no scaling."""
        weights = widen(parameters)
        sums = aligned_zeros(len(weights) if averaged else 0, weights.shape[1])
        live = State(weights, sums, Rule(averaged=averaged), Tally(), _UNSCALED)
        return cls(parameters.shape[1] - 1, live, seed)

    @property
    def shape(self) -> tuple[int, int]:
        """That of the parameters: (outputs, features + 1)."""
        return len(self.live.weights), self.n_features + 1

    def restarted(self, parameters: Floats, *, averaged: bool) -> "RowState":
        """A copy that goes on from other weights, with no average and no pocket."""
        fresh = self.starting_at(parameters, averaged=averaged).live
        state = self.copy()
        state.live = state.live._replace(weights=fresh.weights, sums=fresh.sums, tally=fresh.tally)
        state.live.rule.averaged = averaged
        state.pocket = None
        return state

    def resumed(self, parameters: Floats | None, *, averaged: bool, pocket: bool = False) -> "RowState":
        """The state to go on from: this one, unless the user has changed the `parameters` or which of them to keep."""
        if parameters is not None and parameters.shape[1] != self.shape[1]:  # Kernels check no bounds.
            raise DataError(f"The model was trained on {self.n_features} features. Undo the edit, or fit again.")
        if parameters is not None and not np.array_equal(self.model(), parameters):
            return self.restarted(parameters, averaged=averaged)
        suits = self.live.rule.averaged == averaged and (pocket or self.pocket is None)
        return self if suits else self.restarted(self.model(), averaged=averaged)

    def copy(self) -> "RowState":
        weights, sums, rule, tally, scaling = self.live
        scaling = RowScaling(*map(np.array, scaling))
        live = State(_aligned_copy(weights), _aligned_copy(sums), copy_record(rule), copy_record(tally), scaling)
        if self.columns is None:
            return replace(self, live=live, stream=None)
        return replace(self, live=live, stream=copy_record(self.stream), columns=np.array(self.columns))

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """What comes out of a pickle may be read-only, and its records lie in no array."""
        vars(self).update(fields)
        vars(self).update(vars(self.copy()))

    def kept(self) -> Floats:
        """The weights that the model stands for, laid out as the kernels have them."""
        if self.pocket is not None:
            return self.pocket
        share = average_share(self.live)
        return self.live.weights - share * self.live.sums if share else self.live.weights

    def model(self) -> Floats:
        """The kept weights as (outputs, features + 1)."""
        return narrow(self.kept(), self.n_features)

    def running(self) -> Floats:
        """The running weights as (outputs, features + 1)."""
        return narrow(self.live.weights, self.n_features)

    def scale_by(self, scaling: Scaling | None) -> None:
        """Train from now on with this scaling, or with none. The model itself stays as it is."""
        self.live = State(*self.live[:-1], scaling.for_kernels if scaling else _UNSCALED)
        self.live.rule.scaled = scaling is not None
        self.stream = None
        self.columns = None

    def open_stream(self, moments: ColumnMoments | None, prescaled: Array | None, *, spare_rare: bool) -> None:
        """Begin to measure rows as they come. A fit's `moments` count as seen, so a small batch cannot undo it."""
        stream = Stream(spare_rare=spare_rare)
        self.columns = aligned_zeros(COLUMN_ROWS, padded(self.n_features))
        if moments:
            self.columns[-3:, : self.n_features] = moments[2:]
            stream.rows_seen = moments.n_rows
            stream.settled_rows = moments.n_rows
            stream.settled_weight = moments.weight
            stream.next_refresh = 1.25 * moments.n_rows
        if prescaled is not None:
            self.columns[PRESCALED, : self.n_features] = prescaled
        self.stream = stream

    def ready_to_stream(self, *, intercept: bool) -> tuple[State, Stream, Floats]:
        """The stream kernels' arguments."""
        if self.columns is None:
            self.open_stream(None, None, spare_rare=False)
        assert self.columns is not None
        if not self.stream.ready or self.live.rule.fit_intercept != intercept:
            self.live = self.live._replace(scaling=empty_scaling(self.n_features))
            self.live.rule.fit_intercept = intercept
            self.stream.ready = True
            rescale(self.live, self.stream, self.columns)
        return self.live, self.stream, self.columns

    def means(self) -> Floats | None:
        """Each column's mean over the rows that the stream has measured, with outliers clipped."""
        if self.columns is None:
            return None
        weight = self.stream.settled_weight + self.stream.latest_weight
        if not weight:
            return None
        latest = sums_in(self.columns)
        settled = moments_in(self.columns).mean * self.stream.settled_weight
        return np.asarray((settled + latest.pivot * latest.filled + latest.first)[: self.n_features] / weight)

    def export(self) -> dict[str, Array]:
        """Named arrays for the model file."""
        live = self.live
        width = self.n_features
        arrays: dict[str, Any] = {"seed": divmod(self.seed, 2**32), "epoch": self.epoch, "scaled": live.rule.scaled}
        arrays |= {"rows_averaged": live.tally.visits, "running": self.running()}
        if live.rule.averaged:
            arrays["sums"] = narrow(live.sums, width)
        if self.pocket is not None:
            arrays["pocket"] = narrow(self.pocket, width)
        if self.columns is not None:
            arrays |= {name: self.stream[name] for name in _SAVED_OF_STREAM}
            arrays |= {name: self.stream[name] for name in _SAVED_UNLESS_ZERO if self.stream[name]}
            arrays |= {name: row[:width] for name, row in _saved_rows(self.columns).items() if row.any()}
        return {name: np.asarray(values, np.float64) for name, values in arrays.items()}

    @classmethod
    def imported(cls, arrays: Mapping[str, Floats], outputs: int, n_features: int) -> "RowState":
        """The state that `export` gave. Raises KeyError or ValueError if the arrays do not fit."""
        shape = (outputs, n_features + 1)
        high, low = arrays["seed"].reshape(2).tolist()
        state = cls.starting_at(arrays["running"].reshape(shape), averaged="sums" in arrays)
        state.seed = int(high) << 32 | int(low)
        state.epoch = int(arrays["epoch"].item())
        if not (0 <= state.seed < 2**63 and 0 <= state.epoch < 2**63):
            raise ValueError("the seed or the epoch is out of range")
        state.live.rule.scaled = bool(arrays["scaled"].item())
        state.live.tally.visits = int(arrays["rows_averaged"].item())
        if "sums" in arrays:
            state.live.sums[:] = widen(arrays["sums"].reshape(shape))
        if "pocket" in arrays:
            state.pocket = widen(arrays["pocket"].reshape(shape))
        if "rows_seen" in arrays:
            state.open_stream(None, None, spare_rare=False)
            assert state.columns is not None
            for name in (*_SAVED_OF_STREAM, *(arrays.keys() & _SAVED_UNLESS_ZERO)):
                state.stream[name] = arrays[name].item()
            for name, row in _saved_rows(state.columns).items():
                row[:n_features] = arrays[name].reshape(n_features) if name in arrays else 0
        return state

    def rearranged(self, features: Rearrangement, prescaled: Array) -> "RowState":
        """For other features, of which the new ones have weights of 0. `prescaled` covers old and new."""
        arrays = self.export()
        for name, values in arrays.items():
            if values.ndim and name != "seed":  # Every other array has an entry for each feature.
                arrays[name] = features.of(values)
        arrays["prescaled"] = prescaled.astype(np.float64)
        state = self.imported(arrays, len(self.live.weights), len(prescaled))
        if state.columns is not None and state.stream.settled_weight:
            constant = np.flatnonzero(features.earlier)
            moments = moments_in(state.columns)
            moments.mean[constant] = features.earlier[constant]
            moments.filled[constant] = 1
            sums_in(state.columns).filled[constant] = state.stream.latest_weight
        return state

    def is_finite(self) -> bool:
        weights, sums, _, tally, _ = self.live
        return math.isfinite(tally.checksum) and all_finite(weights) and all_finite(sums)


def _saved_rows(columns: Floats) -> dict[str, Floats]:
    latest = {
        f"latest_{name}": row for name, row in sums_in(columns)._asdict().items() if name not in ("pivot", "radius")
    }
    return moments_in(columns)._asdict() | latest | {"prescaled": columns[PRESCALED]}


def _aligned_copy(values: Floats) -> Floats:
    copy = aligned_zeros(*values.shape)
    copy[...] = values
    return copy
