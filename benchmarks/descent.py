"""The linear and logistic neurons, and the diagnostics."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy.optimize import linprog
from sklearn import datasets
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

import rosenblatt as rb
from benchmarks.data import dense, label, regression
from benchmarks.harness import Case


def numpy_descent(X, y, rate, iterations):
    weights = np.zeros(X.shape[1])
    bias = 0.0
    costs = []
    for _ in range(iterations):
        errors = y - (X @ weights + bias)
        costs.append(errors @ errors / len(y))
        weights = weights + rate * (errors @ X)
        bias = bias + rate * errors.sum()
    return weights


def one_program(X, y):
    signed = np.column_stack([X, np.ones(len(y))]) * (2 * y - 1)[:, np.newaxis]
    return linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(y)), bounds=(None, None)).status == 0


def logistic(name, X, y, peer=LogisticRegression):
    """Both get columns that are scaled already. Ours must be within 1e-3 of the optimum's probabilities."""
    X = StandardScaler().fit_transform(X)

    def at_the_optimum(ours, _):
        exact = LogisticRegression(tol=1e-9, max_iter=300, warm_start=True)
        exact.coef_ = ours.coef_.copy()
        exact.intercept_ = ours.intercept_.copy()
        return np.abs(exact.fit(X, y).predict_proba(X) - ours.predict_proba(X)).max() <= 1e-3

    fits = partial(rb.LogisticNeuron(C=1, n_jobs=1).fit, X, y), partial(peer(max_iter=1000).fit, X, y)
    return Case(f"`LogisticNeuron`, {name}", *fits, "LogisticRegression", at_the_optimum, 2)


def against_intelex(context):
    """Intel's extension, on the rows where it has its own solver."""
    from daal4py import daalinit
    from sklearnex import linear_model

    daalinit(1)
    X, y = regression(context, 90_000, 320)
    fits = partial(rb.LinearNeuron(n_jobs=1).fit, X, y), partial(linear_model.Ridge(1e-8).fit, X, y)
    yield Case(f"`LinearNeuron`, {label(X)}", *fits, "scikit-learn-intelex", lambda a, b: np.allclose(a.coef_, b.coef_))
    for X, y in (dense(context, 60_000, 180), dense(context, 90_000, 36, classes=5)):
        case = logistic(f"{label(X)}, {y.max() + 1} classes", X, y, linear_model.LogisticRegression)
        yield replace(case, peer="scikit-learn-intelex")


def cases(context):
    for rows, width, target in ((400, 10, 2), (90_000, 320, None), (1_000_000, 20, 2)):
        X, y = regression(context, rows, width)
        fits = partial(rb.LinearNeuron(n_jobs=1).fit, X, y), partial(Ridge(1e-8).fit, X, y)
        yield Case(f"`LinearNeuron`, {label(X)}", *fits, "Ridge", lambda a, b: np.allclose(a.coef_, b.coef_), target)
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
    for X, y in (dense(context, 1_000_000, 20), dense(context, 60_000, 180), dense(context, 90_000, 36, classes=5)):
        yield logistic(f"{label(X)}, {y.max() + 1} classes", X, y)
    X, y = dense(context, 25_000, 280, classes=10)
    mixing = np.eye(X.shape[1]) + context.random().standard_normal((X.shape[1],) * 2) / np.sqrt(X.shape[1])
    yield logistic(f"{label(X)}, correlated, 10 classes", X @ mixing, y)
    for name in ("iris", "breast_cancer", "digits"):
        yield logistic(name.replace("_", " "), *getattr(datasets, f"load_{name}")(return_X_y=True))
    if find_spec("sklearnex"):
        yield from against_intelex(context)
    X, noisy = dense(context, 100_000, 20)
    for name, y in (
        ("separable", (X @ context.random().standard_normal(X.shape[1]) > 0.5).astype(int)),
        ("not separable", noisy),
    ):
        calls = partial(rb.separability, X, y), partial(one_program, X, y)
        yield Case(
            f"`separability`, {label(X)}, {name}", *calls, "one HiGHS program", lambda a, b: a.separable == b, 15
        )
