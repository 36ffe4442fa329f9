"""Windows as a table, with the lesson's four features beside the detector's rises."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.core.errors import DataError
from rosenblatt.seismic.archive import Archive, TimeChunk
from rosenblatt.seismic.energies import TICK, TICKS_A_SECOND, Stretch
from rosenblatt.seismic.picks import read_picks
from rosenblatt.seismic.records import LabelledWaveform, map_records, near, picks_by_station
from rosenblatt.seismic.rises import BACKGROUND_TICKS, NAMES, rise_features
from rosenblatt.seismic.segments import high_passed

_WINDOW_S = 2
_ROWS_A_BATCH = 4096
_LESSON_NAMES = "sta_lta", "kurtosis", "spectral_centroid_hz", "dominant_freq_hz"


def features(waveforms: Any, picks: Any = None, *, n_jobs: int | None = None) -> Any:
    """Describe each window of some waveforms in numbers, as a table to learn from.

    Parameters
    ----------
    waveforms
        An ObsPy `Stream` or `Trace`, or files, folders and globs.
    picks
        With picks, the table has a `label`, and leaves out the codas.
    n_jobs
        The number of threads.

    Returns
    -------
    pandas.DataFrame
        A row for each window, four a second.

    Examples
    --------
    >>> import obspy
    >>> list(features(obspy.read()).columns[:4])
    ['trace_id', 'time', 'sta_lta', 'kurtosis']
    """
    archive = Archive.of(waveforms)
    table = pa.Table.from_batches(list(feature_batches(archive, picks, n_jobs, verbose=False)))
    if archive.problems:
        raise DataError(archive.problem_messages()[0])
    return table.to_pandas()


def feature_batches(archive: Archive, picks: Any, n_jobs: int | None, *, verbose: bool) -> Iterator[Any]:
    """The table as Arrow batches."""
    picked = None if picks is None else picks_by_station(read_picks(picks), archive)

    def batches(chunk: TimeChunk, record: LabelledWaveform) -> list[Any]:
        name = ".".join([*chunk.instrument[:3], record.stretch.channel])
        return list(_batches(name, record, labelled=picked is not None))

    empty = True
    for some in map_records(batches, archive, picked, n_jobs, verbose):
        empty = empty and not some
        yield from some
    if empty:
        raise DataError(" ".join(["There is no window: a record must last 5 s or more.", *archive.notes]))


def are_feature_names(names: list[str], *, labelled: bool) -> bool:
    """Whether the columns are the table's own. Labels that would not be made again may be somebody's work."""
    unlabelled = ["trace_id", "time", *_LESSON_NAMES, *NAMES]
    return names == unlabelled or (labelled and names == [*unlabelled, "label"])


def _batches(name: str, record: LabelledWaveform, *, labelled: bool) -> Iterator[Any]:
    """A window is an event if it starts within a tick of P. A coda is neither event nor noise, and is left out."""
    stretch = record.stretch
    times = record.times()
    samples = high_passed(record.stretch.segment)
    events = near(times, record.picks.p, -TICK, TICK - 1)
    kept = np.flatnonzero(events | record.picks.quiet(times))
    for first in range(0, len(kept), _ROWS_A_BATCH):
        places = kept[first : first + _ROWS_A_BATCH]
        ticks = places + stretch.windows.start
        columns = {
            "trace_id": pa.repeat(name, len(ticks)),
            "time": pa.array(times[places] // 10**6, pa.timestamp("ms", "UTC")),
            **_lesson_features(stretch, samples, ticks),
            **dict(zip(NAMES, rise_features(stretch.energies, ticks).T, strict=True)),
        }
        if labelled:
            columns["label"] = events[places].astype(np.int64)
        yield pa.record_batch(columns)


def _lesson_features(stretch: Stretch, samples: Array, ticks: Integers) -> dict[str, Array]:
    """Of the 2 s from each tick, on the vertical above 1 Hz."""
    segment = stretch.segment
    length = round(_WINDOW_S * stretch.segment.rate_hz)
    starts = segment.places(stretch.time(ticks)).clip(max=len(samples) - length)
    windows = sliding_window_view(samples, length)[starts]
    windows = windows - windows.mean(axis=1, keepdims=True)
    windows /= np.abs(windows).max(axis=1, keepdims=True) + 1e-300
    squares = windows**2
    power = np.abs(np.fft.rfft(windows * np.hanning(length))) ** 2
    frequencies = np.fft.rfftfreq(length, 1 / segment.rate_hz)
    energy = np.pad(stretch.energies[0].sum(axis=0, dtype=np.float64), BACKGROUND_TICKS, constant_values=np.nan)
    around = sliding_window_view(energy, BACKGROUND_TICKS + _WINDOW_S * TICKS_A_SECOND)[ticks]
    columns = {
        "sta_lta": np.nanmean(around[:, BACKGROUND_TICKS:], axis=1) / np.nanmean(around[:, :BACKGROUND_TICKS], axis=1),
        "kurtosis": np.mean(squares**2, axis=1) / (np.mean(squares, axis=1) ** 2 + 1e-300),
        "spectral_centroid_hz": power @ frequencies / (power.sum(axis=1) + 1e-300),
        "dominant_freq_hz": frequencies[power.argmax(axis=1)],
    }
    return {name: values.astype(np.float32) for name, values in columns.items()}
