"""Curves, pairs and monotone columns, on tables whose truth is known."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator
from scipy.sparse import csr_array, random_array
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss

import rosenblatt as rb
from rosenblatt.core.errors import DataError, ModelFileError, SettingError
from rosenblatt.solvers.curves import fitting, search


def table(n_rows=2000, seed=0):
    """A wave, a product, a slope that differs by site, a straight column and an idle one. Also the true score."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(-2, 2, (n_rows, 4)), columns=["wave", "other", "straight", "idle"])
    X["site"] = random.choice(["north", "east", "west"], n_rows)
    return X, (np.sin(2 * X.wave) + X.wave * X.other / 2 + X.straight + (X.site == "north") * X.other).to_numpy()


def noisy(score, seed=1):
    return score + np.random.default_rng(seed).normal(0, 0.5, len(score))


def tables_of(model):
    """By name, each table's knots and its values for each output."""
    curves = model.curves_
    return {
        curves.name_of(table): ([np.array(axis.knots) for axis in curves.axes_of(table)], values)
        for table, values in zip(curves.tables, curves.values(model.parameters()), strict=True)
    }


def pairs_of(model):
    return {frozenset(name.split(" by ")) for name in tables_of(model) if " by " in name}


def error(model, seed=9):
    X, score = table(seed=seed)
    return np.mean((model.predict(X) - score) ** 2)


@pytest.fixture(scope="module")
def fitted():
    X, score = table()
    return rb.LinearNeuron(curves=True).fit(X, noisy(score))


def test_curves_and_pairs_find_the_truth(fitted):
    assert error(fitted) < 0.012
    sizes = {name: values.std() for name, (_, values) in tables_of(fitted).items() if " by " in name}
    assert {name for name, size in sizes.items() if size > 0.05} == {"wave by other", "other by site"}
    assert len(set(fitted.weight_names())) == len(fitted.coef_)


def test_a_prediction_is_the_sum_of_interpolated_tables():
    X, score = table(500)
    X = X.drop(columns="site")
    model = rb.LinearNeuron(curves=True, pairs=2).fit(X, noisy(score))
    new = 1.5 * X
    total = new.to_numpy() @ model.coef_[:4] + model.intercept_
    for name, (knots, values) in tables_of(model).items():
        cells = np.clip(new[name.split(" by ")].to_numpy(), [k[0] for k in knots], [k[-1] for k in knots])
        total += RegularGridInterpolator(knots, values[0])(cells)
    assert_allclose(model.predict(new), total, atol=1e-12)
    assert len(pairs_of(model)) == 2


def test_a_straight_column_stays_straight_and_an_idle_one_flat():
    departures = []
    for seed in range(6):
        X, score = table(seed=seed)
        found = tables_of(rb.LinearNeuron(curves=True).fit(X, noisy(score, seed + 10)))
        for name, slope in (("straight", 1), ("idle", 0)):
            (knots,), (values,) = found[name]
            departures.append(np.std(values - slope * knots))
    # A fitted line's own error is 0.5 / sqrt(2000) = 0.011, and an unpenalised curve's would be 0.09.
    assert np.median(departures) < 0.015
    assert max(departures) < 0.04


