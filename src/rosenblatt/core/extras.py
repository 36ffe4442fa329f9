"""Optional dependencies, and the command that installs them."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

from rosenblatt.core.errors import MissingExtraError

_MODULES = {
    "dask": ("dask", "distributed"),
    "explore": ("anywidget", "tornado"),
    "onnx": ("onnx",),
    "readstat": ("pyreadstat",),
    "seismic": ("obspy",),
    "torch": ("torch",),
}


def require(extra: str) -> None:
    """Raise one line with the install command, unless the extra is installed."""
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            raise MissingExtraError(f"This needs {module}, of the extra {extra}. Run: {_install_command(extra)}")


def _install_command(extra: str) -> str:
    """It names the extra's packages, since Rosenblatt is on no index and its source may be gone.

    It names this environment too, since a shell's own `pip` may belong to another.
    """
    packages = " ".join(map(_quoted, _requirements(extra)))
    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").exists():
        return f"pipx inject {_quoted(environment.name)} {packages}"
    if find_spec("pip"):
        return f"{_quoted(sys.executable)} -m pip install {packages}"
    return f"uv pip install --python {_quoted(sys.executable)} {packages}"  # uv's environments have no pip.


def _requirements(extra: str) -> list[str]:
    from importlib import metadata

    try:
        declared = metadata.requires("rosenblatt") or []
    except metadata.PackageNotFoundError:  # It runs from its source, without being installed.
        return list(_MODULES[extra])
    return [line.partition(";")[0] for line in declared if re.search(f"extra == .{extra}.$", line)]


def _quoted(word: str) -> str:
    """Only double quotes suit the shells of Windows and Unix alike."""
    return word if re.fullmatch(r"[\w./\\:-]+", word) else f'"{word}"'
