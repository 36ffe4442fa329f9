"""A picker that release 0.2.0 saved still opens, and picks and detects the same. Its history was cut short."""

import json
from pathlib import Path

import pandas as pd
import pytest

import rosenblatt as rb

DATA = Path(__file__).parents[1] / "data"
MODEL = DATA / "version_2_picker.json"


def test_it_opens_whole():
    saved = json.loads(MODEL.read_text())
    model = rb.load(MODEL)
    assert json.loads(json.dumps(model.context_)) == saved["context"]
    assert model.coef_.tolist() == saved["weights"]
    assert list(model.feature_names_in_) == saved["columns"]


@pytest.mark.parametrize(("command", "output"), [("pick", "picks"), ("detect", "detections")])
def test_it_finds_what_the_release_did(command, output, cli, uh_files):
    cli("seismic", command, uh_files, "--model", MODEL, "--out", "found.csv")
    expected = pd.read_csv(DATA / f"version_2_picker.{output}.csv")
    pd.testing.assert_frame_equal(pd.read_csv("found.csv")[expected.columns], expected, atol=2e-4)
