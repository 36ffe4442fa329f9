"""A table's cells in SQL, read as the model reads them, whichever type the database has given their column."""

import unicodedata

from rosenblatt.io.cells import ColumnType
from rosenblatt.io.numbers import bare_number
from rosenblatt.persistence.export.sql_query import raw, text
from rosenblatt.preprocessing.primitives import OneHot
from rosenblatt.preprocessing.vocabulary import meaning

_NO_NUMBER = "", "NA", "N/A", "NAN"  # DuckDB plans a join for each longer list, which is slow on a wide table.
_TRUTH = {"true": 1, "false": 0}
_OTHER_SPACES = "\t\r\n\N{NO-BREAK SPACE}"
_HALVINGS = 3  # They make one space of up to eight.
# A model knows its values in Unicode's plain form (NFKC), which SQL cannot work out. These are the usual other forms.
_SIGNS = "\N{MICRO SIGN}", "\N{ACUTE ACCENT}", "\N{DOUBLE PRIME}", "…", "™", "m²", "m³", "¼", "½", "¾"


def number_cell(column: str, column_type: ColumnType) -> str:
    """The cell as a float, or NULL. SQLite would cast an empty text to 0, and the others have NaN."""
    written = f"UPPER(TRIM(CAST({raw(column)} AS TEXT)))"
    if column_type.kind == "boolean":
        cases = [
            f"WHEN {written} IN ('{word.upper()}', '{value}', '{value}.0') THEN {value}"
            for word, value in _TRUTH.items()
        ]
        return f"CAST(CASE {' '.join(cases)} END AS DOUBLE PRECISION)"
    words = [marker.upper() for marker in column_type.missing if bare_number(marker) is None]
    empty = ", ".join(map(text, dict.fromkeys([*_NO_NUMBER, *words])))
    return f"CASE WHEN {written} NOT IN ({empty}) THEN CAST({raw(column)} AS DOUBLE PRECISION) END"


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
