"""How the boundary moved: all epochs in one picture, or one after another in a GIF."""

import io
import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.ticker import MaxNLocator
from PIL import Image

from rosenblatt.core.atomic import atomic_write
from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import counted
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.models.base import Model
from rosenblatt.plot.boundaries import draw_decisions, draw_view
from rosenblatt.plot.canvas import add_to_caption, add_to_legend, blank_figure, finish, remark, style_axes
from rosenblatt.plot.curves import step_axis
from rosenblatt.plot.deciders import Decider, decider_of, margins
from rosenblatt.plot.inputs import LabelledRows, has_diverged, history_of, read_labelled
from rosenblatt.plot.marks import MOST_MARKERS, MOST_NAMED_CLASSES, draw_boundary, outliner
from rosenblatt.plot.names import Names
from rosenblatt.plot.style import GREEN, INK, epoch_colour
from rosenblatt.plot.thinning import evenly
from rosenblatt.plot.views import has_regions_on_a_plane, view_of

_MOST_LINES = 60  # Straight boundaries in one picture.
_MOST_CURVES = 12  # Curved ones, which cost more to trace and to read.
_MOST_SCORED_ROWS = 5000  # Enough for the percentiles of each class's scores.


@dataclass(frozen=True)
class Gif:
    """An animated GIF, as `animate` returns it. A notebook plays it.

    Parameters
    ----------
    content : bytes
        The bytes of the GIF file.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.clusters()
    >>> rb.plot.animate(rb.Perceptron.textbook().fit(X, y), X, y).content[:3]
    b'GIF'
    """

    content: bytes = field(repr=False)

    def _repr_html_(self) -> str:
        source = b64encode(self.content).decode()
        return f'<img alt="The boundary, epoch by epoch" src="data:image/gif;base64,{source}">'


