"""Sharing work among threads, with the results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """None means every core, or OMP_NUM_THREADS where that is set, as joblib's and Dask's workers do."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is not None:
        return max(1, cores + 1 + n_jobs)
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdecimal() else cores


def streamed(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None, client: Any = None
) -> Iterator[Result]:
    """`function(item)` for each item, on threads or on a Dask client. It runs only a few items ahead."""
    threads = 2 * sum(client.nthreads().values()) or 2 if client else thread_count(n_jobs)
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
    if len(items) < 2 or (threads := thread_count(n_jobs)) == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(min(threads, len(items))) as pool:
        return list(pool.map(function, items))
