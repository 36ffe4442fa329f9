"""Sharing work among threads, with the results in order."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]
"""Where versions 2 and 1 of Linux's control groups give the CPU time allowed, and the period for which it is."""


def thread_count(n_jobs: int | None) -> int:
    """How many threads `n_jobs` stands for.

    None means every core, or OMP_NUM_THREADS where that is set, as joblib's and Dask's workers do.
    """
    if n_jobs is not None:
        return n_jobs if n_jobs > 0 else max(1, _usable_cores() + 1 + n_jobs)
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if not limit.isdecimal():
        return _usable_cores()
    return min(int(limit), _usable_cores()) if int(limit) > 1 else 1


@cache
def _usable_cores() -> int:
    """The cores that this process may run on, or fewer under a container's CPU quota.

    joblib counts them likewise, but importing it would add a tenth to a small command's time.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # With no quota, there is no file, or it says "max" or -1.
            quota, period = map(int, " ".join((_CGROUP / name).read_text() for name in names).split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores


def streamed(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None, client: Any = None
) -> Iterator[Result]:
    """`function(item)` for each item, on threads or on a Dask client. It runs only a few items ahead."""
    rest = iter(items)
    first = deque(islice(rest, 2))
    if client:
        threads = 2 * max(1, sum(client.nthreads().values()))  # Twice, so that no worker waits for its next item.
    elif len(first) > 1:
        threads = thread_count(n_jobs)
    else:
        threads = 1
    # The first items are popped, so that their memory is freed once they are done.
    items = chain((first.popleft() for _ in range(len(first))), rest)
    if threads == 1:
        yield from map(function, items)
        return
    pool = client.get_executor(pure=False) if client else ThreadPoolExecutor(threads)
    pending = deque[Future[Result]]()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
        pool.shutdown(wait=not client)


def on_threads(function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None) -> list[Result]:
    """`function(item)` for each item, in order."""
    threads = thread_count(n_jobs) if len(items) > 1 else 1
    if threads == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(min(threads, len(items))) as pool:
        return list(pool.map(function, items))
