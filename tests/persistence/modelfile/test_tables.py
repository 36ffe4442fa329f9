"""Model files that hold an encoding, and those of earlier versions."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import rosenblatt as rb
from rosenblatt.core.errors import ModelFileError
from tests.preprocessing.mixed import mixed_table

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.mark.parametrize("kind", [rb.Perceptron, rb.LogisticNeuron, rb.LinearNeuron, rb.KernelPerceptron])
def test_a_table_model_comes_back_whole(kind, path):
    X, y = mixed_table()
    model = kind(features=rb.Features(ignore=["shaded"])).fit(X, y)
    rb.save(model, path)
    loaded = rb.load(path)
    assert_array_equal(loaded.scores(X), model.scores(X))
    assert_array_equal(loaded.feature_names_in_, X.columns)
    assert (loaded.encoding_.notes, loaded.features.ignore) == (model.encoding_.notes, ("shaded",))
    assert "site=west bank" in json.loads(path.read_text())["features"]
    assert "name1x" not in path.read_text().lower()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: file["encoding"]["encoders"].pop(),
        lambda file: file["encoding"]["encoders"][0]["values"].append("east"),
        lambda file: file["encoding"]["encoders"][-1]["words"].pop(),
        lambda file: file["encoding"]["encoders"][1].update(kind="pictures"),
        lambda file: file["encoding"]["inputs"].clear(),
        lambda file: file["fitted"].update(means_={"array": "float64", "shape": [1], "values": [0]}),
        lambda file: file.update(model="base"),
        lambda file: file.update(version=0),
    ],
)
def test_a_damaged_encoding_is_refused(spoil, path):
    rb.save(rb.Perceptron().fit(*mixed_table()), path)
    spoil(file := json.loads(path.read_text()))
    path.write_text(json.dumps(file))
    with pytest.raises(ModelFileError, match="damaged"):
        rb.load(path)


def test_string_dtype_labels(path):
    labels = np.array(["é", "no"], np.dtypes.StringDType())
    rb.save(rb.Perceptron().fit([[0], [1]], labels), path)
    assert repr(rb.load(path).predict([[0], [1]])) == repr(labels)


@dataclass
class Extra:
    counts: np.ndarray
    rows: Any


def test_a_model_declares_what_else_it_holds(path, monkeypatch):

    monkeypatch.setattr(rb.Perceptron, "stored", {"extra_": Extra})
    model = rb.Perceptron().fit([[0], [1]], [0, 1])
    model.extra_ = Extra(np.arange(6, dtype=np.int16).reshape(2, 3), csr_array(np.eye(2)))
    rb.save(model, path)
    extra = rb.load(path).extra_
    assert repr(extra.counts) == repr(model.extra_.counts)
    assert_array_equal(extra.rows.toarray(), np.eye(2))


@pytest.mark.parametrize("file", sorted(DATA.glob("version_*_table_*.json")), ids=lambda file: file.stem)
def test_a_saved_table_model_predicts_as_its_release_did(file, cli, path):
    table_file = DATA / f"{file.stem.rpartition('_')[0]}.csv"
    expected, model = pd.read_csv(file.with_suffix(".predictions.csv"), dtype=str), rb.load(file)
    cli("predict", file, table_file, "--out", "again.csv")
    rb.save(model, path)
    for predicted in (
        model.predict(pd.read_csv(table_file)),
        rb.load(path).predict(rb.read_table(table_file)),
        pd.read_csv("again.csv", dtype=str)["prediction"],
    ):
        if model.classifies:
            texts = [str(label).lower() if isinstance(label, np.bool_) else str(label) for label in predicted]
            assert texts == expected["prediction"].tolist()
        else:
            assert_allclose(np.asarray(predicted, float), expected["prediction"].astype(float), rtol=1e-12)
    if model.gives_probabilities:
        assert_allclose(model.predict_proba(pd.read_csv(table_file)), expected.filter(like="probab").astype(float))


@pytest.mark.parametrize("kind", ["perceptron", "logistic", "linear"])
def test_version_1_keeps_its_text_labels_and_takes_encoded_rows(kind, path):
    file, table = DATA / f"version_1_table_{kind}.json", pd.read_csv(DATA / "version_1_table.csv")
    stored, model = json.loads(file.read_text()), rb.load(file)
    rb.save(model, path)
    one_hot = pd.get_dummies(table, prefix_sep="=").astype(float)[model.feature_names_in_]
    scores = one_hot.to_numpy() @ np.transpose(stored["weights"]) + stored["biases"]
    for each in (model, rb.load(path)):
        for X in (table, one_hot, one_hot.iloc[:, ::-1], one_hot.to_numpy()):
            assert_allclose(each.scores(X), scores)
    assert not model.classifies or model.classes_.tolist() == stored["classes"]
    assert model.context_ == stored["context"]
    assert model.partial_fit(table, model.predict(table)).n_encoded == len(stored["features"])
