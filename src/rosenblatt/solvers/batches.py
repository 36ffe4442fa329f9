"""Descent by batches: an epoch at a given rate, and a whole run that finds its own rate."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats, read_only
from rosenblatt.data.parts import Part
from rosenblatt.history import Recorder
from rosenblatt.kernels.batches import descend_batches
from rosenblatt.kernels.layout import narrow, widen
from rosenblatt.kernels.rows import Csr, as_rows, stored_values
from rosenblatt.solvers.covariance import used_rows
from rosenblatt.solvers.losses import Loss
from rosenblatt.solvers.objective import Objective, Standardised
from rosenblatt.solvers.runs import Descent, Limits, finished

_VALUES_COPIED_AT_ONCE = 2**18

# Noise keeps batches from the last digits of the cost, so they stop once it has changed by less than this share
# for some epochs running.
_SETTLED, _QUIET_EPOCHS = 1e-6, 5


class Batches:
    """How epochs are cut. With a `seed`, each epoch takes the rows in a fresh order."""

    def __init__(self, size: int, seed: int | None) -> None:
        self.size, self._seed, self._epochs = size, seed, count()

    def next_seed(self) -> tuple[int, int] | None:
        return None if self._seed is None else (self._seed, next(self._epochs))


class _Rule(NamedTuple):
    """All that an epoch needs besides the rows. With a `space`, rows are standardised and the weights are its point."""

    loss: Loss
    rates: tuple[float, float]
    l1: Floats
    l2: Floats
    size: int
    seed: tuple[int, int] | None
    space: Standardised | None


class _State(NamedTuple):
    """A batch may span parts. `scoring` has the weights at its start, and `seen` counts the epoch's rows so far."""

    weights: Floats
    scoring: Floats
    seen: int


def run_epoch(
    objective: Objective, rate: float, start: Floats, batches: Batches, space: Standardised | None = None
) -> Floats:
    """The parameters after one epoch, or the point if there is a `space`."""
    rule, weights = _rule(objective, rate, batches, space), widen(start)
    state = objective.parts.fold(partial(_run_part, rule), _State(weights, weights.copy(), 0))
    return narrow(state.weights, start.shape[1] - 1)


def updates(objective: Objective, rate: float, start: Floats, batches: Batches, whole: Part) -> Iterator[Floats]:
    """The parameters after each update of one epoch on rows in memory."""
    rule, weights = _rule(objective, rate, batches, None), widen(start)
    order = _order(whole, rule.seed, 0)
    for first in range(0, len(order), rule.size):
        _run_rows(rule, whole, order[first : first + rule.size], weights, weights)
        yield narrow(weights, start.shape[1] - 1)


def descend_with_own_rate(objective: Objective, start: Floats, limits: Limits, batches: Batches) -> Descent:
    """On standardised columns. The rate grows while the cost falls, and is halved by an epoch that must be undone.

    That is the "bold driver" (Battiti, 1989). Near the minimum the noise raises the cost, so the rate dies away.
    """
    moments, recorder = objective.moments, Recorder("costs", start.shape)
    space = Standardised(objective, sparse=objective.parts.sparse)
    point = space.point(start)
    cost, size = objective.cost(space.parameters(point)), min(batches.size, moments.n_rows)
    # A batch curves by about one row's squared length, and by at least 1 more for each further row.
    rate = moments.n_rows / moments.weight / objective.loss.steepest / (space.square.sum() + size) / 2
    quiet = 0
    for _ in range(limits.max_iter):
        recorder.add(cost, space.parameters(point))
        limits.advance(1)
        with np.errstate(invalid="ignore", over="ignore"):
            trial = run_epoch(objective, rate, point, batches, space)
            fall = cost - objective.cost(space.parameters(trial))
        if fall >= 0:
            point, cost = trial, cost - fall
        rate *= 1.1 if fall >= 0 else 0.5
        enough = max(limits.tol or 0, _SETTLED) * cost + 1e-12 * recorder.values[0]
        quiet = quiet + 1 if abs(fall) <= enough else 0
        if limits.tol is not None and quiet == _QUIET_EPOCHS:
            return finished(space.parameters(point), recorder, converged=True)
    return finished(space.parameters(point), recorder, converged=False)


def _rule(objective: Objective, rate: float, batches: Batches, space: Standardised | None) -> _Rule:
    penalty, size = space or objective.penalty, min(batches.size, objective.parts.shape[0])
    rates = float(rate), float(rate * objective.intercept)
    return _Rule(objective.loss, rates, penalty.l1[:-1], penalty.l2[:-1], size, batches.next_seed(), space)


def _order(part: Part, seed: tuple[int, int] | None, seen: int) -> Array:
    order = used_rows(part)
    if seed:
        np.random.default_rng([*seed, seen]).shuffle(order)
    return order


def _run_part(rule: _Rule, part: Part, state: _State) -> _State:
    order, (weights, scoring, seen) = _order(part, rule.seed, state.seen), state
    run: Callable[..., None] = _run_standardised if rule.space else _run_rows
    head = -seen % rule.size
    tail = max(head, len(order) - (seen + len(order)) % rule.size)
    if head:
        run(rule, part, order[:head], scoring, weights)
    run(rule, part, order[head:tail], weights, weights)
    if head <= len(order):
        scoring = weights.copy()
        run(rule, part, order[tail:], scoring, weights)
    return _State(weights, scoring, seen + len(order))


def _run_rows(rule: _Rule, part: Part, order: Array, scoring: Floats, weights: Floats) -> None:
    # The penalty touches every weight. On wide sparse rows it waits for enough batches to be worth that.
    entries = 1 + rule.size * len(stored_values(part.X)) // len(part.y)
    period = (1 + len(rule.l1) // (64 * entries)) * bool(rule.l1.any() or rule.l2.any())
    room = np.empty((rule.loss.outputs + 3, rule.size))
    descend_batches(rule.loss.activation, *part, order, rule.rates, (rule.l1, rule.l2, period), scoring, weights, room)


def _run_standardised(rule: _Rule, part: Part, order: Array, scoring: Floats, weights: Floats) -> None:
    assert rule.space
    shift, per_unit = rule.space.shift, rule.space.per_unit[:-1]
    entries = 1 + rule.size * len(stored_values(part.X)) // len(part.y)
    length = rule.size * (1 + _VALUES_COPIED_AT_ONCE // entries)
    for first in range(0, len(order), length):
        rows, targets, row_weights = part.taken(order[first : first + length])
        if isinstance(part.X, Csr):
            rows.data = (rows.data - shift[rows.indices]) * per_unit[rows.indices]
        else:
            rows = (rows - shift) * per_unit
        copy = Part(as_rows(rows), read_only(targets), read_only(row_weights))
        _run_rows(rule, copy, np.arange(len(targets)), scoring, weights)
