"""The command line as whole processes."""

import json
import os
from functools import partial

import pyarrow as pa
import pyarrow.csv

from benchmarks.data import dense
from benchmarks.harness import Case, Figure, median_seconds, run_python, seconds

TRAINING_SCRIPT = """
import pickle, sys, pandas
from sklearn.linear_model import Perceptron
table = pandas.read_csv(sys.argv[1])
y = table.pop("label")
pickle.dump(Perceptron().fit(table, y), open(sys.argv[2], "wb"))
print(len(y))
"""
PREDICTING_SCRIPT = """
import pickle, sys, pandas
table, model = pandas.read_csv(sys.argv[1]), pickle.load(open(sys.argv[2], "rb"))
table.assign(prediction=model.predict(table[model.feature_names_in_])).to_csv(sys.argv[3], index=False)
"""

rosenblatt = partial(run_python, "-m", "rosenblatt")


def write_table(context, rows, decimals):
    X, y = dense(context, rows, 20)
    path = context.folder / f"{rows}.csv"
    columns = {f"x{j}": column.round(decimals) for j, column in enumerate(X.T)}
    pyarrow.csv.write_csv(pa.table(columns | {"label": y}), path)
    return path, f"{len(y):,} x {X.shape[1]} CSV, {decimals} decimals"


def line_count(path):
    with path.open("rb") as file:
        return sum(1 for _ in file)


def cases(context):
    model, pickled, ours, theirs = (context.folder / name for name in ("m.json", "m.pickle", "ours.csv", "theirs.csv"))
    peaks = []
    for rows, decimals, target in ((600, 6, 1), (300_000, 6, None), (1_000_000, 16, 2), (1_000_000, 6, 2)):
        path, shape = write_table(context, rows, decimals)
        # The script holds no rows out. The whole jobs time that too.
        train = partial(rosenblatt, "train", path, "--target", "label", "--out", model, "--json", "--folds", 0)
        script = partial(run_python, "-c", TRAINING_SCRIPT, path, pickled)
        predict = partial(rosenblatt, "predict", model, path, "--out", ours, "--force")
        peak_share = train().peak_bytes / script().peak_bytes
        peaks.append(predict().peak_bytes)
        if rows == 600:
            cold = partial(train, env=os.environ | {"NUMBA_CACHE_DIR": str(context.folder / "cache")})
            first = seconds(cold)
            second = seconds(cold)
            yield Figure("A first `train`, with a cold cache", first, "s", 10)
            yield Figure("The same with a warm cache", second, "s")
        if target:
            yield Case(
                f"`train`, {shape}",
                train,
                script,
                "pandas and scikit-learn",
                lambda a, b: json.loads(a.output)["rows"] == int(b.output),
                target,
            )
            other = partial(run_python, "-c", PREDICTING_SCRIPT, path, pickled, theirs)
            yield Case(
                f"`predict`, {shape}",
                predict,
                other,
                "pandas and scikit-learn",
                lambda *_: line_count(ours) == line_count(theirs),
                target,
            )
    yield Figure(f"`train`'s peak memory over the script's, {shape}", peak_share, "times", 1)
    yield Figure("`predict`'s peak memory there, over that on 30% of the rows", peaks[-1] / peaks[1], "times", 1.2)
    for flag in ("--help", "--version"):
        yield Figure(f"`{flag}`", median_seconds(partial(rosenblatt, flag))[0], "s", 0.3)
