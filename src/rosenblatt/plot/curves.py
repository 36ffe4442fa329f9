"""Mistakes, cost, weights and bias through a run. Each takes a fitted model, a study's run or a history."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.history import History
from rosenblatt.core.wording import listed, written_rates
from rosenblatt.diagnostics.rates import RateStudy
from rosenblatt.models.base import Model
from rosenblatt.plot.canvas import add_to_caption, add_to_legend, finish, shown_figure, style_axes
from rosenblatt.plot.inputs import Run, has_diverged, history_of
from rosenblatt.plot.names import Look, Names, distinct, feature_labels, looks_of
from rosenblatt.plot.style import ALERT, BLUE, MUTED, class_colour
from rosenblatt.plot.thinning import envelope
from rosenblatt.solvers.rates import safe_rate

# Matplotlib's ticks overflow on an axis that comes near the largest float.
_LARGEST_DRAWN = 1e100
_MOST_CURVES = 8
_VERDICT_LINES = {"slow": ":", "converges": "-", "oscillates": "-.", "diverges": "--"}
_FATES = {
    "slow": "it falls too slowly to arrive",
    "converges": "it reaches the cost of least squares",
    "oscillates": "the weights swing from side to side",
    "diverges": "it grows without end",
}


def step_axis(run: Run, steps: Array) -> tuple[str, Array]:
    """What steps are called, and their numbers. Entry 0 follows a perceptron's epoch 1, but is descent's start."""
    if history_of(run).mistakes is not None:
        return "epoch", steps + 1
    return "epoch" if getattr(run, "batch_size", None) else "iteration", steps


def mistakes(run: Run, *, ax: Axes | None = None) -> Axes:
    """Draw how many rows a perceptron got wrong in each epoch.

    Parameters
    ----------
    run : fitted model or History
        A perceptron's run.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.clusters()
    >>> model = rb.Perceptron.textbook().fit(X, y)
    >>> rb.plot.mistakes(model).get_title()
    'Mistakes by epoch'
    """
    history = history_of(run)
    if history.mistakes is None:
        raise SettingError("Gradient descent counts no mistakes. Draw its cost with plot.cost.")
    ax = _axes(ax, run, "mistakes", "Mistakes")
    _curve(ax, np.arange(len(history)) + 1, history.mistakes, color=BLUE)
    ax.update_datalim([(1, 0), (1, 1)])
    ax.autoscale_view()
    ax.locator_params(axis="y", integer=True)
    add_to_caption(ax, "Mistakes are counted while the weights move, so they are not the final model's error.")
    return ax


def cost(run: Run, *, ax: Axes | None = None) -> Axes:
    """Draw the cost at each iteration of descent, on a log scale if it changes more than tenfold.

    Parameters
    ----------
    run : fitted model, run of a study, or History
        The run to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.line("train")
    >>> model = rb.LinearNeuron.textbook().fit(X, y)
    >>> rb.plot.cost(model).get_title()
    'Cost by iteration'
    """
    history = history_of(run)
    if history.costs is None:
        raise SettingError("A perceptron has no cost. Draw its mistakes with plot.mistakes.")
    measure = _cost_name(run)
    ax = _axes(ax, run, measure, "Cost")
    drawn = _curve(ax, np.arange(len(history)), history.costs, color=ALERT if has_diverged(run) else BLUE)
    positive = drawn[drawn > 0]
    if len(positive) and positive.max() > 10 * positive.min():
        ax.set_yscale("log")
    scale = ", on a logarithmic scale" if ax.get_yscale() == "log" else ""
    add_to_caption(ax, f"The {measure} at each {ax.get_xlabel()}{scale}.")
    if has_diverged(run):
        add_to_caption(ax, "The run diverged, so the learning rate is too high.")
    return ax


def _cost_name(run: Run) -> str:
    if isinstance(run, History):  # It does not say which loss it holds.
        return "cost"
    if not isinstance(run, Model) or run.minimises_squared_error:
        return "mean squared error"
    return "cross-entropy" if run.classifies else "cost"


def weights(
    run: Run,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw the weights through a run: all of them, or the eight that end largest.

    Parameters
    ----------
    run : fitted model, run of a study, or History
        The run to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    feature_names : sequence of str, optional
        A name for each feature, in place of those that come with the data.
    class_names : mapping, optional
        The text to show for each class label.
    target_name : optional
        Not shown here, but taken so that one set of names can be passed from picture to picture.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.clusters()
    >>> model = rb.Perceptron.textbook().fit(X, y)
    >>> rb.plot.weights(model, feature_names=["width", "height"]).get_title()
    'Weights by epoch'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    by_step = history_of(run).weights
    features = _weight_names(run, by_step.shape[-1], names)
    prefixes = [f"{look.name}: " for look in _class_looks(run, names)] if by_step.ndim == 3 else [""]
    values = by_step.reshape(len(by_step), len(prefixes) * len(features))
    shown = _largest(values)
    labels = distinct(prefixes[column // len(features)] + features[column % len(features)] for column in shown)
    looks = [Look(label, class_colour(index)) for index, label in enumerate(labels)]
    return _parameters(ax, run, values[:, shown], looks, values.shape[1], "weight", "weights")


def _weight_names(run: Run, count: int, names: Names) -> list[str]:
    """A name for each of one output's `count` weights."""
    if hasattr(run, "support_"):
        return [f"row {row}" for row in run.support_]
    if not isinstance(run, Model):
        return feature_labels(count, names)
    weight_names = run.weight_names()
    width = run.n_encoded  # Any further weights are those of association units.
    return feature_labels(width, names, weight_names[:width]) + weight_names[width:]


