"""Markers, extreme cells and gaps, in training, in prediction and in every copy of a model."""

import dask.dataframe as dd
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, r2_score

import rosenblatt as rb
from rosenblatt.preprocessing.filling import regressions
from rosenblatt.preprocessing.learning import learn_and_transform


def orders(n_rows=1000, seed=0):
    random = np.random.default_rng(seed)
    net = random.uniform(20, 200, n_rows).round(2)
    X = pd.DataFrame({"net": net, "gross": (1.19 * net).round(2), "weight": random.normal(50, 10, n_rows)})
    X["shop"] = random.choice(["north", "east"], n_rows)
    return X, 0.2 * net + X["weight"].to_numpy() + 5 * (X["shop"] == "east").to_numpy() + random.normal(0, 3, n_rows)


def untidy_orders():
    X, y = orders()
    X.loc[:49, "gross"] = -999
    X.loc[40:79, "net"] = np.nan
    X.loc[100, "weight"] = 1e6
    return X, y


def onnx_predictions(model, inputs):
    return onnxruntime.InferenceSession(rb.to_onnx(model).SerializeToString()).run(None, inputs)[0]


@pytest.mark.parametrize("share", [0.05, 0.2, 0.4])
def test_a_marker_is_as_good_as_an_empty_cell(share):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(50, 10, 3000), "b": random.normal(size=3000)})
    y = (X["a"] - 50) / 5 + X["b"] + random.logistic(size=3000) > 0
    unknown = random.random(3000) < share
    losses = []
    for filling in (np.nan, -999):
        table = X.assign(a=X["a"].mask(unknown, filling))
        model = rb.LogisticNeuron().fit(table[:1500], y[:1500])
        losses.append(log_loss(y[1500:], model.predict_proba(table[1500:])))
    assert losses[1] == pytest.approx(losses[0], rel=1e-6)
    assert model.weight_names() == ["a", "a=-999", "b"]
    assert "Took -999 in 'a' to mean a missing value" in model.encoding_.notes[0]


@pytest.mark.parametrize("marker", ["9999-12-31", "1900-01-01", "1970-01-01"])
def test_a_marker_among_dates_leaves_the_trend(marker):
    random = np.random.default_rng(0)
    days = random.integers(1000, size=2000)
    X = pd.DataFrame({"when": (np.datetime64("2020-01-01") + days).astype(str)})
    X.loc[random.random(2000) < 0.015, "when"] = marker
    y = days + random.normal(0, 50, 2000)
    model = rb.LinearNeuron().fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > 0.94
    assert model.weight_names()[-1] == f"when={marker}"
    assert any(f"Took {marker} in 'when'" in note for note in model.encoding_.notes)


@pytest.mark.parametrize("column", ["net", "weight"])
@pytest.mark.parametrize("cell", [-1e12, -999, 5000, 1e30])
def test_an_extreme_cell_gets_a_prediction_of_a_sane_size(column, cell):
    X, y = orders()
    predictions = rb.LinearNeuron().fit(X, y).predict(X.assign(**{column: cell}))
    assert np.abs(predictions - y.mean()).max() < np.ptp(y)


def test_a_line_goes_on_for_four_times_its_range():
    X = pd.DataFrame({"x": np.linspace(0, 10, 100), "shop": ["north", "east"] * 50})
    later = pd.DataFrame({"x": [-41, -39, 49, 51], "shop": "east"})
    assert_allclose(rb.Features().fit(X).transform(later)[:, 0], [0, -39, 49, 10])


def test_a_slip_in_training_is_marked_noted_and_harmless():
    X, y = orders()
    slipped = X.assign(weight=X["weight"].mask(X.index == 7, 999_999))
    stage = rb.Features()
    assert_array_equal(stage.fit_transform(slipped), stage.transform(slipped))
    model = rb.LinearNeuron().fit(slipped, y)
    assert_allclose(model.predict(X), rb.LinearNeuron().fit(X, y).predict(X), atol=0.5)
    assert "weight=(extreme)" in model.weight_names()
    assert "'weight' has extreme cells" in model.encoding_.notes[0]


