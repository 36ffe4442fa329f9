"""The proof that classes can, or cannot, be separated, marked on the data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.core.arrays import Array, Floats, Integers, is_sparse
from rosenblatt.data.hull import nearest_shares
from rosenblatt.diagnostics.proofs import cancelling_shares
from rosenblatt.diagnostics.separability import Separability, separability
from rosenblatt.io.table import row_labels
from rosenblatt.plot.boundaries import draw_decisions, draw_view
from rosenblatt.plot.canvas import LETTERS_AN_INCH, LINE_INCHES, add_to_caption, finish, inches
from rosenblatt.plot.deciders import linear_decider
from rosenblatt.plot.geometry import Box
from rosenblatt.plot.inputs import LabelledRows, read_labelled
from rosenblatt.plot.names import Names, distinct
from rosenblatt.plot.style import ALERT, INK, MUTED, plain
from rosenblatt.plot.views import View, view_of

MOST_NAMED_ROWS = 12

RowNames = Callable[[int], str]


def proof(
    X: Any,
    y: Any,
    result: Separability | None = None,
    *,
    row_numbers: Any = None,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Mark the rows that no boundary separates or, if there are none, draw a boundary that does.

    Parameters
    ----------
    X : array, sparse matrix or data frame
        The rows. A frame may hold categories, text and empty cells.
    y : array or series
        Each row's class.
    result : Separability, optional
        What `rosenblatt.separability(X, y)` gave. By default it is worked out. One from `fit_intercept=False` is
        drawn with the origin.
    row_numbers : sequence, optional
        The number to show for each row. By default, its label in a pandas frame's index, or else its position from 0.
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
    >>> rb.plot.proof(X, y).get_title()
    'Not separable: no line gets these 4 rows right'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    table = read_labelled(X, y, None, names)
    if result is None:
        result = separability(table.rows, table.codes)
    noun, labels = row_labels(X, np.arange(len(table.codes))) if row_numbers is None else ("row", list(row_numbers))
    return draw_proof(table, result, lambda row: f"{noun} {labels[row]}", ax=ax)


def draw_proof(table: LabelledRows, result: Separability, row_names: RowNames, *, ax: Axes | None) -> Axes:
    """Draw what `result` holds: the rows that are not separable, a separating model, or neither."""
    if result.witness is not None:
        return draw_witness(table, result.witness, row_names, ax=ax, intercept=result.fit_intercept)
    neurons = [result.neuron] if result.neuron else list((result.neurons or {}).values())
    if neurons:
        weights = np.array([each.weights for each in neurons])
        biases = np.array([each.bias for each in neurons])
        subject = _subject("boundary" if result.neuron else "model", intercept=result.fit_intercept)
        title = f"Separable: this {subject} gets every row right"
        ax, view = draw_decisions(ax, table, linear_decider(weights, biases), title)
        if table.plane and not view.lanes and not result.fit_intercept:
            _mark_origin(ax, view, table.rows.shape[1])
        return finish(ax, table.target)
    ax = draw_view(ax, table, view_of(table, None), "Undecided")
    add_to_caption(ax, result.reason)
    return finish(ax, table.target)


def draw_witness(
    table: LabelledRows, witness: Integers, row_names: RowNames, *, ax: Axes | None, intercept: bool = True
) -> Axes:
    """Join each class's rows of the proof, and with no `intercept` the origin too. No line parts shapes that meet."""
    view = view_of(table, None)
    witness = np.asarray(witness)
    width = table.rows.shape[1]
    if not np.isfinite(view.points[witness]).all():  # An empty cell has no place on the columns' own axes.
        table = replace(table, plane=None)
        view = view_of(table, None)
    subject = _subject("line" if width == 2 else "linear model", intercept=intercept)
    rows = f"these {len(witness):,} rows" if len(witness) > 1 else "this row"
    ax = draw_view(ax, table, view, f"Not separable: no {subject} gets {rows} right", opacity=0.3)
    points = view.points[witness]
    codes = table.codes[witness]
    origin = np.empty((0, 2)) if intercept else np.array([view.origin])
    _ring_rows(ax, table, points, codes, origin)
    if intercept:
        _explain_witness(ax, table.rows[witness], points, codes)
    else:
        _mark_origin(ax, view, width)
        _explain_without_bias(ax, table.rows[witness], points, codes, origin[0])
    if len(witness) <= MOST_NAMED_ROWS:
        _close_in(ax, np.vstack([points, origin]))
        _name_rows(ax, points, distinct(map(row_names, witness.tolist())))
    return finish(ax, table.target)


