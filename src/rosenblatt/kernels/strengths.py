"""The two steps by which each term's strength is estimated. `solvers/terms` takes them by turns."""

import math

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.kernels.simd.compile import compiled

# A term's variance is drawn toward the typical one of its kind, as if by so many further weights of that size.
_POOLING = 3
_WEAKEST = 1e-11  # A weaker penalty would be lost in the Hessian's rounding.


@compiled(reassociate=True)
def sum_by_term(
    root: Floats, ridges: Floats, weights: Floats, owners: Integers, squares: Floats, effective: Floats
) -> None:
    """Add each feature's squared weights, and its effective number of weights in one output, to its term's.

    `root` is the lower triangle R for which R' R is the inverse of the Hessian, whose penalty is the `ridges`.
    The penalty's share in a weight is its ridge times that inverse's diagonal, and the rows decide the rest.
    """
    for j in range(len(owners)):
        variance = 0.0
        for i in range(j, len(root)):
            variance += root[i, j] * root[i, j]
        effective[owners[j]] += 1 - ridges[j] * variance
        for k in range(len(weights)):
            squares[owners[j]] += weights[k, j] * weights[k, j]


@compiled
def step_strengths(
    kinds: Integers,
    squares: Floats,
    effective: Floats,
    strengths: Floats,
    per_row: float,
    usual: float,
    by_kind: Floats,
    steps: Floats,
) -> float:
    """Fill `steps` with the change in each strength's logarithm (MacKay, 1992), and give the largest in size.

    A term's variance is `per_row` over its strength. Alone, its next estimate would be its summed `squares` of weights
    over its `effective` number of weights. A term with few weights cannot show its own variance, so it is drawn toward
    its kind's. That has a half-Cauchy prior about the `usual` variance (Gelman, 2006), which keeps it from 0 and from
    infinity. `by_kind` is four zeros for each term.
    """
    for term in range(len(kinds)):
        sums = by_kind[kinds[term]]
        sums[0] += 1
        sums[1] += math.log(strengths[term])
        sums[2] += squares[term]
        sums[3] += effective[term]
    longest = 0.0
    for term in range(len(kinds)):
        sums = by_kind[kinds[term]]
        now = per_row * math.exp(-sums[1] / sums[0])
        typical = (sums[2] + now) / (sums[3] + 2 * now / (now + usual))
        variance = (squares[term] + _POOLING * typical) / (effective[term] + _POOLING)
        strength = per_row / variance
        steps[term] = math.log((_WEAKEST if strength < _WEAKEST else strength) / strengths[term])
        longest = abs(steps[term]) if abs(steps[term]) > longest else longest
    return longest
