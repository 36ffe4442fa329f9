"""Codes that are not complete SEED, in waveforms, in selections and in picks."""

from pathlib import Path

import obspy
import pandas as pd
import pyarrow as pa
import pytest
from obspy.io.quakeml.core import _validate

from rosenblatt import seismic
from rosenblatt.core.errors import DataError


def renamed(channels):
    stream = obspy.read()
    for trace, channel in zip(stream, channels.split(), strict=True):
        trace.stats.channel = channel
    return stream


@pytest.mark.parametrize("channels", ["SBZ SBN SBE", "BBZ BBN BBE", "Z2 N2 E2"])
def test_older_channel_names_give_the_same_arrivals(channels):
    assert [own[4:] for own in seismic.pick(renamed(channels))] == [own[4:] for own in seismic.pick(obspy.read())]


@pytest.mark.parametrize("channels", ["BFZ BFN BFE", "HDF HDH BKI"])
def test_magnetometers_and_barometers_are_passed_over(channels):
    with pytest.raises(DataError, match="not of ground motion"):
        seismic.pick(renamed(channels))


def test_broadband_stations_in_a_seisan_file_see_the_earthquake():
    montserrat = Path(obspy.__file__).parent / "io" / "seisan" / "tests" / "data" / "9701-30-1048-54S.MVO_21_1"
    found = seismic.detect(montserrat, start="1997-01-30T10:49:04", end="1997-01-30T10:49:07")
    assert {"MBGA", "MBGE", "MBGH"} <= {own.station for own in found}


def test_a_station_spelt_in_three_ways_is_one_station():
    stream = obspy.read() + obspy.read() + obspy.read()
    for trace in stream[3:6]:
        trace.stats.network = ""
    for trace in stream[6:]:
        trace.stats.station = "rjob "
    assert len(seismic.detect(stream)) == 1
    assert [own.phase for own in seismic.pick(stream)] == ["P", "S"]
    assert seismic.detect(stream, min_stations=2) == []


def test_a_station_code_in_two_networks_is_two_stations():
    stream = obspy.read() + obspy.read()
    for trace in stream[3:]:
        trace.stats.network = "GR"
    assert [own.network for own in seismic.detect(stream, min_stations=2)] == ["BW", "GR"]


def test_chance_is_counted_for_stations_with_a_dot_and_no_network(uh):
    for trace in uh:
        trace.id, trace.stats.station = f"...{trace.stats.channel}", f"A.{trace.stats.station}"
    assert seismic.scan(uh, min_stations=3).events == 2


def test_a_selected_station_that_is_not_there_is_named(uh):
    found = seismic.scan(uh, stations=["BW.UH4.", "UH9"])
    assert {own.station for own in found.detections} == {"UH4"}
    assert found.notes == ["Nothing that was scanned matches 'UH9' in stations."]


@pytest.mark.parametrize(
    ("selection", "held"),
    [({"channels": "Z"}, r"are of BW\.UH1\.\.SHZ"), ({"end": "2010-05-27"}, "from 2010-05-27T16:24")],
)
def test_an_empty_selection_says_what_there_is(uh, selection, held):
    with pytest.raises(DataError, match=held):
        seismic.detect(uh, **selection)


def test_picks_are_read_from_any_frame_and_from_dictionaries(uh_picks):
    frame = pd.DataFrame(uh_picks).astype(str)
    for picks in frame.rename(columns=str.title), frame.to_dict("records"), pa.Table.from_pandas(frame):
        assert seismic.read_picks(picks) == uh_picks


@pytest.mark.parametrize("channels", ["EH1 EH2 EH3", "EH2 EH3 EH1", "EH3 EH1 EH2"])
def test_the_vertical_is_found_among_numbered_channels(channels):
    found = seismic.pick(renamed(channels))
    assert found[0].channel == channels.split()[0]
    for own, expected in zip(found, seismic.pick(obspy.read()), strict=True):
        assert own[4:6] == expected[4:6]
        assert own[6:] == pytest.approx(expected[6:], rel=1e-4)


@pytest.mark.parametrize("dead", ["EH1", "EH2"])
def test_the_vertical_is_found_beside_a_dead_channel(dead):
    stream = renamed("EH3 EH1 EH2")
    stream.select(channel=dead)[0].data[:] = 0
    found = seismic.pick(stream)[0]
    expected = seismic.pick(obspy.read())[0]
    assert (found.channel, found.time) == ("EH3", expected.time)
    assert found.snr_db == pytest.approx(expected.snr_db)


def test_the_vertical_is_found_among_four_channels():
    stream = renamed("EH3 EH1 EH2")
    stream += stream[1].copy()
    stream[3].stats.channel = "EH4"
    found = seismic.pick(stream)[0]
    assert (found.channel, found.time) == ("EH3", seismic.pick(obspy.read())[0].time)


def test_channels_1_and_2_alone_are_horizontals():
    numbered = seismic.pick(renamed("EHZ EH2 EH1")[1:])
    assert numbered
    assert [own[4:] for own in numbered] == [own[4:] for own in seismic.pick(obspy.read()[1:])]


def test_an_older_picker_takes_numbered_channels_as_it_did():
    model = Path(__file__).parents[1] / "data" / "version_2_picker.json"
    assert {own.channel for own in seismic.pick(renamed("EH3 EH1 EH2"), model)} == {"EH1"}


@pytest.mark.parametrize("pattern", ["", "*", "*.mseed", "**/*.mseed"])
def test_files_named_for_a_trace_with_no_network(tmp_path, pattern):
    for trace in obspy.read():
        trace.stats.network = ""
        trace.write(tmp_path / f"{trace.id}.mseed")
    (tmp_path / ".DS_Store").write_bytes(bytes(300))
    (tmp_path / "._RJOB.mseed").write_bytes(b"\0\5\26\7" + bytes(300))
    (tmp_path / ".trash").mkdir()
    obspy.read().write(tmp_path / ".trash" / "old.mseed")
    found = seismic.scan(tmp_path / pattern, picking=True)
    assert [(own.network, own.phase) for own in found.arrivals] == [("", "P"), ("", "S")]
    assert found.notes == found.problems == []


@pytest.mark.parametrize("command", ["detect", "pick"])
def test_quakeml_is_valid_or_refused(cli, command):
    stream = obspy.read()
    for name, status in (("EIGHTLET", 0), ("TWELVELETTER", 1)):
        for trace in stream:
            trace.stats.station = name
        stream.write("a.slist", "SLIST")
        printed = cli("seismic", command, "a.slist", "--out", f"{name}.xml", status=status)
    assert _validate("EIGHTLET.xml")
    assert "cannot hold the station code 'TWELVELETTER'" in printed.err
    assert not Path("TWELVELETTER.xml").exists()
    with pytest.raises(DataError, match="up to 8"):
        seismic.to_catalog(seismic.pick(stream))
