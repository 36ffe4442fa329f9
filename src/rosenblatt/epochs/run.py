"""The perceptron's run of epochs: when to stop, and which weights to keep."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.data.parts import Part, Parts
from rosenblatt.epochs.local import Epoch, Tally
from rosenblatt.epochs.state import Keep, RowState
from rosenblatt.history import Recorder, StopReason
from rosenblatt.kernels.perceptron import CLOCK, FIRST_WINS, MARGIN, NOBODY_WINS, RATE, TIE, weigh_errors
from rosenblatt.system.progress import Advance

# The average is as good as it gets after this many epochs, or this many row visits on large data.
_FEWEST_EPOCHS, _MOST_EPOCHS, _ENOUGH_VISITS = 3, 15, 1_000_000

# Finishing. With few rows a weight, rows are separable by chance, and pressing on would fit their noise.
_ROWS_A_WEIGHT = 20
_SMALL_ROWS, _SMALL_FEATURES = 120, 4
_FINISHING_VISITS, _BRIEF_FINISH = 2_000_000, 8
_FINISHING_RATE = 0.2

_PATIENCE = 20_000


@dataclass
class PerceptronRun:
    """Trains `state` in place. `n_rows` counts the rows whose weight is not zero."""

    parts: Parts
    n_rows: int
    epoch: Epoch
    state: RowState
    keep: Keep
    max_iter: int
    tol: float | None
    advance: Advance

    def __post_init__(self) -> None:
        self.recorder = Recorder("mistakes", (self.state.bank.shape[1], self.state.n_features + 1))
        self._fewest_errors = math.inf

    def train(self) -> StopReason:
        """Run the epochs. Afterwards `state.kept()` is the model."""
        state = self.state
        if state.pocket is not None:
            self._fewest_errors = self._errors(state.pocket, math.inf)
        reason, last = self._main_epochs()
        if not np.isfinite(state.bank).all():
            self.parts.refuse()
        solved = self._solves(state.kept())
        if not solved and self.keep == "auto":
            finished = reason == "stalled" and self.tol is not None and self._finish(last.mistakes)
            solved = finished or ((reason == "max_iter" or not last.updates) and self._adopt(state))
        return "converged" if solved else reason

    def _main_epochs(self) -> tuple[StopReason, Tally]:
        stall = _Stall(self.n_rows, self.tol or 0)
        # Parts that train side by side each get less far in an epoch.
        slowness = math.sqrt(self.epoch.lanes)
        enough = round(max(_FEWEST_EPOCHS, slowness * min(_MOST_EPOCHS, _ENOUGH_VISITS / self.n_rows)))
        for done in range(1, self.max_iter + 1):
            tally = self._run(self.state)
            if self.keep == "best":
                self._fill_pocket()
            if not tally.updates:
                # An average goes on moving after the last update, toward weights that classify every row.
                if self.keep != "average" or (self.tol is not None and self._solves(self.state.kept())):
                    return "stalled", tally
            elif self.tol is not None and done >= enough and (self.keep == "auto" or stall.after(tally)):
                return "stalled", tally
        return "max_iter", tally

    def _finish(self, mistakes: int) -> bool:
        """Nudge the average by the plain rule, and keep the result only if it classifies every row."""
        if mistakes > min(200, 5 + self.n_rows // 10):
            return False
        state = self.state
        small = self.n_rows <= _SMALL_ROWS or state.n_features <= _SMALL_FEATURES
        ample = self.n_rows >= _ROWS_A_WEIGHT * (state.n_features + 1) * state.bank.shape[1]
        epochs = min(_FINISHING_VISITS // self.n_rows, self.max_iter - len(self.recorder.values))
        trial = replace(state, bank=state.kept()[np.newaxis].copy(), rule=state.rule.copy())
        trial.rule[MARGIN], trial.rule[RATE] = 0, _FINISHING_RATE * state.rule[RATE]
        stall = _Stall(self.n_rows, 0)
        for _ in range(epochs if small or ample else min(epochs, _BRIEF_FINISH)):
            tally = self._run(trial)
            if not tally.updates:
                return self._adopt(trial)
            if stall.after(tally):
                break
        return False

    def _adopt(self, source: RowState) -> bool:
        """Make the running weights the model, if they classify every row."""
        if not self._solves(source.bank[0]):
            return False
        self.state.bank[0], self.state.bank[1], self.state.rule[CLOCK] = source.bank[0], 0, 0
        return True

    def _run(self, state: RowState) -> Tally:
        tally = self.epoch(state)
        if not tally.finite:
            self.parts.refuse()
        self.recorder.add(tally.mistakes, state.running())
        self.advance(1)
        return tally

    def _fill_pocket(self) -> None:
        errors = self._errors(self.state.bank[0], self._fewest_errors)
        if errors < self._fewest_errors:
            self._fewest_errors, self.state.pocket = errors, self.state.bank[0].copy()

    def _solves(self, weights: Floats) -> bool:
        return not self._errors(weights, 0.0)

    def _errors(self, weights: Floats, enough: float) -> float:
        tie = self.state.rule[TIE]
        # In training a tie may be nobody's, but a prediction has to name a class.
        return sum(self.parts.map(_part_errors, weights, FIRST_WINS if tie == NOBODY_WINS else tie, enough))


class _Stall:
    """Notices when the mistakes have stopped reaching new lows.

    The fewer they are, the likelier it is that the rows can be separated, and the longer it waits.
    """

    def __init__(self, n_rows: int, tol: float) -> None:
        self._least_gain = tol * n_rows
        self._lowest, self._stale = math.inf, 0

    def after(self, tally: Tally) -> bool:
        self._stale += 1
        if tally.mistakes < self._lowest - self._least_gain:
            self._lowest, self._stale = tally.mistakes, 0
        return self._stale >= 1 + _PATIENCE / max(5, self._lowest) ** 2


def _part_errors(part: Part, weights: Floats, tie: float, enough: float) -> float:
    return weigh_errors(*part, weights, float(tie), enough)
