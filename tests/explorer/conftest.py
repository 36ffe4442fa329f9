"""Each test that visits a page does so in Chromium and in Firefox."""

import re
import shutil

import pytest


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def any_browser(request, browser_driver):
    if request.param == "chromium":
        yield request.getfixturevalue("browser")
        return
    firefox = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("needs Firefox on PATH")
    # This channel speaks WebDriver BiDi, and so drives Firefox as it is shipped.
    with browser_driver.firefox.launch(channel="moz-firefox", executable_path=firefox) as browser:
        yield browser


@pytest.fixture
def new_tab(any_browser):
    """Opens tabs. A script's error, a dialog or a request for anything but the page fails the test."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    context = any_browser.new_context()
    faults = []
    context.on("request", lambda request: is_expected(request.url) or faults.append(request.url))

    def open_tab(address, size=(1280, 600)):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(address)
        return page

    yield open_tab
    context.close()
    assert faults == []


def is_expected(address):
    return re.match(r"file:|data:|about:|http://127\.0\.0\.1:\d+/((ws)?\?token|open\?ticket)=", address)


@pytest.fixture
def visit(new_tab):
    from playwright.sync_api import expect

    def open_explorer(*arguments):
        page = new_tab(*arguments)
        expect(page.get_by_role("status")).to_contain_text("Separable")
        return settled(page)

    return open_explorer


def settled(page):
    page.locator(".rosenblatt[aria-busy=false]").wait_for()
    return page


def assert_readable(page):
    """No words are cut off or spill out of their box, and the neuron's labels have 10 pixels."""
    spilling = """parts => parts
        .filter(part => part.scrollHeight > part.clientHeight + 1 || part.scrollWidth > part.clientWidth + 1)
        .map(part => part.className)"""
    assert page.locator(".rosenblatt, .verdict p, .working, .inside, .player").evaluate_all(spilling) == []
    sizes = "texts => texts.map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)"
    assert min(page.locator(".neuron text").evaluate_all(sizes)) >= 10
