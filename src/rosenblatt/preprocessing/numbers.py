"""A column of numbers stays as it is. An empty cell is filled in, and another feature marks it."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Floats, read_only
from rosenblatt.core.wording import listed, quoted
from rosenblatt.data.long_numbers import blurred
from rosenblatt.io.arrow import as_numpy, as_text
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.column import Column
from rosenblatt.io.frame import Frame
from rosenblatt.io.numbers import bare_number
from rosenblatt.io.one_row import Record, number_of, plain_number
from rosenblatt.kernels.rows import as_dense, as_rows
from rosenblatt.preprocessing.blocks import Block, Row, Values
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.encoder import Encoder, NewValues
from rosenblatt.preprocessing.number_sums import NumberSums, number_sums
from rosenblatt.preprocessing.primitives import Estimated, Filled, Held, IsEmpty, IsExtreme, IsMarker, Primitive
from rosenblatt.preprocessing.screening import NO_SCREEN, Screen
from rosenblatt.preprocessing.terms import Term

CODE = re.compile(r"(?=.*\d)\w+([ /-]\w+)*\+?")
"""Such as AB12, SW1A 1AA, 12345-6789 or 3+."""

_MOST_CELLS_A_CODE = 200
"""A code that is rarer than one in so many cells is a slip, as it is for `fit`."""

_MOST_NAMED_ESTIMATES = 2

_PLAIN = ColumnType("number")
_ROWS_READ_TOGETHER = 10_000
"""A longer column takes longer to copy than to read by itself."""


class GapEstimate(msgspec.Struct, frozen=True, gc=False):
    """What belongs in a gap: `intercept` plus the `slopes` times other columns, whose own gaps have their `fill`."""

    intercept: float
    sources: tuple["Numbers", ...]
    slopes: tuple[float, ...]


class Numbers(Encoder, frozen=True, gc=False):
    """A number as it stands, and an indicator of gaps if training had any. True and false count as 1 and 0.

    It and its parts hold no cycles. With `gc=False`, thousands of them do not set Python's collector going.
    """

    fill: float = 0.0
    marks_gaps: bool = False
    screen: Screen = NO_SCREEN
    estimate: GapEstimate | None = None
    """If there is one, it fills gaps in place of `fill`."""

    def read(self, column: Column) -> Floats:
        return self.type.numbers(column.chunks, column.name)

    def tally(self, cells: Floats, weights: Floats | None) -> NumberSums:
        return number_sums([cells], [self.screen.markers], weights)[0]

    @classmethod
    def tallies(cls, encoders: Sequence[Self], frame: Frame, weights: Floats | None, n_jobs: int | None) -> list[Any]:
        columns = [each.cells(frame) for each in encoders]
        return number_sums(columns, [each.screen.markers for each in encoders], weights, n_jobs)

    def learned(self, tally: NumberSums, *, stream: bool = False) -> Self:
        if self.marks_gaps:  # The mark's weight was learned beside this filling.
            return self
        if stream and self.screen.markers:  # So were the markers' weights.
            return replace(self, marks_gaps=tally.n_empty > 0)
        fill = tally.typical if tally.weight else self.fill
        if stream and tally.weight and tally.ends[0] == tally.ends[-1]:
            fill = blurred(fill)
        return replace(self, fill=fill, marks_gaps=tally.n_empty > 0)

    def with_markers(self, tally: NumberSums) -> Self:
        return replace(self, screen=Screen(tally.markers)) if tally.markers else self

    def with_edges(self, tally: NumberSums) -> Self:
        screen = self.screen.with_edges(tally)
        return replace(self, screen=screen, fill=screen.typical(tally) if screen.marks_extremes else self.fill)

    def blocks(self, cells: Floats) -> list[Block]:
        return [self.screen.block(cells, self.fill, self.marks_gaps)]

    def features(self, frame: Frame) -> list[Block]:
        extent = self._extent(frame)
        if extent.has_gaps or self.screen.markers:
            if self.estimate:
                return self._estimated(self.estimate, lambda encoder: encoder.cells(frame))
        elif self.width == 1 and self.screen.passes(extent.least) and self.screen.passes(extent.greatest):
            return [extent.block]
        return self.blocks(extent.block.cells)

    def has_unknowns(self, frame: Frame) -> bool:
        """Whether any cell of the frame that it was learned from is empty or a marker."""
        return self.marks_gaps or bool(self.screen.markers) or self._extent(frame).has_gaps

    def _extent(self, frame: Frame) -> "_Extent":
        key = "extent", self.column, self.type
        extent: _Extent | None = frame.readings.get(key)
        if extent is None:
            extent = frame.readings[key] = _Extent.of_each(self.cells(frame)[np.newaxis])[0]
        return extent

    def _estimated(self, estimate: GapEstimate, cells_of: Callable[["Numbers"], Floats]) -> list[Block]:
        sources = [source.screen.block(cells_of(source), source.fill) for source in estimate.sources]
        block = self.screen.block(cells_of(self), math.nan, self.marks_gaps)
        block.estimate = estimate.intercept, estimate.slopes, sources
        return [block]

    def names(self) -> list[str]:
        return [term.name for term in self.terms()]

    def terms(self) -> list[Term]:
        columns = (self.column,)
        terms = [Term(self.column, "line", 1, columns)]
        if self.screen.width:
            terms += self.screen.terms(self.column, _spelt)
        if self.marks_gaps:
            terms.append(Term(f"{self.column}=(empty)", "gap", 1, columns))
        return terms

    @property
    def width(self) -> int:
        return 1 + self.screen.width + self.marks_gaps

    @property
    def is_plain(self) -> bool:
        return not (self.marks_gaps or self.type.missing) and self.screen == NO_SCREEN

    def primitives(self) -> list[Primitive]:
        number = self._screened_number()
        primitives: list[Primitive] = [number]
        if self.estimate:
            sources = tuple(source._screened_number() for source in self.estimate.sources)
            unknown = self._is_empty(*self.screen.markers)
            primitives = [Estimated(number, unknown, self.estimate.intercept, sources, self.estimate.slopes)]
        primitives += [IsMarker(self.column, marker) for marker in self.screen.markers]
        if isinstance(number, Held) and self.screen.marks_extremes:
            primitives.append(number.extreme)
        return [*primitives, self._is_empty()] if self.marks_gaps else primitives

    def _is_empty(self, *also: float) -> IsEmpty:
        declared = (number for number in map(bare_number, self.type.missing) if number is not None)
        return IsEmpty(self.column, (*declared, *also))

    def _screened_number(self) -> Filled | Held:
        """The first feature, but for any estimate."""
        number = Filled(self._is_empty(*self.screen.markers), float(self.fill))
        edges = self.screen.edges
        return Held(number, IsExtreme(number.empty, *edges.limits), edges.low, edges.high) if edges else number

    @classmethod
    def notes(cls, encoders: Sequence[Self]) -> list[str]:
        notes = [note for each in encoders for note in each.screen.notes(each.column, _spelt)]
        estimated = [
            f"{quoted(each.column)} from {listed(quoted(source.column) for source in each.estimate.sources)}"
            for each in encoders
            if each.estimate and (each.marks_gaps or each.screen.markers)
        ]
        if len(estimated) > _MOST_NAMED_ESTIMATES:
            return [*notes, f"Estimated the missing values of {len(estimated):,} columns from other columns."]
        return notes + [f"Estimated the missing values of {each}." for each in estimated]

    def n_extreme(self, frame: Frame) -> int:
        return int(self.screen.are_extreme(self.cells(frame)).sum())

    def check(self) -> None:
        self.screen.check()
        if self.estimate and not 0 < len(self.estimate.sources) == len(self.estimate.slopes):
            raise ValueError(f"the filling of {quoted(self.column)} needs a slope for each column that it reads")

    def encode_one(self, record: Record, row: Row, start: int, new_values: NewValues) -> bool:
        number = plain_number(record[self.column], self.type)
        if number is None:
            return False
        if math.isnan(number):
            if self.estimate or not self.marks_gaps:
                return False
            row[start] = self.fill
            row[start + self.width - 1] = 1
            return True
        if self.screen is NO_SCREEN or self.screen.passes(number):
            row[start] = number
            return True
        return False

    def features_of_one(self, record: Record) -> list[Block]:
        number = number_of(record, self.column, self.type)
        if self.estimate and (math.isnan(number) or number in self.screen.markers):
            return self._estimated(self.estimate, lambda each: np.array([number_of(record, each.column, each.type)]))
        return self.blocks(np.array([number]))

    def hash_one(self, value: object) -> int:
        return super().hash_one(plain_number(value, self.type))

    def widened(self, tally: NumberSums) -> Self:
        return replace(self, screen=self.screen.widened(tally))

    def apart_from(self, columns: Collection[str]) -> Self:
        if self.estimate and any(source.column in columns for source in self.estimate.sources):
            return replace(self, estimate=None)
        return self

    def joined_late(self, tally: NumberSums) -> Self:
        return replace(self.learned(tally, stream=True), marks_gaps=True)

    def when_absent(self) -> list[float]:
        return [self.fill, 1.0]

    def replacement(self, frame: Frame, waiting: Collection[str]) -> Encoder | None:
        """True and false may turn out to be numbers or categories, and whole numbers to be codes."""
        held_as = frame.number_kinds.get(self.column)
        if held_as == "boolean" or (held_as and self.type.kind == "number"):
            return None
        cells = frame[self.column].chunks
        numbers, unreadable, _ = self.type.parse(cells)
        if unreadable is None or not unreadable.any():
            return None
        categories = Categories(self.column, ColumnType("text", missing=self.type.missing))
        if self.type.kind == "boolean":
            return replace(self, type=ColumnType("number")) if held_as else categories
        # Anything else in a column of numbers is an error, since a slip must not undo what they have taught.
        if self.type.decimal or (as_numpy(numbers, 0) % 1).any():
            return None
        texts = as_text(cells).take(np.flatnonzero(unreadable)).to_pylist()
        return categories if self._are_codes([text.strip() for text in texts], len(frame)) else None

    def _are_codes(self, texts: list[str], n_rows: int) -> bool:
        """Whether the cells that are no numbers, among `n_rows`, are codes and not slips."""
        if len(texts) * _MOST_CELLS_A_CODE < n_rows or not all(map(CODE.fullmatch, texts)):
            return False
        # A lone cell cannot show that its column has fractions, but the filling may. Then 1O5 is a mistyped number.
        return not (n_rows == 1 and self.fill % 1 and texts[0][0].isdigit())


class _Extent(msgspec.Struct, gc=False):
    """A frame's whole column. Nothing is learned from this: it only shows when a screen would change no cell."""

    block: Values
    least: float
    greatest: float
    has_gaps: bool

    @classmethod
    def of_each(cls, columns: Floats) -> list["_Extent"]:
        least = columns.min(axis=1, initial=np.inf)
        greatest = columns.max(axis=1, initial=-np.inf)
        return list(map(cls, map(Values, columns), least.tolist(), greatest.tolist(), np.isnan(least).tolist()))


def read_together(types: dict[str, ColumnType], frame: Frame) -> None:
    """Read all of a short table's plain columns of numbers at once, for `Numbers.cells` to find."""
    if len(frame) > _ROWS_READ_TOGETHER or frame.readings.get(read_together) == types:
        return
    held_as = frame.number_kinds
    plain = [name for name, kind in types.items() if kind == _PLAIN and held_as.get(name) == "number"]
    unread = {name: key for name in plain if (key := Numbers(name, _PLAIN)._reading_key()) not in frame.readings}
    if len(unread) > 1 and len(frame):
        columns = np.ascontiguousarray(as_dense(as_rows(frame.numbers(list(unread)), any_order=True)).T, np.float64)
        if not np.isinf(columns).any():  # To read such a column by itself names the cell.
            for (name, key), extent in zip(unread.items(), _Extent.of_each(read_only(columns)), strict=True):
                frame.readings[key] = extent.block.cells
                frame.readings["extent", name, _PLAIN] = extent
    frame.readings[read_together] = types


def _spelt(number: float) -> str:
    return f"{number:.7g}" if number % 1 else f"{number:.15g}"
