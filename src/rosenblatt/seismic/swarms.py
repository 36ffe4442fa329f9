"""Harder examples from easy ones: picked earthquakes are cut out, faded into real noise and laid over one another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.signal import resample_poly

from rosenblatt.core.arrays import Array
from rosenblatt.seismic.archive import LOWEST_RATE_HZ
from rosenblatt.seismic.energies import BAND_EDGES_HZ, FEWEST_AFTER, TICKS_A_SECOND, Stretch, measured
from rosenblatt.seismic.records import LabelledWaveform, StationPicks
from rosenblatt.seismic.segments import Segment, filtered, spans_where
from rosenblatt.seismic.selection import SECOND

# The seconds of an earthquake that are kept before its P, and after its S.
_HEAD_S = 3
_TAIL_S = 25
_ENOUGH_HZ = 100

_SHORTEST_NOISE = 6 * TICKS_A_SECOND
_LONGEST_NOISE = 60 * TICKS_A_SECOND
_NOISES_A_RECORD = 3
_LENGTH_S = 150
_SLOWING = 2.2
_SHARE_VERTICAL_ONLY = 0.2
_SHARE_NO_VERTICAL = 0.12
_SHARE_LOW_RATE = 0.2


class Clip(NamedTuple):
    """`samples` and `noise`, if its record has any, are (component, sample), in units of the vertical's noise."""

    rate_hz: float
    samples: Array
    noise: Array | None
    s_delay: float
    """In samples after P, and NaN if no S was picked."""
    odds: float = 1.0
    """How often it is drawn, beside others."""


