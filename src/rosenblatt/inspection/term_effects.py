"""One term's effects, as the frame, the tables and the pictures all take them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats


class Knots(NamedTuple):
    """One column of a curve or a pair: where its knots are drawn, what they stand for, and their shares of the rows."""

    name: str
    places: Floats
    values: Sequence[Any]
    shares: Floats
    are_levels: bool


class TermEffects(NamedTuple):
    """A term's effects and their bounds, each as (outputs, values). A bound that cannot be given is NaN."""

    name: str
    kind: str
    values: Sequence[Any]
    labels: Sequence[str]
    """A name for each effect that needs no other beside it, such as `site=north`."""
    effect: Floats
    low: Floats
    high: Floats
    deviations: Floats
    """The standard deviation of what each effect multiplies, or NaN if that is not known."""
    means: Floats
    reference: int | None = None
    """The place of the level that the others are compared with."""
    knots: tuple[Knots, ...] = ()
    """A curve's column, or a pair's two, of which the second changes fastest along `values`."""

    @property
    def mean_size(self) -> float:
        """How far a curve or a pair moves a score on average, if its columns are unrelated."""
        return float((np.abs(self.effect) @ self.means).max())

    def renamed(self, names: Mapping[str, str]) -> "TermEffects":
        """The same term of an array, with other `names` for the columns."""
        if not self.knots:
            return self._replace(name=names[self.name], labels=[names[self.name]])
        knots = tuple(each._replace(name=names[each.name]) for each in self.knots)
        return self._replace(name=" by ".join(each.name for each in knots), knots=knots)
