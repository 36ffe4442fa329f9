import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression

import rosenblatt as rb
from rosenblatt.data.folds import random_folds


def survey(n_rows=300):
    """The slope is larger in the rows that count more, and some rows do not count."""
    random = np.random.default_rng(0)
    x = random.normal(size=n_rows)
    weight = random.choice([0, 0.5, 4], n_rows)
    return pd.DataFrame({"x": x, "w": weight, "y": x * weight + random.normal(size=n_rows)})


def test_held_out_values_are_weighted_as_in_scikit_learn():
    table = survey()
    folds = random_folds(len(table), 5)
    said = np.empty(len(table))
    for fold in range(5):
        known = table[folds != fold]
        line = LinearRegression().fit(known[["x"]], known["y"], known["w"])
        said[folds == fold] = line.predict(table[folds == fold][["x"]])
    model = rb.LinearNeuron(alpha=0)
    for scores in (
        rb.evaluate(model, table[["x", "w"]], table["y"], weight="w"),
        rb.evaluate(model, table[["x"]].to_numpy(), table["y"], weight=table["w"]),
        rb.evaluate(LinearRegression(), table[["x", "w"]], table["y"], weight="w"),
        rb.train(table, "y", model=model, weight="w").scores,
    ):
        assert scores.r2 == pytest.approx(metrics.r2_score(table["y"], said, sample_weight=table["w"]))
        assert scores.mae == pytest.approx(metrics.mean_absolute_error(table["y"], said, sample_weight=table["w"]))


def test_class_measures_are_weighted_as_in_scikit_learn():
    table = survey().assign(y=lambda table: table["y"] > 1)
    run = rb.train(table, "y", model="logistic", weight="w", test=table)
    said = run.model.predict(table)
    shares = run.model.predict_proba(table)[:, 1]
    weighted = {"sample_weight": table["w"]}
    expected = {
        "accuracy": metrics.accuracy_score(table["y"], said, **weighted),
        "balanced_accuracy": metrics.balanced_accuracy_score(table["y"], said, **weighted),
        "auc": metrics.roc_auc_score(table["y"], shares, **weighted),
        "average_precision": metrics.average_precision_score(table["y"], shares, **weighted),
        "log_loss": metrics.log_loss(table["y"], shares, **weighted),
    }
    for scores in (run.training, run.test):
        assert scores.measures() == pytest.approx(expected)
        assert scores.f1[1] == pytest.approx(metrics.f1_score(table["y"], said, **weighted))


@pytest.mark.parametrize("limit", [[], ["--memory-limit", 0.001]])
def test_the_command_fits_and_scores_by_the_weights(cli, limit):
    table = survey()
    table.to_csv("a.csv", index=False)
    table.drop(columns="w").to_csv("b.csv", index=False)
    fit = "train", "a.csv", "--target", "y", "--model", "linear", "--alpha", 0, "--weight", "W", *limit
    result = cli.json(*fit, "--test", "a.csv")
    line = LinearRegression().fit(table[["x"]], table["y"], table["w"])
    assert result["features"] == ["x"]
    assert result["weights"] == pytest.approx(line.coef_)
    for rows in ("training", "test"):
        assert result[rows]["r2"] == pytest.approx(line.score(table[["x"]], table["y"], table["w"]))
    assert result["held_out"]["r2"] > 0.7
    assert "every row counts the same" in cli.json(*fit, "--test", "b.csv")["notes"][-1]


@pytest.mark.parametrize(("cell", "words"), [(-1, "'-1"), (None, "an empty cell"), ("heavy", "'heavy'")])
def test_a_cell_that_is_no_weight_is_named(tmp_path, cell, words):
    table = survey().astype({"w": object})
    table.loc[7, "w"] = cell
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match=f"line 9, column 'w': {words}"):
        rb.train(tmp_path / "a.csv", "y", model="linear", weight="w")
    with pytest.raises(ValueError, match=f"column 'w': {words}"):
        rb.train(tmp_path / "a.csv", "y", model="linear", weight="w", memory_limit=0.001)


def test_a_dask_frame_is_weighted():
    table = survey(3000)
    lazy = dd.from_pandas(table, npartitions=3)
    found = [rb.evaluate(rb.LinearNeuron(), own[["x", "w"]], own["y"], weight="w").r2 for own in (table, lazy)]
    assert found[1] == pytest.approx(found[0], abs=0.04)
