import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets as shipped
from sklearn import metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import rosenblatt as rb
from rosenblatt.cli import PROGRAM
from rosenblatt.cli.parsing import parse
from rosenblatt.data.folds import random_folds
from tests.reference import is_separable


def write(name, path="a.csv"):
    if name in rb.datasets.BUILT_IN:
        X, y = rb.datasets.by_name(name)
    else:
        X, y = getattr(shipped, f"load_{name}")(return_X_y=True, as_frame=True)
    X.assign(target=y).to_csv(path, index=False)
    return X, y


FIT = "train", "a.csv", "--target", "target"
DIAGNOSE = "diagnose", "a.csv", "--target", "target"


@pytest.mark.parametrize(
    ("table", "model", "kind"),
    [
        ("breast_cancer", "perceptron", rb.Perceptron),
        ("wine", "logistic", rb.LogisticNeuron),
        ("diabetes", "linear", rb.LinearNeuron),
    ],
)
def test_train_then_predict_is_the_library(cli, table, model, kind):
    X, y = write(table)
    result, expected = cli.json(*FIT, "--model", model, "--out", "m.json"), kind().fit(X, y)
    assert (result["rows"], result["features"]) == (len(y), list(X))
    np.testing.assert_allclose(result["weights"], expected.coef_.squeeze(), rtol=1e-9)
    np.testing.assert_allclose(result["weights_per_std"], (expected.coef_ * X.std(ddof=0).to_numpy()).squeeze())
    assert result["classes"] == (None if model == "linear" else sorted({*map(str, y)}))
    measure = "r2" if model == "linear" else "accuracy"
    assert result["training"][measure] == pytest.approx(expected.score(X, y))
    folds = PredefinedSplit(random_folds(len(y), 5, None if model == "linear" else y.to_numpy()))
    by_hand = getattr(metrics, f"{measure}_score")(y, cross_val_predict(kind(), X, y, cv=folds))
    assert result["held_out"][measure] == pytest.approx(by_hand, abs=0.004)
    assert result["baseline"].keys() == result["held_out"].keys()
    X.iloc[:, ::-1].to_csv("b.csv", index=False)
    cli("predict", "m.json", "b.csv", "--out", "p.csv")
    np.testing.assert_allclose(pd.read_csv("p.csv")["prediction"], expected.predict(X))
    np.testing.assert_allclose(rb.load("m.json").predict(X).astype(float), expected.predict(X))
    if model == "logistic":
        np.testing.assert_allclose(pd.read_csv("p.csv").filter(like="probability"), expected.predict_proba(X))


def test_the_lesson_and_its_scores(cli):
    X, y = write("clusters_overlap_80")
    result = cli.json(*FIT, "--textbook", "--tie", "negative", "--learning-rate", 0.7, "--epochs", 12)
    assert result["weights"] == pytest.approx([1.653794, 1.935339], abs=5e-7)
    assert (result["stop_reason"], result["separable"]) == ("max_iter", False)
    assert "more epochs cannot help" in result["verdict"]
    predicted, scores = X @ result["weights"] + result["bias"] > 0, result["training"]
    assert scores["confusion"] == metrics.confusion_matrix(y, predicted).tolist()
    assert scores["precision"] == metrics.precision_score(y, predicted, average=None).tolist()
    assert scores["recall"] == metrics.recall_score(y, predicted, average=None).tolist()


@pytest.mark.parametrize(("flag", "setting"), [("balanced", "balanced"), ("0=5", {0: 5})])
def test_settings_reach_the_estimator(cli, flag, setting):
    X, y = write("breast_cancer")
    flags = "--keep best --margin 2 --tol none --epochs 7 --no-shuffle --no-intercept --out m.json"
    cli(*FIT, "--class-weight", flag, *flags.split())
    model = rb.Perceptron(keep="best", margin=2, tol=None, max_iter=7, shuffle=False, fit_intercept=False)
    with pytest.warns(match="max_iter"):
        model.set_params(class_weight=setting).fit(X, y)
    np.testing.assert_allclose(rb.load("m.json").coef_, model.coef_)


@pytest.mark.parametrize(
    "flags",
    [
        "--nonsense",
        "--model tree",
        "--epochs 0",
        "--model linear --tie positive",
        "--learning-rate fast",
        "--out a.csv",
        "--class-weight 7=2",
        "--folds 1",
        "--threshold best",
        "--model linear --threshold f1",
        "--units some",
        "--alpha 1",
        "--class-weight 5",
        "--group target",
        "--target x1",
        "--jobs 0",
    ],
)
def test_bad_usage_exits_with_2(cli, flags):
    write("xor")
    before = Path("a.csv").read_text()
    assert cli(*FIT, *flags.split(), status=2).err.startswith("Error: ")
    assert Path("a.csv").read_text() == before


def test_paths_and_options_come_in_any_order(cli):
    write("clusters_apart_80")
    write("clusters_apart_80", "-b.csv")
    assert cli.json(*FIT, "--threshold", "-1e-3", "./-b.csv")["rows"] == 160
    assert "Trained on 80 rows" in cli("train", "--target=target", "--", "-b.csv").out
    assert "Did you mean --target?" in cli("train", "a.csv", "--targe", "target", status=2).err
    assert "Did you mean model" not in cli("predict", "--model", "m.json", "a.csv", status=2).err
    given = parse(PROGRAM, ["seismic", "pick", "--stations", "UH1", "a.sac", "--channels", "Z", "b.sac"], "", "")[1]
    assert (given.stations, given.channels, given.waveforms) == (["UH1"], ["Z"], ["a.sac", "b.sac"])


