import csv
import io
import json
import os
import shutil
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")


def _data_folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"needs outside data: set {variable} to its folder")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def lessons_folder():
    return _data_folder("ROSENBLATT_LESSONS")


@pytest.fixture(scope="session")
def waveforms_folder():
    return _data_folder("ROSENBLATT_WAVEFORMS")


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch", reason="needs PyTorch")


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium on PATH")


@pytest.fixture(scope="module")
def browser_driver():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(chromium, browser_driver):
    flags = ["--disable-background-networking", "--disable-component-update"]
    return browser_driver.chromium.launch(executable_path=chromium, args=flags, chromium_sandbox=os.geteuid() != 0)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    if os.environ.get("ROSENBLATT_NO_SKIPS") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report


class Command:
    """Runs the command line in this process, in a folder of its own."""

    def __init__(self, capture):
        self._capture = capture

    def __call__(self, *arguments, status=0):
        """Give what it printed, as `.out` and `.err`."""
        from rosenblatt.cli import main

        found, printed = main([str(argument) for argument in arguments]), self._capture.readouterr()
        assert found == status, printed.err
        return printed

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").out)

    def rows(self, *arguments):
        return list(csv.DictReader(io.StringIO(self(*arguments).out, newline="")))


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(capsys)


@pytest.fixture(scope="module")
def cluster():
    """Two worker processes, on loopback."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    ) as started:
        yield started
