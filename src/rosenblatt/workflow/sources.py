"""Files or a frame as a `Table`."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from rosenblatt.core.arrays import is_dask
from rosenblatt.core.errors import SettingError
from rosenblatt.io.files import Files, open_files
from rosenblatt.io.loading import load_table
from rosenblatt.io.options import Columns, Reading, split_options
from rosenblatt.io.remembering import load_labelled
from rosenblatt.io.surveying import Budget
from rosenblatt.io.table import Origin, Table
from rosenblatt.model_selection.fitting import names_in
from rosenblatt.preprocessing import is_table
from rosenblatt.preprocessing.identifiers import hint_in
from rosenblatt.workflow.frames import read_as_told, table_of_frame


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

    @classmethod
    def of(cls, data: Any, options: dict[str, Any], client: Any = None, **more: Any) -> "TableInput":
        """By `read_table`'s options, and `memory_limit`."""
        limit = options.pop("memory_limit", None)
        return cls(data, *split_options(options), Budget(None if limit is None else limit * 1e6, client), **more)

    @contextmanager
    def opened(self) -> Iterator["TableInput"]:
        """A table that stays on disk can be used only in here."""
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

    def table(self, *, regression: bool, keep: Sequence[str] = ()) -> Table:
        """Its `kept` has the columns to `keep`, and any that may be identifiers but are not to be features."""
        columns = self.columns
        unused = [name for names in columns.ignore for name in names.split(",")]
        if columns.features and columns.target:
            unused += self._names([columns.target, *columns.features])
        keep = [*keep, *(name for name in unused if name and hint_in(name))]
        if self.files is None:
            held = is_dask(self.data) and self.budget.limit == math.inf
            data = self.data.compute() if held else self.data
            return table_of_frame(data, columns, self.reading, keep, regression=regression, n_jobs=self.n_jobs)
        options: dict[str, Any] = {"budget": self.budget, "n_jobs": self.n_jobs, "show_progress": self.show_progress}
        return load_table(self.files, columns, regression=regression, keep=keep, **options)

    def _names(self, wanted: Sequence[str]) -> list[str]:
        """The columns that every file has, once."""
        if self.files is None:
            return names_in(self.data)
        headers = [] if self.files.sparse else [source.names for source in self.files.sources(wanted)]
        return [
            name for name in next(iter(headers), ()) if hint_in(name) and all(own.count(name) == 1 for own in headers)
        ]

    def labelled_for(self, model: Any) -> Table:
        """The table as this model's own was read."""
        target = self.columns.target
        origin = Origin.of(model)
        if self.files is not None:
            return load_labelled(model, self.files, target=target, budget=self.budget, n_jobs=self.n_jobs)
        missing = (*self.reading.missing, *origin.missing)
        reading = replace(self.reading, missing=missing, decimal=self.reading.decimal or origin.decimal)
        columns = Columns(target=target or origin.target)
        options: dict[str, Any] = {"regression": not model.classifies, "training": False, "n_jobs": self.n_jobs}
        table = table_of_frame(self.data, columns, reading, (), **options)
        if model.encoding_ and self.reading != Reading():
            table.X = read_as_told(table.X, model.encoding_.types, self.reading)
        return table

    @property
    def paths(self) -> list[Path]:
        return list(self.files.paths) if self.files else []


def taken(options: dict[str, Any], *kinds: Any) -> dict[str, Any]:
    """Those of the options that are fields of these classes, which are taken out."""
    return {field.name: options.pop(field.name) for kind in kinds for field in fields(kind) if field.name in options}
