"""Texts as words, and words as weighted features. A text is a run of UTF-8 bytes."""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.kernels.simd.compile import compiled, inlined

UNKNOWN, BREAK, LETTER, SYMBOL, UNSPACED = range(5)
"""The roles of a character. A symbol or a punctuation mark is a word by itself. So is a letter of a script without
spaces, such as Chinese, and each pair of those is a word too."""

LAST_CHARACTER = 0x10FFFF
STEM_MARK = ord("*")
LANES = 32
"""`weigh_words` compares this many features at once, and sorts a row of up to eight times as many."""

_CAPITAL_A = ord("A")
# Words are told apart by a 64-bit hash: FNV-1a, taken a character at a time.
_BASIS = np.uint64(0xCBF29CE484222325)
_PRIME = np.uint64(0x100000001B3)
# A hash's slot comes from the high half of its product with this (Fibonacci hashing).
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@inlined
def _character(data: Array, at: Any) -> tuple[Any, Any]:
    """The character that starts here, and where the next one does."""
    first = np.int64(data[np.uint64(at)])
    if first < 0x80:
        return first, at + 1
    if first < 0xE0:
        length = 2
    elif first < 0xF0:
        length = 3
    else:
        length = 4
    character = first & (0x7F >> length)
    for later in range(at + 1, min(at + length, len(data))):
        character = character << 6 | np.int64(data[later]) & 0x3F
    return min(character, LAST_CHARACTER), min(at + length, len(data))


@inlined
def _hashed(key: Any, character: int) -> Any:
    """The capitals of ASCII count as its small letters, which spares the texts a copy in lower case."""
    is_capital = np.uint64(character - _CAPITAL_A) < np.uint64(26)
    return (key ^ np.uint64(character + 32 * is_capital)) * _PRIME


@inlined
def _word_number(key: Any, start: Any, stop: Any, slots: Array, spans: Integers, n_words: int) -> Any:
    """The number of the word that has this hash. A new one gets `n_words`. A slot is a hash and a number."""
    last = np.uint64(len(slots) - 1)
    slot = (key * _MIXER) >> _HALF & last
    while slots[slot, 0] != key:
        if slots[slot, 0] == 0:
            slots[slot, 0] = key
            slots[slot, 1] = n_words
            spans[n_words, 0] = start
            spans[n_words, 1] = stop
            break
        slot = (slot + np.uint64(1)) & last
    return np.int64(slots[slot, 1])


@compiled
def split_words(
    data: Array, starts: Array, roles: Array, stem: int, slots: Array, spans: Integers, words: Array, indptr: Integers
) -> int:
    """Number the words of each text into `words`, and note in `spans` where each one is first spelt.

    A word of more than `stem` letters is followed by its first so many, whose span has its end negated.
    Gives the count of distinct words, or -1 if `spans` or `words` is too short. `slots` must be longer than `spans`.
    """
    n_words = 0
    n_found = 0
    at: Any
    for row in range(len(starts) - 1):
        at = np.int64(starts[row])
        end = np.int64(starts[row + 1])
        # The character before, if it can begin a pair.
        unspaced = -1
        unspaced_key = _BASIS
        while at < end:
            start = at
            first, at = _character(data, at)
            role = roles[np.uint64(first)]
            key = _hashed(_BASIS, first)
            stop = at
            length = 1
            # A pair or a stem is a second word from the same letters.
            second = unspaced if role == UNSPACED else -1
            second_stop = stop
            second_key = _hashed(unspaced_key, first)
            unspaced = start if role == UNSPACED else -1
            unspaced_key = key
            while role == LETTER and at < end:
                character, after = _character(data, at)
                next_role = roles[np.uint64(character)]
                if next_role != LETTER:
                    at = after if next_role == BREAK else at
                    break
                if length == stem:
                    second = start
                    second_stop = -stop
                    second_key = _hashed(key, STEM_MARK)
                key = _hashed(key, character)
                at = after
                stop = after
                length = length + 1
            while role != BREAK and start >= 0:  # The word, and then any second one.
                if n_words == len(spans) or n_found == len(words):
                    return -1
                number = _word_number(key, start, stop, slots, spans, n_words)
                words[np.uint64(n_found)] = number
                n_words = max(n_words, number + 1)
                n_found += 1
                start = second
                stop = second_stop
                key = second_key
                second = -1
        indptr[row + 1] = n_found
    return n_words


@compiled
def count_rows(words: Array, indptr: Integers, counted: Array, last_row: Integers, counts: Integers) -> None:
    """For each word, count the rows that hold it. `last_row` starts at -1."""
    for row in range(len(indptr) - 1):
        if counted[row]:
            for at in range(indptr[row], indptr[row + 1]):
                counts[words[at]] += last_row[words[at]] != row
                last_row[words[at]] = row


@compiled
def weigh_words(
    words: Array,
    indptr: Integers,
    features: Array,
    rarity: Floats,
    times: Array,
    found: Array,
    data: Array,
    indices: Array,
    ends: Array,
) -> None:
    """Fill a CSR matrix with TF-IDF: (1 + log times) * rarity for each word with a feature, at a length of 1 a row.

    `times`, which starts and ends as zeros, and `found` are scratch space that is `LANES` longer than `rarity`.
    """
    start = np.uint64(0)
    for row in range(len(indptr) - 1):
        count = np.uint64(0)
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            if features[words[at]] >= 0:
                feature = np.uint64(features[words[at]])
                found[count] = feature
                count += np.uint64(times[feature] == 0)
                times[feature] += 1
        padded = (count + np.uint64(LANES - 1)) & ~np.uint64(LANES - 1)
        square = 0.0
        for j in range(count, padded):
            found[j] = len(rarity)
        for j in range(count):
            feature = np.uint64(found[j])
            place = np.int32(j)
            if count <= 8 * LANES:  # Counting the smaller ones needs no branch, so it beats a sort.
                place = np.int32(0)
                for other in range(padded):
                    place = np.int32(place + (found[other] < found[j]))
            value = rarity[feature] * (1.0 if times[feature] == 1 else 1 + np.log(np.float64(times[feature])))
            indices[start + np.uint64(place)] = feature
            data[start + np.uint64(place)] = value
            times[feature] = 0
            square += value * value
        factor = 1 / np.sqrt(square)
        for at in range(start, start + count):
            data[at] *= factor
        start += count
        ends[row + 1] = start
