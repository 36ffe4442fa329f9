"""A model that learns a row at a time, between calls: what the kernels carry, the shuffle's place, and the pocket."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, all_finite, read_only
from rosenblatt.core.errors import DataError
from rosenblatt.data.moments import ColumnMoments
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.data.scaling import Scaling, empty_scaling
from rosenblatt.kernels.columns import moments_in, sums_in
from rosenblatt.kernels.csr import Csr, Rows
from rosenblatt.kernels.layout import aligned_zeros, narrow, widen
from rosenblatt.kernels.operations import RowScaling, padded
from rosenblatt.kernels.records import copy_record
from rosenblatt.kernels.slots import look_up_weights
from rosenblatt.kernels.state import BIAS, Rule, State, Tally, average_share
from rosenblatt.kernels.stream import COLUMN_ROWS, PRESCALED, Stream, rescale
from rosenblatt.solvers.epochs.slots import WIDE, Slots, in_rows, side_by_side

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
    slots: Slots | None = None
    """If there are any, `live` and `columns` go by slot and not by feature. Only a stream has them."""

    @classmethod
    def starting_at(cls, parameters: Floats, *, averaged: bool, seed: int = 0) -> "RowState":
        """From weights and biases as (outputs, features + 1), with no scaling."""
        weights = widen(parameters)
        sums = aligned_zeros(len(weights) if averaged else 0, weights.shape[1])
        live = State(weights, sums, Rule(averaged=averaged), Tally(), _UNSCALED)
        return cls(parameters.shape[1] - 1, live, seed)

    @classmethod
    def new_stream(
        cls, shape: tuple[int, ...], prescaled: Array | None, *, averaged: bool, spare_rare: bool, seed: int = 0
    ) -> "RowState":
        """From zeros of this `shape`. A very wide one is nearly always sparse, so it starts with no column at all."""
        outputs, n_features = shape[0], shape[1] - 1
        by_slot = _may_take_slots(n_features, prescaled)
        state = cls.starting_at(np.zeros((outputs, 1) if by_slot else shape), averaged=averaged, seed=seed)
        state.open_stream(None, None if by_slot else prescaled, spare_rare=spare_rare)
        if by_slot:
            state.n_features = n_features
            state._take_slots(np.empty(0, np.intp))
        return state

    @property
    def shape(self) -> tuple[int, int]:
        """That of the parameters: (outputs, features + 1)."""
        return len(self.live.weights), self.n_features + 1

    def restarted(self, parameters: Floats, *, averaged: bool) -> "RowState":
        """A copy that goes on from other weights, with no average and no pocket."""
        fresh = self.starting_at(parameters, averaged=averaged).live
        state = self.copy()
        state.drop_slots()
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
        state = replace(self, live=State(weights, sums, copy_record(rule), copy_record(tally), scaling))
        state.stream = None if self.columns is None else copy_record(self.stream)
        if self.slots is not None:
            state.slots = self.slots.copy()
            state._move(slice(self.slots.n_used), slice(self.slots.n_used), self._n_listed)
            return state
        scaling = RowScaling(*map(np.array, scaling))
        state.live = state.live._replace(weights=_aligned_copy(weights), sums=_aligned_copy(sums), scaling=scaling)
        state.columns = None if self.columns is None else np.array(self.columns)
        return state

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """What comes out of a pickle may be read-only, and its records lie in no array."""
        vars(self).update(fields)
        vars(self).update(vars(self.copy()))

    def kept(self) -> Floats:
        """The weights that the model stands for, laid out as the kernels have them."""
        if self.pocket is not None:
            return self.pocket
        return self._averaged(slice(None))

    def _averaged(self, places: slice) -> Floats:
        share = average_share(self.live)
        weights = self.live.weights[:, places]
        return weights - share * self.live.sums[:, places] if share else weights

    def for_entries(self, rows: Csr) -> tuple[Csr, Floats, Floats]:
        """Rows, weights and biases that score as these rows do. Each entry is a column, with its slot's weight."""
        assert self.slots is not None
        weights = np.empty((len(self.live.weights), rows.indptr[-1]))
        look_up_weights(rows, self.slots.numbers, self.live, weights)
        entries = rows._replace(indices=read_only(np.arange(weights.shape[1], dtype=rows.indices.dtype)))
        return entries, weights, self._averaged(slice(BIAS, None)).ravel()

    def model(self) -> Floats:
        """The kept weights as (outputs, features + 1)."""
        if self.slots is None or self.pocket is not None:
            return narrow(self.kept(), self.n_features)
        return self._as_parameters(
            np.hstack([self._averaged(slice(self.slots.n_used)), self._averaged(slice(BIAS, None))])
        )

    def running(self) -> Floats:
        """The running weights as (outputs, features + 1)."""
        return self._as_parameters(self.live.weights)

    def _as_parameters(self, weights: Floats) -> Floats:
        if self.slots is None:
            return narrow(weights, self.n_features)
        parameters = self._by_feature(weights, self.n_features + 1)
        parameters[:, -1] = weights[:, BIAS]
        return parameters

    def _by_feature(self, values: Floats, length: int) -> Floats:
        """The values along their last axis, in the features' order."""
        if self.slots is None:
            return values[..., :length]
        spread = np.zeros((*values.shape[:-1], length))
        spread[..., self.slots.columns] = values[..., : self.slots.n_used]
        return spread

    def scale_by(self, scaling: Scaling | None) -> None:
        """Train from now on with this scaling, or with none. The model itself stays as it is."""
        self.drop_slots()
        self.live = State(*self.live[:-1], scaling.for_kernels if scaling else _UNSCALED)
        self.live.rule.scaled = scaling is not None
        self.stream = None
        self.columns = None

    def open_stream(self, moments: ColumnMoments | None, prescaled: Array | None, *, spare_rare: bool) -> None:
        """Begin to measure rows as they come. A fit's `moments` count as seen, so a small batch cannot undo it."""
        stream = Stream(spare_rare=spare_rare)
        self.stream = stream
        self.columns = aligned_zeros(COLUMN_ROWS, padded(self.n_features))
        if moments:
            self.columns[-3:, : self.n_features] = moments[2:]
            stream.rows_seen = moments.n_rows
            stream.settled_rows = moments.n_rows
            stream.settled_weight = moments.weight
            stream.next_refresh = 1.25 * moments.n_rows
        if prescaled is not None:
            self.columns[PRESCALED, : self.n_features] = prescaled

    def ready_to_stream(self, *, intercept: bool) -> tuple[State, Stream, Floats]:
        """The stream kernels' arguments."""
        assert self.columns is not None
        if not self.stream.ready or self.live.rule.fit_intercept != intercept:
            if self.slots is None:
                self.live = self.live._replace(scaling=empty_scaling(self.n_features))
            self.live.rule.fit_intercept = intercept
            self.stream.ready = True
            rescale(self.live, self.stream, self.columns)
        return self.live, self.stream, self.columns

    @property
    def _n_listed(self) -> int:
        """The number of features, or of slots, for which `live` and `columns` have room."""
        return self.n_features - int(self.stream.n_unlisted)

    def laid_out(self, rows: Rows) -> Rows:
        """A stream's rows as its kernels take them. Very wide sparse ones get slots in place of their columns."""
        if not isinstance(rows, Csr):
            self.drop_slots()
            return rows
        assert self.columns is not None
        if self.slots is None:
            if not _may_take_slots(self.n_features, self.columns[PRESCALED]):
                return rows
            self._take_slots(self._columns_in_use())
        assert self.slots is not None
        n_before = self.slots.n_used
        indices = self.slots.indices_of(rows)
        self._make_room(n_before)
        return rows._replace(indices=indices, n_columns=self._n_listed)

    def _make_room(self, n_before: int) -> None:
        """For the new slots. Each is scaled as the first free one was, which stands for all that are to come."""
        assert self.slots is not None
        n_used = self.slots.n_used
        if self._n_listed <= n_used and self._n_listed < self.n_features:
            self._move(slice(n_before), slice(n_before), self.slots.capacity())
        assert self.columns is not None
        for row in (self.live.scaling.gain, sums_in(self.columns).radius):
            row[n_before : n_used + 1] = row[n_before]
        self.stream.n_idle = max(0, self._n_listed - n_used - 1)

    def _columns_in_use(self) -> Array:
        assert self.columns is not None
        is_used = np.zeros(self.n_features, bool)
        for row in (*self.live.weights, *self.live.sums, *_saved_rows(self.columns).values()):
            is_used |= row[: self.n_features] != 0
        return np.flatnonzero(is_used)

    def _take_slots(self, columns: Array) -> None:
        self.slots = Slots.of(columns, self.n_features)
        self._move(columns, slice(len(columns)), self.slots.capacity())

    def drop_slots(self) -> None:
        """Go by feature again, as all but a stream's sparse batches need. The model stays as it is."""
        if self.slots is not None:
            columns = self.slots.columns
            self.slots = None
            self._move(slice(len(columns)), columns, self.n_features)

    def _move(self, sources: Array | slice, destinations: Array | slice, n_listed: int) -> None:
        """Move all that has a number for each column into arrays with room for so many. The scaling is derived anew."""
        old = self.live
        lay_out = in_rows if self.slots is None else side_by_side
        weights, sums, scaling, columns = lay_out(len(old.weights), len(old.sums), n_listed)
        for before, after in ((old.weights, weights), (old.sums, sums)):
            after[:, destinations] = before[:, sources]
            after[:, BIAS] = before[:, BIAS]
        assert self.columns is not None
        columns[:, destinations] = self.columns[:, sources]
        self.live = old._replace(weights=weights, sums=sums, scaling=scaling)
        self.columns = columns
        self.stream.n_unlisted = self.n_features - n_listed
        self.stream.n_idle = 0
        self.stream.ready = False

    def means(self) -> Floats | None:
        """Each column's mean over the rows that the stream has measured, with outliers clipped."""
        if self.columns is None:
            return None
        weight = self.stream.settled_weight + self.stream.latest_weight
        if not weight:
            return None
        latest = sums_in(self.columns)
        settled = moments_in(self.columns).mean * self.stream.settled_weight
        return self._by_feature((settled + latest.pivot * latest.filled + latest.first) / weight, self.n_features)

    def export(self) -> dict[str, Array]:
        """Named arrays for the model file."""
        live = self.live
        width = self.n_features
        arrays: dict[str, Any] = {"seed": divmod(self.seed, 2**32), "epoch": self.epoch, "scaled": live.rule.scaled}
        arrays |= {"rows_averaged": live.tally.visits, "running": self.running()}
        if live.rule.averaged:
            arrays["sums"] = self._as_parameters(live.sums)
        if self.pocket is not None:
            arrays["pocket"] = narrow(self.pocket, width)
        if self.columns is not None:
            arrays |= {name: self.stream[name] for name in _SAVED_OF_STREAM}
            arrays |= {name: self.stream[name] for name in _SAVED_UNLESS_ZERO if self.stream[name]}
            arrays |= {
                name: self._by_feature(row, width) for name, row in _saved_rows(self.columns).items() if row.any()
            }
        if self.slots is not None:  # Their order decides how sums round.
            arrays["slots"] = self.slots.columns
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
            if "slots" in arrays:
                state._take_slots(_checked_columns(arrays["slots"], n_features))
        return state

    def rearranged(self, features: Rearrangement, prescaled: Array) -> "RowState":
        """For other features, of which the new ones have weights of 0. `prescaled` covers old and new."""
        arrays = self.export()
        arrays.pop("slots", None)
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


def _may_take_slots(n_features: int, prescaled: Array | None) -> bool:
    """A column with no slot must be like any other that has not come, which a prescaled one is not."""
    return n_features >= WIDE and (prescaled is None or not prescaled.any())


def _checked_columns(numbers: Floats, width: int) -> Array:
    if len(np.intersect1d(numbers, np.arange(width))) != numbers.size:
        raise ValueError("its slots do not match its columns")
    return numbers.astype(np.int64).ravel()


def _aligned_copy(values: Floats) -> Floats:
    copy = aligned_zeros(*values.shape)
    copy[...] = values
    return copy
