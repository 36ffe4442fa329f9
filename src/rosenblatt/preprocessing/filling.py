"""Which other columns tell what belongs in a column's gap, as `net` does for `gross`.

Each column is regressed on a few others, which are chosen one at a time (forward selection). A gap in one of
those holds its mean, as it will when the regression is used.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.kernels.filling import (
    FEWEST_ROWS,
    LEAST_F,
    LEAST_GAIN,
    MOST_SOURCES,
    NOTHING,
    Regressors,
    select_sources,
)
from rosenblatt.solvers.cholesky import inverse_root

_ROWS = 512
_NEIGHBOURS = 128
"""A wide table is taken in runs of so many columns, which keeps the work in step with its width."""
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
    if len(sample) < FEWEST_ROWS or sample.shape[1] < 2:
        return {}
    rows = sample if len(sample) <= _ROWS else sample[sampled_rows(len(sample), _ROWS)]
    columns = np.ascontiguousarray(rows.T, np.float64)
    found = {}
    for start in range(0, len(columns), _NEIGHBOURS):
        run = slice(start, start + _NEIGHBOURS)
        if wanted[run].any():
            found.update(_among(columns[run], np.flatnonzero(wanted[run]), start))
    has_gaps = set(np.flatnonzero(np.isnan(columns).any(axis=1)).tolist())
    return {
        place: regression
        for place, regression in found.items()
        if not (place in has_gaps and _scatters_a_crowd(regression, columns[place], columns))
    }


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


def _among(columns: Floats, targets: Array, start: int) -> dict[int, Regression]:
    """The same for a few columns from the place `start` on, each of which is a row of the array."""
    known = np.isfinite(columns)
    standard, means, deviations = _standardised(columns, known)
    rows = np.ones((columns.shape[1], len(columns) + 1))
    rows[:, :-1] = standard.T
    products = rows.T @ rows
    regressors = Regressors(rows, known, products, _links(products[:-1, :-1], len(rows)))
    sources = np.full((len(targets), MOST_SOURCES + 1), -1)
    weights = np.zeros(sources.shape)
    room = np.empty((MOST_SOURCES + 3, len(products)))
    select_sources(regressors, targets, np.empty(len(rows), np.int64), room, sources, weights)
    found = {}
    centres = means.tolist()
    scales = deviations.tolist()
    for k in np.flatnonzero(sources[:, 1] >= 0).tolist():
        target = int(targets[k])
        chosen = [source for source in sources[k, 1:].tolist() if source >= 0]
        bias, *rest = (weights[k] * scales[target]).tolist()
        slopes = [weight / scales[source] for weight, source in zip(rest, chosen, strict=False)]
        shift = sum(slope * centres[source] for slope, source in zip(slopes, chosen, strict=True))
        found[start + target] = Regression(centres[target] + bias - shift, [start + each for each in chosen], slopes)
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
    if n_spare_rows <= 0:
        return np.zeros(products.shape, bool)
    root = inverse_root(products, NOTHING * n_rows)
    root /= np.sqrt(np.einsum("ij,ij->j", root, root))
    partial_correlations = np.abs(root.T @ root)
    return np.asarray(partial_correlations > max(LEAST_GAIN, LEAST_F / (LEAST_F + n_spare_rows)) ** 0.5)
