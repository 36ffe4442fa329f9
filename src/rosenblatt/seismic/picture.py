"""A scan's waveforms, scores and detections."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from obspy import UTCDateTime

from rosenblatt.core.arrays import Array
from rosenblatt.plot.style import ALERT, BLUE, INK, MUTED, plain
from rosenblatt.plot.thinning import envelope
from rosenblatt.seismic.archive import TimeChunk
from rosenblatt.seismic.detections import Arrival, Detection
from rosenblatt.seismic.energies import Stretch
from rosenblatt.seismic.runs import high_passed
from rosenblatt.seismic.selection import SECOND

MOST_PANELS = 8
_LONGEST_GAP_DRAWN = 3600 * SECOND


class Outline(NamedTuple):
    """Enough of a stretch to draw it. Each curve is its times and its values."""

    codes: tuple[str, ...]
    waveform: tuple[Array, Array]
    scores: tuple[Array, Array]


def outline_of(chunk: TimeChunk, stretch: Stretch, scores: Array) -> Outline:
    run = stretch.run
    windows = stretch.windows
    ends = np.array([max(chunk.start, stretch.time(0)), min(chunk.end, stretch.time(len(scores)))])
    first, stop = run.places(ends).clip(0, len(run.samples))
    samples = high_passed(run)
    places = first + envelope(samples[first:stop])
    ticks = windows.start + envelope(scores[windows.start : windows.stop])
    times = run.start + (places * (SECOND / run.rate_hz)).astype(np.int64)
    codes = *chunk.instrument[:3], stretch.channel
    return Outline(codes, (times, samples[places]), (stretch.time(ticks), scores[ticks]))


def draw_scan(
    outlines: Sequence[Outline],
    detections: Sequence[Detection],
    arrivals: Sequence[Arrival],
    threshold: float,
    figure: Any,
) -> Any:
    """A pair of axes for each record. Of many, those with detections come first. P is solid, and S dotted."""
    from rosenblatt.plot.canvas import dress, shown_figure

    records: list[list[Outline]] = []
    for outline in outlines:
        last = records[-1][-1] if records else None
        if last and last.codes == outline.codes and outline.waveform[0][0] - last.waveform[0][-1] < _LONGEST_GAP_DRAWN:
            records[-1].append(outline)
        else:
            records.append([outline])

    def seen(record: list[Outline], among: Sequence[Any] = detections) -> list[Any]:
        start = record[0].waveform[0][0]
        end = record[-1].waveform[0][-1]
        return [found for found in among if found[:2] == record[0].codes[:2] and start <= found.time.ns <= end]

    shown = sorted(records, key=lambda record: not seen(record))[:MOST_PANELS]
    figure = figure or shown_figure()
    figure.set_size_inches(10, 0.4 + 2.5 * len(shown))
    if len(shown) < len(records):
        figure.suptitle(f"{len(shown)} of {len(records):,} records")
    axes = figure.subplots(2 * len(shown), 1, height_ratios=[3, 2] * len(shown)).reshape(-1, 2)
    for (upper, lower), record in zip(axes, shown, strict=True):
        start = int(record[0].waveform[0][0])
        span = (record[-1].waveform[0][-1] - start) / SECOND
        unit, name = (3600, "hours") if span > 10_000 else (60, "minutes") if span > 600 else (1, "seconds")
        dress(upper, "", "above 1 Hz", ".".join(record[0].codes)).tick_params(labelbottom=False)
        dress(lower, f"{name} after {str(UTCDateTime(ns=start))[:19]} UTC", "score").sharex(upper)
        for outline in record:
            for ax, (times, values), colour in ((upper, outline.waveform, INK), (lower, outline.scores, BLUE)):
                ax.plot((times - start) / SECOND / unit, values, color=colour, linewidth=0.6)
        lower.axhline(threshold, color=MUTED, linestyle="--", linewidth=1, label=plain("threshold"))
        for found in seen(record):
            onset, end = ((time.ns - start) / SECOND / unit for time in (found.time, found.end))
            for ax in (upper, lower):
                ax.axvspan(onset, end, color=ALERT, alpha=0.12, linewidth=0)
                ax.axvline(onset, color=ALERT, linewidth=1)
        s_waves = [(own.time.ns - start) / SECOND / unit for own in seen(record, arrivals) if own.phase == "S"]
        upper.vlines(s_waves, 0, 1, transform=upper.get_xaxis_transform(), color=BLUE, linewidth=1, linestyle=":")
        upper.set_xlim(0, span / unit)
    axes[0, 1].legend(loc="upper right", fontsize=8)
    return figure
