"""Users' names as a picture shows them, and the colour and marker that go with each class."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from rosenblatt.core.arrays import column_names
from rosenblatt.core.errors import DataError
from rosenblatt.plot.style import BLUE, class_colour, class_marker

_LONGEST_NAME = 90
_CONSOLE = Console()


class Names(TypedDict, total=False):
    """Names for data that carries none of its own. `class_names` maps a label to the text shown for it."""

    feature_names: Sequence[str] | None
    target_name: str | None
    class_names: Mapping[Any, str] | None


class Look(NamedTuple):
    """How a class is shown. `rank` is its place in a legend."""

    name: str
    colour: str = BLUE
    marker: str = "o"
    rank: int = 0


def looks_of(classes: Iterable[Any], names: Names) -> list[Look]:
    """A look for each label. It follows from the labels alone, whatever their order, so that all pictures agree.

    >>> [look.rank for look in looks_of(["10", "20", "5"], {})]
    [1, 2, 0]
    """
    labels = list(classes)
    shown = names.get("class_names") or {}
    try:
        keys = np.array([float(label) for label in labels])
    except (TypeError, ValueError):
        keys = np.array([str(label) for label in labels])
    ranks = keys.argsort(kind="stable").argsort().tolist()
    texts = distinct(shown.get(label, label) for label in labels)
    return [Look(text, class_colour(rank), class_marker(rank), rank) for text, rank in zip(texts, ranks, strict=True)]


def distinct(names: Iterable[object]) -> list[str]:
    """Each name on one line. One that is too long loses its middle, and a number tells duplicates apart.

    >>> distinct(["a\\nb", "a b", "c"])
    ['a b (1)', 'a b (2)', 'c']
    """
    texts = [_one_line(name) for name in names]
    counts = Counter(texts)
    return [f"{text} ({place + 1})" if counts[text] > 1 else text for place, text in enumerate(texts)]


def _one_line(name: object) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if cell_len(text) <= _LONGEST_NAME:
        return text
    start = chop_cells(text, _LONGEST_NAME // 2)[0]
    end = chop_cells(text[::-1], _LONGEST_NAME // 2)[0][::-1]
    return f"{start}…{end}"


def wrapped(text: str, width: float) -> str:
    """The text on lines of at most `width` narrow letters, broken between words where it has any.

    >>> wrapped("mean blood pressure", 12)
    'mean blood\\npressure'
    """
    return "\n".join(line.plain.rstrip() for line in Text(text).wrap(_CONSOLE, max(8, int(width))))


def feature_labels(count: int, names: Names, *fallbacks: Sequence[object] | None) -> list[str]:
    """The user's `feature_names`, or else the first of the `fallbacks` that is not None, or else x0, x1 and so on."""
    for labels in (names.get("feature_names"), *fallbacks):
        if labels is not None:
            if len(labels) != count:
                raise DataError(f"There are {count} features, but {len(labels)} names for them.")
            return [str(label) for label in labels]
    return [f"x{index}" for index in range(count)]


def target_label(y: Any, names: Names) -> str | None:
    """The user's `target_name`, or else the name of y's column, if it has one."""
    column_name = getattr(y, "name", None) if np.ndim(y) == 1 else (column_names(y) or [""])[0]
    name = names.get("target_name") or column_name
    return _one_line(name) if isinstance(name, str) and name else None
