"""Counts and lists in sentences."""

from collections.abc import Iterable


def counted(count: float, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "row"), counted(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 10) -> str:
    """
    >>> listed("abc"), listed(range(20), most=2)
    ('a, b and c', '0, 1 and 18 more')
    """
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(text: str) -> str:
    """Users' text in a message: in quotes, cut if it is long, and with control characters spelt out."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
