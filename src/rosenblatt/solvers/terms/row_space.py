"""A short, wide table as a narrow one that has the same marginal likelihood, and the same minimum.

The rows see a term only through the products of their features. A term with more features than there are rows can
therefore give way to a square root of those products, which has one feature a row. Its best weights are a mix of the
rows (the representer theorem), which leads back from the narrow table's weights to the wide one's.
"""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers, read_only
from rosenblatt.data.parts import Part
from rosenblatt.kernels.rows import as_dense, as_matrix, as_rows
from rosenblatt.solvers.cholesky import cholesky, solve
from rosenblatt.solvers.terms.priors import Priors

_DENSE_FROM = 1 / 20  # With this share of their entries stored, BLAS multiplies sparse rows sooner than SciPy does.


def width_in_row_space(priors: Priors, n_rows: int) -> int:
    """How many features a `RowSpace` would have."""
    return int(np.minimum(np.bincount(priors.owners), n_rows).sum())


class RowSpace:
    """The `rows` that have weight, with their wide terms narrowed, and the same terms' `priors` on those features."""

    def __init__(self, whole: Part, priors: Priors, centre: Floats) -> None:
        used = whole.used_rows()
        matrix = as_matrix(whole.X)
        is_wide = np.bincount(priors.owners) > len(used)
        wide = np.flatnonzero(is_wide)
        self._width = len(priors.owners)
        self._kept = np.flatnonzero(~is_wide[priors.owners])
        self._terms = []
        for term in wide:
            features = np.flatnonzero((priors.owners == term) & (priors.scale > 0))
            self._terms.append(_WideTerm(_block(matrix, used, features), features, centre, priors.scale))
        blocks = [as_dense(_block(matrix, used, self._kept)), *(term.lower for term in self._terms)]
        weight = read_only(whole.weight[used]) if whole.weighted else whole.weight
        self.rows = Part(as_rows(np.hstack(blocks)), read_only(whole.y[used]), weight)
        self.priors = priors._replace(
            scale=np.append(priors.scale[self._kept], np.ones(len(wide) * len(used))),
            owners=np.append(priors.owners[self._kept], wide.repeat(len(used))),
        )

    def widened(self, narrow: Floats) -> Floats:
        """The table's own parameters that give its rows the same scores, at the same penalty."""
        parameters = np.zeros((len(narrow), self._width + 1))
        parameters[:, self._kept] = narrow[:, : len(self._kept)]
        parameters[:, -1] = narrow[:, -1]
        by_term = np.hsplit(narrow[:, len(self._kept) : -1], len(self._terms))
        for term, narrow_weights in zip(self._terms, by_term, strict=True):
            weights = term.weights(narrow_weights)
            parameters[:, term.features] = weights
            parameters[:, -1] -= weights @ term.centre
        return parameters


class _WideTerm:
    """A term's standardised features, and the Cholesky factor of each row's products with each other's."""

    def __init__(self, block: Any, features: Integers, centre: Floats, scale: Floats) -> None:
        self.features = features
        self._per_unit = 1 / scale[features]
        if isinstance(block, np.ndarray) or block.nnz >= _DENSE_FROM * block.shape[0] * block.shape[1]:
            self.centre = centre[features]
            self._standardised = np.asarray(as_dense(block), np.float64)
            self._standardised -= self.centre
            self._standardised *= self._per_unit
        else:  # Centring would fill the rows. The bias makes up for it.
            self.centre = np.zeros(len(features))
            self._standardised = block.multiply(self._per_unit).tocsr()
        self.lower = cholesky(as_dense(self._standardised @ self._standardised.T))

    def weights(self, narrow: Floats) -> Floats:
        """The features' weights that give the scores of these weights on `lower`."""
        mix = solve(self.lower, (narrow @ self.lower.T).ravel()).reshape(narrow.shape)
        return np.asarray(mix @ self._standardised * self._per_unit)


def _block(matrix: Any, rows: Array, columns: Integers) -> Any:
    """A copy of these rows and columns. A run of columns is far quicker to copy than a list of them."""
    if len(columns) and columns[-1] - columns[0] < len(columns):
        return matrix[rows, columns[0] : columns[-1] + 1]
    return matrix.take(columns, axis=1)[rows] if isinstance(matrix, np.ndarray) else matrix[:, columns][rows]
