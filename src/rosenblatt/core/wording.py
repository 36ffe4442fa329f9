"""Counts, lists and the names of settings in sentences."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Spelling = Callable[[str, object], str]

SHORT_NAMES = {"max_iter": "epochs", "random_state": "seed", "fit_intercept": "intercept", "n_jobs": "jobs"}
"""What the commands call the settings that have scikit-learn's names."""
_JOINERS = "\u200c\u200d"  # Persian words and emoji are spelt with these.
_TYPED_DIGITS = 12


def counted(count: float, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "row"), counted(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 10) -> str:
    """
    >>> listed("abc"), listed(range(20), most=2), listed(range(3), most=2)
    ('a, b and c', '0, 1 and 18 more', '0, 1 and 2')
    """
    words = [str(item) for item in items]
    if len(words) > most + 1:  # "1 more" would be no shorter than the item.
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(text: str) -> str:
    """Users' text in a message: in quotes, cut if it is long, and with control characters spelt out."""
    return _in_quotes(text if len(text) <= 60 else text[:57] + "...")


def named(label: object) -> str:
    """A class in a verdict. It is never cut, since two long names may differ anywhere."""
    return _in_quotes(spelt(label))


_label_spellings: ContextVar[Mapping[Any, str] | None] = ContextVar("label_spellings", default=None)


def spelt(label: object) -> str:
    """A class as text. A model holds a file's TRUE or +1 as Python's True or 1, which its reader never wrote.

    >>> with labels_spelt({1: "+1"}):
    ...     spelt(1), spelt(-1)
    ('+1', '-1')
    """
    return (_label_spellings.get() or {}).get(label, str(label))


@contextmanager
def labels_spelt(spellings: Mapping[Any, str]) -> Iterator[None]:
    """Have `spelt` and `named` write these classes as their table did."""
    token = _label_spellings.set(spellings)
    try:
        yield
    finally:
        _label_spellings.reset(token)


def is_writing(letter: str) -> bool:
    """Whether it is part of ordinary text. Python's `isprintable` denies that of every space but the plain one."""
    return letter.isprintable() or letter in _JOINERS or unicodedata.category(letter) == "Zs"


def _in_quotes(text: str) -> str:
    mark = '"' if "'" in text and '"' not in text else "'"
    return mark + "".join(letter if is_writing(letter) else ascii(letter)[1:-1] for letter in text) + mark


def written_rates(rates: Sequence[float]) -> list[str]:
    """Each rate as it was typed. One that was worked out gets six digits, or as many as tell it from the others.

    >>> written_rates([0.004841147, 1 / 3]), written_rates([1 / 3, 1 / 3 + 1e-7])
    (['0.004841147', '0.333333'], ['0.3333333', '0.3333334'])
    """
    digits = next(
        count for count in range(6, 18) if len({f"{rate:.{count}g}" for rate in set(rates)}) == len(set(rates))
    )
    typed = [f"{rate:.{_TYPED_DIGITS}g}" for rate in rates]
    return [text if float(text) == rate else f"{rate:.{digits}g}" for text, rate in zip(typed, rates, strict=True)]


def _as_keyword(name: str, value: object) -> str:
    return name if value is ... else f"{name}={value!r}"


_spellings: list[Spelling] = [_as_keyword]


def option(name: str, value: object = ...) -> str:
    """A setting in a message, as its reader would type it. `name` and `value` are Python's.

    >>> option("ignore"), option("learning_rate", "auto"), option("drop_missing", True)
    ('ignore', "learning_rate='auto'", 'drop_missing=True')
    """
    return _spellings[-1](name, value)


@contextmanager
def options_spelt(spelling: Spelling) -> Iterator[None]:
    """Have `option` speak to another reader, such as a command's user. It holds for every thread."""
    _spellings.append(spelling)
    try:
        yield
    finally:
        _spellings.pop()
