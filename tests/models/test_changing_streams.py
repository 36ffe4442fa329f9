"""A stream follows a change in the answer, and takes nothing else for one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_diabetes, load_digits
from sklearn.linear_model import LinearRegression, LogisticRegression

import rosenblatt as rb

each_classifier = pytest.mark.parametrize("kind", [rb.Perceptron, rb.LogisticNeuron])


def clouds(seed, rows, shares=(0.5, 0.5), apart=1.5):
    """Each class lies out along an axis of its own. With the defaults, the best line gets 0.856 right."""
    random = np.random.default_rng(seed)
    y = random.choice(len(shares), rows, p=shares)
    X = random.standard_normal((rows, len(shares) + 3))
    X[np.arange(rows), y] += apart
    return X, y


def by_label(X, y):
    order = np.argsort(y, kind="stable")
    return X[order], y[order]


def streamed(model, X, y, size=1000, passes=1):
    named = {"classes": np.unique(y)} if model.classifies else {}
    for start in list(range(0, len(y), size)) * passes:
        model.partial_fit(X[start : start + size], y[start : start + size], **named)
    return model


@each_classifier
@pytest.mark.parametrize("seed", range(3))
def test_passes_over_rows_sorted_by_label(kind, seed):
    model = streamed(kind(), *by_label(*clouds(seed, 4000)), passes=10)
    assert model.score(*clouds(9, 20_000)) >= 0.84


@each_classifier
@pytest.mark.parametrize("n_classes", [3, 10])
def test_many_sorted_classes(kind, n_classes):
    shares = np.full(n_classes, 1 / n_classes)
    X, y = by_label(*clouds(0, 4000, shares, 3))
    test = clouds(9, 10_000, shares, 3)
    assert streamed(kind(), X, y, passes=10).score(*test) >= LogisticRegression().fit(X, y).score(*test) - 0.04


@each_classifier
def test_sorted_digits(kind):
    X, y = by_label(*load_digits(return_X_y=True))
    assert streamed(kind(), X, y, passes=10).score(X, y) >= 0.9


def test_sorted_rows_give_one_model_however_they_come(tmp_path):
    X, y = by_label(*clouds(0, 1000))
    X, y = np.tile(X, (6, 1)), np.r_[y, y, 1 - y, 1 - y, 1 - y, 1 - y]
    whole = streamed(rb.Perceptron(), X, y, 6000)
    single = rb.Perceptron()
    for place, (x, label) in enumerate(zip(X, y, strict=True)):
        single.learn_one(x, label)
        if place % 700 == 0:
            rb.save(single, tmp_path / "m.json")
            single = rb.load(tmp_path / "m.json")
    assert_allclose(single.parameters(), whole.parameters(), rtol=1e-9)
    assert_array_equal(streamed(rb.Perceptron(), X, y, 37).parameters(), whole.parameters())


@each_classifier
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.95, 0.05), (0.995, 0.005), (0.2,) * 5])
def test_flipped_labels_are_followed(kind, shares):
    X, y = clouds(0, 54_000, shares)
    test, truth = clouds(9, 10_000, shares)
    model = streamed(kind(), X[:50_000], y[:50_000])
    before = model.score(test, truth)
    model.partial_fit(X[50_000:], (y[50_000:] + 1) % len(shares))
    assert model.score(test, (truth + 1) % len(shares)) >= before - 0.02


@each_classifier
def test_flipped_labels_are_followed_in_sorted_rows(kind):
    X, y = by_label(*clouds(0, 4000))
    test, truth = clouds(9, 10_000)
    model = streamed(streamed(kind(), X, y, passes=30), X, 1 - y, passes=10)
    assert model.score(test, 1 - truth) >= 0.83


def line(seed, rows, width=3, noise=0.5):
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, width))
    return X, 2 * X[:, 0], noise * random.standard_normal(rows)


CHANGES = {"sign": lambda y: -y, "level": lambda y: y + 3, "steeper": lambda y: 2 * y, "flat": lambda y: 0 * y}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("size", "width"), [(1, 1), (50, 3), (333, 20), (1000, 3)])
def test_a_narrow_line_follows(change, size, width):
    X, signal, noise = line(0, 4000, width)
    y = np.r_[signal[:3000], CHANGES[change](signal[3000:])] + noise
    model = streamed(rb.LinearNeuron().fit(X[:2900], y[:2900]), X[2900:], y[2900:], size)
    assert np.mean((model.predict(X) - CHANGES[change](signal)) ** 2) < 0.03


@pytest.mark.parametrize("noise", [0, 4])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_line_follows_again_and_again(noise, form):
    model = rb.LinearNeuron()
    for seed, sign in enumerate([1, -1, 1, -1]):
        X, signal, errors = line(seed, 2000, noise=noise)
        streamed(model, form(X), sign * signal + errors, 100)
        assert model.coef_[0] == pytest.approx(2 * sign, abs=0.15 * noise + 1e-9)


def steady(name):
    X, signal, noise = line(1, 3000, noise=2)
    if name == "diabetes":
        return load_diabetes(return_X_y=True)
    if name == "heavy tails":
        noise = np.random.default_rng(0).standard_cauchy(3000)
    if name == "curved, large then small":
        size = np.exp(X[:, :1] / 3)
        y = (size[:, 0] * np.exp(noise / 20)) ** 4
        order = np.roll(np.argsort(y), 1500)
        return size[order], y[order]
    noise *= {"no noise": 0, "growing noise": np.geomspace(0.01, 100, 3000)}.get(name, 1)
    y = signal + noise
    order = np.argsort({"sorted by a column": X[:, 0], "sorted by the target": y}.get(name, np.arange(3000)))
    return X[order], y[order]


@pytest.mark.parametrize("size", [7, 100, 1000])
@pytest.mark.parametrize(
    "name",
    [
        "plain",
        "no noise",
        "growing noise",
        "heavy tails",
        "sorted by a column",
        "sorted by the target",
        "diabetes",
        "curved, large then small",
    ],
)
def test_a_steady_line_stays_exact(name, size):
    X, y = steady(name)
    assert_allclose(streamed(rb.LinearNeuron(), X, y, size).coef_, LinearRegression().fit(X, y).coef_, atol=1e-7)
