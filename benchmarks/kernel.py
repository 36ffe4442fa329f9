"""The kernel perceptron against a support vector machine with the same kernel, from fit to held-out accuracy."""

from functools import partial

from sklearn import datasets
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import rosenblatt as rb
from benchmarks.harness import Case

HELD_OUT = 4000


def held_out_accuracy(model, X, y):
    return model.fit(X[HELD_OUT:], y[HELD_OUT:]).score(X[:HELD_OUT], y[:HELD_OUT])


def against_svc(name, X, y):
    """SVC gets columns that are already scaled, and a cache that holds all the kernel rows that it asks for."""
    models = rb.KernelPerceptron(n_jobs=1), SVC(cache_size=2000)
    jobs = (partial(held_out_accuracy, model, scale(X), y) for model in models)
    title = f"`KernelPerceptron`, {len(y) - HELD_OUT:,} x {X.shape[1]}, {name}"
    return Case(title, *jobs, "SVC", lambda ours, theirs: ours >= theirs - 0.01, target=2)


def cases(context):
    rows = context.rows(20_000) + HELD_OUT
    width = context.width(20)
    seed = context.seed
    clusters = partial(datasets.make_classification, n_features=width, n_informative=width // 2, random_state=seed)
    yield against_svc("two classes", *clusters(rows, flip_y=0.05))
    yield against_svc("noisy moons", *datasets.make_moons(rows, noise=0.3, random_state=seed))
    yield against_svc("five classes", *clusters(context.rows(3000) + HELD_OUT, n_classes=5))
