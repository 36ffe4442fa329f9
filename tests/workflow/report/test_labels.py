import html
import re

import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb
from rosenblatt import plot
from rosenblatt.model_selection.evaluate import scores_on
from rosenblatt.plot.canvas import blank_figure
from rosenblatt.workflow.report.content import Section
from rosenblatt.workflow.report.page import render_report
from rosenblatt.workflow.report.scores import class_tables


def all_the_words(result):
    section = result.section("")
    cells = [cell for table in section.tables for row in (table.columns, *table.rows) for cell in row]
    words = [*section.verdict, *cells, *(f"{table.title} {table.note}" for table in section.tables)]
    for picture in section.pictures:
        words += [picture.caption, *map(html.unescape, re.findall(r"<text[^>]*>([^<]*)", picture.svg.decode()))]
    return "\n".join(words)


def write_table(labels):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.normal(size=90), "b": random.normal(size=90)})
    table["y"] = np.where(table.a + random.normal(size=90) > 0.7, *labels)
    table.to_csv("a.csv", index=False)


@pytest.mark.parametrize(
    ("labels", "as_python"),
    [
        (("TRUE", "FALSE"), "(?<!=)(True|False)"),
        (("+771", "-771"), r"(?<![-+.\d])771\b"),
        (("771.50", "881.50"), r"(77|88)1\.5\b"),
    ],
)
def test_a_class_is_spelt_as_in_its_file_everywhere(labels, as_python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(labels)
    run = rb.train("a.csv", "y", model="logistic", threshold="f1", out="model.json")
    results = [run, rb.score("model.json", "a.csv"), rb.diagnose("a.csv", "y")]
    if labels[0] != "TRUE":  # The pictures take time, and are given the same names whatever they are.
        for result in results:
            result.pictures = tuple
    for result in results:
        words = all_the_words(result)
        assert all(label in words for label in labels)
        assert not re.findall(as_python, words)
        assert set(result.as_json()["classes"]) == set(labels)
    assert run.as_json()["held_out"]["positive"] in labels


@pytest.mark.parametrize("label", ["山田\u3000太郎", "très\xa0bon", "می\u200cشود", "a\\b"])
def test_a_label_is_itself_in_the_headline(label):
    X, y = rb.datasets.xor()
    found = rb.diagnose(X.assign(y=np.where(y, label, "other")), "y")
    assert f"'{label}'" in found.verdict[0]


def test_a_control_character_in_a_label_is_spelt_out():
    X, y = rb.datasets.xor()
    assert r"'a\x1b[2J\u202e'" in rb.diagnose(X.assign(y=np.where(y, "a\x1b[2J\u202e", "b")), "y").verdict[0]


def scores_of(n_classes, rows_a_class, name):
    random = np.random.default_rng(0)
    codes = np.arange(n_classes).repeat(rows_a_class)
    X = np.eye(n_classes)[codes] + random.normal(0, 0.5, (len(codes), n_classes))
    y = np.array([name(code) for code in range(n_classes)])[codes]
    return scores_on(rb.Perceptron(max_iter=2).fit(X, y), X, y, len(y))


NAMES = [int, "specimens of the northern kind, number {:02}".format]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("n_classes", "rows_a_class"), [(10, 3000), (30, 150)])
def test_the_numbers_of_a_confusion_matrix_lie_apart(n_classes, rows_a_class, name):
    ax = plot.confusion(scores_of(n_classes, rows_a_class, name), ax=blank_figure().add_subplot())
    ax.figure.draw_without_rendering()
    assert len(ax.texts) > n_classes
    for texts in (ax.texts, ax.get_xticklabels(), ax.get_yticklabels()):
        boxes = [text.get_window_extent() for text in texts]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("n_classes", [10, 30])
def test_a_report_has_one_confusion_table_that_fits_a4(browser, n_classes, name):
    scores = scores_of(n_classes, 300, name)
    section = Section("Part 1", ["A headline."], class_tables(scores, "held out", whole=True), [], [])
    page = browser.new_page(viewport={"width": 688, "height": 1000})  # A4, less its margins.
    page.emulate_media(media="print")
    page.set_content(render_report([section], title="", command=""))
    matrix = page.locator("h3:has-text('Confusion matrix') ~ div table")
    counts = matrix.locator("td").all_inner_texts()
    box = matrix.bounding_box()
    size = matrix.evaluate("table => parseFloat(getComputedStyle(table).fontSize)")
    page.close()
    assert list(map(int, counts)) == scores.confusion.ravel().tolist()
    assert box["x"] + box["width"] <= 688
    assert size >= 6
