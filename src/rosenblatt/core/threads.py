"""Sharing work among threads, with the results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """How many threads `n_jobs` stands for.

    None means every core, or OMP_NUM_THREADS where that is set, as joblib's and Dask's workers do.
    Counting the cores takes a moment the first time, so ask only when there is work to share.
    """
    if n_jobs is not None:
        return n_jobs if n_jobs > 0 else max(1, _usable_cores() + 1 + n_jobs)
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if not limit.isdecimal():
        return _usable_cores()
    return min(int(limit), _usable_cores()) if int(limit) > 1 else 1


@cache
def _usable_cores() -> int:
    """The cores that this process may run on, or fewer under a container's CPU quota."""
    from joblib import cpu_count

    return int(cpu_count())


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
