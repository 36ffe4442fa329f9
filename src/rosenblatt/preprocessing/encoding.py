"""How a table's columns become features. A model keeps one, so it takes raw rows wherever it is loaded."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array, Integers, is_dask
from rosenblatt.core.errors import DataError
from rosenblatt.core.threads import on_threads
from rosenblatt.core.wording import counted, listed, option, quoted
from rosenblatt.data.checks import row_weights
from rosenblatt.io.cells import ColumnType
from rosenblatt.kernels.rows import as_matrix, as_rows
from rosenblatt.preprocessing.blocks import joined
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.dates import Dates
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.frames import Frame
from rosenblatt.preprocessing.identifiers import EMPTY, IGNORED
from rosenblatt.preprocessing.numbers import Numbers
from rosenblatt.preprocessing.words import Words

_MOST_NOTES = 5
_ROWS_FOR_THREADS = 50_000


class Encoding(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """An encoder for each column that is used. `inputs` names all the training table's columns, in order."""

    inputs: tuple[str, ...]
    encoders: tuple[Numbers | Categories | Words | Dates, ...]
    left_out: dict[str, str] = {}
    """The other columns, each with the reason."""
    groups: tuple[str, ...] = ()
    """Identifiers that repeat. The rows of one value belong in one fold."""
    gaps: dict[str, int] = {}
    """How many empty cells each column had in training, where it had any."""

    def transform(self, X: Any) -> Any:
        """A table's features: an array, or a SciPy CSR array where most are zero. A Dask frame gives a Dask array."""
        if is_dask(X):
            from rosenblatt.preprocessing.dask import transformed

            return transformed(self, X)
        frame = Frame.of(X)
        if (rows := self.complete_numbers(frame)) is not None:
            return rows
        self.check_columns(frame.names)
        return self.features(frame)

    def features(self, frame: Frame, n_jobs: int | None = 1) -> Any:
        """Every encoder's features, side by side."""
        blocks = self._for_each(lambda encoder: encoder.blocks(encoder.cells(frame)), frame, n_jobs)
        return joined([block for some in blocks for block in some], len(frame))

    def tallies(self, frame: Frame, weights: Any, n_jobs: int | None = 1) -> list[Any]:
        """Each encoder's tally of the rows."""
        weights = None if weights is None else row_weights(weights, len(frame))
        return self._for_each(lambda encoder: encoder.tally(encoder.cells(frame), weights), frame, n_jobs)

    def _for_each(self, work: Callable[[Encoder], Any], frame: Frame, n_jobs: int | None) -> list[Any]:
        return on_threads(work, self.encoders, n_jobs if len(frame) >= _ROWS_FOR_THREADS else 1)

    def plain_numbers(self, frame: Frame) -> Any:
        """The frame's columns, if they are the features as they stand, but for any empty cells."""
        plain = self.is_plain and len(frame) and self.types.keys() <= frame.number_kinds.keys()
        return frame.numbers(self.columns) if plain else None

    def complete_numbers(self, frame: Frame) -> Any:
        """The same as a matrix, if no cell is empty."""
        if (numbers := self.plain_numbers(frame)) is None:
            return None
        rows = as_rows(numbers, any_order=True)
        rows = as_matrix(rows)
        return rows if np.isfinite(rows.max()) else None

    def check_columns(self, names: list[str]) -> None:
        if missing := self.types.keys() - names:
            unknown = sorted(set(names).difference(self.inputs))
            raise DataError(
                "The feature names of X differ from the columns that the model was fitted on. "
                f"Missing: {listed(map(quoted, sorted(missing)))}."
                + (f" Unknown: {listed(map(quoted, unknown))}." if unknown else "")
            )

    @cached_property
    def columns(self) -> list[str]:
        """The columns that are used."""
        return list(self.types)

    @cached_property
    def types(self) -> dict[str, ColumnType]:
        """How to read each of `columns`."""
        return {encoder.column: encoder.type for encoder in self.encoders}

    @cached_property
    def is_plain(self) -> bool:
        """Whether each of `columns` is one feature, as it stands."""
        return all(type(each) is Numbers and not (each.marks_gaps or each.type.missing) for each in self.encoders)

    @cached_property
    def width(self) -> int:
        return len(self.encoders) if self.is_plain else sum(encoder.width for encoder in self.encoders)

    @property
    def has_categories(self) -> bool:
        """Whether there are categories, words or a calendar's steps, whose many weights call for a penalty."""
        return not self.is_plain and any(each.has_vocabulary or getattr(each, "steps", ()) for each in self.encoders)

    @property
    def has_words(self) -> bool:
        return not self.is_plain and any(isinstance(encoder, Words) for encoder in self.encoders)

    def names(self) -> list[str]:
        """A name for each feature, such as `Site=north` or `body:prize`."""
        return [name for encoder in self.encoders for name in encoder.names()]

    def owners(self) -> Integers:
        """For each feature, its column's place in `columns`."""
        return np.repeat(np.arange(len(self.encoders)), [encoder.width for encoder in self.encoders])

    def prescaled(self) -> Array:
        """Which features are indicators or words. They are best left unscaled."""
        if self.is_plain:
            return np.zeros(self.width, bool)
        return np.concatenate([encoder.prescaled() for encoder in self.encoders])

    def settled(self) -> Choices:
        """Choices that give each column the kind that it has here, whichever of the rows are learned from."""
        categorical, text = (
            tuple(encoder.column for encoder in self.encoders if isinstance(encoder, kind))
            for kind in (Categories, Words)
        )
        return Choices(categorical, text, tuple(self.left_out), tuple(self.columns), self.types)

    def unseen(self, X: Any) -> dict[str, tuple[int, list[str]]]:
        """For each column of categories that has any, the count of cells with no feature of their own, and a few."""
        frame = Frame.of(X)
        found = {}
        for encoder in self.encoders:
            if isinstance(encoder, Categories):
                codes, texts, was_text = encoder.cells(frame)
                if len(codes := codes[(encoder.places(texts, was_text=was_text) < 0).take(codes)]):
                    found[encoder.column] = len(codes), texts.take(np.unique(codes)[:5]).tolist()
        return found

    @property
    def notes(self) -> list[str]:
        """What was done to the columns, in sentences."""
        by_reason = defaultdict(list)
        notes = []
        # Empty columns come first, as they do from a file, whose reader leaves them out.
        for name, reason in sorted(self.left_out.items(), key=lambda item: item[1] != EMPTY):
            by_reason[reason].append(quoted(name))
        notes += [f"Left out {listed(names)}: {reason}." for reason, names in by_reason.items() if reason != IGNORED]
        if any(name in self.left_out for name in self.groups):
            notes[-1] += f" To learn from an identifier that repeats, name it in {option('categorical')}."
        categories = [encoder for encoder in self.encoders if isinstance(encoder, Categories)]
        if len(categories) > _MOST_NOTES:
            sizes = [f"{quoted(each.column)} ({len(each.values):,})" for each in categories]
            notes.append(f"One-hot encoded {counted(len(sizes), 'column')}: {listed(sizes)}.")
        else:
            notes += [f"One-hot encoded {quoted(each.column)}: {each.described()}." for each in categories]
        if texts := [each for each in self.encoders if isinstance(each, Words)]:
            sizes = [f"{quoted(each.column)} ({counted(each.width, 'word')})" for each in texts]
            notes.append(f"Read as free text: {listed(sizes)}.")
        if dates := [quoted(each.column) for each in self.encoders if isinstance(each, Dates)]:
            notes.append(f"Read as dates or times: {listed(dates)}.")
        filled = {each.column for each in self.encoders if not each.has_vocabulary}
        if gaps := [f"{count:,} in {quoted(name)}" for name, count in self.gaps.items() if name in filled]:
            notes.append(f"Filled and marked empty cells: {listed(gaps)}.")
        if gaps := [f"{count:,} in {quoted(name)}" for name, count in self.gaps.items() if name not in filled]:
            notes.append(f"Kept empty cells among categories and text: {listed(gaps)}.")
        return notes

    def check(self) -> None:
        """Raise ValueError if this encoding, which comes from a file, is not whole."""
        if len(self.types) < len(self.encoders) or not self.types.keys() <= set(self.inputs):
            raise ValueError("its encoders do not match its columns")
        for encoder in self.encoders:
            encoder.check()