def bias(
    run: Run,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw the bias through a run, or each class's.

    Parameters
    ----------
    run : fitted model, run of a study, or History
        The run to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    class_names : mapping, optional
        The text to show for each class label.
    feature_names, target_name : optional
        Not shown here, but taken so that one set of names can be passed from picture to picture.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.clusters()
    >>> model = rb.Perceptron.textbook().fit(X, y)
    >>> rb.plot.bias(model).get_title()
    'Bias by epoch'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    by_step = history_of(run).biases
    looks = _class_looks(run, names) if by_step.ndim == 2 else [Look("bias")]
    values = by_step.reshape(len(by_step), len(looks))
    shown = _largest(values)
    ax = _parameters(ax, run, values[:, shown], [looks[column] for column in shown], len(looks), "bias", "biases")
    add_to_caption(ax, "A bias is the score of a row whose features are all 0.")
    return ax


def traces(
    run: Run,
    *,
    ax: Sequence[Axes] | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> list[Axes]:
    """Draw the weights, the bias, and the cost or mistakes side by side, on three axes.

    Parameters
    ----------
    run : fitted model, run of a study, or History
        The run to draw.
    ax : sequence of three Axes, optional
        Where to draw. By default, on a new figure.
    feature_names : sequence of str, optional
        A name for each feature, in place of those that come with the data.
    class_names : mapping, optional
        The text to show for each class label.
    target_name : optional
        Not shown here, but taken so that one set of names can be passed from picture to picture.

    Returns
    -------
    list of matplotlib.axes.Axes
        The three axes, from left to right.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.clusters()
    >>> model = rb.Perceptron.textbook().fit(X, y)
    >>> [ax.get_title() for ax in rb.plot.traces(model)]
    ['Weights by epoch', 'Bias by epoch', 'Mistakes by epoch']
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    measure = cost if history_of(run).mistakes is None else mistakes
    three = shown_figure(11, 3.4).subplots(1, 3) if ax is None else np.ravel(np.array(ax))
    if len(three) != 3:
        raise SettingError(f"traces draws on three axes, but ax holds {len(three)}.")
    return [weights(run, ax=three[0], **names), bias(run, ax=three[1], **names), measure(run, ax=three[2])]


def learning_rates(study: RateStudy, *, ax: Axes | None = None) -> Axes:
    """Draw a cost curve for each rate of a `learning_rate_study`, with its verdict, and state the stable limit.

    Parameters
    ----------
    study : RateStudy
        What `rosenblatt.learning_rate_study` gave.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.line("train")
    >>> study = rb.learning_rate_study(X, y)
    >>> rb.plot.learning_rates(study).get_title()
    'Descent is stable below a rate of ...'
    """
    title = f"Descent is stable below a rate of {safe_rate(study.stable_limit):g}"
    ax = style_axes(ax, "iteration", "mean squared error", title)
    drawn = []
    rates = written_rates([run.learning_rate for run in study])
    for index, run in enumerate(study):
        costs = np.asarray(run.history.costs)
        style = {"color": class_colour(index), "linestyle": _VERDICT_LINES[run.verdict], "marker": ""}
        label = f"{rates[index]}: {run.verdict}"
        drawn.append(_curve(ax, np.arange(len(costs)), costs, label=label, **style))
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.set_xlim(left=0)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    if study.least_squares_cost > 0:
        ax.axhline(study.least_squares_cost, color=MUTED, linewidth=1, zorder=1.5, label="least squares")
    start = max((costs[0] for costs in drawn if len(costs)), default=0)
    if start > 0:
        every = np.concatenate([*drawn, [study.least_squares_cost]])
        ax.set_yscale("log")
        # A diverging curve leaves by the top, or it would flatten all the others.
        lowest = max(every[every > 0].min(), start * 1e-16)
        ax.set_ylim(lowest / 1.5, min(every.max() * 1.5, start * 100))
    add_to_caption(ax, "Each curve is the cost of one run, at its own learning rate.")
    for verdict, fate in _FATES.items():
        if alike := [rate for rate, run in zip(rates, study, strict=True) if run.verdict == verdict]:
            add_to_caption(ax, f"At {listed(alike)} {fate}.")
    return finish(ax, "learning rate")


def _axes(ax: Axes | None, run: Run, ylabel: str, subject: str) -> Axes:
    unit, _ = step_axis(run, np.empty(0))
    ending = ": diverged" if has_diverged(run) else ""
    ax = style_axes(ax, unit, ylabel, f"{subject} by {unit}{ending}")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1, nbins=6)
    return ax


def _curve(ax: Axes, steps: Array, values: Array, **style: Any) -> Array:
    """Draw what can be drawn of the values, and give that back."""
    drawable = np.flatnonzero(np.abs(values) < _LARGEST_DRAWN)
    places = drawable[envelope(values[drawable])]
    plain_style: dict[str, Any] = {"linewidth": 1.8, "marker": "o" if len(places) <= 60 else "", "markersize": 4}
    ax.plot(steps[places], values[places], **plain_style | style)
    return np.asarray(values[places])


def _class_looks(run: Run, names: Names) -> list[Look]:
    return looks_of(getattr(run, "classes_", range(history_of(run).weights.shape[1])), names)


def _largest(values: Floats) -> Array:
    """The few columns that end largest, in their own order."""
    return np.sort(np.argsort(-np.abs(values[-1:]).sum(axis=0), kind="stable")[:_MOST_CURVES])


def _parameters(
    ax: Axes | None, run: Run, values: Floats, looks: list[Look], count: int, noun: str, plural: str
) -> Axes:
    """Draw a curve for each column of `values`, which are some or all of `count` weights or biases."""
    unit, steps = step_axis(run, history_of(run).steps)
    subject = plural if count > 1 else noun
    ax = _axes(ax, run, noun, subject.capitalize())
    for look, curve in zip(looks, values.T, strict=True):
        _curve(ax, steps, curve, color=ALERT if count == 1 and has_diverged(run) else look.colour)
        add_to_legend(ax.lines[-1], look.name if count > 1 else None)
    legend_title = None
    if len(looks) < count:
        subject = f"{len(looks)} of {count:,} {plural} that end largest"
        legend_title = f"largest {len(looks)} of {count:,}"
    add_to_caption(ax, f"The {subject}, at each {unit}.")
    return finish(ax, legend_title)
