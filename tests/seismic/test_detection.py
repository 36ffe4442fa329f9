"""The built-in model on real records, and on all that real archives do to them."""

from fractions import Fraction

import numpy as np
import obspy
import pytest
from scipy import signal

from rosenblatt import seismic
from rosenblatt.seismic import archive
from rosenblatt.seismic.energies import BAND_EDGES_HZ, tick_energies
from rosenblatt.seismic.segments import Segment, segments_of

FIRST, SECOND = obspy.UTCDateTime("2010-05-27T16:24:33.2"), obspy.UTCDateTime("2010-05-27T16:27:30.5")


def earthquakes(detections):
    """How many detections lie in each earthquake and its coda."""
    onsets = [[found.time - onset for found in detections if -2 < found.time - onset < 25] for onset in (FIRST, SECOND)]
    assert all(abs(delay) < 1.1 for delays in onsets for delay in delays)
    return [len(delays) for delays in onsets]


def same(one, other):
    assert [(*found[:4], found.end) for found in one] == [(*found[:4], found.end) for found in other]
    assert [a.time - b.time for a, b in zip(one, other, strict=True)] == pytest.approx([0] * len(one), abs=1e-4)
    assert [found.score for found in one] == pytest.approx([found.score for found in other], abs=2e-3)


def noise(seconds=300, rate=100, seed=0):
    """Counts with an offset and a microseism."""
    random, times = np.random.default_rng(seed), np.arange(seconds * rate) / rate
    samples = 20_000 + 3000 * np.sin(times) + 50 * random.standard_normal(len(times))
    return obspy.Trace(samples.astype(np.int32), {"sampling_rate": rate, "station": "A", "channel": "HHZ"})


@pytest.mark.parametrize("rate", [40, 100, 250])
def test_the_filter_bank_is_scipys(rate):
    samples = noise(20, rate).data.astype(float)
    sos = signal.butter(3, BAND_EDGES_HZ[2:4], "bandpass", fs=rate, output="sos")
    expected = (signal.sosfilt(sos, samples - samples[0]) ** 2).reshape(20, rate).mean(axis=1)
    energies = tick_energies(Segment(0, rate, samples), 0, 80, BAND_EDGES_HZ)[:, 2].reshape(20, 4)
    lengths = np.diff(np.ceil(np.arange(5) * rate / 4))
    np.testing.assert_allclose(energies @ lengths / rate, expected, rtol=1e-6)


def test_each_station_sees_each_earthquake_once(uh):
    assert earthquakes(seismic.detect(uh)) == [4, 4]
    assert len(seismic.detect(uh, min_stations=3)) == 8
    weak = seismic.detect(uh, sensitive=True, min_stations=3)
    assert sum(abs(found.time - (SECOND - 29)) < 2 for found in weak) >= 3


@pytest.mark.parametrize("rate", [20, 31.25, 250])
def test_other_rates_mixed_in_one_run(uh, rate):
    for trace in uh.select(station="UH[34]"):
        ratio = Fraction(rate / trace.stats.sampling_rate).limit_denominator(100)
        trace.data = signal.resample_poly(trace.data - trace.data.mean(), ratio.numerator, ratio.denominator)
        trace.stats.sampling_rate = rate
    assert earthquakes(seismic.detect(uh)) == [4, 4]


@pytest.mark.parametrize("names", ["Z12", "312", "123", "Z", "_N", "_NE"])
def test_components_under_any_names(uh, names):
    stream = obspy.Stream()
    for old, new in zip("ZNE", names, strict=False):
        if new != "_":
            stream += uh.select(station="UH3", component=old).copy()
            stream[-1].stats.channel = f"SH{new}"
    assert earthquakes(seismic.detect(stream)) == [1, 1]


def test_several_instruments_at_a_station_give_one_detection(uh):
    for trace in uh:
        trace.stats.location, trace.stats.station = trace.stats.station[-1] * 2, "UH"
    assert earthquakes(seismic.detect(uh)) == [1, 1]


def test_a_record_of_15_seconds(uh):
    assert earthquakes(seismic.detect(uh.slice(FIRST - 7, FIRST + 8))) == [4, 0]


@pytest.mark.parametrize("gain", [1e-12, "full scale"])
def test_gain_does_not_matter(uh, gain):
    expected = seismic.detect(uh, sensitive=True)
    for trace in uh:
        full = trace.data * ((2**31 - 1) / np.abs(trace.data).max())
        trace.data = full.round().astype(np.int32) if gain == "full scale" else (trace.data * gain).astype("f4")
    same(seismic.detect(uh, sensitive=True), expected)


def test_a_clipped_earthquake_is_still_found(uh):
    for trace in uh:
        trace.data = trace.data.clip(*np.percentile(trace.data, [0.5, 99.5]))
    assert earthquakes(seismic.detect(uh))[0] == 4


