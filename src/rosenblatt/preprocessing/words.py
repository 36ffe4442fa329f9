"""A column of free text becomes a weight for each word: tf-idf, with each row brought to a length of 1."""

from collections.abc import Hashable, Sequence
from typing import ClassVar, Literal, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats, Integers, read_only
from rosenblatt.core.wording import counted, listed, quoted
from rosenblatt.io.arrow import as_text, strings
from rosenblatt.io.column import Column
from rosenblatt.io.frame import Frame
from rosenblatt.io.one_row import Record, may_be_missing, plain_text
from rosenblatt.io.plain import trimmed
from rosenblatt.kernels import words as kernels
from rosenblatt.preprocessing.blocks import Block, Entries, Row, write_row
from rosenblatt.preprocessing.encoder import Encoder, NewValues
from rosenblatt.preprocessing.hashing import column_hashes, text_hash
from rosenblatt.preprocessing.terms import Term
from rosenblatt.preprocessing.tokens import Tokens, split, split_ascii
from rosenblatt.preprocessing.vocabulary import NO_TEXTS, Counts, Vocabulary


class Words(Encoder, frozen=True):
    """`rarity` is each word's inverse document frequency. A word that is not in `words` counts for nothing.

    A few texts hold each word too seldom. The first `stem` letters of the long ones then pool a word's forms.
    """

    noun: ClassVar[str] = "text"
    choice: ClassVar[Literal["categorical", "text"] | None] = "text"
    has_vocabulary: ClassVar[bool] = True
    splits_cells: ClassVar[bool] = True

    stem: int = 0
    words: Vocabulary = NO_TEXTS
    rarity: np.ndarray = msgspec.field(default_factory=lambda: np.empty(0))

    def read(self, column: Column) -> Tokens:
        texts = as_text(column.chunks)
        return split(trimmed(texts, self.type.missing) if self.type.missing else texts, self.stem)

    def tally(self, cells: Tokens, weights: Floats | None) -> Counts:
        in_use = np.ones(len(cells.indptr) - 1, bool) if weights is None else weights > 0
        counts = np.zeros(len(cells.vocabulary), np.int64)
        last_rows = np.full(len(counts), -1, np.int64)
        kernels.count_rows(cells.words, cells.indptr, in_use, last_rows, counts)
        n_empty = np.count_nonzero(in_use & (np.diff(cells.indptr) == 0))
        return Counts(cells.vocabulary, counts, int(in_use.sum()), int(n_empty))

    def learned(self, tally: Counts, *, stream: bool = False) -> Self:
        if self.stem and not stream:
            tally = self._without_idle_stems(tally)
        new = tally.worth_a_feature(self.words)
        words = tally.vocabulary.take(new)
        counts = tally.counts[new]
        if stream and not (self.width or len(new)):  # A model needs a feature, so one that is always 0 stands in.
            words = Vocabulary([""])
            counts = np.zeros(1, np.int64)
        rarity = (1 + np.log((1 + tally.n_rows) / (1 + counts))).round(3)
        return replace(self, words=self.words.extended(words), rarity=np.concatenate([self.rarity, rarity]))

    def _without_idle_stems(self, tally: Counts) -> Counts:
        """The stem of only one word pools nothing, and would count that word twice."""
        stems = tally.vocabulary.stems(self.stem, chr(kernels.STEM_MARK))
        n_forms = np.bincount(stems[(stems >= 0) & (tally.counts > 0)], minlength=len(stems))
        return tally._replace(counts=np.where(n_forms == 1, 0, tally.counts))

    def blocks(self, cells: Tokens) -> list[Block]:
        return self._weighed(cells.words, cells.indptr, self.words.places(cells.vocabulary))

    def _weighed(self, words: Array, starts: Integers, features: Array) -> list[Block]:
        """From each row's words, and each word's feature or -1."""
        size = len(words)
        data = np.empty(size, np.float32)
        indices = np.empty(size, np.int32)
        ends = np.zeros(len(starts), np.int64)
        scratch = np.zeros((2, self.width + kernels.LANES), np.int32)
        rarity = read_only(self.rarity)
        kernels.weigh_words(words, starts, features, rarity, scratch[0], scratch[1], data, indices, ends)
        indptr = ends.astype(np.int32) if size < 2**31 else ends
        return [Entries(data[: ends[-1]], indices[: ends[-1]], indptr, self.width)]

    def names(self) -> list[str]:
        return [f"{self.column}:{word}" for word in self.words.tolist()]

    def terms(self) -> list[Term]:
        return [Term(self.column, "words", self.width, (self.column,))]

    @property
    def width(self) -> int:
        return len(self.words)

    @property
    def needs_text(self) -> bool:
        return True

    @classmethod
    def notes(cls, encoders: Sequence[Self]) -> list[str]:
        sizes = [f"{quoted(each.column)} ({counted(each.width, 'word')})" for each in encoders]
        return [f"Read as free text: {listed(sizes)}."]

    def _reading_key(self) -> Hashable:
        return super()._reading_key(), self.stem

    def hashes(self, frame: Frame, end: int) -> Array:
        return column_hashes(frame[self.column], end).view(np.uint64)

    def hash_one(self, value: object) -> int:
        return text_hash(plain_text(value))

    @property
    def vocabulary(self) -> Vocabulary:
        return self.words

    def encode_one(self, record: Record, row: Row, start: int, new_values: NewValues) -> bool:
        text = record[self.column]
        if not (isinstance(text, str) and text.isascii()) or may_be_missing(text, self.type.missing):
            return False
        words = split_ascii(text, self.stem)
        index = self.words.index
        new_values += [(self.column, word) for word in dict.fromkeys(words) if word not in index]
        write_row(self._weighed_one(np.arange(len(words), dtype=np.uint32), words), row, start)
        return True

    def features_of_one(self, record: Record) -> list[Block] | None:
        text = plain_text(record[self.column])
        if text is None or may_be_missing(text, self.type.missing):
            return None
        if not text:
            return []
        tokens = split(strings([text]), self.stem)
        return self._weighed_one(tokens.words, tokens.vocabulary.tolist())

    def _weighed_one(self, places: Array, words: list[str]) -> list[Block]:
        """For one text, which has the `words` at these `places` in turn."""
        index = self.words.index
        features = np.array([index.get(word, -1) for word in words], np.int32)
        return self._weighed(places, np.array([0, len(places)], np.int64), features)

    def grown(self, tally: Counts, *, is_first: bool) -> Self:
        return self.learned(tally, stream=True) if len(tally.counts) else self

    def check(self) -> None:
        self.words.check()
        if (
            not 0 <= self.stem < 100
            or self.rarity.shape != (self.width,)
            or self.rarity.dtype != np.float64
            or not (self.rarity > 0).all()
        ):
            raise ValueError("a text's words do not match their weights")
