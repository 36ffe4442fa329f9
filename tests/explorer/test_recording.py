"""The page that plays recorded runs with no server."""

import base64
import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from rosenblatt.cli import main
from rosenblatt.explorer import recording
from rosenblatt.explorer.data import built_in, own_table
from rosenblatt.explorer.session import Session
from tests.explorer.conftest import assert_readable, settled

NAME = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lesson")
    pd.DataFrame({NAME: [1, 2, 4, 5], "b": [2, 1, 4, 3], "kind": [0, 0, 1, 1]}).to_csv(folder / "own.csv", index=False)
    assert main(["explore", str(folder / "own.csv"), "--target", "kind", "--out", str(folder / "lesson.html")]) == 0
    return folder / "lesson.html"


def unpacked(page):
    return json.loads(gzip.decompress(base64.b64decode(re.search('id="recording">([^<]*)', page)[1])))


def test_a_recorded_frame_is_what_the_live_lesson_shows(lesson):
    assert lesson.stat().st_size < 5_000_000
    record = unpacked(lesson.read_text("utf-8"))
    runs = record["runs"]["Classify"]
    assert len(runs) == 2 * (9 + 2 + 1)  # One table also comes shuffled.
    (run,) = (run for run in runs if run["settings"] == {"Data": "1", "Bend the boundary with": "0"})
    session = Session(None)
    live = {}
    assert len(run["frames"]) == session.classify.last_frame + 1
    for place, frame in enumerate(run["frames"]):
        live |= session.answer({"actions": [("frame", "", place / session.classify.last_frame)]})
        for name in ("neuron", "working", "verdict", "player", "run"):
            assert record["pieces"][frame[name]] == live[name]


def test_every_control_of_the_page_works(visit, lesson):
    page = visit(lesson.as_uri())
    verdict, moment = page.get_by_role("status"), page.locator(".moment")
    expect(page.locator(".neuron")).to_contain_text(NAME)
    names = page.locator("input, select").evaluate_all("inputs => inputs.map(input => input.name)")
    assert set(names) == {"Data", "Standardise the inputs", "Bend the boundary with", "Step"}
    assert page.locator(".pointer, img").count() == 0
    page.get_by_role("switch").click()
    expect(page.locator(".neuron")).to_contain_text("standardised")
    page.get_by_role("radio", name="Clusters that overlap").click()
    expect(verdict).to_contain_text("Try a shuffle")
    page.get_by_role("switch", name="Shuffle the rows").click()
    expect(verdict).to_contain_text("The last epoch made")
    expect(page.get_by_role("radio", name="Clusters that overlap")).to_be_checked()
    page.get_by_role("radio", name="XOR").click()
    expect(verdict).to_contain_text("Not separable")
    page.get_by_role("radio", name="units").click()
    expect(verdict).to_contain_text("Solved")
    page.get_by_role("button", name="Play").click()
    expect(moment).to_contain_text("Epoch 1 of")
    page.get_by_role("tab", name="Fit a line").click()
    page.get_by_role("radio", name="The line").click()
    page.get_by_role("radio", name="0.001", exact=True).click()
    expect(verdict).to_contain_text("Converged after 221 iterations")
    page.get_by_role("slider").press("Home")
    page.get_by_role("button", name="Next step").click()
    expect(moment).to_have_text("Iteration 1 of 221")
    page.get_by_role("radio", name="0.00968").click()
    expect(verdict).to_contain_text("Diverged")
    assert_readable(settled(page))


@pytest.fixture
def clinic(monkeypatch):
    """The recording of a table that is sorted by class. The number 77123 is only in cells that are not drawn."""
    monkeypatch.setattr("rosenblatt.explorer.session.built_in", lambda: {"The line": built_in()["The line"]})
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)).round(2), columns=["a", "b"])
    frame = frame.assign(salary=77123, town="Quorn", kind=["ill"] * 30 + ["well"] * 30)
    frame.loc[7, ["a", "b"]] = np.nan, 77123
    frame.index = [f"Patient {row}" for row in frame.index]
    return unpacked(recording.recorded_page(own_table(frame, "kind"), most_frames=3))


def test_the_page_holds_only_the_cells_that_it_draws(clinic):
    assert re.findall("77,?123|salary|Quorn|town|Patient", json.dumps(clinic)) == []
    assert "[[0.13, -0.13], " in json.dumps(clinic)


def test_the_page_offers_the_shuffle_that_its_verdict_advises(clinic):
    runs = clinic["runs"]["Classify"]
    advised = [run["settings"] for run in runs if "Try a shuffle" in clinic["pieces"][run["frames"][0]["verdict"]]]
    assert advised
    for settings in advised:
        assert settings | {"Shuffle the rows": True} in [run["settings"] for run in runs]


def test_a_page_that_is_too_large_keeps_fewer_frames(monkeypatch):
    monkeypatch.setattr("rosenblatt.explorer.session.built_in", dict)
    random = np.random.default_rng(0)
    table = own_table(random.normal(size=(200, 2)), random.integers(12, size=200))
    size = len(recording.recorded_page(table, most_frames=6).encode())
    monkeypatch.setattr(recording, "MOST_BYTES", size)
    assert len(recording.recorded_page(table, most_frames=6).encode()) < size


def test_the_page_replaces_only_a_page_of_its_own_kind(cli, lesson, monkeypatch, tmp_path):
    monkeypatch.setattr(recording, "recorded_page", lambda _: "new")
    ours, theirs = tmp_path / "ours.html", tmp_path / "theirs.html"
    ours.write_bytes(lesson.read_bytes())
    theirs.write_text("<!doctype html>My course")
    cli("explore", "--out", str(ours))
    assert "exists" in cli("explore", "--out", str(theirs), status=2).err
    table = lesson.with_name("own.csv")
    arguments = str(lesson.with_name("*.csv")), "--target", "kind", "--out", str(table), "--force"
    assert "input" in cli("explore", *arguments, status=2).err
    assert (ours.read_text(), theirs.read_text()) == ("new", "<!doctype html>My course")
