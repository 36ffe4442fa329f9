import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose

from rosenblatt import LinearNeuron, LogisticNeuron, Perceptron, save, to_onnx, to_torch
from tests.reference import noisy_table

CASES = [(Perceptron, 2), (Perceptron, 4), (LogisticNeuron, 2), (LogisticNeuron, 4), (LinearNeuron, 4)]


def fitted(kind, classes):
    X, y = noisy_table(0, classes=classes)
    X[:, 0] += 1e9
    return kind().fit(X, y if kind is LinearNeuron else np.array(["é", "b", "c", "d"])[y]), X


def run(exported, X):
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported.SerializeToString())
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, {"X": X}), strict=True))


@pytest.mark.parametrize(("kind", "classes"), CASES)
def test_onnx(kind, classes):
    model, X = fitted(kind, classes)
    outputs = run(to_onnx(model), X)
    assert outputs["prediction"].tolist() == pytest.approx(model.predict(X).tolist(), abs=1e-6)
    if kind is LogisticNeuron:
        assert_allclose(outputs["probabilities"], model.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(("kind", "classes"), CASES)
def test_torch(kind, classes, torch):
    model, X = fitted(kind, classes)
    module, rows = to_torch(model).requires_grad_(False), torch.from_numpy(X)
    assert_allclose(module(rows), getattr(model, "decision_function", model.predict)(X), atol=1e-5)
    if kind is not LinearNeuron:
        assert [module.classes[place] for place in module.predict(rows)] == model.predict(X).tolist()
    if kind is LogisticNeuron:
        assert_allclose(module.predict_proba(rows), model.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(("tie", "expected"), [("positive", 7), ("negative", 3), ("mistake", 3)])
def test_the_command_keeps_the_tie_rule(cli, tie, expected):
    save(Perceptron.textbook(tie=tie, fit_intercept=False).fit([[-1], [1]], [3, 7]), "m.json")
    cli("export", "m.json", "--out", "m.onnx", "--float32")
    assert run(onnx.load("m.onnx"), np.zeros((1, 1), np.float32))["prediction"].tolist() == [expected]
