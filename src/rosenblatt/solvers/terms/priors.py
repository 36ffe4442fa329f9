"""What is believed of each term's weights before the rows are seen: they are normal, about 0, of unknown size."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.solvers.penalty import Coupling, Penalty

MOST_TERMS_OF_A_KIND = 256
"""More terms than this share one strength, as a text's words do."""

# A term's variance is drawn toward the typical one of its kind, as if by so many further weights of that size.
_POOLING = 3


class Prior(NamedTuple):
    """The next `width` features have one strength, which is drawn toward those of the other terms of this `kind`."""

    kind: str
    width: int
    matrix: Floats | None = None
    """What the strength multiplies, if not the identity: the term's penalty is strength * w' matrix w / 2.

    It may be singular, as a random walk's is. Scale it so that w' matrix w is about the variance of the term's scores
    for each direction that the rows decide.
    """


class Priors(NamedTuple):
    """All the priors as arrays. Terms that share a strength count as one."""

    unit: Penalty
    """The penalty when every strength is 1."""
    owners: Integers
    """Each feature's term."""
    kinds: Integers
    """Each term's kind, as a number."""
    sizes: Floats
    """The summed variance of each term's standardised features, or 1 if that is less."""
    n_free: Floats
    """How many directions of each term's weights go unpenalised."""

    @classmethod
    def of(cls, priors: Sequence[Prior], scale: Floats, variance: Floats) -> "Priors":
        """For features of this `variance`, whose weights are multiplied by `scale` to standardise them."""
        n_of_kind = Counter(prior.kind for prior in priors)
        kind_numbers = {kind: number for number, kind in enumerate(n_of_kind)}
        terms: dict[tuple[int, int], int] = {}
        numbers = []
        for place, prior in enumerate(priors):
            shares = n_of_kind[prior.kind] > MOST_TERMS_OF_A_KIND
            numbers.append(terms.setdefault((kind_numbers[prior.kind], -1 if shares else place), len(terms)))
        widths = [prior.width for prior in priors]
        owners = np.repeat(numbers, widths)
        # However many features a term has, a strength of 1 gives its scores a variance of at most 1.
        shares_of_variance = np.minimum(variance / np.maximum(scale**2, 1e-300), 1)
        sizes = np.maximum(np.bincount(owners, shares_of_variance, len(terms)), 1)
        roots = np.sqrt(sizes)[owners]
        n_free = np.zeros(len(terms))
        couplings = []
        for prior, number, end in zip(priors, numbers, np.cumsum(widths), strict=True):
            if prior.matrix is not None:
                features = np.arange(end - prior.width, end)
                roots[features] = np.sqrt(prior.matrix.diagonal())
                correlation = prior.matrix / np.outer(roots[features], roots[features])
                couplings.append(Coupling(features, correlation - np.eye(prior.width)))
                n_free[number] += prior.width - np.linalg.matrix_rank(correlation, hermitian=True)
        unit = Penalty(1.0, 0.0, scale * roots, tuple(couplings))
        return cls(unit, owners, np.array([kind for kind, _ in terms]), sizes, n_free)

    def penalty(self, strengths: Floats) -> Penalty:
        """The penalty with these strengths, one a term."""
        return Penalty(1.0, 0.0, self.unit.scale * np.sqrt(strengths)[self.owners], self.unit.couplings)

    def by_term(self, values: Floats) -> Floats:
        """The sum over each term of a value for each feature."""
        return np.asarray(np.bincount(self.owners, values, len(self.kinds)), np.float64)

    def likeliest_variances(self, squares: Floats, effective: Floats, variances: Floats, usual: float) -> Floats:
        """The next estimate of each term's variance, from the present `variances` (MacKay, 1992).

        Alone, it would be the term's summed `squares` of weights over its `effective` number of weights. A term with
        few weights cannot show its own variance, so it is drawn toward its kind's. That has a half-Cauchy prior about
        the `usual` variance (Gelman, 2006), which keeps it from 0 and from infinity.
        """
        now = np.exp(np.bincount(self.kinds, np.log(variances)) / np.bincount(self.kinds))
        pooled_squares = np.bincount(self.kinds, squares) + now
        pooled_effective = np.bincount(self.kinds, effective) + 2 * now / (now + usual)
        typical = (pooled_squares / pooled_effective)[self.kinds]
        return np.asarray((squares + _POOLING * typical) / (effective + _POOLING))
