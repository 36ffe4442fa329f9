import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import random_array

import rosenblatt as rb
from rosenblatt.core.errors import SettingError
from rosenblatt.inspection.explain import importance, strongest
from tests.preprocessing.mixed import mixed_table

each_estimator = pytest.mark.parametrize("kind", [rb.Perceptron, rb.LogisticNeuron, rb.LinearNeuron])


@each_estimator
@pytest.mark.parametrize("left_out", [[], ["note", "when"]])
def test_shares_are_by_column_from_the_training_mean_and_sum_to_the_score(kind, left_out, tmp_path):
    X, y = mixed_table()
    X = X.drop(columns=left_out).set_axis(np.arange(len(y)) * 2)
    rb.save(kind().fit(X, y), tmp_path / "m.json")
    model = rb.load(tmp_path / "m.json")
    shares = rb.explain(model, X)
    assert (shares.columns.tolist(), shares.index.tolist()) == ([*X, "bias"], X.index.tolist())
    assert_allclose(shares.sum(axis=1), model.scores(X)[:, 0], atol=1e-8)
    assert_allclose(shares[X.columns].mean(), 0, atol=1e-6 * shares.abs().max().max())
    assert shares["site"].round(9).nunique() == 4
    assert_allclose(rb.explain(model, X[5:6]), shares[5:6])
    names, sizes = importance(model, X)
    assert (set(names[:2]), "id" in names) == ({"site", "depth"}, False)
    assert_allclose(sizes, shares[names].abs().mean())


@each_estimator
def test_an_arrays_share_is_its_weight_times_its_distance_from_the_mean(kind):
    X, y = (np.asarray(values) for values in rb.datasets.detector(200))
    model = kind().fit(X, y)
    assert_allclose(rb.explain(model, X[:9]).iloc[:, :-1], (X[:9] - X.mean(axis=0)) * model.coef_.ravel())


def test_several_classes_explain_the_predicted_or_a_given_one():
    X, y = mixed_table()
    model = rb.Perceptron().fit(X, np.array(list("abc"))[y + X["shaded"]])
    assert_allclose(rb.explain(model, X).sum(axis=1), model.scores(X).max(axis=1))
    assert_allclose(rb.explain(model, X, "b").sum(axis=1), model.scores(X)[:, 1])
    with pytest.raises(SettingError, match="label must be one of"):
        rb.explain(model, X, "z")


def test_sparse_rows_give_what_dense_ones_do():
    X = random_array((200, 30), density=0.2, rng=0, format="csr")
    model = rb.Perceptron().fit(X, np.arange(200) % 3)
    assert_allclose(rb.explain(model, X), rb.explain(model, X.toarray()), atol=1e-9)
    assert_allclose(importance(model, X)[1], importance(model, X.toarray())[1])
    held = rb.explain(model, X).iloc[7, X[[7]].indices]
    assert strongest(model, X, 1)[7].split()[0] == held.abs().idxmax()


def test_the_strongest_columns_in_words():
    X = pd.DataFrame({"bias": [0.0, 2, 0, 2], "b": [0.0, 0, 4000, 4000]})
    model = rb.LinearNeuron().fit(X, X["b"] - 1.5 * X["bias"])
    assert strongest(model, X)[1] == "b -2000; bias -1.5"
    assert rb.explain(model, X).columns.tolist() == ["bias", "b", "(bias)"]


@pytest.mark.parametrize("kind", [rb.Perceptron, rb.Perceptron.textbook, rb.LogisticNeuron])
def test_class_weights_do_not_move_the_training_mean(kind):
    X, y = rb.datasets.by_name("clusters_apart_80")
    shares = rb.explain(kind(class_weight={0: 1, 1: 5}).fit(X, y), X)
    assert_allclose(shares.drop(columns="bias").mean(), 0, atol=1e-9)
