import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rosenblatt as rb

COMMAND = [sys.executable, "-m", "rosenblatt"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
OUT_OF_CORE = "train", "t.csv", "--target", "label", "--memory-limit", "0.01"
INTERRUPTED = """
from rosenblatt.cli import run
from rosenblatt.data.dask import cluster
def interrupt(*arguments):
    raise KeyboardInterrupt
cluster._run = interrupt
raise SystemExit(run())
"""


def run(*arguments, **variables):
    return subprocess.run([*COMMAND, *arguments], env=os.environ | variables, text=True, timeout=300, **PIPES)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a table, and a model of it."""
    folder = tmp_path_factory.mktemp("Zoë's files")
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=20_000), "town": random.choice(["Köln", "Lyon"], 20_000)})
    table["label"] = np.where(table.x > (table.town == "Lyon"), "yes", "no")
    table.to_csv(folder / "t.csv", index=False)
    done = run("train", folder / "t.csv", "--target", "label", "--out", folder / "m.json")
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_a_saved_model_predicts_and_compiles_only_once():
    assert run("predict", "m.json", "t.csv", "--out", "first.csv").returncode == 0
    again = run("predict", "m.json", "t.csv", "--out", "again.csv")
    assert "Compiling" not in again.stderr
    assert (pd.read_csv("again.csv").prediction == pd.read_csv("t.csv").label).mean() > 0.98
    assert list(Path(os.environ["LOCALAPPDATA"], "rosenblatt").rglob("*.kernel"))


def test_training_out_of_core_leaves_no_spilled_data(tmp_path):
    done = run(*OUT_OF_CORE, "--report", "report.html", TMPDIR=str(tmp_path))
    assert done.returncode == 0, done.stderr
    assert "through Dask" in done.stdout
    assert not list(tmp_path.iterdir())


def test_nor_does_an_interruption_while_spilled_rows_are_in_use(tmp_path):
    env = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", INTERRUPTED, *OUT_OF_CORE], env=env, text=True, timeout=300, **PIPES)
    assert done.stderr.endswith("Interrupted.\n")
    assert done.returncode == 130
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("bytes_read", [0, 10])  # Windows gives one error before a write, and another during it.
def test_a_closed_pipe_ends_predict_quietly(bytes_read):
    with subprocess.Popen([*COMMAND, "predict", "m.json", "t.csv"], **PIPES) as child:
        assert len(child.stdout.read(bytes_read)) == bytes_read
        child.stdout.close()
        complaints = [line for line in child.stderr if b"Compiling" not in line]
    assert complaints == []
    assert child.returncode == 141


def test_a_file_that_excel_has_open_is_refused_before_any_work():
    import _winapi

    assert run("predict", "m.json", "t.csv", "--out", "open.csv").returncode == 0
    before = Path("open.csv").read_bytes()
    others_may_only_read = 1
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    handle = _winapi.CreateFile("open.csv", access, others_may_only_read, 0, _winapi.OPEN_EXISTING, 0, 0)
    Path("bad.csv").write_text("x,town\n1,Lyon\n1,Lyon,too,many\n")  # Any work on it would end in another error.
    try:
        done = run("predict", "m.json", "bad.csv", "--out", "open.csv")
    finally:
        _winapi.CloseHandle(handle)
    assert done.returncode != 0
    assert "open.csv" in done.stderr
    assert "close it" in done.stderr.lower()
    assert Path("open.csv").read_bytes() == before


def test_a_tilde_is_the_users_folder(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.chdir(tmp_path)
    rb.save(rb.load("~/m.json"), "~\\copy.json")
    assert (folder / "copy.json").exists()
    assert len(rb.read_table("~/t.csv")) == 20_000