def test_every_command_has_help(cli):
    families = {(): PROGRAM, ("seismic",): PROGRAM.commands[-1]}
    for words, command in ((words, own) for words, family in families.items() for own in family.commands):
        printed = cli(*words, command.name, "--help").out
        assert all(flag in printed for own in command.options for flag in own.flags)
    assert "export MODEL --out OUT [options]" in cli("export", "--help").out
    assert "explore [DATA] [options]" in cli("explore", "--help").out


def test_a_failed_run_leaves_older_output(cli):
    write("line")
    cli(*FIT, "--model", "linear", "--out", "m.json")
    model = Path("m.json").read_text()
    printed = cli(*FIT, "--model", "linear", "--learning-rate", 1, "--out", "m.json", "--json", status=1)
    assert json.loads(printed.out)["stop_reason"] == "diverged"
    assert "largest safe rate" in printed.err
    Path("p.csv").write_text(older := "x,prediction\n1,2.5\n")
    Path("b.csv").write_text("x\n1\n2,3\n")
    cli("predict", "m.json", "b.csv", "--out", "p.csv", status=1)
    assert (Path("m.json").read_text(), Path("p.csv").read_text()) == (model, older)
    assert sorted(os.listdir()) == ["a.csv", "b.csv", "m.json", "p.csv"]  # noqa: PTH208


def test_users_text_is_never_markup(cli):
    Path("a.csv").write_text("[red]$a$[/],<script>,target\n" + "1,2,\x1b[2Jlow\n9,4,<b>$\\high$\n" * 5)
    for command in (FIT, DIAGNOSE):
        printed = cli(*command, "--report", "r.html")
        assert "[red]$a$[/]" in printed.out
        assert "\x1b" not in printed.out + printed.err
        page = Path("r.html").read_text()
        assert "&lt;script&gt;" in page
        assert not re.search("<script|<b>|(src|href)=.http", page)


def test_diagnose_names_the_files_own_lines(cli):
    X, y = write("clusters_overlap_80")
    Path("a.csv").write_text("A title\n\n" + Path("a.csv").read_text())
    result = cli.json(*DIAGNOSE)
    rows = np.array(result["witness_lines"]) - 4
    assert result["separable"] is False
    assert not is_separable(X.iloc[rows], y.iloc[rows])


def test_diagnose_states_the_bounds(cli):
    write("breast_cancer")
    assert re.search(r"(?s)Separable.*1\.4e16 mistakes.*2\.2e8", cli(*DIAGNOSE).out)


@pytest.mark.parametrize(("table", "joint", "alone"), [("iris", False, "0"), ("digits", True, "01234567")])
def test_diagnose_class_by_class(cli, table, joint, alone):
    write(table)
    result = cli.json(*DIAGNOSE)
    assert result["separable"] is joint
    assert "".join(label for label, found in result["by_class"].items() if found["separable"]) == alone
    for verdict in (result["verdict"], cli.json(*FIT, "--textbook")["verdict"]):
        assert ("cannot help" in verdict) is not joint


def test_classes_that_part_in_pairs_may_still_defeat_a_joint_model(cli):
    # Three bars around a triangle, each with its end against the next one's side.
    turn = np.exp(2j * np.pi / 3 * np.arange(3))[:, None]
    points = (np.array([-1.5 - 1j, 9 - 1j]) * turn).ravel()
    pd.DataFrame({"u": points.real, "v": points.imag, "target": [0, 0, 1, 1, 2, 2]}).to_csv("a.csv", index=False)
    assert cli.json(*DIAGNOSE)["separable"] is False


def test_diagnose_rates(cli):
    X, _ = write("line")
    result = cli.json(*DIAGNOSE, "--model", "linear", "--rates", "1e-7,1e-3,1", "--report", "r.html")
    assert result["stable_learning_rate"] == pytest.approx(rb.stable_learning_rate(X))
    assert [run["verdict"] for run in result["runs"]] == ["slow", "converges", "diverges"]


def test_demo(cli):
    printed = cli("demo").out
    assert all(part in printed for part in ("Mistakes by epoch: 42 0", "not separable", "held out"))
    line, units = map(float, re.search(r"(\S+) with a straight boundary and (\S+) with association", printed).groups())
    assert line < 0.7 < 0.97 <= units
    page = Path(printed.split()[-1]).read_text()
    assert page.count("<img") >= 9
    assert page.count("The rows of the proof") == 2


def test_help_loads_no_numerical_library():
    probe = "from rosenblatt.cli import main; import sys; main(['train', '--help']); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).endswith("False\n")


def test_a_closed_pipe_gives_no_traceback(cli):
    X, y = rb.datasets.detector(50_000)
    X.assign(target=y).to_csv("a.csv", index=False)
    cli(*FIT, "--out", "m.json")
    cli("predict", "m.json", "a.csv", "--out", "p.csv")
    command = [sys.executable, "-m", "rosenblatt", "predict", "m.json", "a.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


def test_predicting_on_earlier_output_keeps_its_columns(cli):
    write("clusters_apart_80")
    cli(*FIT, "--out", "m.json")
    cli("predict", "m.json", "a.csv", "--out", "p.csv")
    row = cli.rows("predict", "m.json", "p.csv")[0]
    assert list(row)[3:] == ["prediction", "score", "prediction_2", "score_2"]
    assert row["score"] == row["score_2"]


@pytest.mark.parametrize(("flags", "resumes"), [([], True), (["--no-resume"], False)])
def test_a_scan_resumes_unless_told_not_to(flags, resumes):
    assert parse(PROGRAM, ["seismic", "detect", "a.mseed", *flags], "rosenblatt", "")[1].resume is resumes
