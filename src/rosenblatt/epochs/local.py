"""One epoch of the perceptron over rows in memory: their order, and the ones that can be skipped."""

from typing import NamedTuple, Protocol

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.parts import Part
from rosenblatt.epochs.skipping import NO_REFERENCE, Skipper
from rosenblatt.epochs.state import RowState
from rosenblatt.kernels import perceptron as kernel
from rosenblatt.kernels.rows import stored_values
from rosenblatt.kernels.shuffle import shuffle, spare_length

_IN_ORDER = np.zeros(0, dtype=np.uint32)

# A kernel returns after about this many multiplications, so that Ctrl-C is heard.
_WORK_A_CALL = 2**27


class Tally(NamedTuple):
    """What an epoch did. `finite` is False if it met NaN or infinity."""

    mistakes: int
    updates: int
    finite: bool


class Epoch(Protocol):
    """Moves the state through one epoch, wherever the rows are held."""

    lanes: int
    """How many runs of rows train side by side."""

    def __call__(self, state: RowState) -> Tally: ...


class LocalEpoch:
    """An `Epoch` over one part. Rows of zero weight are left out, of the shuffle too."""

    lanes = 1

    def __init__(self, part: Part, state: RowState, *, shuffled: bool, skip: bool = True) -> None:
        self._part, self._shuffled = part, shuffled
        some_unused = len(part.weight) and not part.weight.all()
        self._used = np.flatnonzero(part.weight).astype(np.uint32) if some_unused else _IN_ORDER
        self._count = len(self._used) if some_unused else len(part.y)
        if shuffled:
            self._shuffle = np.empty(self._count, np.uint32), np.empty(spare_length(self._count), np.uint32)
        self._step = rows_a_call(part, state)
        self._skipper = Skipper(part) if skip and Skipper.suits(part, state) else None

    def __call__(self, state: RowState) -> Tally:
        order = self._used
        if self._shuffled:
            shuffle(*self._shuffle, state.seed, state.epoch)
            order = self._used.take(self._shuffle[0]) if len(self._used) else self._shuffle[0]
        rule, start, reference = state.rule, 0, NO_REFERENCE
        rule[kernel.MISTAKES : kernel.CHECKSUM + 1] = 0
        if self._skipper:
            start, reference = self._visit_rows_at_risk(state, order, self._skipper)
        self._visit(state, order, start, self._count, reference)
        mistakes, updates, checksum = rule[kernel.MISTAKES : kernel.CHECKSUM + 1].tolist()
        if self._skipper:
            self._skipper.review(state, updates)
        state.epoch += 1
        return Tally(int(mistakes), int(updates), checksum * 0 == 0)

    def _visit_rows_at_risk(self, state: RowState, order: Array, skipper: Skipper) -> tuple[int, Floats]:
        """Give the place in the order from which every row must still be visited, and the reference."""
        places = skipper.places_at_risk(order)
        if places is None:
            return 0, skipper.reference
        reached = self._visit(state, order.take(places) if len(order) else places, 0, len(places), skipper.reference)
        if state.rule[kernel.DRIFT] <= state.rule[kernel.DRIFT_LIMIT]:
            return self._count, NO_REFERENCE
        return int(places[reached - 1]) + 1, NO_REFERENCE

    def _visit(self, state: RowState, order: Array, start: int, stop: int, reference: Floats) -> int:
        while start < stop:
            end = min(stop, start + self._step)
            start = kernel.run_epoch(*self._part, order, start, end, *state.arrays, reference)
            if len(reference) and state.rule[kernel.DRIFT] > state.rule[kernel.DRIFT_LIMIT]:
                break
        return start


def rows_a_call(part: Part, state: RowState) -> int:
    """How many rows to give a kernel at a time."""
    values_a_row = len(stored_values(part.X)) // max(1, len(part.y)) + len(state.centred) + 16
    return max(1, _WORK_A_CALL // (values_a_row * state.bank.shape[1]))
