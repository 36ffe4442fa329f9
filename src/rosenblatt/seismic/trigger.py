"""From scores to one detection an earthquake."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.signal import butter, sosfilt

from rosenblatt.arrays import Array, Floats
from rosenblatt.seismic.archive import SECOND
from rosenblatt.seismic.energies import FEWEST_AFTER, FEWEST_BEFORE, TICK, TICKS_A_SECOND, Stretch, bands_at
from rosenblatt.seismic.rises import BACKGROUND_TICKS, GAP_TICKS, feature_blocks, rolling

_PEAK_TICKS = 4
_SHORTEST_S, _LONGEST_S, _S_WAVE_S = 5, 120, 15
_DB = np.log(10) / 10
# A coda has ended once it is this near the background, or this far below its peak.
_QUIET, _DECAYED = 2 * _DB, 30 * _DB
# Within a coda, a new earthquake must pass all before it by more than an S wave passes its P.
_LEAP_EARLY, _LEAP_LATE = 30 * _DB, 15 * _DB
# Nor may a doubtful detection hide a sure one.
_FAR_SURER = 0.9


class Peak(NamedTuple):
    """A peak of the score. `leap` is how far its log energy passes any in the minute before."""

    time: int
    end: int
    score: float
    leap: float


def scores_of(stretch: Stretch, weights: Floats, bias: float) -> Array:
    """A score for every tick, which is minus infinity away from the stretch's own windows."""
    length, windows = stretch.energies.shape[-1], stretch.windows
    ticks = range(
        max(FEWEST_BEFORE, windows.start - _PEAK_TICKS), min(length - FEWEST_AFTER, windows.stop + _PEAK_TICKS)
    )
    scores = np.full(length, -np.inf)
    blocks = (np.einsum("i,ij", weights.astype(np.float32), block) for block in feature_blocks(stretch.energies, ticks))
    scores[ticks.start : ticks.stop] = np.concatenate(list(blocks)) + bias
    return scores


def peaks_of(stretch: Stretch, scores: Array, threshold: float, edges: tuple[float, ...]) -> list[Peak]:
    """The ticks that reach the threshold and that nothing within a second beats."""
    ticks = np.flatnonzero((scores >= threshold) & (scores == maximum_filter1d(scores, 2 * _PEAK_TICKS + 1)))
    peaks = []
    for tick in (tick for tick in ticks.tolist() if tick in stretch.windows):
        gap = tick - GAP_TICKS
        usual = stretch.energies[..., max(0, gap - BACKGROUND_TICKS) : gap].mean(axis=-1, keepdims=True)
        first = max(0, tick - 60 * TICKS_A_SECOND)
        ratios = stretch.energies[..., first : tick + _LONGEST_S * TICKS_A_SECOND] / usual
        level, onset = np.log(rolling(np.add, ratios, 4) / 4).mean(axis=(0, 1)), tick - first
        leap = level[onset : onset + 16].max() - level[: onset - 4].max()
        time = _onset(stretch, tick, ratios[0, :, onset : onset + 4].mean(axis=-1), edges)
        peaks.append(Peak(time, stretch.time(tick + _coda_ticks(level[onset:])), float(scores[tick]), float(leap)))
    return peaks


def one_an_earthquake(peaks: Iterable[Peak]) -> Iterator[Peak]:
    """Of one instrument's peaks in order, those that are not the S wave or the coda of an earlier one."""
    current = None
    for peak in peaks:
        if current and peak.time < current.end:
            early = peak.time < current.time + _S_WAVE_S * SECOND
            if peak.leap < (_LEAP_EARLY if early else _LEAP_LATE) and peak.score < current.score + _FAR_SURER:
                if early:
                    current = current._replace(end=max(current.end, peak.end))
                continue
            current = current._replace(end=peak.time)
        if current:
            yield current
        current = peak
    if current:
        yield current


def _coda_ticks(level: Array) -> int:
    """From each second's log energy over the background."""
    ticks = np.arange(len(level))
    decayed = (level < np.maximum.accumulate(level) - _DECAYED) & (ticks >= _S_WAVE_S * TICKS_A_SECOND)
    ended = rolling(np.logical_and, (level < _QUIET) | decayed, 4)
    ended[: _SHORTEST_S * TICKS_A_SECOND] = False
    return int(ended.argmax()) if ended.any() else len(level) + 3


def _onset(stretch: Stretch, tick: int, gains: Array, edges: tuple[float, ...]) -> int:
    """Where the samples, in the bands that rose most, best split into quiet and loud (Maeda's AIC)."""
    run, time = stretch.run, int(stretch.time(tick))
    if run is None:
        return time + TICK // 2
    bands = bands_at(run.rate_hz, edges)
    risen = np.flatnonzero(np.log(gains) >= min(np.log(gains.max()) / 2, np.log(gains.max())))
    start, first, stop = run.places(time + np.array([-12, -6, 4]) * TICK).clip(0, len(run.samples))
    samples = run.samples[start:stop] - run.samples[start]
    squares = sosfilt(_band_pass(bands[risen[0]][0], bands[risen[-1]][1], run.rate_hz), samples)[first - start :] ** 2
    counts, floor = np.arange(1, len(squares)), squares.mean() * 1e-12 + 1e-300
    before, after = np.cumsum(squares)[:-1] / counts, np.cumsum(squares[::-1])[-2::-1] / counts[::-1]
    criterion = counts * np.log(before + floor) + counts[::-1] * np.log(after + floor)
    plausible = np.flatnonzero((after > before) & (counts > len(counts) / 5) & (counts < len(counts) * 0.9))
    return run.time(first + 1 + int(plausible[criterion[plausible].argmin()])) if len(plausible) else time


@cache
def _band_pass(low: float, high: float, rate_hz: float) -> Floats:
    return np.asarray(butter(2, [low, high], "bandpass", fs=rate_hz, output="sos"))
