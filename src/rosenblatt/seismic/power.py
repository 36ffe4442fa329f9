"""Peaks and onsets in many short windows of energy at once."""

import numpy as np

from rosenblatt.core.arrays import Floats, Integers


class Power:
    """Energies, as (window, place), with quick means between places that differ from window to window."""

    def __init__(self, energies: Floats) -> None:
        self.sums = np.pad(energies.cumsum(axis=1), ((0, 0), (1, 0)))
        self.places = np.arange(self.sums.shape[1])

    def _sum_before(self, places: Integers) -> Floats:
        return np.take_along_axis(self.sums, places.clip(0, self.places[-1]), axis=1)

    def level(self, starts: Integers, stops: Integers) -> Floats:
        """The logarithm of the mean. Places come as a column, or as a row for each window."""
        means = (self._sum_before(stops) - self._sum_before(starts)) / np.maximum(stops - starts, 1)
        return np.asarray(np.log(np.maximum(means, 1e-12)))

    def peak(self, starts: Integers, length: int, width: int) -> Integers:
        """The end of the loudest `width` places, among those that end within `length` of each start."""
        ends = starts + np.arange(length)
        return np.asarray(starts + self.level(ends - width, ends).argmax(axis=1, keepdims=True))

    def onset(self, starts: Integers, stops: Integers, least: int) -> Integers:
        """Where the energies best split into quiet and loud (Maeda's AIC), with `least` or more that are quiet."""
        splits = starts + np.arange(least, max(least + 1, (stops - starts).max(initial=0)))
        quiet = self.level(starts, splits)
        loud = self.level(splits, stops)
        criterion = (splits - starts) * quiet + (stops - splits) * loud
        criterion[(splits >= stops - 1) | (loud <= quiet)] = np.inf
        return np.asarray(starts + least + criterion.argmin(axis=1, keepdims=True))
