"""Waveform files, through ObsPy's readers. `obspy.read` itself would unpickle a file, or fetch a URL."""

import threading
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from obspy import Stream
from obspy.core.util.base import ENTRY_POINTS
from obspy.core.util.decorator import uncompress_file
from obspy.core.util.misc import buffered_load_entry_point

SUFFIXES = {".mseed", ".miniseed", ".msd", ".ms", ".seed", ".sac", ".gse", ".gse2", ".sgy", ".segy", ".gcf"}

# libmseed reports through one global callback, and Python's warning filters are global too.
_ONE_READER = threading.Lock()


def read_file(path: Path, **options: Any) -> tuple[Any, str]:
    """The file's traces, which are none if it is unreadable or in no waveform format, and any sign of damage."""
    with _ONE_READER, warnings.catch_warnings(record=True, action="always") as heard:
        try:
            stream = _read(str(path), **options)
        except Exception as error:  # ObsPy's readers raise whatever they meet.
            return Stream(), " ".join(str(error).split())[:200] or type(error).__name__
    damage = (str(w.message) for w in heard if "MSEED" in w.category.__name__ and "fractional" not in str(w.message))
    return stream, next(damage, "")


@uncompress_file  # type: ignore[untyped-decorator]
def _read(name: str, *, sourcename: str | None = None, **options: Any) -> Any:
    for kind in ENTRY_POINTS["waveform"]:
        if kind != "PICKLE" and _plugin(kind, "isFormat")(name):
            chosen = {"sourcename": sourcename} if kind == "MSEED" and sourcename else {}
            return _plugin(kind, "readFormat")(name, **options, **chosen)
    return Stream()


@cache
def _plugin(kind: str, function: str) -> Any:
    package = ENTRY_POINTS["waveform"][kind].dist.name
    return buffered_load_entry_point(package, f"obspy.plugin.waveform.{kind}", function)
