"""A classifier's labels as JSON, and back."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import SettingError
from rosenblatt.persistence.modelfile.schema import Label

NUMBER_TYPES = r"bool|u?int(8|16|32|64)|float(16|32|64)"
_WRITTEN_AS_TEXT = {kind.__name__: kind for kind in (datetime, date, time, timedelta, Decimal, UUID, bytes)}
_CLOSED = {"(]": "right", "[)": "left", "[]": "both", "()": "neither"}


def plain_classes(classes: Array) -> tuple[list[Label], str]:
    """The labels, and the name of their type: NumPy's, or that of the objects."""
    kind = classes.dtype.kind
    if kind == "S":
        return [label.decode("latin-1") for label in classes.tolist()], str(classes.dtype)
    if kind == "f" and classes.itemsize > 8:
        return plain_classes(classes.astype(np.float64))
    labels = (classes.astype(np.int64) if kind in "mM" else classes).tolist()
    written = _objects_as_text(labels) if kind == "O" else None
    if written:
        return written
    name = {"U": "str", "T": "StringDType()"}.get(kind, classes.dtype.name)
    return [plain_label(label) for label in labels], name


def restored_classes(labels: list[Label], kind: str) -> Array:
    """The reverse of `plain_classes`."""
    if len(labels) < 2 or len(set(labels)) < len(labels):
        raise ValueError("it needs two or more distinct classes")
    if kind.startswith("StringDType("):
        return np.array(labels, dtype=np.dtypes.StringDType())
    if kind in _WRITTEN_AS_TEXT:
        return np.array([msgspec.convert(label, _WRITTEN_AS_TEXT[kind]) for label in labels], object)
    if kind == "Interval" or kind.startswith("Period "):
        return np.array([_pandas_label(str(label), kind) for label in labels], object)
    if not re.fullmatch(rf"str|object|{NUMBER_TYPES}|(datetime|timedelta)64\[\w+\]|\|S\d{{1,4}}", kind):
        raise ValueError(f"{kind!r} is no type of label")
    if "S" in kind:
        return np.array([str(label).encode("latin-1") for label in labels], dtype=kind)
    return np.array(labels, dtype=kind)


def plain_label(label: Any) -> Label:
    """One label as a value that JSON holds."""
    label = label.item() if isinstance(label, np.generic) else label
    if type(label) not in (str, bool, int, float):
        raise SettingError(f"A model file cannot hold labels such as {label!r} here. Convert them to text.")
    return label  # type: ignore[no-any-return]


def _objects_as_text(labels: list[Any]) -> tuple[list[Label], str] | None:
    """Dates, bins and the like, if their texts give them back exactly."""
    first = labels[0]
    kind = next((name for name, form in _WRITTEN_AS_TEXT.items() if isinstance(first, form)), type(first).__name__)
    if kind not in (*_WRITTEN_AS_TEXT, "Interval", "Period"):
        return None
    try:
        if kind in _WRITTEN_AS_TEXT:
            texts = msgspec.to_builtins(labels, enc_hook=lambda label: label.isoformat())
        else:
            texts = list(map(str, labels))
        kind = f"Period {first.freqstr}" if kind == "Period" else kind
        return (texts, kind) if restored_classes(texts, kind).tolist() == labels else None
    except ValueError:
        return None


def _pandas_label(text: str, kind: str) -> Any:
    """A period such as 2024Q1, or an interval such as (0, 2]."""
    import pandas as pd

    if kind != "Interval":
        return pd.Period(text, kind.removeprefix("Period "))
    left, right = (int(end) if end.lstrip("-").isdigit() else float(end) for end in text[1:-1].split(", "))
    return pd.Interval(left, right, _CLOSED[text[0] + text[-1]])
