"""A stream's first rows settle nothing for good. Later ones may bring a column, or show that one is of another kind."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from rosenblatt.data.checks import row_weights
from rosenblatt.data.rearranging import NEW, Rearrangement
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.frame import Frame
from rosenblatt.io.numbers import bare_number
from rosenblatt.io.one_row import Record
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.growing import Arrivals
from rosenblatt.preprocessing.identifiers import hint_in
from rosenblatt.preprocessing.kinds import plan_for
from rosenblatt.preprocessing.numbers import CODE, Numbers
from rosenblatt.preprocessing.vocabulary import BLANKS

_NO_ANSWERS = ("unknown", "Unknown", "UNKNOWN", "missing", "Missing", "none", "?", "-")
"""A stream does not remember a word that came once in its first batch, but it is likely one of these."""
_FEWEST_NUMBERS = 10
"""Fewer different numbers are learned well enough as categories."""
_MOST_WORDS = 3
_MOST_VALUES_IN_DOUBT = 32
"""A column that is still one of categories with more values than this does not become one of numbers."""


class Revision(NamedTuple):
    """The new encoding, the way from the old one's features to its own, and the columns that begin anew."""

    encoding: Encoding
    features: Rearrangement
    columns: list[str]


def revise(
    encoding: Encoding, arrivals: Arrivals, frame: Frame, choices: Choices, weights: Any, target: str
) -> Revision | None:
    """What a batch changes in the columns, if anything. New categories and words are blank, for `grow` to fill."""
    replacements = _replacements(encoding, arrivals, frame, choices)
    late = _late_columns(encoding, frame, target)
    if not (replacements or late):
        return None
    plan = plan_for(frame, choices, stream=True, only=late) if late else Encoding((), ())
    begun = _begun([*replacements, *plan.encoders], late, frame, weights)
    left_out = {name: plan.left_out[name] for name in late if name in plan.left_out}
    if not (begun or left_out):
        return None
    revised = _revised(encoding, late, begun, left_out)
    return Revision(revised, _rearrangement(encoding, revised), list(begun))


def without_surprises(encoding: Encoding, frame: Frame, choices: Choices) -> Frame:
    """To predict on: a cell that would change its column's kind is one that nothing is known of, like an empty one."""
    columns = {name: frame[name].chunks for name in encoding.columns}
    for encoder in encoding.encoders:
        if not encoder.has_vocabulary and _replacement(encoder, frame, (), choices):  # A vocabulary takes any cell.
            columns[encoder.column] = encoder.type.parse(columns[encoder.column]).cells
    return Frame(pa.table(columns))


class Unchanged:
    """Tells quickly that a row by name has nothing for `revise`. A value of another kind is left to its reader."""

    def __init__(self, encoding: Encoding, arrivals: Arrivals) -> None:
        self._inputs = frozenset(encoding.inputs)
        self._waiting = arrivals.waiting
        self._with_vocabulary = [encoder for encoder in encoding.encoders if encoder.has_vocabulary]

    def __call__(self, x: Record) -> bool:
        for encoder in self._with_vocabulary:
            waiting = self._waiting[encoder.column]
            if waiting and encoder.may_be_replaced(x, len(waiting)):
                return False
            if waiting and _is_new_number(x.get(encoder.column), encoder, waiting):
                return False
        return x.keys() <= self._inputs


def _late_columns(encoding: Encoding, frame: Frame, target: str) -> list[str]:
    """The columns that have their first value in this batch."""
    known = set(encoding.inputs)
    names = [name for name in frame.names if name not in known and name != target]
    names += [name for name in encoding.empty_columns if name in frame.places]
    return [name for name in names if frame[name].chunks.null_count < len(frame)]


def _replacements(encoding: Encoding, arrivals: Arrivals, frame: Frame, choices: Choices) -> list[Encoder]:
    """A new encoder for each column that turns out to be of another kind."""
    if all(frame.number_kinds.get(name) == column_type.kind for name, column_type in encoding.types.items()):
        return []
    answers = (_replacement(old, frame, arrivals.waiting.get(old.column, ()), choices) for old in encoding.encoders)
    return [encoder for encoder in answers if encoder]


