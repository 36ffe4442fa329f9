import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import dummy, metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rosenblatt as rb
from rosenblatt.data.folds import Splitter, random_folds
from rosenblatt.model_selection import in_memory
from rosenblatt.model_selection.evaluate import scores_on
from rosenblatt.model_selection.fitting import hold_out
from rosenblatt.model_selection.leaks.copies import copied_rows
from rosenblatt.model_selection.leaks.sample import Sample
from rosenblatt.model_selection.splits import Request
from tests.model_selection.tables import patients
from tests.reference import noisy_table


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("held", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_class_measures_are_scikit_learns(classes, held):
    X, codes = noisy_table(classes, 400, classes=classes, flipped=0.3)
    y, folds = np.array(list("abcd"))[codes], PredefinedSplit(random_folds(400, 5, codes))
    model = rb.LogisticNeuron(C=1)
    found = rb.evaluate(model, held(X), y)
    shares = cross_val_predict(model, X, y, cv=folds, method="predict_proba")
    said = found.classes[shares.argmax(axis=1)]
    assert found.accuracy == pytest.approx(metrics.accuracy_score(y, said))
    assert found.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, said))
    assert found.log_loss == pytest.approx(metrics.log_loss(y, shares), abs=1e-3)
    assert (found.confusion == metrics.confusion_matrix(y, said)).all()
    expected = metrics.precision_recall_fscore_support(y, said)
    np.testing.assert_allclose(found.by_class[["precision", "recall", "f1", "rows"]].T, expected)
    guess = dummy.DummyClassifier().fit(X, y)
    assert found.baseline.accuracy == pytest.approx(guess.score(X, y))
    assert found.baseline.log_loss == pytest.approx(metrics.log_loss(y, guess.predict_proba(X)))
    assert found.beats_baseline
    assert not hasattr(model, "coef_")
    if classes == 2:
        ranks = cross_validate(model, X, codes, cv=folds, scoring=["roc_auc", "average_precision"])
        assert found.auc == pytest.approx(ranks["test_roc_auc"].mean(), abs=1e-3)
        assert found.average_precision == pytest.approx(ranks["test_average_precision"].mean(), abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_ranks_with_ties_are_scikit_learns(seed):
    X, y = noisy_table(seed, 300, 2, flipped=0.4)
    X = (X / X.std(axis=0)).round()
    model = rb.Perceptron().fit(X, y)
    found, scores = scores_on(model, X, y, len(y)), model.decision_function(X)
    assert found.auc == pytest.approx(metrics.roc_auc_score(y, scores))
    assert found.average_precision == pytest.approx(metrics.average_precision_score(y, scores))
    false, true, _ = metrics.roc_curve(y, scores, drop_intermediate=False)
    np.testing.assert_allclose([found.curve.false_positive_rate, found.curve.recall], [false[1:], true[1:]])
    assert found.log_loss is None


def test_value_measures_are_scikit_learns():
    X, _ = noisy_table(0, 300)
    y = X[:, 0] + np.random.default_rng(0).normal(0, 5, 300)
    found = rb.evaluate(rb.LinearNeuron(), X, y, folds=3)
    said = cross_val_predict(rb.LinearNeuron(), X, y, cv=PredefinedSplit(random_folds(300, 3)))
    measures = (
        metrics.r2_score,
        metrics.mean_squared_error,
        metrics.root_mean_squared_error,
        metrics.mean_absolute_error,
    )
    for scores, guess in ((found, said), (found.baseline, np.full(300, y.mean()))):
        assert [scores.r2, scores.mse, scores.rmse, scores.mae] == pytest.approx([f(y, guess) for f in measures])
    assert (found.folds, found.accuracy, found.auc) == (3, None, None)


def test_one_of_scikit_learns_own_models():
    X, y = noisy_table(0, 300)
    theirs = rb.evaluate(make_pipeline(StandardScaler(), LogisticRegression()), pd.DataFrame(X), y)
    assert theirs.measures() == pytest.approx(rb.evaluate(rb.LogisticNeuron(C=1), X, y).measures(), abs=5e-3)


def test_luck_is_not_taken_for_a_lead():
    tables = (noisy_table(seed, 100, flipped=1) for seed in range(20))
    found = [rb.evaluate(rb.Perceptron(), X, y) for X, y in tables]
    assert any(scores.improvement > 0 for scores in found)
    assert sum(scores.beats_baseline for scores in found) <= 1


@pytest.mark.parametrize(
    "model", [rb.Perceptron(), rb.Perceptron(units=32), rb.LogisticNeuron(C="cv"), rb.KernelPerceptron()], ids=repr
)
@pytest.mark.parametrize("table", ["array", "frame"])
def test_nothing_of_a_held_out_row_reaches_its_model(model, table):
    X, y = noisy_table(0, 200)
    if table == "frame":
        X = pd.DataFrame(X).mask(X > 9).assign(site=np.array(list("abcde"))[np.arange(200) % 5])
    request, other, flipped = Request(time={"t": np.arange(200)}), X.copy(), y.copy()
    other[180:], flipped[180:] = (X[180:] * 50 + 3 if table == "array" else X[180:].assign(site="new").fillna(1e4)), 1
    first, second = (hold_out(model, *given, request).models[-1] for given in ((X, y), (other, flipped)))
    np.testing.assert_allclose(first.parameters(), second.parameters(), rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("name", ["patient_id", "SubjectID", "patient"])
@pytest.mark.parametrize("held", [pd.DataFrame, pl.from_pandas])
def test_a_repeating_identifier_does_not_leak(name, held):
    X, y = patients(name=name)
    assert rb.evaluate(rb.Perceptron(), held(X), y, groups=False).accuracy > 0.98
    found = rb.evaluate(rb.Perceptron(), held(X), y)
    assert found.accuracy < 0.7
    assert not found.beats_baseline
    assert f"{name!r} together (40 groups)" in found.notes[0]


def test_groups_by_hand_and_behind_other_identifiers():
    X, y = patients(name="cage")
    for groups in ("cage", X["cage"], X["cage"].astype(str).tolist()):
        assert rb.evaluate(rb.Perceptron(), X, y, groups=groups).accuracy < 0.7
    X = X.rename(columns={"cage": "patient_id"})
    assert rb.evaluate(rb.Perceptron(features=rb.Features(ignore=["patient_id"])), X, y).accuracy < 0.7
    assert rb.evaluate(rb.Perceptron(), X.assign(visit_id=np.arange(1000) // 5), y).accuracy < 0.7


@pytest.mark.parametrize("form", [np.asarray, lambda days: pd.to_datetime(days, unit="D").strftime("%d/%m/%Y")])
def test_time_predicts_only_from_the_past(form):
    random = np.random.default_rng(0)
    days = random.permutation(600)
    X, y = np.eye(30)[days // 20], random.normal(size=30)[days // 20]
    assert rb.evaluate(rb.LinearNeuron(), X, y).r2 > 0.99
    found = rb.evaluate(rb.LinearNeuron(), X, y, time=form(days))
    assert (found.rows, found.r2 < 0.1) == (500, True)


def test_groups_and_time_together_share_neither():
    who, when = np.divmod(np.arange(600), 30)
    splits = list(Splitter().masks(np.zeros(600), who, when))
    assert len(splits) == 5
    for training, unseen in splits:
        assert when[training].max() < when[unseen].min()
        assert not {*who[training]} & {*who[unseen]}


@pytest.mark.parametrize(("extra", "folds"), [(-1, 5), (0, 1)])
def test_a_large_table_is_split_once(extra, folds):
    X, y = noisy_table(0, in_memory.ROWS_FOR_ONE_SPLIT + extra, 3)
    found = rb.evaluate(rb.Perceptron(), X, y, folds=None)
    assert (found.folds, found.rows) == (folds, len(y) if folds > 1 else len(y) // 5)
    assert found.accuracy == pytest.approx(0.94, abs=0.015)


def test_dask_collections():
    X, y = patients(count=200)
    table = dd.from_pandas(X.assign(y=y, day=np.arange(len(y))), npartitions=3)
    model = rb.LogisticNeuron(features=rb.Features(ignore=["day"]))
    rows = table.drop(columns="y")
    leaky = rb.evaluate(model, rows, table["y"], groups=False)
    assert (leaky.folds, leaky.rows, leaky.accuracy > 0.7) == (1, 1000, True)
    assert not rb.evaluate(model, rows, table["y"]).beats_baseline
    by_time = rb.evaluate(model, rows, table["y"], time="day")
    assert (by_time.rows, by_time.beats_baseline) == (1000, False)
    X, y = noisy_table(0, 3000)
    found = rb.evaluate(rb.Perceptron(), da.from_array(X, chunks=(1000, -1)), y)
    assert found.accuracy == pytest.approx(rb.evaluate(rb.Perceptron(), X, y).accuracy, abs=0.03)


def test_a_class_of_one_row_counts_as_wrong():
    X, y = noisy_table(0, 100)
    frame, y = pd.DataFrame(X).assign(site=["a", "b"] * 50), np.where(np.arange(100) == 7, -1, y)
    found = rb.evaluate(rb.LogisticNeuron(), frame, y)
    assert (found.classes.tolist(), found.recall[0], found.rows) == ([-1, 0, 1], 0, 100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "2 or more"),
        ({"groups": "nope"}, "no column called 'nope'"),
        ({"groups": [1, 2]}, "groups has 2"),
        ({"groups": [1] * 50}, "No fold leaves"),
        ({"time": ["soon"] * 50}, "'soon' is no number or date"),
    ],
)
def test_refusals(options, message):
    X, y = noisy_table(0, 50)
    with pytest.raises(ValueError, match=message):
        rb.evaluate(rb.Perceptron(), pd.DataFrame(X), y, **options)


@pytest.mark.parametrize("name", ["user", "Speaker", "patient name", "family_no", "mouse"])
def test_other_names_of_a_subject_group_the_rows(name):
    scores = rb.evaluate(rb.Perceptron(), *patients(name=name))
    assert scores.accuracy < 0.7
    assert "40 groups" in scores.notes[0]


@pytest.mark.parametrize("choice", ["categorical", "keep", "index"])
def test_an_identifier_groups_the_rows_whatever_becomes_of_it(choice):
    X, y = patients()
    features = "auto" if choice == "index" else rb.Features(**{choice: ["patient_id"]})
    X = X.set_index("patient_id") if choice == "index" else X
    assert rb.evaluate(rb.Perceptron(features=features), X, y).accuracy < 0.7


@pytest.mark.parametrize("form", ["array", "frame", "train"])
def test_copies_of_a_row_stay_in_one_fold(form):
    random = np.random.default_rng(0)
    rows = np.tile(np.arange(60), 5)
    X, y = random.integers(5, size=(60, 80))[rows], random.integers(2, size=60)[rows]
    if form != "array":
        X = pd.DataFrame(X).assign(id=range(300), site=np.array(["a", "b"])[rows % 2])

    def scores(groups):
        if form == "train":
            return rb.train(X.assign(y=y), "y", group=groups).scores
        return rb.evaluate(rb.Perceptron(), X, y, groups=groups)

    honest = scores(None)
    assert honest.accuracy < 0.7
    assert "only 60 of the 300 rows differ" in honest.notes[0]
    assert scores(False).accuracy > 0.95


@pytest.mark.parametrize("levels", [(2,) * 6, (40,), (30, 2), (10, 10, 3)])
def test_rows_that_are_equal_by_chance_are_not_copies(levels):
    X = np.random.default_rng(0).integers(levels, size=(1000, len(levels)))
    assert rb.evaluate(rb.Perceptron(), X, X[:, 0] > 0).notes == ()


@pytest.mark.parametrize("n_rows", [9000, 11_000])  # The longer table is first judged by a sample.
@pytest.mark.parametrize(("share", "found"), [(0.03, True), (0.02, False), (0, False)])
def test_copies_are_found_from_the_same_share_on_in_a_table_of_any_length(n_rows, share, found):
    rows = np.random.default_rng(0).normal(size=(round(n_rows * (1 - share)), 4))
    X = np.vstack([rows, rows[: n_rows - len(rows)]])
    for table in (X, pd.DataFrame(X)):
        y = np.zeros(n_rows)
        assert (copied_rows(Sample.of(table, y, classifies=False, types={}), y) is not None) is found
