import os
import pickle
from pathlib import Path

import numpy as np
import obspy
import pandas as pd
import pytest
from matplotlib.figure import Figure

import rosenblatt as rb
from rosenblatt import seismic
from rosenblatt.core.errors import RosenblattError
from rosenblatt.seismic import archive
from rosenblatt.seismic.archive import TimeChunk


@pytest.mark.parametrize("out", ["found.csv", "found.xml"])
def test_detect_then_score(cli, uh_files, picks, out):
    cli("seismic", "detect", uh_files, "--min-stations", 3, "--out", out, "--plot", "scan.png")
    result = cli.json("seismic", "score", out, *picks, "--waveforms", uh_files)
    assert (result["hits"], result["f1"], result["false_per_hour"]) == (8, 1, 0)
    assert list(result["by_station"]) == ["BW.UH1", "BW.UH2", "BW.UH3", "BW.UH4"]
    assert Path("scan.png").read_bytes().startswith(b"\x89PNG")
    if out == "found.xml":
        assert [len(event.picks) for event in obspy.read_events(out)] == [4, 4]
    else:
        assert Path(out).read_text().startswith("network,station,location,channel,time,end,score\nBW,UH3,,SHZ,2010-")


@pytest.mark.parametrize("picture", ["png", "pdf", "svg", "jpg"])
def test_a_scan_replaces_only_its_own_picture(cli, uh, picture):
    uh[:1].write("one.sac", "SAC")
    command = "seismic", "detect", "one.sac", "--plot", f"scan.{picture}"
    Figure().savefig(f"scan.{picture}")
    assert "--force" in cli(*command, status=2).err
    cli(*command, "--force")
    cli(*command)


@pytest.mark.parametrize(
    ("job", "out", "ours", "edited"),
    [
        ("detect", "found.csv", "score\n", "score,checked\n"),
        ("pick", "found.xml", ">automatic<", ">manual<"),
        ("detect", "found.xml", "local/rosenblatt", "local/observatory"),
        ("features", "windows.csv", "\n", ",label\n"),
    ],
)
def test_a_scan_keeps_somebodys_work(cli, uh, job, out, ours, edited):
    uh[:1].write("one.sac", "SAC")
    command = "seismic", job, "one.sac", "--out", out
    cli(*command)
    cli(*command)
    Path(out).write_text(Path(out).read_text().replace(ours, edited))
    assert "--force" in cli(*command, status=2).err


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
    assert len(pd.read_csv("found.csv")) == len(seismic.detect(uh.select(station="UH1"))) >= 2
    assert not Path("sprung").exists()
    assert "is a URL" in cli("seismic", "detect", Path("in/good.sac").absolute().as_uri(), status=1).err
    cli("seismic", "detect", "in", "--out", "in/good.sac", status=2)


def test_the_features_table_works_in_train(cli, uh_files, picks):
    cli("seismic", "features", uh_files, *picks, "--out", "windows.csv")
    unused = "--ignore", "trace_id,time"
    result = cli.json("train", "windows.csv", "--target", "label", "--class-weight", "balanced", *unused)
    assert result["features"][:4] == list(rb.datasets.detector().X)
    assert result["training"]["confusion"][1] == [0, 16]


def test_the_lessons_features_mean_what_they_say():
    times = np.arange(6000) / 100
    tone = np.sin(2 * np.pi * 6.5 * times) * np.where(times < 40, 1, 10)
    table = seismic.features(obspy.Trace(tone, {"sampling_rate": 100, "channel": "HHZ"})).set_index("time")
    lesson = table[["sta_lta", "kurtosis", "spectral_centroid_hz", "dominant_freq_hz"]]
    assert lesson.loc["1970-01-01 00:00:30.000Z"].tolist() == pytest.approx([1, 1.5, 6.5, 6.5], rel=0.02)
    assert lesson.loc["1970-01-01 00:00:40.000Z", "sta_lta"] == pytest.approx(90, rel=0.15)


def test_other_models_are_refused(cli, uh_files):
    rb.save(rb.Perceptron().fit(*rb.datasets.detector()), "m.json")
    assert "no earthquake detector" in cli("seismic", "detect", uh_files, "--model", "m.json", status=1).err


def test_detect_on_a_cluster(cli, uh_files, cluster):
    there = cli("seismic", "detect", uh_files, "--scheduler", cluster.scheduler_address)
    assert there == cli("seismic", "detect", uh_files)


