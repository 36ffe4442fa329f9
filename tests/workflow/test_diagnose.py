from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

import rosenblatt as rb


def table_called(found, title):
    return next(table for table in found.tables(whole=True) if table.title.startswith(title))


def unix_times(mixed):
    random = np.random.default_rng(0)
    seconds, level = 1_700_000_000 + 7 * np.arange(40), random.normal(size=40).round(3)
    return pd.DataFrame(
        {"at": seconds, "level": level, "y": random.integers(2, size=40) if mixed else np.arange(40) > 16}
    )


def digits(pair):
    X, y = load_digits(return_X_y=True, as_frame=True)
    return X.assign(y=y == 8)[y.isin(pair)]


@pytest.mark.parametrize("table", [unix_times(False), digits([3, 8])], ids=["times", "digits"])
def test_the_printed_boundary_gets_every_row_right(table):
    *weights, bias = (Fraction(weight) for _, weight in table_called(rb.diagnose(table, "y"), "One such").rows)
    for *row, label in table.itertuples(index=False):
        assert (sum(Fraction(x) * w for x, w in zip(row, weights, strict=True)) + bias > 0) == label


@pytest.mark.parametrize("table", [unix_times(True), digits(range(10))], ids=["times", "digits"])
def test_the_printed_rows_and_shares_prove_that_the_hulls_meet(table):
    found = rb.diagnose(table, "y")
    found.trials = {}
    proof = table_called(found, "The rows of the proof")
    rows = pd.DataFrame(proof.rows, columns=proof.columns).set_index("")
    values, shares = rows.iloc[:, :-2].astype(float), rows["share"].astype(float)
    assert (values.to_numpy() == table[values.columns].iloc[[int(name[4:]) for name in rows.index]]).all(axis=None)
    first, second = (np.average(own - values.min(), 0, shares[own.index]) for _, own in values.groupby(rows["y"]))
    assert shares.min() > 0
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_a_proof_from_two_files_names_both(cli):
    Path("a.csv").write_text("u,v,y\n0,0,no\n1,1,no\n")
    Path("b.csv").write_text("u,v,y\n0,1,yes\n1,0,yes\n")
    printed = cli("diagnose", "a.csv", "b.csv", "--target", "y", "--report", "r.html").out
    assert "1.0000 with association units. So train with --units auto." in printed
    for text in (printed, Path("r.html").read_text()):
        assert all(f"{name}.csv, line {line}" in text for name in "ab" for line in (2, 3))


def test_units_are_advised_only_where_they_did_better(cli):
    for name, helps in (("circles", True), ("clusters_overlap_100", False)):
        X, y = rb.datasets.by_name(name)
        X.assign(y=y).to_csv("a.csv", index=False)
        result = cli.json("diagnose", "a.csv", "--target", "y")
        for kind, units in (("line", 0), ("units", "auto")):
            assert result["held_out"][kind]["accuracy"] == rb.evaluate(rb.Perceptron(units=units), X, y).accuracy
        assert ("--units auto" in result["verdict"]) is helps


def test_boundaries_through_the_origin(cli):
    Path("a.csv").write_text("x,y\n1,no\n2,no\n3,yes\n")
    command = "a.csv", "--target", "y"
    assert cli.json("diagnose", *command)["separable"] is True
    assert cli.json("diagnose", *command, "--no-intercept")["separable"] is False
    assert "not separable without a bias" in cli("train", *command, "--no-intercept", "--textbook").out


@pytest.mark.parametrize(("rates", "words"), [([1, 2], "is too high."), ([1e-9], "is too slow"), ([1e-9, 1], "either")])
def test_why_no_rate_converged(rates, words):
    X, y = rb.datasets.line()
    assert words in rb.diagnose(X.assign(y=y), "y", model="linear", rates=rates).verdict[1]
