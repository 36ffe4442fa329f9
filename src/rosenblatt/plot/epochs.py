"""How the boundary moved: all epochs in one picture, or one after another in a GIF."""

from __future__ import annotations

import io
import os
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from rosenblatt.errors import SettingError
from rosenblatt.history import History
from rosenblatt.plot.boundaries import draw_rule, draw_view
from rosenblatt.plot.canvas import blank_figure, dress, legend, remark
from rosenblatt.plot.curves import step_axis
from rosenblatt.plot.inputs import Labelled, Names, Rule, has_diverged, history_of, read_labelled, rule_at, rule_of
from rosenblatt.plot.marks import MOST_MARKERS, MOST_NAMED_CLASSES, draw_boundary
from rosenblatt.plot.style import GREEN, INK, class_colour, epoch_colour, plain
from rosenblatt.plot.thinning import evenly, sample
from rosenblatt.plot.views import MOST_REGIONS, leads, view_of
from rosenblatt.system.atomic import atomic_write

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SEGMENTS = 1000
_MOST_SCORED_EPOCHS = 60
_MOST_SCORED_ROWS = 5000


@dataclass(frozen=True)
class Gif:
    """An animated GIF. A notebook plays it."""

    content: bytes = field(repr=False)

    def _repr_html_(self) -> str:
        from base64 import b64encode

        source = b64encode(self.content).decode()
        return f'<img alt="The boundary, epoch by epoch" src="data:image/gif;base64,{source}">'


