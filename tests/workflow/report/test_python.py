import html
import re
from pathlib import Path

import numpy as np
import pytest

import rosenblatt as rb


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = rb.datasets.moons()
    table = X.assign(y=np.where(y, "$5 <b>", "$9"), idle=np.arange(len(y)) % 7)
    table.to_csv("it's.csv", index=False)
    return table


def repeated(result, **variables):
    """Run what the report gives to repeat it."""
    result.pictures = tuple
    result.write_report("report.html")
    code = re.search(r"To repeat this</h3>\s*<pre><code>(.*?)</code>", Path("report.html").read_text(), re.DOTALL)[1]
    exec(html.unescape(code).replace("\nrb.", "\nagain = rb."), variables)
    return variables["again"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "logistic", "C": None, "ignore": np.array(["idle"]), "folds": np.int64(3), "memory_limit": np.inf},
        {"model": rb.Perceptron(units=8, class_weight={"$9": 2.0}, features=rb.Features(ignore=["idle"])), "seed": 3},
    ],
)
def test_a_run_is_repeated_by_its_reports_call(table, options):
    run = rb.train(Path("it's.csv"), "y", **options)
    again = repeated(run)
    assert again.verdict == run.verdict
    np.testing.assert_array_equal(again.model.parameters(), run.model.parameters())


def test_frames_and_a_fitted_model_go_by_name(table):
    run = rb.train(table, "y", test=table[::2], folds=0)
    assert run.command.endswith("rb.train(data, target='y', folds=0, test=test)")
    assert repeated(run, data=table, test=table[::2]).verdict == run.verdict
    scored = rb.score(run.model, table)
    assert repeated(scored, model=run.model, data=table).verdict == scored.verdict
    found = rb.diagnose(table, "x1", model="linear", features=("x2",), rates=[1e-3])
    assert repeated(found, data=table).verdict == found.verdict


def test_a_notebook_shows_the_verdict_once_whether_it_is_trusted_or_not(table, browser):
    run = rb.train(table, "y")
    run.pictures = tuple
    page = browser.new_page()
    page.set_content(run._repr_html_())
    assert page.frame_locator("iframe").locator("h2").inner_text() == run.verdict[0]
    assert "rb.train(data, target='y')" in page.frame_locator("iframe").locator("pre").inner_text()
    assert page.inner_text("body").strip() == ""

    page.locator("iframe, style").evaluate_all("all => all.forEach(each => each.remove())")  # As Jupyter does.
    shown = page.inner_text("body")
    cells = page.locator("td").all_inner_texts()
    page.close()
    assert all(line in shown for line in run.verdict)
    assert cells == [cell for row in run.tables()[0].rows for cell in row]
