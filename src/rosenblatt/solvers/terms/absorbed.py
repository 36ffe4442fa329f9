"""Squared error on a table that one category makes too wide to factor.

No row has two of a category's levels, so their block of the Hessian is diagonal. It is eliminated, which leaves only
its Schur complement to factor: a matrix as wide as the other features. That is called absorbing the category.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers, read_only
from rosenblatt.data.parts import Part
from rosenblatt.kernels.levels import add_by_level
from rosenblatt.kernels.rows import Csr
from rosenblatt.kernels.strengths import sum_by_term
from rosenblatt.solvers.covariance import Covariance, merged, part_covariance
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.terms.posteriors import Posterior, solve_ridge
from rosenblatt.solvers.terms.priors import Priors


class _ByLevel(NamedTuple):
    """The arguments of `add_by_level` that follow the rows."""

    first: int
    places: Integers
    sums: Floats


class Absorbed:
    """What `Factored` tells, with one term absorbed. The bias is the last of the other weights."""

    def __init__(self, objective: Objective, priors: Priors, by_level: _ByLevel) -> None:
        first, places, sums = by_level
        self._priors = priors
        self._levels = slice(first, first + len(sums))
        self._others = np.flatnonzero(places != first)
        per_unit = np.divide(1, priors.scale, out=np.zeros(len(priors.scale)), where=priors.scale > 0)
        self._per_level = per_unit[self._levels]
        self._per_other = np.append(per_unit[self._others], objective.intercept)
        covariance = merged(objective.parts.map(_merged_covariance, places))
        kept = np.append(places[self._others], len(covariance.mean) - 1)  # The other features, and the target.
        # With a bias, those are measured from their means, which loses no digits.
        self._centre = covariance.mean[kept] * objective.intercept
        mean = covariance.mean[kept] - self._centre
        moments = covariance.matrix[np.ix_(kept, kept)] + np.outer(mean, mean)
        per_level = self._per_level / covariance.weight
        crossed = sums[:, kept] - np.outer(sums[:, -1], self._centre)
        self._at_zero = moments[-1, -1] / 2
        self._linear = np.append(moments[-1, :-1], 0) * self._per_other
        self._linear_of_levels = crossed[:, -1] * per_level
        # From here on, the bias takes the target's place.
        moments[-1] = 0
        moments[:, -1] = 0
        moments[-1, -1] = 1
        crossed[:, -1] = sums[:, -1]
        self._matrix = moments * np.outer(self._per_other, self._per_other)
        self._crossed = crossed * np.outer(per_level, self._per_other)
        self._diagonal = sums[:, first] * per_level * self._per_level

    @classmethod
    def of(cls, objective: Objective, priors: Priors, term: int) -> "Absorbed | None":
        """For sparse rows. None unless the term's features lie side by side, and no row has two of them."""
        levels = np.flatnonzero(priors.owners == term)
        first = int(levels[0])
        if levels[-1] - first >= len(levels) or objective.moments.filled[levels].sum() > 1 + 1e-6:
            return None
        columns = np.arange(len(priors.owners))
        places = columns - (columns - first).clip(0, len(levels) - 1)
        start: _ByLevel | None = _ByLevel(first, places, np.zeros((len(levels), places[-1] + 3)))
        by_level = objective.parts.fold(_add_part, start)
        return cls(objective, priors, by_level) if by_level else None

    def __call__(self, strengths: Floats) -> Posterior:
        owners = self._priors.owners
        term = owners[self._levels.start]
        inverse = 1 / (self._diagonal + strengths[term])
        halfway = self._crossed * np.sqrt(inverse)[:, np.newaxis]
        complement = self._matrix - halfway.T @ halfway
        ridges = np.append(strengths[owners[self._others]], not self._per_other[-1])
        linear = self._linear - (inverse * self._linear_of_levels) @ self._crossed
        in_a_line, root = solve_ridge(complement, ridges, linear[np.newaxis])
        weights = in_a_line[0]
        of_levels = inverse * (self._linear_of_levels - self._crossed @ weights)
        self._weights = weights, of_levels
        squares = np.zeros(len(strengths))
        effective = np.zeros(len(strengths))
        sum_by_term(root, ridges, in_a_line, owners[self._others], squares, effective)
        squares[term] = of_levels @ of_levels
        # The trace of the levels' block of the Hessian's inverse: their own part, and what the others' doubt adds.
        passed_on = self._crossed * inverse[:, np.newaxis]
        trace = inverse.sum() + np.vdot(root @ (passed_on.T @ passed_on), root)
        effective[term] = len(inverse) - strengths[term] * trace
        explained = weights @ self._linear + of_levels @ self._linear_of_levels + strengths @ squares
        return Posterior(squares, effective, float(self._at_zero - explained / 2))

    @property
    def parameters(self) -> Floats:
        """The minimum of the last trial."""
        weights, of_levels = self._weights
        weights = weights * self._per_other
        parameters = np.zeros((1, len(self._priors.owners) + 1))
        parameters[0, self._levels] = of_levels * self._per_level
        parameters[0, self._others] = weights[:-1]
        parameters[0, -1] = weights[-1] + self._centre[-1] - self._centre[:-1] @ weights[:-1]
        return parameters


def _add_part(part: Part, so_far: _ByLevel | None) -> _ByLevel | None:
    if so_far is None or not isinstance(part.X, Csr):
        return None
    by_level = so_far._replace(sums=so_far.sums.copy())
    return by_level if add_by_level(part.X, part.y, part.weight, *by_level) else None


def _merged_covariance(part: Part, places: Integers) -> Covariance | None:
    """The covariance with all the levels in one column."""
    data, indices, indptr, _ = part.X
    span = slice(indptr[0], indptr[-1])
    columns = places.astype(indices.dtype)[indices[span]]
    rows = Csr(data[span], read_only(columns), read_only(indptr - indptr[0]), int(places[-1]) + 1)
    return part_covariance(part._replace(X=rows))
