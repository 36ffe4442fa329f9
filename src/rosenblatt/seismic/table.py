"""Windows as a table, with the lesson's four features beside the detector's own."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view

from rosenblatt.arrays import Array, Integers
from rosenblatt.errors import DataError
from rosenblatt.seismic.archive import Archive, Chunk
from rosenblatt.seismic.energies import TICKS_A_SECOND, Stretch
from rosenblatt.seismic.picks import read_picks
from rosenblatt.seismic.picture import high_passed
from rosenblatt.seismic.records import NEITHER, Record, arrivals_by_station, map_records
from rosenblatt.seismic.rises import BACKGROUND_TICKS, NAMES, window_features

_WINDOW_S = 2
_ROWS_A_BATCH = 4096


def features(waveforms: Any, picks: Any = None, *, n_jobs: int | None = None) -> Any:
    """A pandas frame with a row for each window, four a second. With picks it has a `label`, and no codas."""
    archive = Archive.of(waveforms)
    table = pa.Table.from_batches(list(feature_batches(archive, picks, n_jobs, verbose=False)))
    if archive.problems:
        raise DataError(archive.problem_messages()[0])
    return table.to_pandas()


def feature_batches(archive: Archive, picks: Any, n_jobs: int | None, *, verbose: bool) -> Iterator[Any]:
    """The table as Arrow batches."""
    arrivals = None if picks is None else arrivals_by_station(read_picks(picks))

    def batches(chunk: Chunk, record: Record) -> list[Any]:
        name = ".".join([*chunk.instrument[:3], record.stretch.channel])
        return list(_batches(name, record, labelled=arrivals is not None))

    empty = True
    for some in map_records(batches, archive, arrivals, n_jobs, verbose):
        empty = empty and not some
        yield from some
    if empty:
        raise DataError(" ".join(["There is no window: a record must last 5 s or more.", *archive.notes]))


def _batches(name: str, record: Record, *, labelled: bool) -> Iterator[Any]:
    stretch, labels = record.stretch, record.labels()
    assert stretch.run is not None
    samples = high_passed(stretch.run)
    for first in range(0, len(labels), _ROWS_A_BATCH):
        kept = np.flatnonzero(labels[first : first + _ROWS_A_BATCH] != NEITHER)
        if len(kept):
            windows = stretch.windows[first : first + _ROWS_A_BATCH]
            ticks = kept + windows.start
            columns = {
                "trace_id": pa.repeat(name, len(ticks)),
                "time": pa.array(stretch.time(ticks) // 10**6, pa.timestamp("ms", "UTC")),
                **_lesson_features(stretch, samples, ticks),
                **dict(zip(NAMES, window_features(stretch.energies, windows)[kept].T, strict=True)),
            }
            yield pa.record_batch(columns | ({"label": labels[first + kept]} if labelled else {}))


def _lesson_features(stretch: Stretch, samples: Array, ticks: Integers) -> dict[str, Array]:
    """Of the 2 s from each tick, on the vertical above 1 Hz."""
    assert stretch.run is not None
    run, length = stretch.run, round(_WINDOW_S * stretch.run.rate_hz)
    starts = run.places(stretch.time(ticks)).clip(max=len(samples) - length)
    windows = sliding_window_view(samples, length)[starts]
    windows = windows - windows.mean(axis=1, keepdims=True)
    windows /= np.abs(windows).max(axis=1, keepdims=True) + 1e-300
    squares, power = windows**2, np.abs(np.fft.rfft(windows * np.hanning(length))) ** 2
    frequencies = np.fft.rfftfreq(length, 1 / run.rate_hz)
    energy = np.pad(stretch.energies[0].sum(axis=0, dtype=np.float64), BACKGROUND_TICKS, constant_values=np.nan)
    around = sliding_window_view(energy, BACKGROUND_TICKS + _WINDOW_S * TICKS_A_SECOND)[ticks]
    columns = {
        "sta_lta": np.nanmean(around[:, BACKGROUND_TICKS:], axis=1) / np.nanmean(around[:, :BACKGROUND_TICKS], axis=1),
        "kurtosis": np.mean(squares**2, axis=1) / (np.mean(squares, axis=1) ** 2 + 1e-300),
        "spectral_centroid_hz": power @ frequencies / (power.sum(axis=1) + 1e-300),
        "dominant_freq_hz": frequencies[power.argmax(axis=1)],
    }
    return {name: values.astype(np.float32) for name, values in columns.items()}
