"""Cells that are not taken at face value: markers such as -999, and extreme numbers such as a slip of the keys.

Training and prediction pass a column through the same `Screen`, so they see the same features.
"""

import math
from collections.abc import Callable
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.wording import listed, quoted
from rosenblatt.kernels.blocks import REACH, limits_of
from rosenblatt.preprocessing.blocks import Screened, by_feature
from rosenblatt.preprocessing.number_sums import NumberSums
from rosenblatt.preprocessing.terms import Term

_ROWS_AN_EXTREME = 50
"""At each end, at most one training row in so many is extreme."""
_FEWEST_ROWS = 20
"""Fewer rows cannot show that one of them is."""

Spelling = Callable[[float], str]
"""Writes a cell as the user would."""


class Edges(msgspec.Struct, frozen=True, gc=False):
    """The range of a column's ordinary training values. An extreme number counts as the nearer of the two."""

    low: float
    high: float

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest number that is not extreme."""
        return limits_of(self.low, self.high)

    def are_extreme(self, values: Array) -> Array:
        least, greatest = self.limits
        return (values < least) | (values > greatest)

    def leave_out(self, ends: tuple[float, ...]) -> bool:
        """Whether any of these numbers, which are in order, is extreme."""
        least, greatest = limits_of(self.low, self.high)
        return bool(ends) and (ends[0] < least or ends[-1] > greatest)

    def rounded(self) -> "Edges":
        """A little further out, at round numbers, since the exact ends are two people's values."""
        digits = 1 - math.floor(math.log10(self.high - self.low))
        step = 10.0**-digits
        low = math.floor(self.low / step)
        high = math.ceil(self.high / step)
        if digits > 0:  # A tenth is not exact, and ten is.
            return Edges(low / 10**digits, high / 10**digits)
        return Edges(low * step, high * step)


_NO_EDGES = Edges(-math.inf, math.inf)


def edges_of(tally: NumberSums) -> Edges | None:
    """Start from the bulk of the values, and take in the next one for as long as it is in reach. None if none vary."""
    sample = tally.ordered
    ends = tally.ends
    if not (ends and 0 < ends[-1] - ends[0] < math.inf):
        return None
    whole = Edges(ends[0], ends[-1])
    if len(sample) < _FEWEST_ROWS:
        return whole
    n_outside = len(sample) // _ROWS_AN_EXTREME or 1
    bulk_low = sample.item(n_outside)
    bulk_high = sample.item(-1 - n_outside)
    least, greatest = limits_of(bulk_low, bulk_high)
    if least == greatest or (least <= whole.low and whole.high <= greatest):
        return whole
    values = np.sort(np.concatenate([sample, ends]))
    high = _last_in_reach(values, bulk_low, bulk_high)
    low = -_last_in_reach(-values[::-1], -high, -bulk_low)
    return Edges(low, high)


def _last_in_reach(ordered: Floats, low: float, high: float) -> float:
    outer = ordered[ordered >= high]
    leaps = np.flatnonzero(np.diff(outer) > REACH * (outer[:-1] - low))
    return float(outer[leaps[0] if len(leaps) else -1])


class Screen(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Each of the `markers` has an indicator. The extreme cells share one, if training had any."""

    markers: tuple[float, ...] = ()
    edges: Edges | None = None
    marks_extremes: bool = False

    def with_edges(self, tally: NumberSums) -> Self:
        """This screen, with the edges of a tally that left its markers out."""
        edges = edges_of(tally)
        if edges is None:
            return self
        edges = edges.rounded()
        return type(self)(self.markers, edges, edges.leave_out(tally.ends))

    def typical(self, tally: NumberSums) -> float:
        """The mean, in which an extreme number counts as its edge."""
        return float(np.nanmean(self.of_sample(tally))) if self.marks_extremes else tally.typical

    def widened(self, tally: NumberSums) -> Self:
        """A stream may drift. If a batch's ordinary values are out of reach, the edges move out to them."""
        if self.edges is None or not self.edges.leave_out(tally.ends):
            return self
        batch = edges_of(tally) or Edges(tally.ends[0], tally.ends[-1])
        both = Edges(min(self.edges.low, batch.low), max(self.edges.high, batch.high))
        return replace(self, edges=both.rounded()) if math.isfinite(both.high - both.low) else self

    def without_markers(self, cells: Floats) -> Floats:
        """The cells, with NaN for each marker."""
        return np.where(np.isin(cells, self.markers), np.nan, cells) if self.markers else cells

    def of_sample(self, tally: NumberSums) -> Floats:
        """The sample of the tally that its edges come from, with the nearer edge for each extreme number."""
        return np.asarray(by_feature([self.block(tally.sample)])[0]) if self.marks_extremes else tally.sample

    def are_extreme(self, cells: Floats) -> Array:
        """Which cells are. A marker is not."""
        return self.edges.are_extreme(self.without_markers(cells)) if self.edges else np.zeros(len(cells), bool)

    def passes(self, value: float) -> bool:
        """Whether a number stays as it is."""
        if self.edges is not None:
            least, greatest = self.edges.limits
            if not least <= value <= greatest:
                return False
        return value not in self.markers

    @property
    def width(self) -> int:
        """The number of its indicators."""
        return len(self.markers) + self.marks_extremes

    def block(self, cells: Floats, fill: float = math.nan, marks_gaps: bool = False) -> Screened:
        """The screened numbers with `fill` where there is none, the screen's indicators, and perhaps that of gaps."""
        edges = self.edges or _NO_EDGES
        n_markers = len(self.markers)
        rule = fill, edges.low, edges.high, n_markers, self.marks_extremes, marks_gaps
        return Screened(cells, 1 + n_markers + self.marks_extremes + marks_gaps, rule, self.markers)

    def terms(self, column: str, spelt: Spelling) -> list[Term]:
        values = [spelt(marker) for marker in self.markers]
        if self.marks_extremes:
            values.append("(extreme)")
        return [Term(f"{column}={value}", "gap", 1, (column,)) for value in values]

    def notes(self, column: str, spelt: Spelling) -> list[str]:
        notes = []
        if self.markers:
            notes.append(
                f"Took {listed(map(spelt, self.markers))} in {quoted(column)} to mean a missing value, since it "
                "repeats far from the rest. Such cells are filled and marked."
            )
        if self.edges and self.marks_extremes:
            notes.append(
                f"{quoted(column)} has extreme cells, far outside its range of about {spelt(self.edges.low)} to "
                f"{spelt(self.edges.high)}. They are marked, and count as the nearer end of that range."
            )
        return notes

    def check(self) -> None:
        """Raise ValueError if this screen, which comes from a file, is not whole."""
        is_whole = self.edges.low < self.edges.high if self.edges else not self.marks_extremes
        if not is_whole:
            raise ValueError("a column's edges are missing or out of order")


NO_SCREEN = Screen()
