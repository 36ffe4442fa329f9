"""Exact skipping of the rows that cannot be mistakes.

A row whose lead at some reference weights is L keeps a lead of at least L - |x| * drift while the weights stay
within `drift` of the reference (Cauchy-Schwarz). So an epoch need visit only the rows with less lead than that.
The kernel returns when the weights drift past the limit, and the rest of that epoch visits every row.
"""

import math
from functools import cached_property

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.parts import Part
from rosenblatt.data.scoring import linear_output
from rosenblatt.epochs.state import RowState, narrow
from rosenblatt.kernels.perceptron import DRIFT, DRIFT_LIMIT, MARGIN
from rosenblatt.kernels.rows import row_lengths

NO_REFERENCE: Floats = np.zeros((0, 0))

_FEWEST_VALUES = 2**17
_ROWS_AN_UPDATE = 30
_ROOM = 1.07
_EPOCHS_A_SURVEY = 60


class Skipper:
    """Measures an epoch's drift, then picks the rows at risk. On noisy data it never starts."""

    def __init__(self, part: Part) -> None:
        self.reference = NO_REFERENCE
        self._part = part
        self._at_risk: Array | None = None
        self._in_order = np.zeros(0, dtype=np.uint32)
        self._next_try = self._wait = self._age = 0.0

    @staticmethod
    def suits(part: Part, state: RowState) -> bool:
        """The plain rule, on two classes of dense rows. An average would need every row's turn counted."""
        large = isinstance(part.X, np.ndarray) and part.X.size >= _FEWEST_VALUES
        return large and state.bank.shape[:2] == (1, 1) and not state.scaling.size

    def places_at_risk(self, order: Array) -> Array | None:
        """The places in the order that must be visited, or None for all of them."""
        if self._at_risk is None:
            return None
        return np.flatnonzero(self._at_risk.take(order)) if len(order) else self._in_order

    def review(self, state: RowState, updates: float) -> None:
        """After an epoch, prepare the next."""
        drift, limit = state.rule[DRIFT], state.rule[DRIFT_LIMIT]
        self._age += 1
        if len(self.reference):
            # A survey costs a pass, so it is repeated only now and then, as the weights grow and settle.
            if self._at_risk is None or drift > limit or self._age >= _EPOCHS_A_SURVEY:
                self._survey(state, _ROOM * drift)
        elif state.epoch >= self._next_try and updates * _ROWS_AN_UPDATE < len(self._part.y):
            self._refer_to(state, math.inf)

    def _refer_to(self, state: RowState, limit: float) -> None:
        """The weights wander about a centre, so that is the reference from which they stray least."""
        now = state.bank[0, 0]
        centre = self.reference[1] if len(self.reference) and self.reference[1] @ now > 0 else now
        if not centre.any():
            self.reference, self._at_risk = NO_REFERENCE, None
            return
        centre = centre * (centre @ now / (centre @ centre))
        self.reference = np.array([centre, 0 * centre])
        state.rule[DRIFT], state.rule[DRIFT_LIMIT] = 0, max(limit, float(np.linalg.norm(now - centre)))
        self._age, self._at_risk = 0, None

    def _survey(self, state: RowState, limit: float) -> None:
        self._refer_to(state, limit)
        if not len(self.reference):
            return
        parameters, limit = narrow(self.reference[:1], state.n_features), state.rule[DRIFT_LIMIT]
        scores = linear_output(self._part.X, parameters[:, :-1].copy(), parameters[:, -1].copy(), np.ravel)
        # The second term covers rounding, in the scores and in the drift.
        reach = (limit + 1e-9 * np.linalg.norm(parameters)) * self._lengths + state.rule[MARGIN]
        at_risk = np.where(self._part.y, scores, -scores) <= reach
        if 2 * np.count_nonzero(at_risk) < len(at_risk):
            self._at_risk, self._in_order = at_risk, np.flatnonzero(at_risk).astype(np.uint32)
        else:
            self._wait = 2 * self._wait + 8
            self.reference, self._next_try = NO_REFERENCE, state.epoch + self._wait

    @cached_property
    def _lengths(self) -> Floats:
        return row_lengths(self._part.X)
