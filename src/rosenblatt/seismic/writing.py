"""Detections and arrivals for other programs: CSV, QuakeML and PyOcto."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from obspy.core import event as quakeml

from rosenblatt.core.atomic import atomic_write
from rosenblatt.core.errors import DataError
from rosenblatt.core.outputs import QUAKEML_MARK
from rosenblatt.core.wording import quoted
from rosenblatt.io.writing import csv_header, csv_output, csv_rows, separator_for
from rosenblatt.seismic.detections import COINCIDENCE_S, Arrival, Detection, seen_together
from rosenblatt.seismic.picks import read_picks

_LONGEST_CODE = 8
_FORMS = {"score": ".4f", "amplitude": ".6g", "snr_db": ".1f"}


def to_catalog(found: Iterable[Detection] | Iterable[Arrival], within_s: float = COINCIDENCE_S) -> Any:
    """Give detections or arrivals to ObsPy, as automatic picks.

    Parameters
    ----------
    found
        The result of `detect` or of `pick`.
    within_s
        Detections within so many seconds share an event, one from each station. Arrivals are not associated, so one
        event holds them all, with their amplitudes.

    Returns
    -------
    obspy.Catalog
        It can be written as QuakeML.

    Examples
    --------
    >>> import obspy
    >>> from rosenblatt import seismic
    >>> len(to_catalog(seismic.detect(obspy.read())))
    1
    """

    def pick_of(row: Any, phase: str, comment: str = "") -> Any:
        return quakeml.Pick(
            time=row.time,
            waveform_id=quakeml.WaveformStreamID(*row[:4]),
            phase_hint=phase,
            evaluation_mode="automatic",
            comments=[quakeml.Comment(text=f"score={row.score:.4f}{comment}")],
        )

    rows: list[Any] = list(found)
    check_quakeml_codes(row[:4] for row in rows)
    if not rows or not isinstance(rows[0], Arrival):
        groups = seen_together(rows, 1, within_s)
        return quakeml.Catalog(
            [quakeml.Event(picks=[pick_of(d, "P", f" end={d.end}") for d in group]) for group in groups]
        )
    picks = [pick_of(row, row.phase) for row in rows]
    amplitudes = [
        quakeml.Amplitude(
            generic_amplitude=row.amplitude,
            unit="other",
            snr=10 ** (row.snr_db / 20),
            pick_id=pick.resource_id,
            waveform_id=pick.waveform_id,
        )
        for row, pick in zip(rows, picks, strict=True)
    ]
    note = quakeml.Comment(text="These picks are not associated into earthquakes.")
    return quakeml.Catalog([quakeml.Event(picks=picks, amplitudes=amplitudes, comments=[note])])


def check_quakeml_codes(channels: Iterable[Sequence[str]]) -> None:
    """Raise unless each channel's network, station, location and channel codes fit QuakeML's schema."""
    for codes in channels:
        for kind, code in zip(Arrival._fields, codes, strict=False):
            if len(code) > _LONGEST_CODE or not code.isprintable():
                raise DataError(
                    f"QuakeML cannot hold the {kind} code {quoted(code)}: it takes up to {_LONGEST_CODE} printable "
                    "characters. Change the code, or write CSV."
                )


def to_pyocto(picks: Any) -> Any:
    """Give P and S picks to PyOcto, which associates them into earthquakes.

    Parameters
    ----------
    picks
        In any form that `read_picks` takes.

    Returns
    -------
    pandas.DataFrame
        The frame that PyOcto's `associate` takes. Stations are named as by its `inventory_to_df`, with no location.
        Times are seconds since 1970.

    Examples
    --------
    >>> to_pyocto([("BW", "UH1", "Pg", "1970-01-01T00:01:00")]).values.tolist()
    [['BW.UH1.', 'P', 60.0]]
    """
    import pandas as pd

    rows = [
        (f"{pick.network}.{pick.station}.", pick.wave, pick.time.timestamp) for pick in read_picks(picks) if pick.wave
    ]
    return pd.DataFrame(rows, columns=["station", "phase", "time"])


def is_quakeml(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in (".xml", ".qml", ".quakeml")


def write_found(found: Sequence[Any], fields: Sequence[str], path: Path | None, within_s: float) -> None:
    """Detections or arrivals as QuakeML, if the name says so, or as CSV. None is standard output."""
    if path and is_quakeml(path):
        catalog = to_catalog(found, within_s)
        catalog.resource_id = quakeml.ResourceIdentifier(prefix=QUAKEML_MARK)
        with atomic_write(path) as file:
            catalog.write(file, format="QUAKEML")
        return
    separator = separator_for(path)
    with csv_output(path) as output:
        output.write(csv_header(fields, separator))
        if found:
            columns = ([format(getattr(row, name), _FORMS.get(name, "")) for row in found] for name in fields)
            output.write(csv_rows([pa.array(column) for column in columns], separator))
