"""Puts any number of features on a plane, with each row in the region of the class that it is given."""

from typing import Any, NamedTuple

import numpy as np
from rich.cells import cell_len

from rosenblatt.core.arrays import Array, Floats, is_sparse
from rosenblatt.core.wording import counted
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.plot.deciders import Decider, LinearDecision, leads
from rosenblatt.plot.inputs import Labelled, Plane
from rosenblatt.plot.marks import Border
from rosenblatt.plot.names import distinct

_MOST_REGIONS = 20
_SAMPLE_CELLS = 1_000_000
_POWER_ITERATIONS = 40
_LONGEST_ON_AN_AXIS = 30
_UPRIGHT = np.array([[1.0, 0.0]]), np.zeros(1)


class View(NamedTuple):
    """The rows as (rows, 2) points, the model as it acts on those, and what the axes mean."""

    points: Floats
    xlabel: str
    ylabel: str
    border: Border | None
    caption: str = ""
    lanes: bool = False
    """Each class has a horizontal lane, and the line parts right answers from wrong ones."""


def has_regions_on_a_plane(table: Labelled) -> bool:
    """Whether a model's boundary can be drawn over the table's own columns."""
    return table.plane is not None and len(table.looks) <= _MOST_REGIONS


def view_of(table: Labelled, decider: Decider | None) -> View:
    """The columns themselves if there are at most two, and otherwise the model's scores."""
    if table.plane and (decider is None or has_regions_on_a_plane(table)):
        return _on_plane(table.plane, decider)
    rows = table.rows
    features = counted(table.rows.shape[1], "feature")
    if decider is None:
        caption = f"The axes are the two directions in which the {features} vary most."
        points = _main_directions(rows, np.zeros(rows.shape[1]), 2)
        return View(points, "main direction", "second direction", None, caption)
    scores = decider.scores(table.given)
    if scores.shape[1] == 1:
        weights = decider.rule.weights[0] if decider.rule else np.zeros(rows.shape[1])
        spread = _main_directions(rows, weights, 1) if rows.shape[1] else np.arange(len(scores))
        ylabel = f"main {'other ' * bool(decider.rule)}direction of {features}" if rows.shape[1] else "row"
        caption = "Each row lies as far to the right as its score. Its height only spreads the rows out."
        return View(np.column_stack([scores, spread]), decider.score_name, ylabel, LinearDecision(*_UPRIGHT), caption)
    if scores.shape[1] == 3:
        caption = "The axes are differences between the three classes' scores."
        names = [look.name for look in table.looks]
        if max(map(cell_len, names)) > _LONGEST_ON_AN_AXIS:
            names = [f"the {('first', 'second', 'third')[look.rank]} class" for look in table.looks]
            caption += " The classes are counted in the legend's order."
        first, *others = names
        xlabel, ylabel = (f"score of {other} minus score of {first}" for other in others)
        return View(
            scores[:, 1:] - scores[:, :1], xlabel, ylabel, LinearDecision(np.eye(3, 2, -1), np.zeros(3)), caption
        )
    ranks = np.array([look.rank for look in table.looks])
    lanes = ranks[table.codes] + np.random.default_rng(0).uniform(-0.3, 0.3, len(scores))
    xlabel = "own class's score minus the best rival's"
    caption = "Each class has a lane. "
    caption += "Rows to the right of the line are classified correctly, and the rest are mistakes."
    points = np.column_stack([leads(scores)[np.arange(len(scores)), table.codes], lanes])
    return View(points, xlabel, table.target or "class", LinearDecision(*_UPRIGHT), caption, lanes=True)


def _on_plane(plane: Plane, decider: Decider | None) -> View:
    """One column is drawn against the rows' order."""
    count, width = plane.points.shape
    xlabel, ylabel = [*distinct(plane.names), "row"][:2]
    points = np.column_stack([plane.points, np.arange(count)])[:, :2]
    gaps = int(np.isnan(points).any(axis=1).sum())
    caption = f"The picture leaves out {counted(gaps, 'row')} with an empty cell." * bool(gaps)
    if decider is None:
        return View(points, xlabel, ylabel, None, caption)
    if decider.rule and not plane.lift:
        rule = decider.rule._replace(weights=np.pad(decider.rule.weights, ((0, 0), (0, 2 - width))))
        return View(points, xlabel, ylabel, rule, caption)

    def choose(grid: Floats) -> Array:
        return decider.choose((plane.lift or np.ascontiguousarray)(grid[:, :width]))

    return View(points, xlabel, ylabel, choose, caption)


def _main_directions(rows: Any, weights: Floats, count: int) -> Floats:
    """Each row's place along the principal directions that are at right angles to `weights`.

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
    return np.asarray(rows @ basis - centre @ basis)
