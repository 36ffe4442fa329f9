import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.path import Path
from sklearn.datasets import load_iris

import rosenblatt as rb
from rosenblatt import datasets, plot


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def diagnosed(table, **options):
    found = rb.diagnose(table, "y", **options)
    found.trials = {}  # They would only take time.
    return found


def rows_of_the_proof(result):
    return next(table for table in result.tables(whole=True) if table.title == "The rows of the proof")


def moons():
    X, y = datasets.moons()
    return X.assign(y=y)


def noise(rows, width):
    random = np.random.default_rng(0)
    return pd.DataFrame(random.normal(size=(rows, width))).add_prefix("x").assign(y=random.integers(2, size=rows))


ONE_CLASS = pd.DataFrame({"a": [1, -2, 0], "b": [0, 0, 5], "y": [0, 0, 1]})
ZEROS = pd.DataFrame({"a": [0, 1], "b": [0, 1], "y": [0, 1]})


@pytest.mark.parametrize("table", [moons(), noise(60, 1), noise(60, 5), ONE_CLASS, ZEROS])
def test_a_proof_without_a_bias_says_so_and_its_numbers_check(table):
    found = diagnosed(table, fit_intercept=False)
    assert "no boundary through the origin parts" in found.verdict[0]
    assert "No linear model without a bias gets" in found.verdict[1]
    proof = rows_of_the_proof(found)
    cells = np.array([row[1:] for row in proof.rows], float)
    shares = cells[:, -1]
    assert shares.min() > 0
    np.testing.assert_allclose((shares * (2 * cells[:, -2] - 1)) @ cells[:, :-2], 0, atol=1e-8)

    ax = plot.proof(table.drop(columns="y"), table.y, found.findings)
    assert re.search("no line through the origin|no linear model without a bias", ax.get_title().replace("\n", " "))
    (origin,) = (line for line in ax.lines if line.get_label() == "the origin")
    assert ax.get_xlim()[0] < origin.get_xdata()[0] < ax.get_xlim()[1]


@pytest.mark.parametrize("table", [moons(), noise(60, 5) + np.array([1, 2, 3, 4, 5, 0])])
def test_without_a_bias_the_star_lies_in_both_shapes(table):
    X = table.drop(columns="y")
    ax = plot.proof(X, table.y, rb.separability(X, table.y, fit_intercept=False))
    marks = {line.get_label(): line.get_xydata()[0] for line in ax.lines}
    assert len(ax.patches) == 2
    assert np.abs(marks["in both shapes"] - marks["the origin"]).max() > 0.1
    for shape in ax.patches:
        for mark in marks.values():
            assert any(Path(shape.get_xy()).contains_point(mark, radius=radius) for radius in (1e-6, -1e-6))


def test_several_classes_without_a_bias():
    iris = load_iris(as_frame=True)
    found = diagnosed(iris.data.assign(y=iris.target), fit_intercept=False)
    assert "without a bias" in found.findings.reason
    assert all("without a bias" in line or "through the origin" in line for line in found.verdict)


@pytest.mark.parametrize("index", [np.arange(1000, 1080), [f"Doe, case {number}" for number in range(80)]])
def test_a_frames_rows_go_by_its_own_index(index):
    table = noise(80, 2).set_axis(index).sample(frac=0.8, random_state=0)
    table.iloc[:5, -1] = np.nan
    found = diagnosed(table)
    labels = table.dropna().index[found.findings.witness].tolist()
    proof = rows_of_the_proof(found)
    assert [row[0] for row in proof.rows] == [f"row {label!r}" for label in labels]
    assert [[float(cell) for cell in row[1:3]] for row in proof.rows] == table.loc[labels].iloc[
        :, :2
    ].to_numpy().tolist()
    assert all(repr(label) in found.verdict[1] for label in labels)

    kept = table.dropna()
    ax = plot.proof(kept[["x0", "x1"]], kept.y, found.findings)
    assert [text.get_text() for text in ax.texts] == [f"row {label}" for label in labels]


def test_rows_with_no_index_of_their_own_go_by_position():
    X, y = datasets.xor()
    table = X.assign(y=y)
    assert diagnosed(table.set_axis([7, 7, 8, 8])).verdict[1].endswith("positions 0, 1, 2 and 3.")
    assert diagnosed(pl.from_pandas(table)).verdict[1].endswith("rows 0, 1, 2 and 3.")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_long_proof_names_all_its_rows():
    table = noise(300, 30)
    run = rb.train(table, "y", textbook=True, max_iter=3, folds=0)
    (line,) = (line for line in run.verdict if line.startswith("No linear model"))
    assert list(map(int, re.findall(r"\d+", line.partition(":")[2]))) == run.separability.witness.tolist()

    found = diagnosed(table.assign(y=np.arange(300) % 3))
    by_class = next(table for table in found.tables() if table.title.startswith("Each class"))
    for row, alone in zip(by_class.rows, found.findings.by_class.values(), strict=True):
        assert list(map(int, re.findall(r"\d+", row[2]))) == alone.witness.tolist()
