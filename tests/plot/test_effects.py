"""The picture of effects, and their place in the summary and the report."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import rosenblatt as rb
from rosenblatt.core.errors import SettingError
from tests.inspection.test_effects import COLUMNS, patients


def axes():
    return Figure(layout="constrained").add_subplot()


def labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_the_bars_are_the_intervals_for_a_round_step():
    table = patients()
    model = rb.LogisticNeuron().fit(table[COLUMNS], table.ill)
    ax = rb.plot.effects(model, level=0.8, ax=axes())
    assert labels(ax) == ["age, per 10", "dose, per 1", "site=east", "site=north", "site=west"]
    bars = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert_allclose(bars, rb.effects(model, 0.8)[["low", "high"]] * np.c_[[10, 1, 1, 1, 1]])
    assert "80% intervals" in rb.plot.caption(ax)
    assert labels(rb.plot.effects(model, "dose", ax=axes())) == ["dose, per 1"]
    assert rb.plot.effects(model).get_title() == "Effects"
    plt.close()
    with pytest.raises(SettingError, match="no term 'height'"):
        rb.plot.effects(model, "height")


def test_names_stay_text_and_classes_get_a_legend():
    table = patients()
    model = rb.Perceptron().fit(table[["age", "dose"]].to_numpy(), table.grade)
    ax = rb.plot.effects(model, ax=axes(), feature_names=[r"$\a$", "b"], class_names={0: "mild", 2: "_grave"})
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["1", "_grave"]
    assert ax.get_xlabel() == "effect on the score against mild"
    assert "No intervals" in rb.plot.caption(ax)


def test_of_many_levels_the_strongest_come_with_their_reference():
    table = patients(3000)
    table["site"] = [f"s{code}" for code in np.maximum(np.arange(len(table)) % 70, 9)]
    model = rb.LinearNeuron(alpha=0).fit(table[["site"]], table.days + 9 * (table.site == "s33"))
    shown = labels(rb.plot.effects(model, ax=axes()))
    assert len(shown) <= 25
    assert {"site=s9", "site=s33"} <= set(shown)


def test_train_shows_effects_that_allow_for_its_groups(tmp_path):
    table = patients()
    run = rb.train(table[[*COLUMNS, "ward", "ill"]], "ill", model="logistic", group="ward", report=tmp_path / "r.html")
    expected = rb.effects(rb.LogisticNeuron().fit(table[COLUMNS], table.ill, groups=table.ward))
    shown = run.tables()[-1]
    assert shown.title == "Effects on the log-odds of 1"
    assert shown.columns == ["term", "effect", "95% low", "95% high", "odds ratio", "per std dev"]
    assert shown.rows[3] == ["site=north (reference)", "0", "", "", "1", ""]
    assert_allclose([float(cell) for cell in shown.rows[2][1:5]], expected.iloc[2, 2:].tolist(), rtol=1e-3)
    assert shown.note == "The intervals allow for 12 groups."
    assert "Bars are 95% intervals" in (tmp_path / "r.html").read_text()


def test_a_line_of_plain_numbers_shows_its_bias():
    table = patients()
    run = rb.train(table[["age", "days"]], "days", model="linear", folds=0)
    assert run.tables()[-1].rows[-1][:2] == ["(bias)", f"{run.model.intercept_:.4g}"]
