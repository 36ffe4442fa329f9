"""Where a column's knots go: at quantiles, so that each stretch has about as many rows."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.data.curves import Axis, Curves
from rosenblatt.data.long_numbers import may_identify
from rosenblatt.data.parts import Part
from rosenblatt.kernels.curves import sum_at_knots

_SEVERAL_ROWS = 5
"""A value that fewer rows have could be one person's, so its knot is rounded."""
_MOST_DECIMALS = 150


def with_knots(axes: Sequence[Axis], sample: Part, count: int) -> list[Axis]:
    """The axes of some numbers, with at most `count` knots that span the sample. A constant is left out."""
    positions = Curves.along(axes, sample.X.shape[1]).positions(sample.X)
    axes = [replace(axis, knots=_knots(line, count)) for axis, line in zip(axes, positions, strict=True)]
    return with_shares([axis for axis in axes if len(axis.knots) > 1], sample)


def with_commonest_levels(axis: Axis, means: Floats, count: int) -> Axis:
    """The axis of a category, with a knot for each of at most `count` levels. `means` has each feature's mean."""
    features = sorted(sorted(axis.features, key=lambda feature: -means[feature])[:count])
    return replace(axis, features=tuple(features), knots=tuple(map(float, range(len(features) + 1))))


def _knots(positions: Floats, count: int) -> tuple[float, ...]:
    values, counts = np.unique(positions, return_counts=True)
    chosen = _evenly_by_rows(counts, count)
    knots = values[chosen]
    if len(knots) > 1:
        knots = np.where((counts[chosen] < _SEVERAL_ROWS) | may_identify(knots), _rounded(knots), knots)
    return tuple(sorted(set(knots.tolist())))


def coarser(axis: Axis, count: int) -> Axis:
    """The axis with at most `count` of its knots."""
    chosen = _evenly_by_rows(np.array(axis.shares), count)
    return replace(axis, knots=tuple(axis.knots[place] for place in chosen.tolist()), shares=())


def _evenly_by_rows(counts: Array, count: int) -> Integers:
    """The places of about `count` values, with the first and the last, between which the `counts` are about equal."""
    if len(counts) <= count:
        return np.arange(len(counts))
    # A common value, such as 0, needs one knot and not its share of them.
    capped = counts
    for _ in range(3):
        capped = np.minimum(counts, capped.sum() / count)
    ends = capped.cumsum()
    chosen = ends.searchsorted(np.arange(count) * (ends[-1] / (count - 1)))
    chosen[-1] = len(counts) - 1
    return np.asarray(chosen[np.append(True, chosen[1:] != chosen[:-1])])


def _rounded(knots: Floats) -> Floats:
    """Each knot to a tenth or so of the way to its nearer neighbour. The two ends move only outward."""
    gaps = np.concatenate(([np.inf], knots[1:] - knots[:-1], [np.inf]))
    nearest = np.minimum(gaps[:-1], gaps[1:])
    decimals = np.minimum(np.maximum(1 - np.floor(np.log10(nearest)), -_MOST_DECIMALS), _MOST_DECIMALS)
    # Whole powers of ten are exact where their inverses are not.
    finer = 10 ** np.maximum(decimals, 0)
    rougher = 10 ** np.maximum(-decimals, 0)
    steps = np.rint(knots * finer / rougher)
    steps[0] -= steps[0] * rougher[0] / finer[0] > knots[0]
    steps[-1] += steps[-1] * rougher[-1] / finer[-1] < knots[-1]
    return np.asarray(steps * rougher / finer + 0.0)


def with_shares(axes: Sequence[Axis], sample: Part) -> list[Axis]:
    """The axes, each with the share of the sample's weight that lies around each of its knots."""
    weights = sample.every_weight()
    at_knots = sums_at_knots(axes, sample, weights[np.newaxis] / weights.sum())
    return [replace(axis, shares=tuple(shares[0].tolist())) for axis, shares in zip(axes, at_knots, strict=True)]


def sums_at_knots(axes: Sequence[Axis], sample: Part, amounts: Floats) -> list[Floats]:
    """For each axis, some lines of `amounts` for the rows, summed at each of its knots."""
    curves = Curves.along(axes, sample.X.shape[1])
    sums = np.zeros((len(amounts), curves.n_features + curves.width))
    sum_at_knots(curves.locate(sample.X), curves.wiring, np.ascontiguousarray(amounts), sums)
    return curves.values(sums)
