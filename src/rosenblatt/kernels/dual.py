"""The perceptron rule in its dual form (Aizerman, Braverman and Rozonoer, 1964).

The weights of a perceptron are a sum of the rows that it got wrong. So a score needs no weights, only how alike
a row is to each of those rows, and any kernel K can say that:

    score(x) = sum over rows i of  dual_weight[i] * K(row[i], x)

An update adds the rate to one row's dual weight, and so moves every other row's score by rate * K.
"""

from typing import Any

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.kernels.elementary import exp
from rosenblatt.kernels.outputs import winner
from rosenblatt.kernels.simd.compile import compiled, inlined

_FARTHEST = 600.0
"""A row that is further off is as unlike, and `exp` would underflow."""


@compiled
def learn(similarity: Floats, scores: Floats, order: Array, visits: Any, required: float, tie: int) -> None:
    """Visit rows in `order`. `similarity[i, j]` is their kernel, and `scores[k, i]` is output k's score of row i.

    `visits` has each one's target and rate. One that causes an update gets its rival class there, and any other -1.
    A row is learned if it is a mistake, or if its margin is less than `required`.
    """
    for turn in range(len(order)):
        i = order[turn]
        target = visits.targets[turn]
        margin, rival = margin_over_rival(scores[:, i], target)
        visits.mistaken[turn] = winner(target, rival, margin, tie) != target
        visits.rivals[turn] = -1
        if visits.mistaken[turn] or margin < required:
            visits.rivals[turn] = rival
            update(scores, target, rival, visits.rates[turn], similarity[i])


@inlined
def update(scores: Floats, target: int, rival: int, rate: float, similarity: Floats) -> None:
    """Move every row's scores toward the target class and away from its rival, as far as the row is similar."""
    if len(scores) == 1:
        for j in range(len(similarity)):
            scores[0, j] += rate * (target - rival) * similarity[j]
    else:
        for j in range(len(similarity)):
            scores[target, j] += rate * similarity[j]
            scores[rival, j] -= rate * similarity[j]


@inlined
def margin_over_rival(scores: Floats, target: int) -> tuple[float, int]:
    """By how much the target class outscores the best other class, and which that is. Two classes share one score."""
    if len(scores) == 1:
        return scores[0] * (2 * target - 1), 1 - target
    rival = _first_best(scores, target)
    return scores[target] - scores[rival], rival


@inlined
def _first_best(scores: Floats, left_out: int) -> int:
    best = 1 if left_out == 0 else 0
    for k in range(len(scores)):
        if k != left_out and scores[k] > scores[best]:
            best = k
    return best


@compiled
def count_votes(similarity: Floats, updates: Any, zero_is_positive: bool, scores: Floats, votes: Floats) -> None:
    """The voted perceptron (Freund and Schapire, 1999).

    The updates are replayed, and the perceptron after each one votes on every new row, for as long as it lasted.
    `similarity[i, j]` is the kernel of kept row i and new row j. `scores` and `votes` start at zero.
    Two classes share one tally, as they share one score.
    """
    rows, targets, rivals, _, rates, times = updates
    for turn in range(len(rows)):
        update(scores, targets[turn], rivals[turn], rates[turn], similarity[rows[turn]])
        lifetime = (times[turn + 1] if turn + 1 < len(rows) else 1.0) - times[turn]
        if len(scores) == 1:  # With no branch, this loop runs on vector instructions.
            for j in range(scores.shape[1]):
                positive = (scores[0, j] > 0) | ((scores[0, j] == 0) & zero_is_positive)
                votes[0, j] += lifetime if positive else -lifetime
        else:
            for j in range(scores.shape[1]):
                votes[_first_best(scores[:, j], -1), j] += lifetime


@compiled(reassociate=True)
def radial(products: Floats, squares: Floats, other_squares: Floats, gamma: float) -> None:
    """Turn each x . z into exp(-gamma |x - z|^2), in place, given the squared lengths of x and z."""
    for i in range(len(squares)):
        row = products[i]
        for j in range(len(row)):
            distance = gamma * (squares[i] + other_squares[j] - 2 * row[j])
            row[j] = exp(-min(max(distance, 0.0), _FARTHEST))
