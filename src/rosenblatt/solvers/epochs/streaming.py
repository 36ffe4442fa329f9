"""One pass over rows in the order given, as `partial_fit` makes it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rosenblatt.data.parts import Part, Parts
from rosenblatt.kernels.rows import stored_values
from rosenblatt.solvers.epochs.local import rows_a_call
from rosenblatt.solvers.epochs.state import RowState

_HARMLESS = 1e30  # No product of a few numbers under this can overflow.
_CHECKED_VALUES = 2**17  # A batch of about this many is quick to check.


def stream(parts: Parts, state: RowState, learn: Callable[..., None], *, intercept: bool) -> RowState:
    """Run the kernel `learn` over the rows, and give the new state. If this raises, the old one is as it was."""
    # A wide model is slow to copy, so a batch that cannot go wrong is learned in place.
    risky = not (parts.local and _is_harmless(parts.local, state))
    if risky:
        state = state.copy()
    if state.columns is None:
        state.open_stream(None, None, spare_rare=False)
    tally = state.live.tally
    tally.mistakes = 0
    tally.checksum = 0.0
    state = parts.fold(partial(_learn_part, learn, intercept), state)
    if risky and not state.is_finite():
        parts.refuse()
    return state


def _is_harmless(part: Part, state: RowState) -> bool:
    """Whether no number in the batch can overflow. A long batch would take longer to check than the state to copy."""
    values = stored_values(part.X)
    if len(values) > _CHECKED_VALUES + 16 * state.live.weights.size or state.live.rule.rate > _HARMLESS:
        return False
    floats = [array for array in (values, part.y, part.weight) if len(array) and array.dtype.kind == "f"]
    return all(float(np.vdot(array, array)) < _HARMLESS**2 for array in floats)


def _learn_part(learn: Callable[..., None], intercept: bool, part: Part, state: RowState) -> RowState:
    part = part._replace(X=state.laid_out(part.X))
    arguments = state.ready_to_stream(intercept=intercept)
    step = rows_a_call(part, state)
    for start in range(0, len(part.y), step):
        learn(*part.between(start, start + step), *arguments)
    return state
