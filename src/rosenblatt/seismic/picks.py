"""Picks and detections, read from tables, from QuakeML or from ObsPy's objects."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from obspy import UTCDateTime, read_events

from rosenblatt.core.arrays import Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.paths import as_path
from rosenblatt.core.wording import listed, quoted
from rosenblatt.io.arrow import as_text
from rosenblatt.io.files import open_files
from rosenblatt.io.header import name_key
from rosenblatt.io.layout import locate
from rosenblatt.io.options import Reading
from rosenblatt.seismic.selection import SECOND, time_from

NO_TIMES: Integers = np.empty(0, np.int64)
_DIRECT_WAVE = re.compile(r"[ie]?([ps])[gnb*1]?", re.IGNORECASE)


class Pick(NamedTuple):
    """`time` is a `UTCDateTime`."""

    network: str
    station: str
    phase: str
    time: Any

    @property
    def wave(self) -> str | None:
        """P for Pg, Pn, iP and the like, S likewise, and None for any other phase."""
        named = _DIRECT_WAVE.fullmatch(self.phase)
        return named[1].upper() if named else None


def read_picks(picks: Any, *, phases: bool = True) -> list[Pick]:
    """From a table with the columns network, station, phase and time, QuakeML, or ObsPy's or SeisBench's objects.

    The network may be absent, or be part of the station, as in BW.UH1. Without `phases`, so may the phase be
    absent, and the rows then count as P.
    """
    if isinstance(picks, str | os.PathLike):
        path = as_path(picks)
        if path.is_file() and _is_xml(path):
            return read_picks(_read_quakeml(path))
        return list(_read_table(os.fspath(picks), phases))
    if hasattr(picks, "columns"):
        import narwhals

        picks = narwhals.from_native(picks, eager_only=True).iter_rows(named=True)
    return [pick for item in ([picks] if hasattr(picks, "picks") else picks) for pick in _picks_in(item)]


def times_by_station(picks: Iterable[Any]) -> dict[str, Integers]:
    """Each station's times in order."""
    times: dict[str, list[int]] = {}
    for pick in picks:
        times.setdefault(f"{pick.network}.{pick.station}", []).append(pick.time.ns)
    return {station: np.sort(own) for station, own in times.items()}


def wave_times(picks: list[Pick], wave: str) -> dict[str, Integers]:
    """Each station's P or S times. Picks within half a second, as from two channels, are one."""
    by_station = times_by_station(pick for pick in picks if pick.wave == wave)
    return {name: times[np.diff(times, prepend=times[0] - SECOND) > SECOND // 2] for name, times in by_station.items()}


def spelt_as(picks: list[Pick], stations: Collection[tuple[str, str]]) -> list[Pick]:
    """The picks under the codes of these stations. Case and blanks do not count, nor a network that one side lacks."""

    def plain(code: str) -> str:
        return code.strip().upper()

    def known(network: str, station: str) -> tuple[str, str]:
        same = [own for own in stations if plain(own[1]) == plain(station)]
        exact = [own for own in same if own == (network, station)] or [o for o in same if plain(o[0]) == plain(network)]
        fitting = exact or [own for own in same if not plain(own[0]) or not plain(network)]
        if len(fitting) > 1:
            choices = listed(sorted(map(".".join, fitting)))
            raise DataError(f"The picks at {quoted(station)} do not say which of {choices} they belong to.")
        return fitting[0] if fitting else (network, station)

    codes = {own: known(*own) for own in {pick[:2] for pick in picks}}
    return [Pick(*codes[pick[:2]], pick.phase, pick.time) for pick in picks]


def _pick(network: Any, station: Any, phase: str, time: Any) -> Pick:
    """A frame's empty cell is None or NaN."""
    network, station = ("" if code is None or code != code else str(code) for code in (network, station))
    if not network and "." in station:
        network, station, *_ = station.split(".")
    return Pick(network, station, phase, UTCDateTime(time.isoformat() if isinstance(time, datetime) else time))


def _picks_in(item: Any, phases: dict[Any, str] | None = None) -> Iterator[Pick]:
    if hasattr(item, "picks"):
        origins = getattr(item, "origins", ())
        named = {arrival.pick_id: arrival.phase for origin in origins for arrival in origin.arrivals}
        for pick in item.picks:
            yield from _picks_in(pick, named)
    elif hasattr(item, "waveform_id"):
        if item.time is None or item.waveform_id is None:
            raise DataError(f"The pick {item.resource_id} has no time, or names no station.")
        if item.evaluation_status != "rejected":
            phase = item.phase_hint or (phases or {}).get(item.resource_id) or "P"
            yield _pick(item.waveform_id.network_code, item.waveform_id.station_code, phase, item.time)
    elif isinstance(item, Mapping):
        yield from _picks_in(SimpleNamespace(**{str(name).strip().lower(): cell for name, cell in item.items()}))
    else:
        try:
            if hasattr(item, "trace_id"):
                peak = getattr(item, "peak_time", None)
                network = ""
                station = item.trace_id
                time = item.start_time if peak is None else peak
                phase = getattr(item, "phase", None) or "P"
            elif hasattr(item, "station"):
                network = getattr(item, "network", "")
                station = item.station
                time = item.time
                phase = getattr(item, "phase", "P")
            else:
                network, station, phase, time = item
            yield _pick(network, station, phase.strip(), time)
        except (AttributeError, TypeError, ValueError):
            raise DataError(f"{quoted(str(item))} is not a pick: a network, a station, a phase and a time.") from None


def _is_xml(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(200).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def _read_quakeml(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            return read_events(file, format="QUAKEML")
        except Exception as error:  # ObsPy raises whatever it meets.
            raise DataError(f"{path} cannot be read as QuakeML: {error}") from None


def _read_table(pattern: str, phases: bool) -> Iterator[Pick]:
    needed = ["station", "time", *["phase"] * phases]
    with open_files([pattern], Reading()) as files:
        for source in files.sources(needed):
            present = set(map(name_key, source.names))
            names = [name for name in Pick._fields if name in needed or name in present]
            places = locate(source, names).places
            for block in map(source.read, source.pieces()):
                columns = [as_text(block.columns[place]).to_pylist() for place in places]
                for row, cells in enumerate(zip(*columns, strict=True)):
                    own = {"network": "", "phase": "P"} | dict(zip(names, map(str.strip, cells), strict=True))
                    if empty := [name for name in ("station", "phase") if not own[name]]:
                        raise DataError(f"{block.place(row)} has no {empty[0]}.")
                    yield _pick(own["network"], own["station"], own["phase"], _time(own["time"], block.place(row)))


def _time(text: str, place: str) -> Any:
    if not re.search(r"\d[T ]\d\d:?\d\d:?\d\d", text) or (time := time_from(text)) is None:
        raise DataError(
            f"{place}, column 'time': {quoted(text)} is not an ISO 8601 time to the second or better, "
            "such as 2010-05-27T16:24:33.21Z."
        )
    return time
