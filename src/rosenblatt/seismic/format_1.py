"""Detecting with a model from release 0.1, which scores every tick by its rises alone and knows no S."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.ndimage import maximum_filter1d

from rosenblatt.core.arrays import Array
from rosenblatt.seismic import onsets
from rosenblatt.seismic.energies import FEWEST_AFTER, FEWEST_BEFORE, TICK, TICKS_A_SECOND, Stretch
from rosenblatt.seismic.model import Detector
from rosenblatt.seismic.peaks import Peak
from rosenblatt.seismic.phases import P
from rosenblatt.seismic.rises import rise_features

_PEAK_TICKS = 4
_SEARCH = (6, 4)
# Within a coda, a new earthquake must pass all before it by more than an S wave passes its P.
_LEAP_EARLY = 30 * onsets.DECIBEL
_LEAP_LATE = 15 * onsets.DECIBEL
# Nor may a doubtful detection hide a sure one.
_FAR_SURER = 0.9


def peaks_in(stretch: Stretch, detector: Detector, threshold: float) -> tuple[list[Peak], Array]:
    """The ticks that reach the threshold and that nothing within a second beats, and every tick's score."""
    length = stretch.energies.shape[-1]
    windows = stretch.windows
    first = windows.start - _PEAK_TICKS
    stop = windows.stop + _PEAK_TICKS
    ticks = np.arange(max(FEWEST_BEFORE, first), min(length - FEWEST_AFTER, stop))
    scores = np.full(length, -np.inf)
    scores[ticks] = detector.class_scores(rise_features(stretch.energies, ticks))[:, P]
    tops = np.flatnonzero((scores >= threshold) & (scores == maximum_filter1d(scores, 2 * _PEAK_TICKS + 1)))
    return [_peak(stretch, detector, tick, float(scores[tick])) for tick in tops.tolist() if tick in windows], scores


def _peak(stretch: Stretch, detector: Detector, tick: int, score: float) -> Peak:
    """Its leap is how far its log energy passes any in the minute before."""
    first = max(0, tick - 60 * TICKS_A_SECOND)
    ratios = onsets.over_background(stretch, tick, first, tick + onsets.LONGEST_CODA)
    onset = tick - first
    level = onsets.levels(ratios)
    gains = ratios[:1, :, onset : onset + 4].mean(axis=-1)
    leap = level[onset : onset + 16].max() - level[: onset - 4].max()
    component = stretch.components[stretch.heard_on(np.array([tick]), horizontal=False).argmax()]
    near = np.array([tick])
    times = onsets.onset_times([component.segment], stretch.time(near), gains, detector.settings.band_edges_hz, _SEARCH)
    end = stretch.time(tick + onsets.coda_ticks(level[onset:]))
    amplitude, snr = onsets.sizes([component], times, np.array([end]))
    return Peak(component.channel, "P", int(times[0]), end, score, float(amplitude[0]), float(snr[0]), float(leap))


def one_an_earthquake(peaks: Iterable[Peak]) -> Iterator[Peak]:
    """Of one instrument's peaks in order, those that are not the S wave or the coda of an earlier one."""
    current = None
    for peak in peaks:
        if current and peak.time < current.end:
            early = peak.time < current.time + onsets.S_WAVE_TICKS * TICK
            if peak.leap < (_LEAP_EARLY if early else _LEAP_LATE) and peak.score < current.score + _FAR_SURER:
                if early:
                    current = current._replace(end=max(current.end, peak.end))
                continue
        if current:
            yield current
        current = peak
    if current:
        yield current
