"""rosenblatt predict"""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb
from rosenblatt.io import predicting
from rosenblatt.io.files import open_files
from rosenblatt.io.options import Reading
from rosenblatt.io.remembering import load_labelled
from rosenblatt.persistence.modelfile import load_model

FIT = "train", "a.csv", "--target", "y", "--out", "m.json", "--folds", 0


def mixed(count=90):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": np.where(random.random(count) < 0.2, np.nan, random.normal(40, 9, count).round(1)),
            "site": random.choice(["north", "NA", "east", ""], count),
            "zip": random.choice(["02134", "94110", "00501"], count),
            "fare": [f"${value:,.2f}" for value in random.lognormal(7, 1, count)],
            "day": (pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, count), "D")).strftime(
                "%d/%m/%Y"
            ),
            "paid": random.choice(["TRUE", "FALSE"], count),
            "y": random.integers(0, 3, count),
        }
    )


def test_the_command_and_python_agree_on_every_row(cli):
    frame = mixed()
    frame.replace({"site": {"": "west"}}).to_csv("a.csv", index=False)
    cli(*FIT, "--model", "logistic")
    assert "Filled empty cells as in training" in cli("predict", "m.json", "a.csv", "--out", "p.csv").err
    written, model = pd.read_csv("p.csv"), rb.load("m.json")
    for rows in (pd.read_csv("a.csv"), rb.read_table("a.csv")):
        np.testing.assert_allclose(written.filter(like="probability"), model.predict_proba(rows))
        assert model.predict(rows).tolist() == written["prediction"].tolist()


def test_predict_keeps_every_row_and_cell(cli):
    Path("a.csv").write_text("x,site,y\n" + "1,north,=low\n9,east,-1\n" * 5)
    cli(*FIT)
    Path("b.csv").write_text('@note;SITE;x\n=1+1;north;1.00\n-1;west; 9\n"a; ""b""\nc";east;\n+1;east;#REF!\n')
    printed = cli("predict", "m.json", "b.csv")
    assert "1 value that the model has not seen, or seldom, such as 'west'" in printed.err
    assert "empty in 1 row of 4. The first is b.csv, line 6, column 'x', where '#REF!' is not" in printed.err
    assert [list(row.values())[:4] for row in cli.rows("predict", "m.json", "b.csv")] == [
        ["'=1+1", "north", "1.00", "'=low"],
        ["-1", "west", " 9", "-1"],
        ['a; "b"\nc', "east", "", "-1"],
        ["+1", "east", "#REF!", ""],
    ]
    assert printed.out.startswith("'@note,SITE,x,prediction,score\n")


def test_labels_are_written_as_the_file_had_them(cli):
    for labels in (["NA", "007", "7"], ["TRUE", "FALSE"], ["+1", "-1"], ["0.0", "1.0"]):
        Path("a.csv").write_text("x,y\n" + "".join(f"{4 * n},{label}\n" for n, label in enumerate(labels)) * 5)
        cli(*FIT)
        assert [row["prediction"] for row in cli.rows("predict", "m.json", "a.csv")] == labels * 5


def test_the_model_remembers_how_its_table_was_read(cli):
    rows = "".join(
        f"{n}.{n}00;{site};{n * 1100 + 7 * (site == 'Zürich')}\n" for n in range(1, 10) for site in ("Zürich", "Bern")
    )
    Path("a.csv").write_text(rows + "-999,0;Bern;5500\n", encoding="cp1252")
    options = "--decimal", ",", "--missing=-999", "--encoding", "cp1252", "--no-header", "--alpha", 0
    cli("train", "a.csv", "--target", 3, "--model", "linear", "--out", "m.json", "--folds", 0, *options)
    for encoding in ("cp1252", "utf-8"):
        Path("b.csv").write_text("4.800;Zürich;4807\n-999;Bern;5500\n", encoding=encoding)
        predicted = [float(row["prediction"]) for row in cli.rows("predict", "m.json", "b.csv")]
        assert predicted == pytest.approx([4807, 5500])
        with open_files(["b.csv"], Reading()) as files:
            table = load_labelled(load_model("m.json"), files)
        assert (table.X.to_pydict(), table.y.tolist()) == ({"1": [4800, None], "2": ["Zürich", "Bern"]}, [4807, 5500])
    told = cli.rows("predict", "m.json", "b.csv", "--decimal", ".")
    assert float(told[0]["prediction"]) == pytest.approx(11.8)