@pytest.mark.filterwarnings("ignore:These rows are unlike")
def test_a_curve_levels_off_but_a_dates_trend_goes_on(fitted):
    row = table(1)[0]
    assert fitted.predict(row.assign(straight=3)) == fitted.predict(row.assign(straight=1e6))
    days = np.arange(2200)
    X = pd.DataFrame({"when": pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D")})
    y = noisy(days / 100 + 2 * np.exp(-(((days - 700) / 150) ** 2)))
    model = rb.LinearNeuron(curves=True).fit(X[:1500], y[:1500])
    assert np.std(model.predict(X[:1500]) - y[:1500]) < 0.53
    assert np.abs(model.predict(X[1500:]) - days[1500:] / 100).max() < 0.7


def test_a_few_rare_values_get_no_huge_effect():
    X, score = table(1000)
    X["pool"] = np.where(X.index < 4, 100.0 + 100 * X.index, 0)
    y = noisy(score)
    y[3] += 4
    model = rb.LinearNeuron(curves=True).fit(X, y)
    new, truth = table(seed=5)
    assert np.abs(model.predict(new.assign(pool=400)) - truth).max() < 5


def test_the_bands_cover_the_true_curve():
    covered = []
    for seed in range(20):
        x = np.random.default_rng(seed).uniform(-2, 2, (400, 1))
        model = rb.LinearNeuron(curves=True).fit(x, noisy(np.sin(2 * x[:, 0]), seed + 100))
        (knots,), (values,) = tables_of(model)["x0"]
        errors = np.array(model.curves_.tables[0].errors[0])
        covered.append(np.abs(values - np.sin(2 * knots) + np.sin(2 * x).mean()) < 1.96 * errors)
    assert 0.93 < np.concatenate(covered).mean() < 0.995


@pytest.mark.parametrize("pairs", ["auto", [("wave", "other"), ("site", "wave"), ("straight", "wave")]])
@pytest.mark.parametrize("kind", [rb.LinearNeuron, rb.LogisticNeuron])
def test_monotone_holds_for_any_value_of_the_other_columns(kind, pairs):
    X, score = table(800)
    X["copy"] = (X.wave + X.idle / 10).mask(X.index % 9 == 0)  # Its gaps could be filled from the monotone column.
    X["flag"] = X.idle > 0
    y = noisy(score - X.flag + 2 * (X.site == "east") * X.straight)  # The table's own pairs go against the signs.
    signs = {"wave": 1, "other": -1, "straight": 1, "flag": 1}
    model = kind(curves=True, pairs=pairs, monotone=signs).fit(X, y > 0 if kind.classifies else y)
    rows = X[:60].assign(other=2 * X.other, site=X.site.mask(X.index < 5, "unseen"))
    for name, sign in signs.items():
        grid = [False, True] if name == "flag" else [-1e6, *np.linspace(-2.5, 2.5, 201), 1e6]
        swept = rows.loc[rows.index.repeat(len(grid))].assign(**{name: np.tile(grid, len(rows))})
        assert (sign * np.diff(model.scores(swept).reshape(len(rows), -1))).min() >= -1e-12
    assert pairs_of(model)


def test_monotone_comes_near_isotonic_regression():
    from sklearn.isotonic import IsotonicRegression

    x = np.random.default_rng(0).uniform(-3, 3, 3000)
    y = noisy(np.sin(2 * x) + x / 2)
    model = rb.LinearNeuron(monotone={0: 1}).fit(x[:, np.newaxis], y)
    least = np.mean((IsotonicRegression().fit_transform(x, y) - y) ** 2)
    assert least <= np.mean((model.predict(x[:, np.newaxis]) - y) ** 2) < 1.03 * least


def test_a_false_constraint_costs_no_more_than_its_column():
    X = np.random.default_rng(0).normal(size=(4000, 12))
    y = noisy((np.sin(2 * X[:, :10]) + X[:, :10]).sum(axis=1) + X[:, 0] * X[:, 1])
    held = rb.LinearNeuron(curves=True, monotone={0: -1}).fit(X[:3000], y[:3000])
    without = rb.LinearNeuron(curves=True).fit(X[:3000, 1:], y[:3000])
    assert np.var(held.predict(X[3000:]) - y[3000:]) < 1.05 * np.var(without.predict(X[3000:, 1:]) - y[3000:])


def test_a_true_constraint_costs_nothing(fitted):
    X, score = table()
    assert error(rb.LinearNeuron(curves=True, monotone={"straight": 1}).fit(X, noisy(score))) < 1.05 * error(fitted)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_classes_beside_text_and_gaps(n_classes):
    def made(seed):
        random = np.random.default_rng(seed)
        X, _ = table(3000, seed)
        late = random.random(len(X)) < 0.3
        words = np.array([f"word{number}" for number in range(400)])
        X["said"] = [" ".join([*random.choice(words, 6), "late" if is_late else "fine"]) for is_late in late]
        scores = 1.5 * np.sin(2 * X.wave.to_numpy()[:, np.newaxis] + 2.5 * np.arange(n_classes))
        scores[:, 0] += 2 * late
        X["idle"] = X.idle.mask(random.random(len(X)) < 0.2)
        return X, (scores + random.gumbel(size=scores.shape)).argmax(axis=1), softmax(scores, axis=1)

    model = rb.LogisticNeuron(curves=True).fit(*made(0)[:2])
    X, y, truth = made(1)
    assert log_loss(y, model.predict_proba(X)) < log_loss(y, truth) + 0.03


def test_counts_with_an_exposure():
    X, _ = table()
    X["years"] = np.random.default_rng(1).integers(1, 30, len(X))
    rate = np.exp(np.sin(2 * X.wave) - 2)
    y = np.random.default_rng(2).poisson(rate * X.years)
    model = rb.LinearNeuron(loss="poisson", exposure="years", curves=True).fit(X, y)
    assert np.std(np.log(model.predict(X) / X.years / rate)) < 0.09


def test_row_weights():
    X, score = table(600)
    y = noisy(score)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    model = rb.LinearNeuron(curves=True)
    expected = clone(model).fit(X, y, sample_weight=weights).predict(X)
    assert_allclose(clone(model).fit(X, y, sample_weight=weights / 1000).predict(X), expected, atol=1e-6)
    hidden = pd.concat([X, X.assign(wave=50 * X.wave)])
    model.fit(hidden, np.append(y, -y), sample_weight=np.append(weights, 0 * weights))
    assert_allclose(model.predict(X), expected, atol=1e-6)
    shifted = clone(model).fit(pd.concat([X, X]), np.append(y, y + 4), sample_weight=np.repeat([1, 3], len(y)))
    assert np.mean(shifted.predict(X) - y) == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize("sample_rows", [500, 100_000])
def test_dask_and_long_tables_end_with_all_the_rows(sample_rows, monkeypatch):
    monkeypatch.setattr(search, "_SAMPLE_ROWS", sample_rows)
    monkeypatch.setattr(search, "_ROWS_TESTED", 500)
    X, score = table(5000)
    y = pd.Series(noisy(score))
    in_memory = rb.LinearNeuron(curves=True).fit(X, y)
    lazy = dd.from_pandas(X, npartitions=3)
    model = rb.LinearNeuron(curves=True).fit(lazy, dd.from_pandas(y, npartitions=3))
    assert_allclose(model.predict(lazy).compute(), in_memory.predict(X), atol=1e-6)
    assert error(model) < 0.008


def test_arrays_of_every_kind_agree():
    X, score = table(600)
    X = X.drop(columns="site").to_numpy().clip(min=0)
    y = expit(score) > np.random.default_rng(0).random(len(score))
    model = rb.LogisticNeuron(curves=[0, "x1"], pairs=[(0, 1)])
    expected = clone(model).fit(X, y).decision_function(X)
    for other in (csr_array(X), np.asfortranarray(X), da.from_array(X, (250, 4))):
        labels = da.from_array(y, 250) if isinstance(other, da.Array) else y
        assert_allclose(np.asarray(model.fit(other, labels).decision_function(other)), expected, atol=1e-6)
    assert list(tables_of(model)) == ["x0", "x1", "x0 by x1"]
    with pytest.raises(DataError, match="NaN"):
        model.predict([[np.nan, 0, 0, 0]])


def test_past_the_limit_the_columns_that_bend_get_the_curves(monkeypatch):
    monkeypatch.setattr(search, "MOST_CURVES", 3)
    X = np.random.default_rng(0).normal(size=(1500, 40))
    y = noisy(5 * X[:, :5].sum(axis=1) + X[:, 17] ** 2 + np.abs(X[:, 39]) + np.sin(3 * X[:, 22]))
    model = rb.LinearNeuron(curves=True, pairs=0).fit(X, y)
    assert list(tables_of(model)) == ["x17", "x22", "x39"]
    assert np.std(model.predict(X) - y) < 0.52


def test_the_diagonal_part_of_the_hessian_costs_little(fitted, monkeypatch):
    X, score = table()
    monkeypatch.setattr(fitting, "_JOINT_WEIGHTS", 30)
    assert error(rb.LinearNeuron(curves=True).fit(X, noisy(score))) < 1.3 * error(fitted)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1], [2], [3], [4]], [5, 5, 5, 5]),
        ([[1, 7], [2, 7], [3, 7], [4, 7], [5, 7], [6, 7]], [2, 4, 6, 8, 10, 12]),
        ([[3]], [2]),
        ([[0], [1]] * 10, [3, 8] * 10),
        (1e-30 * np.arange(50.0)[:, np.newaxis], 1e20 * np.arange(50.0)),
        (1.7e15 + np.arange(50.0)[:, np.newaxis] * 1e6, (np.arange(50.0) - 20) ** 2),
    ],
)
def test_exact_and_tiny_tables(X, y):
    model = rb.LinearNeuron(curves=True).fit(X, y)
    assert_allclose(model.predict(X), y, atol=0.02 * np.ptp(y) + 1e-9)


