"""The default penalty on raw tables: it never predicts nonsense, and an idle column does not shrink the others."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rosenblatt as rb
from rosenblatt import LinearNeuron, LogisticNeuron

pytestmark = pytest.mark.filterwarnings("error")


def named(prefix, codes):
    return np.char.add(prefix, np.asarray(codes).astype(str))


def drawn(random, logits):
    return random.logistic(size=len(logits)) < logits


def test_a_title_with_a_word_more_or_less_has_an_ordinary_price():
    random = np.random.default_rng(0)
    slots = [
        ["acme", "bolt", "crown", "delta", "eagle", "forte"],
        ["red", "blue", "green", "black", "white"],
        ["oak", "pine", "steel", "glass", "cane"],
        ["chair", "table", "shelf", "lamp", "desk", "bench"],
    ]
    picks = [random.integers(len(words), size=2000) for words in slots]
    words = [np.array(words)[pick] for words, pick in zip(slots, picks, strict=True)]
    titles = pd.DataFrame({"title": [" ".join(row) + " for sale" for row in zip(*words, strict=True)]})
    prices = 100 + 15 * picks[0] + 20 * picks[2] + 18 * picks[3] + random.normal(0, 12, 2000)
    model = LinearNeuron().fit(titles, prices)
    odd = pd.DataFrame({"title": ["acme oak chair for sale", "acme red blue oak chair for sale", "acme red oak chair"]})
    assert model.score(titles, prices) > 0.9
    assert_allclose(model.predict(odd), 100, atol=45)


@pytest.mark.parametrize("mistyped", [["nroth"], ["nroth", "nroth"], ["nroth", "esat"]])
def test_a_mistyped_row_does_not_speak_for_new_categories(mistyped):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"site": [*random.choice(["north", "east", "south", "west"], 400), *mistyped]})
    y = np.append(random.normal(115, 5, 400), [900] * len(mistyped))
    predicted = LinearNeuron().fit(table, y).predict(pd.DataFrame({"site": ["centre", "north"]}))
    assert predicted[0] == pytest.approx(y.mean())
    assert predicted[1] == pytest.approx(115, abs=2)


def order_lines(seed, first, name):
    random = np.random.default_rng(seed)
    sizes = np.where(random.random(600) < 0.4, 1, random.integers(4, 20, 600))
    size = np.repeat(sizes, sizes)
    table = pd.DataFrame({name: named("A", first + np.repeat(np.arange(600), sizes))})
    table["quantity"] = random.uniform(1, 10, len(table))
    return table, 10 * table.quantity + 60 * (size == 1) + random.normal(0, 5, len(table))


@pytest.mark.usefixtures("recwarn")  # It is true that the new orders are unlike training's.
@pytest.mark.parametrize("name", ["order_id", "invoice"])
def test_a_new_order_is_not_taken_for_an_order_of_one_line(name):
    X, y = order_lines(0, 1000, name)
    new_X, new_y = order_lines(1, 5000, name)
    model = LinearNeuron().fit(X, y)
    assert f"{name}=(rare)" in model.weight_names()
    without = LinearNeuron().fit(X[["quantity"]], y).score(new_X[["quantity"]], new_y)
    assert model.score(new_X, new_y) > without - 0.005


@pytest.mark.parametrize(("n_rare", "expected"), [(29, 29 * 50 / 1029), (30, 50)])
def test_many_values_that_came_once_stand_for_new_ones(n_rare, expected):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"domain": [*named("old", random.integers(5, size=1000)), *named("once", range(n_rare))]})
    y = np.repeat([0, 50], [1000, n_rare]) + random.standard_normal(len(table))
    assert LinearNeuron().fit(table, y).predict(pd.DataFrame({"domain": ["new"]})) == pytest.approx(expected, abs=0.7)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("sigma", [1.5, 2, 2.5])
def test_a_long_tailed_amount_is_no_worse_than_a_C_of_one(form, sigma):
    losses = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        X = random.lognormal(3, sigma, (12_000, 1))
        y = drawn(random, 0.5 * (np.log(X[:, 0]) - 3) - 2.7)
        models = [LogisticNeuron(C=C).fit(form(X[:3000]), y[:3000]) for C in ("auto", 1)]
        losses.append([log_loss(y[3000:], model.predict_proba(form(X[3000:]))) for model in models])
    default, plain = np.mean(losses, axis=0)
    assert default < 1.01 * plain


def test_an_idle_postcode_does_not_shrink_a_drugs_odds_ratio():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"drug": random.choice(["yes", "no"], 2000, p=[0.4, 0.6])})
    table["postcode"] = named("P", random.integers(200, size=2000))
    y = drawn(random, np.log(4.3) * (table.drug == "yes").to_numpy() - 1)
    alone = rb.effects(LogisticNeuron(C=None).fit(table[["drug"]], y)).ratio.max()
    effects = rb.effects(LogisticNeuron().fit(table, y))
    assert effects[effects.term == "drug"].ratio.max() == pytest.approx(alone, rel=0.04)
    assert effects[effects.term == "postcode"].effect.std() < 0.1


def raw_table(seed, n_rows, n_classes):
    """Numbers of any size, some with gaps, and categories that matter more or less. A third of the rows train."""
    random = np.random.default_rng(seed)
    n_rows *= 3
    n_scores = max(n_classes, 1)
    table = pd.DataFrame()
    scores = np.zeros((n_rows, n_scores))
    for place in range(random.integers(1, 6)):
        values = random.standard_normal(n_rows)
        scores += np.outer(values, random.standard_normal(n_scores)) * random.choice([0, 0.3, 1])
        values = np.exp(values) if random.random() < 0.3 else values
        values[random.random(n_rows) < random.choice([0, 0.1])] = np.nan
        table[f"number{place}"] = values * 10.0 ** random.integers(-3, 6)
    for place in range(random.integers(1, 4)):
        n_levels = random.choice([2, 5, 40])
        codes = random.choice(n_levels, n_rows, p=random.dirichlet(np.full(n_levels, 2)))
        scores += random.standard_normal((n_levels, n_scores))[codes] * random.choice([0, 0.3, 1])
        table[f"kind{place}"] = named("v", codes)
    if n_classes:
        return table, (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return table, 1000 + 50 * (scores[:, 0] + random.choice([0.1, 1]) * random.standard_normal(n_rows))


def plain_pipeline(table, last):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore")
    columns = [(numbers, list(table.filter(like="number"))), (categories, list(table.filter(like="kind")))]
    return make_pipeline(make_column_transformer(*columns), last)


@pytest.mark.parametrize("seed", range(18))
def test_on_random_raw_tables_odd_cells_stay_sane_and_a_plain_pipeline_is_no_better(seed):
    n_classes = (0, 2, 4)[seed % 3]
    n_rows = (150, 1000)[seed % 2]
    X, y = raw_table(seed, n_rows, n_classes)
    model = (LogisticNeuron if n_classes else LinearNeuron)().fit(X[:n_rows], y[:n_rows])
    peer = plain_pipeline(X, LogisticRegression(max_iter=1000) if n_classes else Ridge()).fit(X[:n_rows], y[:n_rows])
    if n_classes:
        ours, theirs = (log_loss(y[n_rows:], each.predict_proba(X[n_rows:])) for each in (model, peer))
    else:
        ours, theirs = (mean_squared_error(y[n_rows:], each.predict(X[n_rows:])) for each in (model, peer))
    assert ours < 1.08 * theirs

    odd_rows = []
    for name in X:
        cells = [np.nan, 1e15, -1e15] if name.startswith("number") else [None, "never seen"]
        odd_rows += [X.iloc[0].to_dict() | {name: cell} for cell in cells]
    usual = model.scores(X[:n_rows])
    odd = model.scores(pd.DataFrame(odd_rows))
    assert np.abs(odd - usual.mean(axis=0)).max() <= 1.5 * np.ptp(usual, axis=0).max()


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_dask_and_whole_weights_give_the_model_of_the_same_rows_in_memory(n_classes):
    X, y = raw_table(1, 200, n_classes)
    X = X.fillna(0)
    model = LogisticNeuron() if n_classes else LinearNeuron()
    expected = model.clone().fit(X, y).scores(X)
    lazy = dd.from_pandas(X.assign(y=y), npartitions=3)
    assert_allclose(model.fit(lazy[list(X)], lazy.y).scores(X), expected, atol=1e-3 * expected.std())
    counts = 1 + np.arange(len(y)) % 3
    repeated = model.clone().fit(X.loc[X.index.repeat(counts)], y.repeat(counts)).scores(X)
    assert np.std(model.fit(X, y, sample_weight=counts).scores(X) - repeated) < 0.02 * repeated.std()


@pytest.mark.parametrize("n_classes", [0, 2])
def test_the_unit_of_fractional_weights_does_not_matter(n_classes):
    X, y = raw_table(2, 100, n_classes)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    model = LogisticNeuron() if n_classes else LinearNeuron()
    small, large = (model.fit(X, y, sample_weight=weights * unit).scores(X) for unit in (1e-4, 1e4))
    assert_allclose(small, large, atol=1e-5 * small.std())


def test_groups_keep_the_default_from_learning_near_copies_by_heart():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 10)
    X = random.standard_normal((40, 50))[groups] + random.normal(0, 0.01, (400, 50))
    new = random.standard_normal((200, 50))
    assert LogisticNeuron().fit(X, groups % 2).predict_proba(new)[:, 0].std() > 0.3
    default, by_folds = (LogisticNeuron(C=C).fit(X, groups % 2, groups=groups) for C in ("auto", "cv"))
    assert default.C_ < 0.01
    assert_allclose(default.predict_proba(new), by_folds.predict_proba(new), atol=0.01)


@pytest.mark.parametrize(("n_slips", "n_left_out"), [(0, 0), (5, 5), (6, 0)])
def test_a_few_slips_in_an_array_are_left_out_and_counted(n_slips, n_left_out):
    random = np.random.default_rng(0)
    X = random.standard_normal((1000, 2))
    y = drawn(random, 2 * X[:, 0])
    X[:n_slips, 0] = 999_999 + np.arange(n_slips)  # One value that repeats would be a marker.
    assert LogisticNeuron().fit(X, y).n_left_out_ == n_left_out


def test_train_says_that_it_left_out_a_slip():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"dose": random.standard_normal(300)})
    table["ill"] = drawn(random, 2 * table.dose.to_numpy())
    table.loc[0, "dose"] = 999_999
    assert "left out 1 row with a number" in " ".join(str(rb.train(table, "ill", model="logistic")).split())


def test_the_typical_strength_of_a_single_term_gives_the_same_model_again():
    random = np.random.default_rng(0)
    codes = random.integers(30, size=300)
    table = pd.DataFrame({"site": named("v", codes)})
    y = random.standard_normal(30)[codes] + 2 * random.standard_normal(300)
    model = LinearNeuron().fit(table, y)
    assert_allclose(LinearNeuron(alpha=model.alpha_).fit(table, y).predict(table), model.predict(table), atol=1e-8)
    model = LogisticNeuron().fit(table, y > 0)
    assert_allclose(LogisticNeuron(C=model.C_).fit(table, y > 0).scores(table), model.scores(table), atol=5e-3)


@pytest.mark.parametrize("n_rows", [2, 3, 6])
def test_hardly_any_rows_or_no_noise(n_rows):
    table = pd.DataFrame({"site": named("v", np.arange(n_rows) // 2), "x": np.arange(n_rows) ** 2.0})
    assert_allclose(LinearNeuron().fit(table, np.full(n_rows, 3.0)).predict(table), 3)
    assert np.isfinite(LogisticNeuron().fit(table, np.arange(n_rows) % 2).parameters()).all()
    table = pd.concat([table] * 3)
    assert_allclose(LinearNeuron().fit(table, 2 * table.x + 1).predict(table), 2 * table.x + 1, atol=1e-6)


def test_a_category_of_very_many_levels_gets_the_exact_minimum_in_memory_and_on_dask():
    random = np.random.default_rng(0)
    codes = random.integers(1100, size=9000)
    table = pd.DataFrame({"x": 1e6 + random.standard_normal(9000), "shop": named("v", codes)})
    y = table.x + random.standard_normal(1100)[codes] + random.standard_normal(9000)
    model = LinearNeuron(features=rb.Features(categorical=["shop"])).fit(table, y)
    # At the minimum, each level's weight is its rows' summed error over one strength, but for a shift of them all.
    summed_errors = (model.encode(table).T @ (y - model.predict(table)))[1:-1]
    assert np.corrcoef(summed_errors, model.coef_[1:-1])[0, 1] > 1 - 1e-9
    lazy = dd.from_pandas(table.assign(y=y), npartitions=3)
    assert_allclose(
        model.clone().fit(lazy[list(table)], lazy.y).predict(table), model.predict(table), atol=1e-5, rtol=0
    )


def fold_scores(X, y, *, head_start):
    """The scores of every fifth row, by a fit to the others."""
    whole = LogisticNeuron().fit(X, y)
    clone = (whole.with_head_start() if head_start else whole).clone_for_fold()
    return clone.fit(X, y, sample_weight=np.arange(len(y)) % 5 > 0).scores(X)[::5]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_fold_with_a_head_start_ends_where_one_from_zero_does(n_classes):
    X, y = raw_table(4, 1500, n_classes)
    X.loc[:1, "kind0"] = "in one training row"
    warm, cold = (fold_scores(X, y, head_start=head_start) for head_start in (True, False))
    assert 0 < np.std(warm - cold) < 0.005


@pytest.mark.parametrize(("n_rows", "width", "is_taken"), [(250, 20, True), (200, 20, False), (60, 100, False)])
def test_a_head_start_does_not_flatter_random_labels(n_rows, width, is_taken):
    gains = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        X = random.standard_normal((n_rows, width))
        y = random.choice([-1, 1], n_rows)
        warm, cold = (fold_scores(X, y, head_start=head_start)[:, 0] for head_start in (True, False))
        gains.append(np.mean(np.logaddexp(0, -y[::5] * cold) - np.logaddexp(0, -y[::5] * warm)))
    assert any(gains) == is_taken
    assert np.mean(gains) < 3e-4