def _subject(noun: str, *, intercept: bool) -> str:
    if intercept:
        return noun
    return f"{noun} without a bias" if noun.endswith("model") else f"{noun} through the origin"


def _ring_rows(ax: Axes, table: LabelledRows, points: Floats, codes: Array, shared: Floats) -> None:
    """Ring the rows, and fill the shape that each class's span together with the `shared` points."""
    few = len(points) <= MOST_NAMED_ROWS
    for code in np.unique(codes):
        members = points[codes == code]
        look = table.looks[code]
        if table.rows.shape[1] > 1:
            corners = _outline(np.vstack([members, shared]))
            ax.fill(*corners.T, facecolor=(look.colour, 0.18), edgecolor=look.colour, linewidth=2, zorder=3)
        ax.scatter(members[:, 0], members[:, 1], s=60 if few else 20, color=look.colour, marker=look.marker, zorder=4)
    ring: dict[str, Any] = {"facecolors": "none", "edgecolors": INK, "linewidths": 1.4 if few else 0.7}
    ax.scatter(points[:, 0], points[:, 1], s=210 if few else 80, label="rows of the proof", zorder=5, **ring)


def _mark_origin(ax: Axes, view: View, width: int) -> None:
    if width == 1:  # The height is only the rows' order.
        ax.axvline(0, color=INK, linestyle=":", label="the origin")
    else:
        ax.plot(*view.origin, "+", color=INK, markersize=14, markeredgewidth=2, label="the origin", zorder=6)
    ax.autoscale_view()


def _explain_without_bias(ax: Axes, rows: Any, points: Floats, codes: Array, origin: Floats) -> None:
    """Say why no boundary through the origin gets these rows right, and star a point of both classes' shapes."""
    n_classes = len(np.unique(codes))
    width = rows.shape[1]
    if len(codes) == 1:
        add_to_caption(ax, "The ringed row is all zeros, so it lies on every boundary through the origin.")
    elif n_classes > 2:
        add_to_caption(ax, "No linear model without a bias gives each of the ringed rows its own class.")
    elif n_classes == 1:
        add_to_caption(ax, "The ringed rows have one class, and the origin lies between them.")
        add_to_caption(ax, "So no boundary through the origin has them all on one side.")
    elif width == 1:
        add_to_caption(ax, "The ringed rows have different classes, but lie on the same side of the origin.")
    else:
        first = codes == codes[0]
        shares = cancelling_shares(_filled_columns(rows), first)
        # The same point from either class. This is as far from the origin as it stays in both shapes.
        reach = max(shares[first].sum(), shares[~first].sum())
        _star(ax, origin + shares[first] @ (points[first] - origin) / reach)
        add_to_caption(ax, "The ringed rows of each class span a shape with the origin, and the star lies in both.")
        add_to_caption(ax, "A boundary through the origin would have to put the star on both of its sides.")
    if width > 2:
        add_to_caption(ax, f"That holds in all {width:,} features, and not only as seen here.")


def _star(ax: Axes, point: Floats) -> None:
    ax.plot(*point, "*", label="in both shapes", color=ALERT, markeredgecolor="white", markersize=15, zorder=6)


def _filled_columns(rows: Any) -> Floats:
    return np.asarray(rows[:, np.unique(rows.indices)].toarray() if is_sparse(rows) else rows, np.float64)