def evolution(model: Any, X: Any, y: Any, *, ax: Axes | None = None, **names: Unpack[Names]) -> Axes:
    """Lay every epoch's boundary over the rows, later ones darker.

    With more than two features no plane shows them all truly, so this draws how far each class's rows lie
    from the boundary, epoch by epoch.
    """
    table, history = read_labelled(X, y, model, names), history_of(model)
    if table.rows.shape[1] > 2 or len(table.classes) > MOST_REGIONS:
        return _draw_distances(ax, table, history)
    unit, steps = step_axis(history, history.steps)
    kept = rule_of(model)
    view = view_of(table, kept)
    ax = draw_view(ax, table, view, f"The boundary at each {unit}")
    entries = evenly(len(steps), max(2, _MOST_SEGMENTS // len(kept.weights) ** 2))
    rules = [rule_at(history, entry, kept.tie) for entry in entries]
    for entry, rule in zip(entries, rules, strict=True):
        late = (steps[entry] - steps[0]) / (steps[-1] - steps[0]) if len(steps) > 1 else 1
        flat = rule._replace(weights=np.pad(rule.weights, ((0, 0), (0, 2 - table.rows.shape[1]))))
        draw_boundary(ax, flat, color=epoch_colour(late), linewidth=2.2 if late == 1 else 1.1)
    if has_diverged(model):
        remark(ax, "Training diverged.")
    elif not any(rule.weights.any() for rule in rules):
        remark(ax, f"The weights are zero at every {unit}, so there is no boundary.")
    elif view.rule and history.mistakes is not None and not _same(kept, rules[-1]):
        draw_boundary(ax, view.rule, color=GREEN, linestyle="--", label="the model kept")
    if len(steps) > 1:
        _add_epoch_scale(ax, unit, steps[0], steps[-1])
    legend(ax, table.target)
    return ax


def _same(one: Rule, other: Rule) -> bool:
    return np.allclose(one.weights, other.weights, atol=0) and np.allclose(one.biases, other.biases, atol=0)


def _add_epoch_scale(ax: Axes, unit: str, first: int, last: int) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize
    from matplotlib.ticker import MaxNLocator

    shades = LinearSegmentedColormap.from_list("epochs", [epoch_colour(0), epoch_colour(1)])
    scale = ScalarMappable(Normalize(first, last), shades)
    bar = ax.figure.colorbar(scale, ax=ax, label=unit, ticks=MaxNLocator(integer=True), pad=0.02, aspect=35)
    bar.outline.set_visible(False)
    bar.ax.tick_params(labelsize=9)


def _some_rows(table: Labelled, at_most: int) -> Labelled:
    some = sample(len(table.codes), at_most)
    return replace(table, rows=table.rows[some], codes=table.codes[some])


def _draw_distances(ax: Axes | None, table: Labelled, history: History) -> Axes:
    """Each class's median score and the band of its middle 90%, with the weights scaled to a length of 1."""
    table = _some_rows(table, _MOST_SCORED_ROWS)
    entries = evenly(len(history.steps), _MOST_SCORED_EPOCHS)
    unit, steps = step_axis(history, history.steps[entries])
    joint = history.weights.ndim == 3
    distances = []
    for entry in entries:
        rule = rule_at(history, entry, "positive")
        with np.errstate(all="ignore"):
            scores = (table.rows @ rule.weights.T + rule.biases) / (np.linalg.norm(rule.weights) or np.nan)
            distances.append(leads(scores, table.codes) if joint else scores[:, 0])
    ylabel = "lead over the best rival class / |w|" if joint else "distance from the boundary, score / |w|"
    ax = dress(ax, unit, ylabel, f"Each class at each {unit}: median and middle 90%")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    for code in np.unique(table.codes):
        low, middle, high = np.percentile(np.array(distances)[:, table.codes == code], [5, 50, 95], axis=1)
        colour = class_colour(code)
        ax.plot(steps, middle, color=colour, marker=".", label=plain(table.classes[code]))
        ax.fill_between(steps, low, high, color=colour, alpha=0.4 / len(table.classes), linewidth=0)
        if len(steps) == 1:
            ax.vlines(steps, low, high, color=colour, alpha=0.4, linewidth=8)
    ax.axhline(0, color=INK, linewidth=2)
    if len(table.classes) <= MOST_NAMED_CLASSES:
        legend(ax, table.target)
    return ax


def animate(
    model: Any,
    X: Any,
    y: Any,
    path: str | os.PathLike[str] | None = None,
    *,
    fps: float = 3,
    max_frames: int = 50,
    ax: Axes | None = None,
    **names: Unpack[Names],
) -> Gif:
    """Make a GIF of the boundary, a frame an epoch, and write it to `path` if one is given.

    A long run is thinned evenly to `max_frames`, and a large table to a sample. With `ax`, the frames are
    pictures of its whole figure, and the last stays on it.
    """
    from PIL import Image

    if not 0 < fps <= 50 or max_frames < 2:
        raise SettingError("fps must be above 0 and at most 50, and max_frames must be at least 2.")
    table, history = _some_rows(read_labelled(X, y, model, names), MOST_MARKERS), history_of(model)
    if not len(history):
        raise SettingError("The model's history is empty, so there is nothing to animate.")
    ax = ax or blank_figure().add_subplot()
    frames = []
    for entry in evenly(len(history.steps), max_frames):
        ax.clear()
        draw_rule(ax, table, rule_at(history, entry, rule_of(model).tie), _frame_title(history, entry))
        if (key := ax.get_legend()) and len(key.get_texts()) <= 6:
            key.set_loc("upper left")  # The emptiest place would change from frame to frame.
        picture = io.BytesIO()
        ax.figure.figure.savefig(picture, format="tiff", dpi=100)
        frames.append(Image.open(picture).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE))
    gif = io.BytesIO()
    durations = [1000 / fps] * (len(frames) - 1) + [1000 / fps + 1500]
    frames[0].save(gif, format="GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    if path is not None:
        with atomic_write(path) as file:
            file.write(gif.getvalue())
    return Gif(gif.getvalue())


def _frame_title(history: History, entry: int) -> str:
    step = history.steps[entry]
    if history.mistakes is None:
        return f"Iteration {step:,}"
    count = history.mistakes[step]
    return f"After epoch {step + 1:,} of {len(history):,}, which made {count:,} mistake{'s' * int(count != 1)}"
