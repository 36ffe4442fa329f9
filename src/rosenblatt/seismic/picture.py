"""A scan's waveforms, scores and detections."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from obspy import UTCDateTime

from rosenblatt.core.arrays import Array
from rosenblatt.plot.style import ALERT, BLUE, INK, MUTED, plain
from rosenblatt.plot.thinning import envelope
from rosenblatt.seismic.archive import TimeChunk
from rosenblatt.seismic.detections import Arrival, Detection
from rosenblatt.seismic.energies import Stretch
from rosenblatt.seismic.segments import high_passed
from rosenblatt.seismic.selection import SECOND

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_Row = TypeVar("_Row", Detection, Arrival)
MOST_PANELS = 8
_LONGEST_GAP_DRAWN = 3600 * SECOND


class Outline(NamedTuple):
    """Enough of a stretch to draw it. Each curve is its times and its values."""

    codes: tuple[str, ...]
    waveform: tuple[Array, Array]
    scores: tuple[Array, Array]
    lowest_hz: float = 1

    @property
    def start(self) -> int:
        return int(self.waveform[0][0])

    @property
    def end(self) -> int:
        return int(self.waveform[0][-1])


def outline_of(chunk: TimeChunk, stretch: Stretch, scores: Array) -> Outline:
    segment = stretch.segment
    windows = stretch.windows
    ends = np.array([max(chunk.start, stretch.time(0)), min(chunk.end, stretch.time(len(scores)))])
    first, stop = segment.places(ends).clip(0, len(segment.samples))
    samples = high_passed(segment)
    places = first + envelope(samples[first:stop])
    ticks = windows.start + envelope(scores[windows.start : windows.stop])
    times = segment.start + (places * (SECOND / segment.rate_hz)).astype(np.int64)
    codes = *chunk.instrument[:3], stretch.channel
    return Outline(codes, (times, samples[places]), (stretch.time(ticks), scores[ticks]))


def draw_scan(
    outlines: Sequence[Outline],
    detections: Sequence[Detection],
    arrivals: Sequence[Arrival],
    threshold: float,
    figure: "Figure | None",
) -> "Figure":
    """A pair of axes for each record. Of many, those with detections come first. P is solid, and S dotted."""
    from rosenblatt.plot.canvas import shown_figure

    records = _records_of(outlines)
    shown = sorted(records, key=lambda record: not _within(record, detections))[:MOST_PANELS]
    figure = figure or shown_figure()
    figure.set_size_inches(10, 0.4 + 2.5 * len(shown))
    if len(shown) < len(records):
        figure.suptitle(f"{len(shown)} of {len(records):,} records")
    axes = figure.subplots(2 * len(shown), 1, height_ratios=[3, 2] * len(shown)).reshape(-1, 2)
    for (upper, lower), record in zip(axes, shown, strict=True):
        _draw_record(upper, lower, record, _within(record, detections), _within(record, arrivals), threshold)
    axes[0, 1].legend(loc="upper right", fontsize=8)
    return figure


def _records_of(outlines: Sequence[Outline]) -> list[list[Outline]]:
    """The outlines, in groups of one channel with no long gap."""
    records: list[list[Outline]] = []
    for outline in outlines:
        last = records[-1][-1] if records else None
        if last and last.codes == outline.codes and outline.start - last.end < _LONGEST_GAP_DRAWN:
            records[-1].append(outline)
        else:
            records.append([outline])
    return records


def _within(record: list[Outline], rows: Sequence[_Row]) -> list[_Row]:
    """Those of the detections or arrivals that lie in the record."""
    at_station = (row for row in rows if row[:2] == record[0].codes[:2])
    return [row for row in at_station if record[0].start <= row.time.ns <= record[-1].end]


def _draw_record(
    upper: "Axes",
    lower: "Axes",
    record: list[Outline],
    detections: list[Detection],
    arrivals: list[Arrival],
    threshold: float,
) -> None:
    from rosenblatt.plot.canvas import style_axes

    start = record[0].start
    unit, unit_name = _time_unit((record[-1].end - start) / SECOND)

    def position(time: Any) -> Any:
        return (time - start) / SECOND / unit

    style_axes(upper, "", f"above {record[0].lowest_hz:g} Hz", ".".join(record[0].codes)).tick_params(labelbottom=False)
    style_axes(lower, f"{unit_name} after {str(UTCDateTime(ns=start))[:19]} UTC", "score").sharex(upper)
    for outline in record:
        for ax, (times, values), colour in ((upper, outline.waveform, INK), (lower, outline.scores, BLUE)):
            ax.plot(position(times), values, color=colour, linewidth=0.6)
    lower.axhline(threshold, color=MUTED, linestyle="--", linewidth=1, label=plain("threshold"))
    for detection in detections:
        onset = position(detection.time.ns)
        for ax in (upper, lower):
            ax.axvspan(onset, position(detection.end.ns), color=ALERT, alpha=0.12, linewidth=0)
            ax.axvline(onset, color=ALERT, linewidth=1)
    s_waves = [position(arrival.time.ns) for arrival in arrivals if arrival.phase == "S"]
    upper.vlines(s_waves, 0, 1, transform=upper.get_xaxis_transform(), color=BLUE, linewidth=1, linestyle=":")
    upper.set_xlim(0, position(record[-1].end))


def _time_unit(span_s: float) -> tuple[int, str]:
    """The seconds in the unit that suits an axis of this length, and its name."""
    if span_s > 10_000:
        return 3600, "hours"
    if span_s > 600:
        return 60, "minutes"
    return 1, "seconds"
