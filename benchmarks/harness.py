"""What a benchmark case is, and how one is timed."""

import gc
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Context:
    """Seed 0 gives the stated shapes. Any other seed changes the shapes and the data."""

    seed: int
    scale: float
    folder: Path
    only: str = ""
    """Only the rows whose name holds this text are timed."""

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def width(self, stated: int) -> int:
        """The stated size, moved by up to 30% with the seed."""
        factor = np.random.default_rng([self.seed, stated]).uniform(0.7, 1.3) if self.seed else 1
        return max(2, round(stated * factor))

    def rows(self, stated: int) -> int:
        """Like `width`, and also shrunk for a quick run."""
        return max(min(stated, 2000), round(self.width(stated) * self.scale))


@dataclass(frozen=True)
class Case:
    """Two calls that do the same job. `agree` takes their two results and says whether they did."""

    name: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    peer: str
    agree: Callable[[Any, Any], bool]
    target: float | None = None
    bytes_read: int | None = None
    """What the job's passes over the data add up to, for the share of memory bandwidth."""


@dataclass(frozen=True)
class Figure:
    """A measurement that has no peer, such as a redraw's time or a process's peak memory."""

    name: str
    value: float
    unit: str
    at_most: float | None = None


@dataclass(frozen=True)
class Finished:
    """A whole process that has run."""

    output: str
    peak_bytes: int


# A child starts with its parent's peak memory, so a small process in between does the measuring.
_MEASURE_CHILD = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def run_python(*arguments: object, env: dict[str, str] | None = None) -> Finished:
    """Run `python ARGUMENTS` as a whole process. The command line is `run_python("-m", "rosenblatt", ...)`."""
    command = [sys.executable, "-S", "-c", _MEASURE_CHILD, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    output, _, peak = done.stdout.rstrip().rpartition("\n")
    return Finished(output, int(peak) * (1 if sys.platform == "darwin" else 1024))


def seconds(call: Callable[[], Any], loops: int = 1) -> float:
    """The time of one call, averaged over `loops`."""
    start = time.perf_counter()
    for _ in range(loops):
        call()
    return (time.perf_counter() - start) / loops


def median_seconds(*calls: Callable[[], Any], repeats: int = 5) -> list[float]:
    """Each call's median over interleaved repeats. Quick calls run in loops of about 20 ms."""
    first = [seconds(call) for call in calls]
    loops = [int(0.02 / spent) for spent in first]
    times = [[] if count else [spent] for spent, count in zip(first, loops, strict=True)]
    if sum(first) > 4:
        repeats = min(repeats, 3)
    while min(map(len, times)) < repeats:
        gc.collect()
        for call, count, kept in zip(calls, loops, times, strict=True):
            kept.append(seconds(call, max(count, 1)))
    return [statistics.median(kept) for kept in times]


def result_and_peak(call: Callable[[], Any]) -> tuple[Any, int]:
    """A call's result, and the most memory that it held: a process's peak, or Python's and NumPy's allocations."""
    tracemalloc.start()
    try:
        result = call()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return result, result.peak_bytes if isinstance(result, Finished) else peak
