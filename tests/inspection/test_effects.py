"""Effects against statsmodels, and against the truth in simulations."""

import json
import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.exceptions import NotFittedError

import rosenblatt as rb
from rosenblatt.core.errors import ModelFileError, SettingError
from rosenblatt.inspection.effects import student_quantile
from rosenblatt.solvers import information

COLUMNS = ["age", "dose", "site"]
TERMS = "age + dose + C(site, Treatment('north'))"
BOUNDS = ["effect", "low", "high"]


def patients(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(50, 10, n_rows),
            "dose": rng.uniform(0, 4, n_rows),
            "site": rng.choice(["east", "north", "west"], n_rows, p=[0.3, 0.45, 0.25]),
            "ward": rng.integers(0, 12, n_rows),
        }
    )
    score = 0.04 * (table.age - 50) - 0.3 * table.dose + table.site.map({"east": 0.8, "north": 0, "west": -0.4})
    return table.assign(
        days=score + rng.normal(size=n_rows),
        ill=(score + rng.logistic(size=n_rows) > 0).astype(int),
        grade=np.digitize(score + rng.logistic(size=n_rows), [-1.5, 0.5]),
    )


def ours(model, level=0.95):
    """In statsmodels' order, with no row for the commonest site."""
    return rb.effects(model, level).query("value != 'north'")[BOUNDS].to_numpy()[[2, 3, 0, 1]]


def theirs(result, level=0.95):
    return np.column_stack([result.params, result.conf_int(1 - level)])[1:]


@pytest.mark.parametrize(("n_rows", "level"), [(25, 0.95), (600, 0.95), (600, 0.5)])
def test_least_squares_equals_statsmodels(n_rows, level):
    table = patients(n_rows, seed=3)
    model = rb.LinearNeuron(alpha=0).fit(table[COLUMNS], table.days)
    assert_allclose(ours(model, level), theirs(smf.ols(f"days ~ {TERMS}", table).fit(), level), atol=1e-7)
    frame = rb.effects(model)
    assert list(frame) == ["term", "value", "effect", "low", "high"]
    assert frame.term.tolist() == ["age", "dose", "site", "site", "site"]
    assert frame.value.tolist() == ["", "", "east", "north", "west"]
    assert frame.loc[3, BOUNDS].tolist() == [0, 0, 0]


def test_logistic_regression_equals_statsmodels():
    table = patients()
    model = rb.LogisticNeuron(C=None).fit(table[COLUMNS], table.ill)
    assert_allclose(ours(model), theirs(smf.logit(f"ill ~ {TERMS}", table).fit(disp=0)), atol=2e-4)


def test_three_classes_equal_statsmodels():
    table = patients()
    frame = rb.effects(rb.LogisticNeuron(C=None).fit(table[COLUMNS], table.grade))
    result = smf.mnlogit(f"grade ~ {TERMS}", table).fit(disp=0)
    assert not frame[frame["class"] == 0][BOUNDS].to_numpy().any()
    for grade in (1, 2):
        found = frame[(frame["class"] == grade) & (frame.value != "north")].iloc[[2, 3, 0, 1]]
        assert_allclose(found.effect, result.params[grade - 1][1:], atol=1e-3)
        assert_allclose(found.high - found.effect, 1.959964 * result.bse[grade - 1][1:], rtol=1e-3)


def test_the_ratio_is_the_models_own_ratio_of_odds():
    table = patients()
    model = rb.LogisticNeuron().fit(table[COLUMNS], table.ill)
    chances = model.predict_proba(pd.DataFrame({"age": 40, "dose": 1, "site": ["east", "north"]}))
    odds = chances[:, 1] / chances[:, 0]
    assert rb.effects(model).set_index("value").ratio["east"] == pytest.approx(odds[0] / odds[1])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: da.from_array(X, chunks=(170, 2))])
