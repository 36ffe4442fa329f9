"""Where each file has the columns that a command needs."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rosenblatt.errors import DataError, SettingError
from rosenblatt.tables.blocks import Source
from rosenblatt.tables.header import NameIndex, name_key, split_names
from rosenblatt.tables.options import Columns
from rosenblatt.wording import quoted


class Layout(NamedTuple):
    """`places[i]` is the source's column for the i-th name."""

    source: Source
    places: list[int]


def locate(source: Source, names: Sequence[str]) -> Layout:
    index = NameIndex(source.names, source.label)
    return Layout(source, [index.one(name) for name in names])


def training_layouts(sources: Sequence[Source], columns: Columns) -> tuple[list[str], list[Layout]]:
    """The columns that may be features and then the target, by the first file's names. Some may be unnamed."""
    first = sources[0]
    index = NameIndex(first.names, first.label)
    if columns.target is None:
        raise SettingError(f"Name the column to predict, with --target. {index.columns()}")
    target = index.one(columns.target)
    ignored = {place for name in split_names(columns.ignore, first.names) for place in index.all(name)}
    chosen = [index.one(name) for name in split_names(columns.features, first.names)]
    if target in chosen or len(set(chosen)) < len(chosen):
        raise SettingError("--features must name each column once, and not the target.")
    places = [place for place in chosen or range(len(first.names)) if place != target and place not in ignored]
    names = [first.names[place] for place in [*places, target]]
    for name in filter(None, names):
        index.one(name)
    layouts = [Layout(first, [*places, target])]
    for source in sources[1:]:
        if not chosen:
            check_same_columns(first, source)
        named = iter(locate(source, [name for name in names if name]).places)
        # An unnamed column is never a feature, so any column can stand in for it.
        layouts.append(Layout(source, [next(named) if name else 0 for name in names]))
    return names, layouts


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