def test_the_edges_are_nobodys_own_values():
    X, y = orders()
    edges = rb.LinearNeuron().fit(X, y).encoding_.by_column["weight"].screen.edges
    assert (edges.low, edges.high) == (np.floor(X["weight"].min()), np.ceil(X["weight"].max()))


@pytest.mark.parametrize(
    "model",
    [rb.LinearNeuron(alpha=0), rb.LinearNeuron(alpha="cv"), rb.LogisticNeuron(C=1), rb.Perceptron.textbook()],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:Training reached max_iter")
def test_a_stated_method_takes_the_cells_as_given(model):
    X, y = untidy_orders()
    features = model.fit(X, y > y.mean()).encode(X)
    assert_allclose(features[:, [0, 2, 3]], X.drop(columns="shop").fillna({"net": X["net"].mean()}))


def test_least_squares_on_plain_numbers_follows_every_cell():
    X, y = orders()
    X = X[["net", "weight"]].assign(weight=X["weight"].mask(X.index == 7, 5000))
    design = np.column_stack([X, np.ones(len(X))])
    later = pd.DataFrame({"net": [1e6], "weight": [1e6]})
    assert_allclose(rb.LinearNeuron().fit(X, y).predict(later), [1e6, 1e6, 1] @ np.linalg.lstsq(design, y)[0])


@pytest.mark.parametrize("columns", [["net", "gross", "weight"], ["net", "gross", "weight", "shop"]])
@pytest.mark.parametrize("had_gaps", [False, True])
def test_a_gap_is_filled_from_the_other_columns(columns, had_gaps):
    X, y = orders()
    X = X[columns]
    model = rb.LinearNeuron().fit(X.assign(gross=X["gross"].mask(had_gaps & (X.index < 300))), y)
    holed = X.assign(gross=np.nan)
    assert_allclose(model.encode(holed)[:, 1], X["gross"], atol=0.02)
    assert r2_score(y, model.predict(holed)) == pytest.approx(model.score(X, y), abs=0.002)
    assert ("Estimated the missing values of 'gross' from 'net'." in model.encoding_.notes) == had_gaps


@pytest.mark.parametrize("column", ["total", "net", "tax", "part 3"])
def test_a_gap_in_a_rounded_sum_is_filled_from_all_its_parts(column):
    """Least squares gives such columns huge weights that cancel, so a rough filling would wreck the prediction."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({f"part {k}": random.uniform(0, 10, 500) for k in range(4)})
    X["net"] = random.uniform(20, 200, 500)
    X["tax"] = 0.19 * X["net"] + random.normal(0, 0.5, 500)
    X = X.assign(total=X.sum(axis=1)).round(2)
    y = X["total"] + random.normal(0, 20, 500)
    model = rb.LinearNeuron().fit(X, y)
    assert model.score(X.assign(**{column: np.nan}), y) == pytest.approx(model.score(X, y), abs=0.01)


def test_estimates_do_not_blur_the_rows_that_spend_nothing():
    random = np.random.default_rng(0)
    has_card = random.random(2000) < 0.75
    X = pd.DataFrame({"income": random.lognormal(1, 0.4, 2000), "share": has_card * random.exponential(0.1, 2000)})
    X["spent"] = X["income"] * X["share"] * random.lognormal(0, 0.3, 2000)
    X = X.mask(random.random(X.shape) < 0.1)
    by_means = X.fillna(X[:1000].mean()).join(X.isna().add_suffix(" is empty"))
    models = [rb.LogisticNeuron().fit(table[:1000], has_card[:1000]) for table in (X, by_means)]
    ours = log_loss(has_card[1000:], models[0].predict_proba(X[1000:]))
    assert ours < 1.2 * log_loss(has_card[1000:], models[1].predict_proba(by_means[1000:]))


def test_scoring_and_predicting_name_the_extreme_cells(cli):
    X, y = orders()
    model = rb.train(X.assign(price=y), target="price", model="linear", folds=0).model
    X.loc[:2, "weight"] = 1e6
    assert rb.score(model, X.assign(price=y)).notes[-1].endswith("nearer end of those: 3 in 'weight'.")
    rb.save(model, "m.json")
    X.to_csv("later.csv", index=False)
    assert "3 in 'weight'." in " ".join("".join(cli("predict", "m.json", "later.csv")[-2:]).split())


def test_the_regressions_are_least_squares_with_means_in_the_other_gaps():
    random = np.random.default_rng(0)
    sample = random.normal(size=(400, 300))
    sample[:, 200] = 3 + sample[:, 150] - 2 * sample[:, 250] + random.normal(0, 0.3, 400)
    sample[random.random(sample.shape) < 0.1] = np.nan
    found = regressions(sample)
    rows = np.where(np.isnan(sample), np.nanmean(sample, axis=0), sample)[~np.isnan(sample[:, 200])]
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(rows)), rows[:, [250, 150]]]), rows[:, 200])[0]
    assert found.keys() == {150, 200, 250}
    assert found[200].sources == [250, 150]
    assert_allclose([found[200].intercept, *found[200].slopes], expected)


def test_the_model_file_onnx_and_one_row_agree(tmp_path):
    X, y = untidy_orders()
    model = rb.LinearNeuron().fit(X, y)
    X.loc[200:209, "gross"] = np.nan
    X.loc[205:214, "net"] = -1e9
    expected = model.predict(X)
    rb.save(model, tmp_path / "m.json")
    assert_array_equal(rb.load(tmp_path / "m.json").predict(X), expected)
    assert_allclose(onnx_predictions(model, {name: X[name].to_numpy() for name in X}), expected)
    perceptron = rb.Perceptron().fit(untidy_orders()[0], y > y.mean())
    assert [perceptron.predict_one(row) for row in X[:220].to_dict("records")] == perceptron.predict(X[:220]).tolist()


def test_onnx_and_one_row_fill_a_gap_among_plain_numbers():
    X, y = orders()
    X = X.drop(columns="shop")
    holed = X[:100].mask(np.random.default_rng(0).random((100, 3)) < 0.3)
    model = rb.LinearNeuron().fit(X, y)
    assert_allclose(onnx_predictions(model, {"X": holed.to_numpy()}), model.predict(holed))
    perceptron = rb.Perceptron().fit(X, y > y.mean())
    assert [perceptron.predict_one(row) for row in holed.to_dict("records")] == perceptron.predict(holed).tolist()


def test_a_fold_estimates_gaps_that_only_its_held_out_rows_have():
    X, _ = orders()
    X.loc[900:, "gross"] = np.nan
    choices = rb.LinearNeuron().choices()
    in_fold, in_fit = (learn_and_transform(X, choices, X.index < 800, fold=fold).features for fold in (True, False))
    assert_allclose(in_fold, in_fit)
    assert_allclose(in_fold[:, 1], 1.19 * X["net"], atol=0.02)


def test_a_dask_frame_gets_the_same_guards():
    X, _ = untidy_orders()
    parts = dd.from_pandas(X, npartitions=3)
    assert_allclose(rb.Features().fit(parts).transform(X), rb.Features().fit_transform(X))


def test_a_stream_that_drifts_moves_the_edges():
    X, y = orders()
    model = rb.LinearNeuron().fit(X, y)
    drifted = X.assign(weight=X["weight"] + 1000)
    assert model.partial_fit(drifted, y + 1000).score(drifted, y + 1000) > 0.9


def test_a_column_that_turns_into_codes_fills_no_more_gaps():
    X = pd.DataFrame({"zone": np.arange(100) % 50, "fee": np.arange(100) % 50 * 1.5})
    model = rb.LinearNeuron().fit(X, X["fee"])
    later = pd.DataFrame({"zone": ["AB12", "AB12", "7"], "fee": [None, 3.0, 4.5]})
    assert np.isfinite(model.partial_fit(later, [1, 3, 4.5]).predict(later)).all()
