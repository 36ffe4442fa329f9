"""Models of raw tables in ONNX."""

import json
from pathlib import Path

import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rosenblatt as rb
from rosenblatt.core.errors import SettingError
from tests.preprocessing.mixed import mixed_table


def run(exported, inputs):
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported.SerializeToString())
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs), strict=True))


@pytest.mark.parametrize("kind", [rb.Perceptron, rb.LogisticNeuron, rb.LinearNeuron])
@pytest.mark.parametrize("lone_value", [False, True])
def test_onnx_takes_the_raw_columns(kind, lone_value):
    X, y = mixed_table()
    X = X.drop(columns=["when", "note"]).rename(columns={"depth": "score"})
    X.loc[0, "site"] = "moon" if lone_value else "east"
    model = kind().fit(X, y + (X["score"] > 60))
    X.loc[1:3, "site"] = ["mars", "NA", "moon"]
    exported = rb.to_onnx(model)
    columns = json.loads(exported.metadata_props[0].value)
    assert columns == {"site": "site", "score_": "score", "shaded": "shaded"}
    cells = X.fillna({"site": ""}).astype({"shaded": float})
    outputs = run(exported, {name: cells[column].to_numpy() for name, column in columns.items()})
    assert_allclose(outputs["prediction"], model.predict(X))
    assert_allclose(outputs.get("score", outputs["prediction"]), model.scores(X).squeeze(), atol=1e-9)


def test_text_and_dates_are_refused_by_name_unless_encoded():
    X, y = mixed_table()
    model = rb.Perceptron().fit(X, y)
    with pytest.raises(SettingError, match=r"'when' \(dates\) and 'note' \(text\)"):
        rb.to_onnx(model)
    outputs = run(rb.to_onnx(model, encoded=True), {"X": model.encode(X).toarray()})
    assert_allclose(outputs["score"], model.decision_function(X))


def test_a_version_1_model_takes_its_one_hot_matrix_as_before():
    data = Path(__file__).parents[2] / "data"
    model, table = rb.load(data / "version_1_table_logistic.json"), pd.read_csv(data / "version_1_table.csv")
    one_hot = pd.get_dummies(table, prefix_sep="=")[model.feature_names_in_].to_numpy(float)
    assert_allclose(run(rb.to_onnx(model), {"X": one_hot})["probabilities"], model.predict_proba(table))


def test_the_command_names_the_inputs(cli):
    X, y = mixed_table()
    rb.save(rb.Perceptron().fit(X[["site", "depth"]], y), "m.json")
    assert "an input for each column: 'site' and 'depth'" in "".join(cli("export", "m.json", "--out", "m.onnx")[-2:])
    assert "X has 6 columns: 'site=(empty)'" in "".join(cli("export", "m.json", "--out", "m.onnx", "--encoded")[-2:])


def test_onnx_takes_units_and_durations_as_numbers_and_names_their_units(cli, tmp_path):
    numbers = pd.DataFrame({"load": range(1, 41), "time": [3600 + 60 * (7 * row % 40) for row in range(40)]})
    written = pd.DataFrame(
        {"load": [f"{kg} kg" for kg in numbers.load], "time": [f"1h {each // 60 - 60}m" for each in numbers.time]}
    )
    model = rb.LinearNeuron().fit(written, 3 * numbers.load + numbers.time / 100)
    exported = rb.to_onnx(model)
    names = [each.name for each in exported.graph.input]
    inputs = {name: (numbers if name == "X" else numbers[name]).to_numpy(float) for name in names}
    assert_allclose(run(exported, inputs)["prediction"], model.predict(written))
    rb.save(model, tmp_path / "m.json")
    said = cli("export", str(tmp_path / "m.json"), "--out", str(tmp_path / "m.onnx"))
    assert "'load' in 'kg' and 'time' in 'seconds'" in said.out + said.err
