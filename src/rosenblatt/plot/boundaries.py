"""The data by class, and a model's boundary on it."""

from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.wording import counted
from rosenblatt.plot.canvas import dress, finish, label_rows, remark, say, whole_numbers
from rosenblatt.plot.deciders import Decider, decider_of
from rosenblatt.plot.inputs import Labelled, has_diverged, read_labelled
from rosenblatt.plot.marks import draw_boundary, draw_points, draw_regions, outliner
from rosenblatt.plot.names import Names
from rosenblatt.plot.style import INK
from rosenblatt.plot.views import View, has_regions_on_a_plane, view_of

DIVERGED = "Training diverged, so there is no model to draw."
_MOST_RINGS = 300


def data(X: Any, y: Any, *, ax: Axes | None = None, **names: Unpack[Names]) -> Axes:
    """Draw the rows by class. More than two features are shown along their two main directions."""
    table = read_labelled(X, y, None, names)
    ax = draw_view(ax, table, view_of(table, None), "The data by class")
    say(ax, "Each mark is a row, in the colour of its class.")
    return finish(ax, table.target)


def boundary(
    model: Any, X: Any, y: Any, *, regions: bool = True, ax: Axes | None = None, **names: Unpack[Names]
) -> Axes:
    """Draw any fitted classifier's boundary over the rows, straight or curved, with each class's region tinted.

    A regressor that was fitted to two values is drawn as Adaline, with the boundary midway between them. With more
    than two columns the axes are the model's scores, so that each row still lies on its true side.
    """
    table = read_labelled(X, y, model, names)
    decider = None if has_diverged(model) else decider_of(model, table)
    in_lanes = not has_regions_on_a_plane(table) and len(table.looks) > 3
    title = "Each row's lead, by class" if in_lanes else "Decision boundary"
    return finish(draw_decisions(ax, table, decider, title, regions=regions)[0], table.target)


def kept_rows(model: Any, X: Any, y: Any, *, ax: Axes | None = None, **names: Unpack[Names]) -> Axes:
    """Draw a kernel perceptron's boundary over its training rows, and ring those that it kept."""
    if not hasattr(model, "mistake_counts_"):
        raise SettingError(f"Expected a fitted KernelPerceptron, but {type(model).__name__} keeps no rows.")
    table = read_labelled(X, y, model, names)
    places = model.support_
    if places.max(initial=0) >= len(table.codes) or (table.rows[places] != model.support_vectors_).sum():
        raise DataError("The model's kept rows are not among these. Give the rows that it was fitted on, in order.")
    title = f"The kernel perceptron kept {len(places):,} of {counted(len(table.codes), 'row')}"
    ax, view = draw_decisions(ax, table, decider_of(model, table), title)
    ringed = np.argsort(-model.mistake_counts_, kind="stable")[:_MOST_RINGS]
    counts = model.mistake_counts_[ringed]
    most = model.mistake_counts_.max(initial=1)
    sizes = np.clip(1500 / np.sqrt(len(table.codes)), 25, 330) * (1 + 2.5 * counts / most)
    style: dict[str, Any] = {"facecolors": "none", "edgecolors": INK, "linewidths": np.where(counts, 1.3, 0.4)}
    across, up = view.points[places[ringed]].T
    ax.scatter(across, up, s=sizes, zorder=2.5, label="kept", **style)
    which = "the kept rows" if len(ringed) == len(places) else f"the {len(ringed)} kept rows most often wrong"
    say(ax, f"Rings mark {which}. A ring grows with its row's mistakes, up to {most:,}.")
    say(ax, "A thin ring's row was never wrong, but came within the margin." * (not counts.all()))
    return finish(ax, table.target)


def draw_view(ax: Axes | None, table: Labelled, view: View, title: str, opacity: float = 0.85) -> Axes:
    """Label the axes and draw the rows."""
    ax = dress(ax, view.xlabel, view.ylabel, title)
    say(ax, view.caption)
    whole = np.isfinite(view.points).all(axis=1)
    draw_points(ax, view.points[whole], table.codes[whole], table.looks, opacity, named=not view.lanes)
    if len(table.codes) < 20:  # Few rows have large markers.
        ax.margins(0.15)
    if view.border is not None and not (table.plane and not view.lanes):
        ax.update_datalim([(0, 0)], updatey=False)
        ax.autoscale_view()
    whole_numbers(ax)
    if view.lanes:
        label_rows(ax, [look.name for look in sorted(table.looks, key=lambda look: look.rank)])
    elif view.ylabel == "row":
        ax.locator_params(axis="y", integer=True)
    return ax


def draw_decisions(
    ax: Axes | None, table: Labelled, decider: Decider | None, title: str, *, regions: bool = True
) -> tuple[Axes, View]:
    """The picture of one model, but for its legend. None stands for that of a run that diverged."""
    rule = decider and decider.rule
    if rule and not (np.isfinite(rule.weights).all() and np.isfinite(rule.biases).all()):
        decider = None
    view = view_of(table, decider)
    ax = draw_view(ax, table, view, title)
    if decider is None or view.border is None:
        remark(ax, DIVERGED)
        return ax, view
    outlines = outliner(view.border)
    if regions and not view.lanes:
        draw_regions(ax, outlines, table.looks)
        say(ax, "A row is given the class of the tinted region that it lies in.")
    if rule and not rule.weights.any():
        remark(ax, "The weights are zero, so there is no boundary.")
    elif not len(draw_boundary(ax, outlines).get_xydata()):  # type: ignore[arg-type]
        remark(ax, "The boundary lies outside the picture.")
    say(ax, decider.note)
    return ax, view
