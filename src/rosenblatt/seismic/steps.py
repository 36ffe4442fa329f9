"""Where the energy steps up, and what the neuron is told of each such place.

The rises say whether something stands out from the noise. What is added here tells a P from an S and from a
bump in a coda: what came before, what follows, and how the horizontals compare with the vertical.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.seismic import rises
from rosenblatt.seismic.energies import FEWEST_AFTER, FEWEST_BEFORE, TICKS_A_SECOND, Stretch
from rosenblatt.seismic.rises import TICKS_IN_CACHE, bounded, rolling, window_means

# A narrow filter answers late, by these ticks, and its energy is less steady, so it counts for less.
_DELAYS = 2, 1, 1, 0, 0, 0, 0, 0
_TRUST = np.array([0.5, 0.6, 0.75, 0.9, 1, 1, 1, 1], np.float32)
# A candidate is a peak of the step in log energy that is this high and this loud.
_LEAST_STEP = 0.4
_LEAST_LOUDNESS = 1.2
# The background is the quietest 2 s in so many ticks, which begin this far before the candidate.
_QUIET_BEFORE = 160
_QUIET_TICKS = 256
# The lengths of the windows, and the furthest that a feature looks from its candidate.
_LEVEL_TICKS = (2, 4, 8)
_LOUDNESS_TICKS = (2, 4, 8, 16)
_REACH = 96


class StepCurves(NamedTuple):
    """The step, the levels and the loudnesses, as (curve, direction, tick), from the stretch's tick `first` on."""

    first: int
    values: Array

    @classmethod
    def of(cls, stretch: Stretch, reach: int) -> "StepCurves":
        """Enough to describe the ticks up to `reach` beyond the stretch's windows."""
        first = max(FEWEST_BEFORE, stretch.windows.start - reach) - _REACH
        stop = min(stretch.energies.shape[-1] - FEWEST_AFTER, stretch.windows.stop + reach) + _REACH
        starts = range(first, stop, TICKS_IN_CACHE)
        blocks = [_curves(stretch.energies, start, min(stop, start + TICKS_IN_CACHE)) for start in starts]
        return cls(first, np.concatenate(blocks, axis=-1))

    @property
    def described(self) -> range:
        """The ticks whose surroundings are known."""
        return range(self.first + _REACH, self.first + self.values.shape[-1] - _REACH)

    def loudness(self, length: int) -> Array:
        """In windows of so many ticks, as (direction, tick)."""
        return np.asarray(self.values[1 + len(_LEVEL_TICKS) + _LOUDNESS_TICKS.index(length)])

    def steps(self, least_step: float = _LEAST_STEP, least_loudness: float = _LEAST_LOUDNESS) -> Integers:
        """The ticks at which the step peaks, in either direction."""
        step = self.values[0].max(axis=0)
        before, now, after = (step[_REACH + offset : offset - _REACH] for offset in (-1, 0, 1))
        loud = self.loudness(4).max(axis=0)[_REACH:-_REACH] > least_loudness
        return self.described.start + np.flatnonzero((now > least_step) & (now >= before) & (now > after) & loud)


def step_features(stretch: Stretch, curves: StepCurves, ticks: Integers) -> Array:
    """A row of features (`NAMES`) for each tick."""
    around = np.vstack([values for _, values in _surroundings(curves.values, ticks - curves.first)])
    columns = rises.rise_features(stretch.energies, ticks), bounded(around).T, stretch.both_directions(ticks)[:, None]
    return np.hstack(columns)


