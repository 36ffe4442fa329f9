"""The places that may be arrivals: each step up in energy, and the S that may follow a clear one."""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.seismic import close_waves, late_waves, motion, steps
from rosenblatt.seismic.energies import FEWEST_AFTER, TICK, Stretch
from rosenblatt.seismic.steps import StepCurves, step_features

NAMES = [
    *steps.NAMES,
    *(f"as_close_{phase}_{name}" for phase in "ps" for name in close_waves.NAMES),
    *late_waves.NAMES,
    *motion.NAMES,
]

# The samples are looked at where a step is this high and this loud.
_CLEAR_STEP = 0.7
_CLEAR_LOUDNESS = 2.5
_S_GAIN = close_waves.NAMES.index("s_gain_horizontal")
_LEAST_S_GAIN = 0.4
_SPECTRUM_TICKS = 3


class Candidates(NamedTuple):
    """In order of time. `features` has a row (`NAMES`) for each."""

    ticks: Integers
    times: Integers
    is_close_s: Array
    """Which were found on the samples, and so have an exact time. The others have that of their tick."""
    features: Array
    sizes: Array
    """The mean log energy of the loudest tick in each one's first second."""
    spectra: Array
    """The log energy of each one's first ticks, as (candidate, direction, band)."""
    first_tick: int
    loudness: Array
    """Of each half second from `first_tick` on, as (direction, tick)."""


def steps_in(stretch: Stretch, reach: int) -> Candidates:
    """The steps alone, with only `steps.NAMES`, as a model from release 0.2 takes them."""
    curves = StepCurves.of(stretch, reach)
    ticks = curves.steps()
    features = step_features(stretch, curves, ticks)
    return Candidates(
        ticks,
        stretch.time(ticks),
        np.zeros(len(ticks), bool),
        features,
        *_sizes_and_spectra(stretch, ticks),
        curves.first,
        curves.loudness(2),
    )


def candidates_in(stretch: Stretch, edges: tuple[float, ...], reach: int = 0) -> Candidates:
    """Those up to `reach` ticks beyond the stretch's windows."""
    curves = StepCurves.of(stretch, reach)
    clear = curves.steps(_CLEAR_STEP, _CLEAR_LOUDNESS)
    late, late_gains = late_waves.late_waves(stretch, clear)
    coarse = curves.steps()
    is_new = (late_waves.distances(late, coarse)[0] > 1) & (late < curves.described.stop)
    coarse = np.union1d(coarse, late[is_new])
    close = close_waves.close_waves(stretch, clear, edges)
    has_s = close.features[:, _S_GAIN] > _LEAST_S_GAIN
    s_ticks = (close.s_times[has_s] - stretch.time(0) + TICK // 2) // TICK
    ticks = np.concatenate([coarse, s_ticks.clip(curves.described.start, curves.described.stop - 1)])
    times = np.concatenate([stretch.time(coarse), close.s_times[has_s]])
    is_close_s = np.arange(len(ticks)) >= len(coarse)
    as_p, as_s = np.zeros((2, len(ticks), len(close_waves.NAMES)), np.float32)
    as_p[coarse.searchsorted(clear)] = close.features
    as_s[is_close_s] = close.features[has_s]
    motions = np.zeros((len(ticks), len(motion.NAMES)), np.float32)
    motions[coarse.searchsorted(clear)] = close.motion
    order = np.argsort(times, kind="stable")
    ticks = ticks[order]
    as_late = late_waves.late_features(ticks, late, late_gains)
    features = np.hstack([step_features(stretch, curves, ticks), as_p[order], as_s[order], as_late, motions[order]])
    sizes, spectra = _sizes_and_spectra(stretch, ticks)
    return Candidates(
        ticks, times[order], is_close_s[order], features, sizes, spectra, curves.first, curves.loudness(2)
    )


def _sizes_and_spectra(stretch: Stretch, ticks: Integers) -> tuple[Array, Array]:
    energies = stretch.energies[..., ticks[:, np.newaxis] + np.arange(FEWEST_AFTER)]
    spectra = np.log(energies[..., :_SPECTRUM_TICKS].mean(axis=-1)).transpose(2, 0, 1)
    return np.log(energies).mean(axis=(0, 1)).max(axis=1), spectra
