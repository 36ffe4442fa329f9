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
    return (
        shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium on PATH")
    )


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
