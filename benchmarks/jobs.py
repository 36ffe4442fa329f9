"""Whole jobs: from a frame or a file to a model, a held-out score and predictions, beside a skilled user's script.

Every side runs in a process of its own, which gives its peak memory. From Python, the time is that of the call, on
one thread, once the libraries are loaded. From the command it is that of `train` and then `predict`, start-up and
all, with every core open to both sides. Quality is measured on the predictions for new rows.
"""

import os
import pickle
import resource
import statistics
import sys
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks import job_scripts, job_tables
from benchmarks.harness import Figure, run_python, seconds

SMALL = 2000
FEWEST_NEW = 4000
JOBS = {
    "numeric": ("A numeric table", job_tables.numeric, 400_000),
    "mixed": ("A mixed table with gaps", job_tables.mixed, 200_000),
    "text": ("Text", job_tables.text, 60_000),
    "clicks": ("A click log", job_tables.clicks, 150_000),
    "regression": ("A regression with a tuned L1 penalty", job_tables.regression, 100_000),
    "curved": ("A curved problem", job_tables.curved, 200_000),
    "ten_classes": ("Ten classes", job_tables.ten_classes, 100_000),
    "stream": ("A stream", job_tables.numeric, 400_000),
}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
LEEWAY = {"accuracy": 0.005, "R²": 0.002, "log loss": 0.003}


class Timed(NamedTuple):
    seconds: float
    peak_bytes: int
    predictions: np.ndarray


def quality(job, truth, predictions):
    """The measure's name, its value, and each row's part in it, signed so that more is better."""
    if job == "regression":
        gains = 1 - (truth - predictions) ** 2 / truth.var()
        return "R²", gains.mean(), gains
    if job == "clicks":
        gains = np.log(np.where(truth, predictions, 1 - predictions))
        return "log loss", -gains.mean(), gains
    gains = (truth == predictions).astype(float)
    return "accuracy", gains.mean(), gains


def from_python(job, side, paths):
    """A result for each of the pickled tables, smallest first."""
    run_python("-m", __name__, job, side, *paths, env=os.environ | ONE_THREAD)
    return [Timed(*pickle.loads(path.with_suffix(".result").read_bytes())) for path in paths]


def time_calls(job, side, *paths):
    """What `from_python` runs. The first call loads the libraries, and a quick job is then timed three times."""
    warnings.simplefilter("ignore")
    call = getattr(job_scripts, side)
    for place, path in enumerate(map(Path, paths)):
        table, new = pickle.loads(path.read_bytes())
        times = []
        while len(times) < 1 + (not place) or (sum(times[not place :]) < 1 and len(times) < 4):
            start = time.perf_counter()
            predictions = call(job, table, new)[1]
            times.append(time.perf_counter() - start)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        path.with_suffix(".result").write_bytes(
            pickle.dumps((statistics.median(times[not place :]), peak, predictions))
        )


def from_the_command(job, side, training, new):
    model = training.with_name("model.json")
    out = training.with_name(f"{side}.csv")
    peaks = []
    if side == "ours":
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in job_scripts.OURS[job].items()]
        steps = [
            ("-m", "rosenblatt", "train", training, "--target", "y", "--out", model, *flags),
            ("-m", "rosenblatt", "predict", model, new, "--out", out, "--force"),
        ]
    else:
        steps = [(job_scripts.__file__, job, training, new, out)]
    spent = seconds(lambda: peaks.extend(run_python(*step).peak_bytes for step in steps))
    written = pd.read_csv(out, engine="pyarrow")
    return Timed(spent, max(peaks), written.get("probability_1", written["prediction"]).to_numpy())


def row(name, job, truth, ours, theirs):
    """A line of the table, and whether our quality is as good, to within the leeway or two standard errors."""
    (measure, own, gains), (_, other, their_gains) = (quality(job, truth, side.predictions) for side in (ours, theirs))
    lead = gains - their_gains
    as_good = lead.mean() >= -max(LEEWAY[measure], 2 * lead.std() / len(lead) ** 0.5)
    cells = (
        name,
        f"{ours.seconds:.3g} s",
        f"{theirs.seconds / ours.seconds:.1f}x",
        f"{measure} {own:.4f} / {other:.4f}{' **worse**' * (not as_good)}",
        f"{ours.peak_bytes / 1e6:,.0f} / {theirs.peak_bytes / 1e6:,.0f}",
    )
    return f"| {' | '.join(cells)} |", as_good


def cases(context):
    ratios = {"Python": [], "the command": []}
    worse = 0
    print("| Job | Our time | Ratio | Quality, ours / theirs | Peak MB, ours / theirs |\n|" + "---|" * 5)
    for job, (title, make, large) in JOBS.items():
        sizes = (context.rows(SMALL), context.rows(large))
        truths = []
        files = []
        for size, n_rows in zip(("small", "large"), sizes, strict=True):
            whole = make(context.random(), n_rows + max(FEWEST_NEW, n_rows // 5), context.width)
            table = whole[:n_rows].copy()
            new = whole[n_rows:].reset_index(drop=True)
            truths.append(new.pop("y").to_numpy())
            files.append([context.folder / f"{size}{ending}" for ending in (".csv", "-new.csv", ".pickle")])
            for frame, path in zip((table, new), files[-1], strict=False):
                pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path)
            files[-1][2].write_bytes(pickle.dumps((table, new)))
        for own in files:  # Any compiling happens here.
            from_the_command(job, "ours", *own[:2])
        sides = "ours", "theirs"
        results = {
            "Python": list(zip(*(from_python(job, side, [own[2] for own in files]) for side in sides), strict=True)),
            "the command": [[from_the_command(job, side, *own[:2]) for side in sides] for own in files],
        }
        for way, pairs in results.items():
            for n_rows, truth, (ours, theirs) in zip(sizes, truths, pairs, strict=True):
                line, as_good = row(f"{title}, {n_rows:,} rows, from {way}", job, truth, ours, theirs)
                print(line, flush=True)
                ratios[way].append(theirs.seconds / ours.seconds)
                worse += not as_good
    print()
    for way, found in ratios.items():
        yield Figure(f"The geometric mean from {way}", statistics.geometric_mean(found), "times")
    yield Figure("The geometric mean of all", statistics.geometric_mean(np.ravel([*ratios.values()])), "times")
    yield Figure("Rows in which our quality is worse", worse, "rows", 0.5)


if __name__ == "__main__":
    time_calls(*sys.argv[1:])
