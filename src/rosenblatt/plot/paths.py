"""The paths that gradient descent takes over the contours of the squared error."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.wording import written_rates
from rosenblatt.diagnostics.rates import RateRun
from rosenblatt.kernels.rows import as_dense
from rosenblatt.models.base import Model
from rosenblatt.plot.canvas import add_to_caption, finish, style_axes
from rosenblatt.plot.geometry import Box, span
from rosenblatt.plot.inputs import Run, has_diverged, history_of, is_ours
from rosenblatt.plot.names import Names, distinct
from rosenblatt.plot.regression import MOST_LEAST_SQUARES_FEATURES, lowest_cost_parameters, read_regression
from rosenblatt.plot.style import ALERT, BLUE, GREEN, INK, MUTED, ORANGE, PURPLE, SKY, WINE
from rosenblatt.plot.thinning import envelope

_COLOURS = BLUE, GREEN, PURPLE, SKY, WINE, MUTED
_MOST_UPDATES = 10_000  # Mini-batch updates that are replayed. After them, a path has one point an epoch.


def descent(
    run: Run | Sequence[Run],
    X: Any,
    y: Any,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw the path of a `LinearNeuron`, or of a study's run, over the contours of the mean squared error.

    Give a list of them to compare their paths, such as those of batch, mini-batch and stochastic descent.
    With several features the axes are the cost's steepest and flattest directions. Plain descent moves along
    each independently of the rest, so the path is exact. The contours have the rest at their best.

    Parameters
    ----------
    run : LinearNeuron, run of a study, or a list of them
        Gradient descent on squared error, with no association units.
    X : array, sparse matrix or data frame
        The rows, in any form that the model takes.
    y : array or series
        Each row's target value.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    feature_names : sequence of str, optional
        A name for each feature, in place of those that come with the data.
    target_name, class_names : optional
        Not shown here, but taken so that one set of names can be passed from picture to picture.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.line("train")
    >>> model = rb.LinearNeuron.textbook().fit(X, y)
    >>> rb.plot.descent(model, X, y).get_title()
    'The path of descent'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    runs = list(run) if isinstance(run, Sequence) else [run]
    if not runs or not all(map(_is_linear_descent, runs)):
        raise SettingError("plot.descent needs a run of gradient descent on squared error, without units.")
    table, targets = read_regression(runs[0] if is_ours(runs[0]) else None, X, y, names)
    rows = table.rows
    width = len(table.features)
    if width > MOST_LEAST_SQUARES_FEATURES:
        raise DataError(f"The cost's contours are drawn for up to {MOST_LEAST_SQUARES_FEATURES} features, not {width}.")
    best = lowest_cost_parameters(rows, targets, runs[0])
    lowest = float(np.mean((rows @ best[:-1] + best[-1] - targets) ** 2))
    free = slice(width + 1 if getattr(runs[0], "fit_intercept", True) else width)
    paths = [_path(each, X, y, width)[:, free] for each in runs]
    best = best[free]
    curvature = _curvature(rows)[free, free]
    labels = [*(f"weight of {name}" for name in distinct(table.features[:2])), "bias"]
    note = ""
    if len(best) > 2:
        labels = ["flattest direction of the cost", "steepest direction of the cost"]
        note = (
            f"The axes are two of the {len(best):,} directions in which the weights can move. "
            "The contours have the others at their best, so a run's own cost can be higher."
        )
        heights, directions = np.linalg.eigh(curvature)
        # Directions with no curvature at all, as duplicate columns give, would show nothing.
        flattest = min(int(np.argmax(heights > heights[-1] * 1e-14)), len(heights) - 2)
        pair = [flattest, -1]
        paths = [(path - best) @ directions[:, pair] for path in paths]
        best = np.zeros(2)
        curvature = np.diag(heights[pair])

    ylabel = labels[1] if len(best) == 2 else "mean squared error"
    ax = style_axes(ax, labels[0], ylabel, _title(runs))
    ax.grid(visible=False)
    if len(best) == 2:
        _draw_contours(ax, Box.around(np.vstack([*paths, best]), padding=0.2), best, curvature, lowest)
        add_to_caption(ax, "Each contour joins equal mean squared errors, and the star marks the lowest.", note)
    else:
        paths = _draw_parabola(ax, paths, best, curvature, lowest)
        best = np.append(best, lowest)
    _draw_paths(ax, runs, paths, len(targets))
    ax.plot(*best, "*", color=ORANGE, markeredgecolor=INK, markersize=16, label="least squares", zorder=4)
    return finish(ax)


def _is_linear_descent(run: Run) -> bool:
    if history_of(run).costs is None:
        return False
    if not isinstance(run, Model):
        return True
    # `read_regression` refuses a classifier, and names the picture that suits it.
    return run.is_linear and (run.minimises_squared_error or run.classifies)


def _title(runs: list[Run]) -> str:
    if len(runs) > 1:
        return "The paths of descent"
    (run,) = runs
    if isinstance(run, RateRun):
        return f"Descent at a rate of {written_rates([run.learning_rate])[0]}: {run.verdict}"
    return "The first steps of a run that diverged" if has_diverged(run) else "The path of descent"


def _draw_parabola(ax: Axes, paths: list[Floats], best: Floats, curvature: Floats, lowest: float) -> list[Floats]:
    """Draw the cost of a single weight, and give the paths back with their costs as a second column."""

    def with_cost(weights: Floats) -> Floats:
        return np.hstack([weights, lowest + curvature * (weights - best) ** 2])

    weights = np.linspace(*span(np.vstack([*paths, best]), padding=0.2), 200)
    ax.plot(*with_cost(weights[:, np.newaxis]).T, color=MUTED, linewidth=1, zorder=1)
    add_to_caption(ax, "With one weight and no bias, the cost is a parabola. The star marks its lowest point.")
    return [with_cost(path) for path in paths]


def _path(run: Any, X: Any, y: Any, width: int) -> Floats:
    """The weights and the bias from the start on. A history has them by epoch, so smaller batches are run again."""
    history = history_of(run)
    if history.weights.shape[1:] != (width,) or history.costs is None or not len(history):
        raise DataError(f"The run has no history of {width} weights, which X calls for.")
    path = np.column_stack([history.weights, history.biases])
    if has_diverged(run):
        # Only the first steps, or the last would shrink all the others to a point.
        path = path[: max(2, np.sum(history.costs[history.steps] < 30 * history.costs[0]))]
    elif _updates_an_epoch(run, len(y)) > 1:
        by_update = run.descent_path(X, y, path[0, :-1], path[0, -1], limit=_MOST_UPDATES)[:, 0]
        later = history.steps * _updates_an_epoch(run, len(y)) >= len(by_update)
        path = np.vstack([by_update, path[later], run.parameters()])
    elif is_ours(run):
        path = np.vstack([path, run.parameters()])
    return np.asarray(path[(np.abs(path) < 1e100).all(axis=1)])


def _updates_an_epoch(run: Any, n_rows: int) -> int:
    replayable = getattr(run, "batch_size", None) and not isinstance(run.learning_rate, str)
    return math.ceil(n_rows / int(run.batch_size)) if replayable else 1


def _draw_paths(ax: Axes, runs: list[Run], paths: list[Floats], n_rows: int) -> None:
    """The longer a path, the thinner it is drawn, and the further back."""
    for index, (run, path, label) in enumerate(zip(runs, paths, _run_labels(runs, n_rows), strict=True)):
        shown = path[np.union1d(envelope(path[:, 0]), envelope(path[:, 1]))]
        colour = ALERT if has_diverged(run) and len(runs) == 1 else _COLOURS[index % len(_COLOURS)]
        thinness = np.log2(2 * _updates_an_epoch(run, n_rows))
        style = {"linewidth": 0.7 + 1.2 / thinness, "markersize": 4 / thinness, "zorder": 2 + 1 / thinness}
        ax.plot(*shown.T, color=colour, marker="o", label=label, **style)
    ax.plot(*np.vstack([path[:1] for path in paths]).T, "s", color=INK, markersize=6, label="start", zorder=5)
    add_to_caption(ax, "A path starts at the square, and has a dot for each step.")
    if any(_updates_an_epoch(run, n_rows) > 1 for run in runs):
        add_to_caption(ax, "A smaller batch takes more steps in an epoch, and each is a rougher guess of the way down.")
    if any(has_diverged(run) for run in runs):
        add_to_caption(ax, "At too high a rate, each step overshoots by more than the last.")
    if any(getattr(run, "alpha_", 0) for run in runs):
        add_to_caption(ax, "A penalty holds the weights back from the star.")


def _run_labels(runs: list[Run], n_rows: int) -> list[str]:
    """Name each run by what sets it apart: its batch, its rate, or both."""
    batches = [_batch_label(run, n_rows) for run in runs]
    rates = [_rate_label(run) for run in runs]
    differing = [labels for labels in (batches, rates) if len(set(labels)) > 1]
    if not differing:
        return distinct("descent" for _ in runs)
    return distinct(", ".join(labels) for labels in zip(*differing, strict=True))


def _batch_label(run: Run, n_rows: int) -> str:
    size = getattr(run, "batch_size", None) or n_rows
    if size >= n_rows:
        return "batch"
    return "stochastic" if size == 1 else f"mini-batch of {size:,}"


def _rate_label(run: Run) -> str:
    rate = getattr(run, "learning_rate", "auto")
    return f"rate {rate}" if isinstance(rate, str) else f"rate {written_rates([rate])[0]}"


def _curvature(rows: Any) -> Floats:
    """[X 1]'[X 1] over the number of rows. A step `s` away from least squares adds `s' C s` to the cost."""
    rows = rows.astype(np.float64, copy=False)
    gram = rows.T @ rows / rows.shape[0]
    means = np.asarray(rows.mean(axis=0)).reshape(1, -1)
    return np.block([[as_dense(gram), means.T], [means, np.ones((1, 1))]])


def _draw_contours(ax: Axes, box: Box, best: Floats, curvature: Floats, lowest: float) -> None:
    grid = np.meshgrid(np.linspace(box.left, box.right, 240), np.linspace(box.bottom, box.top, 240))
    away = np.stack(grid, axis=-1) - best
    excess = np.sum(away @ curvature * away, axis=-1)
    levels = np.unique(lowest + excess.max() * np.geomspace(1e-3, 0.7, 9))
    lines = ax.contour(*grid, lowest + excess, levels=levels, colors=MUTED, linewidths=0.6, alpha=0.7, zorder=1)
    ax.clabel(lines, fmt="%.3g", fontsize=7.5)
