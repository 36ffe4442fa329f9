"""Prints each dependency at the lowest version that pyproject.toml allows, for pip."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = (project["optional-dependencies"][name] for name in ("dask", "explore", "onnx", "readstat", "seismic"))
lowest: dict[str, tuple[int, ...]] = {}
for requirement in (*project["dependencies"], *(each for extra in extras for each in extra)):
    name, version = re.match(r"(.+?)>=([\d.]+)", requirement).groups()
    lowest[name] = max(lowest.get(name, ()), tuple(map(int, version.split("."))))
print("\n".join(f"{name}=={'.'.join(map(str, version))}" for name, version in lowest.items()))
