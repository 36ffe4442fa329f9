"""What a pass over a table finds, and the types and notes that follow from it. Files and frames share them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import counted, listed, option, quoted
from rosenblatt.io.arrow import strings
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.dates import in_century
from rosenblatt.io.facts import Cell, Facts
from rosenblatt.io.inference import are_lists, are_prefixed_codes, choose_type
from rosenblatt.io.labels import MOST_CLASSES
from rosenblatt.io.measures import mixed_units
from rosenblatt.io.numbers import GAP
from rosenblatt.io.options import Reading


@dataclass
class Findings:
    """What some batches of rows hold. Each batch is looked at alone, and the findings are then merged in order."""

    lengths: list[int] = field(default_factory=list)
    """How many rows of each batch are kept."""
    facts: defaultdict[str, Facts] = field(default_factory=lambda: defaultdict(Facts))
    labels: dict[str, Cell] = field(default_factory=dict)
    """Each class as text, with the first cell that holds it."""
    gaps: Counter[str] = field(default_factory=Counter)
    """The count of empty cells in each column that must have a value."""
    without_target: int = 0
    totals: list[str] = field(default_factory=list)
    """The places of the rows of totals."""

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    def add(self, later: "Findings") -> None:
        """Take in the findings of rows further on."""
        self.lengths += later.lengths
        for name, facts in later.facts.items():
            self.facts[name].add(facts)
        if len(self.labels) <= MOST_CLASSES:
            self.labels |= {text: cell for text, cell in later.labels.items() if text not in self.labels}
        self.gaps.update(later.gaps)
        self.without_target += later.without_target
        self.totals += later.totals

    @classmethod
    def merged(cls, by_batch: Iterable["Findings"]) -> "Findings":
        whole = cls()
        for findings in by_batch:
            whole.add(findings)
        return whole


def row_notes(findings: Findings, target: str, missing: tuple[str, ...]) -> list[str]:
    """Notes on the rows that were left out, and on `missing` values that the user named to no effect."""
    notes = []
    if totals := findings.totals:
        notes.append(f"Left out {counted(len(totals), 'row')} of totals or footnotes: {listed(totals, 3)}.")
    if findings.without_target:
        notes.append(f"Left out {counted(findings.without_target, 'row')} with no value for {quoted(target)}.")
    elif missing and not any(facts.counts["missing"] for facts in findings.facts.values()):
        notes.append(f"No cell matches {option('missing', list(missing))}.")
    return notes


def label_notes(labels: Collection[str], target: str) -> list[str]:
    """A note on labels such as NA, which may be no class at all. Without them, two classes must remain."""
    suspects = [label for label in labels if re.fullmatch(GAP, label)]
    if not suspects or len(labels) - len(suspects) < 2:
        return []
    return [
        f"Took {listed(map(quoted, suspects))} in {quoted(target)} as a class. "
        f"If it means no value, pass {option('missing', suspects)}."
    ]


def type_and_notes(facts: Facts, name: str, reading: Reading) -> tuple[ColumnType, list[str]]:
    """A column's type, and notes on whatever in it the user might not expect."""
    kind = choose_type(facts, name, reading.missing, reading.date_order)
    return kind, type_notes(facts, name, kind, reading)


def type_notes(facts: Facts, name: str, kind: ColumnType, reading: Reading) -> list[str]:
    """Notes on how a column's cells are read by this type."""
    if kind.kind == "text":
        return _text_notes(facts, name)
    notes = []
    if n_unknown := facts.counts["unknown"]:
        example = quoted(facts.first["unknown"].text)
        notes.append(f"Read {counted(n_unknown, 'cell')} such as {example}, in {quoted(name)}, as empty.")
    if kind.duration:
        fields = " Two fields are minutes and seconds." if kind.duration.count(":") == 1 else ""
        notes.append(f"Read {quoted(name)} as durations, in seconds.{fields}")
    elif kind.unit is not None and facts.counts["quantity"]:
        unit = f"in {quoted(kind.unit)}" if kind.unit else "with their multiples"
        cell = facts.first["quantity"].text
        value = kind.parse(strings([cell])).cells[0].as_py()
        example = "" if value is None else f": {quoted(cell)} is {value:.12g}"
        notes.append(f"Read {quoted(name)} as numbers {unit}{example}.")
    if kind.epoch:
        notes.append(f"Read the numbers of {quoted(name)} as dates, in milliseconds from 1970.")
    if kind.kind == "date":
        notes += _order_notes(facts, name, kind, reading) + _century_notes(facts, name, kind)
    return notes


def _text_notes(facts: Facts, name: str) -> list[str]:
    if are_lists(facts) and not facts.counts["text"]:
        return [
            f"Read {quoted(name)} as text, since {quoted(facts.first['list'].text)} is no number in a table with "
            "decimal points. If it is one, write it with a point."
        ]
    if are_prefixed_codes(facts):
        example = quoted(facts.first["prefixed"].text)
        return [f"Read {quoted(name)} as codes, since it has {example} among its whole numbers."]
    cause = mixed_units(facts, name)
    return [f"Read {quoted(name)} as text. {cause}"] if cause else []


def _century_notes(facts: Facts, name: str, kind: ColumnType) -> list[str]:
    if not facts.years:
        return []
    years = sorted(in_century(year, kind.first_year) for year in facts.years)
    span = f"{years[0]} to {years[-1]}" if len(years) > 1 else years[0]
    return [f"Read the years of two digits in {quoted(name)} as {span}."]


def is_order_guessed(facts: Facts, kind: ColumnType, reading: Reading) -> bool:
    """Whether nothing settles the order of day and month in a column of dates."""
    unsure = facts.counts["either order"] > 0 and facts.counts["dmy"] == facts.counts["mdy"]
    return unsure and not (reading.date_order or facts.counts[f"declared {kind.date_format}"])


def _order_notes(facts: Facts, name: str, kind: ColumnType, reading: Reading) -> list[str]:
    if not is_order_guessed(facts, kind, reading):
        return []
    first = "day" if kind.date_format == "dmy" else "month"
    other = "mdy" if kind.date_format == "dmy" else "dmy"
    return [
        f"Read dates such as {quoted(facts.first['either order'].text)}, in {quoted(name)}, with the {first} "
        f"first. {option('date_order', other)} reads them the other way."
    ]


def empty_column_notes(names: Iterable[str]) -> list[str]:
    empty = list(map(quoted, names))
    return [f"Left out {listed(empty, 30)}: empty."] if empty else []


def dropped_row_notes(label: str, gaps: Mapping[str, int], n_rows: int, n_complete: int) -> list[str]:
    """The note on incomplete rows. `gaps` has each column's count of empty cells. Raises if no row is complete."""
    worst_first = sorted(gaps, key=lambda name: -gaps[name])
    costs = listed(f"{gaps[name]:,} in {quoted(name)}" for name in worst_first if gaps[name])
    advice = f"To keep the rows, name those columns in {option('ignore')}, or let the cells be filled in."
    if not n_complete:
        raise DataError(f"Every row of {label} has an empty cell: {costs}. {advice}")
    if n_complete == n_rows:
        return []
    return [f"Left out {counted(n_rows - n_complete, 'row')} with empty cells: {costs}. {advice}"]
