"""A table that is ready to train on."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rosenblatt.arrays import Integers
from rosenblatt.tables.recipe import Recipe
from rosenblatt.wording import listed


@dataclass
class Table:
    """`X` is an array, a sparse matrix or a Dask array. With `classes`, `y` holds places among them."""

    X: Any
    y: Any
    classes: list[str] | None
    recipe: Recipe
    label: str
    notes: list[str]
    lines: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    """Each row's line in its file. A table that is not in memory has none."""
    files: list[tuple[int, str]] = field(default_factory=list)
    """The first row of each run of rows from one file, and how to name their places."""

    @property
    def in_memory(self) -> bool:
        return bool(self.files)

    @property
    def target(self) -> str:
        return self.recipe.target or "label"

    def feature_names(self) -> list[str]:
        """A LIBSVM file's features go by their indices."""
        first = self.recipe.first_index
        return self.recipe.names() if first is None else [str(first + j) for j in range(self.X.shape[1])]

    def labelled(self) -> Any:
        """The target as the file has it."""
        return self.y if self.classes is None else np.array(self.classes).take(self.y)

    def sample(self, count: int) -> "Table":
        """About `count` evenly spaced rows of a table that is not in memory."""
        step = max(1, len(self.y) // count) | 1
        X, y = (values[::step].map_blocks(np.copy).compute() for values in (self.X, self.y))
        return replace(self, X=X, y=y)

    def places(self, rows: Integers, most: int = 70) -> str:
        """Where some rows are, as in "a.csv, lines 3, 8 and 9"."""
        by_file: dict[str, list[int]] = {}
        starts = [start for start, _ in self.files]
        for row, run in zip(rows, np.searchsorted(starts, rows, side="right") - 1, strict=True):
            by_file.setdefault(self.files[run][1], []).append(int(self.lines[row]))
        return "; ".join(f"{where}{'s' * (len(at) > 1)} {listed(at, most)}" for where, at in by_file.items())
