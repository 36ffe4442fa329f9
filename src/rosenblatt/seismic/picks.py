"""Picks and detections, read from tables, from QuakeML or from ObsPy's objects."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from decimal import Decimal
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
# Seconds since 1970. Without its point, such a number could be a date and an hour.
_SECONDS = re.compile(r"-?(\d{1,10})\.\d+")
_EPOCH_DIGITS = 9
_DIRECT_WAVE = re.compile(r"[ie]?([ps])[gnb*1]?", re.IGNORECASE)


class Pick(NamedTuple):
    """An arrival that somebody, or some program, has timed.

    Parameters
    ----------
    network, station
        The station's codes.
    phase, time
        The phase's name, such as "P" or "Sg", and its onset.

    Examples
    --------
    >>> Pick("BW", "RJOB", "Pg", UTCDateTime("2009-08-24T00:20:07.7")).wave
    'P'
    """

    network: str
    station: str
    phase: str
    time: UTCDateTime

    @property
    def wave(self) -> str | None:
        """P for Pg, Pn, iP and the like, S likewise, and None for any other phase."""
        named = _DIRECT_WAVE.fullmatch(self.phase)
        return named[1].upper() if named else None


def read_picks(picks: Any, *, phases: bool = True) -> list[Pick]:
    """Read picks from a table, from QuakeML, or from ObsPy's or SeisBench's objects.

    Parameters
    ----------
    picks
        A file, a frame, or a list of picks or of files. A table has the columns network, station, phase and time.
        The network may be absent, or be part of the station, as in BW.UH1.
    phases
        Whether a table must have a column of phases. Where it has none, the rows count as P.

    Returns
    -------
    list of Pick
        In the order given.

    Examples
    --------
    >>> read_picks([{"station": "BW.RJOB", "phase": "P", "time": "2009-08-24T00:20:07.7"}])
    [Pick(network='BW', station='RJOB', phase='P', time=UTCDateTime(2009, 8, 24, 0, 20, 7, 700000))]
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
    return {station: np.sort(onsets) for station, onsets in times.items()}


def wave_times(picks: list[Pick], wave: str) -> dict[str, Integers]:
    """Each station's P or S times. Picks within half a second, as from two channels, are one."""
    by_station = times_by_station(pick for pick in picks if pick.wave == wave)
    return {name: times[np.diff(times, prepend=times[0] - SECOND) > SECOND // 2] for name, times in by_station.items()}


def spelt_as(picks: list[Pick], stations: Collection[tuple[str, str]]) -> list[Pick]:
    """The picks under the codes of these stations. Case and blanks do not count, nor a network that one side lacks."""

    def plain(code: str) -> str:
        return code.strip().upper()

    def known(network: str, station: str) -> tuple[str, str]:
        same = [codes for codes in stations if plain(codes[1]) == plain(station)]
        exact = [codes for codes in same if codes == (network, station)] or [
            codes for codes in same if plain(codes[0]) == plain(network)
        ]
        fitting = exact or [codes for codes in same if not plain(codes[0]) or not plain(network)]
        if len(fitting) > 1:
            choices = listed(sorted(map(".".join, fitting)))
            raise DataError(f"The picks at {quoted(station)} do not say which of {choices} they belong to.")
        return fitting[0] if fitting else (network, station)

    spellings = {codes: known(*codes) for codes in {pick[:2] for pick in picks}}
    return [Pick(*spellings[pick[:2]], pick.phase, pick.time) for pick in picks]


def _pick(network: Any, station: Any, phase: str, time: Any) -> Pick:
    """A frame's empty cell is None or NaN."""
    network, station = ("" if code is None or code != code else str(code) for code in (network, station))
    if not network and "." in station:
        network, station, *_ = station.split(".")
    return Pick(network, station, phase, UTCDateTime(time.isoformat() if isinstance(time, datetime) else time))


def _picks_in(item: Any, phases: dict[Any, str] | None = None) -> Iterator[Pick]:
    """The picks of a file or an event, or the one pick that the item is. `phases` has those that origins name."""
    if isinstance(item, str | os.PathLike):
        yield from read_picks(item)
    elif hasattr(item, "picks"):
        origins = getattr(item, "origins", ())
        named = {arrival.pick_id: arrival.phase for origin in origins for arrival in origin.arrivals}
        for pick in item.picks:
            yield from _picks_in(pick, named)
    elif hasattr(item, "waveform_id"):
        yield from _quakeml_pick(item, phases or {})
    elif isinstance(item, Mapping):
        yield from _picks_in(SimpleNamespace(**{str(name).strip().lower(): cell for name, cell in item.items()}))
    else:
        try:
            network, station, phase, time = _fields_of(item)
            yield _pick(network, station, phase.strip(), time)
        except (AttributeError, TypeError, ValueError):
            raise DataError(f"{quoted(str(item))} is not a pick: a network, a station, a phase and a time.") from None


def _quakeml_pick(pick: Any, phases: dict[Any, str]) -> Iterator[Pick]:
    """ObsPy's pick as ours, unless an analyst has rejected it."""
    if pick.time is None or pick.waveform_id is None:
        raise DataError(f"The pick {pick.resource_id} has no time, or names no station.")
    if pick.evaluation_status != "rejected":
        phase = pick.phase_hint or phases.get(pick.resource_id) or "P"
        yield _pick(pick.waveform_id.network_code, pick.waveform_id.station_code, phase, pick.time)


def _fields_of(item: Any) -> tuple[Any, ...]:
    """The network, station, phase and time of SeisBench's pick, of a record with those names, or of a tuple."""
    if hasattr(item, "trace_id"):
        peak = getattr(item, "peak_time", None)
        time = item.start_time if peak is None else peak
        return "", item.trace_id, getattr(item, "phase", None) or "P", time
    if hasattr(item, "station"):
        return getattr(item, "network", ""), item.station, getattr(item, "phase", "P"), item.time
    return tuple(item)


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
    needed = ["station", "time", "phase"] if phases else ["station", "time"]
    with open_files([pattern], Reading()) as files:
        for source in files.sources(needed):
            present = set(map(name_key, source.names))
            names = [name for name in Pick._fields if name in needed or name in present]
            places = locate(source, names).places
            for block in map(source.read, source.pieces()):
                columns = [as_text(block.columns[place]).to_pylist() for place in places]
                for row, cells in enumerate(zip(*columns, strict=True)):
                    fields = {"network": "", "phase": "P"} | dict(zip(names, map(str.strip, cells), strict=True))
                    if empty := [name for name in ("station", "phase") if not fields[name]]:
                        raise DataError(f"{block.place(row)} has no {empty[0]}.")
                    time = _time(fields["time"], fields["station"], block.place(row))
                    yield _pick(fields["network"], fields["station"], fields["phase"], time)


def _time(text: str, station: str, place: str) -> Any:
    """A small number is more likely to count from a record's start than from 1970, unless the table is PyOcto's."""
    if (seconds := _SECONDS.fullmatch(text)) and (len(seconds[1]) >= _EPOCH_DIGITS or station.count(".") == 2):
        return UTCDateTime(ns=round(Decimal(text) * SECOND))
    if not re.search(r"\d[T ]\d\d:?\d\d:?\d\d", text) or (time := time_from(text)) is None:
        raise DataError(
            f"{place}, column 'time': {quoted(text)} is not an ISO 8601 time to the second or better, "
            "such as 2010-05-27T16:24:33.21Z."
        )
    return time
