"""Time zones. A zone is a name, such as Asia/Tokyo, or an offset from UTC, such as +09:00."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import quoted
from rosenblatt.io.arrow import as_numpy, from_numpy

MINUTE = 60_000_000
"""Times and offsets are counted in microseconds."""


class Times(NamedTuple):
    """`cells` are timestamps in UTC, or as written where there is no zone. The `offsets` of those are NaN."""

    cells: Any
    offsets: Floats | None = None

    @classmethod
    def of(cls, column: Any) -> "Times":
        """From an Arrow column of dates or timestamps."""
        zone = getattr(column.type, "tz", None)
        times = cls(column.cast(pa.timestamp("us", zone), safe=False).view(pa.timestamp("us")))
        return cls(times.cells, offsets_in(zone, times.counts)) if zone else times

    @property
    def counts(self) -> Integers:
        return as_numpy(self.cells.view(pa.int64()))

    def on_the_clock(self, zones: Sequence[str]) -> Any:
        """What each time's own clock shows. If there are `zones`, a time that is in none is taken to the first."""
        if self.offsets is None:
            return self.cells
        offsets = self.offsets
        if zones:
            known = [offsets_in(zone, self.counts) for zone in zones]
            keeps_its_own = np.isnan(offsets) | np.any([offsets == each for each in known], axis=0)
            offsets = np.where(keeps_its_own, offsets, known[0])
        return self._moved(np.nan_to_num(offsets))

    def in_zone(self, zone: str) -> Any:
        """As timestamps with that zone. A time that has none is taken to be on its clock."""
        cells = self.cells
        if self.offsets is None or np.isnan(self.offsets).any():
            nearly = self.counts - offsets_in(zone, self.counts).astype(np.int64)
            has_none = True if self.offsets is None else np.isnan(self.offsets)
            cells = self._moved(np.where(has_none, -offsets_in(zone, nearly), 0))
        return cells.view(pa.timestamp("us", zone))

    def _moved(self, shifts: Floats) -> Any:
        return from_numpy((self.counts + shifts.astype(np.int64)).view("M8[us]"), as_numpy(self.cells.is_null()))


def offsets_in(zone: str, instants: Integers) -> Floats:
    """How far the zone's clock is ahead of UTC at each instant."""
    if zone == "UTC":
        return np.zeros(len(instants))
    if fixed := re.fullmatch(r"([-+])(\d\d):?(\d\d)", zone):
        minutes = 60 * int(fixed[2]) + int(fixed[3])
        return np.full(len(instants), MINUTE * (-minutes if fixed[1] == "-" else minutes), np.float64)
    import pandas as pd  # On Windows it brings the zones' rules, which Arrow may lack.

    try:
        clock = pd.DatetimeIndex(instants.view("M8[us]"), tz="UTC").tz_convert(zone).tz_localize(None)
    except (LookupError, ValueError, OverflowError, NotImplementedError) as error:
        raise DataError(f"Times cannot be read in the zone {quoted(zone)}: {error}") from None
    return np.asarray(clock.to_numpy().view(np.int64) - instants, np.float64)


def check_zone(zone: str) -> None:
    """Raise if its rules are unknown."""
    offsets_in(zone, np.zeros(1, np.int64))


def zone_of(offset: float) -> str:
    """The zone whose clock is always so far ahead of UTC.

    >>> zone_of(-210 * MINUTE), zone_of(0)
    ('-03:30', 'UTC')
    """
    hours, minutes = divmod(round(abs(offset) / MINUTE), 60)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}" if offset else "UTC"
