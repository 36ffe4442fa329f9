"""Drawing a layer of units that suits a sample of the rows: half of them corners, and the rest hinges."""

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.data.inputs import TrainingData
from rosenblatt.preprocessing.units.audition import weights_earned
from rosenblatt.preprocessing.units.corners import CornerSearch
from rosenblatt.preprocessing.units.curvature import PLAIN, SLIGHT, evidence_of_a_curve
from rosenblatt.preprocessing.units.hinges import draw_hinges
from rosenblatt.preprocessing.units.layer import Units, Wiring
from rosenblatt.preprocessing.units.sample import Sample, take_sample

_FIRST_CORNERS = 80
_TESTED_HINGES = 64
_OUTWEIGH = 3
# From so many rows on, "auto" tries its units and keeps this share.
_LONG = 2**15
_KEPT = 1 / 3


def draw_units(
    data: TrainingData, setting: int | str, seed: int, *, scaled: bool, or_none: bool = True
) -> Units | None:
    """Units that suit these rows. With "auto" and `or_none`, there are none if a line will do.

    `scaled` says whether the trainer will standardise the features.
    """
    rng = np.random.default_rng(seed)
    sample = take_sample(data.parts, len(data.classes), rng)
    count = n_kept = automatic_count(len(sample.y), len(data.classes)) if isinstance(setting, str) else int(setting)
    if setting == "auto" and sample.rows_in_table >= _LONG:
        count = count if sample.classifies else round(count * 1.6)  # A regression starts with too few to spare.
        n_kept = round(count * _KEPT)
    # The first corners show which columns matter. They see half of the rows, so that the others can test them.
    search = CornerSearch(sample, rng)
    half = (len(sample.y) + 1) // 2
    wiring = search.draw(_FIRST_CORNERS, half)
    if setting == "auto" and or_none:
        evidence = evidence_of_a_curve(sample, draw_hinges(sample, _TESTED_HINGES, search.merit, rng), wiring, half)
        if evidence < SLIGHT:
            return None
        if len(data.classes) == 2:  # With more classes, or a regression, a slight curve can still be most of the error.
            count = round(count * min(1, evidence / PLAIN))
    n_corners = min(count // 2, 2 * n_kept // 3)  # Hinges cost much less to draw.
    if n_corners >= _FIRST_CORNERS:
        wiring = wiring.joined(search.draw(n_corners - len(wiring.biases)))
    else:
        search.forget()
        wiring = search.draw(n_corners)
    wiring = wiring.joined(draw_hinges(sample, count - len(wiring.biases), search.merit, rng))
    if n_kept < count:
        balanced, floors, gains = _balanced(sample, wiring, as_given=False)
        ranks = np.argsort(-gains * weights_earned(sample, balanced, floors), kind="stable").argsort()
        wiring = wiring.only(ranks < n_kept)
    as_given = not scaled or (data.prescaled is not None and data.prescaled[sample.columns])
    wiring, floors, _ = _balanced(sample, wiring, as_given)
    width = data.parts.shape[1]
    return Units(width, sample.columns, sample.centres, sample.scales, wiring, floors, sample.needs_float64)


def automatic_count(n_rows: int, n_classes: int) -> int:
    """More rows can support more units, and more classes have more boundaries to draw."""
    count = (min(n_rows, 8000) / 2000) ** 0.2 * (640 * max(1, n_classes - 1) ** 0.4 if n_classes else 300)
    return 16 * min(96, max(4, round(count / 16)))


def _balanced(sample: Sample, wiring: Wiring, as_given: Array | bool) -> tuple[Wiring, Array, Array]:
    """Centre the units and scale them, so that together they outweigh their columns by the same factor always.

    It gives their new wiring, their floors, and what each was multiplied by.
    """
    mean, spread = wiring.moments(sample.signals, 0)
    gains = np.where(spread > 1e-4, spread, np.inf) ** -0.5
    squares = np.where(as_given, sample.scales**2 + sample.centres**2, 1).clip(1e-24, 1e24)  # As the trainer sees them.
    gains *= np.sqrt(_OUTWEIGH * squares.sum() / (np.sum((gains * spread) ** 2) or 1))
    return wiring.scaled(gains, mean), -mean * gains, gains
