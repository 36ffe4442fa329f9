"""Raw tables through the estimators, in each form that a table comes in."""

import io
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import rosenblatt as rb
from rosenblatt.core.errors import DataError
from rosenblatt.preprocessing import learn_encoding
from tests.preprocessing.mixed import mixed_table

FORMS = {
    "polars": pl.from_pandas,
    "arrow": lambda X: pa.concat_tables(
        [pa.Table.from_pandas(part, pa.Schema.from_pandas(X)) for part in (X[:9], X[9:])]
    ),
    "nullable": lambda X: X.convert_dtypes(),
    "objects": lambda X: X.astype(object),
    "categorical": lambda X: X.astype({"site": "category"}),
    "polars categorical": lambda X: pl.from_pandas(X).cast({"site": pl.Categorical}),
    "records": lambda X: X.to_dict("records"),
    "dask": lambda X: dd.from_pandas(X, npartitions=6),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_features(form):
    X = mixed_table()[0]
    expected, stage = rb.Features().fit(X), rb.Features().fit(FORMS[form](X))
    assert_array_equal(stage.get_feature_names_out(), expected.get_feature_names_out())
    found = stage.transform(FORMS[form](X))
    assert_allclose(
        (found.compute() if form == "dask" else found).toarray(), expected.transform(X).toarray(), atol=1e-9
    )


@pytest.mark.parametrize("kind", [rb.Perceptron, rb.LogisticNeuron])
def test_within_a_point_of_a_pipeline(kind):
    X, y = mixed_table(6000)
    X = X[["id", "site", "depth", "shaded"]]
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((numbers, ["depth", "shaded"]), (OneHotEncoder(), ["site"]))
    ours, theirs = (each.fit(X[:2000], y[:2000]) for each in (kind(), make_pipeline(columns, LogisticRegression())))
    assert ours.score(X[2000:], y[2000:]) > theirs.score(X[2000:], y[2000:]) - 0.01


def test_free_text_widens_the_automatic_margin():
    """Each row has a length of 1, and the bias adds 1."""
    texts = pd.DataFrame({"t": [f"w{k % 7} v{k % 5} u{k % 3} and so on" for k in range(105)]})
    y = np.random.default_rng(0).integers(2, size=105)
    automatic, wide, narrow = (rb.Perceptron(margin=margin).fit(texts, y).coef_ for margin in ("auto", 6, 2))
    assert_allclose(automatic, wide, atol=1e-5)
    assert not np.allclose(automatic, narrow, atol=0.1)


def test_columns_are_matched_by_name():
    X, y = mixed_table()
    X = X.rename(columns={"depth": 7})
    model = rb.Perceptron().fit(X, y)
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (X.shape[1], list(map(str, X)))
    for later in (X.iloc[:, ::-1].assign(target=y), X.drop(columns="id"), X.to_numpy(), model.encode(X)):
        assert_array_equal(model.scores(later), model.scores(X))
    with pytest.raises(DataError, match=r"Missing: 'site'\. Unknown: 'Site'"):
        model.predict(X.rename(columns={"site": "Site"}))


@pytest.mark.parametrize("kind", [rb.Perceptron, rb.LogisticNeuron, rb.LinearNeuron])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_plain_numbers_give_the_arrays_model(kind, frame, dtype):
    X, y = rb.datasets.detector(200)
    X = X.to_numpy(dtype)
    assert_array_equal(kind().fit(frame(X), y).parameters(), kind().fit(X, y).parameters())


def test_a_model_of_plain_numbers_fills_a_frames_gap_but_not_an_arrays():
    X, y = rb.datasets.detector(200)
    model, holed = rb.LinearNeuron(alpha=0).fit(X, y), X.mask(X > 12)
    assert_allclose(model.predict(holed), model.predict(holed.fillna(X.mean())))
    with pytest.raises(DataError, match="NaN"):
        model.predict(holed.to_numpy())


def test_a_value_too_large_to_train_on_is_named_by_its_column():
    with pytest.raises(DataError, match="row 1, column 'b'"):
        rb.Perceptron().fit(pd.DataFrame({"id": [1, 2, 3], "b": [1, 1e200, 2]}), [0, 1, 1])


@pytest.mark.parametrize("trained_on_text", [True, False])
def test_a_frame_typed_by_pandas_predicts_as_its_text(trained_on_text):
    rows = [
        f'{["007", "012", "100"][k % 3]},{["None", "brick"][k % 2]},"US${k % 7 + 1},250.50",{k % 28 + 1}/03/2024,'
        f"{'' if k % 11 == 0 else k % 5},{['TRUE', 'FALSE', ''][k % 9 // 4]}"
        for k in range(120)
    ]
    content = "\n".join(["agent,wall,price,day,rooms,lift", *rows])
    text, typed = pd.read_csv(io.StringIO(content), dtype=str, keep_default_na=False), pd.read_csv(io.StringIO(content))
    y = np.random.default_rng(0).normal(size=120)
    model = rb.LinearNeuron(alpha=0.01, features=rb.Features(categorical=["agent", "rooms"]))
    model.fit(text if trained_on_text else typed, y)
    assert "price" in model.weight_names()
    assert_allclose(model.predict(typed), model.predict(text))


def test_a_dask_frame_gives_the_model_of_its_rows_in_memory():
    X, y = mixed_table()
    whole = X.assign(y=y, weight=np.arange(len(y)) % 3)
    lazy = dd.from_pandas(whole, npartitions=5).sort_values("when")
    models = [rb.LinearNeuron(alpha=0.01).fit(t[list(X)], t["y"], sample_weight=t["weight"]) for t in (whole, lazy)]
    assert models[0].weight_names() == models[1].weight_names()
    assert_allclose(models[1].predict(dd.from_pandas(X, npartitions=3)).compute(), models[0].predict(X), atol=1e-4)


def test_memory_follows_the_entries():
    table = pd.DataFrame({"c": np.char.add("v", (np.arange(40_000) // 2).astype(str)), "x": np.arange(40_000.0)})
    tracemalloc.start()
    shape = learn_encoding(table).transform(table).shape
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shape == (40_000, 20_001)
    assert peak < 10e6


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_features_is_a_scikit_learn_transformer():
    check_estimator(rb.Features())
    X, y = mixed_table()
    search = GridSearchCV(rb.Perceptron(features=rb.Features()), {"features__ignore": [["site", "depth"], []]}, cv=2)
    assert search.fit(X, y).best_params_ == {"features__ignore": []}
    assert make_pipeline(rb.Features(), LogisticRegression(max_iter=500)).fit(X, y).score(X, y) > 0.8


@pytest.mark.parametrize("form", [list, pd.Series])
def test_bare_texts_are_refused_briefly_with_the_way_out(form):
    with pytest.raises(ValueError, match="only as the columns of a frame") as caught:
        rb.Perceptron().fit(form(["a long story " * 500, "another"]), [0, 1])
    assert len(str(caught.value)) < 250
