"""Which encoder a column gets, or why it gets none."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from rosenblatt.io.assumed import READ_AS
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.column import Column
from rosenblatt.io.frame import Frame
from rosenblatt.io.inference import infer_type
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.dates import Dates
from rosenblatt.preprocessing.encoding import AnyEncoder, Encoding
from rosenblatt.preprocessing.exposure import Exposure
from rosenblatt.preprocessing.identifiers import (
    IDENTIFIER,
    IGNORED,
    Verdict,
    hint_in,
    holds_addresses,
    judge,
    judge_codes,
    judge_numbers,
)
from rosenblatt.preprocessing.numbers import Numbers
from rosenblatt.preprocessing.tokens import is_free_text
from rosenblatt.preprocessing.words import Words

MOST_ROWS_FOR_STEMS = 20_000
"""A longer table holds each form of a word often enough, and needs no stems to pool them."""

_PLAIN_TYPES = {"number": ColumnType("number"), "boolean": ColumnType("boolean")}
_LETTERS_IN_A_STEM = 5
_FEWEST_NUMBERED_ROWS = 100
"""In fewer rows, 1, 2, 3 and so on may as well be a measurement."""


def plan_for(frame: Frame, choices: Choices, *, stream: bool = False, only: Collection[str] | None = None) -> Encoding:
    """An encoding of blank encoders, for all the columns or `only` some.

    With `stream`, these rows are only the first, and may be as few as one.
    """
    if only is not None:
        choices = replace(choices, ignore=tuple(name for name in frame.names if name not in only), exposure=None)
    choices.check(frame.names)
    encoders = list[AnyEncoder]()
    left_out = {}
    groups = []
    ignored = set(choices.ignore)
    declared = set(choices.as_text)
    wanted = {*declared, *choices.keep}
    for name in frame.names:
        if name == choices.exposure:
            encoders.insert(0, _exposure_for(frame, name, choices))
            continue
        if name in ignored:
            left_out[name] = IGNORED
            continue
        if name not in frame.number_kinds and pa.types.is_nested(frame[name].type):
            left_out[name] = "lists or records"
            continue
        kind = _type_of(frame, name, choices.types.get(name), as_text=name in declared)
        verdict = None if name in wanted else _as_identifier(frame, name, kind, choices, stream=stream)
        if verdict and verdict.groups:
            groups.append(name)
        if verdict and verdict.reason:
            left_out[name] = verdict.reason
        else:
            is_declared = name in declared or verdict is not None
            encoders.append(_encoder_for(frame, name, kind, choices, is_declared=is_declared, stream=stream))
    read_as = {name: way for name, way in frame.attrs.get(READ_AS, {}).items() if name in frame.places}
    return Encoding(tuple(frame.names), tuple(encoders), left_out, tuple(groups), read_as=read_as)


def _encoder_for(
    frame: Frame, name: str, kind: ColumnType, choices: Choices, *, is_declared: bool, stream: bool
) -> AnyEncoder:
    """A column's blank encoder. One that `is_declared`, by the user or as an identifier, is categories or text."""
    if not is_declared and kind.kind != "text":
        return Dates(name, kind) if kind.kind == "date" else Numbers(name, kind)
    if name in choices.text or (not is_declared and is_free_text(frame[name], kind, stream=stream)):
        needs_stems = len(frame) <= MOST_ROWS_FOR_STEMS and not stream
        return Words(name, kind, _LETTERS_IN_A_STEM if needs_stems else 0)
    return Categories(name, _type_of(frame, name, kind, as_text=True), from_numbers=not frame[name].holds_text)


def _exposure_for(frame: Frame, name: str, choices: Choices) -> Exposure:
    """Its column is read as numbers, so that a cell that is none is named in an error."""
    kind = _type_of(frame, name, choices.types.get(name), as_text=False)
    return Exposure(name, kind if kind.kind == "number" else ColumnType("number"))


def _as_identifier(frame: Frame, name: str, kind: ColumnType, choices: Choices, *, stream: bool) -> Verdict | None:
    """What to do with a column that numbers or names the rows, or None if it does not."""
    if name in choices.subjects:
        return Verdict(IDENTIFIER, groups=True)
    hint = _hint_for(frame, name, kind, choices)
    verdict = judge(frame[name], kind, hint, stream=stream) if hint else None
    if verdict:
        return verdict
    if kind.kind == "number":
        return judge_numbers(frame[name], kind) if choices.keeps_rows else None
    verdict = judge_codes(frame[name]) if kind.kind == "text" else None
    # In free text, the words that people share are learned, and the others are private already.
    return verdict if verdict and not is_free_text(frame[name], kind, stream=stream) else None


def _hint_for(frame: Frame, name: str, kind: ColumnType, choices: Choices) -> str | None:
    """What the form of a column's cells suggests, or else its name."""
    if kind.kind == "text" and holds_addresses(frame[name]):
        return "address"
    # A first column has no name to go by in a file with no header, and R calls such a column X.
    is_unnamed = name == frame.names[0] == "X" or (name == "1" and name in choices.types)
    if is_unnamed and len(frame.names) > 2 and _counts_rows(frame[name], kind):
        return "index"
    return hint_in(name)


def _type_of(frame: Frame, name: str, given: ColumnType | None, *, as_text: bool) -> ColumnType:
    """How to read a column: as `given`, or else as its cells suggest."""
    if given is not None:
        return ColumnType("text", missing=given.missing) if as_text and given.kind != "text" else given
    if not as_text and name in frame.number_kinds:
        return _PLAIN_TYPES[frame.number_kinds[name]]
    column = frame[name]
    return infer_type(column.chunks, name, as_text=as_text or column.is_categorical, beside_points=frame.has_floats)


def _counts_rows(column: Column, kind: ColumnType) -> bool:
    """Whether the column starts at 0 or 1, and nearly always rises by 1."""
    if kind.kind != "number" or len(column) < _FEWEST_NUMBERED_ROWS:
        return False
    cells = np.nan_to_num(kind.numbers(column.chunks, column.name))
    return bool(cells[0] in (0, 1) and (np.diff(cells) == 1).mean() > 0.98)
