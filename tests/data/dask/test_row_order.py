"""X, y and the weights must stay in step through whatever moves a Dask frame's rows."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose

from rosenblatt import LinearNeuron, Perceptron
from rosenblatt.core.errors import DataError

MOVES = {
    "sort": lambda t: t.sort_values("k"),
    "set_index": lambda t: t.set_index("k"),
    "shuffle": lambda t: t.shuffle("k"),
    "shuffle on disk": lambda t: t.shuffle("k", shuffle_method="disk"),
    "sample": lambda t: t.sample(frac=1),
    "merge": lambda t: t.merge(dd.from_pandas(pd.DataFrame({"k": range(20), "z": 1}), 5), on="k", broadcast=False),
    "drop_duplicates": lambda t: t.drop_duplicates(split_out=3),
    "filtered sort": lambda t: t.sort_values("k").query("a > -1").repartition(npartitions=2),
    "at random": lambda t: t.map_partitions(lambda part: part.sample(frac=1)),
}


def table():
    """The rows of no weight are wrong, so weights that are out of step show too."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.standard_normal((3000, 2)), columns=["a", "b"])
    frame = frame.assign(k=random.integers(20, size=3000), w=random.integers(2, size=3000) * 1.0)
    frame = frame.assign(y=3 * frame.a - 2 * frame.b + 50 * (1 - frame.w), site=np.where(frame.k < 9, "n", "e"))
    return dd.from_pandas(frame, 6)


@pytest.mark.parametrize("move", MOVES)
def test_after_any_move(move):
    t = MOVES[move](table())
    model = LinearNeuron().fit(t[["a", "b"]], t["y"], sample_weight=t["w"])
    assert_allclose(model.coef_, [3, -2], atol=1e-9)
    assert model.score(t[["a", "b"]], t["y"], t["w"]) == pytest.approx(1)


def test_with_categories_and_labels():
    t = table().sort_values("k")
    X, y = t[["a", "b", "site"]], 3 * t["a"] > 2 * t["b"]
    assert Perceptron().fit(X, y).score(X, y) > 0.98


def test_on_a_cluster(cluster):
    with Client(cluster):
        t = table().sort_values("k")
        assert_allclose(LinearNeuron().fit(t[["a", "b"]], t["y"], sample_weight=t["w"]).coef_, [3, -2], atol=1e-9)


@pytest.mark.parametrize("lengths", [None, True])
def test_arrays_that_were_shuffled_apart_are_refused(lengths):
    t = table().sort_values("k")
    with pytest.raises(ValueError, match="different orders"):
        LinearNeuron().fit(t[["a", "b"]].to_dask_array(lengths), t["y"].to_dask_array(lengths))


@pytest.mark.parametrize("move", [lambda t: t.sort_values("k"), lambda t: t.shuffle("k"), lambda t: t.set_index("k")])
def test_a_target_computed_apart_is_refused_unless_the_frame_was_persisted(move):
    a, k = np.random.default_rng(0).standard_normal(600), np.arange(600) % 7
    table = move(dd.from_pandas(pd.DataFrame({"a": a, "k": k, "y": 3 * a}), 3))
    with pytest.raises(DataError, match="same run"):
        LinearNeuron().fit(table[["a"]], table["y"].compute())
    table = table.persist()
    assert_allclose(LinearNeuron().fit(table[["a"]], table["y"].compute()).coef_, [3])


def test_frames_that_were_persisted_apart_must_agree_in_their_indexes():
    t = table().query("w > 0")
    X, y = t[["a", "b"]].persist(), t["y"].persist()
    assert_allclose(LinearNeuron().fit(X, y).coef_, [3, -2])
    with pytest.raises(ValueError, match="different orders"):
        LinearNeuron().fit(X, y.map_partitions(lambda part: part.iloc[::-1]).persist())
