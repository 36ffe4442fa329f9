import html
import pickle
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.datasets import dump_svmlight_file

import rosenblatt as rb
from tests.model_selection.tables import patients, rare_events

FIT = "train", "a.csv", "--target", "y"


def shop(n_rows=400, seed=0):
    random = np.random.default_rng(seed)
    price, region = random.normal(20, 5, n_rows).round(2), random.integers(4, size=n_rows)
    odds = (20 - price) / 2 + np.array([2, -2, 1, -1])[region] + random.logistic(size=n_rows)
    table = pd.DataFrame({"id": range(n_rows), "price": price, "region": np.array(list("NESW"))[region]})
    return table.assign(price=table["price"].mask(np.arange(n_rows) % 50 == 3), y=np.where(odds > 0, "yes", "no"))


def write(X, y, path="a.csv"):
    pd.DataFrame(X).rename(columns=lambda name: f"x{name}" if isinstance(name, int) else name).assign(y=y).to_csv(
        path, index=False
    )


def test_frames_paths_and_the_command_give_one_run(cli):
    table = shop()
    table.to_csv("a.csv", index=False)
    printed = cli.json(*FIT, "--model", "logistic")
    assert printed["empty_cells"] == {"price": 8}
    assert f"an L2 penalty of its own, typically with C = {printed['C']:.3g}" in printed["verdict"]
    for data in (table, pl.from_pandas(table), "a.csv", [Path("a.csv")]):
        run = rb.train(data, "Y", model="logistic")
        assert run.scores.measures() == pytest.approx(
            {name: printed["held_out"][name] for name in run.scores.measures()}
        )
        assert (run.notes, " ".join(run.verdict)) == (printed["notes"], printed["verdict"])
        np.testing.assert_allclose(run.model.coef_[0], printed["weights"])
    X = table.drop(columns="y")
    assert run.scores.auc == pytest.approx(rb.evaluate(rb.LogisticNeuron(), X, table["y"]).auc)
    assert is_classifier(run.model)
    np.testing.assert_allclose(clone(run.model).fit(X, table["y"]).coef_, pickle.loads(pickle.dumps(run.model)).coef_)


def test_options_on_a_frame(tmp_path):
    table = shop().assign(leak=lambda t: t["y"], zone=lambda t: t["region"].map({"N": 7, "E": 8, "S": 9, "W": 10}))
    table.loc[[5, 6], "y"] = None
    run = rb.train(table, "y", ignore=["leak", "region"], categorical="zone", drop_missing=True, epochs=50, seed=1)
    assert run.model.weight_names() == ["price", "zone=10", "zone=7", "zone=8", "zone=9"]
    assert (run.model.max_iter, run.model.random_state, run.scores.rows) == (50, 1, 390)
    assert run.notes[:2] == [
        "Left out 2 rows with no value for 'y'.",
        "Left out 8 rows with empty cells: 8 in 'price'. "
        "To keep the rows, name those columns in ignore, or let the cells be filled in.",
    ]
    run = rb.train(shop().fillna(-999), "y", model=rb.LogisticNeuron(C=2), missing=-999, out=tmp_path / "m.json")
    expected = rb.LogisticNeuron(C=2).fit(shop().drop(columns="y"), shop()["y"])
    np.testing.assert_allclose(rb.load(tmp_path / "m.json").coef_, expected.coef_)
    assert rb.train(dd.from_pandas(shop(), npartitions=2), "y").scores.accuracy > 0.75


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (shop(), {"target": "z"}, "no column 'z'"),
        (shop(), {"target": "id", "model": "perceptron"}, "looks continuous.*model='linear'"),
        (shop(), {"target": "y", "alpha": 1}, "alpha does not apply to model='perceptron'"),
        (shop(), {"target": "y", "sheet": "a"}, "a frame already"),
        (shop()[:0], {"target": "y"}, "no rows"),
        (np.eye(3), {"target": "y"}, "a frame, a path"),
    ],
)
def test_refusals_name_no_flags(data, options, message):
    with pytest.raises(ValueError, match=message) as error:
        rb.train(data, **options)
    assert "--" not in str(error.value)


