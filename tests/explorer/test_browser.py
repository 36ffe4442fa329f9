"""The explorer's server, and its page in headless Chromium and Firefox."""

import http.client
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from playwright.sync_api import expect

import rosenblatt as rb
from tests.explorer.conftest import assert_readable, settled

NAME = "<img src=x onerror=alert(1)> $$a$$"


@contextmanager
def running(*arguments, stop=signal.SIGINT, **environment):
    command = [sys.executable, "-m", "rosenblatt", "explore", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=os.environ | environment, **pipes) as process:
        try:
            process.url = re.search(r"http\S+", process.stdout.readline())[0]
            yield process
            process.send_signal(stop)
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    X, y = rb.datasets.clusters()
    path = tmp_path_factory.mktemp("explorer") / "own.csv"
    X.rename(columns={"x1": NAME}).assign(kind=y.map({0: "<b>low", 1: "high"})).to_csv(path, index=False)
    with running(path, "--target", "kind", "--no-browser") as process:
        yield process
    assert process.returncode == 0


def enter(page, label, value):
    page.get_by_role("spinbutton", name=label).fill(str(value))
    page.keyboard.press("Enter")


def click_in(page, selector, across, down):
    page.locator(selector).scroll_into_view_if_needed()
    box = page.locator(selector).bounding_box()
    page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])


def test_a_press_on_the_thumb_counts_while_a_new_run_is_on_its_way(visit, server):
    page = visit(server.url)
    page.get_by_role("radio", name="XOR").click()
    page.get_by_role("radio", name="epoch").click()
    enter(page, "Epochs", 200)
    click_in(settled(page), ".bar input", 0.5, 0.5)
    expect(page.locator(".moment")).to_have_text("Epoch 100 of 200")
    settled(page)
    server.send_signal(signal.SIGSTOP)
    try:
        enter(page, "Epochs", 10)
        click_in(page, ".bar input", 0.5, 0.5)
    finally:
        server.send_signal(signal.SIGCONT)
    expect(page.locator(".moment")).to_have_text("Epoch 5 of 10")


def test_the_player_follows_each_new_run(visit, server):
    page = visit(server.url)
    page.get_by_role("radio", name="XOR").click()
    page.get_by_role("radio", name="epoch").click()
    for epochs in (200, 10):
        enter(page, "Epochs", epochs)
        click_in(page, ".bar input", 0.5, 0.5)
        expect(page.locator(".moment")).to_have_text(f"Epoch {epochs // 2} of {epochs}")
    page.get_by_role("button", name="Previous step").click()
    expect(page.locator(".moment")).to_have_text("Epoch 4 of 10")
    page.get_by_role("spinbutton", name="Epochs").fill("1")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".moment")).to_have_text("The start")
    expect(page.locator(".moment")).to_have_text("Epoch 1 of 1")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_a_click_counts_only_on_the_plane_and_in_its_own_tab(visit, server):
    other, page = visit(server.url), visit(server.url)
    verdict = page.get_by_role("status")
    click_in(page, ".plane", 0.01, 0.5)
    click_in(page, ".plane", 0.5, 0.98)
    click_in(page, ".pointer", 0.7, 0.25)
    expect(verdict).to_contain_text(re.compile("of 81 points.*Not separable", re.DOTALL))
    expect(other.get_by_role("status")).to_contain_text("80 of 80")
    click_in(page, ".pointer", 0.7, 0.25)
    expect(verdict).to_contain_text("80 of 80")


def test_the_keyboard_reaches_every_control_and_each_has_a_name(visit, server):
    page = visit(server.url)
    assert not re.search(
        r"- (button|slider|radio|switch|combobox|spinbutton|tab)\b(?! \")", page.locator("main").aria_snapshot()
    )
    page.get_by_role("application").press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("of 81 points")
    page.get_by_role("tab", name="Classify").press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("221 iterations")
    rate = page.get_by_role("spinbutton", name="Learning rate")
    for key, value in (("ArrowUp", "0.0015"), ("ArrowUp", "0.002"), ("ArrowDown", "0.0015")):
        rate.press(key)
        expect(rate).to_have_value(value)
    enter(page, "Learning rate", "0.0000005")
    expect(page.locator(".dial").first).to_contain_text("from 1e-6 to 10")
    expect(rate).to_have_value("0.0015")
    page.get_by_role("slider", name="Learning rate").press("End")
    expect(page.get_by_role("status")).to_contain_text("Diverged")
    expect(rate).to_have_value("10")