def test_a_file_with_no_header_may_lack_the_target(cli):
    Path("a.csv").write_text("".join(f"{2 * n},{n},{n * n}\n" for n in range(5, 12)))
    cli("train", "a.csv", "--no-header", "--target", 1, "--ignore", 3, "--model", "linear", "--out", "m.json")
    Path("b.csv").write_text("20,400\n")
    assert float(cli.rows("predict", "m.json", "b.csv")[0]["prediction"]) == pytest.approx(40)


def test_a_number_that_reads_two_ways_stops_it(cli):
    Path("a.csv").write_text("x,y\n1,2\n2,4\n3,6\n")
    cli(*FIT, "--model", "linear")
    Path("b.csv").write_text('x\n5\n"1,234"\n')
    assert "line 3, column 'x': '1,234' is ambiguous" in cli("predict", "m.json", "b.csv", status=1).err


def test_parquet_cells_pass_through_as_they_read(cli):
    frame = pd.DataFrame({"x": [1, 2], "month": pd.period_range("2020-01", periods=2, freq="M"), "y": [0, 1]})
    rb.save(rb.Perceptron().fit(frame[["x"]], frame["y"]), "m.json")
    frame.assign(tags=[["a", "b"], []]).to_parquet("a.parquet")
    row = cli.rows("predict", "m.json", "a.parquet")[0]
    assert (row["month"], row["tags"], row["prediction"]) == ("2020-01", "['a', 'b']", "0")


def test_a_model_of_arrays_takes_columns_in_order(cli):
    rb.save(rb.LinearNeuron().fit([[0, 0], [1, 0], [0, 1]], [0, 1, 10]), "m.json")
    Path("a.csv").write_text("p,q\n2,3\n2,\n")
    assert [
        row["prediction"] and round(float(row["prediction"])) for row in cli.rows("predict", "m.json", "a.csv")
    ] == [32, ""]
    Path("a.svm").write_text("0 1:2 2:3 9:1\n")
    cli("predict", "m.json", "a.svm", "--out", "p.tsv.gz")
    label, prediction = gzip.decompress(Path("p.tsv.gz").read_bytes()).split()[2:]
    assert (label, float(prediction)) == (b"0", pytest.approx(32))


def test_explain_names_the_columns_that_weighed_most(cli):
    X = pd.DataFrame({"a": [-1, 1, -1, 1], "b": [-1, -1, 1, 1]})
    rb.save(rb.LinearNeuron().fit(X, 3 * X["a"] - X["b"]), "m.json")
    Path("a.csv").write_text("a,b\n1,2\n0.5,-10\n")
    assert [row["reasons"] for row in cli.rows("predict", "m.json", "a.csv", "--explain")] == [
        "a +3; b -2",
        "b +10; a +1.5",
    ]


def test_many_classes_are_written_a_few_rows_at_a_time(cli, monkeypatch):
    frame = pd.DataFrame({"x": np.arange(4000) % 200})
    rb.save(model := rb.LogisticNeuron(C=1e-3).fit(frame[:400], frame["x"][:400]), "m.json")
    frame.to_csv("a.csv", index=False)
    monkeypatch.setattr(predicting, "_SCORES_AT_ONCE", 200 * 70)
    with open_files(["a.csv"], Reading()) as files:
        counts = [found.rows for _, found in predicting.predictions(model, files, ",", None, 2).rows]
    assert (max(counts), sum(counts)) == (70, 4000)
    cli("predict", "m.json", "a.csv", "--out", "p.csv")
    np.testing.assert_allclose(pd.read_csv("p.csv").filter(like="probability"), model.predict_proba(frame))