def test_a_notebook_shows_the_report():
    run = rb.train(shop().rename(columns={"price": "<script>"}), "y")
    output = run._repr_html_()
    assert "<script" not in output
    page = html.unescape(output.partition('srcdoc="')[2].partition('"')[0])
    assert f"{run.scores.accuracy:.4f}" in page
    assert "<img" in page
    assert "<script" not in page


def test_rows_learned_by_heart_are_not_held_out(cli):
    random = np.random.default_rng(0)
    write(random.normal(size=(120, 200)), random.integers(2, size=120))
    result = cli.json(*FIT)
    assert result["training"]["accuracy"] == 1
    assert result["held_out"]["accuracy"] < 0.62
    assert result["verdict"].startswith("The model does not beat the baseline")


@pytest.mark.parametrize(
    "flags", ["", "--ignore patient_id", "--features x1,x2,x3", "--group Patient_ID", "--memory-limit 0.01"]
)
def test_patients_stay_in_one_fold(cli, flags):
    write(*patients(count=60))
    result = cli.json(*FIT, *flags.split())
    assert (result["beats_baseline"], result["groups"]) == (False, ["patient_id"])
    assert "each 'patient_id' together" in " ".join(result["notes"])


def test_groups_can_be_turned_off_and_time_named(cli):
    X, y = patients()
    write(X.assign(day=X["patient_id"]), y)
    assert cli.json(*FIT, "--no-group")["held_out"]["accuracy"] > 0.98
    assert cli.json(*FIT, "--time", "day")["held_out"]["accuracy"] < 0.7


def test_the_advice_is_what_helps(cli):
    random = np.random.default_rng(0)
    code = random.integers(12, size=600)
    write({"ward": code, "age": random.normal(size=600)}, code % 4 % 3 == 0)
    assert "pass --categorical ward." in cli.json(*FIT)["verdict"]
    assert cli.json(*FIT, "--categorical", "ward")["held_out"]["accuracy"] == 1

    dose = random.normal(size=600)
    write({"dose": dose, "mass": random.normal(5000, 1000, 600)}, dose > 0)
    assert "try --standardize." in cli.json(*FIT, "--textbook")["verdict"]
    assert cli.json(*FIT, "--textbook", "--standardize")["held_out"]["accuracy"] > 0.97

    write(*rb.datasets.circles())
    verdict = cli.json(*FIT)["verdict"]
    assert "--units auto" in verdict
    assert "--standardize" not in verdict
    result = cli.json(*FIT, "--units", "auto")
    assert result["held_out"]["accuracy"] > 0.97
    assert f"It chose {result['units']} association units." in result["verdict"]

    X, y = rare_events(0)
    write(X[:, 1:], y)
    plain, chosen = (cli.json(*FIT, "--model", "logistic", *flags) for flags in ([], ["--threshold", "f1"]))
    assert plain["verdict"].startswith("Held-out log loss")
    assert "--threshold f1" in plain["verdict"]
    assert chosen["held_out"]["f1"][1] > plain["held_out"]["f1"][1] + 0.15
    assert chosen["threshold"] == pytest.approx(rb.LogisticNeuron(threshold="f1").fit(X[:, 1:], y).threshold_)


@pytest.mark.parametrize("limit", [[], ["--memory-limit", 0.001]])
def test_a_test_file_and_score(cli, limit):
    shop().to_csv("a.csv", index=False, sep=";", decimal=",")
    (new := shop(300, seed=1)).iloc[:, ::-1].to_csv("b.csv", index=False)
    result = cli.json(*FIT, "--model", "logistic", "--threshold", "f1", "--test", "b.csv", "--out", "m.json", *limit)
    said = pd.DataFrame(cli.rows("predict", "m.json", "b.csv"))
    shares = said["probability_yes"].astype(float)
    assert ((said["prediction"] == "yes") == (shares > result["threshold"])).all()
    for found in (result["test"], cli.json("score", "m.json", "b.csv"), rb.score("m.json", new).as_json()):
        assert found["accuracy"] == pytest.approx(metrics.accuracy_score(new["y"], said["prediction"]))
        assert found["auc"] == pytest.approx(metrics.roc_auc_score(new["y"], shares))
        assert found["log_loss"] == pytest.approx(metrics.log_loss(new["y"], shares))
    assert result["verdict"].startswith("On the test rows")
    assert result["held_out"]["folds"] == (1 if limit else 5)
    assert cli(*FIT, "--test", "b.csv", "--out", "b.csv", "--force", status=2).err.count("is an input")