def _replacement(encoder: Encoder, frame: Frame, waiting: Collection[str], choices: Choices) -> Encoder | None:
    """The encoder that the column turns out to need, or None. What the user chose stays."""
    if encoder.column in choices.categorical or encoder.column in choices.types:
        return None
    return encoder.replacement(frame, waiting) or _as_numbers(encoder, frame, waiting)


def _is_in_doubt(encoder: Encoder, waiting: Collection[str]) -> bool:
    """Whether a column may be one of categories only because it began with a word, such as "unknown"."""
    if not isinstance(encoder, Categories) or len(encoder.values) + len(waiting) > _MOST_VALUES_IN_DOUBT:
        return False
    return not (encoder.from_numbers or hint_in(encoder.column))


def _is_new_number(value: object, encoder: Encoder, waiting: Collection[str]) -> bool:
    """Whether one cell could make `_as_numbers` answer."""
    if not _is_in_doubt(encoder, waiting) or str(value) in encoder.vocabulary.index:
        return False
    return bare_number(str(value)) is not None


def _as_numbers(encoder: Encoder, frame: Frame, waiting: Collection[str]) -> Numbers | None:
    """A column of many numbers and a few words is one of numbers, in which those words stand for empty cells."""
    if not _is_in_doubt(encoder, waiting) or frame[encoder.column].is_categorical:
        return None
    known = encoder.vocabulary.tolist()
    texts = {*known, *waiting, *encoder.cells(frame).vocabulary.tolist()}.difference(BLANKS.index)
    words = {text for text in texts if bare_number(text) is None or re.match(r"0\d", text)}
    if len(texts) - len(words) < _FEWEST_NUMBERS or len(words) > _MOST_WORDS or any(map(CODE.fullmatch, words)):
        return None
    if not words <= {*known, *_NO_ANSWERS}:  # The model file names these words, so none may be private.
        return None
    numbers = Numbers(encoder.column, ColumnType("number", missing=tuple(sorted({*words, *_NO_ANSWERS}))))
    return numbers.joined_late(numbers.tally(numbers.cells(frame), None))


def _begun(planned: list[Encoder], late: list[str], frame: Frame, weights: Any) -> dict[str, Encoder]:
    """The encoders by name, ready for this batch, but for those whose cells in it are all empty."""
    if planned and weights is not None:
        weights = row_weights(weights, len(frame))
    begun = {}
    for encoder in planned:
        tally = encoder.tally(encoder.cells(frame), weights)
        if tally.n_empty < tally.n_rows:
            begun[encoder.name] = encoder.joined_late(tally) if encoder.column in late else encoder
    return begun


def _revised(encoding: Encoding, late: list[str], begun: dict[str, Encoder], left_out: dict[str, str]) -> Encoding:
    """The encoding with the `begun` encoders, and with those of the `late` columns that are `left_out`."""
    new_inputs = [name for name in late if name not in encoding.inputs and (name in begun or name in left_out)]
    encoders = {encoder.name: encoder.apart_from(begun) for encoder in encoding.encoders} | begun
    return replace(
        encoding,
        inputs=(*encoding.inputs, *new_inputs),
        encoders=tuple(encoders.values()),
        left_out={name: reason for name, reason in (encoding.left_out | left_out).items() if name not in begun},
    )


def _rearrangement(old: Encoding, new: Encoding) -> Rearrangement:
    """An encoder of the same name and class keeps its features. Any other's are new."""
    starts = {(encoder.name, type(encoder)): start for encoder, start in zip(old.encoders, old.starts(), strict=True)}
    sources = list[int]()
    earlier = list[float]()
    for encoder in new.encoders:
        start = starts.get((encoder.name, type(encoder)))
        if start is None:
            sources += [NEW] * encoder.width
            earlier += encoder.when_absent()
        else:
            sources += range(start, start + encoder.width)
            earlier += [0.0] * encoder.width
    return Rearrangement(old.width, np.array(sources, np.int64), np.array(earlier, np.float64))
