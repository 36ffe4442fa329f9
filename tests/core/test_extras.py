"""The advice for a missing extra, in real environments that hold only Rosenblatt and a stand-in for the extra."""

import os
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import pytest

import rosenblatt as rb
from rosenblatt.core import extras
from rosenblatt.core.errors import MissingExtraError

EXTRAS = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["optional-dependencies"]
NEEDING_ONNX = """
from rosenblatt.core.extras import require
try:
    require("onnx")
except ImportError as error:
    print(str(error).partition("Run: ")[2])
"""


def stand_in_for_onnx(folder):
    with zipfile.ZipFile(folder / "onnx-99-py3-none-any.whl", "w") as wheel:
        wheel.writestr("onnx.py", "")
        wheel.writestr("onnx-99.dist-info/METADATA", "Metadata-Version: 2.1\nName: onnx\nVersion: 99\n")
        wheel.writestr("onnx-99.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("onnx-99.dist-info/RECORD", "")


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_advice_installs_the_extra_from_any_folder(tmp_path, installer):
    environment = tmp_path / "my tools"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (site,) = environment.glob("lib/*/site-packages")
    libraries = Path(sysconfig.get_path("purelib"))
    shared = [*libraries.glob("rosenblatt-*"), libraries / "lazy_loader", Path(rb.__file__).parent]
    if installer == "pip":
        shared.append(libraries / "pip")
    for path in shared:
        (site / path.name).symlink_to(path)
    stand_in_for_onnx(tmp_path)
    (tmp_path / "uv.toml").write_text('no-index = true\nno-cache = true\nfind-links = ["."]\n')
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])
    offline = {"PATH": path, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ".", "PIP_CONFIG_FILE": os.devnull}

    def advice():
        return subprocess.check_output([environment / "bin" / "python", "-c", NEEDING_ONNX], text=True)

    command = advice()
    assert command.endswith(f' "{EXTRAS["onnx"][0]}"\n')
    subprocess.run(command, shell=True, check=True, cwd=tmp_path, env=offline)
    assert advice() == ""


def test_under_pipx_the_advice_is_to_inject_all_that_the_extra_has(tmp_path, monkeypatch):
    (environment := tmp_path / "rosenblatt").mkdir()
    (environment / "pipx_metadata.json").touch()
    monkeypatch.setattr(sys, "prefix", str(environment))
    monkeypatch.setitem(sys.modules, "tornado", None)
    with pytest.raises(MissingExtraError) as caught:
        extras.require("explore")
    packages = " ".join(f'"{package}"' for package in sorted(EXTRAS["explore"]))
    assert str(caught.value).endswith(f"Run: pipx inject rosenblatt {packages}")


def test_a_narrow_terminal_gets_the_command_on_one_line(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "tornado", None)
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    (line,) = cli("explore", status=1).err.splitlines()
    assert "tornado>=" in line
