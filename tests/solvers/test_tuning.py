from unittest import mock

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import cross_val_predict

from rosenblatt import LinearNeuron, LogisticNeuron, load, save
from rosenblatt.solvers import tuning

pytestmark = pytest.mark.filterwarnings("error")


def lazy(values):
    return da.from_array(values, chunks=(len(values) // 2, *values.shape[1:]))


def noisy(rows, width, classes=0, seed=0):
    """Training rows, and many more to test on. Eight columns matter."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows + 2000, width)) * (random.random((rows + 2000, width)) < 0.7)
    scores = X[:, :8] @ random.standard_normal((8, max(classes, 1))) + 1.5 * random.gumbel(
        size=(len(X), max(classes, 1))
    )
    y = scores.argmax(axis=1) if classes else scores[:, 0]
    return X[:rows], y[:rows], X[rows:], y[rows:]


@pytest.mark.parametrize(
    ("form", "rows", "width", "classes", "l1_ratio"),
    [
        (np.asarray, 200, 80, 0, 0),
        (np.asarray, 120, 80, 0, 1),
        (lazy, 120, 80, 0, 0.5),
        (sparse.csr_array, 150, 1100, 0, 1),
        (sparse.csr_array, 400, 1100, 0, 0),
        (np.asarray, 200, 60, 2, 0),
        (sparse.csr_array, 200, 60, 3, 1),
        (lazy, 200, 60, 2, 0),
        (np.asarray, 13_000, 30, 2, 0),
    ],
)
def test_cv_comes_near_the_best_strength_in_hindsight(form, rows, width, classes, l1_ratio):
    X, y, new_X, new_y = noisy(rows, width, classes)
    kind, name = (LogisticNeuron, "C") if classes else (LinearNeuron, "alpha")

    def loss(model):
        return (
            log_loss(new_y, model.predict_proba(new_X)) if classes else mean_squared_error(new_y, model.predict(new_X))
        )

    model = kind(l1_ratio=l1_ratio, **{name: "cv"}).fit(form(X), lazy(y) if form is lazy else y)
    chosen = getattr(model, f"{name}_")
    others = [kind(l1_ratio=l1_ratio, **{name: chosen * factor}).fit(X, y) for factor in (1, 0.1, 0.3, 3, 10)]
    assert model.cross_validated_
    assert loss(model) < 1.06 * min(map(loss, others))
    assert loss(model) == pytest.approx(loss(others[0]), rel=1e-3)


@pytest.mark.parametrize("model", [LinearNeuron(alpha="cv"), LogisticNeuron(C="cv")])
def test_rows_of_no_weight_and_threads_change_no_choice(model):
    X, y, *_ = noisy(3000, 100, 2)
    kept = np.arange(len(y)) % 3 > 0
    expected = model.clone(n_jobs=1).fit(X[kept], y[kept]).parameters()
    assert_array_equal(model.clone(n_jobs=3).fit(X[kept], y[kept]).parameters(), expected)
    assert_allclose(model.fit(X, np.where(kept, y, 0), sample_weight=kept).parameters(), expected, atol=1e-3)


@pytest.mark.parametrize("model", [LinearNeuron(alpha="cv"), LogisticNeuron(C="cv")])
def test_rows_that_are_not_in_memory_choose_on_a_sample_that_is(model, monkeypatch):
    X, y, *_ = noisy(1500, 40, 2)
    name = "C_" if model.classifies else "alpha_"
    expected = getattr(model.fit(X, y), name)
    assert getattr(model.fit(lazy(X), lazy(y)), name) == pytest.approx(expected, rel=0.01)
    monkeypatch.setattr(tuning, "_MOST_SAMPLE_VALUES", X.size // 3)
    X[:, -6:] = np.eye(len(X), 6)  # The sample lacks most of these columns.
    with mock.patch.object(tuning, "make_folds", wraps=tuning.make_folds) as make_folds:
        assert abs(np.log(getattr(model.fit(lazy(X), lazy(y)), name) / expected)) < np.log(2.5)
    assert make_folds.call_args.args[0].parts.shape[0] == pytest.approx(len(X) / 3, abs=2)
    assert model.coef_.all()


@pytest.mark.parametrize("rows", [100, 1000])
def test_cv_on_separated_rows_claims_no_more_certainty_than_they_can_show(rows):
    y = np.arange(rows) % 2
    model = LogisticNeuron(C="cv").fit(np.c_[y, np.random.default_rng(0).random(rows)], y)
    assert 0.05 / rows < model.predict_proba([[0, 0.5]])[0, 1] < 2 / rows


def test_groups_keep_near_copies_from_vouching_for_each_other():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(40), 10)
    X, y = random.standard_normal((40, 50))[groups] + random.normal(0, 0.01, (400, 50)), groups % 2
    assert (
        LogisticNeuron(C="cv").fit(X, y, groups=groups.astype(str)).C_ < 0.01 < 1 < LogisticNeuron(C="cv").fit(X, y).C_
    )
    assert LinearNeuron(alpha="cv").fit(X, y, groups=groups).alpha_ > 1 > LinearNeuron(alpha="cv").fit(X, y).alpha_


@pytest.mark.parametrize("rows", [2, 3, 7])
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_cv_on_hardly_any_rows(rows, l1_ratio):
    X, y = np.c_[np.arange(rows), np.ones(rows)], np.arange(rows) == rows - 1
    for model in (LinearNeuron(alpha="cv", l1_ratio=l1_ratio), LogisticNeuron(C="cv", l1_ratio=l1_ratio)):
        assert np.isfinite(model.fit(X, y).parameters()).all()
    assert_allclose(LinearNeuron(alpha="cv", l1_ratio=l1_ratio).fit(X, np.full(rows, 3)).predict(X), 3)


def test_auto_on_plain_numbers_is_least_squares():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    model = LinearNeuron().fit(X, y)
    assert_array_equal(model.coef_, LinearNeuron(alpha=0).fit(X, y).coef_)
    assert (model.alpha_, model.cross_validated_) == (0, False)


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer, load_digits])
def test_auto_on_plain_numbers_is_not_clearly_worse_than_a_C_of_one(load):
    X, y = load(return_X_y=True)
    folds = [(np.flatnonzero(test == 0), np.flatnonzero(test)) for test in np.eye(5)[np.arange(len(y)) % 5].T]
    held_out = (cross_val_predict(LogisticNeuron(C=C), X, y, cv=folds, method="predict_proba") for C in ("auto", 1))
    default, plain = (log_loss(y, probabilities) for probabilities in held_out)
    assert default < 1.08 * plain  # As against a plain pipeline on random raw tables.


def shops(rows, columns, values):
    random = np.random.default_rng(0)
    codes = random.integers(values, size=(rows, columns))
    frame = pd.DataFrame({f"c{j}": np.char.add("v", codes[:, j].astype(str)) for j in range(columns)})
    frame["size"] = random.normal(50, 10, rows)
    return frame, frame["size"] / 5 + random.standard_normal(values)[codes[:, 0]] + random.standard_normal(rows)


def test_auto_on_categories_shrinks_only_as_far_as_the_rows_call_for(tmp_path):
    X, y = shops(1000, 2, 4)
    model = LinearNeuron().fit(X, y)
    assert model.cross_validated_
    assert_allclose(model.predict(X), LinearNeuron(alpha=0).fit(X, y).predict(X), atol=0.1)  # The noise is 1.
    X, y = shops(1300, 12, 20)
    model, plain = (LinearNeuron(alpha=alpha).fit(X[:300], y[:300]) for alpha in ("auto", 0))
    assert model.score(X[300:], y[300:]) > plain.score(X[300:], y[300:]) + 0.2
    for fitted, name in ((model, "alpha_"), (LogisticNeuron().fit(X, y > 10), "C_")):
        save(fitted, tmp_path / f"{name}.json")
        loaded = load(tmp_path / f"{name}.json")
        assert loaded.cross_validated_
        assert getattr(loaded, name) == getattr(fitted, name) > 0


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_default_minds_wild_values_and_rare_columns(form):
    random = np.random.default_rng(0)
    X = random.standard_normal((3000, 5))
    y = X[:, 0] + 0.2 * random.standard_normal(len(X)) > 0
    for side in (False, True):
        wild = X.copy()
        wild[np.flatnonzero(y == side)[0], 0] = 999_999
        assert LogisticNeuron().fit(form(wild), y).score(X, y) > 0.92
    X = random.lognormal(0, 3, (3000, 2))
    assert LogisticNeuron().fit(form(X), X[:, 0] > X[:, 1]).score(X, X[:, 0] > X[:, 1]) > 0.95
    X, y = np.hstack([np.eye(400)[random.integers(400, size=1600)] for _ in range(3)]), random.random(1600) < 0.1
    assert log_loss(y[800:], LogisticNeuron().fit(form(X[:800]), y[:800]).predict_proba(X[800:])) < 0.37


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("C", ["auto", "cv"])
def test_classes_of_no_weight_leave_a_finite_model(classes, C):
    X, y, *_ = noisy(100, 10, classes)
    model = LogisticNeuron(C=C).fit(X, y, sample_weight=y > 0)
    assert model.stop_reason_ == "converged"
    assert model.predict_proba(X)[:, 0].max() < 1e-3


def test_a_stream_chooses_on_its_first_batch_and_the_choice_then_fades():
    X, y, more_X, more_y = noisy(100, 80)
    model = LinearNeuron(alpha="cv").partial_fit(X, y)
    first = model.alpha_
    assert first == LinearNeuron(alpha="cv").fit(X, y).alpha_
    assert model.partial_fit(more_X[:900], more_y[:900]).alpha_ == pytest.approx(first / 10)


def test_a_stream_that_cannot_take_a_given_penalty_says_so():
    X, y, *_ = noisy(100, 200, 2)
    for model in (LinearNeuron(alpha=0.1), LogisticNeuron(l1_ratio=1)):
        with pytest.warns(ConvergenceWarning, match="with no penalty"):
            model.partial_fit(X, y)
        stepped = model.clone(learning_rate=1e-3, l1_ratio=1).partial_fit(X, y)
        assert 0 < np.count_nonzero(stepped.coef_) < 200
