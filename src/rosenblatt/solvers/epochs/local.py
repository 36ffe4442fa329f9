"""One epoch of the perceptron over rows in memory: their order, and the ones that can be skipped."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from rosenblatt.data.parts import Part
from rosenblatt.kernels.blocked import run_in_blocks
from rosenblatt.kernels.operations import Order
from rosenblatt.kernels.perceptron import run_epoch
from rosenblatt.kernels.rows import stored_values
from rosenblatt.kernels.scores import BLOCK
from rosenblatt.kernels.shuffle import shuffle, spare_length
from rosenblatt.kernels.simd.compile import specialised
from rosenblatt.kernels.state import State
from rosenblatt.solvers.epochs.skipping import Skipper
from rosenblatt.solvers.epochs.state import RowState

# A kernel returns after about this many multiplications, so that Ctrl-C is heard.
_WORK_PER_CALL = 2**27
# From this many weights on, they overflow the processor's nearest cache, so rows are scored in blocks.
_WEIGHTS_IN_CACHE = 2**11
_ROW_OVERHEAD = 16  # What a visit to a row costs beyond its values, in multiplications.


class EpochResult(NamedTuple):
    """What an epoch did. The checksum is not finite if it met NaN or infinity."""

    mistakes: int
    updates: int
    checksum: float

    @classmethod
    def total(cls, outcomes: list["EpochResult"]) -> "EpochResult":
        return cls(*map(sum, zip(*outcomes, strict=True)))


class Epoch(Protocol):
    """Moves the state through one epoch, wherever the rows are held."""

    side_by_side: int
    """How many runs of rows train at once."""

    def __call__(self, state: RowState) -> EpochResult: ...


class LocalEpoch:
    """An `Epoch` over one part. Rows of zero weight are left out, of the shuffle too."""

    side_by_side = 1

    def __init__(self, part: Part, state: RowState, *, shuffled: bool, skip: bool = True) -> None:
        some_unused = part.weighted and not part.weight.all()
        used = Order.of(part.used_rows().astype(np.uint32)) if some_unused else Order.between(0, len(part.y))
        self._used = used
        self._shuffled = shuffled
        self._step = rows_a_call(part, state)
        if shuffled:
            turns = np.empty(used.stop, np.uint32)
            spare = np.empty(spare_length(used.stop), np.uint32)
            self._turns = Order.of(turns)
            self._shuffle = partial(specialised(shuffle, turns, spare, 0, 0), turns, spare)
        self._run = _rule_for(part, used, state.live)
        self._skipper = Skipper(part, self._step) if skip and Skipper.suits(part, state) else None

    def __call__(self, state: RowState) -> EpochResult:
        order = self._used
        live = state.live
        if self._shuffled:
            self._shuffle(state.seed, state.epoch)
            order = Order.of(order.picks.take(self._turns.picks)) if order.listed else self._turns
        _, earlier_mistakes, earlier_updates, _ = live.tally.item()  # type: ignore[attr-defined]
        if self._skipper:
            order = self._skipper.visit_rows_at_risk(order, live)
        for piece in order.pieces(self._step):
            self._run(piece, live)
        _, mistakes, updates, checksum = live.tally.item()  # type: ignore[attr-defined]
        if self._skipper:
            self._skipper.review(state, updates - earlier_updates)
        state.epoch += 1
        return EpochResult(mistakes - earlier_mistakes, updates - earlier_updates, checksum)


def _rule_for(part: Part, order: Order, live: State) -> Callable[[Order, State], None]:
    """The compiled rule, bound to these rows."""
    n_outputs = len(live.weights)
    if n_outputs > 1 and isinstance(part.X, np.ndarray) and live.weights.size >= _WEIGHTS_IN_CACHE:
        scores = np.empty((BLOCK, n_outputs))
        return partial(specialised(run_in_blocks, scores, *part, order, live), scores, part.X, part.y, part.weight)
    return partial(specialised(run_epoch, *part, order, live), *part)


def rows_a_call(part: Part, state: RowState) -> int:
    """How many rows to give a kernel at a time."""
    values_per_row = len(stored_values(part.X)) // max(1, len(part.y)) + _ROW_OVERHEAD
    centred = state.live.scaling.centred
    width = len(centred) - 1
    if width > 1024 and centred[:1024].max() < width:  # An update touches every centred column, however sparse the row.
        values_per_row += int(np.argmax(centred == width))
    return max(1, _WORK_PER_CALL // (values_per_row * len(state.live.weights)))
