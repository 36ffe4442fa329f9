"""Counts, lists and the names of settings in sentences."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

Spelling = Callable[[str, object], str]

SHORT_NAMES = {"max_iter": "epochs", "random_state": "seed", "fit_intercept": "intercept", "n_jobs": "jobs"}
"""What the commands call the settings that have scikit-learn's names."""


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
    return repr(text if len(text) <= 60 else text[:57] + "...")


def named(label: object) -> str:
    """A class in a verdict. It is never cut, since two long names may differ anywhere."""
    return repr(str(label))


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
