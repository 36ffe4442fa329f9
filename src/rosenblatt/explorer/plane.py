"""Class regions and the weight vector, over the points' plane."""

from collections.abc import Callable, Iterator

import contourpy
import numpy as np
from markupsafe import Markup

from rosenblatt.core.arrays import Floats
from rosenblatt.explorer.charts import Size, SvgAxes, arrow, polyline
from rosenblatt.explorer.markup import tag
from rosenblatt.models.base import Model
from rosenblatt.plot.deciders import margins
from rosenblatt.plot.geometry import Box, boundary_segment, span
from rosenblatt.plot.style import class_colour

_CELLS = 64  # Along each side of the grid on which a model is scored.


def plane_axes(points: Floats, added: Floats, size: Size, across: str, up: str) -> SvgAxes:
    """Axes around the table's points, widened only if an `added` one lies outside them.

    Columns of like spread get one scale, so that circles stay round and right angles stay right.
    """
    box = Box.around(points, 0.15)
    axes = SvgAxes(box, size, across, up)
    stretch = np.abs(axes.scale) / np.abs(axes.scale).min()
    if stretch.max() < 2.2:
        box = Box(*span(box[:2], (stretch[0] - 1) / 2 + 1e-9), *span(box[2:], (stretch[1] - 1) / 2 + 1e-9))
    shown = np.vstack([box.corners(), added])
    left, bottom = shown.min(axis=0)
    right, top = shown.max(axis=0)
    return SvgAxes(Box(left, right, bottom, top), size, across, up)


class ClassRegions:
    """Where a model names each class, traced from its scores on a grid, so that it may be of any shape."""

    def __init__(self, axes: SvgAxes, model: Model, scaler: Callable[[Floats], Floats]) -> None:
        steps = np.linspace(0, 1, _CELLS)
        shares = np.stack(np.meshgrid(steps, steps), axis=-1)
        scores = model.scores(scaler(axes.point(shares.reshape(-1, 2))))
        by_class = margins(scores).astype(np.float64) / (np.abs(scores).max() or 1)
        # Where scores tie, as they do at the start, the place goes to the class that the model would name.
        by_class += np.where(model.choose(scores)[:, np.newaxis] == np.arange(by_class.shape[1]), 1e-12, -1e-12)
        x, y = (shares * axes.extent).transpose(2, 0, 1)
        self._contours = [contourpy.contour_generator(x, y, margin.reshape(x.shape)) for margin in by_class.T]
        self._codes = model.classes_.tolist()
        self._largest_margins = by_class.max(axis=0).clip(min=1e-6)

    def shades(self) -> Iterator[Markup]:
        """Each class's part of the plane, deeper in colour where its margin is large."""
        for code, contours, top in zip(self._codes, self._contours, self._largest_margins, strict=True):
            for level in (0, top / 4, top / 2):
                outline = "".join(
                    polyline(_bends(ring)) + "z"
                    for corners, starts in zip(*contours.filled(level, np.inf), strict=True)
                    for ring in np.split(corners, starts[1:-1])
                )
                yield tag("path", "region", d=outline, fill=class_colour(code))

    def boundaries(self, kind: str) -> Markup:
        # The first class's borders are all some other class's too.
        lines = (np.asarray(line, float) for contours in self._contours[1:] for line in contours.lines(0))
        return tag("path", kind, d="".join(polyline(_bends(line)) for line in lines))


def _bends(line: Floats) -> Floats:
    """A line's ends and the points at which it turns. Even a straight contour has a point in every cell."""
    steps = np.diff(line, axis=0)
    headings = np.arctan2(steps[:, 1], steps[:, 0])
    keep = np.ones(len(line), bool)
    keep[1:-1] = np.abs(np.diff(headings)) > 1e-4
    return line[keep]


def weight_arrows(axes: SvgAxes, before: Floats, after: Floats) -> Iterator[Markup]:
    """The weight vector on the middle of its boundary, pointing to where the sum is positive, and the old one.

    Each holds two weights and a bias, in the units of the axes.
    """
    ends = axes.pixels(boundary_segment(after[:2], after[2], axes.box))
    if len(ends):
        start = ends.mean(axis=0)
        directions = np.array([before[:2], after[:2]]) / axes.scale
        old, new = (direction / (np.hypot(*direction) or 1) for direction in directions)
        x, y = start + 76 * new
        yield arrow("old", start, start + 64 * old)
        yield arrow("new", start, start + 64 * new)
        yield tag("text", "value", "w", x=x, y=y + 4)
