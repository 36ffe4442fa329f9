"""What goes on a plane: points, boundaries and class regions."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.plot.canvas import add_to_caption, add_to_legend
from rosenblatt.plot.deciders import LinearDecision
from rosenblatt.plot.geometry import Box, Outlines, borders, class_regions, trace
from rosenblatt.plot.names import Look
from rosenblatt.plot.style import INK

Border = LinearDecision | Callable[[Floats], Array]
"""What parts the classes on a plane: weights, or else a function from points to class numbers."""

MOST_MARKERS = 20_000
MOST_NAMED_CLASSES = 40
_ENLARGED = {"o": 1, "s": 0.85, "D": 0.75, "*": 2.4}  # So that all the shapes have about the same ink.
_DENSITY_CELLS = 200, 280  # The height and width of the density image.


def draw_points(
    ax: Axes, points: Floats, codes: Array, looks: Sequence[Look], opacity: float = 0.85, *, named: bool = True
) -> None:
    """A marker a row, by class. Past `MOST_MARKERS` rows, a density image of all and markers for a sample."""
    size = float(np.clip(460 / np.sqrt(len(points) or 1), 5, 130))
    if len(points) > MOST_MARKERS:
        _draw_density(ax, points, codes, looks, opacity)
        some = sampled_rows(len(points), 1000)
        points = points[some]
        codes = codes[some]
        size = 1
        add_to_caption(ax, "Where the rows are denser, the colour is stronger.")
    style: dict[str, Any] = {"alpha": opacity, "rasterized": len(points) > 2000}
    style["linewidths"] = 0.45 if size > 10 else 0
    rims = _colours(looks) * [0.65, 0.65, 0.65, 1]  # A darker rim lifts a marker off its own class's tint.
    if len(looks) > MOST_NAMED_CLASSES:
        style |= {"s": size, "edgecolors": rims[codes]}
        ax.scatter(*points.T, color=_colours(looks)[codes], **style)
        return
    for code, look in sorted(enumerate(looks), key=lambda pair: pair[1].rank):
        members = points[codes == code]
        # A rare class goes on top, where it can be table.
        order = 2 - len(members) / max(len(points), 1) / 2
        style |= {"s": size * _ENLARGED.get(look.marker, 1.3), "edgecolors": [rims[code]]}
        marks = ax.scatter(*members.T, color=look.colour, marker=look.marker, zorder=order, **style)
        add_to_legend(marks, look.name if named else None)


def _colours(looks: Sequence[Look]) -> Floats:
    return to_rgba_array([look.colour for look in looks])


def _draw_density(ax: Axes, points: Floats, codes: Array, looks: Sequence[Look], opacity: float) -> None:
    """A cell has the colour of a random one of its rows, and is stronger the more rows it holds."""
    box = Box.around(points, padding=0.05)
    height, width = _DENSITY_CELLS
    columns = ((points[:, 0] - box.left) / (box.right - box.left) * width).astype(np.int64)
    lines = ((points[:, 1] - box.bottom) / (box.top - box.bottom) * height).astype(np.int64)
    cells = lines.clip(max=height - 1) * width + columns.clip(max=width - 1)
    order = np.random.default_rng(0).permutation(len(cells))
    owners = np.zeros(height * width, dtype=np.int64)
    owners[cells[order]] = codes[order]
    weight = np.log1p(np.bincount(cells, minlength=height * width))
    image = _colours(looks)[owners]
    image[:, 3] = np.where(weight > 0, 0.3 + 0.7 * weight / weight.max(), 0) * opacity
    edges = np.linspace(box.left, box.right, width + 1), np.linspace(box.bottom, box.top, height + 1)
    ax.pcolormesh(*edges, image.reshape(height, width, 4), rasterized=True, zorder=1)


def outliner(border: Border, steps: int = 160) -> Callable[[Box], Outlines]:
    """From a box to the boundaries and regions in it. It remembers the last, which several marks ask for."""

    @lru_cache(maxsize=1)
    def outlines(box: Box) -> Outlines:
        if not isinstance(border, LinearDecision):
            return trace(border, box, steps)
        regions = enumerate(class_regions(border.weights, border.biases, box, border.tie))
        loops = {code: [_traced(np.vstack([corners, corners[:1]]))] for code, corners in regions if len(corners)}
        return Outlines([_traced(ends) for ends in borders(border.weights, border.biases, box)], loops)

    return outlines


def draw_boundary(ax: Axes, outlines: Callable[[Box], Outlines], **style: Any) -> Line2D:
    """The line between the classes, from edge to edge of the axes."""
    line = Line2D([], [], color=INK, linewidth=2, zorder=3, solid_capstyle="butt")
    line.set(**style)
    ax.add_artist(line)

    def clip(box: Box) -> None:
        gap = np.full((1, 2), np.nan)
        parts = [part for points in outlines(box).lines for part in (gap, points)]
        line.set_data(*np.vstack([gap[:0], *parts[1:]]).T)

    _follow_limits(ax, clip)
    return line


def draw_regions(ax: Axes, outlines: Callable[[Box], Outlines], looks: Sequence[Look]) -> None:
    """Tint the part of the axes in which each class is predicted."""
    nothing = Path(np.empty((0, 2)))
    patches = [PathPatch(nothing, facecolor=look.colour, alpha=0.13, linewidth=0, zorder=0.6) for look in looks]
    for patch in patches:
        ax.add_artist(patch)

    def clip(box: Box) -> None:
        for code, patch in enumerate(patches):
            loops = [Path(loop, closed=True) for loop in outlines(box).regions.get(code, [])]
            patch.set_path(Path.make_compound_path(*loops) if loops else nothing)

    _follow_limits(ax, clip)


def _traced(corners: Floats) -> Floats:
    """Many points along a path, so that it bends as it should if the user makes an axis logarithmic."""
    return np.linspace(corners[:-1], corners[1:], 128, axis=1).reshape(-1, 2)


def _follow_limits(ax: Axes, clip: Callable[[Box], None]) -> None:
    """Clip now, and again whenever the user zooms or a shared axis moves."""

    def update(_: object = None) -> None:
        clip(Box(*ax.get_xbound(), *ax.get_ybound()))

    update()
    for event in ("xlim_changed", "ylim_changed"):
        ax.callbacks.connect(event, update)
