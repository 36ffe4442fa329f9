import os
import signal
import subprocess
import sys

import pytest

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


def test_ctrl_c_ends_a_fit():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "interrupted\n"
        finally:
            child.kill()


def test_only_the_first_process_compiles(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    outputs = [subprocess.check_output([sys.executable, "-c", COUNTING], env=env, text=True) for _ in range(2)]
    assert outputs == ["compiling\n", ""]


@pytest.mark.parametrize(("suffix", "fault"), [(".nbi", "empty"), (".nbc", "garbled"), (".nbi", "unwritable")])
def test_a_bad_cache_file_only_costs_a_compile(tmp_path, suffix, fault):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}

    def run():
        return subprocess.check_output([sys.executable, "-c", COUNTING], env=env, text=True)

    run()
    (file,) = tmp_path.rglob(f"*{suffix}")
    if fault == "unwritable":  # Even root cannot write over a folder.
        file.unlink()
        file.mkdir()
    else:
        file.write_bytes(b"" if fault == "empty" else file.read_bytes()[:200] + b"?")
    assert run() == "compiling\n"
    assert fault == "unwritable" or run() == ""
