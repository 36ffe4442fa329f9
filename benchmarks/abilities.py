"""Each further ability through each interface, on a small table and a large one. A cell has the two ratios."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from sklearn.metrics import accuracy_score, r2_score

import rosenblatt as rb
from benchmarks import ability_scripts, made_up_tables
from benchmarks.harness import Figure, median_seconds, run_python

SMALL = 1000
NEW = 4000
MODELS = {
    "perceptron": rb.Perceptron,
    "logistic": rb.LogisticNeuron,
    "linear": rb.LinearNeuron,
    "kernel": rb.KernelPerceptron,
}
FITS = {  # The peer's name, the table, its rows when large, and our model and settings.
    "categories": ("a one-hot pipeline", made_up_tables.mixed, 100_000, "perceptron", {}),
    "threshold": ("TunedThresholdClassifierCV", made_up_tables.numeric, 100_000, "logistic", {"threshold": "f1"}),
    "tuned_penalty": ("LogisticRegressionCV", made_up_tables.numeric, 100_000, "logistic", {"C": "cv"}),
    "sparse_weights": ("LIBLINEAR", made_up_tables.numeric, 100_000, "logistic", {"C": 0.05, "l1_ratio": 1}),
    "batches": ("SGDRegressor", made_up_tables.regression, 50_000, "linear", {"batch_size": 1}),
    "units": ("HistGradientBoosting", made_up_tables.curved, 50_000, "perceptron", {"units": "auto"}),
    "kernel": ("SVC", made_up_tables.curved, 8000, "kernel", {}),
}
FORMS = {"Array": lambda frame: np.ascontiguousarray(frame), "pandas": lambda frame: frame, "Polars": pl.from_pandas}


def tables(context, make, large):
    for n_rows in (SMALL, context.rows(large)):
        whole = make(context.random(), n_rows + NEW, context.width)
        y = whole.pop("y").to_numpy()
        yield whole[:n_rows].copy(), y[:n_rows], whole[n_rows:].reset_index(drop=True), y[n_rows:]


def ratio(ours, theirs, agree):
    if not agree(ours(), theirs()):
        return "**worse**"
    own, other = median_seconds(ours, theirs, repeats=3)
    return f"{other / own:.1f}x"


def as_good(truth, ours, theirs):
    measure = r2_score if truth.dtype.kind == "f" else accuracy_score
    return measure(truth, ours) >= measure(truth, theirs) - 0.02


def in_each_form(ours, theirs, agree, X, y, new):
    """A table with text has no array of numbers."""
    for name, form in FORMS.items():
        plain = name != "Array" or X.dtypes.eq(float).all()
        given = plain and (form(X), y, form(new))
        yield ratio(partial(ours, *given), partial(theirs, *given), agree) if plain else ""


def by_command(folder, ability, agree, X, y, new):
    training, rows, model, out = (folder / name for name in ("training.csv", "new.csv", "model.json", "out.csv"))
    pl.from_pandas(X.assign(y=y)).write_csv(training)
    pl.from_pandas(new).write_csv(rows)
    kind, settings = FITS[ability][3:]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]

    def run(*steps):
        for step in steps:
            run_python(*step)
        return pd.read_csv(out, usecols=["prediction"])["prediction"]

    train = "-m", "rosenblatt", "train", training, "--target=y", "--folds=0", "--out", model, "--model", kind, *flags
    ours = partial(run, train, ("-m", "rosenblatt", "predict", model, rows, "--out", out, "--force"))
    return ratio(ours, partial(run, (ability_scripts.__file__, ability, training, rows, out)), agree)


def fitted(model, X, y, new):
    return model.fit(X, y).predict(new)


def rows(context):
    for ability, (peer, make, large, kind, settings) in FITS.items():
        model = MODELS[kind](n_jobs=1, **settings)
        sizes = []
        for X, y, new, truth in tables(context, make, large):
            agree = partial(as_good, truth)
            forms = in_each_form(partial(fitted, model), getattr(ability_scripts, ability), agree, X, y, new)
            sizes.append([*forms, by_command(context.folder, ability, agree, X, y, new)])
        called = ", ".join(f"{name}={value!r}" for name, value in settings.items()).replace("'", '"')
        yield f"`{type(model).__name__}({called})`" + " on categories" * (ability == "categories"), peer, sizes
    model = rb.LogisticNeuron(C=1, n_jobs=1)
    for name, peer, ours, agree in (
        ("evaluate", "cross_validate", lambda X, y, _: rb.evaluate(model, X, y).accuracy, partial(alike, 0.03)),
        ("explain", "scaled rows times weights", lambda X, y, _: rb.explain(model.fit(X, y), X), partial(alike, 0.1)),
    ):
        given = (table[:3] for table in tables(context, made_up_tables.numeric, 100_000))
        yield (
            f"`{name}`",
            peer,
            [[*in_each_form(ours, getattr(ability_scripts, name), agree, *own), ""] for own in given],
        )


def alike(within, ours, theirs):
    return np.allclose(ours, theirs, atol=within)


def cases(context):
    print(f"| Work | Against | {' | '.join(FORMS)} | The command |\n|" + "---|" * 6)
    worse = 0
    for title, peer, sizes in rows(context):
        cells = [", ".join(filter(None, pair)) for pair in zip(*sizes, strict=True)]
        print(f"| {' | '.join([title, peer, *cells])} |", flush=True)
        worse += sum(cell.count("worse") for cell in cells)
    print()
    yield Figure("Cells in which our quality is worse", worse, "cells", 0.5)
