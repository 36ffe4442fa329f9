"""Class regions and the weight vector, over the points' plane."""

from collections.abc import Callable, Iterator
from typing import Any

import contourpy
import numpy as np
from markupsafe import Markup

from rosenblatt.core.arrays import Floats
from rosenblatt.explorer.charts import Axes, Size, arrow, polyline
from rosenblatt.explorer.markup import tag
from rosenblatt.plot.deciders import leads
from rosenblatt.plot.geometry import Box, boundary_segment, span
from rosenblatt.plot.style import class_colour

_CELLS = 64


def plane_axes(points: Floats, added: Floats, size: Size, across: str, up: str) -> Axes:
    """Adding a point moves nothing. Columns of like spread get one scale, so that circles and right angles stay."""
    box = Box.around(points, 0.15)
    axes = Axes(box, size, across, up)
    stretch = np.abs(axes.scale) / np.abs(axes.scale).min()
    if stretch.max() < 2.2:
        box = Box(*span(box[:2], (stretch[0] - 1) / 2 + 1e-9), *span(box[2:], (stretch[1] - 1) / 2 + 1e-9))
    low, high = (extreme(np.vstack([box.corners(), added]), axis=0) for extreme in (np.min, np.max))
    return Axes(Box(low[0], high[0], low[1], high[1]), size, across, up)


class Territory:
    """Where a model names each class, traced from its scores on a grid, so that it may be of any shape."""

    def __init__(self, axes: Axes, model: Any, scaler: Callable[[Floats], Floats]) -> None:
        shares = np.stack(np.meshgrid(*[np.linspace(0, 1, _CELLS)] * 2), axis=-1)
        scores = model.scores(scaler(axes.point(shares.reshape(-1, 2))))
        ahead = leads(scores).astype(np.float64) / (np.abs(scores).max() or 1)
        # Where scores tie, as they do at the start, the place goes to the class that the model would name.
        ahead += np.where(model.choose(scores)[:, np.newaxis] == np.arange(ahead.shape[1]), 1e-12, -1e-12)
        x, y = (shares * axes.extent).transpose(2, 0, 1)
        self._contours = [contourpy.contour_generator(x, y, lead.reshape(x.shape)) for lead in ahead.T]
        self._codes = model.classes_.tolist()
        self._tops = ahead.max(axis=0).clip(min=1e-6)

    def shades(self) -> Iterator[Markup]:
        """Each class's part of the plane, deeper in colour where its lead is large."""
        for code, contours, top in zip(self._codes, self._contours, self._tops, strict=True):
            for level in (0, top / 4, top / 2):
                outline = "".join(
                    polyline(ring) + "z"
                    for corners, starts in zip(*contours.filled(level, np.inf), strict=True)
                    for ring in np.split(corners, starts[1:-1])
                )
                yield tag("path", "region", d=outline, fill=class_colour(code))

    def boundaries(self, kind: str) -> Markup:
        # The first class's borders are all some other class's too.
        return tag("path", kind, d="".join(polyline(line) for each in self._contours[1:] for line in each.lines(0)))


def turning(axes: Axes, before: Floats, after: Floats) -> Iterator[Markup]:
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
