"""The boundaries and regions of any classifier on a plane, found by asking it for the class of many points."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.plot.geometry import Box

_HALVINGS = 7


class Outlines(NamedTuple):
    """The lines between the classes and, for each class, the closed loops around its region and that region's holes."""

    lines: list[Floats]
    regions: dict[int, list[Floats]]


def trace(choose: Callable[[Floats], Array], box: Box, steps: int = 160) -> Outlines:
    """`choose` gives the class numbers of (rows, 2) points. It is asked about a grid, and then near the boundaries.

    A contour of the grid's classes alone would be a staircase, since it cuts each edge between two classes in the
    middle. Halving such an edge a few times finds where the class really changes.

    >>> circle = trace(lambda points: (np.hypot(*points.T) < 1).astype(int), Box(-2, 2, -2, 2)).lines[0]
    >>> bool(np.abs(np.hypot(*circle.T) - 1).max() < 1e-3)
    True
    """
    from contourpy import contour_generator

    origin, cell = np.array([box.left, box.bottom]), np.array([box.right - box.left, box.top - box.bottom]) / steps
    nodes = np.stack(np.meshgrid(np.arange(steps + 1.0), np.arange(steps + 1.0)), axis=-1)
    classes = choose(origin + cell * nodes.reshape(-1, 2)).reshape(nodes.shape[:2])

    # A contour's corners lie on the grid at half steps. This says where each of those belongs.
    places = np.stack(np.meshgrid(np.arange(2 * steps + 1) / 2, np.arange(2 * steps + 1) / 2), axis=-1)
    across, upward = np.argwhere(np.diff(classes, axis=1))[:, ::-1], np.argwhere(np.diff(classes, axis=0))[:, ::-1]
    near, far = np.vstack([across, upward]), np.vstack([across + np.array([1, 0]), upward + np.array([0, 1])])
    middles, own = near + far, classes[near[:, 1], near[:, 0]]
    for _ in range(_HALVINGS * bool(len(own))):
        middle = (near + far) / 2
        same = (choose(origin + cell * middle) == own)[:, np.newaxis]
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    places[middles[:, 1], middles[:, 0]] = (near + far) / 2

    def placed(corners: Any) -> Floats:
        columns, rows = np.rint(2 * corners).astype(np.int64).T
        return np.asarray(origin + cell * places[rows, columns])

    lines, regions = [], {}
    for code in (present := np.unique(classes).tolist()):
        contours: Any = contour_generator(z=classes == code, line_type="Separate", fill_type="OuterOffset")
        shapes = zip(*contours.filled(0.5, 2), strict=True)
        regions[code] = [placed(loop) for corners, starts in shapes for loop in np.split(corners, starts[1:-1])]
        if code != present[-1]:  # The last class's borders are all some other's too.
            lines += [placed(line) for line in contours.lines(0.5)]
    return Outlines(lines, regions)
