"""A target column's texts as classes."""

import re
from collections.abc import Mapping

from rosenblatt.errors import DataError
from rosenblatt.tables.header import name_key
from rosenblatt.tables.survey import Example
from rosenblatt.wording import quoted

MOST_CLASSES = 10_000
MOST_WEIGHTS = 20_000_000

_FEW_VALUES = 20
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!|NAME\?)")


def choose_classes(column: str, texts: Mapping[str, Example] | None, n_rows: int) -> list[str]:
    """The labels in order: by value if all are numbers, so that 1 is the later of -1 and 1. `column` names it."""
    if texts is None:
        raise DataError(
            f"{column} has over {MOST_CLASSES:,} distinct values, which is the limit on classes. "
            "If it is a quantity, pass --model linear."
        )
    labels = sorted(filter(None, texts))
    if all(_NUMBER.fullmatch(label) for label in labels):
        labels.sort(key=_value)
        fractions = any(_value(label) % 1 for label in labels)
        most = min(_FEW_VALUES, max(3, n_rows // 2)) if fractions else max(_FEW_VALUES, n_rows // 4)
        if len(labels) > most:
            raise DataError(
                f"{column} looks continuous, with {len(labels):,} distinct numbers in {n_rows:,} rows. "
                "To predict a quantity, pass --model linear."
            )
    seen: dict[object, Example] = {}
    for cell in sorted(texts[label] for label in labels):
        if _SPREADSHEET_ERROR.fullmatch(cell.text):
            raise DataError(
                f"{cell.place}: the label {quoted(cell.text)} is a spreadsheet's error. "
                f"Mend it, or pass --missing {quoted(cell.text)} --drop-missing."
            )
        # 007 is a label of its own, but 1.0 beside 1 is one label written twice.
        key = re.sub(r"(?<=\d)[.,]0*$", "", cell.text) if _NUMBER.fullmatch(cell.text) else name_key(cell.text)
        if (twin := seen.setdefault(key, cell)) is not cell:
            raise DataError(
                f"{column} has the label {quoted(cell.text)} ({cell.place}) beside {quoted(twin.text)} "
                f"({twin.place}). Write them alike if they are one class, and rename one if not."
            )
    check_two_classes(column, labels)
    return labels


def check_two_classes(column: str, labels: list[str]) -> None:
    if len(labels) == 1:
        raise DataError(f"{column} has one class only, {quoted(labels[0])}, and a classifier needs two or more.")


def check_weight_count(n_features: int, n_classes: int) -> None:
    """Raise if the model would be too large to hold."""
    if n_classes > 2 and n_features * n_classes > MOST_WEIGHTS:
        raise DataError(
            f"{n_classes:,} classes and {n_features:,} features need {n_features * n_classes:,} weights, "
            f"and the limit is {MOST_WEIGHTS:,}."
        )


def _value(label: str) -> float:
    return float(label.replace(",", "."))
