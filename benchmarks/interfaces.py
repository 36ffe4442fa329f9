"""Frames, tensors, batches, small tables, and how cost grows with the rows."""

from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
import polars as pl
from sklearn import datasets, linear_model

import rosenblatt as rb
from benchmarks.data import dense, label, wide_sparse
from benchmarks.harness import Case, Figure, median_seconds, result_and_peak
from benchmarks.perceptron import plain, prediction


def in_batches(kind, X, y, size):
    model = kind()
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size], classes=[0, 1])
    return model


def cases(context):
    for rows in (1000, 500_000):
        X, y = dense(context, rows, 20)
        names = [f"x{j}" for j in range(X.shape[1])]
        shape = label(X).removesuffix(" float64")
        tables = {"pandas": pd.DataFrame(X, columns=names), "Polars": pl.DataFrame(X, schema=names)}
        if find_spec("torch"):
            import torch

            tables["tensor"] = torch.from_numpy(X)
        for name, table in tables.items():
            yield plain(f"`fit`, {name}, {shape}, shuffled", X, y, 2, shuffle=True, table=table)
            yield prediction(f"`predict`, {name}, {shape}", X, y, table=table)
    yield plain(f"`fit`, text labels, {shape}, shuffled", X, np.array(["no", "yes"])[y], 2, shuffle=True)
    textbook = partial(rb.Perceptron.textbook, tie="mistake", n_jobs=1)
    for size in (32, 10_000):
        some = X[: size * 50], y[: size * 50], size
        runs = (
            partial(in_batches, textbook, *some),
            partial(in_batches, partial(linear_model.Perceptron, shuffle=False), *some),
        )
        yield Case(
            f"`partial_fit`, batches of {size:,}", *runs, "scikit-learn", lambda a, b: np.allclose(a.coef_, b.coef_), 2
        )
    sparse_X, sparse_y = wide_sparse(context, 200_000, 262_144, 45)
    yield prediction(f"`predict`, {label(sparse_X)}", sparse_X, sparse_y)
    tables = {
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
    }
    for name, table in (
        tables | {"iris": datasets.load_iris(return_X_y=True), label(sparse_X): (sparse_X, sparse_y)}
    ).items():
        fits = partial(rb.Perceptron(n_jobs=1).fit, *table), partial(linear_model.Perceptron().fit, *table)
        yield Case(
            f"Both sides' defaults, {name}",
            *fits,
            "scikit-learn",
            lambda a, b, t=table: a.score(*t) > b.score(*t) - 0.03,
            2,
        )
    X, y = dense(context, 4_000_000, 20)
    fits = [
        partial(rb.Perceptron(n_jobs=1, tol=None, max_iter=3).fit, X[:count], y[:count])
        for count in (len(y) // 10, len(y))
    ]
    times = median_seconds(*fits)
    peaks = [result_and_peak(fit)[1] for fit in fits]
    yield Figure(f"Time at {len(y):,} rows over time at a tenth of them", times[1] / times[0], "times", 12)
    yield Figure("Extra memory, likewise", peaks[1] / peaks[0], "times", 12)
