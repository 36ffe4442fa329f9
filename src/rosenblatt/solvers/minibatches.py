"""Descent by batches: an epoch at a given rate, and a whole run that finds its own rate."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.history import Recorder
from rosenblatt.data.parts import Part
from rosenblatt.data.scaling import choose_scaling, empty_scaling
from rosenblatt.kernels.batches import descend_batches
from rosenblatt.kernels.layout import narrow, widen
from rosenblatt.kernels.losses import Loss
from rosenblatt.kernels.operations import RowScaling
from rosenblatt.kernels.passes import block_room
from rosenblatt.kernels.rows import stored_values
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.runs import Descent, Limits, finished

# Noise keeps batches from the last digits of the cost. So they stop once it has changed, for some epochs running,
# by less than both of these shares: one for the epoch, and one for each of its rows.
_SETTLED = 1e-3
_SETTLED_A_ROW = 4e-8
_QUIET_EPOCHS = 3


class _Epoch(NamedTuple):
    """All that an epoch needs besides the rows."""

    loss: Loss
    rates: tuple[float, float]
    scaling: RowScaling
    penalty: tuple[Floats, Floats, int]
    size: int
    seed: tuple[int, int] | None


class _State(NamedTuple):
    """A batch may span parts. `scoring` has the weights at its start, and `seen` counts the epoch's rows so far."""

    weights: Floats
    scoring: Floats
    seen: int


class MiniBatches:
    """Epochs on an objective, in batches of `size` rows. With a `seed`, each takes the rows in a fresh order."""

    def __init__(self, objective: Objective, size: int, seed: int | None) -> None:
        self.objective = objective
        self.size = min(size, objective.parts.shape[0])
        self._seed = seed
        self._epochs = count()
        self.scaling = empty_scaling(objective.parts.shape[1])
        self.scaling.gain[: objective.parts.shape[1]] = 1

    def run_epoch(self, rate: float, start: Floats, wait: int = 1) -> Floats:
        """The parameters after one epoch. The penalty takes its step after each `wait` batches."""
        weights = widen(start)
        state = self.objective.parts.fold(partial(_run_part, self._epoch(rate, wait)), _State(weights, weights, 0))
        return narrow(state.weights, start.shape[1] - 1)

    def updates(self, rate: float, start: Floats, whole: Part) -> Iterator[Floats]:
        """The parameters after each update of one epoch on rows in memory."""
        epoch = self._epoch(rate, 1)
        weights = widen(start)
        order = _order(whole, epoch.seed, 0)
        for first in range(0, len(order), self.size):
            _run_rows(epoch, whole, order[first : first + self.size], weights, weights)
            yield narrow(weights, start.shape[1] - 1)

    def _epoch(self, rate: float, wait: int) -> _Epoch:
        objective = self.objective
        seed = None if self._seed is None else (self._seed, next(self._epochs))
        bias_rate = rate if objective.intercept else 0
        rates = (float(rate), float(bias_rate))
        penalty = (objective.penalty.l1[:-1], objective.penalty.l2[:-1], wait)
        return _Epoch(objective.loss, rates, self.scaling, penalty, self.size, seed)


def descend_with_own_rate(batches: MiniBatches, start: Floats, limits: Limits) -> Descent:
    """Descend on standardised columns, at a rate set by the "bold driver" (Battiti, 1989).

    The rate grows while the cost falls, and is halved by an epoch that must be undone. Near the minimum the noise
    raises the cost, so the rate dies away.
    """
    objective = batches.objective
    recorder = Recorder("costs", start.shape)
    moments = objective.moments
    scaling = choose_scaling(objective.parts, centre=objective.intercept, policy=True, moments=moments)[0]
    batches.scaling = scaling.for_kernels
    now = start * objective.movable if start.any() else objective.first_guess()
    quiet = 0
    # A batch curves by about one row's squared length, and by at least 1 more for each further row.
    rate = moments.n_rows / moments.weight / objective.usual_curvature / (scaling.mean_square + 1 + batches.size) / 2
    cost = objective.cost(now)
    first_rate = rate
    for _ in range(limits.max_iter):
        recorder.add(cost, now)
        limits.advance(1)
        with np.errstate(invalid="ignore", over="ignore"):
            # Over smaller steps the penalty can wait longer. The rows' noise then cancels, and L1 can keep its zeros.
            wait = int(min(1 + first_rate / (rate + 1e-300) / 2, moments.n_rows))
            trial = batches.run_epoch(rate, now, wait)
            fall = cost - objective.cost(trial)
        if fall >= 0:
            now = trial
            cost = cost - fall
            rate *= 1.1
        else:
            rate *= 0.5
        share = max(limits.tol or 0, min(_SETTLED, _SETTLED_A_ROW * moments.n_rows))
        enough = share * cost + 1e-12 * recorder.values[0]
        quiet = quiet + 1 if abs(fall) <= enough else 0
        if limits.tol is not None and quiet == _QUIET_EPOCHS:
            return finished(now, recorder, converged=True)
    return finished(now, recorder, converged=False)


def _order(part: Part, seed: tuple[int, int] | None, seen: int) -> Array:
    order = part.used_rows()
    if seed:
        np.random.default_rng([*seed, seen]).shuffle(order)
    return order


def _run_part(epoch: _Epoch, part: Part, state: _State) -> _State:
    """Finish the batch that the last part began, run the whole batches, and begin the next."""
    order = _order(part, epoch.seed, state.seen)
    weights, scoring, seen = state
    head = -seen % epoch.size
    tail = max(head, len(order) - (seen + len(order)) % epoch.size)
    _run_rows(epoch, part, order[:head], scoring, weights)
    _run_rows(epoch, part, order[head:tail], weights, weights)
    if head <= len(order):
        scoring = weights.copy()
        _run_rows(epoch, part, order[tail:], scoring, weights)
    return _State(weights, scoring, seen + len(order))


def _run_rows(epoch: _Epoch, part: Part, order: Array, scoring: Floats, weights: Floats) -> None:
    if not len(order):
        return
    # The penalty touches every weight. On wide sparse rows it waits for enough batches to be worth that.
    l1, l2, wait = epoch.penalty
    entries = 1 + epoch.size * len(stored_values(part.X)) // len(part.y)
    penalised = l1.any() or l2.any()
    period = wait + len(l1) // (64 * entries) if penalised else 0
    # An array that has come from another process may be read-only.
    scaling = RowScaling(*(np.require(each, requirements="W") for each in epoch.scaling))
    room = block_room(epoch.loss, epoch.size)
    descend_batches(epoch.loss, *part, order, epoch.rates, scaling, (l1, l2, period), scoring, weights, room)
