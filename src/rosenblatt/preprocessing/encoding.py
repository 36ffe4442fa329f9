"""How a table's columns become features. A model keeps one, so it takes raw rows wherever it is loaded."""

import operator
from collections import Counter, defaultdict
from functools import cached_property
from itertools import accumulate
from typing import Any, get_args

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array, Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.threads import streamed
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.data.checks import row_weights
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.assumed import ASSUMED, check_read_alike, way_of
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.frame import Frame
from rosenblatt.io.unlike import Oddities, Oddity
from rosenblatt.kernels.rows import as_dense, as_matrix, as_rows
from rosenblatt.preprocessing.blocks import Indicators, Values, joined
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.dates import Dates
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.exposure import Exposure
from rosenblatt.preprocessing.identifiers import EMPTY, IGNORED
from rosenblatt.preprocessing.numbers import Numbers, read_together
from rosenblatt.preprocessing.terms import PRESCALED, Term
from rosenblatt.preprocessing.usual import Usual, odd_numbers
from rosenblatt.preprocessing.words import Words

AnyEncoder = Numbers | Categories | Words | Dates | Exposure
"""Every class of encoder. A model file may hold these, and their notes come in this order."""

_ROWS_COMPARED = 256
"""The sample of new rows that is compared with training's."""
_ROWS_FOR_THREADS = 50_000
"""A shorter table is encoded on one thread."""