def evolution(
    model: Model,
    X: Any,
    y: Any,
    *,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Axes:
    """Lay every epoch's boundary over the rows, later ones darker. A long run is thinned evenly.

    With more than two features no plane shows them all truly, so this draws how far each class's rows lie
    from the boundary, epoch by epoch.

    Parameters
    ----------
    model : fitted model
        One of Rosenblatt's models.
    X : array, sparse matrix or data frame
        The rows, in any form that the model takes.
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
    >>> model = rb.Perceptron.textbook().fit(X, y)
    >>> rb.plot.evolution(model, X, y).get_title()
    'The boundary at each epoch'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    history_of(model)  # Refuse a model that has none before the rows are read.
    table = read_labelled(X, y, model, names)
    if has_regions_on_a_plane(table):
        return _draw_boundaries(ax, model, table)
    return _draw_distances(ax, model, table)


def _draw_boundaries(ax: Axes | None, model: Model, table: LabelledRows) -> Axes:
    """Draw the running boundary at each epoch over the rows."""
    history = history_of(model)
    unit, steps = step_axis(model, history.steps)
    entries = evenly(len(steps), _MOST_LINES if model.is_linear and model.n_outputs <= 3 else _MOST_CURVES)
    which = f"each {unit}" if len(entries) == len(history) else f"{len(entries):,} of {counted(len(history), unit)}"
    ax = draw_view(ax, table, view_of(table, None), f"The boundary at {which}")
    add_to_caption(ax, f"The grey lines are the running boundary at {which}, later ones darker.")

    def draw(decider: Decider, **style: Any) -> int:
        border = view_of(table.take(np.arange(1)), decider).border
        assert border is not None
        return len(draw_boundary(ax, outliner(border, steps=100), **style).get_xydata())  # type: ignore[arg-type]

    drawn = 0
    for entry in entries:
        late = (steps[entry] - steps[0]) / (steps[-1] - steps[0]) if len(steps) > 1 else 1
        drawn += draw(decider_of(model, table, entry), color=epoch_colour(late), linewidth=2.2 if late == 1 else 1.1)
    if has_diverged(model):
        remark(ax, "Training diverged.")
    elif not history.weights.any():
        remark(ax, f"The weights are zero at every {unit}, so there is no boundary.")
    elif model.learns_from_mistakes and _keeps_another(model, table):
        draw(decider_of(model, table), color=GREEN, linestyle="--", linewidth=2.4, label="the model kept")
        add_to_caption(ax, "The dashed line is the model that training kept.")
    elif not drawn:
        remark(ax, f"At every {unit}, the boundary lies outside the picture.")
    if len(steps) > 1:
        _add_epoch_scale(ax, unit, steps[0], steps[-1])
    return finish(ax, table.target)


def _keeps_another(model: Model, table: LabelledRows) -> bool:
    """Whether the model is other than its last running weights, as an average, a vote or a threshold makes it."""
    rows = table.rows[:100]
    return not np.allclose(decider_of(model, table).scores(rows), decider_of(model, table, -1).scores(rows), atol=0)


def _add_epoch_scale(ax: Axes, unit: str, first: int, last: int) -> None:
    shades = LinearSegmentedColormap.from_list("epochs", [epoch_colour(0), epoch_colour(1)])
    scale = ScalarMappable(Normalize(first, last), shades)
    bar = ax.figure.colorbar(scale, ax=ax, label=unit, ticks=MaxNLocator(integer=True), pad=0.02, aspect=35)
    bar.outline.set_visible(False)
    bar.ax.tick_params(labelsize=9)


def _draw_distances(ax: Axes | None, model: Model, table: LabelledRows) -> Axes:
    """Each class's median score and the band of its middle 90%, in units that do not grow with the weights."""
    table = table.take(sampled_rows(len(table.codes), _MOST_SCORED_ROWS))
    history = history_of(model)
    entries = evenly(len(history.steps), _MOST_LINES if model.is_linear else _MOST_CURVES)
    unit, steps = step_axis(model, history.steps[entries])
    distances = np.empty((len(entries), len(table.codes)))
    for step, entry in enumerate(entries):
        with np.errstate(all="ignore"):
            scores = decider_of(model, table, entry).scores(table.rows)
            if model.n_outputs > 1:
                distances[step] = margins(scores)[np.arange(len(scores)), table.codes]
            else:
                distances[step] = scores[:, 0]
            distances[step] /= np.abs(distances[step]).mean()
    measure = "margin over the best rival class" if model.n_outputs > 1 else "score"
    ax = style_axes(ax, unit, f"{measure}, over its mean size", f"How the classes part, {unit} by {unit}")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    for code in sorted(np.unique(table.codes), key=lambda code: table.looks[code].rank):
        low, middle, high = np.percentile(distances[:, table.codes == code], [5, 50, 95], axis=1)
        look = table.looks[code]
        (line,) = ax.plot(steps, middle, color=look.colour, marker=look.marker, markersize=5)
        add_to_legend(line, look.name if len(table.looks) <= MOST_NAMED_CLASSES else None)
        ax.fill_between(steps, low, high, color=look.colour, alpha=0.4 / len(table.looks), linewidth=0)
        if len(steps) == 1:
            ax.vlines(steps, low, high, color=look.colour, alpha=0.4, linewidth=8)
    ax.axhline(0, color=INK, linewidth=2)
    add_to_caption(
        ax, f"Each line is a class's median {measure} at that {unit}, and its band holds the middle 90% of its rows."
    )
    add_to_caption(
        ax, "Rows below the black line are mistakes." if model.n_outputs > 1 else "The black line is the boundary."
    )
    return finish(ax, table.target)


def animate(
    model: Model,
    X: Any,
    y: Any,
    path: str | os.PathLike[str] | None = None,
    *,
    fps: float = 3,
    max_frames: int = 50,
    ax: Axes | None = None,
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    class_names: Mapping[Any, str] | None = None,
) -> Gif:
    """Make a GIF of the boundary, a frame an epoch, and write it to `path` if one is given.

    A long run is thinned evenly to `max_frames`, and a large table to a sample. With `ax`, the frames are
    pictures of its whole figure, and the last stays on it.

    Parameters
    ----------
    model : fitted model
        One of Rosenblatt's models.
    X : array, sparse matrix or data frame
        The rows, in any form that the model takes.
    y : array or series
        Each row's class.
    path : str or path, optional
        The file to write.
    fps : float, default 3
        Frames a second, above 0 and at most 50.
    max_frames : int, default 50
        The most frames to draw, at least 2.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a figure that is not shown.
    feature_names : sequence of str, optional
        A name for each feature, in place of those that come with the data.
    target_name : str, optional
        The target's name, in place of the one that comes with the data.
    class_names : mapping, optional
        The text to show for each class label.

    Returns
    -------
    Gif
        The animation, which a notebook plays. `content` holds its bytes.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.clusters()
    >>> model = rb.Perceptron.textbook().fit(X, y)
    >>> rb.plot.animate(model, X, y, max_frames=2).content[:3]
    b'GIF'
    """
    names = Names(feature_names=feature_names, target_name=target_name, class_names=class_names)
    if not 0 < fps <= 50 or max_frames < 2:
        raise SettingError("fps must be above 0 and at most 50, and max_frames must be at least 2.")
    history = history_of(model)
    table = read_labelled(X, y, model, names)
    table = table.take(sampled_rows(len(table.codes), MOST_MARKERS))
    if not len(history):
        raise SettingError("The model's history is empty, so there is nothing to animate.")
    ax = ax or blank_figure().add_subplot()
    frames = []
    for entry in evenly(len(history.steps), max_frames):
        ax.clear()
        draw_decisions(ax, table, decider_of(model, table, entry), _frame_title(model, entry))
        legend = finish(ax, table.target).get_legend()
        if legend and legend.get_frame_on():
            legend.set_loc("upper left")  # The emptiest place would change from frame to frame.
        picture = io.BytesIO()
        ax.figure.figure.savefig(picture, format="tiff", dpi=100)
        frames.append(Image.open(picture).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE))
    gif = io.BytesIO()
    durations = [1000 / fps] * len(frames)  # Milliseconds.
    durations[-1] += 1500  # A pause before it starts again.
    frames[0].save(gif, format="GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    if path is not None:
        with atomic_write(path) as file:
            file.write(gif.getvalue())
    return Gif(gif.getvalue())


def _frame_title(model: Model, entry: int) -> str:
    history = history_of(model)
    step = history.steps[entry]
    if history.mistakes is None:
        return f"{step_axis(model, step)[0].capitalize()} {step:,}"
    count = history.mistakes[step]
    return f"After epoch {step + 1:,} of {len(history):,}, which made {counted(count, 'mistake')}"
