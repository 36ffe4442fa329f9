"""What "auto" means for the linear and the logistic neuron: a penalty with a strength for each term."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, compress
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats, to_numpy
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.outliers import without_slips
from rosenblatt.data.parts import Part, Parts
from rosenblatt.models.head_start import HeadStart
from rosenblatt.preprocessing.identifiers import hint_in
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.terms.priors import MOST_TERMS_OF_A_KIND, Prior
from rosenblatt.solvers.terms.strengths import estimate_strengths
from rosenblatt.solvers.tuning import ChosenPenalty

# So many rows of values that came only once are enough to say what a new value will be like.
_FEWEST_RARE_ROWS = 30
# A category whose commonest value has under this share of the rows is like an identifier, whatever its name.
_COMMON = 0.05
# With more groups than this for each effective weight, a model cannot learn them by heart.
_GROUPS_A_WEIGHT = 10
# It has done so if folds ask for a penalty that is so many times as strong.
_MISLED = 4
# Slips are left out only if there is at most one in so many rows. Otherwise later rows will be as far out.
_ROWS_A_SLIP = 200


def with_strengths_by_term(
    data: TrainingData,
    objective: Objective,
    priors: list[Prior],
    groups: Any,
    cross_validate: Callable[[Objective, Any], ChosenPenalty | None],
    head_start: HeadStart | None,
) -> tuple[Objective, ChosenPenalty]:
    """The objective with each term's likeliest strength, unless that learns the `groups` by heart."""
    n_rows = counted_rows(data, objective)
    estimate = estimate_strengths(objective, priors, n_rows, lambda: head_start.on(data) if head_start else None)
    by_term = objective.with_penalty(estimate.penalty)
    choice = ChosenPenalty(estimate.penalty.strength, estimate.start, estimate.hessian, estimate.least_cost)
    if groups is None or data.parts.distributed:
        return by_term, choice
    # The likelihood takes the rows to be independent. Only folds of whole groups can show that it was misled.
    if len(set(to_numpy(groups).ravel().tolist())) < _GROUPS_A_WEIGHT * estimate.effective.sum():
        checked = cross_validate(by_term, groups)
        if checked and checked.strength > _MISLED * choice.strength:
            common = cross_validate(objective, groups) or checked
            return objective.with_strength(common.strength), common
    return by_term, choice


def parts_without_slips(data: TrainingData, objective: Objective) -> Parts:
    """A classifier's rows, but for a rare one with a cell such as 999999, which would cost it that whole column."""
    moments = objective.moments
    variance = moments.variance if data.prescaled is None else np.where(data.prescaled, 0, moments.variance)
    parts = data.parts.apply(partial(without_slips, moments.mean, variance))
    n_slips = moments.n_rows - sum(parts.map(Part.n_used))
    return parts if 0 < n_slips <= max(1, moments.n_rows / _ROWS_A_SLIP) else data.parts


def priors_of(data: TrainingData) -> list[Prior]:
    """A prior for each term of the encoding, or for each column of an array, and one for any association units."""
    n_features = data.preprocessor.n_features
    if data.encoding is not None:
        priors = [(term.kind, term.width) for term in data.encoding.terms if term.width]
    elif n_features > MOST_TERMS_OF_A_KIND:
        priors = [("line", n_features)]
    else:
        priors = [("line", 1)] * n_features
    return [*priors, ("units", len(data.units))] if data.units else priors


def counted_rows(data: TrainingData, objective: Objective) -> float:
    """How many independent rows the table is worth.

    Whole weights count rows. Others, and those of classes, only say how much a row is to matter, and unequal ones
    leave the table worth fewer rows than it has (Kish, 1965).
    """
    if data.parts.local and not data.parts.local.weighted:
        return objective.weight
    total, squares, are_whole, least = _summed_weights(data.parts_as_given())
    # A regression's weights are as often populations or precisions, which are whole numbers but seldom start at 1.
    are_counts = are_whole and (objective.loss.classifies or least == 1)
    n_rows = total if are_counts else total**2 / squares
    if data.class_weights is None:
        return n_rows
    total_with_classes, squares_with_classes, _, _ = _summed_weights(data.parts)
    return n_rows * min(1, (total_with_classes**2 / squares_with_classes) / (total**2 / squares))


def _summed_weights(parts: Parts) -> tuple[float, float, bool, float]:
    """The weights' sum, the sum of their squares, whether all are whole, and the least above 0."""
    totals, squares, are_whole, least = zip(*parts.map(_part_weights), strict=True)
    return sum(totals), sum(squares), all(are_whole), min(least)


def _part_weights(part: Part) -> tuple[float, float, bool, float]:
    weights = part.every_weight()
    total = float(weights.sum())
    squares = float(weights.dot(weights))
    if 0 < total == squares == part.n_used():  # All are 0 or 1, as a fold's are.
        return total, squares, True, 1.0
    are_whole = bool((np.abs(weights - weights.round()) <= 1e-9 * weights).all())
    least = float(weights.min(initial=np.inf, where=weights > 0))
    return total, squares, are_whole, round(least, 9)


def with_average_for_new_values(parameters: Floats, data: TrainingData, objective: Objective) -> Floats:
    """Parameters that give a category's unseen value the average row's effect. Other values keep their scores.

    The values that came only once stand for new ones instead, if there are many. That does not hold of an identifier:
    an order that came once had one line, while a new order may have any number.
    """
    if data.encoding is None or data.encoding.is_plain or not objective.intercept:
        return parameters
    if not data.encoding.categorical:
        return parameters
    encoders = [encoder for encoder in data.encoding.encoders if encoder.width]
    widths = [encoder.width for encoder in encoders]
    *starts, end = accumulate(widths, initial=0)
    is_category = [encoder.choice == "categorical" for encoder in encoders]
    parameters = parameters.copy()
    shares = objective.means[:end]
    weights = parameters[:, :end]
    averages = np.add.reduceat(weights * shares, starts, axis=1) * is_category
    weights -= averages.repeat(widths, axis=1) * (shares > 0)
    parameters[:, -1] += averages.sum(axis=1)
    for encoder, start in compress(zip(encoders, starts, strict=True), is_category):
        if not encoder.rare:
            continue
        rare = start + encoder.width - 1
        is_few = shares[rare] * objective.moments.n_rows < _FEWEST_RARE_ROWS - 0.5
        if is_few or hint_in(encoder.column) or shares[start:rare].max(initial=0) < _COMMON:
            weights[:, rare] = 0
    return parameters
