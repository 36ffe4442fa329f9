"""Training data as parts, so that a sum over the rows is written once for threads and for a cluster."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn, Protocol, TypeVar

import numpy as np

from rosenblatt.core.arrays import Array, Floats, read_only
from rosenblatt.core.errors import DataError
from rosenblatt.core.threads import on_threads
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.kernels.rows import Csr, Rows, as_matrix, as_rows, check_finite, row_range, stored_values

Result = TypeVar("Result")

UNWEIGHTED: Floats = read_only(np.empty(0))
OVERFLOW = "The numbers overflowed. Rescale the data, the sample weights or the learning rate."

# Blocks depend on the data alone, never on the number of threads, so that sums always round alike.
_VALUES_A_BLOCK = 2**21


class Part(NamedTuple):
    """Rows, their class numbers or float64 targets, and their weights. Unless it is `weighted`, each weighs 1."""

    X: Rows
    y: Array
    weight: Floats = UNWEIGHTED

    def between(self, start: int, stop: int) -> "Part":
        return Part(row_range(self.X, start, stop), self.y[start:stop], self.weight[start:stop])

    def at(self, rows: Array) -> "Part":
        """A copy of the rows with these numbers."""
        X = self.X.take(rows, axis=0) if isinstance(self.X, np.ndarray) else as_matrix(self.X)[rows]
        weight = read_only(self.weight.take(rows)) if self.weighted else self.weight
        return Part(as_rows(X), read_only(self.y.take(rows)), weight)

    def taken(self, some: Any) -> tuple[Any, Array, Floats]:
        """Some rows, by a slice or their numbers, as `joined` takes them."""
        return as_matrix(self.X)[some], self.y[some], self.weight[some] if self.weighted else self.weight

    @classmethod
    def joined(cls, pieces: Iterable[tuple[Any, Array, Floats]]) -> "Part":
        """From pieces whose rows are arrays or SciPy's sparse matrices."""
        tables, targets, weights = zip(*pieces, strict=True)
        if isinstance(tables[0], np.ndarray):
            table = np.concatenate(tables)
        else:
            from scipy.sparse import vstack

            table = vstack(tables, format="csr")
        return cls(as_rows(table), read_only(np.concatenate(targets)), read_only(np.concatenate(weights)))

    @property
    def weighted(self) -> bool:
        return len(self.weight) > 0

    def every_weight(self) -> Floats:
        return self.weight if self.weighted else np.ones(len(self.y))

    def used_rows(self) -> Array:
        """The numbers of the rows whose weight is not zero."""
        return (self.weight != 0).nonzero()[0] if self.weighted else np.arange(len(self.y))

    def n_used(self) -> int:
        return int(np.count_nonzero(self.weight)) if self.weighted else len(self.y)


class Parts(Protocol):
    """What a trainer may ask of its data, wherever that is held."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def sparse(self) -> bool: ...

    @property
    def local(self) -> Part | None:
        """All the rows as one part, if they are held so."""
        ...

    @property
    def distributed(self) -> bool:
        """Whether Dask holds the parts."""
        ...

    def apply(self, change: Callable[[Part], Part]) -> "Parts":
        """The same rows, with other weights or targets. `change` must pickle."""
        ...

    def sample(self, count: int) -> Part:
        """At most `count` rows from all over the table, in memory. They are the same rows however the table is cut."""
        ...

    def map(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        """`function(part, *arguments)` for each part that has rows, in order. All of it must pickle."""
        ...

    def fold(self, function: Callable[[Part, Result], Result], start: Result) -> Result:
        """Hand a state from part to part, in order. `function` may change the one that it is given."""
        ...

    def refuse(self) -> NoReturn:
        """Raise the error for a sum over the rows that was not finite, naming the value at fault."""
        ...


@dataclass(frozen=True)
class LocalParts:
    """Data in memory, in blocks that threads share."""

    whole: Part
    n_jobs: int | None = None
    names: Sequence[str] | None = None
    distributed = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.whole.X.shape[0], self.whole.X.shape[1]

    @property
    def sparse(self) -> bool:
        return isinstance(self.whole.X, Csr)

    @property
    def local(self) -> Part:
        return self.whole

    def map(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        if len(spans := block_spans(self.whole.X)) == 1:
            return [function(self.whole, *arguments)]
        return on_threads(lambda span: function(self.whole.between(*span), *arguments), spans, self.n_jobs)

    def apply(self, change: Callable[[Part], Part]) -> "LocalParts":
        return replace(self, whole=change(self.whole))

    def sample(self, count: int) -> Part:
        n_rows = len(self.whole.y)
        return self.whole if n_rows <= count else self.whole.at(sampled_rows(n_rows, count))

    def fold(self, function: Callable[[Part, Result], Result], start: Result) -> Result:
        return function(self.whole, start)

    def refuse(self) -> NoReturn:
        refuse_rows(self.whole.X, self.names)


def refuse_rows(rows: Rows, names: Any = None) -> NoReturn:
    """Raise the error for rows on which a result was not finite."""
    check_finite(rows, names)
    raise DataError(OVERFLOW)


def block_spans(rows: Rows) -> list[tuple[int, int]]:
    """Row ranges of a few milliseconds' work each, but long enough to outweigh a result as wide as a row."""
    n_rows, n_columns = rows.shape
    count = (len(stored_values(rows)) if isinstance(rows, Csr) else rows.size) // max(_VALUES_A_BLOCK, 64 * n_columns)
    if count < 2:
        return [(0, n_rows)]
    count = min(count, n_rows)
    return list(pairwise(n_rows * block // count for block in range(count + 1)))
