"""Boundaries and class regions in a box: exactly if they are straight, and traced from a grid if not.

Nothing divides by a weight, so any slope is safe.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator

from rosenblatt.core.arrays import Array, Floats

_BISECTIONS = 7  # They place a traced boundary to within a 128th of a cell of the grid.


class Box(NamedTuple):
    """The part of the plane that a picture shows."""

    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def around(cls, points: Any, padding: float = 0.06) -> "Box":
        """A box with some room around (rows, 2) points."""
        return cls(*span(np.asarray(points)[:, 0], padding), *span(np.asarray(points)[:, 1], padding))

    def corners(self) -> Floats:
        """The four corners, anticlockwise."""
        left, right, bottom, top = self
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top]], dtype=np.float64)


def span(values: Any, padding: float = 0.06) -> tuple[float, float]:
    """Limits with some room around the values, also when all of them are equal."""
    if not len(values):
        return -1.0, 1.0
    low = float(np.min(values))
    high = float(np.max(values))
    room = (high - low) * padding
    if room == 0:
        room = max(1.0, abs(low) * padding)
    return low - room, high + room


def boundary_segment(weights: Any, bias: float, box: Box) -> Floats:
    """The two ends of the line `weights . x + bias = 0` in the box, or no points if it is not there.

    >>> boundary_segment([2, 0], -1, Box(0, 1, 0, 3)).tolist()
    [[0.5, 0.0], [0.5, 3.0]]
    >>> boundary_segment([0, 0], 1, Box(0, 1, 0, 3)).shape
    (0, 2)
    """
    line = _scaled(np.append(weights, bias))
    if not line[:2].any():
        return np.empty((0, 2))
    polygon, on_line = _clip(box.corners(), line)
    ends = np.unique(polygon[on_line], axis=0)
    return ends[[0, -1]] if len(ends) > 1 else np.empty((0, 2))


def class_regions(weights: Any, biases: Any, box: Box, tie: str = "positive") -> list[Floats]:
    """For each class, the corners of the part of the box where it is predicted; none where it never is.

    One row of weights means two classes. Where classes tie everywhere, as under zero weights, the box goes to
    the one that `predict` gives.

    >>> [len(corners) for corners in class_regions([0, 0], 0, Box(0, 1, 0, 1), tie="negative")]
    [4, 0]
    """
    lines = _class_lines(weights, biases)
    last_wins_ties = np.size(biases) == 1 and tie == "positive"
    regions = []
    for code, line in enumerate(lines):
        polygon = box.corners()
        for rival, margin in enumerate(line - lines):
            loses_ties = rival > code if last_wins_ties else rival < code
            if margin.any():
                polygon, _ = _clip(polygon, margin)
            elif loses_ties:
                polygon = polygon[:0]
        regions.append(polygon if len(polygon) > 2 else polygon[:0])
    return regions


def borders(weights: Any, biases: Any, box: Box) -> list[Floats]:
    """The segments in the box along which two classes' regions meet, each once.

    >>> len(borders([[1, 0], [0, 1], [-1, -1]], [0, 0, 0], Box(-1, 2, -1, 3)))
    3
    """
    # Of equal classes only one has a region.
    lines = np.unique(_class_lines(weights, biases), axis=0)
    segments = []
    for code, line in enumerate(lines):
        for rival in range(code):
            ends = boundary_segment(line[:2] - lines[rival, :2], line[2] - lines[rival, 2], box)
            for other in np.delete(lines, [code, rival], axis=0):
                if len(ends):
                    ends = np.unique(_clip(ends, line - other)[0], axis=0)
            if len(ends) > 1:
                segments.append(ends[[0, -1]])
    return segments


def _class_lines(weights: Any, biases: Any) -> Floats:
    """Each class's weights and bias. The first of two classes that share one output has zeros."""
    lines = np.column_stack([np.atleast_2d(weights), np.ravel(biases)])
    return _scaled(np.vstack([np.zeros(3), lines]) if len(lines) == 1 else lines)


