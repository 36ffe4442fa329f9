"""Detections and arrivals for other programs: CSV, QuakeML and PyOcto."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from obspy.core import event as quakeml

from rosenblatt.core.atomic import atomic_write
from rosenblatt.core.outputs import QUAKEML_MARK
from rosenblatt.io.writing import csv_header, csv_output, csv_rows, separator_for
from rosenblatt.seismic.detections import COINCIDENCE_S, Arrival, Detection, seen_together
from rosenblatt.seismic.picks import read_picks

_FORMS = {"score": ".4f", "amplitude": ".6g", "snr_db": ".1f"}


def to_catalog(found: Iterable[Detection] | Iterable[Arrival], within_s: float = COINCIDENCE_S) -> Any:
    """An ObsPy `Catalog` of automatic picks.

    Detections within `within_s` share an event, one from each station. Arrivals are not associated, so one event
    holds them all, with their amplitudes.
    """

    def pick_of(own: Any, phase: str, comment: str = "") -> Any:
        return quakeml.Pick(
            time=own.time,
            waveform_id=quakeml.WaveformStreamID(*own[:4]),
            phase_hint=phase,
            evaluation_mode="automatic",
            comments=[quakeml.Comment(text=f"score={own.score:.4f}{comment}")],
        )

    rows: list[Any] = list(found)
    if not rows or not isinstance(rows[0], Arrival):
        groups = seen_together(rows, 1, within_s)
        return quakeml.Catalog([quakeml.Event(picks=[pick_of(d, "P", f" end={d.end}") for d in own]) for own in groups])
    picks = [pick_of(own, own.phase) for own in rows]
    amplitudes = [
        quakeml.Amplitude(
            generic_amplitude=own.amplitude,
            unit="other",
            snr=10 ** (own.snr_db / 20),
            pick_id=pick.resource_id,
            waveform_id=pick.waveform_id,
        )
        for own, pick in zip(rows, picks, strict=True)
    ]
    note = quakeml.Comment(text="These picks are not associated into earthquakes.")
    return quakeml.Catalog([quakeml.Event(picks=picks, amplitudes=amplitudes, comments=[note])])


def to_pyocto(picks: Any) -> Any:
    """The P and S picks as the pandas frame that PyOcto's `associate` takes.

    Stations are named as by its `inventory_to_df`, with no location: "BW.UH1.". Times are seconds since 1970.
    """
    import pandas as pd

    rows = [(f"{own.network}.{own.station}.", own.wave, own.time.timestamp) for own in read_picks(picks) if own.wave]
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
            columns = ([format(getattr(own, name), _FORMS.get(name, "")) for own in found] for name in fields)
            output.write(csv_rows([pa.array(column) for column in columns], separator))
