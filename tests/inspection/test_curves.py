"""Curves and pairs in effects, explanations, pictures and the report."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import sparse

import rosenblatt as rb


def made_up(n_rows=1500):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"age": rng.uniform(0, 6, n_rows), "dose": rng.normal(size=n_rows), "site": rng.choice(["a", "b"], n_rows)}
    )
    return table, np.sin(table.age) + table.dose * (table.site == "b") + 0.3 * rng.normal(size=n_rows)


@pytest.fixture(scope="module")
def model():
    return rb.LinearNeuron(curves=True, pairs=[("dose", "site")]).fit(*made_up())


def test_a_curve_is_the_models_own_and_its_band_holds_the_truth(model):
    table, _ = made_up()
    curve = rb.effects(model).query("term == 'age'")
    knots = curve.value.to_numpy(float)
    scores = model.predict(pd.DataFrame({"age": knots, "dose": 0.0, "site": "a"}))
    assert_allclose(curve.effect - curve.effect.iloc[0], scores - scores[0], atol=1e-9)
    truth = np.sin(knots) - np.sin(table.age).mean()
    assert ((curve.low < truth) & (truth < curve.high)).mean() > 0.8
    assert (curve.high - curve.low).median() < 0.2


def test_a_pair_has_a_row_for_each_two_knots(model, tmp_path):
    pair = rb.effects(model).query("term == 'dose by site'")
    rows = pd.DataFrame(pair.value.tolist(), columns=["dose", "site"]).assign(age=1.0)
    assert_allclose(pair.effect, rb.explain(model, rows)["dose by site"], atol=1e-9)
    rb.save(model, tmp_path / "model.json")
    pd.testing.assert_frame_equal(rb.effects(rb.load(tmp_path / "model.json")), rb.effects(model))


def test_each_column_and_pair_has_its_exact_share(model):
    table, _ = made_up()
    shares = rb.explain(model, table)
    assert list(shares) == ["age", "dose", "site", "dose by site", "bias"]
    assert_allclose(shares.sum(axis=1), model.predict(table), atol=1e-9)
    assert_allclose(shares.mean()[:-1], 0, atol=1e-6)
    curve = rb.effects(model).query("term == 'age'")
    assert_allclose(shares.age, np.interp(table.age, curve.value.to_numpy(float), curve.effect), atol=1e-9)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_three_classes_of_an_array(form):
    table, y = made_up()
    X = form(table[["age", "dose"]].to_numpy())
    model = rb.LogisticNeuron(curves=True, pairs=[(0, 1)]).fit(X, np.digitize(y, [-0.5, 0.5]))
    assert_allclose(rb.explain(model, X, label=2).sum(axis=1), model.decision_function(X)[:, 2], atol=1e-9)
    frame = rb.effects(model)
    assert not frame[frame["class"] == 0].effect.any()
    ax = rb.plot.effects(model, ax=Figure().add_subplot(), feature_names=["age", "dose"])
    assert ax.get_xlabel() == "age"


def test_a_dates_curve_has_dates_and_includes_the_trend():
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200)})
    y = np.maximum(np.arange(200), 100) / 10
    model = rb.LinearNeuron(curves=True).fit(days, y + 0.1 * np.random.default_rng(0).normal(size=200))
    frame = rb.effects(model)
    curve = frame[[not isinstance(value, str) for value in frame.value]]
    assert abs(curve.value.iloc[0] - pd.Timestamp("2024-01-01")) < pd.Timedelta(days=1)  # Knots are rounded.
    assert curve.effect.iloc[-1] - curve.effect.iloc[0] == pytest.approx(9.9, abs=0.3)


def test_the_picture_and_the_report_show_curves_and_pairs(model, tmp_path):
    ax = rb.plot.effects(model, "age", ax=Figure().add_subplot())
    assert_allclose(ax.lines[-1].get_ydata(), rb.effects(model).query("term == 'age'").effect)
    whole = rb.plot.effects(model, ax=Figure().add_subplot())
    assert {"age", "dose"} < {each.get_xlabel() for each in whole.figure.axes}
    table, y = made_up(400)
    run = rb.train(table.assign(y=y), "y", model=model, folds=0, report=tmp_path / "report.html")
    shapes = next(each for each in run.tables() if each.title == "Curves and pairs")
    age = next(row for row in shapes.rows if row[0] == "age")
    assert [float(cell) for cell in age[1:]] == pytest.approx([-1, 4.71, 1, 1.57], abs=0.4)
    for words in ("Grey bars show where the rows lie", "A map is what two columns add together"):
        assert words in rb.plot.caption(whole)
        assert words in (tmp_path / "report.html").read_text()
