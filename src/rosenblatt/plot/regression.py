"""A fitted line or curve beside least squares."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.core.arrays import Floats, to_numpy
from rosenblatt.core.errors import SettingError
from rosenblatt.core.neuron import Neuron
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.models.linear import LinearModel
from rosenblatt.plot.boundaries import DIVERGED
from rosenblatt.plot.canvas import add_to_caption, finish, remark, style_axes, whole_numbers
from rosenblatt.plot.deciders import predictions_of
from rosenblatt.plot.inputs import PlottedRows, has_diverged, is_ours, read_rows
from rosenblatt.plot.marks import draw_points
from rosenblatt.plot.names import Look, Names, distinct, target_label
from rosenblatt.plot.style import INK, ORANGE

MOST_LEAST_SQUARES_FEATURES = 1000
"""On more features than this, a picture does not wait for least squares."""


def fit(
    model: Any,
    X: Any,
    y: Any,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw the model's line or curve over the rows, beside least squares on the same rows.

    With several features, draw both models' predictions against the actual values. A Poisson or gamma model is
    drawn alone, since it does not aim at the least squared error.

    Parameters
    ----------
    model : fitted model or Neuron
        Any regressor, including scikit-learn's.
    X : array, sparse matrix or data frame
        The rows, in any form that the model takes.
    y : array or series
        Each row's target value.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    feature_names : sequence of str, optional
        A name for each feature, in place of those that come with the data.
    target_name : str, optional
        The target's name, in place of the one that comes with the data.
    class_names : optional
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
    >>> rb.plot.fit(model, X, y).get_title()
    'The fitted line beside least squares'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    table, targets = read_regression(model, X, y, names)
    target = target_label(y, names) or "y"
    one_class = np.zeros(len(targets), dtype=np.int64)
    has_log_link = getattr(model, "deviance", None) is not None
    has_rival = not has_log_link and 0 < len(table.features) <= MOST_LEAST_SQUARES_FEATURES
    best = lowest_cost_parameters(table.rows, targets, model) if has_rival else None
    rival = "least squares" + ("" if getattr(model, "fit_intercept", True) else " with no bias")
    if table.plane and len(table.features) == 1:
        title = "The fitted curve" if has_log_link else "The fitted line beside least squares"
        ax = style_axes(ax, distinct(table.features)[0], target, title)
        draw_points(ax, np.column_stack([table.rows, targets]), one_class, [Look("data")], opacity=0.7)
        x = np.linspace(table.rows.min(), table.rows.max(), 400, dtype=np.float64)
        if not has_diverged(model):
            line = predictions_of(model, table.plane.to_rows(x[:, np.newaxis]))
            ax.plot(x, line, color=INK, linewidth=2.6, label="the model" if has_log_link else _legend_entry(model))
            add_to_caption(ax, "The solid line is the model.")
        if best is not None:
            _add_rival_line(ax, rival, x, best)
    else:
        ax = style_axes(ax, f"actual {target}", f"predicted {target}", "Predicted against actual")
        add_to_caption(ax, "Each mark is a row. The nearer it lies to the diagonal, the better it is predicted.")
        predicted = None
        if not has_diverged(model):
            predicted = predictions_of(model, table.model_input)
            draw_points(ax, np.column_stack([targets, predicted]), one_class, [Look("neuron")])
        if best is not None:
            _add_rival(ax, rival, targets, table.rows @ best[:-1] + best[-1], predicted)
        ends = [targets.min(), targets.max()]
        ax.plot(ends, ends, color=INK, linewidth=1, label="predicted = actual")
    whole_numbers(ax)
    if has_diverged(model):
        remark(ax, DIVERGED)
    return finish(ax)


def _add_rival_line(ax: Axes, rival: str, x: Floats, best: Floats) -> None:
    ax.plot(x, best[0] * x + best[1], "--", color=ORANGE, linewidth=2, label=f"{rival}: {_equation(best)}")
    add_to_caption(ax, f"The dashed line is {rival}: no such straight line has a lower squared error on these rows.")


def _add_rival(ax: Axes, rival: str, targets: Floats, predicted: Floats, ours: Floats | None) -> None:
    """Add what least squares `predicted`, unless its marks would lie on `ours`."""
    if ours is not None and np.ptp(targets) > 1000 * np.abs(predicted - ours).max():
        add_to_caption(ax, f"The predictions are those of {rival}.")
        return
    some = sampled_rows(len(targets), 500)
    label = rival if len(some) == len(targets) else f"{rival}, {len(some)} of the rows"
    ax.scatter(targets[some], predicted[some], s=14, marker="+", color=ORANGE, linewidths=0.8, label=label, zorder=2)
    add_to_caption(ax, f"The crosses show {rival}, for comparison.")


def read_regression(model: Any, X: Any, y: Any, names: Names) -> tuple[PlottedRows, Floats]:
    """The rows and the targets."""
    if hasattr(model, "classes_"):
        raise SettingError(f"{type(model).__name__} is a classifier. Draw it with plot.boundary.")
    return read_rows(X, y, model, names), to_numpy(y).astype(np.float64).ravel()


def lowest_cost_parameters(rows: Any, targets: Floats, like: Any) -> Floats:
    """The weights of least squares, and last the bias, which is 0 if the model that it is `like` has none."""
    best = LinearModel(alpha=None, fit_intercept=getattr(like, "fit_intercept", True))
    return np.asarray(best.fit(rows, targets).parameters()[0])


def _legend_entry(model: Any) -> str:
    if isinstance(model, Neuron):
        return f"neuron: {_equation(np.append(model.weights, model.bias))}"
    return f"neuron: {_equation(model.parameters()[0])}" if is_ours(model) and model.is_linear else "the model"


def _equation(line: Floats) -> str:
    return f"w = {line[0]:.4g}, b = {line[1]:.4g}"
