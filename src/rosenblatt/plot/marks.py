"""What goes on a plane: points, boundaries and class regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.plot.geometry import Box, borders, class_regions
from rosenblatt.plot.inputs import Rule
from rosenblatt.plot.style import INK, class_colour, class_marker, plain
from rosenblatt.plot.thinning import sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_MARKERS = 20_000
MOST_NAMED_CLASSES = 20
_CELLS = 200, 280


def draw_points(ax: Axes, points: Floats, codes: Array, labels: Sequence[str], opacity: float = 0.85) -> None:
    """A marker a row, by class. Past `MOST_MARKERS` rows, a density image of all and markers for a sample."""
    size = float(np.clip(600 / np.sqrt(len(points)), 4, 70)) * 0.6 + 2
    if len(points) > MOST_MARKERS:
        _draw_density(ax, points, codes, len(labels), opacity)
        some = sample(len(points), 1000)
        points, codes, size = points[some], codes[some], 1
    style: dict[str, Any] = {"s": size, "alpha": opacity, "rasterized": len(points) > 2000}
    style |= {"edgecolors": "white", "linewidths": 0.5 if size > 12 else 0}
    if len(labels) > MOST_NAMED_CLASSES:
        ax.scatter(*points.T, color=_colours(len(labels))[codes], **style)
        return
    for code, label in enumerate(labels):
        own = points[codes == code]
        # A rare class goes on top, where it can be seen.
        order = 2 - len(own) / len(points) / 2
        ax.scatter(
            *own.T, color=class_colour(code), marker=class_marker(code), label=plain(label), zorder=order, **style
        )


def _colours(count: int) -> Floats:
    from matplotlib.colors import to_rgba_array

    return to_rgba_array([class_colour(code) for code in range(count)])


def _draw_density(ax: Axes, points: Floats, codes: Array, class_count: int, opacity: float) -> None:
    """A cell has the colour of a random one of its rows, and is stronger the more rows it holds."""
    box, (height, width) = Box.around(points, padding=0.05), _CELLS
    columns = ((points[:, 0] - box.left) / (box.right - box.left) * width).astype(np.int64)
    lines = ((points[:, 1] - box.bottom) / (box.top - box.bottom) * height).astype(np.int64)
    cells = lines.clip(max=height - 1) * width + columns.clip(max=width - 1)
    order = np.random.default_rng(0).permutation(len(cells))
    owners = np.zeros(height * width, dtype=np.int64)
    owners[cells[order]] = codes[order]
    weight = np.log1p(np.bincount(cells, minlength=height * width))
    image = _colours(class_count)[owners]
    image[:, 3] = np.where(weight > 0, 0.3 + 0.7 * weight / weight.max(), 0) * opacity
    edges = np.linspace(box.left, box.right, width + 1), np.linspace(box.bottom, box.top, height + 1)
    ax.pcolormesh(*edges, image.reshape(height, width, 4), rasterized=True, zorder=1)


def draw_boundary(ax: Axes, rule: Rule, **style: Any) -> None:
    """The line between the classes, from edge to edge of the axes."""
    from matplotlib.lines import Line2D

    line = Line2D([], [], color=INK, linewidth=2, zorder=3, solid_capstyle="butt")
    line.set(**style)
    ax.add_artist(line)

    def clip(box: Box) -> None:
        gap = np.full((1, 2), np.nan)
        parts = [part for ends in borders(rule.weights, rule.biases, box) for part in (gap, _traced(ends))]
        line.set_data(*np.vstack([gap[:0], *parts[1:]]).T)

    _follow_limits(ax, clip)


def draw_regions(ax: Axes, rule: Rule) -> None:
    """Tint the part of the axes in which each class is predicted."""
    from matplotlib.patches import Polygon

    patches = [
        Polygon(np.empty((0, 2)), facecolor=class_colour(code), alpha=0.12, linewidth=0, zorder=0.6)
        for code in range(max(2, len(rule.weights)))
    ]
    for patch in patches:
        ax.add_artist(patch)

    def clip(box: Box) -> None:
        for patch, corners in zip(patches, class_regions(rule.weights, rule.biases, box, rule.tie), strict=True):
            patch.set_xy(_traced(np.vstack([corners, corners[:1]])))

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
