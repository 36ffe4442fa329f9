"""What is believed of each term's weights before the rows are seen: they are normal, about 0, of unknown size."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.solvers.penalty import Penalty

MOST_TERMS_OF_A_KIND = 256
"""More terms than this share one strength, as a text's words do."""

# A term's variance is drawn toward the typical one of its kind, as if by so many further weights of that size.
_POOLING = 3


class Prior(NamedTuple):
    """The next `width` features have one strength, which is drawn toward those of the other terms of this `kind`."""

    kind: str
    width: int


class Priors(NamedTuple):
    """All the priors as arrays. Terms that share a strength count as one."""

    scale: Floats
    """What each weight is multiplied by before a strength of 1 penalises it. The products are the scaled weights."""
    owners: Integers
    """Each feature's term."""
    kinds: Integers
    """Each term's kind, as a number."""
    n_of_kind: Integers
    sizes: Floats
    """The summed variance of each term's standardised features, or 1 if that is less."""

    @classmethod
    def of(cls, priors: Sequence[Prior], scale: Floats, variance: Floats) -> "Priors":
        """For features of this `variance`, whose weights are multiplied by `scale` to standardise them."""
        names, widths = zip(*priors, strict=True)
        counts = Counter(names)
        kind_numbers = {name: number for number, name in enumerate(counts)}
        terms: dict[tuple[str, int], int] = {}
        numbers = []
        for place, name in enumerate(names):
            shares = counts[name] > MOST_TERMS_OF_A_KIND
            numbers.append(terms.setdefault((name, -1 if shares else place), len(terms)))
        owners = np.array(numbers).repeat(widths)
        kinds = np.array([kind_numbers[name] for name, _ in terms])
        # However many features a term has, a strength of 1 gives its scores a variance of at most 1.
        shares_of_variance = np.minimum(variance / (scale * scale + 1e-300), 1)
        sizes = np.maximum(np.bincount(owners, shares_of_variance, len(terms)), 1)
        return cls(scale * np.sqrt(sizes)[owners], owners, kinds, np.bincount(kinds), sizes)

    def penalty(self, strengths: Floats, typical: float = 1.0) -> Penalty:
        """The penalty with these strengths, one a term. Its own `strength` is the `typical` one."""
        return Penalty(typical, 0.0, self.scale * np.sqrt(strengths / typical)[self.owners])

    def likeliest_variances(self, squares: Floats, effective: Floats, variances: Floats, usual: float) -> Floats:
        """The next estimate of each term's variance, from the present `variances` (MacKay, 1992).

        Alone, it would be the term's summed `squares` of weights over its `effective` number of weights. A term with
        few weights cannot show its own variance, so it is drawn toward its kind's. That has a half-Cauchy prior about
        the `usual` variance (Gelman, 2006), which keeps it from 0 and from infinity.
        """
        now = np.exp(np.bincount(self.kinds, np.log(variances)) / self.n_of_kind)
        pooled_squares = np.bincount(self.kinds, squares) + now
        pooled_effective = np.bincount(self.kinds, effective) + 2 * now / (now + usual)
        typical = (pooled_squares / pooled_effective)[self.kinds]
        return np.asarray((squares + _POOLING * typical) / (effective + _POOLING))
