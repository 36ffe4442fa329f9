"""Which pictures a report has, what is said under them, and whether the page fits on paper."""

import re

import numpy as np
import pytest
from sklearn import datasets as shipped

import rosenblatt as rb
from rosenblatt import datasets, plot
from rosenblatt.core.errors import SettingError
from rosenblatt.plot.canvas import blank_figure
from rosenblatt.plot.style import class_colour
from rosenblatt.workflow.report.content import ReportTable, Section
from rosenblatt.workflow.report.page import render_report
from rosenblatt.workflow.report.pictures import of_separability, of_study, of_training

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")


def titles(pictures):
    return [re.search(r'<text style="font(?:-weight)?: 700[^>]*>([^<]*)', own.svg.decode())[1] for own in pictures]


def axes():
    return blank_figure().add_subplot()


def test_a_run_with_no_mistakes_left_gets_only_its_boundary():
    X, y = datasets.clusters()
    model = rb.Perceptron.textbook().fit(X, y)
    scores = rb.evaluate(rb.LogisticNeuron(), *datasets.clusters(centres=(9, -9)))
    assert titles(of_training(model, X, y, {}, scores)) == ["Decision boundary"]


@pytest.mark.parametrize(("share", "curve"), [(0.5, "ROC curve"), (0.9, "Precision against recall")])
def test_a_rare_class_gets_precision_against_recall(share, curve):
    X, y = shipped.make_classification(300, 5, weights=[share], class_sep=0.5, random_state=0)
    model = rb.LogisticNeuron().fit(X, y)
    pictures = list(of_training(model, X, y, {}, rb.evaluate(model, X, y)))
    assert titles(pictures)[:3] == ["Decision boundary", "Confusion matrix", curve]
    assert "as far to the right as its score" in pictures[0].caption
    assert pictures[1].caption.startswith("Held out.")


def test_captions_claim_no_convergence_where_there_was_none():
    X, y = datasets.line("train")
    diverged = of_training(rb.LinearNeuron.textbook(learning_rate=1).fit(X, y), X, y, {})
    assert {"diverged" in title for title in titles(diverged)} == {True}
    study = of_study(X, y, rb.learning_rate_study(X, y, [1, 10]), {})
    assert next(study).caption.endswith("own learning rate. At 1 and 10 it grows without end.")


def test_a_class_keeps_its_colour_against_the_rest_and_rows_keep_the_texts_names():
    X, codes = shipped.make_blobs(60, centers=3, cluster_std=3, random_state=0)
    y = np.array(["5", "10", "20"])[codes]
    result = rb.separability(X, y)
    joint, *alone = of_separability(X, y, result, None, "b.csv, line {}".format, {})
    assert all(f">b.csv, line {row}<".encode() in joint.svg for row in result.witness)
    assert [picture.caption.split()[1] for picture in alone] == ["5", "10", "20"]
    for rank, picture in enumerate(alone):
        assert [class_colour(other).lower().encode() in picture.svg for other in range(3)] == [
            rank == n for n in range(3)
        ]


def test_the_scores_pictures_show_the_scores():
    X, y = datasets.by_name("clusters_overlap_100")
    scores = rb.evaluate(rb.LogisticNeuron(), X, y)
    assert [
        int(text.get_text()) for text in plot.confusion(scores, ax=axes()).texts
    ] == scores.confusion.ravel().tolist()
    curve, _, dot = (line.get_xydata() for line in plot.roc(scores, ax=axes()).lines)
    assert np.trapezoid(curve[:, 1], curve[:, 0]) == pytest.approx(scores.auc, abs=0.03)
    np.testing.assert_allclose(dot[0], scores.confusion[:, 1] / 50)
    values = rb.evaluate(rb.LinearNeuron(), *datasets.line())
    errors = plot.residuals(values, ax=axes()).collections[0].get_offsets()[:, 1]
    assert np.mean(errors**2) == pytest.approx(values.mse)
    with pytest.raises(SettingError, match="two classes"):
        plot.roc(values)


