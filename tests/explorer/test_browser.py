"""The explorer in headless Chromium."""

import http.client
import os
import re
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

import rosenblatt as rb

expect.set_options(timeout=30_000)
NAME = "<img src=x onerror=alert(1)> $$a$$"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    X, y = rb.datasets.clusters()
    path = tmp_path_factory.mktemp("explorer") / "own.csv"
    X.rename(columns={"x1": NAME}).assign(kind=y.map({0: "<b>low", 1: "high"})).to_csv(path, index=False)
    command = [sys.executable, "-m", "rosenblatt", "explore", path, "--target", "kind", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.url = re.search(r"http\S+", process.stdout.readline())[0]
            yield process
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=30)[1]
            assert process.returncode == 0
        finally:
            process.kill()


@pytest.fixture(scope="module")
def browser(chromium):
    flags = ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def visit(browser, server):
    """Opens tabs. A request for anything but the explorer is stopped, and fails the test."""
    context, faults = browser.new_context(viewport={"width": 1150, "height": 800}), []
    context.route(
        lambda url: not url.startswith(server.url), lambda route: (faults.append(route.request.url), route.abort())
    )

    def open_tab():
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.goto(server.url)
        expect(page.locator(".verdict")).to_contain_text("Separable")
        return page

    yield open_tab
    context.close()
    assert faults == []


def drawn(page, name, column):
    return page.evaluate(f"Array.from(Bokeh.documents[0].get_model_by_name('{name}').data.{column})")


def click_at(page, x, y):
    place = page.evaluate(
        """([x, y]) => {
            const view = Bokeh.index.find_one(Bokeh.documents[0].get_model_by_name('plane'))
            const corner = view.el.getBoundingClientRect()
            return [corner.left + view.frame.x_scale.compute(x), corner.top + view.frame.y_scale.compute(y)]
        }""",
        [x, y],
    )
    page.mouse.click(*place)


def enter(page, label, value):
    page.get_by_label(label, exact=True).fill(str(value))
    page.keyboard.press("Enter")


def test_fitting_the_line(visit):
    page = visit()
    page.get_by_text("Fit a line").click()
    result = page.locator(".result").first
    expect(page.locator(".limit")).to_contain_text("0.004841")
    enter(page, "Tolerance", 1e-6)
    enter(page, "Iterations", 10_000)
    expect(result).to_contain_text("after 221 iterations: w = 0.512793")
    assert len(drawn(page, "cost", "y")) == 221
    x, y = drawn(page, "neuron", "x"), drawn(page, "neuron", "y")
    assert (y[1] - y[0]) / (x[1] - x[0]) == pytest.approx(0.512793, abs=1e-6)
    slider = page.locator(".noUi-base").first
    slider.click(position={"x": slider.bounding_box()["width"] * 0.8, "y": 3})
    expect(result).to_contain_text("Diverged")
    assert drawn(page, "neuron", "x") == []


def test_a_click_changes_the_verdict_in_its_own_tab_alone(visit):
    other, page = visit(), visit()
    click_at(page, 1.0, 3.0)
    expect(page.locator(".verdict")).to_contain_text("Not separable")
    assert len(drawn(page, "rows", "x")) == 81
    assert drawn(page, "rows", "x")[-1] in drawn(page, "proof", "x")
    assert len(drawn(other, "rows", "x")) == 80
    page.wait_for_timeout(400)  # Or the two clicks would be one double click.
    click_at(page, 1.0, 3.0)
    expect(page.locator(".verdict")).to_contain_text("must converge")
    assert drawn(page, "proof", "x") == []


def test_stepping_through_updates(visit):
    page = visit()
    page.get_by_label("Data").last.select_option("XOR")
    page.get_by_label("Step by").select_option("update")
    expect(page.locator(".caption")).to_contain_text("Update")
    page.locator("button.first").click()
    expect(page.locator(".caption")).to_contain_text("The start")
    page.locator("button.next").click()
    expect(page.locator(".caption")).to_contain_text("Update 1, in epoch 1: row 0 scored 0")
    assert drawn(page, "moved by", "x") == [0]


def test_the_server_is_for_this_machine_alone(server):
    address = urlsplit(server.url)
    listening = [c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]

    def status(path, **headers):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    foreign = f"elsewhere.invalid:{address.port}"
    assert status("/") == 200
    assert status("/", Host=foreign) == status("/ws", Host=foreign, Origin=f"http://{foreign}") == 403
    assert status("/ws", Origin=f"http://{foreign}") == 403