def test_a_stated_penalty_holds_for_the_straight_parts():
    X, score = table(600)
    X = (X.drop(columns="site") > 0).astype(float)  # Columns of two values have nothing to bend.
    for kind, y, penalty in ((rb.LinearNeuron, score, {"alpha": 2.0}), (rb.LogisticNeuron, score > 0, {"C": 0.01})):
        model = kind(curves=True, pairs=0, **penalty).fit(X, y)
        assert_allclose(model.scores(X), kind(**penalty).fit(X, y).scores(X), atol=0.02)


def test_folds_keep_the_names_that_settings_use():
    X, _ = table(600)
    model = rb.LinearNeuron(curves=["wave"], monotone={"straight": 1})
    assert rb.evaluate(model, X[["idle", "straight", "wave"]], X.straight + np.sin(2 * X.wave)).r2 > 0.999


def test_a_model_file_keeps_all_and_names_no_rows_value(tmp_path):
    X, score = table(500)
    settings = {"curves": ["wave", "other"], "pairs": [["wave", "site"]], "monotone": {"straight": 1}}
    model = rb.LinearNeuron(**settings).fit(X, noisy(score))
    rb.save(model, tmp_path / "model.json")
    for copy in (rb.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (copy.predict(X) == model.predict(X)).all()
        assert copy.curves_ == model.curves_
        assert copy.get_params() == model.get_params()
    assert not np.isin(X.wave, model.curves_.axes[0].knots).any()
    text = (tmp_path / "model.json").read_text()
    for whole, damaged in (
        ('"features":[0]', '"features":[70]'),
        ('"axes":[0]', '"axes":[9]'),
        ('"knots":[', '"knots":[9,'),
    ):
        assert whole in text
        (tmp_path / "damaged.json").write_text(text.replace(whole, damaged, 1))
        with pytest.raises(ModelFileError, match="curves"):
            rb.load(tmp_path / "damaged.json")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"curves": True, "units": 5}, "cannot go with units=5"),
        ({"curves": True, "l1_ratio": 1}, "cannot go with l1_ratio=1"),
        ({"curves": True, "learning_rate": 0.1}, "textbook"),
        ({"curves": ["wav"]}, "names 'wav', but the table's columns are 'wave'"),
        ({"curves": ["site"]}, "holds categories"),
        ({"curves": 0.5}, "True, False or a list"),
        ({"pairs": 3}, "needs curves=True"),
        ({"curves": True, "pairs": ["wave", "other"]}, "list of pairs"),
        ({"curves": True, "pairs": [("wave", "wave")]}, "with itself"),
        ({"monotone": {"wave": "up"}}, "1 .up. or -1"),
        ({"monotone": {"wave": 1}}, "more than two classes"),
    ],
)
def test_settings_that_cannot_be_followed_are_refused(settings, message):
    X, _ = table(60)
    with pytest.raises(SettingError, match=message):
        rb.LogisticNeuron(**settings).fit(X, np.arange(60) % 3)


