"""Training on a rare class that the common one swamps.

Where the rare class is outnumbered everywhere, the rule does best to give every row the same score, so the weights
that it ends with are noise. Updates that give both classes an equal say find the direction in which the classes
differ. They also put the boundary in the middle, so the bias is then set back to where the errors are fewest.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rosenblatt.core.arrays import Floats, read_only
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.scoring import linear_output
from rosenblatt.solvers.epochs.run import Epochs
from rosenblatt.solvers.epochs.state import RowState

_RARE_BELOW = 1 / 3  # A class is rare below this share of the rows' weight.
_DOUBTFUL_FROM = 0.5  # An epoch's mistakes, as a share of those made by always naming the common class.
_TELLING_VISITS = 100_000  # Visits to rows before a run may be given up as swamped.
_CLEAR_GAIN = 0.01  # In AUC. For less, the plain run is better, since it aims at accuracy.
_BINS = 4096  # Of the histogram of scores, which is centred on 0.
_BINS_PER_MARGIN = 128  # So it spans 16 margins each way.


@dataclass(frozen=True)
class RareClass:
    """One of two classes, which has `n_rows` rows. `totals` has the summed weight of each of the two."""

    n_rows: int
    totals: Floats

    @classmethod
    def among(cls, parts: Parts) -> "RareClass | None":
        """The rare one of these rows' two classes, if either is."""
        counts, totals = np.sum(parts.map(_counts_and_totals), axis=0)
        if not 0 < totals.min() < _RARE_BELOW * totals.sum():
            return None
        return cls(int(counts[totals.argmin()]), totals)

    def may_be_swamped(self, epochs: Epochs) -> bool:
        """Whether the last epoch made enough mistakes for balanced updates to be worth a try."""
        return epochs.mistakes[-1] >= _DOUBTFUL_FROM * self.n_rows

    def is_swamped(self, epochs: Epochs) -> bool:
        """Whether a run has seen many rows, and still does no better than always naming the common class."""
        return len(epochs.mistakes) * epochs.n_rows >= _TELLING_VISITS and epochs.mistakes[-1] >= self.n_rows

    def balanced(self, parts: Parts) -> Parts:
        """The rows with both classes weighing the same, and the rare one half of what it did.

        Such small steps make the margin wide, so that most rows help to set the weights, and not just a noisy few.
        """
        return parts.apply(partial(_with_class_weights, self.totals.min() / 2 / self.totals))


@dataclass(frozen=True)
class ScoreHistogram:
    """Each class's weight in narrow bins of a model's score. Bins need no sort, and add up over parts."""

    negative: Floats
    positive: Floats
    bin_width: float

    @classmethod
    def of(cls, state: RowState, parts: Parts) -> "ScoreHistogram":
        bin_width = state.live.rule.margin / _BINS_PER_MARGIN
        negative, positive = np.sum(parts.map(_weights_by_bin, state.model() / bin_width), axis=0)
        return cls(negative, positive, bin_width)

    def auc(self) -> float:
        """The chance that a row of the positive class outscores one of the negative."""
        outscored = np.cumsum(self.negative) - self.negative / 2
        return float((self.positive / self.positive.sum()) @ outscored / self.negative.sum())

    def ranks_better_than(self, other: "ScoreHistogram") -> bool:
        return self.auc() > other.auc() + _CLEAR_GAIN

    def best_cut(self) -> float:
        """The score at which a boundary's errors weigh least."""
        # As the boundary passes a bin, its positive rows turn wrong and its negative rows turn right.
        errors = np.append(0, np.cumsum(self.positive - self.negative))
        best_edges = np.flatnonzero(errors == errors.min())
        return float((best_edges[len(best_edges) // 2] - _BINS // 2) * self.bin_width)


def _counts_and_totals(part: Part) -> Floats:
    """For each class, its rows in use and their weight."""
    if part.weighted:
        return np.array([np.bincount(part.y, weights, 2) for weights in (part.weight > 0, part.weight)])
    n_positive = np.count_nonzero(part.y)
    counts = [len(part.y) - n_positive, n_positive]
    return np.array([counts, counts], dtype=np.float64)


def _with_class_weights(class_weights: Floats, part: Part) -> Part:
    weights = class_weights[part.y]
    return part._replace(weight=read_only(weights * part.weight if part.weighted else weights))


def _weights_by_bin(part: Part, parameters: Floats) -> Floats:
    """A row of bins for each class. These `parameters` give scores in bins."""
    scores = linear_output(part.X, parameters[:, :-1].copy(), parameters[:, -1].copy(), np.ravel)
    bins = (scores + _BINS // 2).clip(0, _BINS - 1).astype(np.intp) + _BINS * part.y.astype(np.intp)
    return np.asarray(np.bincount(bins, part.every_weight(), 2 * _BINS), np.float64).reshape(2, _BINS)