def test_the_bars_are_the_largest_mean_shares_in_order():
    X, y = shipped.load_breast_cancer(return_X_y=True, as_frame=True)
    model = rb.LogisticNeuron().fit(X, y)
    expected = rb.explain(model, X).drop(columns="bias").abs().mean().nlargest(15)
    ax = plot.importance(model, X, ax=axes())
    assert [label.get_text() for label in ax.get_yticklabels()] == expected.index.tolist()
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], expected)


def test_long_class_names_are_whole_in_the_verdict_and_stay_off_the_axes():
    iris, name = shipped.load_iris(as_frame=True), ("Pressed specimen " * 4 + "of {}" + ", from the coast" * 3).format
    table = iris.data.assign(kind=[name(each) for each in iris.target_names[iris.target]])
    headline = str(rb.diagnose(table, "kind")).splitlines()[0]
    assert f"{name('versicolor')!r} and {name('virginica')!r}" in headline
    ax = plot.boundary(rb.Perceptron().fit(iris.data, table.kind), iris.data, table.kind)
    assert ax.get_ylabel().replace("\n", " ") == "score of the third class minus score of the first class"


def test_a_close_up_of_a_proof_closes_in_on_both_axes():
    X, y = datasets.detector_slice()
    ax = plot.proof(X[["sta_lta", "kurtosis"]], y)
    assert ax.get_xlim()[1] < X.sta_lta.max() / 2
    assert ax.get_ylim()[1] < X["kurtosis"].max() / 2


@pytest.mark.parametrize(("columns", "comes_first"), [(3, True), (30, False)])
def test_a_table_in_many_bands_does_not_push_the_pictures_down(columns, comes_first):
    table = ReportTable("Counts", ["class", *map(str, range(columns))], [["a", *["12345"] * columns]] * 9)
    page = render_report([Section("Part 1", ["A headline."], [table], [], [])], title="", command="")
    assert (page.index("<h3>Counts") < page.index('class="pictures"')) == comes_first
    assert page.count("Counts, continued") == page.count("<table>") - 1


def test_a_line_that_fails_for_want_of_a_bias_is_not_told_to_bend():
    X, y = datasets.line()
    said = str(rb.train(X.assign(y=y + 100), "y", model="linear", fit_intercept=False))
    assert "Try without fit_intercept=False" in said
    assert "curve" not in said


def test_on_a4_every_cell_is_whole_and_the_title_is_largest(browser):
    long = "Patient reported outcome measure at the twelve month follow-up visit, number {}".format
    tables = [
        ReportTable("Wide", ["line", *map(str, range(64))], [["7", *(repr(1.7e9 + n / 7) for n in range(64))]]),
        ReportTable(
            "Long", ["class", "rows", *map(long, range(12))], [[long(n), "5", *["-0.0001234"] * 12] for n in range(3)]
        ),
        ReportTable("Unbroken", ["W" * 75, "患者の最高血圧" * 3], [["<b>" + "m" * 75, "患者の最高血圧" * 3]]),
    ]
    page = browser.new_page(viewport={"width": 688, "height": 1000})  # A4, less its margins.
    page.emulate_media(media="print")
    page.set_content(render_report([Section("Part 1", ["A headline."], tables, [], [])], title="", command=""))
    cells = page.locator("th, td").evaluate_all(
        "cells => cells.map(c => [c.innerText, c.getBoundingClientRect().toJSON()])"
    )
    sizes = page.locator("h1, h2, h3").evaluate_all("all => all.map(h => parseFloat(getComputedStyle(h).fontSize))")
    page.close()
    assert {text for text, _ in cells} == {
        cell for table in tables for row in (table.columns, *table.rows) for cell in row
    }
    assert max(box["right"] for _, box in cells) <= 688
    assert min(box["width"] for text, box in cells if text.startswith("Patient")) > 90
    assert sizes[0] > max(sizes[1:])
