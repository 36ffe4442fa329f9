"""From a raw frame to a model, on texts and on a click log, with the loss on held-out rows.

Vowpal Wabbit makes its one pass over a file in its own format, which is written beforehand.
"""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import vowpalwabbit
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import rosenblatt as rb
from benchmarks.harness import Case, Figure, median_seconds

HELD_OUT = 20_000


def zipf(random, n_values, shape):
    """Value number k comes in proportion to 1 / k, as words and web sites do."""
    chances = np.cumsum(1 / np.arange(1, n_values + 1))
    return np.searchsorted(chances, random.random(shape) * chances[-1])


def labels(random, scores):
    return (random.logistic(size=len(scores)) < 2 * (scores - scores.mean()) / scores.std()).astype(int)


def texts(context, n_rows):
    random = context.random()
    n_words = context.width(50_000)
    length = context.width(30)
    letters = random.integers(ord("a"), ord("z") + 1, (n_words, 10), np.uint8)
    spellings = pa.array([bytes(row[: 3 + len(str(k))]).decode() for k, row in enumerate(letters)])
    words = zipf(random, n_words, (n_rows, length))
    rows = pa.ListArray.from_arrays(np.arange(n_rows + 1, dtype=np.int32) * length, spellings.take(words.ravel()))
    scores = (random.normal(size=n_words) * np.log(2 + np.arange(n_words)))[words].sum(axis=1)
    return pd.DataFrame({"body": pc.binary_join(rows, " ").to_pandas()}), labels(random, scores)


def clicks(context, n_rows):
    random = context.random()
    n_values = context.width(50_000)
    columns = {}
    scores = 0
    for column in range(context.width(20)):
        spellings = pa.array([f"{code:08x}" for code in random.integers(2**32, size=n_values)])
        values = zipf(random, n_values, n_rows)
        columns[f"c{column}"] = spellings.take(values).to_pandas()
        scores = scores + random.normal(size=n_values)[values]
    return pd.DataFrame(columns), labels(random, scores)


def write_for_wabbit(path, X, y):
    namespaces = [part for name in X for part in (f"|{name}", pa.array(X[name]).cast(pa.string()))]
    lines = pc.binary_join_element_wise(pa.array(2 * y - 1).cast(pa.string()), *namespaces, " ")
    path.write_text("\n".join(lines.to_pylist()))
    return path


def run_wabbit(*arguments):
    """It reads the whole file as it starts."""
    vowpalwabbit.Workspace(arg_list=[*map(str, arguments), "--loss_function", "logistic", "--quiet"]).finish()


def cases(context):
    yield from compare(context, texts, 200_000, "texts", lambda: make_column_transformer((TfidfVectorizer(), "body")))
    yield from compare(context, clicks, 500_000, "rows of categories", partial(OneHotEncoder, handle_unknown="ignore"))
    yield growth(context, 1, "categories")
    yield growth(context, 10, "words")


def growth(context, a_row, noun):
    """The time of a fit on 2,000,000 evenly drawn values, of 200,000 kinds against 20,000, for three epochs each."""
    random = context.random()
    n_rows = context.rows(2_000_000) // a_row
    fits = []
    for n_kinds in (n_rows * a_row // 100, n_rows * a_row // 10):
        values = pa.array([f"v{number}" for number in range(n_kinds)]).take(
            random.integers(n_kinds, size=n_rows * a_row)
        )
        cells = pc.binary_join(pa.ListArray.from_arrays(np.arange(n_rows + 1, dtype=np.int32) * a_row, values), " ")
        model = rb.Perceptron(n_jobs=1, tol=None, max_iter=3)
        fits.append(partial(model.fit, pa.table({"cells": cells}), random.integers(2, size=n_rows)))
    (few, many) = median_seconds(*fits)
    (narrow, wide) = (fit().n_encoded for fit in fits)
    return Figure(f"A fit's time with {wide:,} {noun} over its time with {narrow:,}", many / few, "times", 10)


def compare(context, make, stated, noun, encoder):
    n_rows = context.rows(stated)
    table, target = make(context, n_rows + HELD_OUT)
    X = table[:n_rows]
    y = target[:n_rows]
    X_test = table[n_rows:]
    y_test = target[n_rows:]
    train, test, saved, scored, csv = (context.folder / name for name in ("a.vw", "b.vw", "m.vw", "p.txt", "t.csv"))
    write_for_wabbit(train, X, y)
    write_for_wabbit(test, X_test, y_test)
    X.assign(label=y).to_csv(csv, index=False)
    figures = {}

    def from_csv(kind):
        frame = rb.read_table(csv)
        return kind(n_jobs=1).fit(frame.drop(columns="label"), frame["label"])

    def held_out(name, model):
        """Note the error, and the log loss of a model that gives probabilities. No model stands for Vowpal Wabbit's."""
        if model is None:
            run_wabbit("-d", test, "-i", saved, "-t", "-p", scored)
        scores = np.loadtxt(scored) if model is None else model.decision_function(X_test)
        if model is None or hasattr(model, "predict_proba"):
            figures[f"{name}, log loss"] = log_loss(y_test, 1 / (1 + np.exp(-scores))), "nats"
        figures[f"{name}, error"] = 100 * np.mean((scores > 0) != y_test), "%"
        return figures[f"{name}, error"][0]

    def as_good(peer, ours, theirs):
        return held_out(type(ours).__name__, ours) <= held_out(peer, theirs) + 1

    def pipeline():
        return make_pipeline(encoder(), SGDClassifier("log_loss", alpha=1 / n_rows, random_state=0)).fit(X, y)

    wabbit = partial(run_wabbit, "-d", train, "-b", 22, "-f", saved)
    for name, ours, theirs, peer, goal in (
        ("`Perceptron`, a frame", lambda: rb.Perceptron(n_jobs=1).fit(X, y), pipeline, "SGDClassifier pipeline", 5),
        ("`Perceptron`, a CSV", partial(from_csv, rb.Perceptron), wabbit, "Vowpal Wabbit", 2),
        ("`LogisticNeuron`, a CSV", partial(from_csv, rb.LogisticNeuron), wabbit, "Vowpal Wabbit", 2),
    ):
        yield Case(f"{name} of {n_rows:,} {noun}", ours, theirs, peer, partial(as_good, peer), goal)
    for name, (value, unit) in sorted(figures.items()):
        yield Figure(f"Held out, {noun}: {name}", value, unit)
