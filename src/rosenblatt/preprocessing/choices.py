"""What the user has said about a table's columns."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import listed, option, quoted
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.declared import Declared

LISTS = "categorical", "text", "ignore", "keep"


class Choices(Declared, frozen=True, omit_defaults=True, tag_field="choose", tag="columns"):
    """The settings of `rb.Features`, free of scikit-learn. A column in `types` is read so, and not looked at first."""

    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    types: dict[str, ColumnType] = msgspec.field(default_factory=dict)
    guarded: bool = False
    """Whether to look for markers and extreme cells, and to fill gaps from other columns. A model's defaults do."""
    unguarded: tuple[str, ...] = ()
    """Columns, by name or place, that take no part in that, since the score must be monotone in them."""
    exposure: str | None = None
    """The column that multiplies the prediction."""
    keeps_rows: bool = False
    """Whether the model is made of training rows. Then numbers that look like IDs are left out, by any name."""
    subjects: tuple[str, ...] = ()
    """Columns that the target has shown to be identifiers, though their names and cells do not."""

    @classmethod
    def of(cls, features: Any) -> "Choices":
        """From a model's `features` setting."""
        if isinstance(features, str) and features == "auto":
            return AUTOMATIC
        if not all(hasattr(features, name) for name in LISTS):
            raise SettingError(f"features must be 'auto' or a Features, not {features!r}.")
        categorical, text, ignore, keep = (_names(getattr(features, name), name) for name in LISTS)
        if twice := set(categorical) & set(text):
            raise SettingError(f"{quoted(min(twice))} is in both {option('categorical')} and {option('text')}.")
        return cls(categorical, text, ignore, keep, getattr(features, "types", {}))

    def with_guards(self, *, guarded: bool = True) -> "Choices":
        return msgspec.structs.replace(self, guarded=guarded)

    @property
    def names_columns(self) -> bool:
        """Whether even an array must be read column by column."""
        return bool(self.categorical or self.text or self.ignore or self.exposure)

    def check(self, columns: Sequence[str]) -> None:
        """Raise if a choice names no column. Left unnoticed, a slip in `ignore` would leak that column."""
        for name in (*LISTS, "exposure"):
            named = _names(getattr(self, name), name)
            unknown = sorted(set(named).difference(columns)) if named else []
            if unknown:
                raise SettingError(
                    f"{option(name)} names {listed(map(quoted, unknown))}, "
                    f"but the table's columns are {listed(map(quoted, columns), 20)}."
                )


AUTOMATIC = Choices()


def _names(value: Any, setting: str) -> tuple[str, ...]:
    """A setting's column names, from None, one name or several."""
    if value is None:
        return ()
    if isinstance(value, str | int):
        return (str(value),)
    if not isinstance(value, Iterable):
        raise SettingError(f"{option(setting)} must be a list of column names, not {value!r}.")
    return tuple(map(str, value))
