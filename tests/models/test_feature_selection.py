"""scikit-learn's feature selectors choose among a frame's columns, however many features each has."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import RFE, RFECV, SelectFromModel, SequentialFeatureSelector
from sklearn.pipeline import make_pipeline

import rosenblatt as rb

each_model = pytest.mark.parametrize("kind", [rb.LogisticNeuron, rb.Perceptron, rb.LinearNeuron])


def table(n_classes=2):
    """Only `site` and `income` matter, and a unit of income matters very little."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": np.arange(600),
            "colour": random.choice(list("abcdef"), 600),
            "site": random.choice(["north", "east", "west"], 600),
            "noise": random.normal(size=600),
            "income": random.normal(50_000, 10_000, 600),
            "more noise": random.normal(size=600),
        }
    )
    score = 2 * (X["site"] == "east") + X["income"] / 10_000 + random.normal(0, 0.3, 600)
    X.loc[::19, "noise"] = np.nan
    X.loc[::23, "income"] = np.nan
    return X, pd.qcut(score, n_classes, labels=False)


@each_model
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas])
def test_select_from_model_keeps_the_columns_that_matter(kind, n_classes, form):
    X, y = table(n_classes)
    selector = pickle.loads(pickle.dumps(SelectFromModel(kind()).fit(form(X), y)))
    assert selector.get_feature_names_out().tolist() == ["site", "income"]
    assert selector.transform(form(X)).shape == (600, 2)
    assert selector.estimator_.coef_.shape[-1] == len(selector.estimator_.weight_names()) > X.shape[1]


def test_in_a_pipeline():
    X, y = table()
    selector = SelectFromModel(rb.LogisticNeuron()).set_output(transform="pandas")
    assert make_pipeline(selector, rb.LogisticNeuron()).fit(X, y).score(X, y) > 0.88


def test_a_model_that_is_fitted_already():
    X, y = table()
    X = X.assign(income=X["income"] / 10_000)
    selector = SelectFromModel(rb.LinearNeuron().fit(X, y), prefit=True, max_features=2, threshold=-np.inf)
    assert X.columns[selector.get_support()].tolist() == ["site", "income"]


@each_model
@pytest.mark.parametrize(
    "make",
    [
        lambda model: RFE(model, n_features_to_select=2),
        lambda model: RFECV(model, min_features_to_select=2, step=2, cv=2),
        lambda model: SequentialFeatureSelector(model, n_features_to_select=2, cv=2),
    ],
)
def test_selectors_that_refit_take_empty_cells(kind, make):
    X, y = table()
    X = X.drop(columns=["id", "colour"]).assign(site=(X["site"] == "east") * 1.0)
    selector = make(kind()).fit(X, y)
    assert {"site", "income"} <= set(selector.get_feature_names_out())
    assert selector.transform(X).shape == (600, selector.get_support().sum())


def test_association_units_count_for_their_columns():
    X = np.random.default_rng(0).normal(size=(1000, 5))
    selector = SelectFromModel(rb.LogisticNeuron(units=200), max_features=2).fit(X, X[:, 1] * X[:, 3] > 0)
    assert_array_equal(selector.get_support(indices=True), [1, 3])


def test_plain_numbers_go_by_their_weights():
    X, y = table()
    selector = SelectFromModel(rb.LinearNeuron()).fit(X[["noise", "income"]].fillna(0), y)
    assert_allclose(selector.threshold_, np.abs(selector.estimator_.coef_).mean())
