"""Curves through `train`, `diagnose` and the commands."""

import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb


def sales(n_rows=700, weekend=3.0, seed=0):
    """A weekday coded 1 to 7, beside a straight column whose noise grows with it."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"weekday": random.integers(1, 8, n_rows), "price": random.lognormal(size=n_rows).round(2)})
    noise = random.normal(size=n_rows) * (1 + table.price / 4)
    return table.assign(y=weekend * table.weekday.isin([1, 7]) - table.price / 2 + noise)


@pytest.mark.parametrize("model", ["linear", "logistic", "perceptron"])
def test_train_names_a_clear_bend_and_no_other_column(model):
    for weekend, bends in ((3, ["weekday"]), (0, [])):
        for seed in range(3):
            table = sales(weekend=weekend, seed=seed)
            if model != "linear":
                table["y"] = table.y > table.y.median()
            run = rb.train(table, "y", model=model, folds=0)
            assert run.bends == bends
            assert any("bend in 'weekday'" in line and "curves=True" in line for line in run.verdict) == bool(bends)


def test_an_exact_line_has_no_bend():
    table = sales()
    assert rb.train(table.assign(y=table.price / 3 + table.weekday), "y", model="linear").bends == []


@pytest.mark.parametrize("more", [[], ["--memory-limit", 0.001]], ids=["in memory", "out of core"])
def test_the_command_follows_its_own_advice(cli, more):
    table = sales()
    table.to_csv("sales.csv", index=False)
    command = "train", "sales.csv", "--target", "y", "--model", "linear", *more
    plain = cli.json(*command)
    assert "--curves" in plain["verdict"]
    options = "--curves", "--monotone", "price=down", "--pairs", "weekday:price", "--out", "model.json"
    curved = cli.json(*command, *options)
    assert "--curves" not in curved["verdict"]
    assert "2 curves, and 1 pair: 'weekday by price'" in curved["verdict"]
    assert curved["held_out"]["mse"] < 0.7 * plain["held_out"]["mse"]
    model = rb.LinearNeuron(curves=True, monotone={"price": -1}, pairs=[("weekday", "price")])
    expected = model.fit(table[["weekday", "price"]], table.y).predict(table)
    np.testing.assert_allclose(rb.load("model.json").predict(table), expected, atol=1e-6)


@pytest.mark.parametrize("words", [["--monotone", "price"], ["--monotone", "price=high"], ["--pairs", "price"]])
def test_the_command_refuses_what_it_cannot_read(cli, words):
    assert "it takes" in cli("train", "sales.csv", "--target", "y", "--curves", *words, status=2).err


def test_classes_get_a_logistic_neuron_and_diagnose_tries_it(cli):
    table = sales()
    table.assign(y=table.y > 0.5).to_csv("sales.csv", index=False)
    trained = cli.json("train", "--curves", "sales.csv", "--target", "y", "--report", "report.html")
    assert trained["model"] == "logistic"
    found = cli.json("diagnose", "sales.csv", "--target", "y")
    assert found["held_out"]["curves"]["accuracy"] == trained["held_out"]["accuracy"]
    assert "train with --curves" in found["verdict"]


def test_copies_of_noise_show_no_bend():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(600, 20))).add_prefix("v").assign(y=np.arange(600) < 36)
    assert rb.train(pd.concat([rows, *[rows[rows.y]] * 14]), "y").bends == []


def test_a_model_with_next_to_no_mistakes_misses_no_bend():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1500, 3)), columns=list("abc")).assign(y=random.random(1500) < 0.2)
    assert rb.train(table.assign(refund=np.where(table.y, random.gamma(2, 30, 1500), np.nan)), "y").bends == []