@pytest.mark.parametrize("intercept", [True, False])
def test_arrays_equal_statsmodels(form, intercept):
    table = patients()
    X = table[["age", "dose"]].to_numpy()
    design = np.column_stack([X, np.ones(len(X))]) if intercept else X
    for model, reference, y in [
        (rb.LinearNeuron(fit_intercept=intercept), sm.OLS, table.days.to_numpy()),
        (rb.LogisticNeuron(C=None, fit_intercept=intercept), sm.Logit, table.ill.to_numpy()),
    ]:
        frame = rb.effects(model.fit(form(X), y))
        assert frame.term.tolist() == ["x0", "x1"]
        assert_allclose(frame[["low", "high"]], reference(y, design).fit(disp=0).conf_int()[:2], atol=2e-4)


def test_a_dask_frame_with_groups_gives_the_same_effects():
    table = patients()
    lazy = dd.from_pandas(table, npartitions=4)
    expected = rb.effects(rb.LogisticNeuron(C=1).fit(table[COLUMNS], table.ill, groups=table.ward))
    found = rb.effects(rb.LogisticNeuron(C=1).fit(lazy[COLUMNS], lazy.ill, groups=lazy.ward))
    assert_allclose(found[BOUNDS], expected[BOUNDS], atol=1e-3)


@pytest.mark.parametrize("most_sums", [2**23, 30])
def test_groups_equal_statsmodels_clusters(most_sums, monkeypatch):
    monkeypatch.setattr(information, "_MOST_GROUP_SUMS", most_sums)
    table = patients()
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": table.ward}, "use_t": True, "disp": 0}
    model = rb.LinearNeuron(alpha=0).fit(table[COLUMNS], table.days, groups=table.ward)
    assert_allclose(ours(model), theirs(smf.ols(f"days ~ {TERMS}", table).fit(**clustered)), atol=1e-7)
    model = rb.LogisticNeuron(C=None).fit(table[COLUMNS], table.ill, groups=table.ward.astype(str))
    assert_allclose(ours(model), theirs(smf.logit(f"ill ~ {TERMS}", table).fit(**clustered)), atol=2e-4)
    assert rb.effects(model).attrs["note"] == "The intervals allow for 12 groups."


def test_a_level_that_one_group_holds_has_no_interval():
    table = patients()
    table.loc[table.ward == 0, "site"] = "south"
    frame = rb.effects(rb.LinearNeuron(alpha=0).fit(table[COLUMNS], table.days, groups=table.ward))
    assert frame.value[frame.low.isna()].tolist() == ["south"]


def test_counts_stand_for_rows_and_other_weights_do_not():
    table = patients()
    counts = table.ward % 3
    repeated = table.loc[table.index.repeat(counts)]
    model = rb.LinearNeuron(alpha=0).fit(table[COLUMNS], table.days, sample_weight=counts)
    assert_allclose(ours(model), theirs(smf.ols(f"days ~ {TERMS}", repeated).fit()), atol=1e-7)
    X = table[["age", "dose"]]
    for weights in (table.dose / 1000, table.dose * 1000, 1000 * (table.ward + 2)):
        expected = sm.WLS(table.days, sm.add_constant(X), weights).fit(cov_type="HC1", use_t=True)
        frame = rb.effects(rb.LinearNeuron().fit(X, table.days, sample_weight=weights))
        assert_allclose(frame[BOUNDS], theirs(expected), atol=1e-5)


def test_columns_that_cannot_be_told_apart_have_no_interval():
    table = patients()
    X = table[["age", "dose"]].assign(months=12 * table.age, one=1.0).to_numpy()
    frame = rb.effects(rb.LinearNeuron().fit(X, table.days))
    assert frame.low.isna().tolist() == [True, False, True, True]
    assert_allclose(frame.loc[1, BOUNDS].tolist(), theirs(smf.ols("days ~ age + dose", table).fit())[1])
    assert rb.effects(rb.LinearNeuron().fit([[1], [2]], [3, 5])).low.isna().all()


