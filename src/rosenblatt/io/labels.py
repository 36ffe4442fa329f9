"""A target column's texts as classes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import option, quoted
from rosenblatt.data.labels import looks_continuous
from rosenblatt.io.facts import FEW, SPREADSHEET_ERROR, Cell
from rosenblatt.io.header import name_key
from rosenblatt.io.inference import as_quantities
from rosenblatt.io.numbers import bare_number

MOST_CLASSES = 10_000
MOST_WEIGHTS = 20_000_000
_TRUTH = {"false": False, "true": True}


def labels_for(texts: Mapping[str, Cell], classes: list[Any] | None, column: str, n_rows: int) -> dict[str, Any]:
    """Each text's label. Given a model's `classes`, it is of their type, but need not be one of them."""
    respelt = in_one_form(texts, classes or ())
    if classes is None:
        check_labels(column, texts, n_rows)
        return _typed_labels(texts) | respelt
    labels = {}
    kind = type(classes[0])
    written = {str(label): label for label in classes}
    for text, cell in texts.items():
        if text in written:
            labels[text] = written[text]
            continue
        label = text if isinstance(classes[0], str) else _TRUTH.get(text.lower(), bare_number(text))
        if label is None or kind not in (str, bool, int, float) or kind(label) != label:
            raise DataError(f"{cell.place}: the label {quoted(text)} is unlike the model's, such as {classes[0]!r}.")
        labels[text] = kind(label)
    return labels | respelt


def in_one_form(texts: Iterable[str], classes: Sequence[Any]) -> dict[str, str]:
    """For each text that Unicode holds equal to one of the `classes` or to an earlier text, that one.

    An accent may be a part of its letter or a character of its own, and the two look the same.
    """
    known = [label for label in classes if isinstance(label, str)]
    first_forms = dict[str, str]()
    respelt = {}
    for text in (*known, *texts):
        first = first_forms.setdefault(unicodedata.normalize("NFC", text), text)
        if first != text and text not in known:
            respelt[text] = first
    return respelt


def _typed_labels(texts: Mapping[str, Cell]) -> dict[str, Any]:
    """Booleans or numbers if all are such, and otherwise the text. 007 is no plain number."""
    if all(text.lower() in _TRUTH for text in texts):
        return {text: _TRUTH[text.lower()] for text in texts}
    values = {text: bare_number(text) for text in texts if not re.match(r"[-+]?(0\d|\d{16}|\d+[eE]\d)", text)}
    if len(values) < len(texts) or None in values.values():
        return {text: text for text in texts}
    numbers = {text: value for text, value in values.items() if value is not None}
    if any(number % 1 for number in numbers.values()):
        return numbers
    return {text: int(number) for text, number in numbers.items()}


def check_labels(column: str, texts: Mapping[str, Cell], n_rows: int) -> None:
    """Raise unless these texts make classes. `column` names them."""
    values = _as_numbers(list(texts))
    if values is not None and looks_continuous(values, n_rows, even_if_whole=True):
        count = f"over {MOST_CLASSES:,}" if len(texts) > MOST_CLASSES else f"{len(texts):,}"
        raise DataError(
            f"{column} looks continuous, with {count} distinct numbers in {n_rows:,} rows. "
            f"To predict a quantity, pass {option('model', 'linear')}."
        )
    if len(texts) > MOST_CLASSES:
        raise DataError(
            f"{column} has over {MOST_CLASSES:,} distinct values, which is the limit on classes. "
            f"If it is a quantity, pass {option('model', 'linear')}."
        )
    respelt = in_one_form(texts, ())
    texts = {text: cell for text, cell in texts.items() if text not in respelt}
    seen: dict[object, Cell] = {}
    for text, label in _typed_labels(texts).items():
        cell = texts[text]
        if re.fullmatch(SPREADSHEET_ERROR, text):
            raise DataError(
                f"{cell.place}: the label {quoted(text)} is a spreadsheet's error. "
                f"Mend it, or pass {option('missing', [text])} to leave such rows out."
            )
        key = re.sub(r"^(\d+)[.,]0*$", r"\1", name_key(text).strip('"')) if isinstance(label, str) else label
        earlier = seen.setdefault(key, cell)
        if earlier is not cell:
            show = repr if text.split() == earlier.text.split() else quoted  # Kinds of space look alike.
            raise DataError(
                f"{column} has the label {show(text)} ({cell.place}) beside {show(earlier.text)} "
                f"({earlier.place}). Write them alike if they are one class, and rename one if not."
            )
    if len(texts) == 1:
        raise DataError(f"{column} has one class only, {quoted(min(texts))}, and a classifier needs two or more.")


def _as_numbers(texts: list[str]) -> Array | None:
    """The values of texts such as 1.5, $20, 3 kg or 2h 50m. A few labels with units, such as 36 months, are classes."""
    values = [bare_number(text) for text in texts]
    if None not in values:
        return np.array(values)
    quantities = as_quantities(texts) if len(texts) > FEW else None
    return None if quantities is None else quantities[~np.isnan(quantities)]


def check_weight_count(n_features: int, n_classes: int) -> None:
    """Raise if the model would be too large to hold."""
    if n_classes > 2 and n_features * n_classes > MOST_WEIGHTS:
        raise DataError(
            f"{n_classes:,} classes and {n_features:,} features need {n_features * n_classes:,} weights, "
            f"and the limit is {MOST_WEIGHTS:,}."
        )
