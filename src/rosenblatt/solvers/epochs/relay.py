"""The perceptron's epoch over parts that are not all in memory at once: the state passes from one to the next."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rosenblatt.data.parts import Part, Parts
from rosenblatt.solvers.epochs.local import EpochResult, LocalEpoch
from rosenblatt.solvers.epochs.state import RowState


@dataclass
class Relay:
    """An `Epoch` over one part after another.

    Unshuffled, it gives exactly the weights that memory would. A shuffle stays within each part.
    """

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
    seed = np.random.SeedSequence([state.seed, number]).generate_state(1)[0]
    reseeded = replace(state, seed=int(seed))
    return LocalEpoch(part, reseeded, shuffled=shuffled, skip=False)(reseeded)


def _carry(
    shuffled: bool, part: Part, carried: tuple[RowState, list[EpochResult]]
) -> tuple[RowState, list[EpochResult]]:
    state, outcomes = carried
    return state, [*outcomes, epoch_on_part(part, len(outcomes), state, shuffled=shuffled)]
