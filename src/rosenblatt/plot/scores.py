"""How good a model is, from the scores that `rosenblatt.evaluate` gives, and which columns it leans on."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from rich.cells import cell_len

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.inspection import explain
from rosenblatt.plot.canvas import dress, finish, label_rows, say, whole_numbers
from rosenblatt.plot.marks import draw_points
from rosenblatt.plot.names import Look, Names, distinct, looks_of
from rosenblatt.plot.style import BLUE, INK, MUTED, ORANGE, plain

_FEWEST_SLOTS = 4
_MOST_BARS = 15
_MOST_CLASSES = 40
_LETTERS_ACROSS = 62


def roc(scores: Any, *, ax: Axes | None = None, **names: Unpack[Names]) -> Axes:
    """Draw the ROC curve of two classes: what each threshold finds, against its false alarms."""
    curve = _needed(scores, "curve", "two classes")
    (other, sought) = looks_of(scores.classes, names)
    ax = dress(ax, f"share of class {other.name} wrongly flagged", f"share of class {sought.name} found", "ROC curve")
    _curve(ax, np.append(0, curve.false_positive_rate), np.append(0, curve.recall), f"AUC {scores.auc:.3f}", None)
    return _marks(ax, [0, 1], "left", 1 - scores.recall[0], scores.recall[1])


def precision_recall(scores: Any, *, ax: Axes | None = None, **names: Unpack[Names]) -> Axes:
    """Draw precision against recall for the later of two classes. Where it is rare, this says more than `roc`."""
    curve = _needed(scores, "curve", "two classes")
    sought = looks_of(scores.classes, names)[1].name
    labels = f"recall: share of class {sought} found", "precision: share of flags that are right"
    ax = dress(ax, *labels, "Precision against recall")
    summary = f"average precision {scores.average_precision:.3f}"
    _curve(ax, np.append(0, curve.recall), np.append(curve.precision[0], curve.precision), summary, "pre")
    return _marks(ax, [scores.support[1] / scores.rows] * 2, "right", scores.recall[1], scores.precision[1])


def _curve(ax: Axes, x: Floats, y: Floats, label: str, step: Literal["pre"] | None) -> None:
    ax.fill_between(x, y, step=step, color=BLUE, alpha=0.08, linewidth=0)
    ax.plot(x, y, color=BLUE, linewidth=2.2, label=label, drawstyle="steps-pre" if step else "default")


def _marks(ax: Axes, guessing: list[float], best_side: str, x: float, y: float) -> Axes:
    """The line that guessing gives, and the point of the model's own threshold."""
    ax.plot([0, 1], guessing, "--", color=MUTED, linewidth=1.2, label="guessing")
    say(ax, f"Each point of the curve is one threshold. The nearer it comes to the top {best_side} corner, the better.")
    if np.isfinite([x, y]).all():
        ax.plot(x, y, "o", color=ORANGE, markeredgecolor=INK, markersize=9, label="the model", clip_on=False, zorder=4)
        say(ax, "The dot is where the model's own threshold puts it.")
    ax.set(xlim=(-0.01, 1.01), ylim=(0, 1.02))
    return finish(ax)


def confusion(scores: Any, *, ax: Axes | None = None, **names: Unpack[Names]) -> Axes:
    """Draw the confusion matrix: for each actual class, how many rows were given each class."""
    counts = _needed(scores, "confusion", "up to 200 classes")
    looks = looks_of(scores.classes, names)
    confused = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = sorted(np.argsort(-confused, kind="stable")[:_MOST_CLASSES].tolist(), key=lambda code: looks[code].rank)
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[np.ix_(shown, shown)]
    ax = dress(ax, "predicted class", "actual class", "Confusion matrix")
    edges = np.arange(len(shown) + 1) - 0.5
    shades = LinearSegmentedColormap.from_list("shares", ["#F6F8FA", BLUE])
    ax.pcolormesh(edges, edges, np.sqrt(shares), cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=0.8)
    _label_classes(ax, [looks[code].name for code in shown])
    say(ax, "Each row holds one actual class, so the diagonal has the right answers.")
    say(ax, "Darker cells hold more of their row.")
    say(ax, f"These are the {len(shown)} most confused of {len(looks):,} classes." * (len(shown) < len(looks)))
    size = min(16, 160 / len(shown), 500 / len(shown) / len(f"{counts.max():,}"))
    for (row, column), share in np.ndenumerate(shares if size >= 4.5 else np.empty((0, 0))):
        if (count := counts[shown[row], shown[column]]) or len(shown) <= 4:
            ink = "white" if share > 0.5 else INK
            ax.text(column, row, f"{count:,}", ha="center", va="center", size=size, color=ink)
    return finish(ax)


