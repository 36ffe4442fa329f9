"""The perceptron's shuffled epoch on Dask.

The parts train side by side and their weights are mixed after each epoch: iterative parameter mixing (McDonald,
Hall and Mann, 2010).
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from rosenblatt.core.arrays import Floats
from rosenblatt.data.blockwise import Blocks, BlockwiseParts
from rosenblatt.data.dask.cluster import DaskParts
from rosenblatt.data.dask.repartitioning import parts_differ, repartitioned, wanted_part_count
from rosenblatt.data.parts import Part
from rosenblatt.solvers.epochs.local import Epoch, EpochResult
from rosenblatt.solvers.epochs.relay import epoch_on_part
from rosenblatt.solvers.epochs.state import RowState


@contextmanager
def mixed_epoch(parts: Any) -> Iterator[Epoch]:
    """Mixing needs parts that are alike and not too short. Where they are not, the rows are first repartitioned."""
    blocks = None
    if isinstance(parts, BlockwiseParts):  # The rows are repartitioned while they are narrow.
        blocks = parts.blocks
        parts = parts.narrow
    if wanted_part_count(parts) == len(parts.parts) and not parts_differ(parts):
        yield _Mixing(parts, len(parts.parts), blocks)
    else:
        with repartitioned(parts) as even:
            yield _Mixing(even, len(even.parts), blocks)


@dataclass
class _Mixing:
    """An `Epoch` that averages the parts' weights, by their numbers of rows."""

    parts: DaskParts
    side_by_side: int
    blocks: Blocks | None

    def __call__(self, state: RowState) -> EpochResult:
        train = partial(_train_part, state, self.blocks)
        results = self.parts.each([partial(train, number) for number in range(self.side_by_side)])
        visits, weights, sums, outcomes = zip(*results, strict=True)
        mixed = sum(count / sum(visits) * of_part for count, of_part in zip(visits, weights, strict=True))
        live = state.live
        if live.rule.averaged:  # The average is over every visit in every part.
            live.sums[:] += live.tally.visits * (mixed - live.weights) + sum(sums)
        live.weights[:] = mixed
        live.tally.visits += sum(visits)
        state.epoch += 1
        return EpochResult.total(list(outcomes))


def _train_part(
    shared: RowState, blocks: Blocks | None, number: int, part: Part
) -> tuple[int, Floats, Floats, EpochResult]:
    state = shared.copy()
    state.live.sums[:] = 0
    state.live.tally.visits = 0
    pieces = blocks(part) if blocks else [part]
    outcome = EpochResult.total([epoch_on_part(piece, number, state, shuffled=True) for piece in pieces])
    return int(state.live.tally.visits), state.live.weights, state.live.sums, outcome
