"""The perceptron's shuffled epoch on Dask.

The parts train side by side and their weights are mixed after each epoch: iterative parameter mixing (McDonald,
Hall and Mann, 2010).
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from rosenblatt.arrays import Floats
from rosenblatt.data.dask.cluster import DaskParts
from rosenblatt.data.dask.dealing import dealt, hand_count, parts_differ
from rosenblatt.data.parts import Part
from rosenblatt.epochs.local import Epoch, Outcome
from rosenblatt.epochs.relay import epoch_on_part
from rosenblatt.epochs.state import RowState


@contextmanager
def mixed_epoch(parts: Any) -> Iterator[Epoch]:
    """Mixing needs parts that are alike and not too short. Where they are not, the rows are first dealt anew."""
    if hand_count(parts) == len(parts.parts) and not parts_differ(parts):
        yield _Mixing(parts, len(parts.parts))
    else:
        with dealt(parts) as even:
            yield _Mixing(even, len(even.parts))


@dataclass
class _Mixing:
    parts: DaskParts
    side_by_side: int

    def __call__(self, state: RowState) -> Outcome:
        results = self.parts.each([partial(_train_part, state, number) for number in range(self.side_by_side)])
        visits, weights, sums, outcomes = zip(*results, strict=True)
        mixed, live = sum(count / sum(visits) * own for count, own in zip(visits, weights, strict=True)), state.live
        if live.rule.averaged:  # The average is over every visit in every part.
            live.sums[:] += live.tally.visits * (mixed - live.weights) + sum(sums)
        live.weights[:] = mixed
        live.tally.visits += sum(visits)
        state.epoch += 1
        return Outcome.total(list(outcomes))


def _train_part(shared: RowState, number: int, part: Part) -> tuple[int, Floats, Floats, Outcome]:
    state = shared.copy()
    state.live.sums[:], state.live.tally.visits = 0, 0
    outcome = epoch_on_part(part, number, state, shuffled=True)
    return int(state.live.tally.visits), state.live.weights, state.live.sums, outcome
