"""Puts any number of features on a plane, with each row in the region of the class that it is given."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Floats, is_sparse
from rosenblatt.plot.inputs import Labelled, Rule
from rosenblatt.plot.thinning import sample

MOST_REGIONS = 20
"""With more classes than this, each gets a lane instead of a region."""

_SAMPLE_CELLS = 1_000_000
_POWER_ITERATIONS = 40


class View(NamedTuple):
    """The rows as (rows, 2) points, and the model as it acts on those."""

    points: Floats
    xlabel: str
    ylabel: str
    rule: Rule | None
    lanes: bool = False
    """Each class has a horizontal lane, and the line parts right answers from wrong ones."""


def view_of(table: Labelled, rule: Rule | None) -> View:
    """The features themselves if there are at most two, and otherwise the model's scores."""
    rows, count = table.rows, len(table.codes)
    crowded = rule is not None and len(rule.weights) > MOST_REGIONS
    if rows.shape[1] == 2 and not crowded:
        return View(np.asarray(rows, dtype=np.float64), table.features[0], table.features[1], rule)
    if rows.shape[1] == 1 and not crowded:
        upright = rule and rule._replace(weights=np.pad(rule.weights, ((0, 0), (0, 1))))
        return View(np.column_stack([rows, np.arange(count)]), table.features[0], "row", upright)
    among = f"of the {rows.shape[1]:,} features"
    if rule is None:
        labels = f"main direction {among}", "second direction"
        return View(_main_directions(rows, np.zeros(rows.shape[1]), 2), *labels, None)
    scores = rows @ rule.weights.T + rule.biases
    upright = Rule(np.array([[1.0, 0.0]]), np.zeros(1), rule.tie)
    if len(rule.weights) == 1:
        points = np.column_stack([scores, _main_directions(rows, rule.weights[0], 1)])
        return View(points, "score, w · x + b", f"main remaining direction {among}", upright)
    if len(rule.weights) == 3:
        first, second, third = table.classes
        labels = f"score of {second} minus score of {first}", f"score of {third} minus score of {first}"
        return View(scores[:, 1:] - scores[:, :1], *labels, Rule(np.eye(3, 2, -1), np.zeros(3)))
    lanes = table.codes + np.random.default_rng(0).uniform(-0.3, 0.3, count)
    points = np.column_stack([leads(scores, table.codes), lanes])
    xlabel = "own class's score minus the best rival's (mistakes lie left of 0)"
    return View(points, xlabel, table.target or "class", upright, lanes=True)


def leads(scores: Floats, codes: Any) -> Floats:
    """By how much each row's own class outscores its best rival."""
    own = np.arange(scores.shape[1]) == codes[:, np.newaxis]
    return np.asarray(scores[own] - scores.max(axis=1, where=~own, initial=-np.inf))


def _main_directions(rows: Any, weights: Floats, count: int) -> Floats:
    """Each row's place along the principal directions that are at right angles to `weights`.

    Dense columns are standardised first. The directions come from power iteration on a sample, which needs
    only products with the rows, so that sparse ones stay sparse.
    """
    if is_sparse(rows):
        some = rows[sample(rows.shape[0], 5000)].astype(np.float64)
        centre, spread = np.asarray(some.mean(axis=0)).ravel(), np.ones(rows.shape[1])
    else:
        some = rows[sample(len(rows), max(100, _SAMPLE_CELLS // rows.shape[1]))].astype(np.float64)
        centre = some.mean(axis=0)
        spread = np.where(np.ptp(some, axis=0) > 0, some.std(axis=0), np.inf)
        some = (some - centre) / spread
    scored = weights / (np.abs(weights).max() or 1) * np.where(np.isfinite(spread), spread, 0)
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], count))
    fixed = scored[:, np.newaxis] if scored.any() else basis[:, :0]
    for _ in range(_POWER_ITERATIONS):
        along = some @ basis
        basis = np.linalg.qr(np.hstack([fixed, some.T @ (along - along.mean(axis=0))]))[0][:, -count:]
    basis = basis * np.sign(basis[np.abs(basis).argmax(axis=0), range(count)]) / spread[:, np.newaxis]
    return np.asarray(rows @ basis - centre @ basis)
