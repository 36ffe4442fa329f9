"""Out of core, and on a local cluster."""

import json
from functools import partial

import dask.array as da
import numpy as np
import pyarrow as pa
import pyarrow.parquet
from distributed import Client, LocalCluster, wait
from sklearn import linear_model

import rosenblatt as rb
from benchmarks.commands import rosenblatt
from benchmarks.data import flipped
from benchmarks.harness import Case, Figure, seconds

EPOCHS = 5


def part(seed, rows, width, number, classes=2):
    random = np.random.default_rng([seed, number])
    X = random.standard_normal((rows, width))
    rule = np.random.default_rng(seed).standard_normal((width, classes))
    return X, flipped((X @ rule).argmax(axis=1), random, classes)


def out_of_core(context):
    folder = context.folder / "parts"
    rows = context.rows(250_000)
    folder.mkdir()
    for number in range(40):
        X, y = part(context.seed, rows, 50, number)
        table = pa.table({f"x{j}": column for j, column in enumerate(X.T)} | {"label": y})
        pyarrow.parquet.write_table(table, folder / f"{number:02}.parquet", use_dictionary=False)
    for pattern, flags in (
        ("0[0-3].parquet", ("--memory-limit", 1)),
        ("*.parquet", () if context.scale >= 1 else ("--memory-limit", 1)),
    ):
        size = sum(path.stat().st_size for path in folder.glob(pattern)) / 1e9
        runs = []
        command = "train", folder / pattern, "--target", "label", "--json", *flags
        time = seconds(lambda command=command, runs=runs: runs.append(rosenblatt(*command)))
        assert json.loads(runs[0].output)["training"]["accuracy"] > 0.9
        yield Figure(
            f"`train` out of core on {size:.1f} GB of Parquet: peak memory", runs[0].peak_bytes / 1e6, "MB", 1000
        )
        yield Figure("Its time", time, "s")


def held(context, client, classes):
    rows = context.rows(250_000)
    width = context.width(50)
    parts = [client.submit(part, context.seed, rows, width, number, classes) for number in range(16)]
    shapes = (rows, width), (rows,)
    arrays = [
        da.concatenate([da.from_delayed(client.submit(lambda p, i: p[i], p, index), shape, kind) for p in parts])
        for index, (shape, kind) in enumerate(zip(shapes, (float, int), strict=True))
    ]
    arrays = client.persist(arrays)
    wait(arrays)
    return arrays


def fit_on(client, X, y):
    with client.as_current():
        return rb.Perceptron(tol=None, max_iter=EPOCHS).fit(X, y)


def _partial_fit(model, X, y):
    return model.partial_fit(X, y, classes=[0, 1])


def partial_fit_loop(client, X, y):
    """The model goes from part to part on the workers, as in dask-ml's Incremental."""
    model = linear_model.Perceptron()
    blocks = [client.compute(list(array.to_delayed().ravel())) for array in (X, y)]
    for rows, labels in list(zip(*blocks, strict=True)) * EPOCHS:
        model = client.submit(_partial_fit, model, rows, labels, pure=False)
    return model.result()


def cases(context):
    yield from out_of_core(context)
    cluster = partial(
        LocalCluster,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        memory_limit="8GB",
    )
    with cluster(n_workers=2) as two, cluster(n_workers=1) as one, Client(two) as both, Client(one) as single:
        for classes in (10, 2):
            data = held(context, both, classes)
            name = (
                f"`fit` on two workers, {data[0].shape[0]:,} x {data[0].shape[1]}, {classes} classes, {EPOCHS} epochs"
            )
            ours = partial(fit_on, both, *data)
            alone = partial(fit_on, single, *held(context, single, classes))
            yield Case(name, ours, alone, "one worker", lambda a, b: np.array_equal(a.coef_, b.coef_), 1.6)
        test = part(context.seed, 10_000, data[0].shape[1], 99)
        loop = partial(partial_fit_loop, both, *data)
        yield Case(
            name, ours, loop, "a scikit-learn `partial_fit` loop", lambda a, b: a.score(*test) >= b.score(*test), 3
        )
