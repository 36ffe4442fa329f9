import pickle
import shutil
from pathlib import Path

import numpy as np
import obspy
import pandas as pd
import pytest

import rosenblatt as rb
from rosenblatt import seismic

ONSETS = {"UH1": (33.36, 210.64), "UH2": (33.26, 210.54), "UH3": (33.15, 210.45), "UH4": (34.12, 211.39)}
PICKS = [
    seismic.Pick("BW", station, "P", obspy.UTCDateTime("2010-05-27T16:24") + second)
    for station, seconds in ONSETS.items()
    for second in seconds
]


@pytest.fixture
def picks(cli):
    pd.DataFrame(PICKS).to_csv("picks.csv", index=False)
    return "--picks", "picks.csv"


@pytest.mark.parametrize("out", ["found.csv", "found.xml"])
def test_detect_then_score(cli, uh_files, picks, out):
    cli("seismic", "detect", uh_files, "--min-stations", 3, "--out", out, "--plot", "scan.png")
    result = cli.json("seismic", "score", out, *picks, "--waveforms", uh_files)
    assert (result["hits"], result["f1"], result["false_per_hour"]) == (8, 1, 0)
    assert list(result["by_station"]) == [f"BW.{station}" for station in ONSETS]
    assert Path("scan.png").read_bytes().startswith(b"\x89PNG")
    if out == "found.xml":
        assert [len(event.picks) for event in obspy.read_events(out)] == [4, 4]
    else:
        assert Path(out).read_text().startswith("network,station,location,channel,time,end,score\nBW,UH3,,SHZ,2010-")


def test_the_rules_of_scoring():
    def at(station, *seconds, phase="P"):
        return [("N", station, phase, obspy.UTCDateTime(1000 + second)) for second in seconds]

    picks = at("A", 0, 200, 400) + at("A", 500, phase="S") + at("B", 0, 1.5)
    result = seismic.score(at("A", -1, 1, 60, 60.1, 198.9, 202.1, 402, 500) + at("B", 1) + at("C", 0), picks)
    assert (result.hits, result.misses, result.false_alarms, result.ignored) == (3, 2, 4, 3)
    assert (result.precision, result.recall, result.f1) == (3 / 7, 3 / 5, 0.5)


def test_picks_as_people_save_them(cli):
    Path("a.csv").write_text("\ufeffPicks\r\nTime;Phase;Network;Station\r\n2010-05-27 18:24:33.5+02:00;Pg;NA;007\r\n")
    assert seismic.read_picks("a.csv") == [("NA", "007", "Pg", obspy.UTCDateTime("2010-05-27T16:24:33.5"))]
    Path("a.csv").write_text("network,station,phase,time\nBW,UH1,P,05/06/2010 16:24\n")
    with pytest.raises(ValueError, match="line 2, column 'time': '05/06/2010 16:24'"):
        seismic.read_picks("a.csv")


class Trap:
    def __reduce__(self):
        return Path("sprung").touch, ()


def test_bad_files_are_named_and_the_rest_are_scanned(cli, uh):
    Path("in").mkdir()
    uh.select(station="UH1").write("in/good.sac", "SAC")
    Path("in/bad.mseed").write_bytes(b"not a waveform" * 100)
    Path("in/notes.txt").write_text("about")
    Path("in/stream").write_bytes(pickle.dumps([obspy.Stream(), Trap()], 2))
    printed = cli("seismic", "detect", "in", "--out", "found.csv", status=1)
    assert "bad.mseed could not be read" in printed.err
    assert "Passed over 2 files" in printed.err
    assert len(pd.read_csv("found.csv")) == 2
    assert not Path("sprung").exists()
    assert "is a URL" in cli("seismic", "detect", Path("in/good.sac").absolute().as_uri(), status=1).err
    cli("seismic", "detect", "in", "--out", "in/good.sac", status=2)


def test_the_features_table_works_in_train(cli, uh_files, picks):
    cli("seismic", "features", uh_files, *picks, "--out", "windows.csv")
    result = cli.json("train", "windows.csv", "--target", "label", "--class-weight", "balanced")
    assert result["features"][:4] == list(rb.datasets.detector().X)
    assert result["training"]["confusion"][1] == [0, 16]


def test_the_lessons_features_mean_what_they_say():
    times = np.arange(6000) / 100
    tone = np.sin(2 * np.pi * 6.5 * times) * np.where(times < 40, 1, 10)
    table = seismic.features(obspy.Trace(tone, {"sampling_rate": 100, "channel": "HHZ"})).set_index("time")
    lesson = table[["sta_lta", "kurtosis", "spectral_centroid_hz", "dominant_freq_hz"]]
    assert lesson.loc["1970-01-01 00:00:30.000Z"].tolist() == pytest.approx([1, 1.5, 6.5, 6.5], rel=0.02)
    assert lesson.loc["1970-01-01 00:00:40.000Z", "sta_lta"] == pytest.approx(90, rel=0.15)


def test_training_on_a_few_picks(cli, uh, uh_files, picks):
    fit = "seismic", "train", uh_files, *picks, "--out", "m.json"
    printed = cli(*fit, "--false-per-hour", 1).out
    assert "cross-validated by station, in 4 folds" in printed
    assert "too little noise" in printed
    assert isinstance(rb.load("m.json"), rb.Perceptron)
    assert seismic.score(seismic.detect(uh, "m.json", sensitive=True), PICKS).recall == 1
    quiet = np.random.default_rng(0).normal(0, 100, 50 * 3600).astype(np.int32)
    obspy.Trace(quiet, {"sampling_rate": 50, "station": "Q", "channel": "SHZ"}).write("quiet.mseed")
    result = cli.json(*fit, "--noise", "quiet.mseed", "--false-per-hour", 30)
    assert result["noise_hours"] > 1
    assert 15 < result["scores"]["default, as recorded"]["false_per_hour"] <= 30


def test_other_models_are_refused(cli, uh_files):
    rb.save(rb.Perceptron().fit(*rb.datasets.detector()), "m.json")
    assert "no earthquake detector" in cli("seismic", "detect", uh_files, "--model", "m.json", status=1).err


def test_detect_on_a_cluster(cli, uh_files, cluster):
    there = cli("seismic", "detect", uh_files, "--scheduler", cluster.scheduler_address)
    assert there == cli("seismic", "detect", uh_files)


def test_the_built_in_model_is_what_its_command_makes(cli, waveforms_folder):
    records = waveforms_folder / "california"
    result = cli.json("seismic", "train", records, "--picks", records / "picks.csv", "--out", "m.json")
    assert result["scores"]["default, as recorded"]["recall"] >= 0.9
    assert result["scores"]["sensitive, faded"]["f1"] >= 0.88
    # Another processor rounds differently, and so trains a little differently.
    built_in = shutil.copy(Path(seismic.__file__).with_name("california.json"), "built_in.json")
    ours, theirs = (rb.load(path) for path in ("m.json", built_in))
    assert np.corrcoef(ours.coef_[0], theirs.coef_[0])[0, 1] > 0.95
    assert result["threshold"] == pytest.approx(theirs.context_["seismic"]["threshold"], abs=0.07)
