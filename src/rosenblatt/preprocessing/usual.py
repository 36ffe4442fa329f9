"""What size each column's numbers had in training, by which to notice new rows in another unit."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.io.unlike import Oddity
from rosenblatt.kernels.blocks import REACH

Usual = tuple[float, float, float]
"""The least and the greatest number that is not far out, and the size below which one is tiny."""

_FEWEST_ROWS = 20
_ROWS_FOR_SIZE = 128
_TINY = 20
"""A number is tiny if the lower quartile of the sizes is so many times as large."""


def usual_sizes(columns: Sequence[str], sample: Array) -> dict[str, Usual]:
    """From a sample with NaN for no number. The figures are rounded, since a column's ends are two people's values."""
    if len(sample) < _FEWEST_ROWS:
        return {}
    with np.errstate(all="ignore"):
        low = np.fmin.reduce(sample).astype(np.float64)
        high = np.fmax.reduce(sample).astype(np.float64)
        reach = REACH * (high - low)
        sizes = np.sort(np.abs(sample[sampled_rows(len(sample), _ROWS_FOR_SIZE)]), axis=0)
        quartiles = sizes[np.count_nonzero(~np.isnan(sizes), axis=0) // 4, np.arange(len(columns))]
        tiny = quartiles.astype(np.float64) / _TINY
        limits = np.array([_rounded(low - reach, reach / 10), _rounded(high + reach, reach / 10)])
        tiny = np.nan_to_num(_rounded(tiny, tiny))
    varies = np.isfinite(limits).all(axis=0)
    figures = zip(columns, *limits.tolist(), tiny.tolist(), varies.tolist(), strict=True)
    return {column: (least, greatest, size) for column, least, greatest, size, is_kept in figures if is_kept}


def _rounded(values: Floats, sizes: Floats) -> Floats:
    """To the place of each size's first digit. A size of 0 gives NaN."""
    steps = 10.0 ** np.floor(np.log10(sizes))
    return np.asarray(np.round(values / steps) * steps)


def odd_numbers(usual: Mapping[str, Usual], numbers: Array) -> Counter[tuple[str, Oddity]]:
    """The counts of far and of tiny cells in a matrix that has `usual`'s columns."""
    least, greatest, tiny = np.array(list(usual.values())).T
    are_odd: dict[Oddity, Array] = {
        "far": (numbers < least) | (numbers > greatest),
        "tiny": (numbers != 0) & (np.abs(numbers) < tiny),
    }
    columns = list(usual)
    counts = Counter[tuple[str, Oddity]]()
    for oddity, cells in are_odd.items():
        totals = np.count_nonzero(cells, axis=0)
        counts.update({(columns[place], oddity): int(totals[place]) for place in np.flatnonzero(totals)})
    return counts
