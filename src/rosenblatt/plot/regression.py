"""A fitted line beside least squares, and the path that descent took to it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from rosenblatt.arrays import Floats, is_sparse, to_numpy
from rosenblatt.errors import DataError, SettingError
from rosenblatt.plot.boundaries import DIVERGED
from rosenblatt.plot.canvas import dress, legend, remark
from rosenblatt.plot.geometry import Box
from rosenblatt.plot.inputs import Names, feature_labels, has_diverged, history_of, read_rows, rule_of, target_label
from rosenblatt.plot.marks import draw_points
from rosenblatt.plot.style import ALERT, BLUE, INK, MUTED, ORANGE
from rosenblatt.plot.thinning import envelope, sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDEST_DESCENT = 1000


def fit(model: Any, X: Any, y: Any, *, ax: Axes | None = None, **names: Unpack[Names]) -> Axes:
    """Draw the model's line over the rows, beside least squares on the same rows.

    With several features, draw both models' predictions against the actual values.
    """
    rows, targets, best = _read(model, X, y, model)
    rule, target = rule_of(model), target_label(y, names) or "y"
    ours = None if has_diverged(model) else np.append(rule.weights, rule.biases)
    one_class = np.zeros(len(targets), dtype=np.int64)
    if rows.shape[1] == 1:
        ax = dress(ax, feature_labels(1, model, names, X)[0], target, "The fitted line beside least squares")
        draw_points(ax, np.column_stack([rows, targets]), one_class, ["data"], opacity=0.7)
        x = np.linspace(rows.min(), rows.max(), 128, dtype=np.float64)
        if ours is not None:
            ax.plot(x, ours[0] * x + ours[1], color=INK, linewidth=2.6, label=f"neuron: {_equation(ours)}")
        ax.plot(x, best[0] * x + best[1], "--", color=ORANGE, label=f"least squares: {_equation(best)}")
    else:
        ax = dress(ax, f"actual {target}", f"predicted {target}", "Predicted against actual")
        if ours is not None:
            draw_points(ax, np.column_stack([targets, rows @ ours[:-1] + ours[-1]]), one_class, ["neuron"])
        some = sample(len(targets), 500)
        label = "least squares" if len(some) == len(targets) else f"least squares, {len(some)} of the rows"
        predicted = rows[some] @ best[:-1] + best[-1]
        ax.scatter(targets[some], predicted, s=14, marker="+", color=ORANGE, linewidths=0.9, label=label, zorder=2)
        ends = [targets.min(), targets.max()]
        ax.plot(ends, ends, color=INK, linewidth=1, label="predicted = actual")
    if ours is None:
        remark(ax, DIVERGED)
    legend(ax)
    return ax


def descent(run: Any, X: Any, y: Any, *, ax: Axes | None = None, **names: Unpack[Names]) -> Axes:
    """Draw the path of a `LinearNeuron`, or of a study's run, over the contours of the mean squared error.

    With several features the axes are the cost's steepest and flattest directions. Plain descent moves along
    each independently of the rest, so the path is exact. The contours have the rest at their best.
    """
    history = history_of(run)
    if history.costs is None or not len(history):
        raise SettingError("plot.descent needs a run of gradient descent on squared error.")
    rows, targets, best = _read(run, X, y, run if hasattr(run, "coef_") else None, WIDEST_DESCENT)
    if history.weights.shape[1:] != rows.shape[1:]:
        raise DataError(f"The run has {history.weights.shape[-1]} weights, but X has {rows.shape[1]} features.")
    path = np.column_stack([history.weights, history.biases])
    if has_diverged(run):
        path = path[: max(2, np.sum(history.costs[history.steps] < 30 * history.costs[0]))]
    elif hasattr(run, "coef_"):
        path = np.vstack([path, np.append(run.coef_, run.intercept_)])
    curvature = _curvature(rows)
    lowest = float(np.mean((rows @ best[:-1] + best[-1] - targets) ** 2))
    if rows.shape[1] == 1:
        labels = f"weight of {feature_labels(1, run, names, X)[0]}", "bias"
    else:
        labels = "flattest direction of the cost", "steepest direction of the cost"
        heights, directions = np.linalg.eigh(curvature)
        pair = [min(int(np.argmax(heights > heights[-1] * 1e-14)), len(heights) - 2), -1]
        path, best, curvature = (path - best) @ directions[:, pair], np.zeros(2), np.diag(heights[pair])
    path = path[(np.abs(path) < 1e100).all(axis=1)]
    title = "The first steps of a run that diverged" if has_diverged(run) else "The path of descent"
    ax = dress(ax, *labels, title)
    ax.grid(visible=False)
    _draw_contours(ax, Box.around(np.vstack([path, best]), padding=0.25), best, curvature, lowest)
    shown = path[np.union1d(envelope(path[:, 0]), envelope(path[:, 1]))]
    colour = ALERT if has_diverged(run) else BLUE
    ax.plot(*shown.T, color=colour, marker="o", markersize=3, linewidth=1.2, label="descent")
    ax.plot(*path[:1].T, "s", color=colour, markersize=7, label="start")
    ax.plot(*best, "*", color=ORANGE, markeredgecolor=INK, markersize=14, label="least squares", zorder=1.9)
    legend(ax)
    return ax


def _read(run: Any, X: Any, y: Any, model: Any, widest: float = np.inf) -> tuple[Any, Floats, Floats]:
    """The rows, the targets, and the least-squares weights with the bias last."""
    from rosenblatt.diagnostics.least_squares import least_squares

    if hasattr(run, "classes_"):
        raise SettingError(f"{type(run).__name__} is a classifier. Draw it with plot.boundary.")
    rows = read_rows(X, y, model)
    if rows.shape[1] > widest:
        raise DataError(f"The cost's contours are drawn for up to {widest} features, not {rows.shape[1]}.")
    best = least_squares(rows, y)
    return rows, to_numpy(y).astype(np.float64).ravel(), np.append(best.weights, best.bias)


def _equation(line: Floats) -> str:
    return f"w = {line[0]:.4g}, b = {line[1]:.4g}"


def _curvature(rows: Any) -> Floats:
    """[X 1]'[X 1] over the number of rows. A step `s` away from least squares adds `s' C s` to the cost."""
    rows = rows.astype(np.float64, copy=False)
    gram, means = rows.T @ rows / rows.shape[0], np.asarray(rows.mean(axis=0)).reshape(1, -1)
    return np.block([[gram.toarray() if is_sparse(gram) else gram, means.T], [means, np.ones((1, 1))]])


def _draw_contours(ax: Axes, box: Box, best: Floats, curvature: Floats, lowest: float) -> None:
    grid = np.meshgrid(np.linspace(box.left, box.right, 240), np.linspace(box.bottom, box.top, 240))
    away = np.stack(grid, axis=-1) - best
    excess = np.sum(away @ curvature * away, axis=-1)
    levels = np.unique(lowest + excess.max() * np.geomspace(1e-3, 0.7, 9))
    lines = ax.contour(*grid, lowest + excess, levels=levels, colors=MUTED, linewidths=0.6, alpha=0.7, zorder=1)
    ax.clabel(lines, fmt="%.3g", fontsize=7)
