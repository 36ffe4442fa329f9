"""The estimators and commands on Dask, on local threads and on two worker processes."""

import os
import signal
from pathlib import Path
from types import SimpleNamespace

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rosenblatt import LinearNeuron, LogisticNeuron, Perceptron
from rosenblatt.data.dask.spilling import spilled
from rosenblatt.io import lazy, parquet
from rosenblatt.solvers.epochs import mixing
from tests.reference import noisy_table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

UNEVEN = (700, 0, 3, 2500, 0, 797)


def awkward(classes=3):
    """Uneven and empty parts, with a class that only the last holds."""
    X, y = noisy_table(0, 4000, 6, classes)
    y[-50:] = classes
    X[-50:, 0] += 200  # One repeated value would be a marker, which only an array in memory is searched for.
    return X, y, da.from_array(X, (UNEVEN, 4)), da.from_array(y, (UNEVEN,))


@pytest.mark.parametrize("kind", [LinearNeuron, LogisticNeuron])
def test_descent_gives_the_in_memory_model(kind):
    X, y, lazy_X, lazy_y = awkward()
    weight = np.arange(len(y)) % 3
    expected = kind().fit(X, y, sample_weight=weight)
    model = kind().fit(lazy_X, lazy_y, sample_weight=da.from_array(weight, 999))
    assert_allclose(model.parameters(), expected.parameters(), rtol=1e-6, atol=1e-8)
    predicted = model.predict(lazy_X)
    assert isinstance(predicted, da.Array)
    assert_allclose(predicted.compute(), expected.predict(X), atol=1e-8)


@pytest.mark.parametrize("settings", [{}, {"keep": "average", "class_weight": "balanced"}, {"keep": "best"}])
def test_textbook_gives_exactly_the_in_memory_weights(settings):
    X, y, lazy_X, lazy_y = awkward()
    one, other = (Perceptron.textbook(max_iter=5, **settings).fit(*data) for data in ((X, y), (lazy_X, lazy_y)))
    assert_array_equal(other.parameters(), one.parameters())
    assert_array_equal(other.history_.mistakes, one.history_.mistakes)


def test_frames_with_text_labels_and_unknown_lengths():
    X, y = noisy_table(1, 3000)
    frame = pd.DataFrame(X, columns=list("abcde")).assign(label=np.array(["no", "yes"])[y])
    lazy_frame = dd.from_pandas(frame, 5).query("a > -5")
    frame = frame.query("a > -5")
    features = list("abcde")
    expected = LogisticNeuron().fit(frame[features], frame["label"])
    for labels in (lazy_frame["label"], frame["label"], lazy_frame["label"].repartition(npartitions=2)):
        model = LogisticNeuron().fit(lazy_frame[features], labels)
        assert_allclose(model.predict_proba(lazy_frame[features]), expected.predict_proba(frame[features]))
    assert model.score(lazy_frame[features], lazy_frame["label"]) == expected.score(frame[features], frame["label"])
    assert_array_equal(model.predict(lazy_frame[features[::-1]]), model.predict(frame[features]))


@pytest.mark.parametrize("order", ["as drawn", "by class", "by a feature"])
@pytest.mark.parametrize(("classes", "form"), [(2, np.asarray), (5, np.asarray), (3, sparse.csr_matrix)])
def test_mixing_is_as_accurate_as_memory(order, classes, form):
    X, y = noisy_table(2, 80_000, 12, classes)
    (X, test_X), (y, test_y) = np.split(X, 2), np.split(y, 2)
    rows = np.argsort({"as drawn": np.arange(len(y)), "by class": y, "by a feature": X[:, 0]}[order])
    parts = da.from_array(X[rows], (4000, -1)).map_blocks(form, meta=form(X[:0]))
    model = Perceptron().fit(parts, y[rows])
    assert model.score(test_X, test_y) > Perceptron().fit(X, y).score(test_X, test_y) - 0.005


