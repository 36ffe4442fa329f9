"""Every kernel on a case that is small enough to run as plain Python, which `make test-uncompiled` does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal, sparse
from sklearn import linear_model
from sklearn.preprocessing import StandardScaler

import rosenblatt as rb
from rosenblatt.kernels.waveforms import band_energies
from rosenblatt.solvers.epochs import local, skipping
from tests import reference

pytestmark = [pytest.mark.uncompiled, pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")]
each_form = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


@each_form
@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("in_blocks", [False, True])
def test_the_standardised_rule(form, classes, in_blocks, monkeypatch):
    monkeypatch.setattr(local, "_WEIGHTS_IN_CACHE", 0 if in_blocks else 10**9)
    X, y = reference.noisy_table(0, 31, 9, classes)
    Z = StandardScaler().fit_transform(X)
    expected = reference.perceptron(Z, y, epochs=3, margin=2.0, keep="average")[0]
    model = rb.Perceptron.textbook(max_iter=3, margin=2.0, keep="average", standardize=True).fit(form(X), y)
    assert_allclose(model.scores(form(X)), Z @ expected[:, :-1].T + expected[:, -1], atol=1e-9)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("classes", [2, 3, 10])
def test_scores_of_rows_and_of_columns(order, classes):
    X, y = reference.noisy_table(1, 23, 7, classes)
    model = rb.Perceptron.textbook(max_iter=2).fit(X, y)
    for rows in (X, X[:1], X[:8]):
        assert_allclose(model.scores(np.array(rows, order=order)), rows @ model.coef_.T + model.intercept_)


def test_skipping(monkeypatch):
    monkeypatch.setattr(skipping, "_FEWEST_VALUES", 0)
    X = np.random.default_rng(0).standard_normal((600, 3))
    y = X @ [1, 2, -1] > 0.3
    model = rb.Perceptron.textbook(max_iter=25).fit(X, y)
    assert_allclose(model.parameters(), reference.perceptron(X, y, epochs=25)[0])
    assert model.export_state()["rows_averaged"] < 600 * model.n_iter_


@each_form
@pytest.mark.parametrize("kind", [rb.Perceptron, rb.LogisticNeuron])
@pytest.mark.parametrize("way", ["fit", "partial_fit"])
def test_defaults_with_a_wild_cell(form, kind, way):
    X, y = (np.array(values) for values in rb.datasets.clusters(80, (3, -3)))
    order, wild = np.random.default_rng(0).permutation(80), X.copy()
    wild[5, 0] = 1e6
    assert getattr(kind(), way)(form(wild[order]), y[order]).score(X, y) == 1


def test_single_rows_and_a_wide_streamed_line():
    model = rb.Perceptron().learn_one([0, 1], "a", classes=["a", "b"]).learn_one([9, 7], "b").learn_one([1, 0], "a")
    assert (model.predict_one([8, 8]), model.coef_.shape, model.predict_one([0, 0])) == ("b", (1, 2), "a")
    X = sparse.hstack([np.random.default_rng(0).standard_normal((60, 1)), sparse.csr_array((60, 130))], format="csr")
    y = 2 * X.toarray()[:, 0] + 7
    assert rb.LinearNeuron().partial_fit(X, y).score(X, y) > 0.95


@each_form
@pytest.mark.parametrize("classes", [2, 3])
def test_penalised_solvers(form, classes):
    X, y = reference.noisy_table(1, 40, 3, classes)
    Z = StandardScaler().fit_transform(X)
    expected = linear_model.LogisticRegression(C=0.5, tol=1e-10).fit(Z, y).predict_proba(Z)
    assert_allclose(rb.LogisticNeuron(C=0.5).fit(form(X), y).predict_proba(X), expected, atol=1e-3)
    expected = linear_model.ElasticNet(0.05, tol=1e-12).fit(Z, y).predict(Z)
    assert_allclose(rb.LinearNeuron(alpha=0.05, l1_ratio=0.5).fit(form(X), y).predict(X), expected, atol=1e-4)


@each_form
@pytest.mark.parametrize("batch_size", [None, 1])
def test_descent(form, batch_size):
    X, y = (np.array(values) for values in rb.datasets.line("train"))
    expected = np.zeros(2)
    for rows in np.array_split(np.arange(50), 50 if batch_size else 1) * 3:
        expected = reference.descent(X[rows], y[rows], rate=1e-3, iterations=1, start=expected)[-1]
    model = rb.LinearNeuron.textbook(max_iter=3, batch_size=batch_size).fit(form(X), y)
    assert_allclose(model.parameters()[0], expected)


@pytest.mark.parametrize("model", [rb.Perceptron(units=12), rb.KernelPerceptron()])
def test_curves_solve_xor(model):
    assert model.fit(*rb.datasets.xor()).score(*rb.datasets.xor()) == 1


def test_words_and_categories():
    bodies = [
        f"{word} you {other} today, {place}"
        for word in ("win a prize", "see the café")
        for other in "ab"
        for place in range(6)
    ]
    frame, y = pd.DataFrame({"body": bodies, "site": ["n", "e"] * 12}), np.arange(24) < 12
    model = rb.Perceptron(features=rb.Features(text=["body"])).fit(frame, y)
    assert {"body:prize", "body:café", "site=n"} <= set(model.weight_names())
    assert model.score(frame, y) == 1


def test_band_energies_are_those_of_scipys_filter():
    random = np.random.default_rng(0)
    samples, sections, energies = random.standard_normal(60), random.uniform(-0.4, 0.4, (7, 8)), np.empty((2, 8))
    band_energies(samples, np.array([0, 25, 60]), sections, energies)
    for band, (*poles, gain) in enumerate(sections.T):
        filters = [[1, 0, -1, 1, -a, -b] for a, b in np.reshape(poles, (3, 2))]
        squares = (gain * signal.sosfilt(filters, samples - samples[0])) ** 2
        assert_allclose(energies[:, band], [squares[:25].mean(), squares[25:].mean()])
