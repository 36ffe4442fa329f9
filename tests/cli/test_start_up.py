"""On a small table, a command's time is that of its imports. These pin what it does without."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rosenblatt.kernels.simd.cache import suits_numba

HEAVY = {"dask", "jinja2", "joblib", "matplotlib", "narwhals", "pandas", "rich.console", "sklearn", "xopen"}


def imported_by(*commands):
    probe = f"import sys; from rosenblatt.cli import main; assert not any(map(main, {commands})); print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", probe], text=True).splitlines()[-1].split())


@pytest.mark.parametrize(
    ("options", "allowed"),
    [
        ("--target sold --model logistic --ignore review", set()),
        ("--target price --model linear --ignore review", set()),
        ("--target sold --model perceptron --threshold f1", {"scipy"}),  # Words make sparse rows.
    ],
)
def test_a_job_on_a_csv_file_imports_no_heavy_library(cli, options, allowed):
    random = np.random.default_rng(0)
    size = random.normal(50, 10, 300).round(1)
    table = pd.DataFrame({"size": np.where(random.random(300) < 0.1, np.nan, size)})
    table["region"] = random.choice(["north", "east", "south"], 300)
    table["review"] = [" ".join(words) for words in random.choice(["good", "bad", "big", "dear", "new"], (300, 8))]
    table["price"] = (3 * size + random.normal(0, 20, 300)).round(2)
    table["sold"] = np.where(size + random.normal(0, 10, 300) > 50, "yes", "no")
    table.to_csv("a.csv", index=False)
    commands = (
        ["train", "a.csv", *options.split(), "--out", "m.json"],
        ["predict", "m.json", "a.csv", "--out", "p.csv", "--force"],
        ["score", "m.json", "a.csv"],
    )
    for command in commands:  # Any compiling happens here.
        cli(*command)
    # With a version of Numba that our cache does not serve, every process imports Numba, and so SciPy.
    unwanted = HEAVY | ({"numba", "scipy"} if suits_numba() else set())
    assert imported_by(*commands) & unwanted <= allowed


def test_the_program_runs_what_libraries_leave_for_its_end():
    probe = """
import atexit, rosenblatt.cli as cli
cli.main = lambda: atexit.register(print, "the last words", end="") and 3
cli.run_and_exit()
"""
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, env=environment, check=False)
    assert (done.returncode, done.stdout) == (3, "the last words")


def test_the_program_puts_off_what_scipy_imports_for_nothing():
    probe = """
import sys, rosenblatt.cli as cli
cli.main = lambda: 0
cli.run()
import numpy, scipy.sparse
assert not {"numpy.f2py.f2py2e", "numpy.testing._private"} & set(sys.modules)
numpy.testing.assert_equal(scipy.sparse.eye(2).sum(), 2)
"""
    subprocess.run([sys.executable, "-c", probe], check=True)
