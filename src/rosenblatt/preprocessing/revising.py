"""A stream's first rows settle nothing for good. Later ones may bring a column, or show that one is of another kind."""

import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from rosenblatt.data.checks import row_weights
from rosenblatt.data.rearranging import NEW, Rearrangement
from rosenblatt.io.arrow import as_numpy, as_text
from rosenblatt.io.cells import ColumnType
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.dates import Dates
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.frames import Frame
from rosenblatt.preprocessing.growing import Arrivals
from rosenblatt.preprocessing.identifiers import EMPTY
from rosenblatt.preprocessing.kinds import PLAIN_TYPES, plan_for
from rosenblatt.preprocessing.numbers import Numbers
from rosenblatt.preprocessing.words import Words

_CODE = re.compile(r"(?=.*\d)\w+([ /-]\w+)*\+?")  # Such as AB12, SW1A 1AA, 12345-6789 or 3+.
_MOST_CELLS_A_CODE = 200  # A rarer one is a slip, as it is for `fit`.
_FEWEST_TEXTS = 33
_MOST_TEXTS = 256
"""Categories are looked at again while so many of their values have come only once."""


class Revision(NamedTuple):
    """The new encoding, the way from the old one's features to its own, and the columns that begin anew."""

    encoding: Encoding
    features: Rearrangement
    columns: list[str]


def revise(
    encoding: Encoding, arrivals: Arrivals, frame: Frame, choices: Choices, weights: Any, target: str
) -> Revision | None:
    """What a batch changes in the columns, if anything. New categories and words are blank, for `grow` to fill."""
    known = set(encoding.inputs)
    late = [name for name in frame.names if name not in known and name != target]
    late += [name for name, reason in encoding.left_out.items() if reason == EMPTY and name in frame.places]
    planned = {}
    if any(frame.number_kinds.get(name) != own.kind for name, own in encoding.types.items()):
        planned = {old.column: new for old in encoding.encoders if (new := _other_kind(old, arrivals, frame, choices))}
    left_out = {}
    if late := [name for name in late if frame[name].chunks.null_count < len(frame)]:
        plan = plan_for(frame, replace(choices, ignore=tuple(set(frame.names).difference(late))), stream=True)
        planned |= {encoder.column: encoder for encoder in plan.encoders}
        left_out = {name: plan.left_out[name] for name in late if name in plan.left_out}
    if planned:
        weights = None if weights is None else row_weights(weights, len(frame))
        begun = (_begun(blank, frame, weights, is_late=name in late) for name, blank in planned.items())
        planned = {encoder.column: encoder for encoder in begun if encoder}
    if not (planned or left_out):
        return None
    inputs = (*encoding.inputs, *(name for name in late if name not in known and (name in planned or name in left_out)))
    left_out = {name: reason for name, reason in (encoding.left_out | left_out).items() if name not in planned}
    encoders = ({encoder.column: encoder for encoder in encoding.encoders} | planned).values()
    revised = replace(encoding, inputs=inputs, encoders=tuple(encoders), left_out=left_out)
    return Revision(revised, _rearrangement(encoding, revised), list(planned))


def without_surprises(encoding: Encoding, frame: Frame, choices: Choices) -> Frame:
    """To predict on: a cell that would change its column's kind is one that nothing is known of, like an empty one."""
    columns = {name: frame[name].chunks for name in encoding.columns}
    for encoder in encoding.encoders:
        if isinstance(encoder, Numbers) and _other_kind(encoder, Arrivals(), frame, choices):
            columns[encoder.column] = encoder.type.parse(columns[encoder.column]).cells
    return Frame(pa.table(columns))


class Unchanged:
    """Tells quickly that a row by name has nothing for `revise`. A value of another kind is left to its reader."""

    def __init__(self, encoding: Encoding, arrivals: Arrivals) -> None:
        self._inputs = frozenset(encoding.inputs)
        self._waiting = arrivals.waiting
        self._categories = [encoder for encoder in encoding.encoders if isinstance(encoder, Categories)]

    def __call__(self, x: Mapping[Any, Any]) -> bool:
        for encoder in self._categories:
            if _FEWEST_TEXTS <= len(self._waiting[encoder.column]) + 1 <= _MOST_TEXTS:
                value = x.get(encoder.column)
                if isinstance(value, str) and " " in value and value not in encoder.values.index:
                    return False
        return x.keys() <= self._inputs


