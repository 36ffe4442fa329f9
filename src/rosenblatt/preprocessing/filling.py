"""Which other columns tell what belongs in a column's gap, as `net` does for `gross`.

Each column is regressed on a few others, which are chosen one at a time (forward selection). A gap in one of
those holds its mean, as it will when the regression is used.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.sampling import sampled_rows

_ROWS = 512
_FEWEST_ROWS = 20
_NEIGHBOURS = 128
"""A wide table is taken in runs of so many columns, which keeps the work in step with its width."""
_MOST_SOURCES = 8
_LEAST_GAIN = 0.1
"""A source must explain so much of the variance that is left,"""
_LEAST_F = 25
"""and have an F statistic this large, which chance does not give even the best of many."""
_NOTHING = 1e-10
"""A smaller share of a column's variance is rounding error."""
_CROWD = 0.2
"""So large a share of a column may lie close together, as the amounts of those who spend nothing do."""
_CLOSE = 0.1
"""An estimate that leaves no more than this share of the variance is good for a crowd too."""


class Regression(NamedTuple):
    """A column is about `intercept` plus the `slopes` times the columns at the places `sources`."""

    intercept: float
    sources: list[int]
    slopes: list[float]


def regressions(sample: Array, wanted: Array | None = None) -> dict[int, Regression]:
    """By place, each `wanted` column of a sample of rows that others tell something about. NaN is an unknown cell."""
    wanted = np.ones(sample.shape[1], bool) if wanted is None else wanted
    if len(sample) < _FEWEST_ROWS or sample.shape[1] < 2:
        return {}
    columns = np.array(sample[sampled_rows(len(sample), _ROWS)].T, np.float64, order="C")
    found = {}
    for start in range(0, len(columns), _NEIGHBOURS):
        run = slice(start, start + _NEIGHBOURS)
        for place, regression in _among(columns[run], np.flatnonzero(wanted[run])).items():
            found[start + place] = regression._replace(sources=[start + source for source in regression.sources])
    for place in np.flatnonzero(np.isnan(columns).any(axis=1)).tolist():
        if place in found and _scatters_a_crowd(found[place], columns[place], columns):
            del found[place]
    return found


def _scatters_a_crowd(regression: Regression, column: Floats, columns: Floats) -> bool:
    """Whether one constant comes closer to a crowd of the column's values than the estimates come to as many.

    Training on such estimates would blur a sharp difference, such as that between spending nothing and a little.
    """
    errors = np.abs(column - regression.intercept - np.array(regression.slopes) @ columns[regression.sources])
    errors = np.sort(errors[np.isfinite(errors)])
    values = np.sort(column[np.isfinite(column)])
    if not len(errors) or np.mean(errors**2) <= _CLOSE * values.var():
        return False
    n_crowded = int(_CROWD * len(values))
    narrowest = (values[n_crowded:] - values[:-n_crowded]).min()
    return bool(narrowest / 2 < errors[int(_CROWD * len(errors))])


def _among(columns: Floats, targets: Array) -> dict[int, Regression]:
    """The same for a few columns, each of which is a row of the array. All their regressions are made at once."""
    known = np.isfinite(columns)
    standard, means, deviations = _standardised(columns, known)
    products = standard @ standard.T
    links = _links(products, columns.shape[1])
    sources = np.empty((len(targets), 0), np.intp)
    residuals = standard[targets]
    found: dict[int, Regression] = {}
    for _ in range(_MOST_SOURCES):
        gains = _gains(residuals, known[targets], standard, _new_shares(products, sources), links[targets])
        np.put_along_axis(gains, np.column_stack([targets, sources]), 0, axis=1)
        best = gains.argmax(axis=1)
        is_promising = gains.max(axis=1) > 0
        if not is_promising.any():
            break
        targets = targets[is_promising]
        sources = np.column_stack([sources, best])[is_promising]
        weights, residuals = _least_squares(standard[targets], standard[sources], known[targets])
        slopes = weights[:, 1:] * deviations[targets, np.newaxis] / deviations[sources]
        intercepts = means[targets] + weights[:, 0] * deviations[targets] - (slopes * means[sources]).sum(axis=1)
        fitted = map(Regression, intercepts.tolist(), sources.tolist(), slopes.tolist())
        found.update(zip(targets.tolist(), fitted, strict=True))
    return found


