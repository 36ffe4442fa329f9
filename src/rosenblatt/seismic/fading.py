"""Harder examples from easy ones: events faded into real noise.

Filters are linear, so energies add, apart from a cross term that is drawn at random.
"""

from collections.abc import Sequence

import numpy as np

from rosenblatt.arrays import Array
from rosenblatt.seismic.energies import BAND_EDGES_HZ, FEWEST_AFTER, FEWEST_BEFORE, TICK, TICKS_A_SECOND, Stretch
from rosenblatt.seismic.records import NOISE, Record
from rosenblatt.seismic.runs import spans_where

_BEFORE, _AFTER = 24 * TICKS_A_SECOND, 12 * TICKS_A_SECOND
_SHORTEST_NOISE = 6 * TICKS_A_SECOND
_SNR_DB = -3, 14
_SHARE_VERTICAL_ONLY, _SHARE_LOW_RATE = 0.15, 0.15
# Half the number of independent values that a band has in one tick.
_FREEDOM = np.maximum(1, np.diff(BAND_EDGES_HZ) / TICKS_A_SECOND)[:, np.newaxis]


def noise_in(record: Record) -> list[Array]:
    """The energies of the record's long spans of noise."""
    stretch = record.stretch
    quiet = record.arrivals.labels(stretch.time(np.arange(stretch.energies.shape[-1]))) == NOISE
    quiet[:FEWEST_AFTER] = False  # The filters are still settling.
    return [stretch.energies[..., first:stop] for first, stop in spans_where(quiet) if stop - first >= _SHORTEST_NOISE]


def faded(record: Record, onset: int, noises: Sequence[Array], random: np.random.Generator) -> Record:
    """The event at `onset`, so weak that the vertical's first 2 s are -3 to 14 dB over some other noise."""
    tick = onset // TICK - record.stretch.first_tick
    first = max(0, tick - _BEFORE)
    signal = record.stretch.energies[..., first : tick + _AFTER].astype(np.float64)
    noise = _some_noise(noises, signal.shape[-1], random)
    strength = signal[0, :, tick - first : tick - first + 9].mean(axis=-1).sum() / noise[0].mean(axis=-1).sum()
    signal *= _horizontal_balance(signal[..., : tick - first], noise) * 10 ** (random.uniform(*_SNR_DB) / 10) / strength
    return _mixed(record, record.stretch.first_tick + first, signal, noise, random)


def _horizontal_balance(own_noise: Array, noise: Array) -> Array:
    """Each direction has its own scale, so the horizontals keep the lead over noise that they had."""
    ratios = noise.mean(axis=-1).sum(axis=-1) / own_noise[..., :-1].mean(axis=-1).sum(axis=-1)
    return np.asarray(ratios / ratios[0])[:, np.newaxis, np.newaxis]


def _some_noise(noises: Sequence[Array], length: int, random: np.random.Generator) -> Array:
    """A span that is too short runs back and forth."""
    noise = noises[int(random.integers(len(noises)))]
    count = noise.shape[-1]
    places = (random.integers(2 * count) + np.arange(length)) % (2 * count)
    return noise[..., np.minimum(places, 2 * count - 1 - places)].astype(np.float64)


def _mixed(record: Record, first_tick: int, signal: Array, noise: Array, random: np.random.Generator) -> Record:
    agreement = 0.95 * np.cos(random.uniform(0, np.pi, signal.shape)) / np.sqrt(_FREEDOM)
    energies = signal + noise + 2 * agreement * np.sqrt(signal * noise)
    if random.random() < _SHARE_VERTICAL_ONLY:
        energies = energies[[0, 0]]
    if random.random() < _SHARE_LOW_RATE:
        energies = energies[:, np.arange(energies.shape[1]).clip(max=random.integers(3, 6))]
    windows = range(FEWEST_BEFORE, energies.shape[-1] - FEWEST_AFTER)
    return record._replace(stretch=Stretch(first_tick, energies.astype(np.float32), windows))
