"""A stream's features come and go. All that has a number for each feature must then move in step."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers

NEW = -1
"""The source of a feature that was not there before."""


class Rearrangement(NamedTuple):
    """Each feature's index among the `n_before` old ones, or `NEW`. A new one had the value `earlier` in all rows."""

    n_before: int
    sources: Integers
    earlier: Floats

    @classmethod
    def none(cls, width: int) -> "Rearrangement":
        """One that leaves every feature where it is."""
        return cls(width, np.arange(width), np.zeros(width))

    @property
    def dropped(self) -> Integers:
        """The old indices of the features that are gone."""
        return np.flatnonzero(self.destinations == NEW)

    @property
    def destinations(self) -> Integers:
        """Each old feature's new index, or `NEW` if it is gone."""
        places = np.full(self.n_before, NEW)
        kept = np.flatnonzero(self.sources != NEW)
        places[self.sources[kept]] = kept
        return places

    def inserted(self, places: Integers) -> "Rearrangement":
        """With further features before these indices, which were 0."""
        return self._replace(sources=np.insert(self.sources, places, NEW), earlier=np.insert(self.earlier, places, 0))

    def of(self, values: Floats, new: Any = 0) -> Floats:
        """The values along their last axis, with `new` for the new features. Any after the features stay last."""
        features = np.where(self.sources == NEW, new, values[..., self.sources]).astype(values.dtype, copy=False)
        return np.concatenate([features, values[..., self.n_before :]], axis=-1)