def _explain_witness(ax: Axes, rows: Any, points: Floats, codes: Array) -> None:
    """Say why these rows, drawn at `points`, are not separable, and star a point where their convex hulls meet."""
    width = rows.shape[1]
    shares = _meeting_shares(rows, codes) if width > 1 else None
    if shares is None:
        add_to_caption(ax, "No linear model gives each of the ringed rows its own class.")
        return
    if len(codes) == 2:
        add_to_caption(ax, "The two ringed rows have the same features, but different classes.")
    elif 1 in np.bincount(codes):
        add_to_caption(ax, "One ringed row lies inside the shape that the other class's ringed rows span.")
        add_to_caption(ax, "A straight boundary with those rows on one side has it on that side too.")
    else:
        _star(ax, shares @ points)
        add_to_caption(ax, "The ringed rows of each class span a shape, and the star lies in both shapes.")
        add_to_caption(ax, "A straight boundary would have to put the star on both of its sides.")
    if width > 2:
        add_to_caption(ax, f"That holds in all {width:,} features, and not only as seen here.")


def _meeting_shares(rows: Any, codes: Array) -> Floats | None:
    """Shares of the first class's rows that average to a point which is also an average of the other class's."""
    if len(np.unique(codes)) != 2:
        return None
    values = _filled_columns(rows)
    first = codes == codes[0]
    values = (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, np.ptp(values, axis=0), 1)
    signed = np.column_stack([values, np.ones(len(values))]) * np.where(first, 1, -1)[:, np.newaxis]
    shares = 2 * nearest_shares(signed)
    return np.asarray(shares * first) if np.abs(shares @ signed).max() < 1e-6 else None


def _outline(points: Floats) -> Floats:
    """The corners of the convex hull, in order. With the option QJ, points may lie on one line."""
    if len(points) <= 3:
        return points
    from scipy.spatial import ConvexHull

    scaled = (points - points.mean(axis=0)) / np.maximum(np.ptp(points, axis=0), np.finfo(float).tiny)
    return np.asarray(points[ConvexHull(scaled, qhull_options="QJ").vertices])


def _close_in(ax: Axes, points: Floats) -> None:
    """Leave room around the proof for its labels, and zoom in on it if it would be a speck."""
    ax.margins(0.16)
    whole = np.reshape([*ax.get_xbound(), *ax.get_ybound()], (2, 2))
    near = np.reshape(Box.around(points, 0.8), (2, 2))
    share = np.where(np.ptp(points, axis=0) > 0, np.ptp(near, axis=1) / np.ptp(whole, axis=1), 1)
    if share.min() < 1 / 3:
        ax.axis(tuple(np.where(share[:, np.newaxis] < 1, near, whole).ravel()))
        add_to_caption(ax, "This is a close-up, so some rows lie outside it.")


def _name_rows(ax: Axes, points: Floats, names: list[str]) -> None:
    """Put each name as near to its row as it can be without covering a ring or another name. Sizes are in inches."""
    low, high = np.array([ax.get_xbound(), ax.get_ybound()]).T
    size = np.array(inches(ax)) * [1, 0.9]
    places = (points - low) / (high - low) * size
    centres = list(places)
    halves = [np.full(2, 0.11)] * len(places)
    turns = np.arange(16) * np.pi / 8
    for point, place, text in zip(points, places, names, strict=True):
        half = np.array([len(text) / LETTERS_AN_INCH * 0.95, LINE_INCHES]) / 2 + 0.02
        ways = np.column_stack([np.cos(turns), np.sin(turns)])
        outward_first = ways[np.argsort(-ways @ (place - places.mean(axis=0)), kind="stable")]
        tries = np.array([place + way * (half + gap) for gap, way in product(np.arange(0.16, 2, 0.15), outward_first)])
        clashes = (np.abs(tries[:, np.newaxis] - centres) < half + np.array(halves)).all(axis=2).sum(axis=1)
        outside = ((tries < half) | (tries > size - half)).any(axis=1)
        centre = tries[np.argmin(clashes + np.where(outside, 2, 0))]
        centres.append(centre)
        halves.append(half)
        ax.annotate(
            plain(text),
            point,
            xytext=tuple((centre - place) * 72),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=9.5,
            color=INK,
            bbox={"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.85},
            arrowprops={"arrowstyle": "-", "color": MUTED, "linewidth": 0.7, "shrinkA": 0, "shrinkB": 7},
            zorder=7,
        ).set_in_layout(False)