def test_users_text_stays_text_and_can_be_read_in_either_theme(visit, server):
    page = visit(server.url)
    for dark in (False, True):
        page.evaluate("dark => document.body.dataset.jpThemeLight = !dark", dark)
        colours = page.locator(".working").evaluate("e => [getComputedStyle(e).color, getComputedStyle(e).background]")
        ink, paper = (int(re.search(r"\d+", colour)[0]) for colour in colours)
        assert (ink - paper) * (1 if dark else -1) > 150
    expect(page.get_by_label("Across")).to_contain_text(NAME)
    page.get_by_role("button", name="Previous step").click()
    expect(page.locator(".working")).to_contain_text("<b>low")
    assert page.locator("img").count() == 0


def test_nothing_is_cut_off_in_a_small_window(visit, server):
    page = visit(server.url)
    page.get_by_role("radio", name="Clusters that overlap").click()
    for width, tab in ((1280, "Classify"), (850, "Classify"), (850, "Fit a line"), (1280, "Fit a line")):
        page.set_viewport_size({"width": width, "height": 600})
        page.get_by_role("tab", name=tab).click()
        for part in settled(page).locator(".verdict p, .working, .controls, .player").all():
            expect(part).to_be_in_viewport(ratio=0.99)
            assert part.evaluate("part => part.scrollHeight <= part.clientHeight + 1")
        assert page.locator("html").evaluate("page => page.scrollWidth == page.clientWidth")


def test_the_arithmetic_and_the_verdict_are_whole_and_readable(visit, server):
    page = visit(server.url)
    page.get_by_role("radio", name="Earthquakes, the slice").click()
    click_in(settled(page), ".pointer", 0.9, 0.1)
    page.get_by_role("button", name="Previous step").click()
    for tab in ("Classify", "Fit a line"):
        page.get_by_role("tab", name=tab).click()
        for width, height in ((1024, 768), (768, 1024), (880, 700), (400, 800)):
            page.set_viewport_size({"width": width, "height": height})
            assert_readable(settled(page))


def test_a_refusal_is_in_view_in_a_narrow_window_and_a_reload_loses_nothing(visit, server):
    page = visit(server.url, (400, 600))
    click_in(page, ".pointer", 0.97, 0.03)
    enter(page, "Epochs", 7)
    enter(settled(page), "Epochs", 5000)
    expect(page.get_by_text("was not used")).to_be_in_viewport(ratio=0.99)
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("of 81 points")
    expect(page.get_by_role("spinbutton", name="Epochs")).to_have_value("7")


def test_the_browser_is_given_no_token_and_no_file_and_the_page_notices_the_servers_end(visit, tmp_path):
    opener, told = tmp_path / "browser", tmp_path / "told"
    opener.write_text(f'#!/bin/sh\necho "$@" > {told}.part; mv {told}.part {told}\n')
    opener.chmod(0o700)
    with running(BROWSER=str(opener), stop=signal.SIGTERM) as process:
        deadline = time.monotonic() + 30
        while not told.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        address = told.read_text().strip()
        assert address.startswith("http://127.0.0.1:")
        assert process.url.partition("=")[2] not in address
        page = visit(address)
        assert page.url == process.url
        expect(page.locator(".not-live")).to_be_hidden()
        with pytest.raises(HTTPError, match="403"):
            build_opener(ProxyHandler({})).open(address)
    expect(page.locator(".not-live")).to_contain_text("Not live")


def test_the_page_and_its_socket_need_the_token(server):
    address = urlsplit(server.url)
    listening = [c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "A" * 22 + "=="

    def statuses(query, **headers):
        found = []
        for path, more in (("/", {}), ("/ws", upgrade)):
            connection = http.client.HTTPConnection(address.netloc)
            connection.request("GET", f"{path}?{query}", headers=headers | more)
            found.append(connection.getresponse().status)
            connection.close()
        return found

    assert statuses(address.query) == [200, 101]
    for query in ("", "token=", address.query[:-1], "token=%C3%A9"):
        assert statuses(query) == [403, 403]
    foreign = f"elsewhere.invalid:{address.port}"
    assert statuses(address.query, Host=foreign) == statuses(address.query, Origin=f"http://{foreign}") == [403, 403]
