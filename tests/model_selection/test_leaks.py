from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy import stats
from sklearn.linear_model import LogisticRegression

import rosenblatt as rb
from tests.model_selection.tables import patients

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(params=["frame", "out of core", "evaluate"])
def scored(request, tmp_path):
    """A table's held-out scores, by each road."""

    def scores(table, model):
        if request.param == "evaluate":
            return rb.evaluate(model, table.drop(columns="y"), table["y"])
        if request.param == "frame":
            return rb.train(table, "y", model=model).scores
        table.to_csv(tmp_path / "a.csv", index=False)
        return rb.train(tmp_path / "a.csv", "y", model=model, memory_limit=0.001).scores

    return scores


def terms_of_office(n_members=200, n_terms=6):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(n_members), n_terms)
    party = random.integers(2, size=n_members)[who]
    party[[5, 500, 1000]] ^= 1
    ages = random.normal(55, 9, len(who))
    return pd.DataFrame({"code": [f"M{each}" for each in who], "age": ages, "y": np.array(["D", "R"])[party]})


def oversampled(different, copies=12):
    """A tenth of the rows get the rare label at random, and are then repeated."""
    random = np.random.default_rng(0)
    y = random.random(len(different)) < 0.1
    rows = random.permutation(np.repeat(np.arange(len(y)), np.where(y, copies, 1)))
    return different.assign(y=y.astype(int)).iloc[rows].reset_index(drop=True)


@pytest.mark.parametrize("name", ["RID", "account_number", "cage"])
def test_subjects_are_found_under_any_name(scored, name):
    X, y = patients(name=name)
    scores = scored(X.assign(y=y), rb.LogisticNeuron())
    assert not scores.beats_baseline
    assert scores.random_split.accuracy > 0.98
    assert f"{name!r} together (40 groups)" in scores.notes[0]


def test_eight_mice_are_eight_pieces_of_evidence():
    found = [rb.evaluate(rb.Perceptron(), *patients(seed, count=8, name="mouse_id")) for seed in range(10)]
    assert all("(8 groups)" in scores.notes[0] for scores in found)
    assert np.mean([scores.accuracy for scores in found]) < 0.6


def test_subjects_with_a_quantity_an_ignored_column_or_another_librarys_model():
    X, y = patients(name="RID")
    weights = np.random.default_rng(1).normal(size=40)[X["RID"]]
    assert rb.evaluate(rb.LinearNeuron(), X, weights).r2 < 0.2
    assert not rb.evaluate(LogisticRegression(max_iter=20), X, y).beats_baseline
    run = rb.train(X.assign(y=y), "y", ignore="RID")
    assert (run.groups, run.scores.beats_baseline) == (["RID"], False)
    assert rb.train(X.assign(y=y), "y", group=False).scores.accuracy > 0.98


def test_the_score_for_new_members_leads_with_the_other_beside_it(scored):
    scores = scored(terms_of_office(), rb.LogisticNeuron())
    assert scores.accuracy < 0.65
    assert scores.random_split.accuracy > 0.95
    assert "'code'" in scores.doubts[0]
    assert f"{getattr(scores.random_split, scores.judged_by):.4f}" in scores.doubts[0]


