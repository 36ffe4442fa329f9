import re
from pathlib import Path

import numpy as np
import obspy
import pytest

import rosenblatt as rb
from rosenblatt import seismic

BUILT_IN = Path(seismic.__file__).with_name("california.json")


def test_training_on_a_few_p_picks(cli, uh, uh_files, uh_picks, picks):
    printed = cli("seismic", "train", uh_files, *picks, "--out", "m.json", "--false-per-hour", 1).out
    assert "cross-validated by station, in 4 folds" in printed
    assert "too little noise" in printed
    model = rb.load("m.json")
    assert isinstance(model, rb.Perceptron)
    assert sorted(model.classes_) == ["P", "noise"]
    assert seismic.score(seismic.pick(uh, model), uh_picks, window_s=0.2).recall == 1


def test_it_learns_s_and_a_rate_of_false_alarms(uh, uh_picks):
    s_waves = [own._replace(phase="Sg", time=own.time + 1.17) for own in uh_picks if own.station == "UH3"]
    random = np.random.default_rng(0)
    loudness = np.exp(random.normal(0, 0.5, 3600)).repeat(50)
    quiet = obspy.Trace(random.normal(0, 100, 50 * 3600) * loudness, {"sampling_rate": 50, "channel": "SHZ"})
    lacking_networks = [own._replace(network="") for own in uh_picks + s_waves]
    model = seismic.train(uh, lacking_networks, noise=quiet, false_per_hour=30)
    assert sorted(model.classes_) == ["P", "S", "noise"]
    assert seismic.score(seismic.pick(uh, model), s_waves, window_s=0.3).by_phase["S"].recall == 1
    assert model.context_["training"]["noise_hours"] > 1
    assert 15 < model.context_["training"]["scores"]["default, as recorded"]["false_per_hour"] <= 31


def test_too_little_noise_is_refused(uh, uh_picks):
    with pytest.raises(ValueError, match=re.escape("minutes, where at least 5 are needed")):
        seismic.train(uh.slice(None, uh_picks[0].time + 60), uh_picks)


def test_the_built_in_model_is_what_its_command_makes(cli, waveforms_folder):
    sets = [waveforms_folder / name for name in ("california", "california-more", "close-range", "ridgecrest")]
    picks = [word for folder in sets for word in ("--picks", folder / "picks.csv")]
    result = cli.json("seismic", "train", *(folder / "*.mseed" for folder in sets), *picks, "--out", "m.json")
    assert (result["events"], result["stations"]) == (1279, 138)
    assert result["scores"]["pick S, as recorded"]["f1"] >= 0.78
    california = seismic.detect([folder / "*.mseed" for folder in sets[:2]], "m.json")
    assert seismic.score(california, [folder / "picks.csv" for folder in sets[:2]]).f1 >= 0.86
    # Another processor rounds differently, and so trains a little differently.
    ours, theirs = rb.load("m.json"), rb.load(BUILT_IN)
    assert np.corrcoef(ours.coef_.ravel(), theirs.coef_.ravel())[0, 1] > 0.95
    assert result["threshold"] == pytest.approx(theirs.context_["seismic"]["threshold"], abs=0.07)
