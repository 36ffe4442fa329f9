"""The perceptron's epochs on one table, wherever it is held, with their history."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field

from rosenblatt.core.arrays import Floats
from rosenblatt.core.history import Recorder
from rosenblatt.core.progress import Advance
from rosenblatt.data.blockwise import BlockwiseParts
from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.outputs import weigh_errors
from rosenblatt.kernels.state import FIRST_WINS, NOBODY_WINS
from rosenblatt.solvers.epochs.local import Epoch, EpochResult, LocalEpoch
from rosenblatt.solvers.epochs.relay import Relay
from rosenblatt.solvers.epochs.state import RowState

_FEW_ROWS = 2048  # Looked at for a mistake before all the rows are.


@dataclass
class Epochs:
    """A run of epochs and its history. `n_rows` counts the rows whose weight is not zero."""

    parts: Parts
    n_rows: int
    epoch: Epoch
    recorder: Recorder
    tie: int
    advance: Advance
    updates: list[int] = field(default_factory=list)
    """The number of updates in each epoch so far."""
    _fewest_errors: float | None = None

    @property
    def mistakes(self) -> list[float]:
        """The number of mistakes in each epoch so far."""
        return self.recorder.values

    def run(self, state: RowState) -> EpochResult:
        """Visit every row once."""
        outcome = self.epoch(state)
        if not math.isfinite(outcome.checksum):
            self.parts.refuse()
        self.recorder.add(outcome.mistakes, state.live.weights)
        self.updates.append(outcome.updates)
        self.advance(1)
        return outcome

    def solved_by(self, weights: Floats) -> bool:
        """Whether these weights classify every row."""
        # Rows that are made on the fly are slow to make, and a few of them mostly show a mistake.
        on_the_fly = isinstance(self.parts, BlockwiseParts) and not self.parts.distributed
        if on_the_fly and _part_errors(self.parts.sample(_FEW_ROWS), weights, self.tie, 0.0):
            return False
        return not self._errors(weights, 0.0)

    def fill_pocket(self, state: RowState) -> None:
        """Keep the running weights, if they make fewer errors than those in the pocket (Gallant, 1990)."""
        if self._fewest_errors is None:
            self._fewest_errors = math.inf if state.pocket is None else self._errors(state.pocket, math.inf)
        errors = self._errors(state.live.weights, self._fewest_errors)
        if errors < self._fewest_errors:
            self._fewest_errors = errors
            state.pocket = state.live.weights.copy()

    def _errors(self, weights: Floats, enough: float) -> float:
        return sum(self.parts.map(_part_errors, weights, self.tie, enough))


@contextmanager
def epochs_over(parts: Parts, n_rows: int, state: RowState, advance: Advance, *, shuffled: bool) -> Iterator[Epochs]:
    """A run whose kind of epoch suits where the rows are held."""
    kind: AbstractContextManager[Epoch]
    if parts.local:
        kind = nullcontext(LocalEpoch(parts.local, state, shuffled=shuffled))
    elif shuffled and parts.distributed:
        from rosenblatt.solvers.epochs.mixing import mixed_epoch

        kind = mixed_epoch(parts)
    else:
        kind = nullcontext(Relay(parts, shuffled))
    recorder = Recorder("mistakes", state.shape)
    tie = int(state.live.rule.tie)
    with kind as epoch:
        # In training a tie may be nobody's, but a prediction has to name a class.
        yield Epochs(parts, n_rows, epoch, recorder, FIRST_WINS if tie == NOBODY_WINS else tie, advance)


def _part_errors(part: Part, weights: Floats, tie: int, enough: float) -> float:
    return weigh_errors(*part, weights, tie, enough)
