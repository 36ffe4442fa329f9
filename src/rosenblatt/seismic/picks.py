"""Picks and detections, read from tables, from QuakeML or from ObsPy's objects."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from obspy import UTCDateTime

from rosenblatt.arrays import Integers
from rosenblatt.errors import DataError
from rosenblatt.seismic.archive import SECOND
from rosenblatt.wording import quoted

_FIRST_ARRIVAL = re.compile(r"[ie]?p[gnb*1]?", re.IGNORECASE)


class Pick(NamedTuple):
    """`time` is a `UTCDateTime`."""

    network: str
    station: str
    phase: str
    time: Any

    @property
    def is_p(self) -> bool:
        return self.phase != "pP" and bool(_FIRST_ARRIVAL.fullmatch(self.phase))


def read_picks(picks: Any, *, phases: bool = True) -> list[Pick]:
    """From a table with the columns network, station, phase and time, from QuakeML, or from ObsPy's objects.

    Without `phases`, a table needs no such column, and every row counts as P.
    """
    if isinstance(picks, str | os.PathLike):
        if Path(picks).is_file() and _is_xml(Path(picks)):
            return read_picks(_read_quakeml(Path(picks)))
        return list(_read_table(os.fspath(picks), phases))
    return [pick for item in picks for pick in _picks_in(item)]


def times_by_station(picks: list[Pick]) -> dict[str, Integers]:
    """Each station's times in order."""
    times: dict[str, list[int]] = {}
    for pick in picks:
        times.setdefault(f"{pick.network}.{pick.station}", []).append(pick.time.ns)
    return {station: np.sort(own) for station, own in times.items()}


def first_arrivals(picks: list[Pick]) -> dict[str, Integers]:
    """Each station's P times. Picks within half a second, as from two channels, are one."""
    by_station = times_by_station([pick for pick in picks if pick.is_p])
    return {name: times[np.diff(times, prepend=times[0] - SECOND) > SECOND // 2] for name, times in by_station.items()}


def _picks_in(item: Any, phases: dict[Any, str] | None = None) -> Iterator[Pick]:
    if hasattr(item, "picks"):
        named = {arrival.pick_id: arrival.phase for origin in item.origins for arrival in origin.arrivals}
        for pick in item.picks:
            yield from _picks_in(pick, named)
    elif hasattr(item, "waveform_id"):
        if item.time is None or item.waveform_id is None:
            raise DataError(f"The pick {item.resource_id} has no time, or names no station.")
        if item.evaluation_status != "rejected":
            phase = item.phase_hint or (phases or {}).get(item.resource_id) or "P"
            yield Pick(item.waveform_id.network_code or "", item.waveform_id.station_code or "", phase, item.time)
    elif hasattr(item, "station"):
        yield Pick(item.network, item.station, getattr(item, "phase", "P"), UTCDateTime(item.time))
    else:
        network, station, phase, time = item
        yield Pick(network, station, phase, UTCDateTime(time))


def _is_xml(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(200).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def _read_quakeml(path: Path) -> Any:
    from obspy import read_events

    with path.open("rb") as file:
        try:
            return read_events(file, format="QUAKEML")
        except Exception as error:  # ObsPy raises whatever it meets.
            raise DataError(f"{path} cannot be read as QuakeML: {error}") from None


def _read_table(pattern: str, phases: bool) -> Iterator[Pick]:
    from rosenblatt.tables.files import open_files
    from rosenblatt.tables.layout import locate
    from rosenblatt.tables.numbers import as_text
    from rosenblatt.tables.options import Reading

    names = ["network", "station", "time", *["phase"] * phases]
    with open_files([pattern], Reading()) as files:
        for source, places in (locate(source, names) for source in files.sources(names)):
            for block in map(source.read, source.pieces()):
                columns = [as_text(block.columns[place]).to_pylist() for place in places]
                for row, cells in enumerate(zip(*columns, strict=True)):
                    network, station, time, phase, *_ = *map(str.strip, cells), "P"
                    if not station or not phase:
                        raise DataError(f"{block.place(row)} has no {'phase' if station else 'station'}.")
                    yield Pick(network, station, phase, _time(time, block.place(row)))


def _time(text: str, place: str) -> Any:
    try:
        if not re.search(r"\d[T ]\d\d:?\d\d:?\d\d", text):
            raise ValueError
        time = datetime.fromisoformat(text.removesuffix("UTC").strip())
    except ValueError:
        raise DataError(
            f"{place}, column 'time': {quoted(text)} is not an ISO 8601 time to the second or better, "
            "such as 2010-05-27T16:24:33.21Z."
        ) from None
    return UTCDateTime(time if time.tzinfo is None else time.astimezone(UTC).replace(tzinfo=None))
