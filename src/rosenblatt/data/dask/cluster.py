"""`Parts` that Dask holds or makes, on the caller's client or on local threads."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Any, NoReturn

import dask.base
from dask.delayed import delayed

from rosenblatt.core.arrays import Array, Floats, Integers, read_only
from rosenblatt.core.errors import DataError
from rosenblatt.core.threads import thread_count
from rosenblatt.data.parts import OVERFLOW, Part, Result
from rosenblatt.data.sampling import sampled_by_part
from rosenblatt.kernels.rows import Csr, Rows, check_finite

_SHARE_OF_MEMORY_HELD = 0.4
"""Dense rows stay on the workers between passes if they take no more than this share of their memory."""


def current_client() -> Any:
    """The client that Dask would compute on, or None."""
    return getattr(dask.base.get_scheduler(), "__self__", None)


def compute(tasks: Iterable[Any], n_jobs: int | None) -> list[Any]:
    """The results of some delayed calls, in order."""
    options = {} if current_client() else {"num_workers": thread_count(n_jobs)}
    return list(dask.base.compute(*tasks, traverse=False, **options))


@dataclass(frozen=True)
class DaskParts:
    """Rows on Dask. Each of `parts` is a delayed `Part` with rows. `class_totals` has each one's weight by class."""

    parts: Sequence[Any]
    lengths: Sequence[int]
    shape: tuple[int, int]
    sparse: bool
    n_jobs: int | None
    names: Sequence[str] | None = None
    class_totals: Any = None
    local: None = None
    distributed = True
    _cached_maps: dict[Any, list[Any]] = field(default_factory=dict, init=False)

    def held(self, *, always: bool = False) -> "DaskParts":
        """The same parts, kept on the workers between passes if there is room. They can still be made anew."""
        client = current_client()
        if client is None:
            return self
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        room = _SHARE_OF_MEMORY_HELD * sum(worker["memory_limit"] or float("inf") for worker in workers)
        if always or self.sparse or 8 * self.shape[0] * self.shape[1] <= room:
            return replace(self, parts=dask.base.persist(*self.parts))
        return self

    def map(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        if arguments or isinstance(function, partial):
            return self.each([function] * len(self.parts), *arguments)
        if function not in self._cached_maps:  # With no arguments, another pass would give the same.
            self._cached_maps[function] = self.each([function] * len(self.parts))
        return copy.deepcopy(self._cached_maps[function])

    def each(self, functions: Sequence[Callable[..., Result]], *arguments: Any) -> list[Result]:
        """As `map`, but with a function for each part."""
        return compute((_task(*pair, *arguments) for pair in zip(functions, self.parts, strict=True)), self.n_jobs)

    def apply(self, change: Callable[[Part], Part]) -> "DaskParts":
        return replace(self, parts=[_task(change, part) for part in self.parts]).held()

    def sample(self, count: int) -> Part:
        by_part = sampled_by_part(self.lengths, count)
        return Part.joined(self.each([partial(_taken, rows) for rows in by_part]))

    def fold(self, function: Callable[[Part, Result], Result], start: Result) -> Result:
        for part in self.parts:
            (start,) = compute([_task(_carry, part, function, start)], self.n_jobs)
        return start

    def refuse(self) -> NoReturn:
        for part, first_row in zip(self.parts, accumulate(self.lengths, initial=0), strict=False):
            compute([_task(_check, part, self.names, first_row)], self.n_jobs)
        raise DataError(OVERFLOW)


def _task(function: Callable[..., Any], part: Any, *arguments: Any) -> Any:
    return delayed(partial(_run, function, arguments))(part)


def _run(function: Callable[..., Result], arguments: tuple[Any, ...], part: Part) -> Result:
    """Call a function on a read-only part. Arrays that have travelled are writable, and would compile anew."""
    return function(Part(_read_only_rows(part.X), read_only(part.y), read_only(part.weight)), *arguments)


def _read_only_rows(rows: Rows) -> Rows:
    if isinstance(rows, Csr):
        return Csr(*map(read_only, rows[:3]), rows.n_columns)  # type: ignore[call-arg, arg-type]
    return read_only(rows)


def _taken(rows: Integers, part: Part) -> tuple[Any, Array, Floats]:
    return part.taken(rows)


def _carry(part: Part, function: Callable[[Part, Result], Result], state: Result) -> Result:
    return function(part, copy.deepcopy(state))  # A task may run twice, so it must not change its input.


def _check(part: Part, names: Any, first_row: int) -> None:
    check_finite(part.X, names, first_row=first_row)
