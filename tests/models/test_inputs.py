"""What the three estimators take, what they refuse, and their place in scikit-learn."""

import pickle
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

from rosenblatt import LinearNeuron, LogisticNeuron, Neuron, Perceptron, datasets
from rosenblatt.solvers.epochs import streaming
from tests.reference import noisy_table

each_estimator = pytest.mark.parametrize("kind", [Perceptron, LinearNeuron, LogisticNeuron])
each_classifier = pytest.mark.parametrize("kind", [Perceptron, LogisticNeuron])


@each_estimator
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(kind):
    results = check_estimator(kind(), on_fail=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    if kind is Perceptron:  # A weight of 2 is one double update, and no order of single ones.
        failed = {name: error for name, error in failed.items() if "sample_weight_equivalence" not in name}
    assert len(results) > 50
    assert failed == {}


@each_estimator
def test_frames_and_lists_give_the_arrays_model(kind):
    X, y = noisy_table(0)
    expected, names = kind().fit(X, y), list("abcde")
    frames = (pd.DataFrame(X, columns=names), pd.Series(y)), (pl.DataFrame(X, schema=names), pl.Series(y))
    for table, target in [*frames, (X.tolist(), y.tolist()), (np.asfortranarray(X), y)]:
        model = kind().fit(table, target)
        assert_allclose(model.parameters(), expected.parameters(), rtol=1e-9)
        assert_allclose(model.predict(table), expected.predict(X), rtol=1e-9)


@each_estimator
def test_tensors_that_need_gradients(kind, torch):
    X, y = noisy_table(0)
    table, target = torch.tensor(X, requires_grad=True), torch.tensor(y)
    assert kind().fit(table, target).score(table, target) == kind().fit(X, y).score(X, y)


@each_classifier
@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), ("event", "noise"), (False, True), (0.5, 1.5)])
def test_any_labels(kind, labels):
    X, y = datasets.clusters(centres=(5, -5))
    given = [labels[code] for code in y]
    predicted = kind().fit(X, given).predict(X).tolist()
    assert predicted == given
    assert type(predicted[0]) is type(given[0])


@each_classifier
@pytest.mark.parametrize(
    ("row", "label", "message"),
    [([1, 2], 7, "label 7"), ([1, np.nan], 1, "NaN at row 1, column 1"), ([1, 2], np.nan, "NaN or a missing")],
)
@pytest.mark.parametrize("checked_values", [-(10**9), 10**9])  # The state is copied, or the batch is checked first.
def test_a_bad_batch_is_named_and_changes_nothing(kind, row, label, message, checked_values, monkeypatch):
    monkeypatch.setattr(streaming, "_CHECKED_VALUES", checked_values)
    X, y = noisy_table(0, width=2)
    model, untouched = kind().partial_fit(X, y), kind().partial_fit(X, y)
    with pytest.raises(ValueError, match=message):
        model.partial_fit([[3, 4], row], [0, label])
    assert_array_equal(model.partial_fit(X, y).parameters(), untouched.partial_fit(X, y).parameters())


@each_estimator
@pytest.mark.parametrize(("value", "form", "column"), [(np.nan, np.asarray, "1"), (np.inf, pd.DataFrame, "'kurtosis'")])
def test_a_value_that_is_no_number_is_named(kind, value, form, column):
    X, y = datasets.detector(100)
    model = kind().fit(form(X), y)
    X.loc[17, "kurtosis"] = value
    X = form(X)
    for call in (lambda: kind().fit(X, y), lambda: kind.textbook().fit(X, y), lambda: model.predict(X)):
        with pytest.raises(ValueError, match=f"(?i)row 17, column {column}"):
            call()


@each_estimator
@pytest.mark.parametrize("names", [["a", "b"], ["a", 0], [1, 0]])
def test_columns_are_matched_by_name(kind, names):
    X, y = datasets.clusters()
    X = (X * [1, -3]).set_axis(names, axis=1)
    model = kind().fit(X, y)
    assert_array_equal(model.predict(X[names[::-1]]), model.predict(X))
    with pytest.raises(ValueError, match=repr(names[1])):
        model.predict(X[names[:1]])


