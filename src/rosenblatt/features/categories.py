"""A column of categories becomes an indicator for each value. The rare values share one."""

from typing import Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from rosenblatt.arrays import Array, Floats
from rosenblatt.features.blocks import Block, Indicators
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.frames import Column
from rosenblatt.features.vocabulary import BLANKS, Counts, Vocabulary, meaning, normalized
from rosenblatt.tables.arrow import as_text, bytes_of, from_numpy, lengths
from rosenblatt.wording import counted, listed, quoted


class Coded(NamedTuple):
    """Each cell's place among some texts, which may repeat. `was_text` is False for a column of numbers, say."""

    codes: Array
    texts: Any
    was_text: bool


def tidy(texts: Any) -> Any:
    """One spelling for texts that differ only in their spaces or their Unicode form."""
    used = bytes_of(texts)[0]
    if not len(used) or ord(" ") < used.min() <= used.max() < 128:
        return texts
    if used.max() >= 128:  # Spaces of no width go too.
        texts = pc.replace_substring_regex(normalized(texts), r"[\x{200b}\x{2060}\x{feff}]", "")
    return pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), r"\s\s+|[\t\n\f\r]", " ")


class Categories(Encoder, frozen=True):
    """An empty cell is a value like any other. With `rare`, a last feature stands for all that are not in `values`."""

    has_vocabulary: ClassVar[bool] = True

    values: Vocabulary = msgspec.field(default_factory=Vocabulary)
    rare: bool = False
    from_numbers: bool = False
    """The training table held numbers, so its file may have had 007 where `values` has 7."""

    def read(self, column: Column) -> Coded:
        codes, distinct = column.distinct
        return Coded(codes, as_text(self.type.read(distinct, column.name)), column.holds_text)

    def tally(self, cells: Coded, weights: Floats | None) -> Counts:
        codes = cells.codes if weights is None else cells.codes[weights > 0]
        texts, counts = tidy(cells.texts), np.bincount(codes, minlength=len(cells.texts))
        empty = lengths(texts) == 0
        # Texts that were distinct and needed no tidying are distinct still, which saves hashing them again.
        distinct = texts is cells.texts and cells.was_text and np.count_nonzero(counts[empty]) < 2
        tally = (Counts if distinct else Counts.summed)(texts, counts, len(codes), int(counts[empty].sum()))
        return tally.take(np.flatnonzero(tally.counts))

    def learned(self, tally: Counts, *, stream: bool = False) -> Self:
        new = tally.worth_a_feature(self.values).texts
        if np.count_nonzero((blanks := BLANKS.places(new)) >= 0) + (self.values.blank >= 0) > 1:
            # pandas reads None as an empty cell, so a frame can agree with its file only if the two share a feature.
            new = new.filter(from_numpy(blanks != BLANKS.index["None"]))
        values = self.values.extended(new)
        return replace(self, values=values, rare=self.rare or bool((tally.counts == 1).any()))

    def places(self, cells: Coded) -> Array:
        """Each of the texts' place among the values, or -1."""
        places = self.values.places(cells.texts)
        if (unknown := places < 0).any() and (tidied := tidy(cells.texts)) is not cells.texts:
            places[unknown] = self.values.places(tidied)[unknown]
        self._match_other_typing(cells, places)
        return places

    def places_of(self, texts: Any) -> Array:
        return self.places(Coded(np.empty(0), texts, True))

    def _match_other_typing(self, cells: Coded, places: Array) -> None:
        """Find the values that one reader keeps as text and another does not: NA and nothing, 007 and 7."""
        if not (places < 0).any():
            return
        empty = lengths(cells.texts) == 0
        # Only an empty cell, or None, may be one of those words. One word is never another.
        blank, words = self.values.blank, BLANKS.places(cells.texts)
        any_word = blank >= 0 and not self.values.texts[blank].as_py()
        lost = words >= 0 if any_word else empty | (words == BLANKS.index["None"])
        places[lost & (places < 0)] = blank
        if (not cells.was_text or self.from_numbers) and len(unknown := np.flatnonzero((places < 0) & ~empty)):
            texts = cells.texts.take(from_numpy(unknown)).to_pylist()
            places[unknown] = [self.values.by_meaning.get(meaning(text), -1) for text in texts]

    def blocks(self, cells: Coded) -> list[Block]:
        places = self.places(cells)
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
        blanks = zip(BLANKS.tolist(), self.places_of(BLANKS.texts).tolist(), strict=True)
        return {text: place for text, place in blanks if place >= 0} | self.values.index

    def described(self) -> str:
        if len(self.values) > 8:
            return counted(len(self.values), "value") + ", and one for the rare ones" * self.rare
        values = [quoted(value) if value else "empty" for value in self.values.tolist()]
        return listed(values + ["the rare values together"] * self.rare)

    @property
    def width(self) -> int:
        return len(self.values) + self.rare

    def prescaled(self) -> Array:
        return np.ones(self.width, bool)

    def check(self) -> None:
        self.values.check()
