"""A table's column of row weights."""

from functools import partial
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import quoted
from rosenblatt.io.batches import Batches
from rosenblatt.io.cells import ColumnType, first_cell
from rosenblatt.io.facts import Place
from rosenblatt.io.frame import Frame


def weights_in(batches: Batches, name: str, place: Place = "Row {}".format) -> Any:
    """The column as floats, held as the rows are. `place` names a row of a table in memory."""
    return batches.to_column(partial(_checked, name, None if batches.local is None else place), name)


def _checked(name: str, place: Place | None, batch: Frame) -> Floats:
    if not len(batch):
        return np.empty(0)
    cells = batch[name].chunks
    number = ColumnType("number")
    weights = number.numbers(number.parse(cells).cells, name)
    if cell := first_cell(cells, ~(weights >= 0), place or str):
        where = f"{cell.place}, column" if place else "In the column"
        what = quoted(cell.text) if cell.text else "an empty cell"
        raise DataError(f"{where} {quoted(name)}: {what} is no weight. Each row needs a number, 0 or more.")
    return weights
