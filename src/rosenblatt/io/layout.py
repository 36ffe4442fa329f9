"""Which columns a command needs, and where each file has them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.io.blocks import Source
from rosenblatt.io.header import NameIndex, name_key, split_names
from rosenblatt.io.options import Columns


class Layout(NamedTuple):
    """`places[i]` is the source's column for the i-th name."""

    source: Source
    places: list[int]


def locate(source: Source, names: Sequence[str]) -> Layout:
    index = NameIndex(source.names, source.label)
    return Layout(source, [index.one(name) for name in names])


class ColumnSelection(NamedTuple):
    """Columns by the first file's own names. The `notes` say which were left out unasked."""

    target: str | None
    features: list[str]
    categorical: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    kept: dict[str, str] = {}  # noqa: RUF012
    """Further columns to read, by the names under which they were asked for."""
    notes: Sequence[str] = ()
    chosen: bool = False


def select(sources: Sequence[Source], columns: Columns, keep: Sequence[str]) -> ColumnSelection:
    """Every column but the target and the ignored ones, unless the features are named."""
    first = sources[0]
    index = NameIndex(first.names, first.label)

    def named(given: Sequence[str]) -> list[str]:
        return [first.names[index.one(name)] for name in split_names(given, first.names)]

    target = None if columns.target is None else first.names[index.one(columns.target)]
    ignored = {first.names[place] for name in split_names(columns.ignore, first.names) for place in index.all(name)}
    chosen = named(columns.features)
    categorical = named(columns.categorical)
    text = named(columns.text)
    if target in chosen or len(set(chosen)) < len(chosen):
        raise SettingError(f"{option('features')} must name each column once, and not the target.")
    for other in () if chosen else sources[1:]:
        check_same_columns(first, other)
    unwanted = {"", target, *ignored}
    asked_for = {*chosen, *categorical, *text}
    aside = {n: why for source in sources for n, why in source.aside.items() if n not in unwanted | asked_for}
    features = [name for name in chosen or first.names if name not in unwanted and name not in aside]
    categorical += [name for name in first.nominal if name not in text]
    kept = [
        n for n in split_names(keep, first.names) if len(at := index.all(n)) == 1 or first.names[at[0]] not in ignored
    ]
    left_out = defaultdict(list)
    for name, reason in aside.items():
        left_out[reason].append(quoted(name))
    for place in (place for place, name in enumerate(first.names) if not name and place not in first.empty):
        left_out["unnamed, as a saved row index is"].append(f"column {place + 1}")
    return ColumnSelection(
        target,
        features,
        tuple(name for name in dict.fromkeys(categorical) if name in features),
        tuple(name for name in dict.fromkeys(text) if name in features),
        {name: first.names[index.one(name)] for name in kept},
        [] if chosen else [f"Left out {listed(names, 30)}: {reason}." for reason, names in left_out.items()],
        bool(chosen),
    )


def check_same_columns(first: Source, other: Source) -> None:
    """Raise unless two files have the same named columns, in any order."""
    for one, another in ((first, other), (other, first)):
        keys = Counter(map(name_key, another.names))
        for name in filter(None, one.names):
            keys[name_key(name)] -= 1
            if keys[name_key(name)] < 0:
                raise DataError(
                    f"{one.label} has the column {quoted(name)}, but {another.label} does not. "
                    "Files that are read together must have the same columns."
                )
