"""When rows are too many to hold."""

from importlib.util import find_spec
from typing import Any, NamedTuple

from rosenblatt.system.extras import require

_ALWAYS_FITS, _MOST_HELD = 2**28, 2**30


class Budget(NamedTuple):
    """The bytes of features to hold in memory. By default, a fifth of the memory, from 256 MiB to 1 GiB."""

    limit: float | None = None
    client: Any = None
    """With a Dask client, the rows always stay with its workers."""

    def exceeded_by(self, size: float) -> bool:
        if self.client or self.limit is not None:
            exceeded = bool(self.client) or size > (self.limit or 0)
        elif size <= _ALWAYS_FITS or not find_spec("distributed"):
            return False  # Without Dask, memory is the only place. If it runs out, the error names the extra.
        else:
            exceeded = size > _MOST_HELD or size > _usable_memory() / 5
        if exceeded:
            require("dask")
        return exceeded


IN_MEMORY = Budget(float("inf"))


def _usable_memory() -> int:
    """The machine's memory, or its container's."""
    from distributed.system import MEMORY_LIMIT

    return MEMORY_LIMIT
