"""Options that several commands share."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from rosenblatt.cli.parsing import Option, option, under
from rosenblatt.core.errors import RosenblattError
from rosenblatt.core.extras import require
from rosenblatt.io.options import Columns, Reading, choices_of


def count(text: str) -> int:
    if not int(text):
        raise ArgumentTypeError("it must not be 0")
    return int(text)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("it must be a whole number from 0")
    return int(text)


MODEL_FILE = option("model", Path, "A model file.")
TABLES = option("data", str, "Tables, as for train.", nargs="+")
REPORT = option("--report", Path, "Write an HTML report with pictures to this file.")
FORCE = option("--force", bool, "Let an output replace a file that is not an earlier output of its kind.")
JSON = option("--json", bool, "Print one JSON object.")
JOBS = option("--jobs", count, "Threads to use. By default, every core.")
_SCHEDULER = "The address of a Dask scheduler to run on. Its workers must see the files at the same paths."
WORKERS = under("workers", JOBS, option("--scheduler", str, _SCHEDULER))


def _options_for(kind: type[Reading | Columns]) -> Iterator[Option]:
    """An option for each field of the dataclass."""
    for field in fields(kind):
        flag = "--" + field.name.replace("_", "-")
        if field.type is bool:
            yield option(flag, bool, field.metadata["help"])
        elif field.type is int:
            yield option(flag, whole_number, field.metadata["help"], default=field.default)
        elif field.default == ():
            yield option(flag, list, field.metadata["help"])
        else:
            yield option(flag, choices_of(field) or str, field.metadata["help"])


COLUMNS = under("columns", *_options_for(Columns))
READING = under("reading", *_options_for(Reading))


@contextmanager
def client_for(args: Namespace) -> Iterator[Any]:
    """The cluster's client, or None."""
    if args.scheduler is None:
        yield None
        return
    require("dask")
    from distributed import Client

    try:
        client = Client(args.scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise RosenblattError(f"No Dask scheduler answers at {args.scheduler}: {error}") from None
    with client:
        yield client