def test_a_broken_sparse_matrix_never_reaches_a_kernel():
    X = sparse.csr_array(np.eye(3))
    X.indices[1] = 10**6
    with pytest.raises(ValueError, match="broken"):
        Perceptron().fit(X, [0, 1, 0])


@each_estimator
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_c_ordered_rows_are_not_copied(kind, dtype):
    X, y = noisy_table(0, 200_000, 50)
    X = X.astype(dtype)
    kind().fit(X, y)
    tracemalloc.start()
    kind().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_pipelines_grid_search_and_pickling():
    X, y = datasets.xor()
    pipeline = make_pipeline(PolynomialFeatures(), Perceptron())
    search = GridSearchCV(pipeline, {"polynomialfeatures__degree": [1, 2]}, cv=2).fit(pd.concat([X] * 2), [*y] * 2)
    assert pickle.loads(pickle.dumps(search.best_estimator_)).predict(X).tolist() == y.tolist()


@each_estimator
@pytest.mark.parametrize("setting", [{"learning_rate": -1}, {"max_iter": 0}, {"tol": "small"}, {"n_jobs": 0}])
def test_bad_settings_are_named(kind, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        kind(**setting).fit(*datasets.xor())


@each_estimator
def test_verbose_shows_a_bar_on_standard_error(kind, capsys):
    kind(verbose=True).fit(*datasets.clusters())
    out, err = capsys.readouterr()
    assert not out
    assert "Epochs" in err or "Iterations" in err


@pytest.mark.parametrize("name", ["sparse", "chunks", "factorize", "mask", "layout", "toarray"])
@pytest.mark.parametrize("lazy", [False, True])
def test_a_columns_name_is_never_taken_for_an_attribute(name, lazy):
    X, y = datasets.clusters()
    expected, X, y = LogisticNeuron().fit(X, y), X.rename(columns={"x1": name}), y.to_frame(name)
    X, y = (dd.from_pandas(frame, 2) if lazy else frame for frame in (X, y))
    with pytest.warns(match="column-vector"):
        model = LogisticNeuron().fit(X, y)
    assert_allclose(model.predict_proba(X), expected.predict_proba(datasets.clusters().X), atol=1e-9)


def test_a_sparse_frame_gives_the_dense_model():
    X, y = datasets.clusters()
    for fill in (0.0, 1.0):
        model = LogisticNeuron().fit(X.astype(pd.SparseDtype(float, fill)), y)
        assert_allclose(model.coef_, LogisticNeuron().fit(X, y).coef_)


@pytest.mark.parametrize("form", ["csc", "coo", "bsr"])
@pytest.mark.parametrize("index", [10**8, -(10**8)])
def test_no_broken_sparse_format_is_converted(form, index):
    X = sparse.csr_array(np.eye(3)).asformat(form)
    (X.coords[0] if form == "coo" else X.indices)[1] = index
    fitted = Perceptron().fit(np.eye(3), [0, 1, 0])
    for call in (lambda X: LinearNeuron().fit(X, [0, 1, 0]), fitted.predict, Neuron([1, 1, 1]).predict):
        with pytest.raises(ValueError, match="broken"):
            call(X)


@each_classifier
@pytest.mark.parametrize("counts", [(147, 3), (70, 78, 2)])
def test_bagging_with_a_class_that_some_draws_lack(kind, counts):
    y = np.repeat(range(len(counts)), counts)
    X = np.random.default_rng(0).standard_normal((150, 3)) + 8 * np.eye(3)[y]
    bag = BaggingClassifier(kind(), n_estimators=30, random_state=0).fit(X, y)
    assert any(len(set(y[drawn])) < len(counts) for drawn in bag.estimators_samples_)
    assert bag.score(X, y) == 1
