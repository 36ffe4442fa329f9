"""A column of dates or times becomes a trend, and its place in the year, the week and the day."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.wording import listed, quoted
from rosenblatt.io.column import Column
from rosenblatt.io.frame import Frame
from rosenblatt.io.one_row import Record, number_of
from rosenblatt.preprocessing.blocks import Block, Indicators, Values, by_feature
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.number_sums import NumberSums, number_sums
from rosenblatt.preprocessing.screening import NO_SCREEN, Screen, edges_of
from rosenblatt.preprocessing.terms import Term

_DAYS_A_YEAR = 365.2425
_MICROSECONDS_A_DAY = 86_400e6
_ROWS_A_STEP = 10
"""A cycle gets an indicator for each month, weekday or hour only if there are so many rows for each."""
_TURNS_FOR_STEPS = 1.5
"""Steps that do not recur can draw any trend as a staircase, and would then fall back to its foot in the next turn."""
_TURNS_FOR_A_WAVE = 0.9
"""Over less than about a whole turn a wave is only another trend, and the two would part ways beyond those dates."""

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


class DateTally(NamedTuple):
    """The dates as numbers, and for each cycle the steps on which they fall."""

    n_rows: int
    n_empty: int
    sums: NumberSums
    steps: dict[CycleName, set[int]]

    def merge(self, other: "DateTally") -> "DateTally":
        steps = {name: self.steps[name] | other.steps[name] for name in CYCLES}
        sums = self.sums.merge(other.sums)
        return DateTally(sums.n_rows, sums.n_empty, sums, steps)


def _cycles_for(tally: DateTally) -> tuple[tuple[CycleName, ...], tuple[CycleName, ...]]:
    """The cycles that get a wave, and those that get an indicator for each step."""
    edges = edges_of(tally.sums)  # One mistyped year does not make the others recur.
    days = np.unique(tally.sums.ordered)
    if edges is None or len(days) < 2:
        return (), ()
    waves: list[CycleName] = []
    steps: list[CycleName] = []
    for name, cycle in CYCLES.items():
        n_steps = len(tally.steps[name])
        # Monthly dates fall on all the weekdays, but say nothing of the week.
        if n_steps < 2 or np.diff(days).min() > 2 * cycle.days:
            continue
        turns = (edges.high - edges.low) / cycle.days
        if turns >= _TURNS_FOR_STEPS and tally.n_rows >= _ROWS_A_STEP * n_steps:
            steps.append(name)
        if turns >= _TURNS_FOR_A_WAVE and (name not in steps or _changes_within_steps(name, days, n_steps)):
            waves.append(name)
    return tuple(waves), tuple(steps)


def _changes_within_steps(name: CycleName, days: Floats, n_steps: int) -> bool:
    """Whether a wave says more than the indicators do. It needs dates all through each step, and a smooth cycle."""
    cycle = CYCLES[name]
    quarters = days / cycle.days % 1 * 4 * len(cycle.step_names)
    # A weekday's effect begins at midnight, and the sun's does not.
    return name != "week" and len(np.unique(np.floor(quarters + 1e-6))) > 2 * n_steps


class Dates(Encoder, frozen=True):
    """The trend is in years from `origin`, a day since 1970 in the midst of the training dates."""

    noun: ClassVar[str] = "dates"

    origin: float | None = None
    waves: tuple[CycleName, ...] = ()
    steps: tuple[CycleName, ...] = ()
    marks_gaps: bool = False
    screen: Screen = NO_SCREEN

    def read(self, column: Column) -> Floats:
        """Days since 1970, on the clock of the column's own zone."""
        return self.type.numbers(column.chunks, column.name) / _MICROSECONDS_A_DAY

    def tally(self, cells: Floats, weights: Floats | None) -> DateTally:
        counted = ~np.isnan(self.screen.without_markers(cells))
        if weights is not None:
            counted &= weights > 0
        days = cells[counted]
        steps = {
            name: set(np.flatnonzero(np.bincount(cycle.step_of(days).astype(np.intp))).tolist())
            for name, cycle in CYCLES.items()
        }
        sums = number_sums([cells], [self.screen.markers], weights)[0]
        return DateTally(sums.n_rows, sums.n_empty, sums, steps)

    def learned(self, tally: DateTally, *, stream: bool = False) -> Self:
        marks_gaps = self.marks_gaps or tally.n_empty > 0
        if self.origin is not None:
            return replace(self, marks_gaps=marks_gaps)
        waves, steps = ((), tuple(CYCLES)) if stream else _cycles_for(tally)
        return replace(self, origin=tally.sums.typical, waves=waves, steps=steps, marks_gaps=marks_gaps)

    def with_markers(self, tally: DateTally) -> Self:
        markers = tally.sums.markers
        return replace(self, screen=Screen(markers)) if markers else self

    def with_edges(self, tally: DateTally) -> Self:
        screen = self.screen.with_edges(tally.sums)
        return replace(self, screen=screen, origin=screen.typical(tally.sums))

    def blocks(self, cells: Floats) -> list[Block]:
        screened, *marks = by_feature([self.screen.block(cells, marks_gaps=self.marks_gaps)])
        empty = np.isnan(screened)
        origin = self.origin or 0.0
        blocks: list[Block] = [Values(np.where(empty, 0, screened - origin) / _DAYS_A_YEAR)]
        days = np.where(empty, origin, cells)  # An extreme date still has its own weekday.
        for name in self.waves:
            angle = 2 * np.pi * (days / CYCLES[name].days % 1)
            blocks += [Values(np.where(empty, 0, wave(angle))) for wave in (np.sin, np.cos)]
        for name in self.steps:
            cycle = CYCLES[name]
            blocks.append(Indicators(np.where(empty, -1, cycle.step_of(days)), len(cycle.step_names)))
        return [*blocks, *map(Values, marks)]

    def features_of_one(self, record: Record) -> list[Block]:
        return self.blocks(np.array([number_of(record, self.column, self.type) / _MICROSECONDS_A_DAY]))

    def names(self) -> list[str]:
        waves = [f"{wave}({name})" for name in self.waves for wave in ("sin", "cos")]
        steps = [f"{CYCLES[name].step}={step}" for name in self.steps for step in CYCLES[name].step_names]
        names = [f"{self.column}:{part}" for part in ["trend", *waves, *steps]]
        names += [term.name for term in self.screen.terms(self.column, _spelt)]
        return [*names, f"{self.column}=(empty)"] if self.marks_gaps else names

    def terms(self) -> list[Term]:
        columns = (self.column,)
        terms = [Term(f"{self.column}:trend", "trend", 1, columns)]
        terms += [Term(f"{self.column}:{name}", "season", 2, columns) for name in self.waves]
        for name in self.steps:
            cycle = CYCLES[name]
            terms.append(Term(f"{self.column}:{cycle.step}", "levels", len(cycle.step_names), columns))
        terms += self.screen.terms(self.column, _spelt)
        if self.marks_gaps:
            terms.append(Term(f"{self.column}=(empty)", "gap", 1, columns))
        return terms

    @classmethod
    def notes(cls, encoders: Sequence[Self]) -> list[str]:
        screened = [note for each in encoders for note in each.screen.notes(each.column, _spelt)]
        return [f"Read as dates or times: {listed([quoted(each.column) for each in encoders])}.", *screened]

    def n_extreme(self, frame: Frame) -> int:
        return int(self.screen.are_extreme(self.cells(frame)).sum())

    def check(self) -> None:
        self.screen.check()

    def widened(self, tally: DateTally) -> Self:
        return replace(self, screen=self.screen.widened(tally.sums))

    def joined_late(self, tally: DateTally) -> Self:
        return replace(self.learned(tally, stream=True), marks_gaps=True)


def _spelt(days: float) -> str:
    """A day since 1970 as a date, with its time unless that is midnight."""
    return str(np.datetime64(round(days * 86_400), "s")).removesuffix("T00:00:00")
