"""A column of categories becomes an indicator for each value. The rare values share one."""

import re
from collections.abc import Collection, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats, Integers, read_only
from rosenblatt.core.wording import counted, listed, quoted
from rosenblatt.io.arrow import as_text, bytes_of, distinct, lengths
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.column import Column
from rosenblatt.io.frame import Frame
from rosenblatt.io.one_row import Record, may_be_missing, plain_text
from rosenblatt.io.plain import trimmed
from rosenblatt.io.unlike import Oddity
from rosenblatt.kernels.tallies import count_codes
from rosenblatt.preprocessing.blocks import Block, Indicators, Row
from rosenblatt.preprocessing.encoder import Encoder, NewValues
from rosenblatt.preprocessing.hashing import text_hash, text_hashes
from rosenblatt.preprocessing.identifiers import holds_addresses
from rosenblatt.preprocessing.primitives import OneHot, Primitive
from rosenblatt.preprocessing.terms import Term
from rosenblatt.preprocessing.tokens import FEW_VALUES, is_free_text
from rosenblatt.preprocessing.vocabulary import BLANKS, NO_TEXTS, SHORT, Counts, Vocabulary, meaning, normalized
from rosenblatt.preprocessing.words import Words

_POINT_ZERO = re.compile(r"\.0(?=[,)\]])")
_TIDY = re.compile(r"[!-~]+( [!-~]+)*")
"""ASCII text that `tidy` would leave as it is."""

_MOST_NOTES = 5
"""With more columns of categories than this, they share one note."""
_MOST_VALUES_LISTED = 8
_MOST_EXAMPLES = 5
_MOST_WAITING_FOR_TEXT = 256
"""A stream asks whether categories are free text until so many of their values have come only once."""


class Coded(NamedTuple):
    """Each cell's place in a vocabulary of tidy texts. `was_text` is False for a column of numbers, say."""

    codes: Array
    vocabulary: Vocabulary
    was_text: bool

    def by_row(self, end: int) -> tuple[Array, Integers]:
        """The codes, and where that of each row before `end` begins."""
        return self.codes, np.arange(end + 1)


def tidy(texts: Any) -> Any:
    """One spelling for texts that differ only in their spaces or their Unicode form."""
    used = bytes_of(texts)[0]
    if not len(used) or ord(" ") < used.min() <= used.max() < 128:
        return texts
    tidied = texts
    if used.max() >= 128:  # Spaces of no width go too.
        tidied = pc.replace_substring_regex(normalized(texts), r"[\x{200b}\x{2060}\x{feff}]", "")
    tidied = pc.replace_substring_regex(pc.utf8_trim_whitespace(tidied), r"\s\s+|[\t\n\f\r]", " ")
    return texts if tidied.equals(texts) else tidied


