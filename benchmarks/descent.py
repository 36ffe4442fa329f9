"""The linear and logistic neurons, and the diagnostics."""

from functools import partial

import numpy as np
from scipy.optimize import linprog
from sklearn import datasets
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rosenblatt as rb
from benchmarks.data import dense, label, regression
from benchmarks.harness import Case


def numpy_descent(X, y, rate, iterations):
    weights, bias, costs = np.zeros(X.shape[1]), 0.0, []
    for _ in range(iterations):
        errors = y - (X @ weights + bias)
        costs.append(errors @ errors / len(y))
        weights, bias = weights + rate * (errors @ X), bias + rate * errors.sum()
    return weights


def one_program(X, y):
    signed = np.column_stack([X, np.ones(len(y))]) * (2 * y - 1)[:, np.newaxis]
    return linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(y)), bounds=(None, None)).status == 0


def logistic(name, X, y, target=2, tol=1e-4):
    theirs = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000, tol=tol))

    def no_higher_loss(*models):
        ours, theirs = (
            log_loss(y, model.predict_proba(X), normalize=False) + np.sum(weights**2) / 2
            for model, weights in zip(models, (models[0].coef_ * X.std(axis=0), models[1][-1].coef_), strict=True)
        )
        return ours <= theirs * (1 + 1e-6)

    fits = partial(rb.LogisticNeuron(n_jobs=1).fit, X, y), partial(theirs.fit, X, y)
    return Case(f"`LogisticNeuron`, {name}", *fits, "scaled LogisticRegression", no_higher_loss, target)


def cases(context):
    for rows, width, target in ((400, 10, 2), (20_000, 300, 2), (1_000_000, 20, 4)):
        X, y = regression(context, rows, width)
        fits = partial(rb.LinearNeuron(n_jobs=1).fit, X, y), partial(LinearRegression().fit, X, y)
        yield Case(
            f"`LinearNeuron`, {label(X)}", *fits, "LinearRegression", lambda a, b: np.allclose(a.coef_, b.coef_), target
        )
    rate = 0.002 / len(y)
    ours = partial(rb.LinearNeuron.textbook(learning_rate=rate, max_iter=1000, tol=None, n_jobs=1).fit, X, y)
    theirs = partial(numpy_descent, X, y, rate, 1000)
    yield Case(
        f"1,000 textbook iterations, {label(X)}",
        ours,
        theirs,
        "a NumPy loop",
        lambda a, b: np.allclose(a.coef_, b),
        100,
    )
    for X, y in (dense(context, 1_000_000, 20), dense(context, 50_000, 200), dense(context, 100_000, 30, classes=5)):
        yield logistic(f"{label(X)}, {y.max() + 1} classes", X, y)
    yield logistic("breast cancer", *datasets.load_breast_cancer(return_X_y=True))
    yield logistic("digits", *datasets.load_digits(return_X_y=True))
    yield logistic("digits, with the peer at our `tol`", *datasets.load_digits(return_X_y=True), tol=3e-7)
    X, noisy = dense(context, 100_000, 20)
    for name, y in (
        ("separable", (X @ context.random().standard_normal(X.shape[1]) > 0.5).astype(int)),
        ("not separable", noisy),
    ):
        calls = partial(rb.separability, X, y), partial(one_program, X, y)
        yield Case(
            f"`separability`, {label(X)}, {name}", *calls, "one HiGHS program", lambda a, b: a.separable == b, 15
        )
