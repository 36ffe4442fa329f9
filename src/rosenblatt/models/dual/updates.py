"""The record of a run. The last, the averaged and the voted model all follow from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats, Integers


class Updates(NamedTuple):
    """For each update: the row, its class, the rival class, whether it was a mistake, the rate, and when it came."""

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
        result[:, -1] = intercept * result.sum(axis=1)
        return result

    def averaged(self) -> "Updates":
        """In the average of a run from time 0 to 1, an update counts for the time that follows it."""
        return self._replace(rates=self.rates * (1 - self.times))
