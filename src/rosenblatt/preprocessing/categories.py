"""A column of categories becomes an indicator for each value. The rare values share one."""

import re
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.wording import counted, listed, quoted
from rosenblatt.io.arrow import as_text, bytes_of, distinct, lengths, matching
from rosenblatt.io.plain import trimmed
from rosenblatt.preprocessing.blocks import Block, Indicators
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.frames import Column
from rosenblatt.preprocessing.vocabulary import BLANKS, NO_TEXTS, Counts, Vocabulary, meaning, normalized

_BIN = r"^[(\[]\S+, \S+[)\]]$"
_WHOLE = re.compile(r"\.0(?=[,)\]])")


class Coded(NamedTuple):
    """Each cell's place in a vocabulary of tidy texts. `was_text` is False for a column of numbers, say."""

    codes: Array
    vocabulary: Vocabulary
    was_text: bool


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

    has_vocabulary: ClassVar[bool] = True

    values: Vocabulary = NO_TEXTS
    rare: bool = False
    from_numbers: bool = False
    """The training table held numbers, so its file may have had 007 where `values` has 7."""

    def read(self, column: Column) -> Coded:
        codes, values = column.distinct
        texts = trimmed(written := as_text(values), self.type.missing)
        tidied = tidy(texts)
        if tidied is not texts and len(self.values):  # A model of format 1 may know an untidy value.
            tidied = pc.if_else(pc.is_in(texts, self.values.texts), texts, tidied)
        # Texts that needed no tidying are distinct still, which saves hashing them again.
        if column.holds_text and tidied.equals(written) and lengths(texts)[:-1].all():
            return Coded(codes, Vocabulary(texts), True)
        texts, places = distinct(tidied)
        return Coded(places.take(codes), Vocabulary(texts), column.holds_text)

    def tally(self, cells: Coded, weights: Floats | None) -> Counts:
        codes = cells.codes if weights is None else cells.codes.compress(weights > 0)
        counts = np.bincount(codes, minlength=len(cells.vocabulary))
        return Counts(cells.vocabulary, counts, len(codes), int(counts[cells.vocabulary.blank]))

    def learned(self, tally: Counts, *, stream: bool = False) -> Self:
        new = tally.worth_a_feature(self.values)
        blanks = tally.vocabulary.blanks[new]
        if np.count_nonzero(blanks >= 0) + (self.values.blank >= 0) > 1:
            # pandas reads None as an empty cell, so a frame can agree with its file only if the two share a feature.
            new = new[blanks != BLANKS.index["None"]]
        values = self.values.extended(tally.vocabulary.take(new))
        return replace(self, values=values, rare=self.rare or bool((tally.counts == 1).any()))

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
        # pandas writes the bin (0, 2] as (0.0, 2.0] once its column has an empty cell.
        if len(unknown := np.flatnonzero(places < 0)) and len(bins := unknown[matching(texts.texts, _BIN)[unknown]]):
            known = {_WHOLE.sub("", text): place for text, place in self.values.index.items()}
            places[bins] = [known.get(_WHOLE.sub("", text), -1) for text in texts.take(bins).tolist()]
        return places

    def blocks(self, cells: Coded) -> list[Block]:
        places = self.places(cells.vocabulary, was_text=cells.was_text)
        if self.rare:
            places[places < 0] = len(self.values)
        return [Indicators(places.take(cells.codes), self.width)]

    def names(self) -> list[str]:
        return [f"{self.column}={value or '(empty)'}" for value in self.values.tolist() + ["(rare)"] * self.rare]

    def may_be_respelt(self, value: Any) -> bool:
        """Whether a value that is not in `values` may yet stand for one of them."""
        retyped = self.from_numbers or not isinstance(value, str)
        return value in BLANKS.index or (retyped and meaning(str(value)) in self.values.by_meaning)

    def spellings(self) -> dict[str, int]:
        """The place of each value, and of the other ways to write an empty cell."""
        blanks = zip(BLANKS.tolist(), self.places(BLANKS).tolist(), strict=True)
        return {text: place for text, place in blanks if place >= 0} | self.values.index

    def described(self) -> str:
        if len(self.values) > 8:
            return counted(len(self.values), "value") + ", and one for the rare ones" * self.rare
        values = [quoted(value) if value else "empty" for value in self.values.tolist()]
        return listed(values + ["the rare values together"] * self.rare)

    @property
    def width(self) -> int:
        return len(self.values) + self.rare

    def check(self) -> None:
        self.values.check()