def test_score_says_what_the_model_does_not_know(cli):
    shop().to_csv("a.csv", index=False)
    cli(*FIT, "--out", "m.json")
    shop().assign(y=lambda t: t["y"].mask(t["id"] < 10, "maybe"), region="Z").to_csv("b.csv", index=False)
    printed = cli("score", "m.json", "b.csv").out
    assert "does not know 'maybe', so that is 10 rows wrong" in printed
    assert "400 in 'region'" in printed
    shop().assign(y=lambda t: t["y"].str.upper()).to_csv("b.csv", index=False)
    assert "the model's classes are 'no' and 'yes'" in cli("score", "m.json", "b.csv", status=1).err


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        ("--model linear --alpha 0.05 --l1-ratio 1", rb.LinearNeuron(alpha=0.05, l1_ratio=1)),
        ("--model logistic --batch-size 50 --epochs 20", rb.LogisticNeuron(batch_size=50, max_iter=20)),
        (
            "--model kernel --kernel poly --degree 2 --gamma 0.5 --keep vote",
            rb.KernelPerceptron("poly", 2, 0.5, keep="vote"),
        ),
        ("--units 20 --threshold -1", rb.Perceptron(units=20, threshold=-1)),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_options_reach_the_model(cli, flags, model):
    X, y = rare_events(0, 300)
    write(X, y)
    cli(*FIT, *flags.split(), "--out", "m.json", "--report", "r.html")
    np.testing.assert_allclose(rb.load("m.json").scores(X), model.fit(X, y).scores(X), atol=1e-8)


def test_a_wide_models_summary_is_short(cli):
    from scipy import sparse

    X = sparse.random_array((300, 200_000), density=1e-4, rng=0, format="csr")
    dump_svmlight_file(X, np.arange(300) % 2, "a.svm", zero_based=False)
    printed = cli("train", "a.svm", "--folds", 2).out
    assert printed.count("\n") < 70
    assert "The strongest 40 of" in printed


def test_a_line_that_learned_the_noise_is_offered_a_penalty_and_no_curve():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(60, 50))).add_prefix("x")
    table = X.assign(y=3 * X["x0"] + random.normal(size=60))
    plain, tuned = (rb.train(table, "y", model="linear", **options) for options in ({}, {"alpha": "cv"}))
    assert "try alpha='cv'" in repr(plain)
    assert tuned.scores.r2 > plain.scores.r2 + 0.3

    X, y = patients()
    assert "curve" not in repr(rb.train(X.assign(y=y), "y", threshold="f1"))


def test_test_rows_that_can_show_little_are_called_so(cli):
    X, y = rb.datasets.by_name("clusters_apart_80")
    write(X, y)
    write(X[y == 1], y[y == 1], "ones.csv")
    assert "also a training file" in cli.json(*FIT, "--test", "./a.csv")["notes"][-1]
    result = cli.json(*FIT, "--test", "ones.csv")
    assert result["verdict"].startswith("On the test rows, accuracy is 1.0000. All those rows have one class")
    assert result["notes"] == []


def test_a_result_keeps_its_columns_when_the_frame_is_changed_afterwards():
    table = rb.datasets.detector().X.assign(label=rb.datasets.detector().y)
    expected = rb.train(table.copy(), "label").importance
    result = rb.train(table, "label")
    table.pop(table.columns[0])
    assert result.importance == expected
