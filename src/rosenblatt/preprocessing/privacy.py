"""Which categories and words could be one person's. They count as seen once, so they get no feature and no name."""

from collections.abc import Collection, Sequence

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.kernels.tallies import NOBODY, SEVERAL
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.holders import ROW, TEXT
from rosenblatt.preprocessing.vocabulary import Counts

_FEW_COLUMNS = 4
"""In a table of no more columns, all of them categories or text, two people may well have the same row."""
_SEVERAL_ROWS = 5
"""A value in so many copies of a row or a text may be a stock answer."""
_MANY_ROWS = 10
"""A value in fewer rows is rare. One that is in one of every so many rows is a main value of its column."""


def are_all_shared(tally: Counts) -> bool:
    """Whether every value has several holders of every kind, as in most columns. None is private then."""
    return all(holders.max(initial=NOBODY) <= NOBODY for holders in tally.holders.values())


def private_in_table(encoder: Encoder, tally: Counts, encoders: Sequence[Encoder]) -> Array:
    """Which values are private, from the tally of a whole table."""
    counts = np.where(tally.vocabulary.blanks >= 0, 0, tally.counts)
    n_alone = int(np.count_nonzero(counts == 1))
    same_throughout = [kind for kind, holders in tally.holders.items() if _is_one(holders[holders != NOBODY])]
    is_private = private(encoder, tally, encoders, n_alone, int(counts[counts < _MANY_ROWS].sum()), same_throughout)
    shared = counts[(counts > 0) & ~is_private]
    if _is_coarse(encoders) and not n_alone and 2 * len(shared) > np.count_nonzero(counts):
        # Two rows of such a table may agree by chance. Their value is then as common as the others.
        is_private &= (tally.holders[ROW] == SEVERAL) | (counts < np.median(shared))
    return is_private


def private(
    encoder: Encoder,
    tally: Counts,
    encoders: Sequence[Encoder],
    n_alone: int,
    n_rare_rows: int,
    same_throughout: Collection[str],
) -> Array:
    """Which of the tally's values could be one person's. `encoders` are those of all the columns.

    `n_alone` of the column's values have one row each, of the `n_rare_rows` that hold a rare one. An identifier that
    is the `same_throughout` tells nobody apart.
    """
    counts = tally.counts
    is_private = counts == 1
    repeats_are_usual = n_alone <= max(tally.n_rows / 3, _SEVERAL_ROWS - 1)
    is_main_value = repeats_are_usual & (_MANY_ROWS * counts >= tally.n_rows)
    is_frequent = repeats_are_usual & (counts >= _SEVERAL_ROWS)
    for kind, holders in tally.holders.items():
        if kind in same_throughout and kind not in (ROW, TEXT):
            continue
        # Different people give the same few answers, or the same stock sentence.
        by_chance = kind == TEXT or (kind == ROW and _is_coarse(encoders))
        is_private |= (holders != SEVERAL) & ~is_main_value & ~(by_chance & is_frequent)
    if not encoder.splits_cells:
        # Where most rare values are one row's own, a value that comes a few times is somebody who came back.
        if n_alone >= _MANY_ROWS and 2 * n_alone > n_rare_rows:
            is_private |= counts < _MANY_ROWS
        is_private &= (tally.vocabulary.blanks < 0) | (counts == 1)
    return np.asarray(is_private & (counts > 0))


def _is_coarse(encoders: Sequence[Encoder]) -> bool:
    """Whether different people may well have the same row."""
    return len(encoders) <= _FEW_COLUMNS and all(encoder.has_vocabulary for encoder in encoders)


def _is_one(holders: Array) -> bool:
    """Whether all the values have the same single holder."""
    return bool(len(holders) and holders[0] != SEVERAL and (holders == holders[0]).all())
