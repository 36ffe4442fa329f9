"""A run or a diagnosis as one section of a report."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

from rosenblatt.plot.names import Names
from rosenblatt.report import pictures
from rosenblatt.report.content import Section, Table


def training_section(
    model: Any,
    X: Any,
    y: Any,
    *,
    title: str,
    verdict: Sequence[str],
    tables: Sequence[Table] = (),
    notes: Sequence[str] = (),
    scores: Any = None,
    basis: str = "held out",
    importance: Mapping[str, float] | None = None,
    witness: Any = None,
    row_names: Callable[[int], str] = "row {}".format,
    **names: Unpack[Names],
) -> Section:
    """A fitted model on its raw rows.

    `basis` says on which rows the `scores` were taken. `importance` has each column's mean share of the score.
    `witness` gives rows that prove the classes inseparable, and `row_names` what the text calls each.
    """
    drawn = [
        *pictures.of_model(model, X, y, names),
        *pictures.of_witness(model, X, y, witness, row_names, names),
        *pictures.of_scores(scores, basis, names),
        *pictures.of_importance(importance or {}),
        *pictures.of_run(model, X, y, names),
    ]
    return Section(title, verdict, tables, drawn, notes)


def diagnosis_section(
    X: Any,
    y: Any,
    findings: Any,
    *,
    title: str,
    verdict: Sequence[str],
    tables: Sequence[Table] = (),
    notes: Sequence[str] = (),
    row_names: Callable[[int], str] = "row {}".format,
    units_model: Any = None,
    **names: Unpack[Names],
) -> Section:
    """`findings` is a `Separability` or a `RateStudy`. `units_model` was fitted on `X` where no line would do."""
    if hasattr(findings, "stable_limit"):
        drawn = list(pictures.of_study(X, y, findings, names))
    else:
        drawn = list(pictures.of_separability(X, y, findings, units_model, row_names, names))
    return Section(title, verdict, tables, drawn, notes)
