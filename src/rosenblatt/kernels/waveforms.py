"""The loops that touch every sample of a waveform."""

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.kernels.operations import rarely
from rosenblatt.kernels.simd import filters
from rosenblatt.kernels.simd.compile import compiled, compiled_as, inlined

_GLITCH_SAMPLES = 4


@compiled
def band_energies(samples: Floats, edges: Integers, sections: Floats, energies: Floats) -> None:
    """Fill `energies[tick]` with each of eight bands' mean square over `samples[edges[tick] : edges[tick + 1]]`.

    All the bands take x - x[-2] three times. Then each has three sections, y = x + a * y[-1] + b * y[-2], and a gain:
    `sections` has the rows a, b, a, b, a, b and gain.
    """
    _filter_bands(samples, edges, sections, energies)


@compiled_as(dense=filters.filter_bands)
def _filter_bands(samples: Floats, edges: Integers, sections: Floats, energies: Floats) -> None:
    from scipy.signal import lfilter, sosfilt

    signal = lfilter([1, 0, -3, 0, 3, 0, -1], 1, samples[edges[0] : edges[-1]] - samples[edges[0]])
    for band, (*poles, gain) in enumerate(sections.T):
        y = gain * sosfilt([[1, 0, 0, 1, -a, -b] for a, b in np.reshape(poles, (3, 2))], signal)
        energies[:, band] = np.add.reduceat(y**2, edges[:-1] - edges[0]) / np.diff(edges)


@compiled
def blank_dead_runs(samples: Floats, rate: float) -> None:
    """Write NaN over the runs of one value that are a filled gap or a dead sensor, not ground motion."""
    shortest = 5
    second = int(rate)
    start = 0
    while start + shortest <= len(samples):
        # Any run that is long enough holds a pair at this spacing, so most samples are never looked at.
        pair = start + shortest - 2
        if samples[pair] != samples[pair + 1]:
            start = pair + 1
            continue
        value = samples[pair]
        first = pair
        stop = pair + 2
        while first > 0 and samples[first - 1] == value:
            first -= 1
        while stop < len(samples) and samples[stop] == value:
            stop += 1
        if stop - first >= shortest and _is_dead(samples, first, stop, second):
            for place in range(first, stop):
                samples[place] = np.nan
        start = stop


@inlined
def _is_dead(samples: Array, first: int, stop: int, second: int) -> bool:
    """A short run may be clipping, at the peak of its surroundings, or a signal too weak to move the digitiser."""
    if stop - first >= 3 * second:
        return True
    value = samples[first]
    before = max(0, first - second)
    after = min(len(samples), stop + second)
    low = np.inf
    high = -np.inf
    repeats = 0
    for place in range(before, after):
        if abs(samples[place] - value) > 0:
            low = min(low, samples[place])
            high = max(high, samples[place])
        repeats += (before < place < first or place > stop) and samples[place] == samples[place - 1]
    others = after - before - (stop - first)
    # A signal comes near the level at which it clips. A filler, such as the least 32-bit number, lies far from it.
    if max(low - value, value - high) > 2 * (high - low) > 0:
        return True
    if value != 0 and not low < value < high and (repeats or stop - first < second // 2):
        return False
    # Chance gives a run of n about once in (others / repeats) ** n samples.
    return stop - first >= second or ((repeats + 1) / (others + 1)) ** (stop - first - 1) < 1e-7


@compiled(reassociate=True)
def curvature_energies(samples: Floats, block: int, energies: Floats) -> None:
    """Fill `energies` with the mean squared second difference of each `block` samples."""
    for number in range(len(energies)):
        total = 0.0
        for place in range(number * block + 2, (number + 1) * block + 2):
            total += _curvature(samples, place) ** 2
        energies[number] = total / block


@compiled(reassociate=True)
def mend_glitches(samples: Floats, rate: float) -> None:
    """Take out spikes and steps: sharp bends of up to four samples, after which the signal is as calm as before."""
    half = int(rate / 2)
    offset = 0.0
    done = 0
    usual = _mean_curvature(samples, 2, half)
    for place in range(half + 2, len(samples) - half - _GLITCH_SAMPLES - 2):
        curvature = _curvature(samples, place)
        after = place + _GLITCH_SAMPLES
        if rarely(place < done + 2):
            continue
        if rarely(curvature > 10 * usual) and _mean_curvature(samples, after + 2, half) <= 2 * usual:
            _shift(samples[done:place], offset)
            # The microseism's slope goes on through the mended samples.
            last = samples[place - 1]
            slope = (samples[place - 1] - samples[place - 9]) / 8
            for step in range(_GLITCH_SAMPLES):
                samples[place + step] = last + slope * (step + 1)
            offset = last + slope * (_GLITCH_SAMPLES + 1) - samples[after]
            done = after
        else:
            usual = usual * (31 / 32) + curvature / 32
    _shift(samples[done:], offset)


@inlined
def _curvature(samples: Array, place: int) -> float:
    """The size of the second difference that ends at this sample."""
    return float(abs(samples[np.uint64(place)] - 2 * samples[np.uint64(place - 1)] + samples[np.uint64(place - 2)]))


@inlined
def _mean_curvature(samples: Array, first: int, count: int) -> float:
    total = 0.0
    for place in range(first, first + count):
        total += _curvature(samples, place)
    return total / count


@inlined
def _shift(samples: Array, offset: float) -> None:
    if offset:
        for place in range(len(samples)):
            samples[place] += offset
