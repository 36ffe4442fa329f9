"""A column of free text becomes a weight for each word: tf-idf, with each row brought to a length of 1."""

import unicodedata
from typing import Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats, Integers, read_only
from rosenblatt.io.arrow import as_text, bytes_of, with_bytes
from rosenblatt.io.plain import trimmed
from rosenblatt.kernels import words as kernels
from rosenblatt.preprocessing.blocks import Block, Entries
from rosenblatt.preprocessing.encoder import Encoder
from rosenblatt.preprocessing.frames import Column
from rosenblatt.preprocessing.vocabulary import NO_TEXTS, Counts, Vocabulary, normalized

_SCRIPTS_WITHOUT_SPACES = "CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"
_ROLES = np.zeros(kernels.LAST_CHARACTER + 1, np.uint8)  # Filled in as characters turn up: all would take a second.


def _role(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] in "LMN" and not "\ufe00" <= character <= "\ufe0f":  # Those only choose how an emoji is drawn.
        unspaced = unicodedata.name(character, "").startswith(_SCRIPTS_WITHOUT_SPACES)
        return kernels.UNSPACED if unspaced else kernels.LETTER
    return kernels.SYMBOL if category[0] in "PS" else kernels.BREAK


_ROLES[:128] = [_role(chr(code)) for code in range(128)]


class Tokens(NamedTuple):
    """Row `i` holds the words whose places in the vocabulary are `words[indptr[i] : indptr[i + 1]]`."""

    words: Array
    indptr: Integers
    vocabulary: Vocabulary


def split(texts: Any, stem: int = 0) -> Tokens:
    """The words of each text, in lower case. One of over `stem` letters also gives its first so many.

    >>> split(Vocabulary(["Win £5 prizes!", "東京都"]).texts, 5).vocabulary.tolist()
    ['win', '£', '5', 'prizes', 'prize*', '!', '東', '京', '東京', '都', '京都']
    """
    data, starts = bytes_of(texts)
    if data.max(initial=0) < 128:  # Arrow's ascii_lower needs offsets that start at 0, as a slice's may not.
        data, starts = bytes_of(pc.ascii_lower(with_bytes(data, starts)))
    else:
        data, starts = bytes_of(pc.utf8_lower(normalized(texts)))
        for character in set(data.compress(data >= 128).tobytes().decode(errors="ignore")):
            _ROLES[ord(character)] = _ROLES[ord(character)] or _role(character)
    size = len(data)
    indptr = np.zeros(len(starts), np.int64)
    most_distinct = min(1 << size.bit_length(), 2**16)
    most_found = size // 3 + 1
    n_words = -1
    while n_words < 0:
        slots = np.zeros((2 * most_distinct, 2), np.uint64)
        spans = np.empty((most_distinct, 2), np.int64)
        words = np.empty(most_found, np.uint32)
        with np.errstate(over="ignore"):
            n_words = kernels.split_words(read_only(data), read_only(starts), _ROLES, stem, slots, spans, words, indptr)
        if n_words < 0 and np.count_nonzero(slots[:, 0]) == most_distinct:
            most_distinct *= 4
        else:
            most_found = size + 1
    return Tokens(words[: indptr[-1]], indptr, Vocabulary(_spelt(data, spans[:n_words])))


def _spelt(data: Array, spans: Integers) -> Any:
    is_stem = spans[:, 1] < 0
    lengths = np.abs(spans[:, 1]) - spans[:, 0] + is_stem
    offsets = np.concatenate([[0], lengths]).cumsum(dtype=np.int32)
    letters = data[np.repeat(spans[:, 0] - offsets[:-1], lengths) + np.arange(offsets[-1])]
    letters[offsets[1:][is_stem] - 1] = kernels.STEM_MARK
    return with_bytes(letters, offsets)


class Words(Encoder, frozen=True):
    """`rarity` is each word's inverse document frequency. A word that is not in `words` counts for nothing.

    A few texts hold each word too seldom. The first `stem` letters of the long ones then pool a word's forms.
    """

    has_vocabulary: ClassVar[bool] = True

    stem: int = 0
    words: Vocabulary = NO_TEXTS
    rarity: np.ndarray = msgspec.field(default_factory=lambda: np.empty(0))

    def read(self, column: Column) -> Tokens:
        texts = as_text(column.chunks)
        return split(trimmed(texts, self.type.missing) if self.type.missing else texts, self.stem)

    def tally(self, cells: Tokens, weights: Floats | None) -> Counts:
        counted = np.ones(len(cells.indptr) - 1, bool) if weights is None else weights > 0
        counts = np.zeros(len(cells.vocabulary), np.int64)
        kernels.count_rows(cells.words, cells.indptr, counted, counts - 1, counts)
        n_empty = np.count_nonzero(counted & (np.diff(cells.indptr) == 0))
        return Counts(cells.vocabulary, counts, int(counted.sum()), int(n_empty))

    def learned(self, tally: Counts, *, stream: bool = False) -> Self:
        new = (tally if stream or not self.stem else self._without_idle_stems(tally)).worth_a_feature(self.words)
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
        size = len(cells.words)
        data = np.empty(size, np.float32)
        indices = np.empty(size, np.int32)
        ends = np.zeros(len(cells.indptr), np.int64)
        scratch = np.zeros((2, self.width + kernels.LANES), np.int32)
        features = self.words.places(cells.vocabulary)
        rarity = read_only(self.rarity)
        kernels.weigh_words(cells.words, cells.indptr, features, rarity, scratch[0], scratch[1], data, indices, ends)
        indptr = ends.astype(np.int32) if size < 2**31 else ends
        return [Entries(data[: ends[-1]], indices[: ends[-1]], indptr, self.width)]

    def names(self) -> list[str]:
        return [f"{self.column}:{word}" for word in self.words.tolist()]

    @property
    def width(self) -> int:
        return len(self.words)

    def check(self) -> None:
        self.words.check()
        if (
            not 0 <= self.stem < 100
            or self.rarity.shape != (self.width,)
            or self.rarity.dtype != np.float64
            or not (self.rarity > 0).all()
        ):
            raise ValueError("a text's words do not match their weights")
