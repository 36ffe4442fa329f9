"""How good a model is, from the scores that `rosenblatt.evaluate` gives, and which columns it leans on."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from rich.cells import cell_len

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.core.errors import SettingError
from rosenblatt.inspection import explain
from rosenblatt.model_selection.metrics import ClassScores, Scores, ValueScores
from rosenblatt.models.base import Model
from rosenblatt.plot.canvas import add_to_caption, finish, inches, label_rows, style_axes, whole_numbers
from rosenblatt.plot.marks import draw_points
from rosenblatt.plot.names import Look, Names, distinct, looks_of
from rosenblatt.plot.style import BLUE, INK, MUTED, ORANGE, plain

_FEWEST_SLOTS = 4  # Room for this many bars, so that one or two are not huge.
_MOST_BARS = 15
_MOST_CLASSES = 40  # In a confusion matrix.
_LETTERS_ACROSS = 62  # What fits under a confusion matrix.
_SMALLEST_COUNT = 5  # Points. Smaller numbers could not be read.
_LETTER_WIDTH = 0.64  # Of a digit, as a share of the font's size.


def roc(
    scores: Scores,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw the ROC curve of two classes: what each threshold finds, against its false alarms.

    Parameters
    ----------
    scores : Scores
        What `rosenblatt.evaluate` gave for two classes.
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
    >>> scores = rb.evaluate(rb.LogisticNeuron(), *rb.datasets.moons())
    >>> rb.plot.roc(scores).get_title()
    'ROC curve'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    if not isinstance(scores, ClassScores) or scores.curve is None or scores.positive_place is None:
        raise _needs_scores_of("two classes")
    curve = scores.curve
    place = scores.positive_place
    looks = looks_of(scores.classes, names)
    sought = looks[place]
    other = looks[1 - place]
    ax = style_axes(
        ax, f"share of class {other.name} wrongly flagged", f"share of class {sought.name} found", "ROC curve"
    )
    _curve(ax, np.append(0, curve.false_positive_rate), np.append(0, curve.recall), f"AUC {scores.auc:.3f}", None)
    return _marks(ax, [0, 1], "left", 1 - scores.recall[1 - place], scores.recall[place])


def precision_recall(
    scores: Scores,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw precision against recall for the positive class. Where it is rare, this says more than `roc`.

    Parameters
    ----------
    scores : Scores
        What `rosenblatt.evaluate` gave for two classes.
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
    >>> scores = rb.evaluate(rb.LogisticNeuron(), *rb.datasets.moons())
    >>> rb.plot.precision_recall(scores).get_title()
    'Precision against recall'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    if not isinstance(scores, ClassScores) or scores.curve is None or scores.positive_place is None:
        raise _needs_scores_of("two classes")
    curve = scores.curve
    place = scores.positive_place
    sought = looks_of(scores.classes, names)[place].name
    xlabel = f"recall: share of class {sought} found"
    ax = style_axes(ax, xlabel, "precision: share of flags that are right", "Precision against recall")
    summary = f"average precision {scores.average_precision:.3f}"
    _curve(ax, np.append(0, curve.recall), np.append(curve.precision[0], curve.precision), summary, "pre")
    return _marks(ax, [scores.baseline.average_precision] * 2, "right", scores.recall[place], scores.precision[place])


def _curve(ax: Axes, x: Floats, y: Floats, label: str, step: Literal["pre"] | None) -> None:
    ax.fill_between(x, y, step=step, color=BLUE, alpha=0.08, linewidth=0)
    ax.plot(x, y, color=BLUE, linewidth=2.2, label=label, drawstyle="steps-pre" if step else "default")


def _marks(ax: Axes, guessing: list[float], best_side: str, x: float, y: float) -> Axes:
    """The line that guessing gives, and the point of the model's own threshold."""
    ax.plot([0, 1], guessing, "--", color=MUTED, linewidth=1.2, label="guessing")
    add_to_caption(
        ax, f"Each point of the curve is one threshold. The nearer it comes to the top {best_side} corner, the better."
    )
    if np.isfinite([x, y]).all():
        ax.plot(x, y, "o", color=ORANGE, markeredgecolor=INK, markersize=9, label="the model", clip_on=False, zorder=4)
        add_to_caption(ax, "The dot is where the model's own threshold puts it.")
    ax.set(xlim=(-0.01, 1.01), ylim=(0, 1.02))
    return finish(ax)


