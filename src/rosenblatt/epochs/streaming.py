"""One pass over rows in the order given, as `partial_fit` makes it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rosenblatt.data.parts import Part, Parts
from rosenblatt.epochs.local import rows_a_call
from rosenblatt.epochs.state import RowState
from rosenblatt.kernels.perceptron import CHECKSUM, MISTAKES

_WIDEST_SPARSE = 256


def suits_following(parts: Parts) -> bool:
    """Following each column's moments costs a sparse row as much as a dense one, so it must be short."""
    return not parts.sparse or parts.shape[1] <= _WIDEST_SPARSE


def stream(parts: Parts, state: RowState, learn: Callable[..., None]) -> RowState:
    """Run the kernel `learn` over the rows. `state` may be spoilt if this raises."""
    state.rule[MISTAKES : CHECKSUM + 1] = 0
    state = parts.fold(partial(_learn_part, learn), state)
    with np.errstate(invalid="ignore", over="ignore"):
        if not np.isfinite(state.rule.sum() + state.bank.sum() + state.scaling.sum()):
            parts.refuse()
    return state


def _learn_part(learn: Callable[..., None], part: Part, state: RowState) -> RowState:
    step = rows_a_call(part, state)
    for start in range(0, len(part.y), step):
        learn(*part.between(start, start + step), *state.arrays)
    return state
