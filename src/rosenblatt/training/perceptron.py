"""The perceptron's run of epochs: when to stop, and which weights to keep."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.history import Recorder, StopReason
from rosenblatt.kernels.perceptron import CLOCK, FIRST_WINS, MARGIN, NOBODY_WINS, TIE, weigh_errors
from rosenblatt.progress import Advance
from rosenblatt.training.epochs import Epoch, Tally
from rosenblatt.training.parts import Part, Parts
from rosenblatt.training.state import Keep, PerceptronState

T = dict(lo=3, hi=10, visits=1e6, fin_visits=2e6, patience=20000, rows=20, tiny=40, lowd=4, short=0, finmargin=0.0, favg=1)


@dataclass
class PerceptronRun:
    """Trains `state` in place. `n_rows` counts the rows whose weight is not zero."""

    parts: Parts
    n_rows: int
    epoch: Epoch
    state: PerceptronState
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
        reason = self._main_epochs()
        if not np.isfinite(state.bank).all():
            self.parts.refuse()
        solved = self._solves(state.kept())
        if not solved and self.keep == "auto":
            solved = self._adopt(state) or (reason == "stalled" and self._finish())
        return "converged" if solved else reason

    def _main_epochs(self) -> StopReason:
        stall = _Stall(self.n_rows, self.tol or 0)
        enough = min(T["hi"], max(T["lo"], round(T["visits"] / self.n_rows)))
        for done in range(1, self.max_iter + 1):
            tally = self._run(self.state)
            if self.keep == "best":
                self._fill_pocket()
            # An average goes on moving after the last update, toward weights that classify every row.
            if not tally.updates and (self.keep != "average" or self.tol is not None):
                if self.keep != "average" or self._solves(self.state.kept()):
                    return "stalled"
            elif self.tol is not None and done >= enough and (self.keep == "auto" or stall.after(tally)):
                return "stalled"
        return "max_iter"

    def _finish(self) -> bool:
        """Try the plain rule on the rows that the average gets wrong, and keep the result if it solves all."""
        weights = self.state.n_features + 1
        many = self.n_rows >= T["rows"] * weights or weights <= T["lowd"] or self.n_rows <= T["tiny"]
        budget = int(T["fin_visits"] // self.n_rows) if many else T["short"]
        trial = replace(self.state, bank=(self.state.kept() if T["favg"] else self.state.bank[0])[np.newaxis].copy(), rule=self.state.rule.copy())
        trial.rule[MARGIN] *= T["finmargin"]
        stall = _Stall(self.n_rows, self.tol or 0)
        for _ in range(min(budget, self.max_iter - len(self.recorder.values))):
            tally = self._run(trial)
            if not tally.mistakes and self._adopt(trial):
                return True
            if stall.after(tally):
                break
        return False

    def _adopt(self, source: PerceptronState) -> bool:
        """Make the running weights the model, if they classify every row."""
        if not self._solves(source.bank[0]):
            return False
        self.state.bank[0], self.state.bank[1], self.state.rule[CLOCK] = source.bank[0], 0, 0
        return True

    def _run(self, state: PerceptronState) -> Tally:
        tally = self.epoch(state)
        if not tally.finite:
            self.parts.refuse()
        self.recorder.add(tally.mistakes, state.narrow(state.bank[0]))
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
        return self._stale >= 1 + T["patience"] / max(5, self._lowest) ** 2


def _part_errors(part: Part, weights: Floats, tie: float, enough: float) -> float:
    return weigh_errors(*part, weights, float(tie), enough)
