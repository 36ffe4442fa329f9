"""Users' names as a picture shows them, and the colour and marker that go with each class."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypedDict

import numpy as np
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from rosenblatt.core.arrays import column_names
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import is_writing
from rosenblatt.plot.style import BLUE, class_colour, class_marker

_LONGEST_NAME = 90
_SHORTEST_PIECE = 12  # Letters, of a name that is shown in pieces.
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


def distinct(names: Iterable[object], among: Iterable[object] = ()) -> list[str]:
    """Each name on one line, with a number to tell duplicates apart.

    One that is too long keeps its ends, and the parts in which it differs from the others or from those it is `among`.

    >>> distinct(["a\\nb", "a b", "c"])
    ['a b (1)', 'a b (2)', 'c']
    """
    lines = [_one_line(name) for name in names]
    forks = _forks(sorted({line for line in (*lines, *map(_one_line, among)) if cell_len(line) > _LONGEST_NAME}))
    texts = [_shortened(line, forks[line]) if line in forks else line for line in lines]
    counts = Counter(texts)
    return [f"{text} ({place + 1})" if counts[text] > 1 else text for place, text in enumerate(texts)]


def _one_line(name: object) -> str:
    """Every kind of space becomes the plain one, which every font has."""
    return "".join(letter if is_writing(letter) and not letter.isspace() else " " for letter in str(name))


def _forks(texts: list[str]) -> dict[str, list[int]]:
    """For each of some sorted, different texts, the places at which it parts from others that began as it did.

    >>> _forks(["a cat", "a cow", "a dog"])
    {'a cat': [2, 3], 'a cow': [2, 3], 'a dog': [2]}
    """
    if len(texts) < 2:
        return {text: [] for text in texts}
    place = len(os.path.commonprefix(texts))  # noqa: RUF071
    forks: dict[str, list[int]] = {}
    for _, alike in groupby(texts, key=lambda text: text[place : place + 1]):
        forks |= {text: [place, *later] for text, later in _forks(list(alike)).items()}
    return forks


def _shortened(text: str, forks: list[int]) -> str:
    """The text's two ends, and a piece at each fork between them."""
    room = _LONGEST_NAME * len(text) // cell_len(text)  # Fewer letters, if they are wide.
    hidden = [fork for fork in forks if room // 4 <= fork < len(text) - room // 4]
    size = max(room // (len(hidden) + 2), _SHORTEST_PIECE)
    kept = np.zeros(len(text), bool)
    end = max(size, room // 4)
    kept[:end] = True
    kept[-end:] = True
    for fork in hidden:
        earliest = max(fork - size // 3, 0)
        start = max(text.find(" ", earliest, fork) + 1, earliest)
        kept[start : start + size] = True
    pieces = groupby(zip(text, kept, strict=True), key=lambda pair: pair[1])
    return "".join("".join(letter for letter, _ in piece) if is_kept else "…" for is_kept, piece in pieces)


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
    return distinct([name])[0] if isinstance(name, str) and name else None