def _label_classes(ax: Axes, labels: list[str]) -> None:
    """Names that do not fit under their columns get numbers, which the rows' labels explain."""
    fitting = (longest := max(map(cell_len, labels))) * (len(labels) + 1) <= _LETTERS_ACROSS or longest <= 2
    short = labels if fitting else [f"({number})" for number in range(1, len(labels) + 1)]
    label_rows(ax, labels if fitting else [f"{label} {key}" for label, key in zip(labels, short, strict=True)])
    upright = len(labels) > 12 and not fitting
    ax.set_xticks(range(len(labels)), [plain(label) for label in short], rotation=90 * upright)
    ax.tick_params(length=0)
    ax.grid(visible=False)
    ax.spines[:].set_visible(False)


def residuals(scores: Any, *, ax: Axes | None = None, **names: Unpack[Names]) -> Axes:
    """Draw a regression's errors against its predictions. A bend or a funnel is something that the model misses."""
    predicted = _needed(scores, "predicted", "a regression")
    target = names.get("target_name") or "value"
    errors = scores.actual - predicted
    ax = dress(ax, f"predicted {distinct([target])[0]}", "actual minus predicted", "Residuals")
    say(ax, "Each mark is a row. A good model leaves an even band around zero, with no bend and no funnel.")
    draw_points(ax, np.column_stack([predicted, errors]), np.zeros(len(errors), np.int64), [Look("")], 0.6, named=False)
    ax.axhline(0, color=INK, linewidth=1.5)
    if len(errors) >= 60:
        groups = np.array_split(np.argsort(predicted), min(len(errors) // 20, 15))
        trend = np.array([(predicted[rows].mean(), errors[rows].mean()) for rows in groups])
        ax.plot(*trend.T, color=ORANGE, linewidth=2.4, marker="o", markersize=4, label="mean of nearby rows", zorder=3)
    whole_numbers(ax)
    return finish(ax)


def importance(model: Any, X: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the columns that matter most as sorted bars: the mean size of each one's share in `rosenblatt.explain`."""
    return draw_importance(dict(zip(*explain.importance(model, X), strict=True)), ax=ax)


def draw_importance(sizes: Mapping[str, float], *, ax: Axes | None) -> Axes:
    columns = list(sizes)
    values = np.fromiter(sizes.values(), np.float64)
    top = np.argsort(-values, kind="stable")[: min(_MOST_BARS, max(1, np.count_nonzero(values)))]
    ax = dress(ax, "mean size of the column's share of the score", "", "The columns that matter most")
    bars = ax.barh(np.arange(len(top)), values[top], height=0.68, color=BLUE)
    texts = [f"{value:{',.0f' if 999 < value < 1e9 else '.3g'}}" for value in values[top]]
    ax.bar_label(bars, texts, padding=3, size=9)
    label_rows(ax, distinct(columns[place] for place in top))
    ax.set_ylim(max(len(top), _FEWEST_SLOTS) - 0.5, -0.5)
    ax.grid(visible=False, axis="y")
    ax.margins(x=0.14)
    ax.locator_params(axis="x", nbins=4)
    ax.tick_params(axis="y", length=0)
    say(ax, "A bar is how far its column moves a row's score, on average, from that of the mean row.")
    say(ax, f"These are the largest {len(top)} of {len(columns):,}." * (len(top) < len(columns)))
    return finish(ax)


def _needed(scores: Any, field: str, task: str) -> Any:
    if (found := getattr(scores, field, None)) is None:
        raise SettingError(f"This picture needs the scores of {task}, as rosenblatt.evaluate(model, X, y) gives them.")
    return found
