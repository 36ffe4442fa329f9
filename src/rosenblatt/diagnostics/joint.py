"""Whether one joint model, with a row of weights a class, can classify every row."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Integers
from rosenblatt.diagnostics.boundary import Separability, decide
from rosenblatt.diagnostics.sides import Sides
from rosenblatt.kernels.rows import Rows, as_rows

_MOST_PAIRS = 300
_MOST_STACKED_WIDTH, _MOST_STACKED_VALUES = 300, 10_000_000


class Joint(NamedTuple):
    """`separable` is None if that is not known. If it is False, no model gets all of `witness` right."""

    separable: bool | None
    witness: Integers | None = None


def each_against_the_rest(rows: Rows, codes: Array, n_classes: int) -> list[Separability]:
    return [decide(Sides(rows, codes == code)) for code in range(n_classes)]


def joint_separability(rows: Rows, codes: Array, alone: list[Separability], fits: Callable[[], bool]) -> Joint:
    """`alone` has each class against the rest, and `fits` tries to train a model that is never wrong.

    A class that no boundary parts from all the rest proves nothing here. Two that none parts from each other do.
    """
    doubtful = [code for code, verdict in enumerate(alone) if not verdict.separable]
    if len(doubtful) < 2:
        return Joint(True)
    table = Sides(rows, codes == 0).table
    for pair in list(combinations(doubtful, 2))[:_MOST_PAIRS]:
        some = np.flatnonzero(np.isin(codes, pair))
        witness = decide(Sides(as_rows(table[some]), codes[some] == pair[0])).witness
        if witness is not None:
            return Joint(False, some[witness])
    return Joint(True) if fits() else _stacked(Sides(rows, codes == 0), codes, len(alone))


def _stacked(sides: Sides, codes: Array, n_classes: int) -> Joint:
    """Kesler's construction: a long row for each row and rival, with x at its own class and -x at the rival."""
    width = n_classes * (sides.width + 1)
    if width > _MOST_STACKED_WIDTH or 2 * sides.n_rows * n_classes * width > _MOST_STACKED_VALUES:
        return Joint(None)
    owners, rivals = np.nonzero(codes[:, np.newaxis] != np.arange(n_classes))
    signs = np.eye(n_classes)[codes[owners]] - np.eye(n_classes)[rivals]
    values = np.column_stack([sides.take(owners), np.ones(len(owners))])
    stacked = (signs[:, :, np.newaxis] * values[:, np.newaxis]).reshape(len(owners), width)
    # Beside their mirror images, the rows gain nothing from a bias.
    verdict = decide(Sides(as_rows(np.vstack([stacked, -stacked])), np.arange(2 * len(owners)) < len(owners)))
    return Joint(
        verdict.separable, None if verdict.witness is None else np.unique(owners[verdict.witness % len(owners)])
    )
