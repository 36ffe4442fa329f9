import numpy as np
import pytest
from numpy.testing import assert_allclose

import rosenblatt as rb
from rosenblatt.core.links import InverseLink
from rosenblatt.kernels.losses import SquaredError

X = np.array([[1.0], [2.0], [3.0]])


class Exponential(InverseLink):
    def in_numpy(self, scores):
        return np.exp(scores[:, 0])

    def in_onnx(self, graph, scores):
        return graph.step("Exp", graph.step("Reshape", scores, [-1]))

    def in_torch(self, scores):
        return scores.exp()


@pytest.fixture
def model(monkeypatch):
    """Its score is x."""
    monkeypatch.setattr(SquaredError, "inverse_link", Exponential())
    return rb.LinearNeuron().fit(X, X[:, 0])


def test_predictions_go_through_the_link_of_the_loss(model):
    assert_allclose(model.predict(X), np.exp(X[:, 0]))


def test_onnx_goes_through_it(model):
    session = pytest.importorskip("onnxruntime").InferenceSession(rb.to_onnx(model).SerializeToString())
    assert_allclose(session.run(["prediction"], {"X": X})[0], np.exp(X[:, 0]))


def test_torch_goes_through_it(model):
    torch = pytest.importorskip("torch")
    assert_allclose(rb.to_torch(model).predict(torch.tensor(X)).detach(), np.exp(X[:, 0]))