def _other_kind(encoder: Any, arrivals: Arrivals, frame: Frame, choices: Choices) -> Any:
    """The encoder that the column turns out to need, or None. What the user chose stays."""
    name = encoder.column
    if name in choices.categorical or name in choices.types:
        return None
    as_category = ColumnType("text", missing=encoder.type.missing)
    if isinstance(encoder, Categories):
        return Words(name, as_category) if _has_become_text(encoder, arrivals, frame) else None
    if not isinstance(encoder, Numbers):
        return None
    if (kind := frame.number_kinds.get(name)) and (kind == "boolean" or encoder.type.kind == "number"):
        return None
    cells = frame[name].chunks
    read, broken, _ = encoder.type.parse(cells)
    if broken is None or not broken.any():
        return None
    if encoder.type.kind == "boolean":
        return replace(encoder, type=PLAIN_TYPES["number"]) if kind else Categories(name, as_category)
    # Anything else in a column of numbers is an error, since a slip must not undo what they have taught.
    if encoder.type.decimal or (as_numpy(read, 0) % 1).any():
        return None
    texts = [text.strip() for text in as_text(cells).take(np.flatnonzero(broken)).to_pylist()]
    if len(texts) * _MOST_CELLS_A_CODE < len(frame) or not all(map(_CODE.fullmatch, texts)):
        return None
    # A lone cell cannot show that its column has fractions, but the filling may. Then 1O5 is a mistyped number.
    if len(frame) == 1 and encoder.fill % 1 and texts[0][0].isdigit():
        return None
    return Categories(name, as_category)


def _has_become_text(encoder: Categories, arrivals: Arrivals, frame: Frame) -> bool:
    """By the rule for a first batch, on the values so far. One that has a feature has come at least twice."""
    waiting = arrivals.waiting[encoder.column]
    if not frame[encoder.column].holds_text or len(waiting) >= _MOST_TEXTS or len(waiting) + len(frame) < _FEWEST_TEXTS:
        return False
    codes, vocabulary, _ = encoder.cells(frame)
    new = vocabulary.take(np.flatnonzero(encoder.places(vocabulary) < 0)).tolist()
    if len(waiting.keys() | set(new)) < _FEWEST_TEXTS or all(text.isascii() and " " not in text for text in new):
        return False
    cells = [*encoder.values.tolist() * 2, *waiting, *vocabulary.take(codes).tolist()]
    plan = plan_for(Frame.of_values({"cells": cells}), Choices(types={"cells": encoder.type}), stream=True)
    return any(isinstance(found, Words) for found in plan.encoders)


def _begun(blank: Any, frame: Frame, weights: Any, *, is_late: bool) -> Any:
    """The encoder, ready for this batch. None if that has no cell for it."""
    tally = blank.tally(blank.cells(frame), weights)
    if tally.n_empty == tally.n_rows:
        return None
    if blank.has_vocabulary or not is_late:
        return blank
    return replace(blank.learned(tally, stream=True), marks_gaps=True)


def _rearrangement(old: Encoding, new: Encoding) -> Rearrangement:
    """A new column of numbers or dates was empty in the earlier rows, so its features there were an empty cell's."""
    starts = dict(zip(old.columns, accumulate((encoder.width for encoder in old.encoders), initial=0), strict=False))
    kinds = {encoder.column: type(encoder) for encoder in old.encoders}
    sources = list[int]()
    earlier = list[float]()
    for encoder in new.encoders:
        name = encoder.column
        if kinds.get(name) is type(encoder):
            sources += range(starts[name], starts[name] + encoder.width)
            earlier += [0] * encoder.width
            continue
        sources += [NEW] * encoder.width
        if isinstance(encoder, Numbers):
            earlier += [encoder.fill, 1]
        elif isinstance(encoder, Dates):
            earlier += [0] * (encoder.width - 1) + [1]
    return Rearrangement(old.width, np.array(sources, np.int64), np.array(earlier, np.float64))