def clips_of(record: LabelledWaveform, share: float) -> tuple[list[Clip], list[Array]]:
    """That share of the record's earthquakes, each up to the next P at most, and a few spans of its noise."""
    stretch = record.stretch
    picks = record.picks
    recorded_rate = stretch.segment.rate_hz
    thinning = max(1, int(recorded_rate // _ENOUGH_HZ))
    rate = recorded_rate / thinning
    live = stretch.components[0].live
    components = stretch.components[:3] if stretch.has_vertical else stretch.components[:1]
    segments = [component.segment for component in components if (component.live >= live).all()]

    def cut(time: int, seconds: float) -> Array:
        """Without the microseism, or more samples than the bands need."""
        length = round(seconds * recorded_rate)
        samples = np.array([segment.windows(segment.places(time), length) for segment in segments])
        return np.asarray(resample_poly(filtered(samples, recorded_rate, 0.7), 1, thinning, axis=1))

    spans = _noise_spans(picks.quiet(stretch.time(np.arange(len(live)))) & live)
    starts = stretch.time(np.array([first for first, _ in spans], np.int64))

    def noise_in(place: int) -> Array:
        """The filter is given a second to settle."""
        return cut(starts[place], (spans[place][1] - spans[place][0]) / TICKS_A_SECOND)[:, round(rate) :]

    clips = []
    ends = np.append(picks.p[1:] - SECOND // 2, np.iinfo(np.int64).max).clip(max=stretch.time(len(live)))
    chosen = np.diff(np.ceil(np.arange(len(picks.p) + 1) * share)) > 0
    delays = picks.s_delays() / SECOND
    for place in np.flatnonzero(record.covers(picks.p) & chosen):
        onset = picks.p[place]
        s_wave = np.nan_to_num(delays[place])
        seconds = min(s_wave + _TAIL_S, (ends[place] - onset) / SECOND)
        if seconds >= s_wave + _HEAD_S:
            samples = cut(onset - _HEAD_S * SECOND, _HEAD_S + seconds)
            noise = noise_in(int(np.abs(starts - onset).argmin())) if spans else None
            clips.append(_faded_clip(samples, noise, rate, delays[place], seconds - s_wave))
    noises = map(noise_in, range(0, len(spans), 1 + len(spans) // _NOISES_A_RECORD))
    return clips, [(noise / (noise[0].std() + 1e-300)).astype(np.float32) for noise in noises]


def _noise_spans(quiet: Array) -> list[tuple[int, int]]:
    """The first and the last ticks of the quiet spans that are long enough to use."""
    spans = [(first, min(stop, first + _LONGEST_NOISE)) for first, stop in spans_where(quiet)]
    return [(first, stop) for first, stop in spans if stop - first >= _SHORTEST_NOISE + FEWEST_AFTER]


def _faded_clip(samples: Array, noise: Array | None, rate: float, s_delay_s: float, coda_s: float) -> Clip:
    """An earthquake in units of its noise, faded in and out so that it can be added to other records."""
    head = round((_HEAD_S - 0.5) * rate)
    background = samples[0, head // 2 : head] if noise is None else noise[0]
    unit = background.std() + 1e-300
    fade = round(coda_s * rate * 0.6)
    samples[:, :head] *= np.linspace(0, 1, head)
    samples[:, -fade:] *= np.linspace(1, 0, fade) ** 2
    if noise is not None:
        noise = (noise / unit).astype(np.float32)
    return Clip(rate, (samples / unit).astype(np.float32), noise, s_delay_s * rate)


class _SwarmKind(NamedTuple):
    """The ranges from which a swarm draws its settings. `weakest_db` is its weakest P over the noise."""

    weakest_db: tuple[float, float]
    size_ratio: tuple[float, float]
    pause_s: tuple[float, float]
    speed: tuple[float, float]
    s_gain: tuple[float, float]
    share_restless: float
    most_echoes: int
    """How often the coda of P may be repeated, to put S later."""


_BUSY = _SwarmKind((-3, 25), (2, 30), (6, 60), (0.45, 2), (0.15, 4), 0.5, 0)
# Busy swarms alone would teach that a faint arrival is an S, or a bump in a coda.
_FAINT = _SwarmKind((-4, 6), (1.5, 4), (25, 60), (0.7, 1.3), (0.5, 8), 0.2, 0)
# Further away, S comes late and the coda is long, with many bumps that are no arrivals.
_DISTANT = _SwarmKind((3, 30), (1.5, 10), (60, 200), (0.3, 0.9), (0.5, 8), 0.2, 2)
_KINDS = {_BUSY: 0.45, _FAINT: 0.35, _DISTANT: 0.2}


def swarm(
    clips: Sequence[Clip], noises: Sequence[Array], random: np.random.Generator, *, events: bool
) -> LabelledWaveform:
    """Copies of two earthquakes at random times and sizes, over their own noise and that of another record."""
    kind = list(_KINDS)[random.choice(len(_KINDS), p=list(_KINDS.values()))] if events else _BUSY
    pair = [_with_later_s(clip, int(random.integers(kind.most_echoes + 1))) for clip in _draw_pair(clips, random)]
    first = pair[0]
    # Played slower, an earthquake is lower in pitch and has a later S, as a more distant one has.
    rate = max(20.0, 5 * round(first.rate_hz * _log_uniform(random, *kind.speed) / 5))
    n_components = 1 if random.random() < _SHARE_VERTICAL_ONLY else len(first.samples)
    shape = n_components, round(_LENGTH_S * rate)
    samples = _looped(noises[int(random.integers(len(noises)))], shape, random)
    if not events or random.random() < kind.share_restless:
        samples *= _bursts(shape[1], rate, random)
    for clip in pair:
        noise = noises[int(random.integers(len(noises)))] if clip.noise is None else clip.noise
        samples += _looped(noise, shape, random)
    if events:
        picks = _add_earthquakes(samples, rate, pair, kind, random)
    else:
        _add_pulse(samples, random)
        picks = StationPicks()
    return LabelledWaveform(_as_recorded(samples, rate, random), picks)


def slowed(record: LabelledWaveform) -> LabelledWaveform | None:
    """The whole record as if it came from further away. Unlike a swarm, it has a real coda to its end."""
    stretch = record.stretch
    start = stretch.time(0)
    rate = stretch.segment.rate_hz / _SLOWING
    if rate < LOWEST_RATE_HZ or not all(component.live.all() for component in stretch.components):
        return None
    segments = {
        channel: [Segment(round((segment.start - start) * _SLOWING), rate, segment.samples)]
        for channel, segment, *_ in stretch.components
    }
    slow = measured(segments, 0, int(stretch.energies.shape[-1] * _SLOWING), BAND_EDGES_HZ)
    assert slow is not None
    within = (times[(times >= start) & (times < stretch.segment.end)] for times in record.picks)
    return LabelledWaveform(slow, StationPicks(*(((times - start) * _SLOWING).astype(np.int64) for times in within)))


def _draw_pair(clips: Sequence[Clip], random: np.random.Generator) -> tuple[Clip, Clip]:
    """Two earthquakes at one sampling rate."""
    # Only an earthquake with an S pick can teach S, so those are drawn more often.
    odds = np.array([clip.odds * (1 if np.isnan(clip.s_delay) else 3) for clip in clips])
    first = clips[random.choice(len(clips), p=odds / odds.sum())]
    odds *= [clip.rate_hz == first.rate_hz and len(clip.samples) >= len(first.samples) for clip in clips]
    return first, clips[random.choice(len(clips), p=odds / odds.sum())]


def _with_later_s(clip: Clip, echoes: int) -> Clip:
    """The later half of the time from P to S is played backwards and forwards again, so many times."""
    if not clip.s_delay >= clip.rate_hz:
        return clip
    start, stop = (round(_HEAD_S * clip.rate_hz + share * clip.s_delay) for share in (0.4, 0.9))
    coda = clip.samples[:, start:stop]
    samples = np.hstack([clip.samples[:, :stop], *[coda[:, ::-1], coda] * echoes, clip.samples[:, stop:]])
    return clip._replace(samples=samples, s_delay=clip.s_delay + 2 * echoes * (stop - start))


def _as_recorded(samples: Array, rate: float, random: np.random.Generator) -> Stretch:
    """The samples as a station has them, which may lack a vertical or the higher bands."""
    segments = {
        name: [Segment(0, rate, values.astype(np.float64))] for name, values in zip("ZNE", samples, strict=False)
    }
    if random.random() < _SHARE_NO_VERTICAL and "N" in segments:
        segments = {"N": segments["N"]}
    stretch = measured(segments, 0, _LENGTH_S * TICKS_A_SECOND, BAND_EDGES_HZ)
    assert stretch is not None
    if random.random() < _SHARE_LOW_RATE:
        bands = np.arange(len(BAND_EDGES_HZ) - 1).clip(max=random.integers(3, 7))
        stretch = stretch._replace(energies=stretch.energies[:, bands])
    return stretch


def _add_earthquakes(
    samples: Array, rate: float, clips: Sequence[Clip], kind: _SwarmKind, random: np.random.Generator
) -> StationPicks:
    pause = _log_uniform(random, *kind.pause_s)
    weakest = 3**0.5 * 10 ** (random.uniform(*kind.weakest_db) / 20)
    spread = _log_uniform(random, *kind.size_ratio)
    time = random.uniform(4, 30)
    p = []
    s = []
    while time < _LENGTH_S - 8:
        clip = clips[int(random.integers(len(clips)))]
        head = round(_HEAD_S * clip.rate_hz)
        onset = round(time * rate)
        wave = clip.samples[: len(samples), max(0, head - onset) : samples.shape[1] - onset + head]
        wave = wave * _s_wave_gain(
            np.arange(wave.shape[1]) - min(head, onset), clip, _log_uniform(random, *kind.s_gain)
        )
        # Never louder than it was recorded, so that the noise that it brings along stays unheard.
        least = min(0.9, weakest / (clip.samples[0, head : head + round(2 * clip.rate_hz)].std() + 1e-30))
        size = _log_uniform(random, least, min(1, spread * least))
        samples[:, max(0, onset - head) :][:, : wave.shape[1]] += wave * size
        p.append(onset)
        if not np.isnan(clip.s_delay):
            s.append(onset + clip.s_delay)
        time += 2 + random.exponential(pause)
    return StationPicks(*((np.sort(places) * (SECOND / rate)).astype(np.int64) for places in (p, s)))


def _s_wave_gain(after_p: Array, clip: Clip, gain: float) -> Array:
    """How strong S is beside P depends on the direction to the station, so S is often made weaker."""
    s_delay = clip.rate_hz if np.isnan(clip.s_delay) else clip.s_delay
    return np.interp(after_p, [s_delay / 4, s_delay], [1, min(1, gain)]).astype(np.float32)


def _add_pulse(samples: Array, random: np.random.Generator) -> None:
    """A small pulse, or a spike that rings as a digitiser's filter does, on one component or on all."""
    steps = np.arange(samples.shape[1]) - random.uniform(0.1, 0.9) * samples.shape[1]
    near = np.abs(steps) < 100
    width = _log_uniform(random, 2, 8)
    steps = steps[near]
    shapes = (
        np.abs(steps) < width,
        np.exp(-((2 * steps / width) ** 2)),
        np.sinc(steps * random.uniform(0.6, 1)) * np.exp(-((steps / width / 3) ** 2)),
        np.cos(steps * random.uniform(1, 3)) * np.exp(-np.abs(steps) / width) * (steps > 0),
    )
    hit = slice(None) if random.random() < 0.5 else random.integers(len(samples))
    samples[hit, near] += shapes[random.integers(len(shapes))] * _log_uniform(random, 10, 150)


def _log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _looped(noise: Array, shape: tuple[int, int], random: np.random.Generator) -> Array:
    """Noise that is too short runs back and forth, and one component can stand in for another."""
    loops = (
        np.concatenate([values, values[::-1]]) for values in (noise[place % len(noise)] for place in range(shape[0]))
    )
    shifts = int(random.integers(2 * noise.shape[1])) + np.arange(shape[0]) // len(noise) * (noise.shape[1] // 2)
    return np.array([np.resize(np.roll(loop, shift), shape[1]) for loop, shift in zip(loops, shifts, strict=True)])


def _bursts(length: int, rate: float, random: np.random.Generator) -> Array:
    """A loudness that swells and fades now and then, as traffic and wind do."""
    seconds = np.arange(0, _LENGTH_S + 1, 1 / TICKS_A_SECOND)
    centres = random.uniform(0, _LENGTH_S, (4, 1))
    widths = np.exp(random.uniform(-0.5, 2, (4, 1)))
    swell = (random.exponential(1, (4, 1)) * np.exp(-(((seconds - centres) / widths) ** 2) / 2)).max(axis=0)
    return np.asarray(np.interp(np.arange(length) / rate, seconds, np.exp(swell.clip(max=3.5))), np.float32)
