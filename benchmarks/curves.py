"""Curves against InterpretML's Explainable Boosting Machine (EBM) and LightGBM, on real tables, with nothing tuned.

Each table is shuffled and cut to 8,000 rows. The first 65% train, and the rest
give the log loss or the squared error. Times are CPU time to fit and predict from a pandas frame, on one thread.

EBM's defaults take about half an hour on these tables, so `ebm.csv` keeps its figures. To measure them again:

    python -m benchmarks.curves

The tables with `tuned_on` guided the choice of our constants. The others did not.
"""

import time
import warnings
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.metrics import log_loss, mean_squared_error
from threadpoolctl import threadpool_limits

import rosenblatt as rb
from benchmarks import real_tables
from benchmarks.harness import Figure, run_python

FIGURES = Path(__file__).with_name("ebm.csv")
MOST_ROWS = 8000
TRAINING_SHARE = 0.65

LONG_TABLE = """
import sys, time, numpy as np, pandas as pd, rosenblatt as rb
random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(int(sys.argv[1]), 20)))
y = np.sin(2 * X[0]) + X[1] * X[2] + X[3].abs() + X[4] + random.logistic(size=len(X)) > 1
rb.LogisticNeuron(curves=True).fit(X[:1000], y[:1000])
start = time.process_time()
rb.LogisticNeuron(curves=True, n_jobs=1).fit(X, y).predict_proba(X)
print(time.process_time() - start)
"""


def rows_of(table):
    rows = real_tables.shuffled(table)[:MOST_ROWS]
    return rows.drop(columns=table.target), rows[table.target].to_numpy()


def with_texts_as(kind, X):
    return X.astype({name: kind for name in X if not pd.api.types.is_numeric_dtype(X[name])})


def loss_and_seconds(model, X, y, repeats=3):
    """The held-out loss, and the least time to fit and predict."""
    cut = int(len(y) * TRAINING_SHARE)
    classifies = hasattr(model, "predict_proba")
    times = []
    for _ in range(repeats):
        start = time.process_time()
        model.fit(X[:cut], y[:cut])
        predicted = model.predict_proba(X[cut:]) if classifies else model.predict(X[cut:])
        times.append(time.process_time() - start)
    if classifies:
        return log_loss(y[cut:], predicted, labels=model.classes_), min(times)
    return mean_squared_error(y[cut:], predicted), min(times)


def by_lightgbm(table, X, y):
    model = (LGBMClassifier if table.classifies else LGBMRegressor)(n_jobs=1, verbose=-1)
    return loss_and_seconds(model, with_texts_as("category", X), y)


def compared(table):
    X, y = rows_of(table)
    model = (rb.LogisticNeuron if table.classifies else rb.LinearNeuron)(curves=True, n_jobs=1)
    loss, seconds = loss_and_seconds(model, X, y)
    their_loss, their_seconds = by_lightgbm(table, X, y)
    return {"to_ebm": loss / table.loss, "to_lightgbm": loss / their_loss, "time": seconds / their_seconds}


def on_real_tables():
    tables = real_tables.listed().merge(pd.read_csv(FIGURES), on="name")
    return tables.join(pd.DataFrame(map(compared, tables.itertuples())))


def cases(context):
    results = on_real_tables()
    for classifies, measure, most in ((True, "Log loss", 1), (False, "Squared error", 1.02)):
        of_kind = results[results.classifies == classifies]
        for tuned_on, which in ((False, "not tuned on"), (True, "tuned on")):
            ratios = of_kind.to_ebm[of_kind.tuned_on == tuned_on]
            yield Figure(f"{measure} over EBM's, {len(ratios)} tables {which}", geometric_mean(ratios), "", most)
        yield Figure(f"{measure} over LightGBM's, {len(of_kind)} tables", geometric_mean(of_kind.to_lightgbm), "")
    yield Figure("Time over LightGBM's", geometric_mean(results.time), "", 1)
    yield Figure("EBM's time over LightGBM's", geometric_mean(results.time_over_lightgbm), "")
    for n_rows in (context.rows(250_000), context.rows(1_000_000)):
        finished = run_python("-c", LONG_TABLE, n_rows)
        yield Figure(f"{n_rows:,} x 20, time to fit and predict", float(finished.output), "s")
        yield Figure(f"{n_rows:,} x 20, the whole process's peak memory", finished.peak_bytes / 1e6, "MB", 1000)


def measure_ebm():
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    tables = pd.read_csv(FIGURES)
    for table in tables.merge(real_tables.listed(), on="name").itertuples():
        X, y = rows_of(table)
        model = (ExplainableBoostingClassifier if table.classifies else ExplainableBoostingRegressor)(n_jobs=1)
        loss, seconds = loss_and_seconds(model, with_texts_as(object, X), y, repeats=1)
        figures = [version("interpret-core"), float(f"{loss:.6g}"), round(seconds / by_lightgbm(table, X, y)[1])]
        tables.loc[table.Index, ["interpret", "loss", "time_over_lightgbm"]] = figures
        tables.to_csv(FIGURES, index=False)
        print(table.name, *figures[1:], flush=True)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        measure_ebm()
