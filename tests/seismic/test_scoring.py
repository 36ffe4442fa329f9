"""Reading picks, scoring against them, and counting coincidences."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import obspy
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from rosenblatt import seismic
from rosenblatt.seismic.detections import groups_by_chance, groups_of, seen_together

TIME = obspy.UTCDateTime("2010-05-27T16:24:33.5")


def at(station, *seconds, phase="P", network="N"):
    return [(network, station, phase, TIME + second) for second in seconds]


def counts(result):
    return result.hits, result.misses, result.false_alarms


def test_the_rules_of_scoring():
    picks = at("A", 0, 200, 400) + at("A", 500, phase="Sg") + at("B", 0, 1.5)
    found = at("A", -1, 1, 60, 198.9, 202.1, 402, 500) + at("B", 1) + at("C", 0)
    result = seismic.score(found, picks)
    assert counts(result) == (3, 2, 6)
    assert (result.precision, result.recall, result.f1) == (3 / 9, 3 / 5, 6 / 14)
    assert counts(seismic.score(found, picks, window_s=0.5)) == (1, 4, 8)
    by_phase = seismic.score(found + at("A", 0, 500.2, phase="S"), picks).by_phase
    assert (counts(by_phase["P"]), counts(by_phase["S"])) == ((3, 2, 6), (1, 0, 1))


@pytest.mark.parametrize("seed", range(5))
def test_random_times_get_the_best_matching_and_no_more(seed):
    random = np.random.default_rng(seed)
    picks, found = np.cumsum(random.uniform(0.6, 30, 40)), random.uniform(0, 600, 280)
    fits = np.abs(found[:, np.newaxis] - picks) <= 1
    result = seismic.score(at("A", *found), at("A", *picks), window_s=1)
    assert result.hits == fits[linear_sum_assignment(fits, maximize=True)].sum()
    assert result.precision == result.hits / 280 < 0.15


def test_incomplete_codes_still_match():
    assert seismic.score(at("Ab", 0), at(" AB", 0, network="")).hits == 1
    assert seismic.score(at("AB", 0, network=""), at("AB", 0)).hits == 1
    assert seismic.score(at("AB", 0, network="M"), at("AB", 0)).hits == 0
    with pytest.raises(ValueError, match=r"which of M\.AB and N\.AB"):
        seismic.score(at("AB", 0) + at("AB", 0, network="M"), at("AB", 0, network=""))


def test_picks_as_people_save_them(cli):
    Path("a.csv").write_text("\ufeffPicks\r\nTime;Phase;Network;Station\r\n2010-05-27 18:24:33.5+02:00;Pg;NA;007\r\n")
    assert seismic.read_picks("a.csv") == [("NA", "007", "Pg", obspy.UTCDateTime("2010-05-27T16:24:33.5"))]
    Path("a.csv").write_text("network,station,phase,time\nBW,UH1,P,05/06/2010 16:24\n")
    with pytest.raises(ValueError, match="line 2, column 'time': '05/06/2010 16:24'"):
        seismic.read_picks("a.csv")


def test_a_table_needs_no_network(cli):
    Path("a.csv").write_text(f"station,phase,time\nUH1,P,{TIME}\nBW.UH2.,S,{TIME}\n")
    expected = [("", "UH1", "P", TIME), ("BW", "UH2", "S", TIME)]
    assert seismic.read_picks("a.csv") == expected
    assert seismic.read_picks(pd.read_csv("a.csv", parse_dates=["time"])) == expected


def test_picks_in_the_form_that_seisbench_gives():
    picks = [
        SimpleNamespace(trace_id="BW.UH1.", start_time=TIME - 1, peak_time=TIME, phase="S"),
        SimpleNamespace(trace_id=".UH2.00", start_time=TIME, peak_time=None, phase=None),
    ]
    expected = [("BW", "UH1", "S", TIME), ("", "UH2", "P", TIME)]
    assert seismic.read_picks(picks) == seismic.read_picks(SimpleNamespace(picks=picks)) == expected
    with pytest.raises(ValueError, match="'3' is not a pick"):
        seismic.read_picks([3])


@pytest.mark.parametrize("seed", range(5))
def test_each_event_has_enough_stations_and_each_once(seed):
    random = np.random.default_rng(seed)
    times, stations = np.sort(random.uniform(0, 200, 80)), random.choice(list("ABCDE"), 80)
    found = [
        seismic.Detection("N", s, "", "Z", TIME + t, TIME + t + 5, 1) for t, s in zip(times, stations, strict=True)
    ]
    groups = seen_together(found, 3, 8)
    events = [[(p.waveform_id.station_code, p.time) for p in e.picks] for e in seismic.to_catalog(sum(groups, []))]  # noqa: RUF017
    assert events == [[(own.station, own.time) for own in group] for group in groups]
    assert len(events) > 5
    for event in events:
        assert len(event) == len({station for station, _ in event}) >= 3
        assert event[-1][1] - event[0][1] <= 8


def test_a_stray_detection_does_not_split_an_earthquake():
    assert groups_of([0, 7 * 10**9, 8 * 10**9, 9 * 10**9], list("ABCD"), 3, 8) == [[1, 2, 3]]


def test_chance_is_what_independent_stations_give():
    random, day = np.random.default_rng(0), 86_400 * 10**9
    times = {name: np.sort(random.integers(day, size=300)) for name in "AB"}
    expected = 300 * 300 * 2 * 8 / 86_400
    assert groups_by_chance(times, dict.fromkeys(times, ((0, day),)), 2, 8) == pytest.approx(expected, rel=0.15)


def test_picks_from_elsewhere_are_said_not_to_overlap(cli, uh, uh_picks):
    found = seismic.detect(uh)
    other_dates = [own._replace(time=own.time + 86_400) for own in uh_picks]
    for picks in other_dates, at("ELSE", 0):
        for waveforms in None, uh:
            assert seismic.score(found, picks, waveforms).notes[0].startswith("Nothing overlaps.")
    assert seismic.score(found, uh_picks).notes == seismic.score([], uh_picks, uh).notes == ()
    assert "do not cover 8 picks" in seismic.score(found, uh_picks + other_dates, uh).notes[0]
    pd.DataFrame(found).to_csv("found.csv")
    pd.DataFrame(other_dates).to_csv("picks.csv")
    assert "Nothing overlaps" in cli("seismic", "score", "found.csv", "--picks", "picks.csv").out


@pytest.mark.parametrize("index", [True, False])
def test_pyoctos_table_is_read_back(cli, index):
    picks = [*at("A", 0, 0.123456), *at("B", 0.5, phase="S", network=""), ("N", "A", "P", obspy.UTCDateTime(60))]
    seismic.to_pyocto(picks).to_csv("a.csv", index=index)
    assert seismic.read_picks("a.csv") == picks


@pytest.mark.parametrize("time", ["12.5", "2010052716", "20100527162433.5"])
def test_other_numbers_are_not_taken_for_times(cli, time):
    Path("a.csv").write_text(f"station,phase,time\nUH1,P,{time}\n")
    with pytest.raises(ValueError, match="not an ISO 8601 time"):
        seismic.read_picks("a.csv")
