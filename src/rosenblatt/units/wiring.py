"""Drawing a layer of units that suits a sample of the rows: half of them corners, and the rest hinges."""

import numpy as np

from rosenblatt.arrays import Array
from rosenblatt.data.inputs import TrainingData
from rosenblatt.units.corners import CornerSearch
from rosenblatt.units.curvature import PLAIN, SLIGHT, evidence_of_a_curve
from rosenblatt.units.hinges import draw_hinges
from rosenblatt.units.layer import Units, Wiring
from rosenblatt.units.sample import Sample, take_sample

_FIRST_CORNERS, _TESTED_HINGES = 80, 64
_OUTWEIGH = 3


def draw_units(
    data: TrainingData, setting: int | str, seed: int, *, scaled: bool, or_none: bool = True
) -> Units | None:
    """Units that suit these rows. With "auto" and `or_none`, there are none if a line will do.

    `scaled` says whether the trainer will standardise the features.
    """
    rng = np.random.default_rng(seed)
    sample = take_sample(data.parts, len(data.classes), rng)
    count = automatic_count(len(sample.y), len(data.classes)) if isinstance(setting, str) else int(setting)
    # The first corners show which columns matter. They see half of the rows, so that the others can test them.
    search, half = CornerSearch(sample, rng), (len(sample.y) + 1) // 2
    wiring = search.draw(_FIRST_CORNERS, half)
    if setting == "auto" and or_none:
        evidence = evidence_of_a_curve(sample, draw_hinges(sample, _TESTED_HINGES, search.merit, rng), wiring, half)
        if evidence < SLIGHT:
            return None
        if len(data.classes) == 2:  # With more classes, or a regression, a slight curve can still be most of the error.
            count = round(count * min(1, evidence / PLAIN))
    if count // 2 >= _FIRST_CORNERS:
        wiring = wiring.joined(search.draw(count // 2 - len(wiring.biases)))
    else:
        search.forget()
        wiring = search.draw(count // 2)
    wiring = wiring.joined(draw_hinges(sample, count - len(wiring.biases), search.merit, rng))
    as_given = not scaled or (data.prescaled is not None and data.prescaled[sample.columns])
    return _finish(sample, wiring, data.parts.shape[1], as_given)


def automatic_count(n_rows: int, n_classes: int) -> int:
    """More rows can support more units, and more classes have more boundaries to draw."""
    count = (min(n_rows, 8000) / 2000) ** 0.2 * (640 * max(1, n_classes - 1) ** 0.4 if n_classes else 300)
    return 16 * min(96, max(4, round(count / 16)))


def _finish(sample: Sample, wiring: Wiring, n_features: int, as_given: Array | bool) -> Units:
    """Centre the units and scale them, so that together they outweigh their columns by the same factor always."""
    mean, spread = wiring.moments(sample.signals, 0)
    gains = np.where(spread > 1e-4, spread, np.inf) ** -0.5
    squares = np.where(as_given, sample.scales**2 + sample.centres**2, 1).clip(1e-24, 1e24)  # As the trainer sees them.
    gains *= np.sqrt(_OUTWEIGH * squares.sum() / (np.sum((gains * spread) ** 2) or 1))
    wiring = wiring.scaled(gains, mean)
    return Units(n_features, sample.columns, sample.centres, sample.scales, wiring, -mean * gains, sample.needs_float64)