@pytest.mark.parametrize("kind", [Perceptron, LinearNeuron, LogisticNeuron])
def test_a_missing_value_is_named_by_its_row(kind):
    X, y, _, _ = awkward()
    X[3500, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 3500, column 2"):
        kind().fit(da.from_array(X, (UNEVEN, -1)), y)


def test_the_workers_do_not_change_the_result(cluster):
    _, _, lazy_X, lazy_y = awkward()
    kinds = (Perceptron(tol=None, max_iter=4), Perceptron.textbook(max_iter=2), LinearNeuron(), LogisticNeuron())
    on_threads = [model.set_params(n_jobs=1).fit(lazy_X, lazy_y).parameters() for model in kinds]
    with Client(cluster) as client:
        for model, expected in zip(kinds, on_threads, strict=True):
            assert_allclose(model.fit(lazy_X, lazy_y).parameters(), expected, rtol=1e-12, atol=1e-12)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_worker_that_dies_in_training_changes_nothing(cluster, monkeypatch):
    _, _, lazy_X, lazy_y = awkward()
    model = Perceptron(tol=None, max_iter=5)
    expected, epoch = model.fit(lazy_X, lazy_y).parameters(), mixing._Mixing.__call__
    with Client(cluster) as client:
        victim = min(client.run(os.getpid).values())

        def epoch_with_a_death(self, state):
            if state.epoch == 2:
                os.kill(victim, signal.SIGKILL)
            return epoch(self, state)

        monkeypatch.setattr(mixing._Mixing, "__call__", epoch_with_a_death)
        assert_array_equal(model.fit(lazy_X, lazy_y).parameters(), expected)
        client.wait_for_workers(2)
        assert victim not in client.run(os.getpid).values()


@pytest.fixture
def parts(cli, monkeypatch):
    monkeypatch.setattr(lazy, "_CELLS_A_PART", 5000)
    monkeypatch.setattr(parquet, "_CELLS_A_PIECE", 2000)
    X, y = noisy_table(3, 3000, classes=3)
    frame = pd.DataFrame(X, columns=list("abcde")).assign(site=["n", "e"] * 1500, label=y).sort_values("label")
    frame.iloc[7, 0] = np.nan
    Path("parts").mkdir()
    frame[:1000].to_csv("parts/1.csv.gz", index=False)
    frame[:0].to_csv("parts/2.csv", index=False)
    frame[1000:].to_parquet("parts/3.parquet", row_group_size=1100)
    return "train", "parts", "--target", "label", "--drop-missing"


@pytest.mark.parametrize("model", ["--model linear", "--model logistic --c 1 --tol 1e-14", "--textbook --epochs 3"])
def test_train_out_of_core_and_on_a_cluster(cli, parts, cluster, model):
    expected = cli.json(*parts, *model.split())
    for place in (("--memory-limit", 0.01, "--report", "r.html"), ("--scheduler", cluster.scheduler_address)):
        result = cli.json(*parts, *model.split(), *place)
        assert "through Dask" in result["verdict"]
        assert (result["rows"], result["notes"]) == (2999, expected["notes"])
        assert_allclose(result["weights"], expected["weights"], rtol=1e-6, atol=1e-9)


def test_predict_and_messages_on_a_cluster(cli, parts, cluster):
    there = "--scheduler", cluster.scheduler_address
    cli(*parts, "--out", "m.json", *there)
    assert cli("predict", "m.json", "parts", *there) == cli("predict", "m.json", "parts")
    Path("parts/4.csv").write_text("a,b,c,d,e,site,label\n1,2,oops,4,5,n,0\n")
    assert cli(*parts, *there, status=1) == cli(*parts, status=1)


def test_nothing_listens_beyond_loopback(cli, parts, cluster):
    cli(*parts, "--scheduler", cluster.scheduler_address)
    processes = psutil.Process(), *psutil.Process().children(recursive=True)
    addresses = {c.laddr.ip for process in processes for c in process.net_connections() if c.status == "LISTEN"}
    assert addresses == {"127.0.0.1"}


@pytest.mark.parametrize("room", [True, False])
def test_spilled_parts_are_the_same_and_are_made_again_only_without_room(tmp_path, monkeypatch, room):
    X, made, free = np.arange(60.0).reshape(20, 3), [], iter([100, 90 if room else 40, 90 if room else 40])
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=next(free)))
    lazy = da.from_array(X, (10, 3)).map_blocks(lambda part: made.append(1) or np.asfortranarray(part), meta=X[:0])
    kept, labels = spilled(tmp_path, [lazy, dd.from_pandas(pd.Series(list("ab") * 10), 2)], 1)
    np.testing.assert_array_equal(kept.compute(scheduler="sync"), X)
    assert labels.compute(scheduler="sync").tolist() == list("ab") * 10
    assert len(made) == (2 if room else 4)
