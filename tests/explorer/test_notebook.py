"""The explorer in a cell: live in JupyterLab, and recorded where there is no kernel."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

import rosenblatt as rb
from tests.explorer.conftest import assert_readable, settled


def test_a_saved_cell_plays_with_no_kernel(new_tab, saved, tmp_path):
    """A book may draw the widget too, from its saved state. Nothing answers it, so the recording must stay."""
    explorer, (recording, _) = saved
    book = tmp_path / "book.html"
    book.write_text(f'<!doctype html><meta charset="utf-8">{recording["text/html"]}', encoding="utf-8")
    page = new_tab(book.as_uri(), (780, 900))
    model = f'{{ get: () => "{explorer.recording}", send() {{}}, on() {{}} }}'
    draw = f'render({{ model: {model}, el: document.body.appendChild(document.createElement("div")) }});'
    page.add_script_tag(content=explorer._esm + draw, type="module")
    page.locator(".rosenblatt").wait_for(state="attached")
    expect(page.locator(".rosenblatt")).to_be_hidden()
    cell = page.frame_locator("iframe")
    expect(cell.get_by_role("status")).to_contain_text("221 iterations")
    cell.get_by_role("tab", name="Classify").click()
    expect(cell.get_by_role("status")).to_contain_text("Solved at epoch 5")
    page.wait_for_function("frames[0].document.querySelector('main').offsetHeight + 1 == frames[0].innerHeight")


@pytest.fixture(scope="module")
def saved():
    """An explorer, and the outputs that it leaves in its cell."""
    explorer, outputs = rb.explore(lesson="Fit a line"), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rosenblatt.explorer.notebook.display", lambda *bundles, raw: outputs.extend(bundles))
        explorer._ipython_display_()
    return explorer, outputs


def test_each_view_has_a_state_of_its_own(saved, monkeypatch):
    (explorer, (_, widget)), sent = saved, []
    monkeypatch.setattr(explorer, "send", sent.append)
    assert widget["application/vnd.jupyter.widget-view+json"]["model_id"] == explorer.model_id
    for view, actions in (("one", [("open", "Classify", None)]), ("two", [])):
        explorer._handle_custom_msg({"view": view, "actions": actions}, [])
    assert {answer["view"]: "221" in answer["regions"]["verdict"] for answer in sent} == {"one": False, "two": True}
    with pytest.raises(ValueError, match="Fit a line"):
        rb.explore(lesson="line")


@pytest.fixture
def jupyter_lab(tmp_path):
    """The address of a notebook that opens the explorer."""
    cells = [
        nbformat.v4.new_markdown_cell("# A lesson"),
        nbformat.v4.new_code_cell("import rosenblatt as rb; rb.explore()"),
    ]
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), tmp_path / "lesson.ipynb")
    environment = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    offline.append("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        *offline,
    ]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | environment) as process:
        try:
            deadline = time.monotonic() + 90
            while not list(tmp_path.glob("RUNTIME/jpserver-*.html")) and time.monotonic() < deadline:
                time.sleep(0.1)
            (facts,) = (json.loads(path.read_text()) for path in tmp_path.glob("RUNTIME/jpserver-*.json"))
            yield f"{facts['url']}lab/tree/lesson.ipynb?token={facts['token']}"
        finally:
            process.terminate()


def test_in_jupyterlab_the_live_view_replaces_the_recording_and_keeps_the_arrow_keys(browser, jupyter_lab):
    page = browser.new_page(viewport={"width": 1300, "height": 900})
    page.set_default_timeout(120_000)
    page.goto(jupyter_lab)
    page.get_by_text("| Idle").wait_for()
    page.locator(".jp-CodeCell .cm-content").press("Shift+Enter")
    bar = page.get_by_role("slider", name="Step of the run")
    bar.wait_for()
    expect(page.locator(".jp-OutputArea iframe")).to_be_hidden()
    settled(page)
    bar.focus()
    for update in (11, 10):
        page.keyboard.press("ArrowLeft")
        expect(page.locator(".moment")).to_contain_text(f"Update {update} of 11", timeout=30_000)
    expect(bar).to_be_focused()
    assert_readable(settled(page))
    with page.expect_request(
        lambda request: request.method == "PUT" and "contents/lesson" in request.url, timeout=30_000
    ):
        page.keyboard.press("Control+s")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".moment")).to_contain_text("Update 9 of 11", timeout=30_000)
    page.close()
