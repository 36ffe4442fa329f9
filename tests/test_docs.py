"""The examples in the README, the manual and the notebooks, and the package as others install it."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_pages_examples_and_links(page, cli):
    """Blocks run in order. A console block's output must be printed, in that order, with ... for anything."""
    text, names, flags = page.read_text(encoding="utf-8"), {}, doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    for link in re.findall(r"\]\(([^):#]+)[)#]", text):
        assert (page.parent / link).exists()
    for preparation in re.findall(r'^python -c "(.*)"$', text, re.MULTILINE):
        exec(preparation, {})
    for kind, block in re.findall(r"```(pycon|console)\n(.*?)```", text, re.DOTALL):
        if kind == "pycon":
            example = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            complaints = []
            result = doctest.DocTestRunner(verbose=False, optionflags=flags).run(
                example, out=complaints.append, clear_globs=False
            )
            assert not result.failed, "".join(complaints)
            names = example.globs
            continue
        for command, expected in re.findall(r"^\$ rosenblatt (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            printed = cli(*shlex.split(command)).out
            assert doctest.OutputChecker().check_output(f"{expected}...", printed + " .", flags), printed


def test_the_debugger_stops_at_the_rule(tmp_path):
    text = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    script, line = re.search(r"```python\n(.*?)```\s*```sh\n(.*?)\n", text, re.DOTALL).groups()
    (tmp_path / "walk.py").write_text(script)
    line = line.replace("python", shlex.quote(sys.executable))
    done = subprocess.run(line, shell=True, cwd=tmp_path, input="where\ncontinue\n", capture_output=True, text=True)
    assert re.findall(r"\)(\w+)\(\)\n", done.stdout)[-5:] == ["run_epoch", "learn", "correct", "update", "update"]


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("1_the_moving_boundary", ["tensor([ 1., -1.])", "[1 7 6 4 4 6 4 4 4 5 5 5] 0.525", "last weights: 0.55"]),
        ("2_earthquakes_and_descent", ["[42  0]", "12800", "221 iterations; test MSE 0.10243", "0.0048411"]),
        ("3_beyond_a_straight_line", ["proof: [0 1 2 3]", "a product: converged", "4.0 4.0", "a kernel: converged"]),
    ],
)
def test_the_notebooks_give_the_lessons_results(name, results, request, tmp_path, monkeypatch):
    if name.startswith("1"):
        request.getfixturevalue("torch")
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    notebook = nbformat.read(ROOT / "examples" / f"{name}.ipynb", 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    text = "".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)
    assert all(result in text for result in results)
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 5


EXTRAS = "dask", "distributed", "anywidget", "onnx", "obspy", "torch", "rosenblatt"
WITHOUT_EXTRAS = """
import sys
sys.path[:0] = sys.argv[1:3]
from rosenblatt import __file__ as path
from rosenblatt.cli import main
assert path.startswith(sys.argv[1])
print(main(["demo"]), main(["explore"]), main(["seismic", "detect", "."]))
"""


def test_a_wheel_and_git_install_the_same_and_it_runs_the_demo_with_no_extras(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    source, target = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)

    def run(*command, cwd=source):
        return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True)

    def install(package, folder):
        options = "--no-index", "--no-deps", "--no-build-isolation", "--no-compile"
        run(sys.executable, "-m", "pip", "install", *options, "--target", folder, package)
        files = (file for file in (folder / "rosenblatt").rglob("*") if file.is_file())
        return {file.relative_to(folder): file.read_bytes() for file in files}

    for step in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m test"):
        run("git", *step.split())
    run(sys.executable, "-m", "build", "--no-isolation")
    assert install(*source.glob("dist/*.whl"), target) == install(f"git+{source.as_uri()}", tmp_path / "from-git")
    assert (target / "bin" / "rosenblatt").exists()
    assert (target / "rosenblatt" / "seismic" / "california.json").exists()
    (libraries := tmp_path / "libraries").mkdir()
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if not library.name.startswith(EXTRAS):
            (libraries / library.name).symlink_to(library)
    done = run(sys.executable, "-S", "-c", WITHOUT_EXTRAS, target, libraries, cwd=tmp_path)
    assert done.stdout.endswith("0 1 1\n")
    assert re.findall(r"of the extra (\w+)\. Run: .*pip install ", done.stderr) == ["explore", "seismic"]
    assert "Compiling" in done.stderr
    assert (tmp_path / "rosenblatt-demo.html").exists()
