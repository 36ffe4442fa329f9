"""The two lessons' published values."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn.exceptions import ConvergenceWarning

import rosenblatt as rb
from rosenblatt import datasets

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

LESSON_A = {
    "clusters_apart_80": (0.7, 12, [2.634837, 1.680110], 0.7, "1 0", 1),
    "clusters_apart_100": (0.9, 15, [4.161911, 2.149419], 0.9, "1 0", 1),
    "clusters_overlap_80": (0.7, 12, [1.653794, 1.935339], 0.7, "1 7 6 4 4 6 4 4 4 5 5 5", 0.525),
    "clusters_overlap_100": (0.9, 15, [2.277118, 2.502291], -0.9, "1 5 2 5 4 4 2 4 4 6 6 5 5 4 2", 0.55),
}


@pytest.mark.parametrize("name", sorted(set(datasets.BUILT_IN) - {"xor", "parity", "circles", "moons", "spiral"}))
def test_recipes_give_the_lessons_files(name, lessons_folder):
    X, y = datasets.by_name(name)
    published = pd.read_csv(lessons_folder / f"{name}.csv")
    np.testing.assert_allclose(X.join(y), published[[*X.columns, y.name]], rtol=1e-12)


def test_one_step():
    w, b = rb.perceptron_step([1, -1], 1, [0, 0], 0)
    assert (w.tolist(), b) == ([1, -1], 1)
    assert rb.perceptron_step([1, -1], 1, [0, 0], 0, tie="positive")[1] == 0
    assert rb.perceptron_step([1, -1], 0, [0, 0], 0, tie="mistake")[1] == -1


def test_one_step_keeps_tensors(torch):
    start = torch.zeros(2)
    w, b = rb.perceptron_step(torch.tensor([1.0, -1.0]), torch.tensor(1), start, torch.tensor(0.0))
    assert (w.dtype, w.tolist(), b.item(), start.tolist()) == (torch.float32, [1, -1], 1, [0, 0])


@pytest.mark.parametrize("name", LESSON_A)
def test_lesson_a(name):
    rate, epochs, weights, bias, mistakes, accuracy = LESSON_A[name]
    X, y = datasets.by_name(name)
    model = rb.Perceptron.textbook(tie="negative", learning_rate=rate, max_iter=epochs).fit(X, y)
    assert model.coef_[0] == approx(weights, abs=5e-7)
    assert model.intercept_[0] == approx(bias)
    assert " ".join(map(str, model.history_.mistakes)) == mistakes
    assert model.score(X, y) == accuracy
    steps = rb.trace(X, y, learning_rate=rate, max_iter=epochs, tie="negative")
    assert steps.groupby("epoch")["mistake"].sum().tolist() == model.history_.mistakes.tolist()
    assert steps.iloc[-1][["w0_after", "w1_after"]].tolist() == model.coef_[0].tolist()


def test_lesson_b_separable_slice():
    X, y = datasets.detector_slice()
    X = X[["sta_lta", "spectral_centroid_hz"]]
    model = rb.Perceptron.textbook(learning_rate=0.01).fit(X, y)
    assert (model.history_.mistakes.tolist(), model.stop_reason_) == ([42, 0], "converged")
    assert model.parameters()[0] == approx([0.03415388, 0.03796047, -0.22], abs=5e-9)
    proof = rb.separability(X, y)
    assert (proof.margin, proof.radius) == approx((0.281299, 31.826171), abs=5e-7)
    assert proof.mistake_bound == 12_800


def test_lesson_b_with_kurtosis():
    X, y = datasets.detector_slice()
    X = X[["sta_lta", "kurtosis"]]
    with pytest.warns(ConvergenceWarning, match="max_iter=50"):
        model = rb.Perceptron.textbook(learning_rate=0.01).fit(X, y)
    assert model.history_.mistakes[:5].tolist() == [92, 46, 37, 38, 27]
    assert model.parameters()[0] == approx([0.17479798, 0.04394589, -0.81], abs=5e-9)
    assert rb.separability(X, y).separable is False


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_the_line(shape):
    (X, y), (test_X, test_y) = datasets.line("train"), datasets.line("test")
    model = rb.LinearNeuron.textbook().fit(X, y.to_numpy().reshape(shape))
    assert (model.n_iter_, model.stop_reason_) == (221, "converged")
    assert model.parameters()[0] == approx([0.512793, -0.028456], abs=5e-7)
    assert np.mean((model.predict(test_X) - test_y) ** 2) == approx(0.102430, abs=5e-7)
    assert model.compare(X, y)["least squares"][:2].tolist() == approx([0.516636, -0.040396], abs=5e-7)


def test_the_learning_rates():
    X, y = datasets.line("train")
    study = rb.learning_rate_study(X, y, [1e-5, 1e-4, 1e-3, 1e-2], max_iter=2000, tol=1e-8)
    assert [len(run.history) for run in study[:3]] == [2000, 2000, 406]
    assert [run.history.costs[-1] for run in study[:3]] == approx([0.090878, 0.085103, 0.085036], abs=5e-7)
    assert [run.stop_reason for run in study] == ["max_iter", "max_iter", "converged", "diverged"]
    assert [study[place].verdict for place in (0, 2, 3)] == ["slow", "converges", "diverges"]
    assert rb.stable_learning_rate(X) == approx(0.004841146, abs=5e-10)
