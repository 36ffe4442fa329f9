"""Streams and models of times that release 0.2.0 saved. They learned from the first rows of a made-up table."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rosenblatt as rb

DATA = Path(__file__).parents[2] / "data"
ROWS = pd.read_csv(DATA / "version_2_rows.csv")
SCORES = pd.read_csv(DATA / "version_2_rows.scores.csv")
LATER = slice(120, 200)
UNSEEN = slice(200, None)
STREAMS = [f"{kind}_{fed}" for kind in ("perceptron", "logistic", "linear") for fed in ("stream", "dicts")]


def inputs_of(name):
    return ROWS[["a", "b", "site", "remarks"]] if name.endswith("dicts") else ROWS[["a", "b"]].fillna(5).to_numpy()


def opened(name, tmp_path):
    """The model as the release saved it, and after saving it again."""
    model = rb.load(DATA / f"version_2_{name}.json")
    rb.save(model, tmp_path / "again.json")
    return model, rb.load(tmp_path / "again.json")


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_scores_as_it_did(name, tmp_path):
    for model in opened(name, tmp_path):
        assert_allclose(np.ravel(model.scores(inputs_of(name)[UNSEEN])), SCORES[name], rtol=1e-8)


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_goes_on_learning(name, tmp_path):
    X = inputs_of(name)
    y = ROWS["amount" if name.startswith("linear") else "label"].to_numpy()
    for model in opened(name, tmp_path):
        for row in range(LATER.start, LATER.stop):
            if name == "perceptron_dicts":
                model.learn_one(X.iloc[row].to_dict(), y[row])
            elif name.endswith("dicts"):
                model.partial_fit([X.iloc[row].to_dict()], y[row : row + 1])
            else:
                model.partial_fit(X[row : row + 1], y[row : row + 1])
            if row == LATER.start:  # One row could not teach this, so the earlier ones are remembered.
                assert np.corrcoef(np.ravel(model.scores(X[UNSEEN])), SCORES[name])[0, 1] > 0.98
        assert not np.allclose(np.ravel(model.scores(X[UNSEEN])), SCORES[name])
        assert model.score(X[UNSEEN], y[UNSEEN]) > 0.8


@pytest.mark.parametrize(
    ("name", "with_zone", "without"), [("zoned", "zoned", "zoned_clock"), ("clock", "clock_zoned", "clock")]
)
def test_a_model_of_text_and_times_scores_as_it_did(name, with_zone, without, tmp_path):
    text = ROWS[["remarks", "time"]][UNSEEN]
    times = pd.to_datetime(text["time"]).dt.tz_convert("Asia/Tokyo")
    for model in opened(name, tmp_path):
        for cells, expected in ((text["time"], with_zone), (times, with_zone), (times.dt.tz_localize(None), without)):
            assert_allclose(np.ravel(model.scores(text.assign(time=cells))), SCORES[expected], rtol=1e-8)
