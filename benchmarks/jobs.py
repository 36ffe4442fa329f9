"""Whole jobs on real tables: from a frame or a file to a model, a held-out score and predictions for new rows.

Four fifths of each table are given to both sides, and the rest are the new rows, on which quality is measured. From
Python the time is that of `train` and `predict` on one thread. From the command it is that of both commands, start-up
and all, with every core open to both sides.
"""

from statistics import geometric_mean

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.metrics import log_loss, mean_squared_error

import rosenblatt as rb
from benchmarks import job_script, made_up_tables, real_tables
from benchmarks.harness import Case, Figure, median_seconds, run_python, seconds

SIZES = {"under 2,000 rows": 2000, "2,000 to 20,000 rows": 20_000, "over 20,000 rows": np.inf}
RESULTS = ["name", "rows", "columns", "classifies", "python", "perceptron", "command", "memory"]
RESULTS += ["loss", "accuracy", "perceptron_accuracy"]


def split(table, seed):
    """The rows to train on, the new rows, and the new rows' targets."""
    rows = real_tables.shuffled(table, seed).fillna(dict.fromkeys(table.text.split(), ""))
    cut = len(rows) * 4 // 5
    new = rows[cut:].reset_index(drop=True)
    truth = new.pop(table.target).to_numpy()
    return rows[:cut].copy(), new, truth


def model_name(table):
    return "logistic" if table.classifies else "linear"


def from_python(table, rows, new, truth):
    """The ratios of the times and of the losses. The default for classes, a perceptron, is timed too."""

    def ours(name=None):
        model = rb.train(rows, table.target, model=name or model_name(table), n_jobs=1).model
        return model, model.predict(new)

    def theirs():
        model = job_script.fitted(rows, table.target, table.classifies, table.text.split())[1]
        return model, model.predict(new)

    def loss(model, predictions):
        if table.classifies:
            return log_loss(truth, model.predict_proba(new), labels=model.classes_)
        return mean_squared_error(truth, predictions)

    own = ours()
    other = theirs()
    found = {"loss": loss(*own) / loss(*other)}
    calls = [ours, theirs]
    if table.classifies:
        found["accuracy"] = np.mean(own[1] == truth) - np.mean(other[1] == truth)
        found["perceptron_accuracy"] = np.mean(ours("perceptron")[1] == truth) - np.mean(other[1] == truth)
        calls.append(lambda: ours("perceptron"))
    times = median_seconds(*calls, repeats=3)
    found["python"] = times[1] / times[0]
    if table.classifies:
        found["perceptron"] = times[1] / times[2]
    return found


def from_the_command(table, rows, new, folder):
    """The ratio of the times, and of the peaks of memory."""
    training, fresh, model, out = (folder / name for name in ("rows.csv", "new.csv", "model.json", "out.csv"))
    pyarrow.csv.write_csv(pa.Table.from_pandas(rows), training)
    pyarrow.csv.write_csv(pa.Table.from_pandas(new), fresh)
    own_peaks = []
    other_peaks = []

    def ours():
        flags = "--target", table.target, "--model", model_name(table)
        own_peaks.append(
            run_python("-m", "rosenblatt", "train", training, *flags, "--out", model, "--force").peak_bytes
        )
        own_peaks.append(run_python("-m", "rosenblatt", "predict", model, fresh, "--out", out, "--force").peak_bytes)

    def theirs():
        arguments = training, fresh, out, table.target, table.classifies, *table.text.split()
        other_peaks.append(run_python(job_script.__file__, *arguments).peak_bytes)

    ours()  # Any compiling happens here.
    own_peaks.clear()
    return {"command": seconds(theirs) / seconds(ours), "memory": max(own_peaks) / max(other_peaks)}


def compared(table, context):
    rows, new, truth = split(table, context.seed)
    found = {"name": table.name, "rows": len(rows), "columns": new.shape[1], "classifies": table.classifies}
    found |= from_python(table, rows, new, truth)
    found |= from_the_command(table, rows, new, context.folder)
    return found


def print_row(label, results):
    """One line for these tables, with the geometric mean of each ratio."""
    cells = [label]
    for column in ("python", "perceptron", "command"):
        ratios = results[column].dropna()
        cells.append(f"{geometric_mean(ratios):.1f}x" if len(ratios) else "")
    cells.append(f"{geometric_mean(results.loss):.2f}")
    print(f"| {' | '.join(cells)} |")


def wide_job(context, stated):
    """Our job and the script's on 200 rows of so many columns with gaps, and whether ours did as well on new rows."""
    table = made_up_tables.genes(context.random(), 400, context.rows(stated))
    rows = table[:200].copy()
    new = table[200:].drop(columns="y")
    truth = table.y[200:]

    def ours():
        return rb.train(rows, "y", model="logistic", n_jobs=1).model.predict(new)

    def theirs():
        return job_script.fitted(rows, "y", True)[1].predict(new)

    def as_good(own, other):
        return np.mean(own == truth) >= np.mean(other == truth) - 0.03

    return Case(f"A whole job on 200 x {new.shape[1]:,} with gaps", ours, theirs, "scikit-learn", as_good, 2)


def cases(context):
    tables = real_tables.listed()
    tables = tables[tables.name.str.contains(context.only, regex=False)]
    if len(tables):
        yield from on_real_tables(tables, context)
    wide = wide_job(context, 8000)
    if context.only in wide.name:
        yield wide
        narrow = wide_job(context, context.rows(8000) // 10)
        few, many = median_seconds(narrow.ours, wide.ours, repeats=3)
        yield Figure("That wide job's time over its time with a tenth of the columns", many / few, "times", 12)


def on_real_tables(tables, context):
    results = pd.DataFrame([compared(table, context) for table in tables.itertuples()], columns=RESULTS)
    results = results.sort_values("rows")
    print("| Tables | From Python | The same with a perceptron | From the command | Our loss over theirs |")
    print("|" + "---|" * 5)
    print_row(f"**All {len(results)}**", results)
    sizes = pd.cut(results.rows, [0, *SIZES.values()], labels=list(SIZES))
    for size, of_size in results.groupby(sizes, observed=True):
        print_row(f"**{len(of_size)} of {size}**", of_size)
    for index, table in results.iterrows():
        print_row(f"`{table['name']}`, {table['rows']:,} x {table['columns']:,}", results.loc[[index]])
    print()
    classes = results[results.classifies]
    yield Figure("Our accuracy less theirs, the mean for a logistic neuron", 100 * classes.accuracy.mean(), "points")
    yield Figure("The same for a perceptron", 100 * classes.perceptron_accuracy.mean(), "points")
    yield Figure("The commands' peak memory over the script's", geometric_mean(results.memory), "times", 1)
