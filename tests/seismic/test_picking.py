"""P and S with the built-in model."""

import numpy as np
import obspy
import pandas as pd
import pytest
from obspy.signal.filter import bandpass

from rosenblatt import seismic


def test_p_and_s_with_their_sizes():
    stream = obspy.read()
    p, s = seismic.pick(stream)
    assert [(own.phase, own.channel) for own in (p, s)] == [("P", "EHZ"), ("S", "EHE")]
    assert 0.8 < s.time - p.time < 1.2
    stream.detrend("demean").filter("highpass", freq=1, corners=2)
    vertical, horizontals = stream.select(component="Z")[0], stream.select(component="[NE]")
    assert s.amplitude == pytest.approx(np.abs(horizontals.slice(s.time, s.time + 2).max()).max(), rel=0.01)
    assert p.amplitude == pytest.approx(abs(vertical.slice(p.time, s.time - 0.25).max()), rel=0.01)
    after, before = (np.mean(vertical.slice(p.time + a, p.time + b).data ** 2) for a, b in ((0, 0.99), (-2, -0.01)))
    assert p.snr_db == pytest.approx(10 * np.log10(after / before), abs=0.3)


@pytest.mark.parametrize("delay", [10, 20])
def test_an_earthquake_in_the_coda_of_another(uh, uh_picks, delay):
    for trace in uh:
        shift, samples = round(delay * trace.stats.sampling_rate), trace.data - trace.data.mean()
        trace.data = samples + np.roll(samples, shift)
    copies = [own._replace(time=own.time + delay) for own in uh_picks]
    found = seismic.detect(uh)
    result = seismic.score(found, copies, window_s=0.2)
    assert result.hits >= 6
    assert seismic.score(found, uh_picks + copies, window_s=0.2).hits >= result.hits + 7
    first, second = [own for own in found if own.station == "UH3"][:2]
    assert first.time < first.end <= second.time


def test_a_swarm_that_it_was_not_trained_on(waveforms_folder):
    records, picks = waveforms_folder / "iceland", seismic.read_picks(waveforms_folder / "iceland" / "picks.csv")
    by_phase = seismic.score(seismic.pick(records), picks, window_s=0.5).by_phase
    assert by_phase["P"].f1 >= 0.60
    assert by_phase["S"].f1 >= 0.62
    as_s = [(own.network, own.station, "S", own.time) for own in seismic.detect(records)]
    assert seismic.score(as_s, picks, window_s=0.5).by_phase["S"].precision <= 0.05


def test_pyocto_locates_the_earthquakes(uh):
    """ObsPy's test data have the stations' places, and a NonLinLoc location of this cluster's next earthquake."""
    pyocto = pytest.importorskip("pyocto")
    places = {"UH1": (2.99, 7.11), "UH2": (6.40, 4.47), "UH3": (3.17, 1.47), "UH4": (-4.53, 1.68)}
    rows = [(f"BW.{name}.", x, y, -0.4) for name, (x, y) in places.items()]
    model = pyocto.VelocityModel0D(p_velocity=4.3, s_velocity=2.3, tolerance=0.5)
    fewest = {"n_picks": 5, "n_p_picks": 4, "n_s_picks": 1, "n_p_and_s_picks": 1}
    associator = pyocto.OctoAssociator((-10, 15), (-10, 15), (0, 12), model, 20, n_threads=1, **fewest)
    stations = pd.DataFrame(rows, columns=["id", "x", "y", "z"])
    events, _ = associator.associate(seismic.to_pyocto(seismic.pick(uh)), stations)
    assert len(events) >= 2
    assert np.hypot(events.x - 3.68, events.y - 3.28).max() < 1.5
    assert events.z.between(3, 7).all()


def made_up(delay_s, swell_s, seed):
    """A P at 40 s that is mostly on the vertical, and an S that is mostly on the horizontals."""
    random = np.random.default_rng(seed)
    seconds = np.arange(12_000) / 100 - 40

    def wave(onset, swell, highest_hz):
        since = (seconds - onset).clip(0)
        shaking = bandpass(random.normal(size=len(seconds)), 2, highest_hz, 100)
        return shaking * np.minimum(since / swell, 1) * np.exp(-since / (0.2 + delay_s / 2))

    stream = obspy.Stream()
    for name, p_size, s_size in (("Z", 60, 60), ("N", 20, 250), ("E", 20, 250)):
        samples = random.normal(size=len(seconds)) + p_size * wave(0, 0.02, 25) + s_size * wave(delay_s, swell_s, 12)
        stream += obspy.Trace(samples, {"sampling_rate": 100, "channel": f"HH{name}"})
    return stream


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("delay_s", "swell_s"), [(0.4, 0.02), (0.7, 0.02), (2.5, 0.1), (3.5, 0.1), (12, 1)])
def test_s_at_any_distance_is_timed_and_is_no_second_earthquake(delay_s, swell_s, seed):
    stream = made_up(delay_s, swell_s, seed)
    found = seismic.pick(stream)
    assert [own.phase for own in found] == ["P", "S"]
    assert [own.time.timestamp - 40 for own in found] == pytest.approx([0, delay_s], abs=0.1 + swell_s / 4)
    assert len(seismic.detect(stream)) == 1
