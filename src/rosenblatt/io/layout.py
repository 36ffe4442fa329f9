"""Which columns a command needs, and where each file has them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rosenblatt.core.errors import DataError, SettingError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.io.blocks import Source
from rosenblatt.io.declared import NOTHING_DECLARED, Declared
from rosenblatt.io.header import NameIndex, name_key, split_names
from rosenblatt.io.options import Columns


class Layout(NamedTuple):
    """`places[i]` is the source's column for the i-th name."""

    source: Source
    places: list[int]


def locate(source: Source, names: Sequence[str]) -> Layout:
    """Where a source has these columns. Raises if it lacks one, or has it twice."""
    index = NameIndex(source.names, source.label)
    return Layout(source, [index.one(name) for name in names])


class ColumnSelection(NamedTuple):
    """Columns by the first file's own names. The `notes` say which were left out unasked."""

    target: str | None
    features: list[str]
    declared: Declared = NOTHING_DECLARED
    kept: dict[str, str] = {}  # noqa: RUF012
    """Further columns to read, by the names under which they were asked for."""
    notes: Sequence[str] = ()
    chosen: bool = False


def select(sources: Sequence[Source], columns: Columns, keep: Sequence[str]) -> ColumnSelection:
    """Every column but the target and the ignored ones, unless the features are named."""
    first = sources[0]
    index = NameIndex(first.names, first.label)
    ignored = _ignored(first, index, columns.ignore)
    _check_not_repeated(first, columns, [name for name in split_names(keep, first.names) if name not in ignored])
    target = None if columns.target is None else first.names[index.one(columns.target)]
    chosen = _as_spelt(first, index, columns.features)
    categorical = _as_spelt(first, index, columns.categorical)
    text = _as_spelt(first, index, columns.text)
    if target in chosen or len(set(chosen)) < len(chosen):
        raise SettingError(f"{option('features')} must name each column once, and not the target.")
    if not chosen:
        for other in sources[1:]:
            check_same_columns(first, other)

    unwanted = {"", target, *ignored}
    aside = _set_aside(sources, but=unwanted | {*chosen, *categorical, *text})
    features = [name for name in chosen or first.names if name not in unwanted and name not in aside]
    categorical += [name for name in first.nominal if name not in text]
    return ColumnSelection(
        target=target,
        features=features,
        declared=Declared(tuple(categorical), tuple(text)).among(features),
        kept=_kept_columns(first, index, keep, ignored),
        notes=[] if chosen else _left_out_notes(first, aside),
        chosen=bool(chosen),
    )


def _ignored(source: Source, index: NameIndex, typed: Sequence[str]) -> set[str]:
    """Every column that the header gives one of these names."""
    names = {source.names[place] for name in split_names(typed, source.names) for place in index.all(name)}
    return names | {later for name in names for later in source.repeats.get(name, ())}


def _check_not_repeated(source: Source, columns: Columns, keep: Sequence[str]) -> None:
    """Raise if the user has typed a name that several columns share, since any of them may be meant."""
    typed = [columns.target or "", *columns.features, *columns.categorical, *columns.text, *keep]
    keys = set(map(name_key, split_names(typed, source.names))) if source.repeats else set()
    for name, later in source.repeats.items():
        if name_key(name) in keys:
            places = listed(source.names.index(each) + 1 for each in (name, *later))
            raise DataError(
                f"{source.label} repeats the column name {quoted(name)}, in columns {places} of its header. "
                "Rename all but one."
            )


def _as_spelt(source: Source, index: NameIndex, typed: Sequence[str]) -> list[str]:
    """Names that the user typed, as the source spells them."""
    return [source.names[index.one(name)] for name in split_names(typed, source.names)]


def _set_aside(sources: Sequence[Source], but: set[str | None]) -> dict[str, str]:
    """The columns that some source holds to be no features, each with the reason."""
    return {name: reason for source in sources for name, reason in source.aside.items() if name not in but}


def _kept_columns(source: Source, index: NameIndex, keep: Sequence[str], ignored: set[str]) -> dict[str, str]:
    """The source's name for each column to keep. An ignored name that several columns share is passed over."""
    kept = {}
    for name in split_names(keep, source.names):
        places = index.all(name)
        if len(places) == 1 or source.names[places[0]] not in ignored:
            kept[name] = source.names[index.one(name)]
    return kept


def _left_out_notes(source: Source, aside: dict[str, str]) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in aside.items():
        by_reason[reason].append(quoted(name))
    for place, name in enumerate(source.names):
        if not name and place not in source.empty:
            by_reason["unnamed, as a saved row index is"].append(f"column {place + 1}")
    return [f"Left out {listed(names, 30)}: {reason}." for reason, names in by_reason.items()]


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
