"""Which encoder a column gets, or why it gets none."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.io.arrow import as_text, bytes_of, some_cells
from rosenblatt.io.cells import ColumnType, infer_type
from rosenblatt.io.plain import trimmed
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.dates import Dates
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.frames import Column, Frame
from rosenblatt.preprocessing.identifiers import IGNORED, hint_in, holds_addresses, judge
from rosenblatt.preprocessing.numbers import Numbers
from rosenblatt.preprocessing.words import Words

PLAIN_TYPES = {"number": ColumnType("number"), "boolean": ColumnType("boolean")}

MOST_ROWS_FOR_STEMS = 20_000

_STEM = 5
_SAMPLE = 1000
_WORDS_IN_A_SENTENCE = 5
_FEW_VALUES = 32
_FEWEST_NUMBERED_ROWS = 100


def plan_for(frame: Frame, choices: Choices, *, stream: bool = False) -> Encoding:
    """An encoding of blank encoders. With `stream`, these rows are only the first, and may be as few as one."""
    choices.check(frame.names)
    encoders = list[Any]()
    left_out = {}
    groups = []
    ignored = {*choices.ignore}
    kept = {*choices.keep}
    as_text = {*choices.categorical, *choices.text}
    stem = _STEM if len(frame) <= MOST_ROWS_FOR_STEMS and not stream else 0
    for name in frame.names:
        if name in ignored or (name not in frame.number_kinds and pa.types.is_nested(frame[name].chunks.type)):
            left_out[name] = IGNORED if name in ignored else "lists or records"
            continue
        kind = _type_of(frame, name, choices.types.get(name), as_text=name in as_text)
        verdict = None
        # A first column has no name to go by in a file with no header, and R calls such a column X.
        unnamed = (name == frame.names[0] == "X" or (name == "1" and name in choices.types)) and len(frame.names) > 2
        hint = "index" if unnamed and _counts_rows(frame[name], kind) else hint_in(name)
        if kind.kind == "text" and holds_addresses(frame[name]):
            hint = "address"
        if hint and name not in as_text and name not in kept:
            verdict = judge(frame[name], kind, hint, stream=stream)
        if verdict and verdict.groups:
            groups.append(name)
        if verdict and verdict.reason:
            left_out[name] = verdict.reason
        elif name in choices.text:
            encoders.append(Words(name, kind, stem))
        elif kind.kind != "text" and not (verdict or name in as_text):
            encoders.append(Dates(name, kind) if kind.kind == "date" else Numbers(name, kind))
        elif not (verdict or name in as_text) and _is_free_text(frame[name], kind, stream=stream):
            encoders.append(Words(name, kind, stem))
        else:
            kind = _type_of(frame, name, kind, as_text=True)
            encoders.append(Categories(name, kind, from_numbers=not frame[name].holds_text))
    return Encoding(tuple(frame.names), tuple(encoders), left_out, tuple(groups))


def _type_of(frame: Frame, name: str, given: ColumnType | None, *, as_text: bool) -> ColumnType:
    if given is not None:
        return ColumnType("text", missing=given.missing) if as_text and given.kind != "text" else given
    if not as_text and name in frame.number_kinds:
        return PLAIN_TYPES[frame.number_kinds[name]]
    column = frame[name]
    return infer_type(column.chunks, name, as_text=as_text or column.is_categorical)


def _counts_rows(column: Column, kind: ColumnType) -> bool:
    if kind.kind != "number" or len(column) < _FEWEST_NUMBERED_ROWS:
        return False
    cells = np.nan_to_num(kind.numbers(column.chunks, column.name))
    return bool(cells[0] in (0, 1) and (np.diff(cells) == 1).mean() > 0.98)


def _is_free_text(column: Column, kind: ColumnType, *, stream: bool) -> bool:
    """Sentences are text unless the same few come again and again. Names and titles are if most rows have their own."""
    values, times = as_text(sample := some_cells(column.chunks, _SAMPLE)).value_counts().flatten()
    if ord(" ") not in (content := bytes_of(values)[0]) and content.max(initial=0) < 128:
        return False
    texts = Counter[str]()
    for text, count in zip(trimmed(values, kind.missing).to_pylist(), times.to_pylist(), strict=True):
        texts[text] += count
    del texts[""]
    words = sum(times * _word_count(text) for text, times in texts.items()) / max(texts.total(), 1)
    if words >= _WORDS_IN_A_SENTENCE - stream:
        return len(texts) > min(_FEW_VALUES, texts.total() / 2)
    if words < 1.5 or (stream and len(texts) <= _FEW_VALUES):
        return False
    counts = np.bincount(column.distinct[0])
    return bool(np.count_nonzero(counts == 1) > max(0.3 * len(column) * texts.total() / len(sample), 4))


def _word_count(text: str) -> float:
    """Roughly. A script without spaces takes three bytes a letter, and about two letters a word."""
    text = text[:200]
    return len(text.split()) if text.isascii() or " " in text else max(1, sum(c >= "\u0e00" for c in text) / 2)
