"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from rosenblatt.errors import RosenblattError, SettingError
from rosenblatt.system.extras import require
from rosenblatt.tables.options import Columns, Reading

Paths = Annotated[str, Parameter(allow_leading_hyphen=False, required=True)]
Force = Annotated[bool, Parameter(help="Let an output replace a file of another kind.")]
ColumnOptions = Annotated[Columns, Parameter(name="*", group="Columns")]
ReadingOptions = Annotated[Reading, Parameter(name="*", group="Reading")]


@dataclass(frozen=True, kw_only=True)
class Workers:
    jobs: int | None = None
    """Threads to use. By default, every core."""
    scheduler: str | None = None
    """The address of a Dask scheduler to run on. Its workers must see the files at the same paths."""

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise SettingError("--jobs must not be 0.")

    @contextmanager
    def client(self) -> Iterator[Any]:
        """The cluster's client, or None."""
        if self.scheduler is None:
            yield None
            return
        require("dask")
        from distributed import Client

        try:
            client = Client(self.scheduler, timeout=10)
        except (OSError, ValueError) as error:
            raise RosenblattError(f"No Dask scheduler answers at {self.scheduler}: {error}") from None
        with client:
            yield client


WorkerOptions = Annotated[Workers, Parameter(name="*", group="Workers")]

NO_COLUMNS, PLAIN_READING, LOCAL = Columns(), Reading(), Workers()
