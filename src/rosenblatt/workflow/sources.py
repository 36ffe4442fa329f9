"""The door for a user's data. Files and frames both leave it as a `Table`."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from rosenblatt.core.errors import SettingError
from rosenblatt.core.settings import check_number
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.files import Files, open_files
from rosenblatt.io.frame import is_table
from rosenblatt.io.loading import TargetGuess, load_frame, load_table
from rosenblatt.io.options import Columns, Reading, split_options
from rosenblatt.io.remembering import load_labelled, load_labelled_frame
from rosenblatt.io.surveying import Budget
from rosenblatt.io.table import Table
from rosenblatt.preprocessing.identifiers import hint_in


@dataclass(frozen=True)
class TableInput:
    """Paths or a frame, how to read them, and where to hold the rows."""

    data: Any
    reading: Reading
    columns: Columns
    budget: Budget
    n_jobs: int | None = None
    show_progress: bool = False
    files: Files | None = None
    """The paths, once they are open. A frame has none."""

    @classmethod
    def of(
        cls,
        data: Any,
        options: dict[str, Any],
        client: Any = None,
        *,
        n_jobs: int | None = None,
        show_progress: bool = False,
    ) -> "TableInput":
        """The data, to be read by `read_table`'s options and `memory_limit`."""
        megabytes = options.pop("memory_limit", None)
        if megabytes != math.inf:
            check_number("memory_limit", megabytes, zero=True, also=(None,))
        budget = Budget(None if megabytes is None else megabytes * 1e6, client)
        reading, columns = split_options(options)
        return cls(data, reading, columns, budget, n_jobs, show_progress)

    @contextmanager
    def opened(self) -> Iterator["TableInput"]:
        """The same input with its files open. A table that stays on disk can be used only in here."""
        if is_table(self.data):
            if replace(self.reading, missing=(), decimal=None, date_order=None) != Reading():
                raise SettingError("The data is a frame already, so settings for reading a file do not apply.")
            yield self
            return
        paths = self.data if isinstance(self.data, list | tuple) else [self.data]
        if not (paths and all(isinstance(path, str | os.PathLike) for path in paths)):
            raise SettingError(f"The data must be a frame, a path or a list of paths, not {type(self.data).__name__}.")
        with open_files(list(map(os.fspath, paths)), self.reading) as files:
            if self.budget.client:
                files.check_shared()
            yield replace(self, files=files)

    def table(self, *, regression: bool | TargetGuess, keep: Sequence[str] = ()) -> Table:
        """The table to train on. Its `kept` has the columns to `keep`, and any unused ones that may be identifiers."""
        keep = [*keep, *self._unused_identifiers()]
        if self.files is not None:
            return load_table(
                self.files,
                self.columns,
                regression=regression,
                keep=keep,
                budget=self.budget,
                n_jobs=self.n_jobs,
                show_progress=self.show_progress,
            )
        batches = batches_of(self.data)
        if self.budget.limit == math.inf:
            batches = batches.in_memory()
        return load_frame(batches, self.columns, self.reading, regression=regression, keep=keep, n_jobs=self.n_jobs)

    def labelled_for(self, model: Any, keep: Sequence[str] = ()) -> Table:
        """The table to score a model on, read as that model's own was."""
        target = self.columns.target
        if self.files is not None:
            return load_labelled(model, self.files, target=target, keep=keep, budget=self.budget, n_jobs=self.n_jobs)
        return load_labelled_frame(model, batches_of(self.data), self.reading, target=target, n_jobs=self.n_jobs)

    def _unused_identifiers(self) -> list[str]:
        """The columns that are named as identifiers are, though they are ignored or not among the chosen features."""
        columns = self.columns
        unused = [name for names in columns.ignore for name in names.split(",")]
        if columns.features and columns.target:
            unused += self._identifiers_in_every_header([columns.target, *columns.features])
        return [name for name in unused if name and hint_in(name)]

    def _identifiers_in_every_header(self, wanted: Sequence[str]) -> list[str]:
        if self.files is None:
            headers = [batches_of(self.data).names]
        elif self.files.sparse:
            return []
        else:
            headers = [source.names for source in self.files.sources(wanted)]
        return [name for name in headers[0] if hint_in(name) and all(header.count(name) == 1 for header in headers)]

    @property
    def paths(self) -> list[Path]:
        return list(self.files.paths) if self.files else []


def taken(options: dict[str, Any], *kinds: Any) -> dict[str, Any]:
    """Those of the options that are fields of these classes, which are taken out."""
    return {field.name: options.pop(field.name) for kind in kinds for field in fields(kind) if field.name in options}
