"""A run or a diagnosis as one section of a report."""

from collections.abc import Sequence
from typing import Any, Unpack

from rosenblatt.plot.inputs import Names
from rosenblatt.report.content import Section, Table
from rosenblatt.report.pictures import diagnosis_pictures, training_pictures


def training_section(
    model: Any,
    X: Any,
    y: Any,
    *,
    title: str,
    verdict: Sequence[str],
    tables: Sequence[Table] = (),
    notes: Sequence[str] = (),
    witness: Any = None,
    row_numbers: Any = None,
    **names: Unpack[Names],
) -> Section:
    """A fitted model on its rows. `witness` gives rows that prove them inseparable, to be marked."""
    return Section(title, verdict, tables, list(training_pictures(model, X, y, witness, row_numbers, names)), notes)


def diagnosis_section(
    X: Any,
    y: Any,
    findings: Any,
    *,
    title: str,
    verdict: Sequence[str],
    tables: Sequence[Table] = (),
    notes: Sequence[str] = (),
    row_numbers: Any = None,
    **names: Unpack[Names],
) -> Section:
    """`findings` is a `Separability`, a mapping from each class to its own, or a `RateStudy`."""
    return Section(title, verdict, tables, list(diagnosis_pictures(X, y, findings, row_numbers, names)), notes)
