"""Association units' shares go to their columns, and reasons speak for the predicted class."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.inspection import permutation_importance

import rosenblatt as rb
from rosenblatt.inspection.explain import importance, strongest


def readings():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 5)), columns=["a", "temp", "b", "pressure", "c"])


@pytest.mark.parametrize("model", [rb.Perceptron(units="auto"), rb.LogisticNeuron(units=100)])
def test_the_columns_of_a_product_matter_most(model):
    X = readings()
    y = X["temp"] * X["pressure"] > 0
    model.fit(X, y)
    names, sizes = importance(model, X)
    permuted = permutation_importance(model, X, y, n_repeats=1, random_state=0).importances_mean
    assert set(names[:2]) == set(X.columns[np.argsort(-permuted)[:2]]) == {"temp", "pressure"}
    assert sizes[1] > 2 * sizes[2]
    shares = rb.explain(model, X)
    assert list(shares) == [*X, "bias"]
    np.testing.assert_allclose(shares.sum(axis=1), model.decision_function(X), atol=1e-8)
    np.testing.assert_allclose(shares["bias"], model.decision_function(X.mean().to_frame().T)[0], rtol=1e-3)


def test_sparse_rows_and_several_classes():
    X = readings().to_numpy().clip(0)
    model = rb.Perceptron(units=30).fit(X, X[:, :3].argmax(axis=1))
    shares = rb.explain(model, csr_array(X))
    np.testing.assert_allclose(shares, rb.explain(model, X), atol=1e-3)
    np.testing.assert_allclose(shares.sum(axis=1), model.decision_function(X).max(axis=1), atol=1e-3)


@pytest.mark.parametrize("threshold", [None, 0.9])
def test_reasons_speak_for_the_predicted_class(threshold):
    X = readings()
    model = rb.LogisticNeuron(threshold=threshold).fit(X, np.where(X.sum(axis=1) > 0, "declined", "approved"))
    toward = rb.explain(model, X)[X.columns].mul(np.where(model.predict(X) == "declined", 1, -1), axis=0)[:200]
    for reasons, (_, shares) in zip(strongest(model, X[:200]), toward.iterrows(), strict=True):
        assert reasons.split()[::2] == list(shares[shares > 0].nlargest(3).index)
