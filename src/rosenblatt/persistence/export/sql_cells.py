"""A table's cells in SQL, read as the model reads them, whichever type the database has given their column."""

import unicodedata

from rosenblatt.core.wording import quoted
from rosenblatt.io.cells import ColumnType
from rosenblatt.persistence.export.sql_query import raw, text
from rosenblatt.preprocessing.primitives import OneHot
from rosenblatt.preprocessing.vocabulary import meaning

_GAPS = "", "NA", "N/A", "#N/A", "NAN", "NULL", "NONE", "?", ".", "-", "UNKNOWN"
_DIGITS = "0123456789"
_TRUTH = {"true": 1, "false": 0}
_OTHER_SPACES = "\t\r\n\N{NO-BREAK SPACE}"
_HALVINGS = 3  # They make one space of up to eight.
# A model knows its values in Unicode's plain form (NFKC), which SQL cannot work out. These are the usual other forms.
_SIGNS = "\N{MICRO SIGN}", "\N{ACUTE ACCENT}", "\N{DOUBLE PRIME}", "…", "™", "m²", "m³", "¼", "½", "¾"


def unreadable_form(column_type: ColumnType) -> str | None:
    """How the column's numbers were written in training, if SQL cannot read them so."""
    if column_type.duration:
        return "durations"
    if column_type.unit not in (None, "%"):
        return f"in {quoted(column_type.unit)}" if column_type.unit else "with multiples such as K"
    return "with decimal commas" if column_type.decimal == "," else None


def number_cell(column: str, column_type: ColumnType) -> str:
    """The cell as a float, or NULL if it is anything but a plain number or a percentage."""
    written = _in_capitals(column)
    if column_type.kind == "boolean":
        cases = [
            f"WHEN {written} IN ('{word.upper()}', '{value}', '{value}.0') THEN {value}"
            for word, value in _TRUTH.items()
        ]
        return f"CAST(CASE {' '.join(cases)} END AS DOUBLE PRECISION)"
    cell = raw(column)
    if column_type.unit == "%":
        written = f"RTRIM({written}, ' %')"
        cell = written
    return f"CASE WHEN {_is_number(written)}\n    THEN CAST({cell} AS DOUBLE PRECISION) END"


def zero_unless_broken(types: dict[str, ColumnType]) -> str:
    """0, or NULL in a row where one of these columns holds neither a value nor a gap."""
    cases = [
        f"\n    WHEN {number_cell(column, column_type)} IS NULL AND NOT {_is_gap(column, column_type)} THEN NULL"
        for column, column_type in types.items()
    ]
    return f"CASE{''.join(cases)}\n    ELSE 0 END"


def _in_capitals(column: str) -> str:
    return f"UPPER(TRIM(CAST({raw(column)} AS TEXT)))"


def _is_number(written: str) -> str:
    """SQLite casts any text, by its leading digits, and has no patterns. So take a number's parts off, from its end."""
    rest = f"REPLACE(REPLACE({written}, 'E-', 'E'), 'E+', 'E')"
    for part in (_DIGITS, "E", _DIGITS, ".", _DIGITS):
        rest = f"RTRIM({rest}, '{part}')"
    return f"{rest} IN ('', '-', '+')\n    AND SUBSTR(LTRIM({written}, '+-.'), 1, 1) NOT IN ('', 'E')"


def _is_gap(column: str, column_type: ColumnType) -> str:
    """It searches one text, since DuckDB plans a join for each long list, which is slow on a wide table."""
    words = text("|".join(["", *_GAPS, *map(str.upper, column_type.missing), ""]))
    return f"REPLACE({words}, '|' || {_in_capitals(column)} || '|', '') <> {words}"


def text_cell(categories: OneHot) -> str:
    """The cell as text with no spaces around it. Where values have several words, one space parts those."""
    written = f"COALESCE(CAST({raw(categories.column)} AS TEXT), '')"
    if any(" " in value for value in categories.places):
        for space in _OTHER_SPACES:
            written = f"REPLACE({written}, {text(space)}, ' ')"
        for _ in range(_HALVINGS):
            written = f"REPLACE({written}, '  ', ' ')"
    return f"TRIM({written})"


def spellings(categories: OneHot, column_type: ColumnType) -> dict[str, int]:
    """The place of each text that `text_cell` may give for a known value."""
    empty = categories.places.get("", categories.default)
    known = categories.places | dict.fromkeys(column_type.missing, empty)
    places = dict(known)
    for value, place in known.items():
        for spelling in _as_databases_write(value):
            places.setdefault(spelling, place)
    return places


def _as_databases_write(value: str) -> list[str]:
    """A column of numbers may give 7 or 7.0 for 007, and one of truth values true or 1 for True."""
    meant = meaning(value)
    if isinstance(meant, str):
        return (
            [meant, str(_TRUTH[meant])]
            if meant in _TRUTH
            else [unicodedata.normalize("NFD", value), _with_signs(value)]
        )
    if isinstance(meant, float) and not meant.is_integer():
        return [repr(meant)]
    whole = f"{meant:.0f}" if isinstance(meant, float) else str(meant)
    return [whole, f"{whole}.0"]


def _with_signs(value: str) -> str:
    for sign in _SIGNS:
        value = value.replace(unicodedata.normalize("NFKC", sign), sign)
    return value