class Categories(Encoder, frozen=True):
    """An empty cell is a value like any other. With `rare`, a last feature stands for all that are not in `values`."""

    noun: ClassVar[str] = "categories"
    choice: ClassVar[Literal["categorical", "text"] | None] = "categorical"
    has_vocabulary: ClassVar[bool] = True

    values: Vocabulary = NO_TEXTS
    rare: bool = False
    from_numbers: bool = False
    """The training table held numbers, so its file may have had 007 where `values` has 7."""

    def read(self, column: Column) -> Coded:
        codes, values = column.distinct
        if column.holds_text and len(values) <= SHORT and not self.type.missing:
            listed_texts = values.to_pylist()[:-1]
            if all(text and _TIDY.fullmatch(text) for text in listed_texts):
                return Coded(read_only(codes), Vocabulary([*listed_texts, ""]), True)
        written = as_text(values)
        texts = trimmed(written, self.type.missing)
        tidied = tidy(texts)
        if tidied is not texts and len(self.values):  # A model of format 1 may know an untidy value.
            tidied = pc.if_else(pc.is_in(texts, self.values.texts), texts, tidied)
        # Texts that needed no tidying are distinct still, which saves hashing them again.
        if column.holds_text and tidied.equals(written) and lengths(texts)[:-1].all():
            return Coded(read_only(codes), Vocabulary(texts), True)
        texts, places = distinct(tidied)
        return Coded(read_only(places.take(codes)), Vocabulary(texts), column.holds_text)

    def tally(self, cells: Coded, weights: Floats | None) -> Counts:
        counts = np.zeros(len(cells.vocabulary), np.int64)
        n_rows = count_codes(cells.codes, read_only(np.ones(len(cells.codes)) if weights is None else weights), counts)
        return Counts(cells.vocabulary, counts, n_rows, counts.item(cells.vocabulary.blank))

    def learned(self, tally: Counts, *, stream: bool = False) -> Self:
        new = tally.worth_a_feature(self.values)
        if tally.vocabulary.n_blanks + self.values.n_blanks > 1:
            blanks = tally.vocabulary.blanks[new]
            # pandas reads None as an empty cell, so a frame can agree with its file only if the two share a feature.
            if np.count_nonzero(blanks >= 0) + (self.values.blank >= 0) > 1:
                new = new[blanks != BLANKS.index["None"]]
        values = self.values.extended(tally.vocabulary.take(new))
        return replace(self, values=values, rare=self.rare or bool(np.count_nonzero(tally.counts == 1)))

    def places(self, texts: Vocabulary, *, was_text: bool = True) -> Array:
        """Each text's place among the values, or -1. One reader may keep as text what another does not: NA, or 007."""
        places = self.values.places(texts)
        blank = self.values.blank
        if blank >= 0:  # Only an empty cell, or None, may be one of those words. One word is never another.
            empty = BLANKS.index[""]
            none = BLANKS.index["None"]
            any_word = self.values.blanks[blank] == empty
            lost = texts.blanks >= 0 if any_word else (texts.blanks == empty) | (texts.blanks == none)
            places[lost & (places < 0)] = blank
        if (self.from_numbers or not was_text) and not self.values.is_taken_from(texts):
            unknown = np.flatnonzero((places < 0) & (lengths(texts.texts) > 0))
            places[unknown] = [self.values.by_meaning.get(meaning(text), -1) for text in texts.take(unknown).tolist()]
        bins = texts.bins[places[texts.bins] < 0]
        if len(bins):  # pandas writes the bin (0, 2] as (0.0, 2.0] once its column has an empty cell.
            known = {_POINT_ZERO.sub("", text): place for text, place in self.values.index.items()}
            places[bins] = [known.get(_POINT_ZERO.sub("", text), -1) for text in texts.take(bins).tolist()]
        return places

    def blocks(self, cells: Coded) -> list[Block]:
        places = self.places(cells.vocabulary, was_text=cells.was_text)
        if self.rare:
            places[places < 0] = len(self.values)
        return [Indicators(places.take(cells.codes), self.width)]

    def features(self, frame: Frame) -> list[Block]:
        """Most folds learn the same few values as the whole table, and so share its block."""
        first = frame.readings.get((Indicators, self.column))
        if first and first[0] == self:
            return [first[1]]
        blocks = self.blocks(self.cells(frame))
        if not first and len(self.values) <= SHORT:
            frame.readings[Indicators, self.column] = self, blocks[0]
        return blocks

    def names(self) -> list[str]:
        names = [f"{self.column}={value or '(empty)'}" for value in self.values.tolist()]
        return [*names, f"{self.column}=(rare)"] if self.rare else names

    def terms(self) -> list[Term]:
        return [Term(self.column, "levels", self.width, (self.column,))]

    @property
    def width(self) -> int:
        return len(self.values) + 1 if self.rare else len(self.values)

    @property
    def needs_text(self) -> bool:
        return not self.from_numbers

    def primitives(self) -> list[Primitive]:
        blanks = zip(BLANKS.tolist(), self.places(BLANKS).tolist(), strict=True)
        spellings = {text: place for text, place in blanks if place >= 0} | self.values.index
        return [OneHot(self.column, spellings, len(self.values), self.width)]

    @classmethod
    def notes(cls, encoders: Sequence[Self]) -> list[str]:
        if len(encoders) <= _MOST_NOTES:
            return [f"One-hot encoded {quoted(each.column)}: {each._described()}." for each in encoders]
        sizes = [f"{quoted(each.column)} ({len(each.values):,})" for each in encoders]
        return [f"One-hot encoded {counted(len(sizes), 'column')}: {listed(sizes)}."]

    def _described(self) -> str:
        if len(self.values) > _MOST_VALUES_LISTED:
            count = counted(len(self.values), "value")
            return f"{count}, and one for the rare ones" if self.rare else count
        values = [quoted(value) if value else "empty" for value in self.values.tolist()]
        return listed([*values, "the rare values together"] if self.rare else values)

    def unseen(self, frame: Frame) -> tuple[int, list[str]] | None:
        codes, texts, was_text = self.cells(frame)
        is_unseen = self.places(texts, was_text=was_text) < 0
        codes = codes[is_unseen.take(codes)]
        if not len(codes):
            return None
        return len(codes), texts.take(np.flatnonzero(np.bincount(codes))[:_MOST_EXAMPLES]).tolist()

    def odd_values(self, frame: Frame, rows: Integers | slice) -> dict[Oddity, int]:
        codes, texts, was_text = self.cells(frame)
        codes = codes[rows]
        codes = codes[(self.places(texts, was_text=was_text) < 0).take(codes)]
        if not len(codes):
            return {}
        n_respelt = sum(self.values.has_when_folded(text) for text in texts.take(codes).tolist())
        return {"respelt": n_respelt, "new_among_rare" if self.rare else "new": len(codes) - n_respelt}

    def check(self) -> None:
        self.values.check()

    def hashes(self, frame: Frame, end: int) -> Array:
        codes, texts, _ = self.cells(frame)
        if end < len(texts):
            return text_hashes(texts.take(codes[:end]).texts).view(np.uint64)
        hashes = text_hashes(texts.tolist() if len(texts) <= SHORT else texts.texts)
        return np.asarray(hashes.view(np.uint64).take(codes[:end]))

    def hash_one(self, value: object) -> int:
        return text_hash(plain_text(value))

    @property
    def vocabulary(self) -> Vocabulary:
        return self.values

    def encode_one(self, record: Record, row: Row, start: int, new_values: NewValues) -> bool:
        value = record[self.column]
        text = value if type(value) is str else plain_text(value)
        if text is None:
            return False
        place = self.values.index.get(text)
        if place is None:
            if not (self.rare and _TIDY.fullmatch(text)) or self._may_be_respelt(text, isinstance(value, str)):
                return False
            place = len(self.values)
            new_values.append((self.column, text))
        row[start + place] = 1
        return True

    def _may_be_respelt(self, text: str, was_text: bool) -> bool:
        """Whether a text that is not in `values` may be another spelling of one that is, or of an empty cell."""
        if text in BLANKS.index or text[0] in "([" or may_be_missing(text, self.type.missing):
            return True
        retyped = self.from_numbers or not was_text
        return self.values.has_when_folded(text) or (retyped and meaning(text) in self.values.by_meaning)

    def grown(self, tally: Counts, *, is_first: bool) -> Self:
        return self.learned(tally, stream=True) if len(tally.counts) else self

    @property
    def grows_at(self) -> int:
        return len(self.values)  # The feature of the rare values stays last.

    def replacement(self, frame: Frame, waiting: Collection[str]) -> Encoder | None:
        """The column may turn out to be free text, by the rule for a first batch on all its values so far."""
        too_few = len(waiting) + len(frame) <= FEW_VALUES
        if not frame[self.column].holds_text or too_few or len(waiting) >= _MOST_WAITING_FOR_TEXT:
            return None
        codes, texts, _ = self.cells(frame)
        new = texts.take(np.flatnonzero(self.places(texts) < 0)).tolist()
        if len({*waiting, *new}) <= FEW_VALUES or all(text.isascii() and " " not in text for text in new):
            return None
        known = self.values.tolist()  # Each of these has come at least twice.
        so_far = Frame.of_values({self.column: [*known, *known, *waiting, *texts.take(codes).tolist()]})[self.column]
        if holds_addresses(so_far) or not is_free_text(so_far, self.type, stream=True):
            return None
        return Words(self.column, ColumnType("text", missing=self.type.missing))

    def may_be_replaced(self, record: Record, n_waiting: int) -> bool:
        if not FEW_VALUES <= n_waiting < _MOST_WAITING_FOR_TEXT:
            return False
        value = record.get(self.column)
        return isinstance(value, str) and " " in value and value not in self.values.index