@pytest.mark.parametrize("seconds", [0.1, 0.6, 2, 40])
@pytest.mark.parametrize(
    "fault", ["gap", "masked", "zeros", "held", "nan", "overlap", "other overlap", "spike", "step"]
)
def test_faults_in_the_data_do_not_trigger(fault, seconds):
    trace, start = noise(), obspy.UTCDateTime(150)
    stream = obspy.Stream([trace.slice(None, start), trace.slice(start + seconds)]).copy()
    if "overlap" in fault:
        stream[1] = trace.slice(start - seconds).copy()
        stream[1].data += 5000 * (fault != "overlap")
    elif fault in ("spike", "step"):
        stream = obspy.Stream([trace])
        trace.data[15_000 : 15_001 if fault == "spike" else None] += int(20_000 * seconds)
    elif fault != "gap":
        stream.merge(fill_value={"zeros": 0, "held": "latest"}.get(fault))
        if fault == "nan":
            stream[0].data = stream[0].data.astype(float).filled(np.nan)
    assert seismic.detect(stream) == []


def test_a_dead_horizontal_leaves_the_vertical_working(uh):
    stream = uh.select(station="UH3")
    for trace in stream.select(component="[NE]"):
        trace.data[3000:] = 7
    assert earthquakes(seismic.detect(stream)) == [1, 1]


@pytest.mark.parametrize("component", "ZNE")
@pytest.mark.parametrize(("start", "seconds"), [(4, 0.1), (4.6, 0.17), (1, 3), (5, 20)])
@pytest.mark.parametrize("fault", ["gap", "held"])
def test_the_other_components_carry_on(component, start, seconds, fault):
    stream = obspy.read()
    (expected,), (trace,) = seismic.detect(stream), stream.select(component=component)
    if fault == "held":
        trace.data[round(100 * start) : round(100 * (start + seconds))] = trace.data[round(100 * start)]
    else:
        stream.remove(trace)
        stream += obspy.Stream([trace]).cutout(trace.stats.starttime + start, trace.stats.starttime + start + seconds)
    assert [found.time - expected.time for found in seismic.detect(stream)] == [pytest.approx(0, abs=0.15)]


@pytest.mark.parametrize(
    "codes",
    [
        {"channel": ["U", "N", "E"]},
        {"channel": ["UD", "NS", "EW"]},
        {"channel": ["UD2", "NS2", "EW2"]},
        {"channel": ["ehz", "ehn", "ehe"]},
        {"location": [" 0"] * 3},
        {"station": ["U[1]"] * 3, "network": [""] * 3},
    ],
)
def test_codes_that_are_not_seed(codes, tmp_path):
    stream = obspy.read()
    expected = [own[4:] for own in seismic.pick(stream)]
    for key, values in codes.items():
        for trace, value in zip(stream, values, strict=True):
            trace.stats[key] = value
    stream.write(tmp_path / "a.mseed")
    assert [own[4:] for own in seismic.pick(stream)] == [own[4:] for own in seismic.pick(tmp_path)] == expected


GLITCHES = {
    "ringing": signal.firwin(61, 0.8),
    "ringing after": np.cos(2.5 * np.arange(50)) * np.exp(-np.arange(50) / 6),
    "pulse": np.ones(6),
}


@pytest.mark.parametrize("rate", [40, 100])
@pytest.mark.parametrize("size", [5e3, 1e8])
@pytest.mark.parametrize("glitch", GLITCHES)
def test_a_glitch_does_not_trigger(glitch, size, rate):
    trace, shape = noise(60, rate), GLITCHES[glitch]
    trace.data[30 * rate :][: len(shape)] += (size * shape).astype(np.int32)
    assert seismic.pick(trace) == []


@pytest.mark.parametrize("count", [5, 30, 49, 100])
def test_a_filler_does_not_trigger(count):
    trace = noise(60)
    trace.data[3000 : 3000 + count] = -(2**31)
    assert seismic.pick(trace) == []


@pytest.mark.parametrize("skipped", range(0, 16, 3))
def test_a_sharp_s_wave_is_not_taken_for_a_pulse(uh, skipped):
    (trace,) = uh.select(channel="SHN")
    trace.data = trace.data[skipped:]
    runs = list(segments_of([trace], 0, 2**62, pulses_kept=False))
    assert all(any(run.start < t.ns and run.end > (t + 3).ns for run in runs) for t in (FIRST - 1, SECOND - 1))


def test_chunks_and_day_files_change_nothing(uh, tmp_path, monkeypatch):
    for trace in uh:
        trace.data = np.tile(trace.data - int(trace.data.mean()), 3).astype(np.int32)
        trace.stats.starttime += obspy.UTCDateTime("2010-05-28") - SECOND - 230
    expected, midnight = seismic.detect(uh, sensitive=True), obspy.UTCDateTime("2010-05-28")
    assert sum(abs(found.time - midnight) < 3 for found in expected) == 4
    for trace in uh:
        for day, span in enumerate([(None, midnight), (midnight + 1e-5, None)]):
            trace.slice(*span, nearest_sample=False).write(tmp_path / f"{trace.id}.[{day}]", "MSEED")
    monkeypatch.setattr(archive, "SAMPLES_A_CHUNK", 3700)
    same(seismic.detect(tmp_path, sensitive=True), expected)


def test_the_default_threshold_is_quiet_on_continuous_records(waveforms_folder):
    scan = seismic.scan(waveforms_folder / "continuous")
    assert scan.hours == pytest.approx(3.6, abs=0.01)
    assert len(scan.detections) <= 3 * scan.hours


def test_lost_samples_close_together_do_not_trigger(uh):
    station = uh.select(station="UH3")
    clean = [found.time for found in seismic.detect(station)]
    for trace in station:
        trace.data[[6500, 6515, 6545]] = -(2**31)
    assert [found.time for found in seismic.detect(station)] == clean