def _scaled(lines: Floats) -> Floats:
    """The same lines with numbers below 1, so that nothing overflows. Zeros if any number is not finite."""
    largest = np.abs(lines).max()
    if not np.isfinite(largest):
        return np.zeros(lines.shape)
    return np.asarray(np.ldexp(lines.astype(np.float64), -np.frexp(largest)[1]))


def _clip(polygon: Floats, line: Floats) -> tuple[Floats, list[int]]:
    """The part of a convex polygon that scores 0 or more (Sutherland-Hodgman), and its corners at 0."""
    scores = polygon @ line[:2] + line[2]
    kept: list[Floats] = []
    on_line = []
    for index, (corner, score) in enumerate(zip(polygon, scores, strict=True)):
        previous = polygon[index - 1]
        before = scores[index - 1]
        if before < 0 < score or score < 0 < before:
            on_line.append(len(kept))
            kept.append(previous + (corner - previous) * (before / (before - score)))
        if score == 0:
            on_line.append(len(kept))
        if score >= 0:
            kept.append(corner)
    return np.array(kept).reshape(-1, 2), on_line


class Outlines(NamedTuple):
    """The lines between the classes and, for each class, the closed loops around its region and that region's holes."""

    lines: list[Floats]
    regions: dict[int, list[Floats]]


def trace(choose: Callable[[Floats], Array], box: Box, steps: int = 160) -> Outlines:
    """Trace the boundaries of `choose`, which gives the class numbers of (rows, 2) points, by marching squares.

    A contour of the grid's classes alone would be a staircase, since it cuts each edge between two classes in the
    middle. Bisection along such an edge finds where the class really changes.

    >>> circle = trace(lambda points: (np.hypot(*points.T) < 1).astype(int), Box(-2, 2, -2, 2)).lines[0]
    >>> bool(np.abs(np.hypot(*circle.T) - 1).max() < 1e-3)
    True
    """
    origin = np.array([box.left, box.bottom])
    cell = np.array([box.right - box.left, box.top - box.bottom]) / steps
    nodes = np.stack(np.meshgrid(np.arange(steps + 1.0), np.arange(steps + 1.0)), axis=-1)
    classes = choose(origin + cell * nodes.reshape(-1, 2)).reshape(nodes.shape[:2])

    # A contour's corners lie on the grid at half steps. This says where each of those belongs.
    places = np.stack(np.meshgrid(np.arange(2 * steps + 1) / 2, np.arange(2 * steps + 1) / 2), axis=-1)
    across = np.argwhere(np.diff(classes, axis=1))[:, ::-1]
    upward = np.argwhere(np.diff(classes, axis=0))[:, ::-1]
    near = np.vstack([across, upward])
    far = np.vstack([across + np.array([1, 0]), upward + np.array([0, 1])])
    middles = near + far
    if len(near):
        near_classes = classes[near[:, 1], near[:, 0]]
        for _ in range(_BISECTIONS):
            middle = (near + far) / 2
            same = (choose(origin + cell * middle) == near_classes)[:, np.newaxis]
            near = np.where(same, middle, near)
            far = np.where(same, far, middle)
        places[middles[:, 1], middles[:, 0]] = (near + far) / 2

    def placed(corners: Any) -> Floats:
        columns, rows = np.rint(2 * corners).astype(np.int64).T
        return np.asarray(origin + cell * places[rows, columns])

    lines = []
    regions = {}
    present = np.unique(classes).tolist()
    for code in present:
        contours: Any = contour_generator(z=classes == code, line_type="Separate", fill_type="OuterOffset")
        shapes = zip(*contours.filled(0.5, 2), strict=True)
        regions[code] = [placed(loop) for corners, starts in shapes for loop in np.split(corners, starts[1:-1])]
        if code != present[-1]:  # The last class's borders are all some other's too.
            lines += [placed(line) for line in contours.lines(0.5)]
    return Outlines(lines, regions)
