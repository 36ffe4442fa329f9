"""Drawing a layer of units that suits a sample of the rows: half of them corners, and the rest ReLU features."""

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.data.inputs import TrainingData
from rosenblatt.preprocessing.units.corners import CornerSearch
from rosenblatt.preprocessing.units.curvature import PLAIN, SLIGHT, evidence_of_a_curve
from rosenblatt.preprocessing.units.importance import weights_earned
from rosenblatt.preprocessing.units.layer import UnitInputs, Units
from rosenblatt.preprocessing.units.relu import draw_relu_features
from rosenblatt.preprocessing.units.sample import UnitSample, take_sample

_FIRST_CORNERS = 80  # Drawn to learn which columns matter, and to test for a curve.
_TESTED_RELU_FEATURES = 64  # Drawn to test for a curve.
_OUTWEIGH = 3  # The units' total variance, as a multiple of their columns'.
_LONG = 2**15  # From so many rows on, "auto" tries its units on the sample,
_KEPT = 1 / 3  # and keeps this share of them.


def draw_units(
    data: TrainingData, setting: int | str, seed: int, *, scaled: bool, or_none: bool = True
) -> Units | None:
    """Units that suit these rows. With "auto" and `or_none`, there are none if a line will do.

    `scaled` says whether the trainer will standardise the features.
    """
    rng = np.random.default_rng(seed)
    sample = take_sample(data.parts, len(data.classes), rng)
    count, n_kept = _counts(setting, sample, len(data.classes))
    # The first corners show which columns matter. They see half of the rows, so that the others can test them.
    search = CornerSearch(sample, rng)
    half = (len(sample.y) + 1) // 2
    inputs = search.draw(_FIRST_CORNERS, half)
    if setting == "auto" and or_none:
        relu_features = draw_relu_features(sample, _TESTED_RELU_FEATURES, search.merit, rng)
        evidence = evidence_of_a_curve(sample, relu_features, inputs, half)
        if evidence < SLIGHT:
            return None
        if len(data.classes) == 2:  # With more classes, or a regression, a slight curve can still be most of the error.
            count = round(count * min(1, evidence / PLAIN))
    n_corners = min(count // 2, 2 * n_kept // 3)  # ReLU features cost much less to draw.
    if n_corners >= _FIRST_CORNERS:
        inputs = inputs.joined(search.draw(n_corners - len(inputs.biases)))
    else:
        search.forget()
        inputs = search.draw(n_corners)
    inputs = inputs.joined(draw_relu_features(sample, count - len(inputs.biases), search.merit, rng))
    if n_kept < count:
        inputs = _most_important(sample, inputs, n_kept)
    as_given: Array | bool = not scaled
    if scaled and data.prescaled is not None:
        as_given = data.prescaled[sample.columns]
    inputs, floors, _ = _balanced(sample, inputs, as_given)
    width = data.parts.shape[1]
    return Units(width, sample.columns, sample.centres, sample.scales, inputs, floors, sample.needs_float64)


def _counts(setting: int | str, sample: UnitSample, n_classes: int) -> tuple[int, int]:
    """How many units to draw, and how many of those to keep."""
    if not isinstance(setting, str):
        return int(setting), int(setting)
    count = automatic_count(len(sample.y), n_classes)
    if sample.rows_in_table < _LONG:
        return count, count
    if not sample.classifies:  # A regression starts with too few to spare.
        count = round(count * 1.6)
    return count, round(count * _KEPT)


def _most_important(sample: UnitSample, inputs: UnitInputs, count: int) -> UnitInputs:
    balanced, floors, gains = _balanced(sample, inputs, as_given=False)
    importance = gains * weights_earned(sample, balanced, floors)
    ranks = np.argsort(-importance, kind="stable").argsort()
    return inputs.only(ranks < count)


def automatic_count(n_rows: int, n_classes: int) -> int:
    """How many units "auto" draws. More rows can support more, and more classes have more boundaries to draw."""
    at_2000_rows = 640 * max(1, n_classes - 1) ** 0.4 if n_classes else 300
    count = (min(n_rows, 8000) / 2000) ** 0.2 * at_2000_rows
    return 16 * min(96, max(4, round(count / 16)))


def _balanced(sample: UnitSample, inputs: UnitInputs, as_given: Array | bool) -> tuple[UnitInputs, Array, Array]:
    """Centre the units and scale them, so that together they outweigh their columns by the same factor always.

    It gives their new inputs, their floors, and what each was multiplied by.
    `as_given` says which columns the trainer will not standardise.
    """
    mean, spread = inputs.moments(sample.signals, 0)
    gains = np.where(spread > 1e-4, spread, np.inf) ** -0.5
    squares = np.where(as_given, sample.scales**2 + sample.centres**2, 1).clip(1e-24, 1e24)  # As the trainer sees them.
    gains *= np.sqrt(_OUTWEIGH * squares.sum() / (np.sum((gains * spread) ** 2) or 1))
    return inputs.scaled(gains, mean), -mean * gains, gains