def test_a_stream_is_refused_and_a_refit_drops_the_curves():
    X, score = table(200)
    model = rb.LinearNeuron(curves=True).fit(X, score)
    for curves in (True, False):
        with pytest.raises(SettingError, match="all the rows at once"):
            model.set_params(curves=curves).partial_fit(X, score)
    assert model.fit(X, score).curves_ is None


def test_columns_that_only_add_up_seldom_get_a_pair():
    n_with_pairs = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        X = random.normal(size=(1000, 6))
        y = 2 * X[:, 0] + np.sin(2 * X[:, 1]) + random.normal(0, 0.5, 1000)
        n_with_pairs += bool(pairs_of(rb.LinearNeuron(curves=True).fit(X, y)))
    assert n_with_pairs <= 3


def test_a_wide_sparse_matrix_comes_near_the_best_ridge():
    random = np.random.default_rng(0)
    X = random_array((4000, 3000), density=0.004, rng=random, format="csr")
    y = X @ random.normal(0, 2, 3000) + random.normal(size=4000)
    curved = rb.LinearNeuron(curves=True).fit(X[:2000], y[:2000])
    best = Ridge(alpha=1 / 4).fit(X[:2000], y[:2000])  # The noise's variance over the weights'.
    errors = [np.mean((model.predict(X[2000:]) - y[2000:]) ** 2) for model in (curved, best)]
    assert errors[0] < 1.3 * errors[1]


@pytest.mark.parametrize("column", ["other", 1])
def test_monotone_leaves_the_other_columns_their_guards(column):
    X, score = table()
    y = noisy(score + 3 * X.other)
    X.loc[::50, "straight"] = -999
    X.loc[1::50, "other"] = 999
    model = rb.LinearNeuron(monotone={column: 1}).fit(X, y)
    assert [name for name in model.weight_names() if "=" in name and name.endswith("999")] == ["straight=-999"]
    assert model.coef_[model.weight_names().index("straight")] == pytest.approx(1, abs=0.15)
    swept = X.loc[[2] * 5].assign(other=[0, 2, 998, 999, 1000])
    assert np.diff(model.predict(swept)).min() >= -1e-12
