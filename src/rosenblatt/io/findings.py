"""What a pass over a table finds, and the types and notes that follow from it. Files and frames share them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import counted, listed, option, quoted
from rosenblatt.io.cells import ColumnType, choose_type
from rosenblatt.io.facts import Cell, Facts
from rosenblatt.io.labels import MOST_CLASSES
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


def type_and_notes(facts: Facts, name: str, reading: Reading) -> tuple[ColumnType, list[str]]:
    """A column's type. There is a note if the order of day and month was a guess."""
    kind = choose_type(facts, name, reading.missing, reading.date_order)
    unsure = facts.counts["either order"] and facts.counts["dmy"] == facts.counts["mdy"]
    if kind.kind != "date" or not unsure or reading.date_order:
        return kind, []
    first = "day" if kind.date_format == "dmy" else "month"
    other = "mdy" if kind.date_format == "dmy" else "dmy"
    return kind, [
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
