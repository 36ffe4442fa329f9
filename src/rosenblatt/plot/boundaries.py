"""The data by class, and a model's boundary on it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

from rosenblatt.plot.canvas import dress, legend, remark
from rosenblatt.plot.geometry import Box, borders
from rosenblatt.plot.inputs import Labelled, Names, Rule, has_diverged, read_labelled, rule_of
from rosenblatt.plot.marks import MOST_NAMED_CLASSES, draw_boundary, draw_points, draw_regions
from rosenblatt.plot.style import plain
from rosenblatt.plot.views import View, view_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DIVERGED = "Training diverged, so there is no model to draw."


def data(X: Any, y: Any, *, ax: Axes | None = None, **names: Unpack[Names]) -> Axes:
    """Draw the rows by class. More than two features are shown along their two main directions."""
    table = read_labelled(X, y, None, names)
    ax = draw_view(ax, table, view_of(table, None), "The data by class")
    legend(ax, table.target)
    return ax


def boundary(
    model: Any, X: Any, y: Any, *, regions: bool = True, ax: Axes | None = None, **names: Unpack[Names]
) -> Axes:
    """Draw a classifier's or a neuron's boundary over the rows, with each class's region tinted.

    With more than two features the axes are the model's scores, so that the boundary is still exact.
    """
    table = read_labelled(X, y, model, names)
    rule = None if has_diverged(model) else rule_of(model)
    return draw_rule(ax, table, rule, "Decision boundary", regions=regions)


def draw_view(ax: Axes | None, table: Labelled, view: View, title: str, opacity: float = 0.85) -> Axes:
    """Label the axes and draw the rows."""
    ax = dress(ax, view.xlabel, view.ylabel, title)
    draw_points(ax, view.points, table.codes, table.classes, opacity)
    if table.rows.shape[1] == 1:
        ax.locator_params(axis="y", integer=True)
    elif table.rows.shape[1] > 2 and view.rule is not None:
        ax.update_datalim([(0, 0)], updatey=False)
        ax.autoscale_view()
    if view.lanes and len(table.classes) <= MOST_NAMED_CLASSES:
        ax.set_yticks(range(len(table.classes)), [plain(name) for name in table.classes])
    return ax


def draw_rule(ax: Axes | None, table: Labelled, rule: Rule | None, title: str, *, regions: bool = True) -> Axes:
    """The whole picture of one set of weights. None stands for those of a run that diverged."""
    view = view_of(table, rule if rule and rule.is_finite() else None)
    ax = draw_view(ax, table, view, title)
    if regions and view.rule and not view.lanes:
        draw_regions(ax, view.rule)
    if rule is None or view.rule is None:
        remark(ax, DIVERGED)
    elif not rule.weights.any():
        remark(ax, "The weights are zero, so there is no boundary.")
    else:
        draw_boundary(ax, view.rule)
        if not borders(view.rule.weights, view.rule.biases, Box(*ax.get_xbound(), *ax.get_ybound())):
            remark(ax, "The boundary lies outside the picture.")
    if not view.lanes:
        legend(ax, table.target)
    return ax
