"""Axes and marks, as SVG in the pixels of the space that the page has for them."""

import math
from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
from markupsafe import Markup

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.explorer.markup import number, short, tag
from rosenblatt.plot.geometry import Box, span
from rosenblatt.plot.style import class_colour, class_marker
from rosenblatt.plot.thinning import envelope

Size = tuple[float, float]

_LETTER = 6.2  # A letter's width in pixels, at the size of the ticks.
_POINTS_A_TURN = 100  # The classes take turns to draw about this many points in all.
# An SVG outline for each of Matplotlib's marker codes in `plot.style`.
_SHAPES = {
    "o": "m-4,0a4,4 0 1,0 8,0a4,4 0 1,0-8,0z",
    "^": "m0-5l5,9h-10z",
    "s": "m-4-4h8v8h-8z",
    "D": "m0-5l5,5-5,5-5-5z",
    "v": "m0,5l5-9h-10z",
    "P": "m-2-5h4v3h3v4h-3v3h-4v-3h-3v-4h3z",
    "X": "m0-2l3-3 2,2-3,3 3,3-2,2-3-3-3,3-2-2 3-3-3-3 2-2z",
    "*": "m0-6l1.8,4h4.2l-3.2,3 1.2,4.5-4-2.5-4,2.5 1.2-4.5-3.2-3h4.2z",
    "<": "m-5,0l9-5v10z",
    ">": "m5,0l-9-5v10z",
    "p": "m0-5l5,3.6-2,5.8h-6l-2-5.8z",
}


class SvgAxes:
    """A chart's frame, and the mapping from data to pixels. With `log`, the box's bottom and top are powers of ten."""

    def __init__(self, box: Box, size: Size, across: str = "", up: str = "", *, log: bool = False) -> None:
        self.box = box
        self.size = size
        self._x_name = across
        self._y_name = up
        self._y_ticks = _ticks(box.bottom, box.top, size[1] / 45)
        if log:
            powers = [value for value in self._y_ticks if value % 1 == 0]
            shown = powers if len(powers) > 1 else list(self._y_ticks)
            self._y_ticks = {value: number(10.0**value, 2) for value in shown}
        # The margins, in pixels, hold the ticks and any names.
        left = 8 + _LETTER * max(map(len, self._y_ticks.values()), default=1)
        if up:
            left += 16
        vertical = 36 if across else 21
        self.corner = np.array([left, 4.0])
        self.extent = np.maximum([size[0] - left - 8, size[1] - vertical], 10)
        self.scale = self.extent / [box.right - box.left, box.bottom - box.top]
        """Pixels to a unit. The second is negative, since pixels count downward."""

    def pixels(self, points: Any) -> Floats:
        """Places in the frame. Far ones are pulled in, as a browser draws nothing to a point out of its range."""
        return np.asarray(np.clip(np.subtract(points, [self.box.left, self.box.top]) * self.scale, -1e6, 1e6))

    def point(self, shares: Any) -> Floats:
        """The point at these shares of the frame's width and height."""
        return np.asarray(np.multiply(shares, self.extent) / self.scale + [self.box.left, self.box.top])

    def path(self, kind: str, lines: Iterable[Any], **attributes: Any) -> Markup:
        return tag("path", kind, d="".join(polyline(self.pixels(line)) for line in lines), **attributes)

    def rings(self, kind: str, points: Floats, radius: int) -> list[Markup]:
        return [tag("circle", kind, cx=x, cy=y, r=radius) for x, y in self.pixels(points)]

    def layer(self, *marks: str | Iterable[str]) -> Markup:
        """Marks, cut off at the frame."""
        x, y = self.corner
        width, height = self.extent
        return self._svg(tag("svg", "", *marks, x=x, y=y, width=width, height=height))

    def frame(self, *, whole: bool = False) -> Markup:
        """The grid, the ticks and the names. `whole` keeps the ticks across to whole numbers."""
        x, y = self.corner
        width, height = self.extent
        x_ticks = _ticks(self.box.left, self.box.right, width / 75)
        longest = max(map(len, x_ticks.values()), default=0)
        if longest * _LETTER * len(x_ticks) > 0.8 * width:
            x_ticks = dict(list(x_ticks.items())[::2])
        if whole:
            x_ticks = {value: text for value, text in x_ticks.items() if value % 1 == 0}
        marks = [tag("rect", "frame", x=x, y=y, width=width, height=height)]
        for value, text in x_ticks.items():
            at = x + self.pixels([value, 0])[0]
            marks.append(tag("path", "grid", d=f"M{at:.1f},{y}v{height}"))
            marks.append(tag("text", "", text, x=at, y=y + height + 13))
        for value, text in self._y_ticks.items():
            at = y + self.pixels([0, value])[1]
            marks.append(tag("path", "grid", d=f"M{x},{at:.1f}h{width}"))
            marks.append(tag("text", "end", text, x=x - 4, y=at + 4))
        upright = f"translate(11,{y + height / 2})rotate(-90)"
        x_name = short(self._x_name, int(width / _LETTER), [self._y_name])
        y_name = short(self._y_name, int(height / _LETTER), [self._x_name])
        marks.append(tag("text", "name", x_name, x=x + width / 2, y=y + height + 28))
        marks.append(tag("text", "name", y_name, transform=upright))
        return self._svg(marks)

    def _svg(self, *marks: str | Iterable[str]) -> Markup:
        return tag("svg", "", *marks, viewBox="0 0 {} {}".format(*self.size), aria_hidden="true")


