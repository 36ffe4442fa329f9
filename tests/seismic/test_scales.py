"""Signals that are higher or lower than a local earthquake's."""

import re

import numpy as np
import obspy
import pandas as pd
import pytest
from matplotlib.figure import Figure

from rosenblatt import seismic
from rosenblatt.seismic import archive


def played(stream, scale):
    for trace in stream:
        trace.stats.sampling_rate *= scale
    return stream


def icequake(size):
    """At 1,000 Hz, with a burst of 50-200 Hz at 20 s."""
    random = np.random.default_rng(0)
    trace = obspy.Trace(random.normal(size=40_000), {"sampling_rate": 1000, "station": "ICE", "channel": "GHZ"})
    trace.filter("bandpass", freqmin=50, freqmax=200)
    burst = size * trace.data[20_000:21_000] * np.exp(-np.arange(1000) / 150)
    trace.data = random.normal(size=40_000)
    trace.data[20_000:21_000] += burst
    return trace


@pytest.mark.parametrize("scale", [0.1, 2.5, 10])
def test_a_record_played_faster_gives_the_same_arrivals(scale):
    start = obspy.read()[0].stats.starttime
    expected = seismic.pick(obspy.read())
    found = seismic.pick(played(obspy.read(), scale), scale=scale)
    assert [own.phase for own in found] == ["P", "S"]
    assert [(own.time - start) * scale for own in found] == pytest.approx(
        [own.time - start for own in expected], abs=0.03
    )


def test_an_icequake_is_pointed_out_and_then_found(cli):
    icequake(40).write("ice.mseed")
    assert "--scale of about 1" in cli("seismic", "detect", "ice.mseed").err
    printed = cli("seismic", "detect", "ice.mseed", "--scale", 10, "--out", "found.csv", "--plot", "scan.png")
    assert "--scale" not in printed.err
    (time,) = pd.read_csv("found.csv").time
    assert obspy.UTCDateTime(time).timestamp == pytest.approx(20, abs=0.01)


@pytest.mark.parametrize("function", [seismic.detect, seismic.pick])
def test_python_warns_of_an_icequake(function):
    with pytest.warns(UserWarning, match="lies above 45 Hz") as caught:
        function(icequake(40))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("scale", [10, 20])
def test_a_signal_that_is_mostly_above_the_bands_centres_above_them(scale):
    (note,) = seismic.scan(played(obspy.read(), scale)).notes
    assert int(re.search(r"centres on (\d+) Hz", note)[1]) > 45


def test_the_picture_names_the_scaled_frequency():
    figure = seismic.scan(icequake(40), scale=10, outline=True).plot(Figure())
    assert figure.axes[0].get_ylabel() == "above 10 Hz"


def test_noise_and_earthquakes_at_a_high_rate_get_no_note():
    assert seismic.scan(icequake(0)).notes == []
    assert seismic.scan(obspy.read().resample(1000)).notes == []


def test_quick_events_stay_apart_in_any_chunks(monkeypatch):
    stream = played(obspy.read().detrend().filter("highpass", freq=1).taper(0.02), 40)
    for trace in stream:
        trace.data = np.tile(trace.data, 20)
    whole = [own.time.timestamp for own in seismic.detect(stream, scale=40)]
    assert np.diff(whole) == pytest.approx([0.75] * 19, abs=0.002)
    monkeypatch.setattr(archive, "SAMPLES_A_CHUNK", 8000)
    assert [own.time.timestamp for own in seismic.detect(stream, scale=40)] == pytest.approx(whole, abs=1e-4)


def test_a_scale_must_suit_the_records():
    with pytest.raises(ValueError, match="scale must be a number above 0"):
        seismic.pick(obspy.read(), scale=0)
    with pytest.raises(ValueError, match="below 200 Hz"):
        seismic.pick(obspy.read(), scale=10)
