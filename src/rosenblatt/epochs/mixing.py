"""The perceptron's epoch on Dask.

Shuffled, the parts train side by side and their weights are mixed after each epoch: iterative parameter mixing
(McDonald, Hall and Mann, 2010). In order, the state passes from part to part, exactly as in memory.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.data.dask.cluster import DaskParts
from rosenblatt.data.dask.dealing import dealt, hand_count, parts_differ
from rosenblatt.data.parts import Part
from rosenblatt.epochs.local import Epoch, LocalEpoch, Tally
from rosenblatt.epochs.state import RowState
from rosenblatt.kernels.perceptron import CLOCK


@contextmanager
def epoch_on_dask(parts: Any, *, shuffled: bool) -> Iterator[Epoch]:
    """Mixing needs parts that are alike and not too short. Where they are not, the rows are first dealt anew."""
    if not shuffled:
        yield _Relay(parts)
    elif hand_count(parts) == len(parts.parts) and not parts_differ(parts):
        yield _Mixing(parts, len(parts.parts))
    else:
        with dealt(parts) as even:
            yield _Mixing(even, len(even.parts))


@dataclass
class _Relay:
    parts: DaskParts
    lanes: int = 1

    def __call__(self, state: RowState) -> Tally:
        moved, tally = self.parts.fold(_relay_part, (state, Tally(0, 0, True)))
        state.bank[...], state.rule[...] = moved.bank, moved.rule
        state.epoch += 1
        return tally


def _relay_part(part: Part, carried: tuple[RowState, Tally]) -> tuple[RowState, Tally]:
    state, before = carried
    return state, _sum([before, LocalEpoch(part, state, shuffled=False, skip=False)(state)])


@dataclass
class _Mixing:
    parts: DaskParts
    lanes: int

    def __call__(self, state: RowState) -> Tally:
        results = self.parts.each([partial(_train_part, state, number) for number in range(self.lanes)])
        visits = sum(count for count, _, _ in results)
        mixed = sum(count / visits * bank[0] for count, bank, _ in results)
        if len(state.bank) == 2:
            # The average is over every visit in every part. See `kernels.perceptron` for how it is kept.
            state.bank[1] += state.rule[CLOCK] * (mixed - state.bank[0]) + sum(bank[1] for _, bank, _ in results)
        state.bank[0] = mixed
        state.rule[CLOCK] += visits
        state.epoch += 1
        return _sum([tally for _, _, tally in results])


def _train_part(shared: RowState, number: int, part: Part) -> tuple[float, Floats, Tally]:
    state = shared.copy()
    state.bank[1:], state.rule[CLOCK] = 0, 0
    state.seed = int(np.random.SeedSequence([shared.seed, number]).generate_state(1)[0])
    tally = LocalEpoch(part, state, shuffled=True, skip=False)(state) if part.used_rows() else Tally(0, 0, True)
    return state.rule[CLOCK], state.bank, tally


def _sum(tallies: list[Tally]) -> Tally:
    mistakes, updates, finite = zip(*tallies, strict=True)
    return Tally(sum(mistakes), sum(updates), all(finite))