@pytest.mark.parametrize("out", ["found.csv", "found.xml"])
def test_pick_writes_what_the_library_gives(cli, uh, uh_files, out):
    cli("seismic", "pick", uh_files, "--out", out, "--plot", "scan.svg")
    expected = seismic.pick(uh)
    assert [(*own[:3], own.time) for own in seismic.read_picks(out)] == [(*a[:2], a.phase, a.time) for a in expected]
    if out == "found.xml":
        amplitudes = [own.generic_amplitude for own in obspy.read_events(out)[0].amplitudes]
    else:
        assert list(pd.read_csv(out)) == list(seismic.Arrival._fields)
        amplitudes = pd.read_csv(out).amplitude.tolist()
    assert amplitudes == pytest.approx([own.amplitude for own in expected], rel=1e-5)
    assert list(cli.json("seismic", "score", out, "--picks", out, "--window", 0)["by_phase"]) == ["P", "S"]


def test_pick_replaces_its_own_output_but_not_an_analysts_picks(cli, uh_files, picks):
    before = Path("picks.csv").read_text()
    assert "--force" in cli("seismic", "pick", uh_files, "--out", "picks.csv", status=2).err
    assert Path("picks.csv").read_text() == before
    cli("seismic", "pick", uh_files, "--out", "picks.csv", "--force", "--stations", "UH1")
    cli("seismic", "pick", uh_files, "--out", "picks.csv", "--stations", "UH2")
    assert set(pd.read_csv("picks.csv").station) == {"UH2"}


@pytest.fixture
def day_files(cli, uh):
    """An archive in SeisComP's layout."""
    Path("sds").mkdir()
    for trace in uh:
        trace.data = trace.data.astype(np.int32)
        trace.write(f"sds/{trace.id}.D.2010.147", "MSEED")
    return "sds"


def test_a_selection_gives_its_part_and_opens_no_other_day_file(cli, day_files, monkeypatch):
    cli("seismic", "pick", day_files, "--out", "all.csv")
    for name in ("BW.UH1..SHZ.D.2010.150", "BW.XX..SHZ.D.2010.147", "BW.UH1..HNZ.D.2010.147"):
        Path("sds", name).write_text("not for reading")
    opened, read = set(), archive.read_file
    monkeypatch.setattr(archive, "read_file", lambda path, **options: opened.add(path.name) or read(path, **options))
    start, end = "2010-05-27T16:27:30.5", "2010-05-27T16:27:40"
    limits = "--start", start, "--end", end, "--stations", "bw.uh[12],UH3", "--channels", "SH?"
    cli("seismic", "pick", day_files, "--out", "some.csv", *limits)
    assert opened == {f"BW.{name}.D.2010.147" for name in ("UH1..SHZ", "UH2..SHZ", "UH3..SHZ", "UH3..SHN", "UH3..SHE")}
    every, some = pd.read_csv("all.csv"), pd.read_csv("some.csv")
    expected = every[(every.time >= start) & (every.time < end) & (every.station != "UH4")].reset_index(drop=True)
    assert len(expected) >= 3
    pd.testing.assert_frame_equal(some, expected, atol=2e-3)
    assert "Check --start" in cli("seismic", "pick", day_files, "--start", "2011-01-01", status=1).err
    assert "--end must be a time" in cli("seismic", "pick", day_files, "--end", "05/06/2010", status=2).err


def test_an_interrupted_scan_goes_on_where_it_stopped(cli, day_files, monkeypatch):
    expected, scanned, read = cli("seismic", "pick", day_files).out, [], TimeChunk.traces

    def until_uh3(chunk):
        scanned.append(chunk.instrument.station)
        if scanned.count("UH3") == 1 and scanned[-1] == "UH3":
            raise RosenblattError("The power failed.")
        return read(chunk)

    monkeypatch.setattr(TimeChunk, "traces", until_uh3)
    command = "seismic", "pick", day_files, "--out", "found.csv", "--jobs", 1
    cli(*command, status=1)
    with Path(".found.csv.journal").open("ab") as journal:
        journal.write(b'\n["a line that was cut sh')
    os.utime("sds/BW.UH2..SHZ.D.2010.147", (0, 0))
    assert "Resumed: 1 of 4 chunks" in cli(*command).err
    assert scanned == ["UH1", "UH2", "UH3", "UH2", "UH3", "UH4"]
    assert Path("found.csv").read_text() == expected
    assert sorted(path.name for path in Path().iterdir()) == ["found.csv", "sds"]


def test_a_journal_serves_only_the_same_scan(day_files):
    seismic.scan(day_files, journal="journal")
    assert any("Resumed: 4" in note for note in seismic.scan(day_files, journal="journal").notes)
    assert seismic.pick(day_files, journal="journal") == seismic.pick(day_files)
    with pytest.raises(ValueError, match="not the journal"):
        seismic.scan(day_files, journal="sds/BW.UH1..SHZ.D.2010.147")
