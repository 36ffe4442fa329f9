"""What units give, against a slow reference, and wherever a model is carried."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import rosenblatt as rb
from rosenblatt.core.errors import DataError, ModelFileError

MODELS = rb.Perceptron, rb.LogisticNeuron, rb.LinearNeuron


def curved(n_rows=300, width=4, seed=0):
    X = np.random.default_rng(seed).normal(size=(n_rows, width))
    return X, (X[:, 0] * X[:, 1] > 0).astype(int)


def slow_outputs(units, X):
    starts, sources, lows, highs, weights, biases = units.inputs
    outputs = np.empty((len(X), len(units)))
    for i, x in enumerate(X):
        signal = (x[units.columns] - units.centres) / units.scales
        for u in range(len(units)):
            inputs = range(starts[u], starts[u + 1])
            total = sum(weights[w] * min(max(signal[sources[w]], lows[w]), highs[w]) for w in inputs)
            outputs[i, u] = max(total + biases[u], units.floors[u])
    return outputs


@pytest.mark.parametrize(("count", "n_rows"), [(1, 5), (16, 256), (21, 300)])
def test_scores_are_a_weighted_sum_of_the_features_and_the_units(count, n_rows):
    model, X = rb.Perceptron(units=count).fit(*curved()), 3 * curved(n_rows, seed=1)[0]
    assert model.coef_.shape == (1, 4 + count) == (1, len(model.weight_names()))
    expected = np.hstack([X, slow_outputs(model.units_, X)]) @ model.coef_[0] + model.intercept_
    for rows in X, np.asfortranarray(X), csr_array(X):
        np.testing.assert_allclose(model.decision_function(rows), expected, atol=1e-4 * np.abs(expected).max())


def test_a_rows_score_does_not_depend_on_its_neighbours():
    X, y = curved(3000)
    model = rb.Perceptron(units=200).fit(X, y)
    alone = [model.decision_function(X[[i]])[0] for i in (0, 1311, 2999)]
    assert model.decision_function(X)[[0, 1311, 2999]].tolist() == alone


def test_a_bad_cell_is_named_by_its_place_in_the_whole_table():
    X, y = curved(6000)
    model = rb.Perceptron(units=100).fit(X, y)
    X[5000, 2] = np.nan
    for call in lambda: model.predict(X), lambda: rb.Perceptron(units=100).fit(X, y):
        with pytest.raises(DataError, match="NaN at row 5000, column 2"):
            call()


@pytest.mark.parametrize("kind", MODELS)
def test_the_file_holds_the_units_and_training_goes_on_alike(kind, tmp_path):
    X, y = curved()
    model = kind(units=24, random_state=None).fit(X, y)
    rb.save(model, tmp_path / "model.json")
    loaded = rb.load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.scores(X), model.scores(X))
    np.testing.assert_allclose(loaded.partial_fit(X, y).scores(X), model.partial_fit(X, y).scores(X), atol=1e-9)


def test_the_file_gives_no_row_away(tmp_path):
    X, y = curved(60, 3)
    rb.save(rb.Perceptron(units=400).fit(X, y), tmp_path / "model.json")
    units = rb.load(tmp_path / "model.json").units_
    starts, sources, lows, highs, weights, biases = units.inputs
    signals = (X - units.centres) / units.scales
    assert np.abs(signals[:, sources, np.newaxis] - np.column_stack([lows, highs])).min() > 1e-6
    # A hinge that was placed at a row would have that row exactly on its plane.
    sums = np.add.reduceat(signals[:, sources].clip(lows, highs) * weights, starts[:-1], axis=1) + biases
    relu_features = (np.arange(400) >= 200) & sums.any(axis=0)
    assert relu_features.sum() > 150
    assert np.abs(sums - units.floors)[:, relu_features].min() > 1e-7


@pytest.mark.parametrize(
    "damage",
    [
        lambda units: units["inputs"][0]["values"].__setitem__(1, 10**6),
        lambda units: units["inputs"][1]["values"].__setitem__(0, 4),
        lambda units: units["inputs"][1]["values"].__setitem__(0, -1),
        lambda units: units["columns"]["values"].__setitem__(0, 99),
        lambda units: units["floors"].update(shape=[1], values=[0.0]),
        lambda units: units.update(n_features=5),
    ],
)
def test_damaged_inputs_never_reaches_a_kernel(damage, tmp_path):
    path = tmp_path / "model.json"
    rb.save(rb.Perceptron(units=8).fit(*curved()), path)
    content = json.loads(path.read_text())
    damage(content["fitted"]["units_"])
    path.write_text(json.dumps(content))
    with pytest.raises(ModelFileError, match="damaged"):
        rb.load(path)


def mixed_frame():
    X, y = curved()
    site = np.where(X[:, 1] > 0, "north", np.where(X[:, 2] > 0, "south", "east"))
    return pd.DataFrame({"depth": X[:, 0], "site": site, "age": np.where(X[:, 3] > 1, np.nan, X[:, 3])}), y


@pytest.mark.parametrize("kind", MODELS)
def test_onnx_takes_the_raw_columns(kind):
    runtime = pytest.importorskip("onnxruntime")
    frame, y = mixed_frame()
    model = kind(units=40).fit(frame, y)
    assert model.score(frame, y) > 0.8
    session = runtime.InferenceSession(rb.to_onnx(model).SerializeToString())
    feed = {name: frame[name].to_numpy(object if name == "site" else float) for name in frame}
    (scores,) = session.run(["score" if model.classifies else "prediction"], feed)
    np.testing.assert_allclose(scores, model.scores(frame)[:, 0], rtol=1e-9, atol=1e-9)


def test_pytorch_gives_the_same_scores_and_trains_only_the_neuron(torch):
    X, y = curved()
    model = rb.LogisticNeuron(units=40).fit(X, y + (X[:, 2] > 0))
    module = rb.to_torch(model)
    np.testing.assert_allclose(module.predict_proba(torch.tensor(X)).detach(), model.predict_proba(X), atol=1e-9)
    assert [name for name, _ in module.named_parameters()] == ["linear.weight", "linear.bias"]


def test_an_explanation_sums_to_the_score_and_credits_the_units_columns():
    frame, y = mixed_frame()
    model = rb.Perceptron(units=40).fit(frame, y)
    shares = rb.explain(model, frame)
    np.testing.assert_allclose(shares.sum(axis=1), model.decision_function(frame), atol=1e-8)
    assert list(shares) == [*frame, "bias"]
    assert shares[frame.columns].abs().mean().idxmin() == "age"  # The labels do not depend on it.


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_short_regressions_file_holds_no_covariance_and_still_learns_on(method, tmp_path):
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = np.abs(X[:, 0]) + X[:, 1]
    rb.save(getattr(rb.LinearNeuron(units=100), method)(X[:80], y[:80]), tmp_path / "model.json")
    loaded = rb.load(tmp_path / "model.json")
    assert max(values.size for values in loaded.export_state().values()) <= 103
    assert loaded.partial_fit(X[80:82], y[80:82]).score(X[100:], y[100:]) > 0.9


def test_a_wide_regressions_file_holds_its_covariance_but_not_its_rows():
    X = np.random.default_rng(0).normal(size=(20, 30))
    state = rb.LinearNeuron().fit(X, X[:, 0]).export_state()
    root = state["root"][:, :-1]
    np.testing.assert_allclose(root.T @ root, np.cov(X.T, bias=True), atol=1e-12)
    assert np.abs(np.corrcoef(root, X - X.mean(axis=0))[:20, 20:]).max() < 0.95