@pytest.mark.parametrize(("n_regions", "noted"), [(5, False), (20, True)])
def test_a_region_that_fixes_the_label_stays_a_plain_category(n_regions, noted):
    scores = rb.train(terms_of_office(n_regions, 1200 // n_regions), "y", model="logistic").scores
    assert (scores.accuracy > 0.99, scores.random_split) == (True, None)
    assert any("pass group='code'" in note for note in scores.notes) is noted


@pytest.mark.parametrize("sort", ["text", "numbers", "dates", "seconds"])
def test_an_oversampled_class_scores_by_chance(scored, sort):
    random = np.random.default_rng(1)
    if sort == "text":
        words = random.integers(400, size=(500, 12))
        table = oversampled(pd.DataFrame({"body": [" ".join(f"w{word}" for word in row) for row in words]}))
    else:
        table = oversampled(pd.DataFrame(random.normal(size=(500, 60))).add_prefix("x"))
    seconds = random.integers(10**7, size=len(table))
    if sort in ("dates", "seconds"):
        table["stamp"] = pd.to_datetime(seconds // 86400, unit="D") if sort == "dates" else seconds
    scores = scored(table, rb.LogisticNeuron())
    assert "copies of a row" in scores.notes[0]
    assert scores.balanced_accuracy < 0.62


@pytest.mark.parametrize("sparse", [scipy.sparse.csr_array, scipy.sparse.csc_matrix, scipy.sparse.coo_array])
def test_copies_are_found_among_sparse_rows_as_among_dense_ones(sparse):
    random = np.random.default_rng(1)
    counts = oversampled(pd.DataFrame(random.poisson(0.03, (500, 400))))
    y = counts.pop("y")
    scores = rb.evaluate(rb.LogisticNeuron(C=1), sparse(counts.to_numpy()), y)
    assert scores.notes == rb.evaluate(rb.LogisticNeuron(C=1), counts.to_numpy(), y).notes
    assert "copies of a row" in scores.notes[0]
    assert scores.balanced_accuracy < 0.62
    coarse = random.integers(2, size=(len(y), 6))
    assert not rb.evaluate(rb.LogisticNeuron(C=1), sparse(coarse), y).notes


def test_copies_and_subjects_are_found_in_a_sample_of_a_long_table():
    random = np.random.default_rng(0)
    table = oversampled(pd.DataFrame(random.normal(size=(20_000, 4))).add_prefix("x"), copies=2)
    lazy = dd.from_pandas(table, npartitions=4)
    assert "only 20,000 of" in rb.evaluate(rb.LogisticNeuron(), lazy.drop(columns="y"), lazy["y"]).notes[0]
    assert not rb.train(terms_of_office(3000, 8), "y", model="logistic").scores.beats_baseline


@pytest.mark.parametrize("name", ["cancel_date", "cause"])
def test_a_column_that_gives_the_target_away_is_named_with_the_score_without_it(scored, name):
    random = np.random.default_rng(0)
    x = random.normal(size=800)
    y = x + random.logistic(size=800) > 1
    dates = pd.to_datetime(random.integers(19000, 19700, 800), unit="D")
    cells = pd.Series(dates if name == "cancel_date" else random.choice(["heart", "lung", "other"], 800))
    table = pd.DataFrame({"x": x, "z": random.normal(size=800), "y": y.astype(int)})
    plain = scored(table, rb.LogisticNeuron())
    (doubt,) = scored(table.assign(**{name: cells.where(y)}), rb.LogisticNeuron()).doubts
    assert plain.doubts == ()
    assert doubt.startswith(f"{name!r} alone predicts")
    assert doubt.endswith(f"{getattr(plain, plain.judged_by):.4f}.")


@pytest.mark.parametrize("units", [0, 64])
def test_a_dated_walk_is_scored_forward(scored, units):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=800), "x": random.normal(size=800)})
    scores = scored(table.assign(y=random.normal(size=800).cumsum()), rb.LinearNeuron(units=units))
    assert (scores.forward, scores.beats_baseline, scores.random_split.beats_baseline) == (True, False, True)
    trend = table.assign(y=np.arange(800) / 200 + table["x"] + random.normal(size=800))
    assert not scored(trend, rb.LinearNeuron(units=units)).forward


def test_a_marker_in_the_target_is_named_and_true_zeros_are_not(cli):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2)), columns=["x", "y"])
    table[::20] = -200
    table.to_csv("a.csv", index=False)
    fit = "train", "a.csv", "--target", "y", "--model", "linear"
    for flags in ([], ["--folds", 0], ["--memory-limit", 0.001]):
        result = cli.json(*fit, *flags)
        assert "likely missing-value marker" in result["doubts"][-1]
        assert "--missing" in result["verdict"]
    assert cli.json(*fit, "--missing=-200")["doubts"] == []
    (table + 200).to_csv("a.csv", index=False)
    assert cli.json(*fit)["doubts"] == []


