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
from rosenblatt.kernels.simd import cache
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
import sys
from rosenblatt.kernels.simd.compile import announce_compiling
from rosenblatt.kernels.rows import as_rows
from scipy.sparse import eye_array
with announce_compiling(lambda: print("compiling")):
    as_rows(eye_array(3))
print("with Numba" * ("numba" in sys.modules), end="")
"""
COMPILED = "compiling\nwith Numba"


def test_ctrl_c_ends_a_fit():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "interrupted\n"
        finally:
            child.kill()


def test_only_the_first_process_compiles_or_imports_numba(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    later = "import numba; print(numba.njit(lambda x: x + 1)(1), end='')"
    scripts = COUNTING, COUNTING + later
    assert [subprocess.check_output([sys.executable, "-c", own], env=env, text=True) for own in scripts] == [
        COMPILED,
        "2",
    ]


@pytest.mark.parametrize("fault", ["empty", "cut short", "one bit", "other source", "unknown symbol", "unwritable"])
def test_a_bad_cache_file_is_never_loaded(tmp_path, monkeypatch, fault):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    code = cache.Code(b"machine code", "entry", "environment", ["numba_adapt_ndarray", "PyErr_Clear"])
    cache.write("kernel", code)
    assert cache.read("kernel") == code
    (file,) = tmp_path.iterdir()
    whole = file.read_bytes()
    if fault == "other source":
        monkeypatch.setattr(cache, "_origin", lambda: b"edited")
    elif fault == "unknown symbol":  # LLVM would end the process.
        cache.write("kernel", code._replace(needs=["no_such_function"]))
    elif fault == "unwritable":  # Even root cannot write over a folder.
        file.unlink()
        file.mkdir()
    else:
        file.write_bytes({"empty": b"", "cut short": whole[:-1], "one bit": whole.replace(b"code", b"cope")}[fault])
    assert cache.read("kernel") is None
    cache.write("kernel", code)
    assert cache.read("kernel") == (None if fault == "unwritable" else code)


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


def test_only_our_own_files_that_have_long_been_unused_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    code = cache.Code(b"machine code", "entry", "environment", [])
    days_old = {"forgotten": 61, "recent": 59, "used again": 400}
    for name in days_old:
        cache.write(name, code)
    (foreign := tmp_path / "notes.kernel").touch()
    os.utime(foreign, (0, 0))
    for name, days in days_old.items():
        then = time.time() - days * 24 * 3600
        os.utime(cache._path(name), (then, then))
    cache.read("used again")
    cache.write("new", code)
    assert [name for name in days_old if cache.read(name)] == ["recent", "used again"]
    assert foreign.exists()


def test_a_user_without_a_home_gets_no_cache_in_the_working_folder(tmp_path, monkeypatch):
    for name in "NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    monkeypatch.chdir(tmp_path)
    cache.write("kernel", cache.Code(b"machine code", "entry", "environment", []))
    assert cache.read("kernel") is None
    assert not list(tmp_path.iterdir())
