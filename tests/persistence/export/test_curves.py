"""Curves and pairs in ONNX and PyTorch."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rosenblatt as rb

PAIRS = [("a", "b"), ("site", "a"), ("b", "kind"), ("site", "kind")]


@pytest.fixture(scope="module", params=[1, 3], ids=["a quantity", "three classes"])
def fitted(request):
    """A model, and rows with gaps, unseen levels and numbers beyond the knots."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(size=600), "b": random.uniform(-2, 2, 600)})
    X["site"] = random.choice(["north", "east", "west"], 600)
    X["kind"] = random.choice([f"kind {number}" for number in range(30)], 600)
    y = X.a.abs() + X.a * X.b + (X.site == "east") * X.a + random.normal(0, 0.3, 600)
    X.loc[::11, "b"] = np.nan
    if request.param == 1:
        model = rb.LinearNeuron(curves=True, pairs=PAIRS).fit(X, y)
    else:
        model = rb.LogisticNeuron(curves=True, pairs=PAIRS).fit(X, pd.qcut(y, 3, labels=False))
    return model, X[:100].assign(a=2 * X.a, site=X.site.mask(X.index % 7 == 0, "unseen"))


def scores_in_onnx(exported, inputs):
    session = onnxruntime.InferenceSession(exported.SerializeToString())
    name = "score" if len(exported.graph.output) > 1 else "prediction"
    return session.run([name], inputs)[0].reshape(len(next(iter(inputs.values()))), -1)


def test_onnx_from_raw_columns_and_from_features(fitted):
    model, X = fitted
    expected = model.scores(X)
    assert_allclose(scores_in_onnx(rb.to_onnx(model), {name: X[name].to_numpy() for name in X}), expected, atol=1e-10)
    features = dense(model.encode(X))
    assert_allclose(scores_in_onnx(rb.to_onnx(model, encoded=True), {"X": features}), expected, atol=1e-10)


def test_torch(fitted, torch):
    model, X = fitted
    scores = rb.to_torch(model)(torch.tensor(dense(model.encode(X))))
    assert_allclose(scores.detach().reshape(len(X), -1), model.scores(X), atol=1e-10)


def dense(features):
    return features.toarray() if hasattr(features, "toarray") else features
