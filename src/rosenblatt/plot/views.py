"""Puts any number of features on a plane, with each row in the region of the class that it is given."""

from typing import Any, NamedTuple

import numpy as np
from rich.cells import cell_len

from rosenblatt.core.arrays import Array, Floats, is_sparse
from rosenblatt.core.wording import counted
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.plot.deciders import Decider, LinearDecision, margins
from rosenblatt.plot.inputs import LabelledRows, Plane
from rosenblatt.plot.marks import Border
from rosenblatt.plot.names import distinct

_MOST_REGIONS = 20  # More classes get a lane each.
_SAMPLE_CELLS = 1_000_000  # The principal directions come from a sample of about this many numbers.
_POWER_ITERATIONS = 40
_LONGEST_ON_AN_AXIS = 30  # Letters of a class's name.
_UPRIGHT = LinearDecision(np.array([[1.0, 0.0]]), np.zeros(1))  # The line x = 0.


class View(NamedTuple):
    """The rows as (rows, 2) points, the model as it acts on those, and what the axes mean."""

    points: Floats
    xlabel: str
    ylabel: str
    border: Border | None
    caption: str = ""
    lanes: bool = False
    """Each class has a horizontal lane, and the line parts right answers from wrong ones."""
    origin: tuple[float, float] = (0, 0)
    """Where a row of zeros would lie, in a view with no model."""


def has_regions_on_a_plane(table: LabelledRows) -> bool:
    """Whether a model's boundary can be drawn over the table's own columns."""
    return table.plane is not None and len(table.looks) <= _MOST_REGIONS


def view_of(table: LabelledRows, decider: Decider | None) -> View:
    """The columns themselves if there are at most two, and otherwise the model's scores."""
    if table.plane and (decider is None or has_regions_on_a_plane(table)):
        return _on_plane(table.plane, decider)
    if decider is None:
        width = table.rows.shape[1]
        caption = f"The axes are the two directions in which the {counted(width, 'feature')} vary most."
        points, origin = _main_directions(table.rows, np.zeros(width), 2)
        return View(points, "main direction", "second direction", None, caption, origin=tuple(origin))
    scores = decider.scores(table.model_input)
    if scores.shape[1] == 1:
        return _by_one_score(table, decider, scores)
    if scores.shape[1] == 3:
        return _by_three_scores(table, scores)
    return _in_lanes(table, scores)


def _by_one_score(table: LabelledRows, decider: Decider, scores: Floats) -> View:
    """Two classes: the score across, and whatever spreads the rows out most as their height."""
    width = table.rows.shape[1]
    features = counted(width, "feature")
    heights: Array
    if width == 0:
        heights = np.arange(len(scores))
        ylabel = "row"
    elif decider.rule:
        heights, _ = _main_directions(table.rows, decider.rule.weights[0], 1)
        ylabel = f"main other direction of {features}"
    else:
        heights, _ = _main_directions(table.rows, np.zeros(width), 1)
        ylabel = f"main direction of {features}"
    caption = "Each row lies as far to the right as its score. Its height only spreads the rows out."
    return View(np.column_stack([scores, heights]), decider.score_name, ylabel, _UPRIGHT, caption)


def _by_three_scores(table: LabelledRows, scores: Floats) -> View:
    """Three classes: only the differences between their scores decide, and two differences fit on a plane."""
    caption = "The axes are differences between the three classes' scores."
    names = [look.name for look in table.looks]
    if max(map(cell_len, names)) > _LONGEST_ON_AN_AXIS:
        names = [f"the {('first', 'second', 'third')[look.rank]} class" for look in table.looks]
        caption += " The classes are counted in the legend's order."
    first, second, third = names
    xlabel = f"score of {second} minus score of {first}"
    ylabel = f"score of {third} minus score of {first}"
    border = LinearDecision(np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]), np.zeros(3))
    return View(scores[:, 1:] - scores[:, :1], xlabel, ylabel, border, caption)


def _in_lanes(table: LabelledRows, scores: Floats) -> View:
    """More classes: each row's margin across, in the lane of its class."""
    ranks = np.array([look.rank for look in table.looks])
    lanes = ranks[table.codes] + np.random.default_rng(0).uniform(-0.3, 0.3, len(scores))
    xlabel = "own class's score minus the best rival's"
    caption = "Each class has a lane. "
    caption += "Rows to the right of the line are classified correctly, and the rest are mistakes."
    points = np.column_stack([margins(scores)[np.arange(len(scores)), table.codes], lanes])
    return View(points, xlabel, table.target or "class", _UPRIGHT, caption, lanes=True)


def _on_plane(plane: Plane, decider: Decider | None) -> View:
    """The view of the table's own columns. A single column is drawn against the rows' order."""
    count, width = plane.points.shape
    xlabel, ylabel = [*distinct(plane.names), "row"][:2]
    points = np.column_stack([plane.points, np.arange(count)])[:, :2]
    gaps = int(np.isnan(points).any(axis=1).sum())
    caption = f"The picture leaves out {counted(gaps, 'row')} with an empty cell." if gaps else ""
    if decider is None:
        return View(points, xlabel, ylabel, None, caption)
    if decider.rule and not plane.lift:
        rule = decider.rule._replace(weights=np.pad(decider.rule.weights, ((0, 0), (0, 2 - width))))
        return View(points, xlabel, ylabel, rule, caption)

    def choose(grid: Floats) -> Array:
        return decider.choose(plane.to_rows(grid[:, :width]))

    return View(points, xlabel, ylabel, choose, caption)


def _main_directions(rows: Any, weights: Floats, count: int) -> tuple[Floats, Floats]:
    """Each row's place, and the origin's, along the principal directions that are at right angles to `weights`.

    Dense columns are standardised first. The directions come from power iteration on a sample, which needs
    only products with the rows, so that sparse ones stay sparse.
    """
    if is_sparse(rows):
        some = rows[sampled_rows(rows.shape[0], 5000)].astype(np.float64)
        centre = np.asarray(some.mean(axis=0)).ravel()
        spread = np.ones(rows.shape[1])
    else:
        some = rows[sampled_rows(len(rows), max(100, _SAMPLE_CELLS // rows.shape[1]))].astype(np.float64)
        centre = some.mean(axis=0)
        spread = np.where(np.ptp(some, axis=0) > 0, some.std(axis=0), np.inf)
        spread[((some == 0) | (some == 1)).all(axis=0)] = 1  # Standardised, a rare indicator would be all that shows.
        some = (some - centre) / spread
    scored = weights / (np.abs(weights).max() or 1) * np.where(np.isfinite(spread), spread, 0)
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], count))
    fixed = scored[:, np.newaxis] if scored.any() else basis[:, :0]
    for _ in range(_POWER_ITERATIONS):
        along = some @ basis
        basis = np.linalg.qr(np.hstack([fixed, some.T @ (along - along.mean(axis=0))]))[0][:, -count:]
    basis = basis * np.sign(basis[np.abs(basis).argmax(axis=0), range(count)]) / spread[:, np.newaxis]
    origin = -centre @ basis
    return np.asarray(rows @ basis + origin), origin
