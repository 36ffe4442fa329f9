"""The feature stage on a Dask frame, a part at a time."""

from functools import partial, reduce
from typing import Any

import pandas as pd
from dask.delayed import delayed

from rosenblatt.core.errors import DataError
from rosenblatt.data.dask.blocks import aligned_blocks, blocks_of
from rosenblatt.data.dask.cluster import compute
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.frames import Frame
from rosenblatt.preprocessing.holders import with_holders
from rosenblatt.preprocessing.identifiers import hint_in

_PARTS_SAMPLED = 4
_ROWS_SAMPLED = 25_000
_MERGED_AT_ONCE = 4


def sample(X: Any, choices: Choices, n_jobs: int | None) -> Frame:
    """Runs of rows from a few parts, from which to tell the columns' kinds. Plain numbers need none."""
    empty = Frame(X._meta)
    if not (choices.categorical or any(hint_in(name) or name not in empty.number_kinds for name in empty.names)):
        return empty
    blocks = blocks_of(X)
    n_parts = _PARTS_SAMPLED
    while True:  # Parts may be short, or emptied by a filter. A short table is read whole, as it would be in memory.
        spread = [blocks[place] for place in sampled_rows(len(blocks), n_parts)]
        heads = compute([delayed(_head)(block, _ROWS_SAMPLED) for block in spread], n_jobs)
        if n_parts >= len(blocks) or sum(map(len, heads)) >= _ROWS_SAMPLED:
            return Frame(pd.concat(heads, ignore_index=True))
        n_parts *= 4


def _head(part: Any, count: int) -> Any:
    return part.iloc[:count].copy()


def tallies(X: Any, plan: Encoding, weights: Any, n_jobs: int | None) -> tuple[list[Any], list[int]]:
    """Each encoder's tally of all the rows, and each part's length."""
    tally = partial(_tally, plan)
    level = [delayed(tally)(*block) for block in aligned_blocks(X, sample_weight=weights)]
    while len(level) > 1:
        level = [delayed(_merged)(*level[at : at + _MERGED_AT_ONCE]) for at in range(0, len(level), _MERGED_AT_ONCE)]
    totals, lengths = compute(level, n_jobs)[0]
    if not sum(lengths):
        raise DataError("X has no rows.")
    return totals, lengths


def _tally(plan: Encoding, part: Any, weights: Any) -> tuple[list[Any], list[int]]:
    frame = Frame(part)
    return with_holders(plan, frame, plan.tallies(frame, weights), weights), [len(part)]


def _merged(*parts: tuple[list[Any], list[int]]) -> tuple[list[Any], list[int]]:
    by_encoder = zip(*(part for part, _ in parts), strict=True)
    merged = [reduce(lambda first, second: first.merge(second), each) for each in by_encoder]
    return merged, [length for _, lengths in parts for length in lengths]
