import os
import subprocess
import sys

import pytest

from rosenblatt.kernels.simd import cache, cache_folder

pytestmark = pytest.mark.skipif(not cache.suits_numba(), reason="needs a Numba that our own cache is tested with")

USING_A_KERNEL = """
import sys
from rosenblatt.kernels.rows import as_rows
from scipy.sparse import eye_array
as_rows(eye_array(3))
print("numba" in sys.modules)
import numba
print(numba.njit(lambda x: x + 1)(1))
"""


def test_only_the_first_process_imports_numba(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = [subprocess.check_output([sys.executable, "-c", USING_A_KERNEL], env=env, text=True) for _ in range(2)]
    assert printed == ["True\n2\n", "False\n2\n"]


@pytest.mark.parametrize("version", ["0.61.2", "0.69.0", "0.680.0", "0.68.0rc1", None])
def test_other_versions_of_numba_do_not_get_this_cache(tmp_path, monkeypatch, version):
    monkeypatch.setattr(cache_folder, "NUMBA", tmp_path)
    if version:
        (tmp_path / "_version.py").write_text(f'{{"version": "{version}"}}')
    assert not cache.suits_numba.__wrapped__()


@pytest.mark.parametrize("fault", ["empty", "cut short", "one bit", "other source", "unknown symbol", "unwritable"])
def test_a_bad_cache_file_is_never_loaded(tmp_path, monkeypatch, fault):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    code = cache.Code(b"machine code", "entry", "environment", ["numba_adapt_ndarray", "PyErr_Clear"])
    cache.write("kernel", code)
    assert cache.read("kernel") == code
    (file,) = tmp_path.iterdir()
    whole = file.read_bytes()
    if fault == "other source":
        monkeypatch.setattr(cache_folder, "origin", lambda: b"edited")
        cache_folder.entry("kernel").write_bytes(whole)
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
