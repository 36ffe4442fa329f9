"""A detector that the first release saved still opens and detects the same."""

import json
from pathlib import Path

import pandas as pd
import pytest

import rosenblatt as rb

DATA = Path(__file__).parents[1] / "data"
MODEL = DATA / "version_1_detector.json"


def test_it_opens_whole():
    saved, model = json.loads(MODEL.read_text()), rb.load(MODEL)
    assert json.loads(json.dumps(model.context_)) == saved["context"]
    assert model.coef_.tolist() == saved["weights"]
    assert list(model.feature_names_in_) == saved["features"]


def test_it_detects_what_the_release_did(cli, waveforms_folder):
    records = [waveforms_folder / "california" / name for name in ("NC.GDXB.2008*", "BG.PFR*")]
    cli("seismic", "detect", *records, "--model", MODEL, "--out", "found.csv")
    found, expected = pd.read_csv("found.csv"), pd.read_csv(DATA / "version_1_detector.detections.csv")
    pd.testing.assert_frame_equal(found.drop(columns="score"), expected.drop(columns="score"))
    assert found.score.tolist() == pytest.approx(expected.score.tolist(), abs=2e-4)
