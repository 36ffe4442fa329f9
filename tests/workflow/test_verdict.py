"""The summary is true of the table: its judge, its class, its model and its order."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, f1_score, log_loss

import rosenblatt as rb
from rosenblatt.workflow.targets import is_quantity


def payments(seed=0, n=4000, slope=2.0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(n, 2)), columns=["a", "b"])
    return table.assign(y=np.where(random.random(n) < expit(slope * table["a"] - 2.5 - slope), "fraud", "ok"))


def test_a_rare_events_probabilities_are_judged_by_log_loss():
    table = payments(slope=1.0)
    run = rb.train(table, "y", model="logistic")
    assert run.scores.accuracy < run.scores.baseline.accuracy + 0.002
    assert run.scores.beats_baseline
    assert run.verdict[0].startswith("Held-out log loss")
    shares = np.full(len(table), (table["y"] == "ok").mean())
    assert run.scores.baseline.log_loss == pytest.approx(log_loss(table["y"], shares))
    assert "class_weight" not in repr(run)
    assert not rb.train(table.drop(columns="a"), "y", model="logistic").scores.beats_baseline


@pytest.mark.parametrize(("positive", "expected"), [(None, "fraud"), ("ok", "ok"), ("FRAUD", "fraud")])
def test_the_measures_are_for_the_positive_class(positive, expected):
    test = payments(1)
    run = rb.train(payments(), "y", model="logistic", positive=positive, test=test)
    probability = run.model.predict_proba(test)[:, ["fraud", "ok"].index(expected)]
    for scores in (run.test, rb.score(run.model, test).scores):
        assert scores.positive == expected
        assert scores.average_precision == pytest.approx(average_precision_score(test["y"] == expected, probability))
    observed, predicted = calibration_curve(test["y"] == expected, probability, n_bins=10, strategy="quantile")
    drawn = rb.plot.calibration(run.test).lines[0].get_xydata()
    np.testing.assert_allclose(drawn, np.column_stack([predicted, observed]))
    assert expected in rb.plot.precision_recall(run.test).get_xlabel()


@pytest.mark.parametrize("limit", [[], ["--memory-limit", 0.001]])
def test_a_threshold_follows_the_named_class(cli, limit):
    (table := payments()).to_csv("a.csv", index=False)
    options = ["--model", "logistic", "--threshold", 0.2, "--positive", "fraud", "--out", "m.json", *limit]
    result = cli.json("train", "a.csv", "--target", "y", *options)
    model = rb.load("m.json")
    flagged = model.predict_proba(table)[:, 0] > 0.2
    np.testing.assert_array_equal(model.predict(table) == "fraud", flagged)
    assert result["held_out"]["f1"][0] == pytest.approx(f1_score(table["y"] == "fraud", flagged), abs=0.08)
    assert "The threshold is 0.2, as asked: a higher probability of 'fraud'" in result["verdict"]


def test_evaluate_takes_the_positive_class():
    X = payments()
    y = X.pop("y")
    named = rb.evaluate(rb.LogisticNeuron(threshold=0.2), X, y, positive="fraud")
    np.testing.assert_array_equal(named.confusion, rb.evaluate(rb.LogisticNeuron(threshold=0.8), X, y).confusion)
    with pytest.raises(ValueError, match="'theft', but the labels are 'fraud' and 'ok'"):
        rb.evaluate(rb.LogisticNeuron(), X, y, positive="theft")
    with pytest.raises(ValueError, match="the target is a quantity"):
        rb.evaluate(rb.LinearNeuron(), X, X["a"], positive=1)


def test_class_weights_are_said_to_spoil_the_probabilities():
    table = payments()
    run = rb.train(table, "y", model="logistic", class_weight="balanced")
    assert "no longer calibrated" in run.verdict[1]
    assert f"has {(table['y'] == 'fraud').mean():.1%} of the rows" in run.verdict[1]
    assert any("two standard errors each way" in picture.caption for picture in run.pictures())
    even = table.assign(y=table["a"] + np.random.default_rng(1).normal(size=len(table)) > 0)
    assert not rb.train(even, "y", model="logistic", class_weight="balanced").doubts


TARGETS = {
    "ages": (lambda random: random.integers(18, 93, 3000), "linear"),
    "sorted ages": (lambda random: np.sort(random.integers(18, 93, 3000)), "linear"),
    "counts": (lambda random: random.poisson(2, 3000), "linear"),
    "fractions": (lambda random: random.normal(size=3000), "linear"),
    "half stars": (lambda random: random.integers(1, 11, 3000) / 2, "linear"),
    "prices": (lambda random: [f"${price:,}" for price in random.integers(500, 5000, 3000)], "linear"),
    "digits": (lambda random: random.integers(0, 10, 3000), "perceptron"),
    "codes": (lambda random: [f"{code:03}" for code in random.integers(0, 30, 3000)], "perceptron"),
    "names": (lambda random: [f"site {code}" for code in random.integers(0, 30, 3000)], "perceptron"),
}


@pytest.mark.parametrize("name", TARGETS)
def test_the_target_chooses_the_model(cli, name):
    make, kind = TARGETS[name]
    table = payments(n=3000).assign(y=make(np.random.default_rng(0)))
    table.to_csv("a.csv", index=False)
    result = cli.json("train", "a.csv", "--target", "y", "--folds", 0)
    assert result["model"] == rb.train(table, "y", folds=0).model.kind == kind
    assert f"so the model is {kind}" in result["verdict"]


def test_a_quantity_that_the_first_rows_hide(cli):
    table = payments(n=3000)
    table[:1500].assign(y=np.arange(1500) % 2).to_csv("a.csv", index=False)
    table[1500:].assign(y=np.arange(1500) % 40).to_csv("b.csv", index=False)
    table[1500:].assign(y=np.arange(1500) / 7).to_csv("c.csv", index=False)
    for later in ("b.csv", "c.csv"):
        assert cli.json("train", "a.csv", later, "--target", "y", "--folds", 0)["model"] == "linear"


def test_settings_and_declared_categories_overrule_the_numbers():
    table = payments(n=600).assign(y=np.arange(600) % 30)
    assert rb.train(table.astype({"y": "category"}), "y", folds=0).model.kind == "perceptron"
    assert rb.train(table, "y", folds=0, class_weight="balanced").model.kind == "perceptron"
    assert rb.train(table.assign(y=table["y"] % 2), "y", folds=0, loss="poisson").model.kind == "linear"
    assert rb.train(table.assign(y=table["y"] % 2), "y", folds=0, curves=True).model.kind == "logistic"
    assert rb.train(table, "y", folds=0, curves=True).model.kind == "linear"
    assert [is_quantity(np.arange(1000.0) % count) for count in (20, 21)] == [False, True]


def test_the_summary_has_a_line_a_finding_and_a_brief_ending(cli):
    table = payments(n=400, slope=3.0)
    table.to_csv("a.csv", index=False)
    lines = cli("train", "a.csv", "--target", "y").out.split("\n\n")[0].splitlines()
    assert "eld-out accuracy" in lines[0]
    assert sum("epoch" in line for line in lines) == 1
    assert not any("separable" in line for line in lines)
    assert "not separable" in cli("train", "a.csv", "--target", "y", "--textbook").out


def test_the_help_puts_everyday_options_first(cli):
    text = cli("train", "--help").out
    marks = [
        "  --target",
        "  --out",
        "  --folds",
        "for --model linear:",
        "  --alpha",
        "for --model kernel:",
        "  --degree",
    ]
    assert sorted(marks, key=text.index) == marks


@pytest.mark.parametrize(
    ("values", "expected"),
    [(range(18, 29), True), (range(18, 28), False), (range(1, 13), False), (range(110, 230, 10), False)],
)
def test_a_narrow_span_of_ages_is_a_quantity_and_codes_are_not(values, expected):
    assert is_quantity(np.tile(np.array(values, float), 50)) == expected


def test_a_memory_limit_that_is_no_number_is_named():
    with pytest.raises(ValueError, match="memory_limit must be a number"):
        rb.train(payments(), "y", memory_limit="2GB")


def test_an_extreme_cell_that_spoils_a_model_of_plain_numbers_is_named(cli):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.normal(size=120), "c": random.uniform(1, 90, 120)})
    table["y"] = table["a"] + table["c"] / 10
    assert "far from the rest" not in " ".join(rb.train(table.assign(y=random.normal(size=120)), "y").verdict)
    table.loc[3, "c"] = 10_000
    assert "in 'c' (row 3). Mend" in " ".join(rb.train(table, "y").verdict)
    table.to_csv("t.csv", index=False)
    assert "in 'c' (t.csv, line 5). Mend" in " ".join(cli("train", "t.csv", "--target", "y").out.split())
    table.loc[3, "c"] = np.nan
    assert rb.train(table, "y").scores.r2 > 0.9


@pytest.mark.parametrize(("labels", "is_noted"), [("f m NA", True), ("EU NA", False), ("f m x", False)])
def test_a_class_that_may_mean_no_value_is_pointed_out(labels, is_noted):
    table = pd.DataFrame({"x": np.arange(60.0) % 7, "sex": np.resize(labels.split(), 60)})
    note = "Took 'NA' in 'sex' as a class. If it means no value, pass missing=['NA']."
    assert (note in rb.train(table, "sex", model="logistic").notes) == is_noted


def test_a_dict_may_hold_lists_under_keys_that_the_model_does_not_use():
    model = rb.LinearNeuron().fit(pd.DataFrame({"x": [1.0, 2, 4], "c": [0.0, 1, 0]}), [2.0, 5, 8])
    assert model.predict({"x": 3, "c": 1, "tags": ["a"], "user": {"id": 1}}) == pytest.approx([7])
    with pytest.raises(ValueError, match="'x'"):
        model.predict({"x": [3, 4], "c": 1})
