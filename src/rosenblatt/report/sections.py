"""A run or a diagnosis as one section of a report."""

from collections.abc import Sequence
from typing import Any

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
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    witness: Any = None,
    row_numbers: Any = None,
) -> Section:
    """A fitted model on its rows. `witness` gives rows that prove them inseparable, to be marked."""
    names = Names(feature_names=feature_names, target_name=target_name)
    return Section(
        title, verdict, tables, list(training_pictures(model, X, y, witness, row_numbers, names)), notes
    )


def diagnosis_section(
    X: Any,
    y: Any,
    findings: Any,
    *,
    title: str,
    verdict: Sequence[str],
    tables: Sequence[Table] = (),
    notes: Sequence[str] = (),
    feature_names: Sequence[str] | None = None,
    target_name: str | None = None,
    row_numbers: Any = None,
) -> Section:
    """`findings` is a `Separability`, a mapping from each class to its own, or a `RateStudy`."""
    names = Names(feature_names=feature_names, target_name=target_name)
    return Section(
        title, verdict, tables, list(diagnosis_pictures(X, y, findings, row_numbers, names)), notes
    )