def test_an_ignored_column_of_objects_does_not_stop_the_checks():
    X, y = patients(name="cage")
    X.insert(0, "handle", [object()] * len(X))
    assert rb.evaluate(rb.Perceptron(features=rb.Features(ignore=["handle"])), X, y).random_split.accuracy > 0.98


def test_a_date_that_most_rows_lack_does_not_put_them_in_order():
    random = np.random.default_rng(0)
    days = pd.Series(pd.date_range("2020-01-01", periods=800)).where(random.random(800) < 0.5)
    scores = rb.evaluate(rb.LinearNeuron(), days.to_frame("day"), random.normal(size=800).cumsum())
    assert (scores.beats_baseline, scores.forward, scores.rows) == (True, False, 800)


def test_readings_that_repeat_at_other_times_are_no_copies():
    warmth = np.random.default_rng(0).normal(37, 0.2, 100).round(2)
    X = pd.DataFrame({"minute": np.arange(100) * 10, "shift": warmth > 36.7, "warmth": warmth})
    assert rb.evaluate(rb.Perceptron(), X, warmth > 37).notes == ()


@pytest.mark.parametrize(
    ("name", "times", "is_forward"),
    [
        ("Year", np.arange(1400, 2000), True),
        ("time", 1950 + np.arange(600) / 12, True),
        ("time", np.arange(600) / 7, False),
        ("time", np.arange(600) // 3, False),
        ("dose", np.arange(1400, 2000), False),
    ],
)
def test_a_series_whose_times_are_numbers_is_scored_forward(scored, name, times, is_forward):
    y = (np.random.default_rng(0).normal(size=600) + 0.2).cumsum()
    assert scored(pd.DataFrame({name: times, "y": y}), rb.LinearNeuron()).forward == is_forward


@pytest.mark.parametrize("n_groups", [4, 8, 40])
def test_few_groups_must_beat_the_baseline_by_students_t(n_groups):
    X = np.random.default_rng(0).normal(size=(400, 2))
    scores = rb.evaluate(rb.Perceptron(), X, X[:, 0] > 0, groups=np.arange(400) % n_groups)
    needed = stats.t.ppf(stats.norm.cdf(2), n_groups - 1)
    assert replace(scores, improvement=1.01 * needed, improvement_error=1).beats_baseline
    assert not replace(scores, improvement=0.99 * needed, improvement_error=1).beats_baseline


def test_a_column_that_groups_the_folds_is_not_offered_as_a_category():
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(40), 10)
    table = pd.DataFrame(random.normal(size=(40, 60))[who] + random.normal(0, 0.05, (400, 60))).add_prefix("v")
    run = rb.train(table.assign(cage=who * 3, y=random.permutation(40)[who] % 2), "y")
    assert run.groups == ["cage"]
    assert not run.scores.beats_baseline
    assert "categorical" not in " ".join(run.verdict)


@pytest.mark.parametrize("options", [{"ignore": "note"}, {"features": ["x", "year"]}])
def test_a_numbered_series_may_have_columns_that_are_no_features(options):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"note": "none", "year": np.arange(1400, 2000), "x": random.normal(size=600)})
    assert rb.train(table.assign(y=random.normal(0.2, 1, 600).cumsum()), "y", **options).scores.forward


def test_a_far_target_that_may_be_one_persons_is_not_quoted():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=400), "income": random.normal(50_000, 5000, size=400)})
    table.loc[:12] = 0.5, 7_654_321.0
    doubts = " ".join(rb.train(table, "income", model="linear").doubts)
    assert "likely missing-value marker" in doubts
    assert "7654321" not in doubts
