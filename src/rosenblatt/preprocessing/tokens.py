"""Telling free text from categories, and splitting it into words."""

import re
import unicodedata
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from rosenblatt.core.arrays import Array, Integers, read_only
from rosenblatt.io.arrow import as_text, bytes_of, strings, with_bytes
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.column import Column
from rosenblatt.io.plain import trimmed
from rosenblatt.kernels import words as kernels
from rosenblatt.preprocessing.vocabulary import Vocabulary, normalized

FEW_VALUES = 32
"""A column with no more different values than this may be a list of stock answers."""

_CELLS_SAMPLED = 1000
_WORDS_IN_A_SENTENCE = 5
_ASCII_WORD = re.compile(r"[a-z0-9]+|[!-~]")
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

    def by_row(self, end: int) -> tuple[Array, Integers]:
        """The words, and where those of each row before `end` begin."""
        return self.words, self.indptr[: end + 1]


def split(texts: Any, stem: int = 0) -> Tokens:
    """The words of each text, in lower case. One of over `stem` letters also gives its first so many.

    >>> split(Vocabulary(["Win £5 prizes!", "東京都"]).texts, 5).vocabulary.tolist()
    ['win', '£', '5', 'prizes', 'prize*', '!', '東', '京', '東京', '都', '京都']
    """
    data, starts = bytes_of(texts)
    if data.max(initial=0) >= 128:  # The kernel passes over the case of ASCII's letters only.
        data, starts = bytes_of(pc.utf8_lower(normalized(texts)))
        for character in set(data.compress(data >= 128).tobytes().decode(errors="ignore")):
            if not _ROLES[ord(character)]:
                _ROLES[ord(character)] = _role(character)
    size = len(data)
    indptr = np.zeros(len(starts), np.int64)
    most_distinct = min(1 << size.bit_length(), 2**16)
    most_found = size // 3 + 1
    n_words = -1
    while n_words < 0:  # A kernel cannot allocate, so it gives up when an array is full, and gets a larger one.
        slots = np.zeros((2 * most_distinct, 2), np.uint64)
        spans = np.empty((most_distinct, 2), np.int64)
        words = np.empty(most_found, np.uint32)
        with np.errstate(over="ignore"):
            n_words = kernels.split_words(read_only(data), read_only(starts), _ROLES, stem, slots, spans, words, indptr)
        if n_words < 0 and np.count_nonzero(slots[:, 0]) == most_distinct:
            most_distinct *= 4
        else:
            most_found = size + 1
    return Tokens(words[: indptr[-1]], indptr, Vocabulary(pc.ascii_lower(_spelt(data, spans[:n_words]))))


def _spelt(data: Array, spans: Integers) -> Any:
    """The words that lie at these spans of the bytes, as Arrow text. A stem's span has a negative end."""
    is_stem = spans[:, 1] < 0
    lengths = np.abs(spans[:, 1]) - spans[:, 0] + is_stem
    offsets = np.concatenate([[0], lengths]).cumsum(dtype=np.int32)
    letters = data[np.repeat(spans[:, 0] - offsets[:-1], lengths) + np.arange(offsets[-1])]
    letters[offsets[1:][is_stem] - 1] = kernels.STEM_MARK
    return with_bytes(letters, offsets)


def split_ascii(text: str, stem: int = 0) -> list[str]:
    """The words and stems that `split` finds, for one text in ASCII. This needs no table, and so is far quicker."""
    words = _ASCII_WORD.findall(text.lower())
    if not stem:
        return words
    return words + [f"{word[:stem]}*" for word in words if len(word) > stem]


def sampled_texts(column: Column) -> dict[str, int]:
    """The different texts among some cells from all over a column, with their counts. Several rules look at them."""
    return column.reading(sampled_texts, lambda: _counted(column.sample(_CELLS_SAMPLED)))


def _counted(column: Column) -> dict[str, int]:
    codes, values = column.distinct
    texts = values.to_pylist() if column.holds_text else as_text(values).to_pylist()
    counts: dict[str, int] = {}
    for text, count in zip(texts, np.bincount(codes, minlength=len(texts)).tolist(), strict=True):
        if count and text:
            counts[text] = counts.get(text, 0) + count
    return counts


def is_free_text(column: Column, kind: ColumnType, *, stream: bool) -> bool:
    """Sentences are text unless the same few come again and again. Names and titles are if most rows have their own."""
    written = sampled_texts(column)
    content = "".join(written)
    if " " not in content and content.isascii():
        return False
    texts = Counter[str]()
    bare = trimmed(strings(list(written)), kind.missing).to_pylist() if kind.missing else map(str.strip, written)
    for text, count in zip(bare, written.values(), strict=True):
        texts[text] += count
    del texts[""]
    mean_words = sum(count * _word_count(text) for text, count in texts.items()) / max(texts.total(), 1)
    words_in_a_sentence = _WORDS_IN_A_SENTENCE - 1 if stream else _WORDS_IN_A_SENTENCE
    if mean_words >= words_in_a_sentence:
        return len(texts) > min(FEW_VALUES, texts.total() / 2)
    if mean_words < 1.5 or (stream and len(texts) <= FEW_VALUES):
        return False
    n_unique = np.count_nonzero(np.bincount(column.distinct[0]) == 1)
    return bool(n_unique > max(0.3 * len(column) * texts.total() / min(len(column), _CELLS_SAMPLED), 4))


def _word_count(text: str) -> float:
    """Roughly how many words a text starts with. A script without spaces has about two letters a word."""
    text = text[:200]
    if text.isascii() or " " in text:
        return len(text.split())
    return max(1, sum(letter >= "\u0e00" for letter in text) / 2)  # Thai is the first such script in Unicode.