@pytest.mark.parametrize(("rare", "slope"), [(False, 1), (False, 30), (True, 1)])
def test_a_large_array_is_sampled_unless_that_would_miss_a_rare_column(rare, slope):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70_000, 8))
    if rare:
        X[:, 0] = np.arange(len(X)) % 1500 == 0
    y = (slope * X[:, 1] + rng.logistic(size=len(X)) > 0).astype(int)
    frame = rb.effects(rb.LogisticNeuron(C=1e6).fit(X, y))
    errors = sm.Logit(y, sm.add_constant(X)).fit(disp=0).bse[1:]
    assert_allclose((frame.high - frame.low) / 2, 1.959964 * errors, rtol=1e-3 if rare else 0.03)


def test_changing_the_array_after_the_fit_changes_nothing():
    table = patients()
    X = np.ascontiguousarray(table[["age", "dose"]].to_numpy())
    expected = rb.effects(rb.LogisticNeuron().fit(X, table.ill))
    model = rb.LogisticNeuron().fit(X, table.ill)
    X *= 5
    pd.testing.assert_frame_equal(rb.effects(model), expected)


@pytest.mark.parametrize(
    ("model", "why"),
    [
        (rb.Perceptron(), "perceptron"),
        (rb.LogisticNeuron(C=1, l1_ratio=1), "L1"),
        (rb.LogisticNeuron.textbook(learning_rate=1e-6, tol=1e-3), "minimum"),
    ],
)
def test_some_models_have_effects_with_no_interval(model, why):
    table = patients()
    frame = rb.effects(model.fit(table[COLUMNS], table.ill))
    assert frame.effect[0] == model.coef_[0, 0]
    assert frame[["low", "high"]].isna().all(axis=None)
    assert why in frame.attrs["note"]
    assert ("ratio" in frame) == model.gives_probabilities


def test_a_very_wide_text_has_effects_with_no_interval():
    rng = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in rng.choice(list("abcdefgh"), (3000, 7))])
    table = pd.DataFrame({"body": [" ".join(row) for row in rng.choice(words, (1500, 12))]})
    frame = rb.effects(rb.LogisticNeuron(C=1).fit(table, rng.integers(0, 2, 1500)))
    assert len(frame) > 2500
    assert set(frame.term) == {"body"}
    assert frame.low.isna().all()


def test_intervals_end_when_the_weights_move_on():
    table = patients()
    model = rb.LogisticNeuron().fit(table[COLUMNS], table.ill)
    assert rb.effects(model).low.notna().all()
    model.partial_fit(table[COLUMNS][:5], table.ill[:5])
    assert rb.effects(model).low.isna().all()


def test_a_saved_model_keeps_its_intervals_and_no_rows(tmp_path):
    table = patients()
    path = tmp_path / "model.json"
    model = rb.LogisticNeuron().fit(table[COLUMNS], table.ill, groups=table.ward)
    pickled = pickle.dumps(model)
    assert table.age[:1].to_numpy().tobytes() not in pickled
    rb.save(model, path)
    for copy in (rb.load(path), pickle.loads(pickled)):
        pd.testing.assert_frame_equal(rb.effects(copy, 0.9), rb.effects(model, 0.9))
    content = json.loads(path.read_text())
    errors = content["fitted"]["intervals_"]["errors"]
    assert errors["shape"] == [1, 5]
    errors |= {"shape": [1, 4], "values": errors["values"][:4]}
    path.write_text(json.dumps(content))
    with pytest.raises(ModelFileError, match="intervals"):
        rb.load(path)


def test_bad_requests_are_named():
    X, y = rb.datasets.clusters()
    with pytest.raises(NotFittedError):
        rb.effects(rb.LogisticNeuron())
    with pytest.raises(SettingError, match="between 0 and 1"):
        rb.effects(rb.LogisticNeuron().fit(X, y), 95)
    with pytest.raises(SettingError, match="row to row"):
        rb.effects(rb.KernelPerceptron().fit(X, y))
    with pytest.raises(SettingError, match="not DataFrame"):
        rb.effects(pd.DataFrame())


@pytest.mark.parametrize("degrees", [1, 59, 60, 1000])
def test_students_quantile(degrees):
    assert student_quantile(0.995, np.array([degrees])) == pytest.approx(stats.t.ppf(0.995, degrees), rel=1e-7)


