"""What a survey of a table comes to: each column's type, and the notes. Files and frames share them."""

from collections.abc import Iterable, Mapping

from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import counted, listed, option, quoted
from rosenblatt.io.cells import ColumnType, choose_type
from rosenblatt.io.facts import Facts
from rosenblatt.io.options import Reading
from rosenblatt.io.pieces import Findings


def row_notes(found: Findings, target: str, missing: tuple[str, ...]) -> list[str]:
    """On the rows that were left out, and on `missing` values that the user named to no effect."""
    notes = []
    if totals := found.totals:
        notes.append(f"Left out {counted(len(totals), 'row')} of totals or footnotes: {listed(totals, 3)}.")
    if found.without_target:
        notes.append(f"Left out {counted(found.without_target, 'row')} with no value for {quoted(target)}.")
    elif missing and not any(facts.counts["missing"] for facts in found.facts.values()):
        notes.append(f"No cell matches {option('missing', list(missing))}.")
    return notes


def type_and_notes(facts: Facts, name: str, reading: Reading) -> tuple[ColumnType, list[str]]:
    """There is a note if the order of day and month was a guess."""
    kind = choose_type(facts, name, reading.missing, reading.date_order)
    unsure = facts.counts["either order"] and facts.counts["dmy"] == facts.counts["mdy"]
    if kind.kind != "date" or not unsure or reading.date_order:
        return kind, []
    first, other = ("day", "mdy") if kind.date_format == "dmy" else ("month", "dmy")
    return kind, [
        f"Read dates such as {quoted(facts.first['either order'].text)}, in {quoted(name)}, with the {first} "
        f"first. {option('date_order', other)} reads them the other way."
    ]


def empty_column_notes(names: Iterable[str]) -> list[str]:
    empty = list(map(quoted, names))
    return [f"Left out {listed(empty, 30)}: empty."] if empty else []


def dropped_row_notes(label: str, gaps: Mapping[str, int], n_rows: int, n_complete: int) -> list[str]:
    """`gaps` has each column's count of empty cells. Raises if no row is complete."""
    worst_first = sorted(gaps, key=lambda name: -gaps[name])
    costs = listed(f"{gaps[name]:,} in {quoted(name)}" for name in worst_first if gaps[name])
    advice = f"To keep the rows, name those columns in {option('ignore')}, or let the cells be filled in."
    if not n_complete:
        raise DataError(f"Every row of {label} has an empty cell: {costs}. {advice}")
    if n_complete == n_rows:
        return []
    return [f"Left out {counted(n_rows - n_complete, 'row')} with empty cells: {costs}. {advice}"]
