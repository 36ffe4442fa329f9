"""What is believed of each term's weights before the rows are seen: they are normal, about 0, of unknown size."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.solvers.penalty import Penalty

MOST_TERMS_OF_A_KIND = 256
"""More terms than this share one strength, as a text's words do."""


Prior = tuple[str, int]
"""A term's kind and width. Its features have one strength, which is drawn toward those of its kind's other terms."""


class Priors(NamedTuple):
    """All the priors as arrays. Terms that share a strength count as one."""

    scale: Floats
    """What each weight is multiplied by before a strength of 1 penalises it. The products are the scaled weights."""
    owners: Integers
    """Each feature's term."""
    kinds: Integers
    """Each term's kind, as a number."""
    sizes: Floats
    """The summed variance of each term's standardised features, or 1 if that is less."""

    @classmethod
    def of(cls, priors: Sequence[Prior], scale: Floats, variance: Floats) -> "Priors":
        """For features of this `variance`, whose weights are multiplied by `scale` to standardise them."""
        names = [name for name, _ in priors]
        widths = [width for _, width in priors]
        counts = Counter(names)
        kind_numbers = {name: number for number, name in enumerate(counts)}
        numbers = np.fromiter(map(kind_numbers.__getitem__, names), np.intp, len(names))
        terms = np.arange(len(names))
        kinds = numbers
        if max(counts.values()) > MOST_TERMS_OF_A_KIND:
            shares = np.bincount(numbers)[numbers] > MOST_TERMS_OF_A_KIND
            labels = np.where(shares, numbers - len(counts), terms)
            firsts, terms = np.unique(labels, return_index=True, return_inverse=True)[1:]
            kinds = numbers[firsts]
        owners = terms.repeat(widths)
        # However many features a term has, a strength of 1 gives its scores a variance of at most 1.
        shares_of_variance = np.minimum(variance / (scale * scale + 1e-300), 1)
        sizes = np.maximum(np.bincount(owners, shares_of_variance, len(kinds)), 1)
        return cls(scale * np.sqrt(sizes)[owners], owners, kinds, sizes)

    def penalty(self, strengths: Floats, typical: float = 1.0) -> Penalty:
        """The penalty with these strengths, one a term. Its own `strength` is the `typical` one."""
        return Penalty(typical, 0.0, self.scale * np.sqrt(strengths / typical)[self.owners])