def test_a_season_is_read_month_by_month():
    days = pd.DataFrame({"day": pd.date_range("2019-01-01", "2022-12-31")})
    sales = 10 * np.sin(np.arange(len(days)) / 58.13) + 4 * (days.day.dt.month == 12)
    model = rb.LinearNeuron().fit(days, sales + np.random.default_rng(0).normal(size=len(days)))
    frame = rb.effects(model)
    assert set(frame.term) == {"day"}
    by_month = sales.groupby(days.day.dt.month).mean()
    assert_allclose(frame.effect[frame.value.str.startswith("month=")], by_month - by_month[1], atol=0.4)


def test_counts_and_amounts_equal_statsmodels():
    table = patients().assign(years=lambda table: table.ward / 4 + 0.3)
    rng = np.random.default_rng(0)
    mean = np.exp(0.3 * table.dose)
    table = table.assign(claims=rng.poisson(mean * table.years), cost=rng.gamma(2, mean))
    model = rb.LinearNeuron(loss="poisson", exposure="years", alpha=0).fit(table[[*COLUMNS, "years"]], table.claims)
    result = smf.glm(f"claims ~ {TERMS}", table, family=sm.families.Poisson(), exposure=table.years).fit()
    assert_allclose(ours(model), theirs(result), atol=1e-5)
    frame = rb.effects(model)
    assert "years" not in set(frame.term)
    assert_allclose(frame.ratio, np.exp(frame.effect))
    model = rb.LinearNeuron(loss="gamma", alpha=0).fit(table[COLUMNS], table.cost)
    result = smf.glm(f"cost ~ {TERMS}", table, family=sm.families.Gamma(sm.families.links.Log())).fit(use_t=True)
    assert_allclose(ours(model), theirs(result), atol=1e-5)


def test_by_default_counts_that_scatter_more_get_wider_intervals():
    table = patients()
    rng = np.random.default_rng(0)
    claims = rng.poisson(rng.gamma(1, np.exp(0.5 * table.dose)))
    X = table[["age", "dose"]]
    result = sm.GLM(claims, sm.add_constant(X), sm.families.Poisson()).fit(scale="X2", use_t=True)
    assert_allclose(rb.effects(rb.LinearNeuron(loss="poisson").fit(X, claims))[BOUNDS], theirs(result), atol=1e-5)


@pytest.mark.parametrize("C", [1, "cv"])
def test_train_out_of_core_allows_for_groups_or_gives_no_interval(C, tmp_path, monkeypatch):
    path = tmp_path / "patients.csv"
    patients()[[*COLUMNS, "ward", "ill"]].to_csv(path, index=False)
    options = {"model": "logistic", "C": C, "group": "ward", "folds": 0}
    expected = rb.effects(rb.train(path, "ill", **options).model)
    found = rb.effects(rb.train(path, "ill", memory_limit=0.001, **options).model)
    assert_allclose(found[BOUNDS], expected[BOUNDS], atol=0.02 if C == "cv" else 1e-3)
    assert found.attrs["note"] == "The intervals allow for 12 groups."
    monkeypatch.setattr("rosenblatt.workflow.fitting._MOST_GROUPED_ROWS", 599)
    assert rb.effects(rb.train(path, "ill", memory_limit=0.001, **options).model).low.isna().all()


def test_business_days_have_no_effect_for_the_weekend():
    table = pd.DataFrame({"day": pd.bdate_range("2024-01-01", periods=100)})
    sales = np.random.default_rng(0).normal(50, 1, 100) + 10 * (table.day.dt.day_name() == "Friday")
    effects = rb.effects(rb.LinearNeuron().fit(table, sales)).set_index("value").filter(like="weekday", axis=0)
    assert effects.index.tolist() == [f"weekday={day}" for day in ("Mon", "Tue", "Wed", "Thu", "Fri")]
    assert_allclose(effects.effect, [0, 0, 0, 0, 10], atol=1)
