"""A short, wide table as a narrow one that has the same marginal likelihood.

The rows see a term only through the products of their features. A term with more features than there are rows can
therefore give way to a square root of those products, which has one feature a row.
"""

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.data.parts import Part
from rosenblatt.kernels.rows import as_dense, as_matrix, as_rows
from rosenblatt.solvers.cholesky import cholesky
from rosenblatt.solvers.penalty import Coupling, Penalty
from rosenblatt.solvers.terms.priors import Priors


def width_in_row_space(priors: Priors, n_rows: int) -> int:
    """How many features `in_row_space` would give."""
    wide = _wide_terms(priors, n_rows)
    return int(np.count_nonzero(~np.isin(priors.owners, wide))) + len(wide) * n_rows


def in_row_space(rows: Part, priors: Priors, centre: Floats) -> tuple[Part, Priors]:
    """The rows with their wide terms narrowed, and the same terms' priors on those features."""
    matrix = as_matrix(rows.X)
    n_rows = len(rows.y)
    wide = _wide_terms(priors, n_rows)
    kept = np.flatnonzero(~np.isin(priors.owners, wide))
    blocks = [as_dense(matrix[:, kept])]
    for term in wide:
        features = np.flatnonzero((priors.owners == term) & (priors.unit.scale > 0))
        blocks.append(cholesky(_products(matrix[:, features], centre[features], priors.unit.scale[features])))
    scale = np.append(priors.unit.scale[kept], np.ones(len(wide) * n_rows))
    couplings = tuple(Coupling(np.searchsorted(kept, each.features), each.matrix) for each in priors.unit.couplings)
    owners = np.append(priors.owners[kept], np.repeat(wide, n_rows))
    narrowed = priors._replace(unit=Penalty(1.0, 0.0, scale, couplings), owners=owners)
    return rows._replace(X=as_rows(np.hstack(blocks))), narrowed


def _wide_terms(priors: Priors, n_rows: int) -> Integers:
    is_wide = np.bincount(priors.owners) > n_rows
    for coupling in priors.unit.couplings:
        is_wide[priors.owners[coupling.features]] = False
    return np.flatnonzero(is_wide)


def _products(matrix: Floats, centre: Floats, scale: Floats) -> Floats:
    """Each row's standardised features times each other's. Sparse rows are not centred: the bias makes up for that."""
    standardised = (matrix - centre) / scale if isinstance(matrix, np.ndarray) else matrix.multiply(1 / scale).tocsr()
    return np.asarray(as_dense(standardised @ standardised.T))
