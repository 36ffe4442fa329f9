"""These hold with either cache, and `make test-lowest` runs them with Numba's own."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import rosenblatt
from rosenblatt.kernels.simd.compile import compiled

ENDLESS = """
import numpy as np, rosenblatt as rb
X, y = np.random.default_rng(0).random((200_000, 20)), np.arange(200_000) % 2
rb.Perceptron().fit(X, y)
try:
    print("ready", flush=True)
    rb.Perceptron.textbook(max_iter=10**9).fit(X, y)
except KeyboardInterrupt:
    print("interrupted")
"""

COUNTING = """
from rosenblatt.kernels.simd.compile import announce_compiling
from rosenblatt.kernels.rows import as_rows
from scipy.sparse import eye_array
with announce_compiling(lambda: print("compiling")):
    as_rows(eye_array(3))
"""
COMPILED = "compiling\n"


def test_ctrl_c_ends_a_fit():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "interrupted\n"
        finally:
            child.kill()


def test_each_form_of_argument_gets_its_own_code(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    corner = compiled(lambda rows, factor: rows[0, 1] * factor)
    rows = np.arange(12.0).reshape(3, 4)
    forms = [(rows, 2), (rows, 0.5), (rows.T, 2), (rows[:, ::2], 2), (rows.astype(np.float32), 2), (rows, np.int64(3))]
    assert [corner(*form) for form in forms] == [2, 0.5, 8, 4, 2, 3]


def run_counting(**variables):
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    env |= {name: str(value) for name, value in variables.items()}
    return subprocess.check_output([sys.executable, "-c", COUNTING], env=env, text=True)


def test_installations_share_the_users_cache_where_their_kernels_are_equal(tmp_path):
    home = {"HOME": tmp_path / "home", "XDG_CACHE_HOME": ""}
    package = tmp_path / "site" / "rosenblatt"
    shutil.copytree(Path(rosenblatt.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    installed = set(package.rglob("*"))
    assert run_counting(**home, PYTHONPATH=package.parent, PYTHONDONTWRITEBYTECODE=1) == COMPILED
    assert set(package.rglob("*")) == installed  # Or uninstalling would leave files behind.
    assert run_counting(**home, NUMBA_NUM_THREADS=1) == ""  # As in a worker of joblib.

    with (package / "kernels" / "__init__.py").open("a") as source:
        source.write("# edited\n")
    assert run_counting(**home, PYTHONPATH=package.parent) == COMPILED
    assert run_counting(**home) == ""
    assert run_counting(**home, NUMBA_OPT=1) == COMPILED


def test_damaged_files_cost_one_compile(tmp_path):
    run_counting(NUMBA_CACHE_DIR=tmp_path)
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        file.write_bytes(file.read_bytes()[:40])
    assert [run_counting(NUMBA_CACHE_DIR=tmp_path) for _ in range(2)] == [COMPILED, ""]


def test_only_our_own_entries_that_have_long_been_unused_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def entry_made_by(value):
        before = set(tmp_path.iterdir())
        compiled(double)(value)
        (entry,) = set(tmp_path.iterdir()) - before
        return entry

    forgotten, recent, used_again = map(entry_made_by, (1, 1.0, True))
    (foreign := tmp_path / "notes.kernel").touch()
    for path, days in {forgotten: 61, recent: 59, used_again: 400, foreign: 400}.items():
        then = time.time() - days * 24 * 3600
        os.utime(path, (then, then))
    compiled(double)(True)
    new = entry_made_by(np.float32(1))
    assert set(tmp_path.iterdir()) == {recent, used_again, foreign, new}


@pytest.mark.parametrize("trouble", ["no home", "no folder"])
def test_with_nowhere_to_keep_it_a_kernel_runs_and_leaves_nothing(tmp_path, monkeypatch, trouble):
    for name in "NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    if trouble == "no folder":
        monkeypatch.setenv("NUMBA_CACHE_DIR", os.devnull)
    monkeypatch.chdir(tmp_path)
    assert compiled(double)(4) == 8
    assert not list(tmp_path.iterdir())
    assert not list(Path(__file__).parent.rglob("*.nbi"))


def double(value):
    return 2 * value
