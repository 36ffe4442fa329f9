"""The part of an archive that a scan is asked for."""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from obspy import UTCDateTime

from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import option, quoted

SECOND = 10**9
"""Times are whole nanoseconds since 1970."""

_DAY = 86_400 * SECOND
_HOUR = 3600 * SECOND
# The SeisComP Data Structure names a file NETWORK.STATION.LOCATION.CHANNEL.TYPE.YEAR.DAY.
_DAY_FILE = re.compile(r"([^.]*)\.([^.]+)\.[^.]*\.([^.]+)\.[A-Z]\.([12]\d{3})\.(\d{3})")


class StationSelection(NamedTuple):
    """The times, stations and channels to scan. No patterns mean no limit."""

    start: int = -(2**63)
    end: int = 2**63
    stations: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, start: Any, end: Any, stations: str | Sequence[str], channels: str | Sequence[str]
    ) -> "StationSelection":
        limits = {name: _limit(name, time) for name, time in (("start", start), ("end", end)) if time is not None}
        selection = cls(**limits, stations=_patterns(stations), channels=_patterns(channels))
        if selection.start >= selection.end:
            raise SettingError(f"{option('start')} must lie before {option('end')}.")
        return selection

    def has(self, network: str, station: str, channel: str) -> bool:
        """A station goes by UH1, by BW.UH1 or, as in PyOcto and SeisBench, by BW.UH1. with a final dot."""
        network = network.strip()
        station = station.strip()
        names = [station, f"{network}.{station}", f"{network}.{station}."]
        return _matches(names, self.stations) and _matches([channel], self.channels)

    def unmatched(self, codes: Collection[tuple[str, str, str]]) -> list[str]:
        """A sentence for each pattern that none of these networks, stations and channels fits."""
        return [
            f"Nothing that was scanned matches {quoted(pattern)} in {option(name)}."
            for name in ("stations", "channels")
            for pattern in getattr(self, name)
            if not any(StationSelection(**{name: (pattern,)}).has(*code) for code in codes)  # type: ignore[arg-type]
        ]

    def clip(self, spans: Iterable[tuple[int, int]], slack: int = 0) -> list[tuple[int, int]]:
        """What is left of these spans between the start and the end, or within `slack` of them."""
        clipped = ((max(first, self.start - slack), min(last, self.end + slack)) for first, last in spans)
        return [(first, last) for first, last in clipped if first < last]

    def rules_out(self, file_name: str) -> bool:
        """Whether the name alone shows that a file need not be opened. A day's file may spill a little."""
        if not (named := _DAY_FILE.fullmatch(file_name)):
            return False
        day = UTCDateTime(int(named[4]), 1, 1).ns + (int(named[5]) - 1) * _DAY
        return not (self.has(named[1], named[2], named[3]) and self.clip([(day, day + _DAY)], _HOUR))

    def described(self) -> list[str]:
        """A sentence for when nothing is left."""
        given = [option(name) for name, value in self._asdict().items() if value != self._field_defaults[name]]
        return [f"Check {', '.join(given)}."] if given else []


EVERYTHING = StationSelection()


def time_from(text: str) -> Any:
    """A `UTCDateTime` from ISO 8601, or None. ObsPy's own parser would guess at other forms."""
    try:
        time = datetime.fromisoformat(text.removesuffix("UTC").strip())
    except ValueError:
        return None
    return UTCDateTime(time if time.tzinfo is None else time.astimezone(UTC).replace(tzinfo=None))


def _limit(name: str, value: Any) -> int:
    if (time := time_from(value.isoformat() if isinstance(value, date) else str(value))) is None:
        raise SettingError(f"{option(name)} must be a time such as 2010-05-27 or 2010-05-27T16:24:33, not {value!r}.")
    return int(time.ns)


def _patterns(given: str | Sequence[str]) -> tuple[str, ...]:
    words = ",".join([given] if isinstance(given, str) else given or ()).split(",")
    return tuple(word.strip().upper() for word in words if word.strip())


def _matches(names: list[str], patterns: tuple[str, ...]) -> bool:
    """A name such as U[1] is also taken as it stands."""
    plain = [name.strip().upper() for name in names]
    return not patterns or any(name == pattern or fnmatchcase(name, pattern) for name in plain for pattern in patterns)
