"""The proof that two classes can, or cannot, be separated, marked on the data."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.plot.boundaries import draw_rule, draw_view
from rosenblatt.plot.canvas import legend
from rosenblatt.plot.inputs import Labelled, Names, read_labelled, rule_of
from rosenblatt.plot.style import ALERT, INK, class_colour, class_marker
from rosenblatt.plot.views import view_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rosenblatt.diagnostics.separability import Separability

_MOST_NUMBERED_ROWS = 12


def proof(
    X: Any,
    y: Any,
    result: Separability | None = None,
    *,
    row_numbers: Any = None,
    ax: Axes | None = None,
    **names: Unpack[Names],
) -> Axes:
    """Mark the rows that no boundary separates or, if there are none, draw a boundary that does.

    `result` is `separability(X, y)`, which is worked out if it is not given. Rows are numbered by their
    position, from 0, or by `row_numbers`.
    """
    table = read_labelled(X, y, None, names)
    if result is None:
        from rosenblatt.diagnostics.separability import separability

        result = separability(table.rows, table.codes)
    if result.neuron is not None:
        return draw_rule(ax, table, rule_of(result.neuron), "Separable: this boundary gets every row right")
    if result.witness is not None:
        return draw_witness(ax, table, result.witness, row_numbers)
    ax = draw_view(ax, table, view_of(table, None), "Too close to call in floating point")
    legend(ax, table.target)
    return ax


def draw_witness(ax: Axes | None, table: Labelled, witness: Any, row_numbers: Any = None) -> Axes:
    """Join each class's rows of the proof. Where the two shapes meet, no line can pass between them."""
    view, witness = view_of(table, None), np.asarray(witness)
    title = f"Not separable: no boundary gets these {len(witness):,} rows right"
    ax = draw_view(ax, table, view, title, opacity=0.3)
    points, codes = view.points[witness], table.codes[witness]
    few = len(witness) <= _MOST_NUMBERED_ROWS
    for code in np.unique(codes):
        own, colour = points[codes == code], class_colour(code)
        if table.rows.shape[1] > 1:
            ax.fill(*_outline(own).T, facecolor=(colour, 0.15), edgecolor=colour, linewidth=1.8, zorder=3)
        ax.scatter(own[:, 0], own[:, 1], s=45 if few else 20, color=colour, marker=class_marker(code), zorder=4)
    ring: dict[str, Any] = {"facecolors": "none", "edgecolors": ALERT, "linewidths": 1.6 if few else 1}
    ax.scatter(points[:, 0], points[:, 1], s=190 if few else 80, label="rows of the proof", zorder=5, **ring)
    if few:
        _number(ax, points, witness if row_numbers is None else np.asarray(row_numbers)[witness])
    legend(ax, table.target)
    return ax


def _outline(points: Floats) -> Floats:
    """The corners of the convex hull, in order. With the option QJ, points may lie on one line."""
    if len(points) <= 3:
        return points
    from scipy.spatial import ConvexHull

    scaled = (points - points.mean(axis=0)) / np.maximum(np.ptp(points, axis=0), np.finfo(float).tiny)
    return np.asarray(points[ConvexHull(scaled, qhull_options="QJ").vertices])


def _number(ax: Axes, points: Floats, numbers: Any) -> None:
    """Write each row's number beside it. Rows that would be drawn on top of each other share a label."""
    ax.margins(0.1)
    low, high = np.array([ax.get_xbound(), ax.get_ybound()]).T
    places = (points - low) / (high - low)
    groups = defaultdict(list)
    for index, place in enumerate(places):
        groups[int(np.argmax((np.abs(places - place) < (0.06, 0.05)).all(axis=1)))].append(numbers[index])
    for first, together in groups.items():
        across, up = places[first]
        right = across < 0.8 and (across >= places[:, 0].mean() or across < 0.2)
        above = up >= places[:, 1].mean()
        ax.annotate(
            f"row{'s' * (len(together) > 1)} {', '.join(map(str, together))}",
            points[first],
            xytext=(9 if right else -9, 7 if above else -7),
            textcoords="offset points",
            ha="left" if right else "right",
            va="bottom" if above else "top",
            fontsize=9,
            color=INK,
            bbox={"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.8},
            zorder=4.5,
        )