class Encoding(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """An encoder for each column that is used. `inputs` names all the training table's columns, in order."""

    inputs: tuple[str, ...]
    encoders: tuple[AnyEncoder, ...]
    left_out: dict[str, str] = {}
    """The other columns, each with the reason."""
    groups: tuple[str, ...] = ()
    """Identifiers that repeat. The rows of one value belong in one fold."""
    gaps: dict[str, int] = {}
    """How many empty cells each column had in training, where it had any."""
    usual: dict[str, Usual] = {}
    """The size of each column's numbers in training. It changes no prediction."""
    read_as: dict[str, str] = {}
    """The units and the orders of day and month that `read_table` had noted in the training frame."""

    def transform(self, X: Any) -> Any:
        """A table's features: an array, or a SciPy CSR array where most are zero. A Dask frame gives a Dask array."""
        return batches_of(X).to_array(self.transform_batch, 1)

    def transform_batch(self, frame: Frame, n_jobs: int | None = 1) -> Any:
        """The features of rows in memory. Plain numbers with no empty cell are their own."""
        rows = self.complete_numbers(frame)
        if rows is not None:
            return rows
        self.check_columns(frame.names)
        return self.features(frame, n_jobs)

    def features(self, frame: Frame, n_jobs: int | None = 1) -> Any:
        """Every encoder's features, side by side."""
        read_together(self.types, frame)
        by_encoder = streamed(lambda encoder: encoder.features(frame), self.encoders, _threads(frame, n_jobs))
        blocks = [block for some in by_encoder for block in some]
        # A fold whose own encoders give the very blocks that the whole table's gave needs no matrix of its own.
        first_blocks, first_matrix = frame.readings.get(joined, ((), None))
        if len(blocks) == len(first_blocks) > 0 and all(map(operator.is_, blocks, first_blocks)):
            return first_matrix
        matrix = joined(blocks, len(frame))
        if not first_blocks and {Values, Indicators}.issuperset(map(type, blocks)):
            frame.readings[joined] = blocks, matrix
        return matrix

    def tallies(self, frame: Frame, weights: Any, n_jobs: int | None = 1) -> list[Any]:
        """Each encoder's tally of the rows."""
        weights = None if weights is None else row_weights(weights, len(frame))
        read_together(self.types, frame)
        places_by_kind = defaultdict(list)
        for place, encoder in enumerate(self.encoders):
            places_by_kind[type(encoder)].append(place)
        tallies: dict[int, Any] = {}
        for kind, places in places_by_kind.items():
            encoders: list[Any] = [self.encoders[place] for place in places]
            tallies.update(zip(places, kind.tallies(encoders, frame, weights, _threads(frame, n_jobs)), strict=True))
        return [tallies[place] for place in range(len(self.encoders))]

    def plain_numbers(self, frame: Frame) -> Any:
        """The frame's columns, if they are the features as they stand, but for any empty cells."""
        plain = self.is_plain and len(frame) and self.types.keys() <= frame.number_kinds.keys()
        return frame.numbers(self.columns) if plain else None

    def complete_numbers(self, frame: Frame) -> Any:
        """The same as a matrix, if no cell is empty."""
        numbers = self.plain_numbers(frame)
        if numbers is None:
            return None
        rows = as_rows(numbers, any_order=True)
        rows = as_matrix(rows)
        return rows if np.isfinite(rows.max()) else None

    def check_columns(self, names: list[str]) -> None:
        """Raise unless these names include every column that is used."""
        if missing := self.types.keys() - names:
            unknown = sorted(set(names).difference(self.inputs))
            raise DataError(
                "The feature names of X differ from the columns that the model was fitted on. "
                f"Missing: {listed(map(quoted, sorted(missing)))}."
                + (f" Unknown: {listed(map(quoted, unknown))}." if unknown else "")
            )

    def check_assumptions(self, frame: Frame) -> None:
        """Raise if `read_table` took one of the frame's columns in another way than training did."""
        for name, assumed in frame.attrs.get(ASSUMED, {}).items():
            if name in self.types:
                check_read_alike(name, assumed, self.read_as.get(name) or way_of(self.types[name]))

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
        return all(encoder.is_plain for encoder in self.encoders)

    @cached_property
    def width(self) -> int:
        """The number of features."""
        return len(self.encoders) if self.is_plain else sum(encoder.width for encoder in self.encoders)

    @cached_property
    def by_column(self) -> dict[str, Encoder]:
        """Each column's own encoder."""
        return {encoder.column: encoder for encoder in self.encoders if encoder.name == encoder.column}

    @cached_property
    def terms(self) -> list[Term]:
        """The groups into which the features fall, in their order."""
        return [term for encoder in self.encoders for term in encoder.terms()]

    @property
    def empty_columns(self) -> list[str]:
        """The columns that were left out because they had no value. In a stream, they may yet get one."""
        return [name for name, reason in self.left_out.items() if reason == EMPTY]

    @property
    def categorical(self) -> tuple[str, ...]:
        """The columns that are taken as categories."""
        return tuple(encoder.column for encoder in self.encoders if encoder.choice == "categorical")

    @property
    def text(self) -> tuple[str, ...]:
        """The columns that are taken as free text."""
        return tuple(encoder.column for encoder in self.encoders if encoder.choice == "text")

    @property
    def needs_text(self) -> bool:
        """Whether a table that holds nothing but numbers cannot be the one that it expects."""
        return any(encoder.needs_text for encoder in self.encoders)

    @property
    def has_words(self) -> bool:
        return not self.is_plain and any(term.kind == "words" for term in self.terms)

    def names(self) -> list[str]:
        """A name for each feature, such as `Site=north` or `body:prize`."""
        return [name for encoder in self.encoders for name in encoder.names()]

    def starts(self) -> list[int]:
        """The place of each encoder's first feature."""
        return list(accumulate((encoder.width for encoder in self.encoders), initial=0))[:-1]

    def owners(self) -> Integers:
        """For each feature, its column's place in `columns`."""
        places = {name: place for place, name in enumerate(self.columns)}
        return np.repeat([places[each.column] for each in self.encoders], [each.width for each in self.encoders])

    def prescaled(self) -> Array:
        """Which features are indicators or words. They are best left unscaled."""
        if self.is_plain:
            return np.zeros(self.width, bool)
        return np.repeat([term.kind in PRESCALED for term in self.terms], [term.width for term in self.terms])

    def settled(self) -> Choices:
        """Choices that give each column the kind that it has here, whichever of the rows are learned from."""
        return Choices(self.categorical, self.text, tuple(self.left_out), tuple(self.columns), self.types)

    def unseen(self, X: Any) -> dict[str, tuple[int, list[str]]]:
        """For each column of categories that has any, the count of cells with no feature of their own, and a few."""
        frame = Frame.of(X)
        by_column = {encoder.column: encoder.unseen(frame) for encoder in self.encoders}
        return {column: unseen for column, unseen in by_column.items() if unseen}

    def extremes(self, X: Any) -> Counter[str]:
        """How many extreme cells each column has. Plain numbers have none."""
        if self.is_plain:
            return Counter()
        frame = Frame.of(X)
        return Counter({name: encoder.n_extreme(frame) for name, encoder in self.by_column.items()})

    def oddities(self, X: Any) -> Oddities:
        """How unlike training's cells those of a sample of these rows are."""
        frame = Frame.of(X)
        rows = sampled_rows(len(frame), _ROWS_COMPARED)
        if len(rows) < len(frame) and not frame.readings:  # No other row has been converted, or need be.
            frame = frame.take(rows)
            rows = np.arange(len(rows))
        counts = Counter[tuple[str, Oddity]]()
        if self._usual and len(frame):
            counts = odd_numbers(self._usual, self._numbers_as_given(frame, rows))
        for name, encoder in () if self.is_plain else self.by_column.items():
            for oddity, count in encoder.odd_values(frame, rows).items():
                counts[name, oddity] = count
        return Oddities(len(rows), counts)

    @cached_property
    def _usual(self) -> dict[str, Usual]:
        """A stream may since have given a column another kind."""
        return {name: usual for name, usual in self.usual.items() if isinstance(self.by_column.get(name), Numbers)}

    def _numbers_as_given(self, frame: Frame, rows: Integers) -> Array:
        """The columns of `_usual`, with NaN for empty cells and markers."""
        if self.is_plain and self._usual.keys() <= frame.number_kinds.keys():
            chosen = frame.take(rows) if len(rows) < len(frame) else frame
            return np.asarray(as_dense(as_rows(chosen.numbers(list(self._usual)), any_order=True)))
        read_together(self.types, frame)
        encoders: list[Any] = [self.by_column[name] for name in self._usual]
        return np.array([each.screen.without_markers(each.cells(frame).take(rows)) for each in encoders]).T

    @property
    def notes(self) -> list[str]:
        """What was done to the columns, in sentences."""
        notes = self._notes_on_left_out()
        for kind in get_args(AnyEncoder):
            encoders = [encoder for encoder in self.encoders if type(encoder) is kind]
            if encoders:
                notes += kind.notes(encoders)
        return notes + self._notes_on_gaps()

    def _notes_on_left_out(self) -> list[str]:
        by_reason = defaultdict(list)
        # Empty columns come first, as they do from a file, whose reader leaves them out.
        for name, reason in sorted(self.left_out.items(), key=lambda item: item[1] != EMPTY):
            by_reason[reason].append(quoted(name))
        notes = [f"Left out {listed(names)}: {reason}." for reason, names in by_reason.items() if reason != IGNORED]
        if any(name in self.left_out for name in self.groups):
            notes[-1] += f" To learn from an identifier that repeats, name it in {option('categorical')}."
        return notes

    def _notes_on_gaps(self) -> list[str]:
        numeric = {encoder.column for encoder in self.encoders if not encoder.has_vocabulary}
        filled = [f"{count:,} in {quoted(name)}" for name, count in self.gaps.items() if name in numeric]
        kept = [f"{count:,} in {quoted(name)}" for name, count in self.gaps.items() if name not in numeric]
        notes = []
        if filled:
            notes.append(f"Filled and marked empty cells: {listed(filled)}.")
        if kept:
            notes.append(f"Kept empty cells among categories and text: {listed(kept)}.")
        return notes

    def check(self) -> None:
        """Raise ValueError if this encoding, which comes from a file, is not whole."""
        names = {encoder.name for encoder in self.encoders}
        if len(names) < len(self.encoders) or not self.types.keys() <= set(self.inputs):
            raise ValueError("its encoders do not match its columns")
        for encoder in self.encoders:
            encoder.check()


def _threads(frame: Frame, n_jobs: int | None) -> int | None:
    return n_jobs if len(frame) >= _ROWS_FOR_THREADS else 1