def _curves(energies: Array, start: int, stop: int) -> Array:
    """The step, the levels and the loudnesses of these ticks, as (curve, direction, tick), in logarithms of energy.

    A level is a mean over the bands, and a loudness leans to the bands that stand out most. Both are over the quietest
    2 s nearby, in windows of several lengths from the tick on. Past the record's ends, its outermost ticks stand in.
    """
    count = stop - start
    longest = max(_LOUDNESS_TICKS)
    first = start - _QUIET_BEFORE
    length = count + _QUIET_TICKS + 2 * longest
    whole = energies[..., max(0, first) : max(0, first + length + max(_DELAYS))]
    if whole.shape[-1] < length + max(_DELAYS):
        head, tail = (part.mean(axis=-1, keepdims=True) for part in (energies[..., :8], energies[..., -4:]))
        whole = np.concatenate([head.repeat(max(0, -first), -1), whole, tail.repeat(length + max(_DELAYS), -1)], -1)
    energy = np.stack([whole[:, band, delay : delay + length] for band, delay in enumerate(_DELAYS)], axis=1)
    means = window_means(energy, max(_LEVEL_TICKS))
    quiet = rolling(np.minimum, means[8], _QUIET_TICKS)[..., : count + longest]
    logs = {ticks: np.log(means[ticks][..., _QUIET_BEFORE - 4 : _QUIET_BEFORE + count]) for ticks in _LEVEL_TICKS}
    step = _TRUST @ np.maximum(logs[2][..., 4:] - logs[4][..., :-4], 0) / len(_TRUST)
    floor = _TRUST @ np.log(quiet[..., :count])
    levels = [(_TRUST @ series[..., 4:] - floor) / _TRUST.sum() for series in logs.values()]
    with np.errstate(over="ignore"):
        ratios = (energy[..., _QUIET_BEFORE : _QUIET_BEFORE + count + longest] / quiet).mean(axis=1).clip(max=1e30)
    return np.stack([step, *levels, *(np.log(series[:, :count]) for series in window_means(ratios, longest).values())])


def _surroundings(curves: Array, ticks: Integers) -> Iterator[tuple[str, Array]]:
    """Each feature's name and values: a row for each direction, or one row for the contrast between them."""

    def span(first: int, stop: int) -> str:
        return f"{first / TICKS_A_SECOND:g}_to_{stop / TICKS_A_SECOND:g}s"

    def within(curve: Array, first: int, stop: int) -> Array:
        return curve.take(ticks + np.arange(first, stop)[:, np.newaxis], axis=-1)

    def contrast(values: Array) -> Array:
        return np.asarray(2 * (values[1:] - values[:1]))

    level = dict(zip(_LEVEL_TICKS, curves[1:], strict=False))
    loudness = dict(zip(_LOUDNESS_TICKS, curves[1 + len(level) :], strict=True))
    for name, curve in (("level", level), ("loudness", loudness)):
        for first, length in ((-12, 8), (-5, 4), (0, 2), (4, 4), (8, 8)):
            yield f"{name}_{span(first, first + length)}", curve[length][:, ticks + first]
        for length, first, earlier in ((2, -4, 4), (4, -5, 4), (8, -9, 8)):
            gain = curve[length][:, ticks] - curve[earlier][:, ticks + first]
            yield f"{name}_gain_{span(0, length)}", gain
            yield f"{name}_gain_{span(0, length)}", contrast(gain)
        now = within(curve[2], 0, 3).max(axis=1)
        for first, stop in ((-8, -2), (-48, -2), (4, 12), (4, 40)):
            yield f"{name}_over_peak_{span(first, stop)}", now - within(curve[2], first, stop).max(axis=1)
    for first, length in ((-5, 4), (0, 2), (0, 4), (4, 4), (8, 16)):
        yield f"loudness_{span(first, first + length)}", contrast(loudness[length][:, ticks + first])
    before = loudness[4][:, ticks - 5]
    for first in (-12, -24, -64):
        yield f"already_risen_{span(first, -1)}", before - within(loudness[4], first, -4).min(axis=1)
    for stop in (4, 16):
        yield f"stays_up_{span(0, stop)}", within(loudness[2], 0, stop).min(axis=1) - before
    step = curves[0][:, ticks]
    yield "step", 2 * step
    for first, stop in ((-6, -1), (-16, -6), (-48, -16), (-96, -48), (2, 8), (8, 40)):
        yield f"other_step_{span(first, stop)}", 2 * within(curves[0], first, stop).max(axis=1)
    for first, stop in ((-4, -1), (-16, -1), (-64, -1), (2, 5), (2, 16)):
        yield f"step_over_others_{span(first, stop)}", 3 * (step - within(curves[0], first, stop).max(axis=1))


NAMES = [
    *rises.NAMES,
    *(
        f"{name}_{direction}"
        for name, values in _surroundings(_curves(np.ones((2, 8, 1)), -_REACH, _REACH), np.array([_REACH]))
        for direction in (rises.DIRECTIONS if len(values) == 2 else ["horizontal_less_vertical"])
    ),
    "both_directions",
]
