"""The work that splits among threads. The results must be the same."""

from functools import partial

import numpy as np

import rosenblatt as rb
from benchmarks.data import dense, label, regression
from benchmarks.harness import Case
from benchmarks.waveforms import station_day
from rosenblatt import seismic


def split(name, call):
    return Case(name, partial(call, 2), partial(call, 1), "one thread", np.array_equal)


def cases(context):
    X, y = dense(context, 2_000_000, 20)
    model = rb.Perceptron().fit(X, y)
    yield split(f"`predict`, {label(X)}", lambda jobs: model.set_params(n_jobs=jobs).predict(X))
    for kind in (rb.Perceptron, rb.LinearNeuron, rb.LogisticNeuron):
        yield split(f"`{kind.__name__}`, {label(X)}", lambda jobs, kind=kind: kind(n_jobs=jobs).fit(X, y).coef_)
    table = regression(context, 5000, 200)
    yield split(
        f"`learning_rate_study`, {label(table[0])}",
        lambda jobs: [run.cost for run in rb.learning_rate_study(*table, tol=None, n_jobs=jobs)],
    )
    stream = station_day(context, "A") + station_day(context, "B")
    yield split(
        "`seismic.detect`, two stations", lambda jobs: [found.score for found in seismic.detect(stream, n_jobs=jobs)]
    )
