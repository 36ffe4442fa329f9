"""The perceptron's epoch over parts that are not all in memory at once: the state passes from one to the next."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rosenblatt.data.parts import Part, Parts
from rosenblatt.solvers.epochs.local import EpochResult, LocalEpoch
from rosenblatt.solvers.epochs.state import RowState


@dataclass
class Relay:
    """In order, that gives exactly the weights that memory would. A shuffle stays within each part."""

    parts: Parts
    shuffled: bool
    side_by_side: int = 1

    def __call__(self, state: RowState) -> EpochResult:
        moved, outcomes = self.parts.fold(partial(_carry, self.shuffled), (state, list[EpochResult]()))
        state.live = moved.live
        state.epoch += 1
        return EpochResult.total(outcomes)


def epoch_on_part(part: Part, number: int, state: RowState, *, shuffled: bool) -> EpochResult:
    """Move the weights through one of several parts, each of which has its own shuffle."""
    own = replace(state, seed=int(np.random.SeedSequence([state.seed, number]).generate_state(1)[0]))
    return LocalEpoch(part, own, shuffled=shuffled, skip=False)(own)


def _carry(
    shuffled: bool, part: Part, carried: tuple[RowState, list[EpochResult]]
) -> tuple[RowState, list[EpochResult]]:
    state, outcomes = carried
    return state, [*outcomes, epoch_on_part(part, len(outcomes), state, shuffled=shuffled)]
