"""Optional dependencies."""

from importlib.util import find_spec

from rosenblatt.errors import MissingExtraError

_MODULES = {
    "dask": ("dask", "distributed"),
    "explore": ("anywidget", "tornado"),
    "onnx": ("onnx",),
    "seismic": ("obspy",),
    "torch": ("torch",),
}


def require(extra: str) -> None:
    """Raise one line with the install command, unless the extra is installed."""
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            raise MissingExtraError(f'This needs {module}. In your clone of Rosenblatt, run: pip install ".[{extra}]"')
