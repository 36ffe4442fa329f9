"""The detector's cost on a station-day in memory: three components at 100 Hz."""

from functools import partial

import numpy as np
import obspy
from obspy.signal.trigger import classic_sta_lta, trigger_onset

from benchmarks.harness import Case, Figure, median_seconds
from rosenblatt import seismic

_SAMPLES_AN_EVENT = 360_000


def station_day(context, name):
    """Noise, with ObsPy's example earthquake once an hour."""
    random = context.random()
    stream = obspy.Stream()
    length = max(_SAMPLES_AN_EVENT, context.rows(8_640_000))
    for example in obspy.read():
        samples = random.normal(0, 20, length)
        event = example.filter("highpass", freq=1).taper(0.05).data
        for start in range(_SAMPLES_AN_EVENT // 2, length - len(event), _SAMPLES_AN_EVENT):
            samples[start : start + len(event)] += event
        header = {"sampling_rate": 100, "station": name, "channel": example.stats.channel}
        stream += obspy.Trace(samples.astype(np.int32), header)
    return stream


def trigger(vertical):
    return trigger_onset(
        classic_sta_lta(vertical.copy().filter("bandpass", freqmin=2, freqmax=15).data, 50, 1000), 6, 1
    )


def cases(context):
    stream = station_day(context, "A")
    calls = partial(seismic.detect, stream, n_jobs=1), partial(trigger, stream[0])
    name = f"`seismic.detect`, {stream[0].stats.npts / 360_000:.0f} hours of three components"
    yield Case(name, *calls, "ObsPy's band-pass and STA/LTA, vertical only", lambda a, b: len(a) == len(b) > 0)
    yield Figure("`seismic.pick` on the same", median_seconds(partial(seismic.pick, stream, n_jobs=1))[0], "s", 0.6)
