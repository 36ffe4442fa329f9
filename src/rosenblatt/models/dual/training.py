"""The rows that a kernel perceptron trains on, the record of its updates, and the rows' scores as the run goes on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import option
from rosenblatt.data.checks import row_weights
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.parts import OVERFLOW, Part
from rosenblatt.kernels.rows import Rows, as_matrix, as_rows, check_finite
from rosenblatt.models.dual.similarity import Kernel, KernelRows

# Time grows with the square of the rows, so more are refused.
MOST_ROWS = 50_000
# So many of the kernel's values are worked out at a time, to stay in the processor's cache.
_VALUES_A_TILE = 2**16
# The rule runs on so many rows before their updates are passed on to the others.
_BLOCK = 128
# A table of up to so many rows is one block.
_MOST_ROWS_AT_ONCE = 1000


class Updates(NamedTuple):
    """For each update: the row, its class, the rival class, whether it was a mistake, the rate, and when it came.

    The last, the averaged and the voted model all follow from these.
    """

    rows: Integers
    targets: Integers
    rivals: Integers
    mistaken: Array
    rates: Floats
    times: Floats

    @classmethod
    def joined(cls, pieces: Sequence["Updates"]) -> "Updates":
        return pieces[0] if len(pieces) == 1 else cls(*map(np.concatenate, zip(*pieces, strict=True)))

    def add_up(self, shape: tuple[int, int], *, intercept: bool) -> Floats:
        """For `shape` (outputs, rows), each row's dual weight in each output, and then a column of biases."""
        result = np.zeros((shape[0], shape[1] + 1))
        if len(result) == 1:
            np.add.at(result[0], self.rows, self.rates * (self.targets - self.rivals))
        else:
            np.add.at(result, (self.targets, self.rows), self.rates)
            np.add.at(result, (self.rivals, self.rows), -self.rates)
        if intercept:
            result[:, -1] = result.sum(axis=1)
        return result

    def averaged(self) -> "Updates":
        """In the average of a run from time 0 to 1, an update counts for the time that follows it."""
        return self._replace(rates=self.rates * (1 - self.times))


def _too_many_rows(cause: str) -> DataError:
    return DataError(
        f"{cause}, and the kernel perceptron takes up to {MOST_ROWS:,} rows, held in memory, since its time grows "
        f"with their square. Association units bend a boundary too, on any number of rows: "
        f"train a plain perceptron with {option('units', 'auto')}."
    )


def training_rows(data: TrainingData, sample_weight: Any, *, any_order: bool) -> tuple[Integers, Part]:
    """The places of the rows to visit in each epoch, and those rows with their weights.

    With `any_order` they are sorted by their values, so that the model does not depend on the order given.
    """
    whole = data.parts.local
    if whole is None:
        raise _too_many_rows("The table is not in memory")
    weights = whole.every_weight()
    places = np.flatnonzero(weights)
    table = as_matrix(whole.X)
    if len(places) > MOST_ROWS:
        raise _too_many_rows(f"X has {len(places):,} rows")
    check_finite(whole.X, data.names)
    if any_order:
        keys = table @ np.random.default_rng(0).standard_normal(table.shape[1])
        places = places[np.lexsort((keys[places], whole.y[places]))]
    repeats = row_weights(sample_weight, len(weights))
    if len(repeats) and repeats.sum() <= MOST_ROWS and (repeats % 1 == 0).all():
        places = np.repeat(places, repeats[places].astype(np.int64))
        weights = weights / np.maximum(repeats, 1)
    return places, Part(as_rows(table[places]), whole.y[places], weights[places])


class Scoreboard:
    """Every training row's scores, as (outputs, rows). An update moves them all, by one row of the kernel.

    The rule runs on `block` rows at a time. A small table is one block, whose kernel is worked out only once.
    """

    def __init__(self, kernel: Kernel, rows: Rows, n_outputs: int, *, intercept: bool) -> None:
        self._kernel = kernel
        self._intercept = intercept
        self._points = kernel.points(as_matrix(rows))
        # Held by columns, the rows multiply faster, and sparse ones cost only the entries that they share.
        held = self._points.rows
        by_columns = np.asfortranarray(held) if isinstance(held, np.ndarray) else held.tocsc()
        self._all = self._points._replace(rows=by_columns)
        self.scores = np.zeros((n_outputs, rows.shape[0]))
        self.sizes = kernel.with_itself(self._points)
        self._whole = self._similarity(self._points) if rows.shape[0] <= _MOST_ROWS_AT_ONCE else None
        self.block = _BLOCK if self._whole is None else rows.shape[0]

    def _similarity(self, points: KernelRows) -> Floats:
        """The kernel of these rows with each other. A bias adds 1 to every value."""
        return self._kernel.between(points, points) + self._intercept

    def among(self, rows: Integers) -> tuple[Floats, Floats, Integers]:
        """A block's kernels with each other, its scores for the rule to change, and the rows' places in both."""
        if self._whole is None:
            similarity = self._similarity(self._points.take(rows))
            scores = self.scores.take(rows, axis=1)
            rows = np.arange(len(rows))
        else:
            similarity = self._whole
            scores = self.scores
        if not (np.isfinite(similarity.diagonal()).all() and np.isfinite(scores).all()):
            raise DataError(OVERFLOW)
        return similarity, scores, rows

    def add(self, updates: Updates) -> None:
        """Pass a block's updates on to all the rows. If it held them all, the rule has done that already."""
        count = len(updates.rows)
        if self._whole is not None or not count:
            return
        change = updates._replace(rows=np.arange(count)).add_up((len(self.scores), count), intercept=self._intercept)
        points = self._points.take(updates.rows)
        weights = change[:, :-1].copy()
        self.scores += change[:, -1:]
        dense = isinstance(points.rows, np.ndarray)
        tiles = self._all.tiles(_VALUES_A_TILE // count) if dense else [(slice(None), self._all)]
        for span, tile in tiles:
            self.scores[:, span] += weights @ self._kernel.between(points, tile)