def _ticks(low: float, high: float, most: float) -> dict[float, str]:
    """Round values, each with as many digits as tell it from the next."""
    rough = (high - low) / max(2.5, most)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(multiple * power for multiple in (1, 2, 5, 10) if multiple * power >= 0.8 * rough)
    digits = 2 + math.floor(math.log10(max(abs(low), abs(high), step) / step))
    values = (place * step for place in range(math.ceil(low / step), math.floor(high / step) + 1))
    return {value: number(value, digits) for value in values}


def polyline(pixels: Any) -> str:
    """The SVG path data of a line through (points, 2) pixels."""
    if not len(pixels):
        return ""
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in pixels.tolist())


def arrow(kind: str, start: Floats, end: Floats) -> Markup:
    """An arrow between two pixels."""
    length = np.hypot(*(end - start))
    back = (start - end) * min(0.5, 7 / length) if length else np.zeros(2)
    side = back[::-1] * [0.55, -0.55]
    head = polyline(np.array([end + back + side, end, end + back - side]))
    return tag("path", f"arrow {kind}", d=polyline(np.array([start, end])) + head)


def markers(pixels: Floats, codes: Array) -> list[Markup]:
    """Points by class, in the colours and shapes of every other picture.

    A path of many points is quick to draw. The classes take turns, so that in a crowd none buries another.
    """
    paths = []
    kind = "points few" if 1 < len(codes) < 20 else "points"
    turns = len(codes) // _POINTS_A_TURN + 1
    for turn, code in product(range(turns), np.unique(codes).tolist()):
        shape = _SHAPES[class_marker(code)]
        outline = "".join(f"M{x:.1f},{y:.1f}{shape}" for x, y in pixels[codes == code][turn::turns].tolist())
        paths.append(tag("path", kind, d=outline, fill="currentColor", color=class_colour(code)))
    return paths


def class_key(code: int) -> Markup:
    """A class's marker, to stand beside its name."""
    return tag("svg", "key", markers(np.zeros((1, 2)), np.array([code])), viewBox="-6 -6 12 12", aria_hidden="true")


def thumbnail(points: Floats, codes: Array) -> Markup:
    """A table at a glance."""
    some = sampled_rows(len(points), 100)
    points = points[some]
    codes = codes[some]
    side = 80
    box = Box.around(points, 0.15)
    pixels = (points - [box.left, box.top]) / [box.right - box.left, box.bottom - box.top] * side
    return tag("svg", "", markers(pixels, codes), viewBox=f"0 0 {side} {side}", aria_hidden="true")


def run_chart(values: Array, now: int, size: Size, *, first: int = 0, log: bool = False) -> Markup:
    """A quantity through the run: bold as far as entry `now`, and faint beyond."""
    heights = np.log10(np.maximum(values, 1e-300)) if log else values
    left, right = span([first, first + max(1, len(values) - 1)], 0.04)
    are_counts = values.dtype.kind == "i"
    bottom, top = span([0, 3, values.max()] if are_counts else heights)
    axes = SvgAxes(Box(left, right, bottom, top), size, log=log)
    some = envelope(heights, 150)
    line = np.column_stack([some + first, heights[some]])
    here = np.array([[now + first, heights[now]]]) if now >= 0 else np.empty((0, 2))
    return axes.frame(whole=True) + axes.layer(
        axes.path("course ahead", [line]),
        axes.path("course", [np.vstack([line[some < now], here])]),
        axes.rings("now", here, 4),
    )
