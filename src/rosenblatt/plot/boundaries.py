"""The data by class, and a model's boundary on it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.wording import counted
from rosenblatt.models.kernel import KernelModel
from rosenblatt.plot.canvas import add_to_caption, finish, label_rows, remark, style_axes, whole_numbers
from rosenblatt.plot.deciders import Decider, decider_of
from rosenblatt.plot.inputs import LabelledRows, has_diverged, read_labelled
from rosenblatt.plot.marks import draw_boundary, draw_points, draw_regions, outliner
from rosenblatt.plot.names import Names
from rosenblatt.plot.style import INK
from rosenblatt.plot.views import View, has_regions_on_a_plane, view_of

DIVERGED = "Training diverged, so there is no model to draw."
_MOST_RINGS = 300  # More would hide the rows.


def data(
    X: Any,
    y: Any,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw the rows by class. More than two features are shown along their two main directions.

    Parameters
    ----------
    X : array, sparse matrix or data frame
        The rows. A frame may hold categories, text and empty cells.
    y : array or series
        Each row's class.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    feature_names : sequence of str, optional
        A name for each feature, in place of those that come with the data.
    target_name : str, optional
        The target's name, in place of the one that comes with the data.
    class_names : mapping, optional
        The text to show for each class label.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.clusters()
    >>> rb.plot.data(X, y).get_title()
    'The data by class'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    table = read_labelled(X, y, None, names)
    ax = draw_view(ax, table, view_of(table, None), "The data by class")
    add_to_caption(ax, "Each mark is a row, in the colour of its class.")
    return finish(ax, table.target)


def boundary(
    model: Any,
    X: Any,
    y: Any,
    *,
    regions: bool = True,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw any fitted classifier's boundary over the rows, straight or curved, with each class's region tinted.

    A regressor that was fitted to two values is drawn as Adaline, with the boundary midway between them. With more
    than two columns the axes are the model's scores, so that each row still lies on its true side.

    Parameters
    ----------
    model : fitted model or Neuron
        Any classifier, including scikit-learn's and pipelines.
    X : array, sparse matrix or data frame
        The rows, in any form that the model takes.
    y : array or series
        Each row's class.
    regions : bool, default True
        Whether to tint each class's region.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    feature_names : sequence of str, optional
        A name for each feature, in place of those that come with the data.
    target_name : str, optional
        The target's name, in place of the one that comes with the data.
    class_names : mapping, optional
        The text to show for each class label.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.clusters()
    >>> model = rb.Perceptron.textbook().fit(X, y)
    >>> rb.plot.boundary(model, X, y).get_title()
    'Decision boundary'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    table = read_labelled(X, y, model, names)
    decider = None if has_diverged(model) else decider_of(model, table)
    in_lanes = not has_regions_on_a_plane(table) and len(table.looks) > 3
    title = "Each row's margin, by class" if in_lanes else "Decision boundary"
    return finish(draw_decisions(ax, table, decider, title, regions=regions)[0], table.target)


def kept_rows(
    model: KernelModel,
    X: Any,
    y: Any,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw a kernel perceptron's boundary over its training rows, and ring those that it kept.

    Parameters
    ----------
    model : KernelPerceptron
        A fitted model.
    X : array, sparse matrix or data frame
        The rows that it was fitted on, in the same order.
    y : array or series
        Each row's class.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    feature_names : sequence of str, optional
        A name for each feature, in place of those that come with the data.
    target_name : str, optional
        The target's name, in place of the one that comes with the data.
    class_names : mapping, optional
        The text to show for each class label.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.xor()
    >>> model = rb.KernelPerceptron().fit(X, y)
    >>> rb.plot.kept_rows(model, X, y).get_title()
    'The kernel perceptron kept 4 of 4 rows'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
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
    add_to_caption(ax, f"Rings mark {which}. A ring grows with its row's mistakes, up to {most:,}.")
    if not counts.all():
        add_to_caption(ax, "A thin ring's row was never wrong, but came within the margin.")
    return finish(ax, table.target)


def draw_view(ax: Axes | None, table: LabelledRows, view: View, title: str, opacity: float = 0.85) -> Axes:
    """Label the axes and draw the rows."""
    ax = style_axes(ax, view.xlabel, view.ylabel, title)
    add_to_caption(ax, view.caption)
    complete = np.isfinite(view.points).all(axis=1)
    draw_points(ax, view.points[complete], table.codes[complete], table.looks, opacity, named=not view.lanes)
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
    ax: Axes | None, table: LabelledRows, decider: Decider | None, title: str, *, regions: bool = True
) -> tuple[Axes, View]:
    """Draw the rows and a model's boundary, with no legend. A `decider` of None stands for a run that diverged."""
    rule = None if decider is None else decider.rule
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
        add_to_caption(ax, "A row is given the class of the tinted region that it lies in.")
    if rule and not rule.weights.any():
        remark(ax, "The weights are zero, so there is no boundary.")
    elif not len(draw_boundary(ax, outlines).get_xydata()):  # type: ignore[arg-type]
        remark(ax, "The boundary lies outside the picture.")
    add_to_caption(ax, decider.note)
    return ax, view
