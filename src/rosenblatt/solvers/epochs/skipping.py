"""Exact skipping of the rows that cannot be mistakes.

A row whose margin at some reference weights is m keeps a margin of at least m - |x| * drift while the weights stay
within `drift` of the reference (Cauchy-Schwarz). So an epoch need visit only the rows for which that is too little.
The kernel returns when the weights drift past the limit, and the rest of that epoch visits every row.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.parts import Part
from rosenblatt.data.scoring import linear_output
from rosenblatt.kernels.drift import Drift, run_within_limit
from rosenblatt.kernels.layout import narrow
from rosenblatt.kernels.operations import Order
from rosenblatt.kernels.rows import row_lengths
from rosenblatt.kernels.simd.compile import specialised
from rosenblatt.kernels.state import State
from rosenblatt.solvers.epochs.state import RowState

# These decide how much work is saved, and never a result.
_FEWEST_VALUES = 2**17  # A smaller table's epochs are too short to gain.
_ROWS_PER_UPDATE = 30  # Skipping starts once updates are rarer than one in so many rows.
_ROOM = 1.07  # The limit on the drift, as a multiple of the furthest seen.
_EPOCHS_PER_SURVEY = 60  # The rows at risk are found anew at least this often.


class Skipper:
    """Measures an epoch's drift, then picks the rows at risk. On noisy data it never starts."""

    def __init__(self, part: Part, rows_a_call: int) -> None:
        self._part = part
        self._step = rows_a_call
        # Two rows: the reference weights, and the sum of the weights since, whose direction is their centre.
        self._reference: Floats | None = None
        self._drift = Drift()
        self._run: Callable[..., int] | None = None
        self._at_risk: Array | None = None
        self._in_order = np.zeros(0, np.uint32)
        self._next_try = 0
        self._wait = 0
        self._epochs_since_survey = 0

    @staticmethod
    def suits(part: Part, state: RowState) -> bool:
        """The plain rule, on two classes of dense rows. An average would need every row's turn counted."""
        large = isinstance(part.X, np.ndarray) and part.X.size >= _FEWEST_VALUES
        rule = state.live.rule
        return large and len(state.live.weights) == 1 and not (rule.averaged or rule.scaled)

    def visit_rows_at_risk(self, order: Order, live: State) -> Order:
        """Go as far through the order as the drift allows, and give what is left of it."""
        if self._reference is None:
            return order
        turns = None
        risky = order
        if self._at_risk is not None:
            turns = np.flatnonzero(self._at_risk.take(order.picks)) if order.listed else self._in_order
            risky = Order.of(order.picks.take(turns) if order.listed else turns)
        if self._run is None:
            self._run = specialised(run_within_limit, *self._part, risky, live, self._reference, self._drift)
        for piece in risky.pieces(self._step):
            reached = self._run(*self._part, piece, live, self._reference, self._drift)
            if self._drift.furthest > self._drift.limit:
                return order._replace(start=reached if turns is None else int(turns[reached - 1]) + 1)
        return order._replace(start=order.stop)

    def review(self, state: RowState, updates: int) -> None:
        """After an epoch, prepare the next."""
        self._epochs_since_survey += 1
        if self._reference is not None:
            # A survey costs a pass, so it is repeated only now and then, as the weights grow and settle.
            drifted = self._drift.furthest > self._drift.limit
            if self._at_risk is None or drifted or self._epochs_since_survey >= _EPOCHS_PER_SURVEY:
                self._survey(state, _ROOM * self._drift.furthest)
        elif state.epoch >= self._next_try and updates * _ROWS_PER_UPDATE < len(self._part.y):
            self._refer_to(state.live.weights[0], math.inf)

    def _refer_to(self, weights: Floats, limit: float) -> None:
        """The weights wander about a centre, so that is the reference from which they stray least."""
        centre = self._reference[1] if self._reference is not None and self._reference[1] @ weights > 0 else weights
        self._reference = None
        self._epochs_since_survey = 0
        self._at_risk = None
        if centre.any():
            centre = centre * (centre @ weights / (centre @ centre))
            self._reference = np.array([centre, 0 * centre])
            self._drift = Drift(limit=max(limit, float(np.linalg.norm(weights - centre))))

    def _survey(self, state: RowState, limit: float) -> None:
        """Find the rows that could be mistakes while the drift is within the limit."""
        self._refer_to(state.live.weights[0], limit)
        if self._reference is None:
            return
        parameters = narrow(self._reference[:1], state.n_features)
        scores = linear_output(self._part.X, parameters[:, :-1].copy(), parameters[:, -1].copy(), np.ravel)
        # The second term covers rounding, in the scores and in the drift.
        reach = (self._drift.limit + 1e-9 * np.linalg.norm(parameters)) * self._lengths + state.live.rule.margin
        at_risk = np.where(self._part.y, scores, -scores) <= reach
        if 2 * np.count_nonzero(at_risk) < len(at_risk):
            self._at_risk = at_risk
            self._in_order = np.flatnonzero(at_risk).astype(np.uint32)
        else:  # Too few rows could be skipped, so back off.
            self._wait = 2 * self._wait + 8
            self._reference = None
            self._next_try = state.epoch + self._wait

    @cached_property
    def _lengths(self) -> Floats:
        return row_lengths(self._part.X)
