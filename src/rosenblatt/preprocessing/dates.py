"""A column of dates or times becomes a trend, and its place in the year, the week and the day."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.wording import listed, quoted
from rosenblatt.io.frame import Column
from rosenblatt.preprocessing.blocks import Block, Indicators, Values
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.numbers import NumberSums
from rosenblatt.preprocessing.terms import Term

_DAYS_A_YEAR = 365.2425
_MICROSECONDS_A_DAY = 86_400e6
_ROWS_A_STEP = 10
"""A cycle gets an indicator for each month, weekday or hour only if there are so many rows for each."""
_LEAST_TURN = 0.75
"""Over less of a cycle a wave is only another trend, and the two would part ways beyond the training dates."""

CycleName = Literal["year", "week", "day"]


class Cycle(NamedTuple):
    """A wave follows a smooth change round the cycle, and an indicator for each step a sudden one."""

    days: float
    step: str
    step_names: list[str]
    step_of: Callable[[Floats], Array]


CYCLES: dict[CycleName, Cycle] = {
    "year": Cycle(
        _DAYS_A_YEAR,
        "month",
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
        lambda days: np.floor(days).astype(np.int64).view("M8[D]").astype("M8[M]").view(np.int64) % 12,
    ),
    # 1 January 1970 was a Thursday.
    "week": Cycle(7, "weekday", ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], lambda days: (days + 3) // 1 % 7),
    "day": Cycle(1, "hour", [str(hour) for hour in range(24)], lambda days: (days * 24 + 1e-7) // 1 % 24),
}


class DateRange(NamedTuple):
    """The first and the last date, and for each cycle the steps on which dates fall."""

    n_rows: int
    n_empty: int
    sums: NumberSums
    first: float
    last: float
    steps: dict[CycleName, set[int]]

    def merge(self, other: "DateRange") -> "DateRange":
        steps = {name: self.steps[name] | other.steps[name] for name in CYCLES}
        sums = self.sums.merge(other.sums)
        return DateRange(
            sums.n_rows, sums.n_empty, sums, min(self.first, other.first), max(self.last, other.last), steps
        )


class Dates(Encoder, frozen=True):
    """The trend is in years from `origin`, a day since 1970 in the midst of the training dates."""

    noun: ClassVar[str] = "dates"

    origin: float | None = None
    waves: tuple[CycleName, ...] = ()
    steps: tuple[CycleName, ...] = ()
    marks_gaps: bool = False

    def read(self, column: Column) -> Floats:
        """Days since 1970, on the clock of the column's own zone."""
        return self.type.numbers(column.chunks, column.name) / _MICROSECONDS_A_DAY

    def tally(self, cells: Floats, weights: Floats | None) -> DateRange:
        counted = ~np.isnan(cells)
        if weights is not None:
            counted &= weights > 0
        days = cells[counted]
        steps = {
            name: set(np.flatnonzero(np.bincount(cycle.step_of(days).astype(np.intp))).tolist())
            for name, cycle in CYCLES.items()
        }
        sums = NumberSums.of(cells, weights)
        return DateRange(sums.n_rows, sums.n_empty, sums, days.min(initial=np.inf), days.max(initial=-np.inf), steps)

    def learned(self, tally: DateRange, *, stream: bool = False) -> Self:
        marks_gaps = self.marks_gaps or tally.n_empty > 0
        if self.origin is not None:
            return replace(self, marks_gaps=marks_gaps)
        varied = [name for name in CYCLES if stream or len(tally.steps[name]) > 1]
        span = tally.last - tally.first
        waves = [name for name in varied if not stream and span >= _LEAST_TURN * CYCLES[name].days]
        steps = [name for name in varied if stream or tally.n_rows >= _ROWS_A_STEP * len(tally.steps[name])]
        return replace(self, origin=tally.sums.typical, waves=tuple(waves), steps=tuple(steps), marks_gaps=marks_gaps)

    def blocks(self, cells: Floats) -> list[Block]:
        empty = np.isnan(cells)
        origin = self.origin or 0.0
        days = np.where(empty, origin, cells)
        blocks: list[Block] = [Values((days - origin) / _DAYS_A_YEAR)]
        for name in self.waves:
            angle = 2 * np.pi * (days / CYCLES[name].days % 1)
            blocks += [Values(np.where(empty, 0, wave(angle))) for wave in (np.sin, np.cos)]
        for name in self.steps:
            cycle = CYCLES[name]
            blocks.append(Indicators(np.where(empty, -1, cycle.step_of(days)), len(cycle.step_names)))
        return [*blocks, Values(empty)] if self.marks_gaps else blocks

    def names(self) -> list[str]:
        waves = [f"{wave}({name})" for name in self.waves for wave in ("sin", "cos")]
        steps = [f"{CYCLES[name].step}={step}" for name in self.steps for step in CYCLES[name].step_names]
        names = [f"{self.column}:{part}" for part in ["trend", *waves, *steps]]
        return [*names, f"{self.column}=(empty)"] if self.marks_gaps else names

    def terms(self) -> list[Term]:
        columns = (self.column,)
        terms = [Term(f"{self.column}:trend", "trend", 1, columns)]
        terms += [Term(f"{self.column}:{name}", "season", 2, columns) for name in self.waves]
        for name in self.steps:
            cycle = CYCLES[name]
            terms.append(Term(f"{self.column}:{cycle.step}", "levels", len(cycle.step_names), columns))
        if self.marks_gaps:
            terms.append(Term(f"{self.column}=(empty)", "gap", 1, columns))
        return terms

    @classmethod
    def notes(cls, encoders: Sequence[Self]) -> list[str]:
        return [f"Read as dates or times: {listed([quoted(each.column) for each in encoders])}."]

    def joined_late(self, tally: DateRange) -> Self:
        return replace(self.learned(tally, stream=True), marks_gaps=True)