def confusion(
    scores: Scores,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw the confusion matrix: for each actual class, how many rows were given each class.

    Parameters
    ----------
    scores : Scores
        What `rosenblatt.evaluate` gave for a classifier of up to 200 classes.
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
    >>> scores = rb.evaluate(rb.LogisticNeuron(), *rb.datasets.moons())
    >>> rb.plot.confusion(scores, class_names={0: "upper", 1: "lower"}).get_title()
    'Confusion matrix'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    if not isinstance(scores, ClassScores) or scores.confusion is None:
        raise _needs_scores_of("up to 200 classes")
    counts = scores.confusion
    looks = looks_of(scores.classes, names)
    confused = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = sorted(np.argsort(-confused, kind="stable")[:_MOST_CLASSES].tolist(), key=lambda code: looks[code].rank)
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[np.ix_(shown, shown)]
    ax = style_axes(ax, "predicted class", "actual class", "Confusion matrix")
    edges = np.arange(len(shown) + 1) - 0.5
    shades = LinearSegmentedColormap.from_list("shares", ["#F6F8FA", BLUE])
    ax.pcolormesh(edges, edges, np.sqrt(shares), cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=0.8)
    _label_classes(ax, [looks[code].name for code in shown])
    add_to_caption(ax, "Each row holds one actual class, so the diagonal has the right answers.")
    add_to_caption(ax, "Darker cells hold more of their row.")
    if len(shown) < len(looks):
        add_to_caption(ax, f"These are the {len(shown)} most confused of {len(looks):,} classes.")
    _write_counts(finish(ax), counts[np.ix_(shown, shown)], shares)
    return ax


def _write_counts(ax: Axes, counts: Integers, shares: Floats) -> None:
    """Write each count as large as its cell allows, and keep the columns' labels apart."""
    layout = ax.figure.figure.get_layout_engine()
    if layout is not None:  # The cells get what room the rows' labels leave.
        layout.execute(ax.figure.figure)
    width, height = np.array(inches(ax)) * 72 / len(counts) * 0.9
    widest_label = max(cell_len(label.get_text()) for label in ax.get_xticklabels())
    if width < 9.5 * _LETTER_WIDTH * widest_label:
        ax.tick_params(axis="x", labelrotation=90, labelsize=min(9.5, width))
    size = min(16, height * 0.8, width / _LETTER_WIDTH / len(f"{counts.max():,}"))
    if size < _SMALLEST_COUNT:
        add_to_caption(ax, "The cells are too small for their counts.")
        return
    for (row, column), count in np.ndenumerate(counts):
        if count or len(counts) <= 4:
            ink = "white" if shares[row, column] > 0.5 else INK
            ax.text(column, row, f"{count:,}", ha="center", va="center", size=size, color=ink, in_layout=False)


def _label_classes(ax: Axes, labels: list[str]) -> None:
    """Names that do not fit under their columns get numbers, which the rows' labels explain."""
    longest = max(map(cell_len, labels))
    fitting = longest * (len(labels) + 1) <= _LETTERS_ACROSS or longest <= 2
    short = labels if fitting else [f"({number})" for number in range(1, len(labels) + 1)]
    label_rows(ax, labels if fitting else [f"{label} {key}" for label, key in zip(labels, short, strict=True)])
    ax.set_xticks(range(len(labels)), [plain(label) for label in short])
    ax.tick_params(length=0)
    ax.grid(visible=False)
    ax.spines[:].set_visible(False)


def residuals(
    scores: Scores,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw a regression's errors against its predictions. A bend or a funnel is something that the model misses.

    Parameters
    ----------
    scores : Scores
        What `rosenblatt.evaluate` gave for a regressor.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    target_name : str, optional
        The target's name, in place of the one that comes with the data.
    feature_names, class_names : optional
        Not shown here, but taken so that one set of names can be passed from picture to picture.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.line("train")
    >>> scores = rb.evaluate(rb.LinearNeuron(), X, y)
    >>> rb.plot.residuals(scores).get_title()
    'Residuals'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    if not isinstance(scores, ValueScores) or scores.predicted is None:
        raise _needs_scores_of("a regression")
    predicted = scores.predicted
    target = names.get("target_name") or "value"
    errors = scores.actual - predicted
    ax = style_axes(ax, f"predicted {distinct([target])[0]}", "actual minus predicted", "Residuals")
    add_to_caption(ax, "Each mark is a row. A good model leaves an even band around zero, with no bend and no funnel.")
    draw_points(ax, np.column_stack([predicted, errors]), np.zeros(len(errors), np.int64), [Look("")], 0.6, named=False)
    ax.axhline(0, color=INK, linewidth=1.5)
    if len(errors) >= 60:
        groups = np.array_split(np.argsort(predicted), min(len(errors) // 20, 15))
        trend = np.array([(predicted[rows].mean(), errors[rows].mean()) for rows in groups])
        ax.plot(*trend.T, color=ORANGE, linewidth=2.4, marker="o", markersize=4, label="mean of nearby rows", zorder=3)
    whole_numbers(ax)
    return finish(ax)


def importance(model: Model, X: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the columns that matter most as sorted bars: the mean size of each one's share in `rosenblatt.explain`.

    Parameters
    ----------
    model : fitted model
        One of Rosenblatt's models.
    X : array, sparse matrix or data frame
        The rows, in any form that the model takes.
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
    >>> rb.plot.importance(model, X).get_title()
    'The columns that matter most'
    """
    return draw_importance(dict(zip(*explain.importance(model, X), strict=True)), ax=ax)


def draw_importance(sizes: Mapping[str, float], *, ax: Axes | None) -> Axes:
    """Draw the largest of the columns' `sizes` as bars."""
    columns = list(sizes)
    values = np.fromiter(sizes.values(), np.float64)
    top = np.argsort(-values, kind="stable")[: min(_MOST_BARS, max(1, np.count_nonzero(values)))]
    ax = style_axes(ax, "mean size of the column's share of the score", "", "The columns that matter most")
    bars = ax.barh(np.arange(len(top)), values[top], height=0.68, color=BLUE)
    texts = [f"{value:,.0f}" if 999 < value < 1e9 else f"{value:.3g}" for value in values[top]]
    ax.bar_label(bars, texts, padding=3, size=9, color=INK)
    label_rows(ax, distinct(columns[place] for place in top))
    ax.set_ylim(max(len(top), _FEWEST_SLOTS) - 0.5, -0.5)
    ax.grid(visible=False, axis="y")
    ax.margins(x=0.14)
    ax.locator_params(axis="x", nbins=4)
    ax.tick_params(axis="y", length=0)
    add_to_caption(ax, "A bar is how far its column moves a row's score, on average, from that of the mean row.")
    if len(top) < len(columns):
        add_to_caption(ax, f"These are the largest {len(top)} of {len(columns):,}.")
    return finish(ax)


def _needs_scores_of(task: str) -> SettingError:
    return SettingError(f"This picture needs the scores of {task}, as rosenblatt.evaluate(model, X, y) gives them.")