def _standardised(columns: Floats, known: Array) -> tuple[Floats, Floats, Floats]:
    """The columns with 0 in each gap, their means and their standard deviations. One that does not vary is all 0."""
    counts = np.maximum(known.sum(axis=1), 1)
    with np.errstate(all="ignore"):
        means = np.where(known, columns, 0).sum(axis=1) / counts
        centred = np.where(known, columns - means[:, np.newaxis], 0)
        deviations = np.sqrt(np.einsum("ij,ij->i", centred, centred) / counts)
        varies = np.isfinite(deviations) & (deviations > 1e-12 * np.abs(means))
        return np.where(varies[:, np.newaxis], centred / deviations[:, np.newaxis], 0), means, deviations


def _links(products: Floats, n_rows: int) -> Array:
    """Which pairs of columns are closely correlated once all the others are held fixed.

    A total tells little about one small part until the other parts are known, so no single step would choose it.
    """
    n_spare_rows = n_rows - len(products)
    inverse = np.linalg.inv(products / n_rows + _NOTHING * np.eye(len(products)))
    shares = inverse**2 / np.outer(inverse.diagonal(), inverse.diagonal())
    return np.asarray((shares > _LEAST_GAIN) & (shares * n_spare_rows > _LEAST_F * (1 - shares)) & (n_spare_rows > 0))


def _new_shares(products: Floats, sources: Array) -> Floats:
    """For each target, the share of every column's variance that its `sources` so far do not explain."""
    among = products[sources[:, :, np.newaxis], sources[:, np.newaxis]] + _NOTHING * np.eye(sources.shape[1])
    explained = (products[sources] * (np.linalg.inv(among) @ products[sources])).sum(axis=1)
    return np.asarray(1 - explained / np.maximum(products.diagonal(), _NOTHING))


def _gains(residuals: Floats, usable: Array, standard: Floats, new_shares: Floats, links: Array) -> Floats:
    """How much of each target's squared residuals each column would explain, or 0 where that is too little.

    A column that is linked to the target is never too little.
    """
    n_rows = usable.sum(axis=1, keepdims=True)
    squares = np.einsum("ij,ij->i", residuals, residuals)[:, np.newaxis]
    source_squares = np.einsum("ij,ij->i", standard, standard) if usable.all() else usable @ (standard**2).T
    gains = (residuals @ standard.T) ** 2 / np.maximum(source_squares * new_shares, _NOTHING)
    is_possible = (n_rows >= _FEWEST_ROWS) & (new_shares > _NOTHING) & (squares > _NOTHING * n_rows)
    is_clear = gains * (n_rows - _MOST_SOURCES) > _LEAST_F * (squares - gains)
    is_wanted = links | (is_clear & (gains > _LEAST_GAIN * squares))
    return np.where(is_possible & is_wanted, gains, 0)


def _least_squares(targets: Floats, sources: Floats, usable: Array) -> tuple[Floats, Floats]:
    """Each target's bias and weights on its own sources, from its `usable` rows; and its residuals, 0 in the others."""
    design = np.concatenate([np.ones_like(sources[:, :1]), sources], axis=1) * usable[:, np.newaxis]
    products = design @ design.transpose(0, 2, 1) + _NOTHING * np.eye(design.shape[1])
    weights = np.linalg.solve(products, design @ targets[:, :, np.newaxis])[:, :, 0]
    return weights, targets * usable - (weights[:, np.newaxis] @ design)[:, 0]
