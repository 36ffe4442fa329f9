"""The values of a category or the words of a text: counting them, and looking them up."""

import unicodedata
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.core.arrays import Array, Integers, read_only
from rosenblatt.io.arrow import as_numpy, bytes_of, distinct, from_numpy, matching, strings
from rosenblatt.kernels.tallies import NOBODY, find_holders

MOST_COUNTED = 2**21
"""Out of core, only so many of a column's commonest values are counted, which bounds the memory."""

_MOST_SORTED = 10_000
"""Nobody reads a longer vocabulary, and sorting it would take a third of the time."""
SHORT = 100
"""So few texts are quicker to work on in a list. A call to Arrow costs as much as a hundred look-ups."""
_NO_PLACES = read_only(np.empty(0, np.intp))


class Vocabulary:
    """Distinct texts in order. Unless they are few, they stay in one Arrow array, since there may be millions."""

    def __init__(self, texts: Any = ()) -> None:
        self._size = len(texts)
        self._listed: list[str] | None = None
        if isinstance(texts, pa.Array):
            self.texts = texts
        elif self._size > SHORT:
            self.texts = strings(texts)
        else:
            self._listed = list(texts)
        self._whole: Callable[[], Vocabulary | None] = lambda: None
        self._in_whole = _NO_PLACES
        self._order = _NO_PLACES
        self._last_part: Vocabulary | None = None
        self._stems: dict[int, Array] = {}

    @cached_property
    def texts(self) -> Any:
        """As an Arrow array."""
        return strings(self.tolist())

    def __len__(self) -> int:
        return self._size

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocabulary) or len(self) != len(other):
            return False
        return self.tolist() == other.tolist() if len(self) <= SHORT else bool(self.texts.equals(other.texts))

    def __repr__(self) -> str:
        more = ", ..." if len(self) > 5 else ""
        return f"Vocabulary({self.texts[:5].to_pylist()!r}{more})"

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return Vocabulary, (self.texts,)

    def tolist(self) -> list[str]:
        if self._listed is None and len(self) <= SHORT:
            self._listed = self.texts.to_pylist()
        return list(self.texts.to_pylist() if self._listed is None else self._listed)

    @cached_property
    def index(self) -> dict[str, int]:
        return {text: place for place, text in enumerate(self.tolist())}

    @cached_property
    def blanks(self) -> Array:
        """Each text's place among the `BLANKS`, or -1."""
        whole = self._whole()
        return BLANKS.places(self) if whole is None else whole.blanks[self._in_whole]

    @cached_property
    def blank(self) -> int:
        """The place of the empty text or, failing that, of another of the `BLANKS`; or -1."""
        places = (self.blanks >= 0).nonzero()[0]
        return int(places[self.blanks[places].argmin()]) if len(places) else -1

    @cached_property
    def n_blanks(self) -> int:
        """How many of the texts are `BLANKS`."""
        return int(np.count_nonzero(self.blanks >= 0))

    @cached_property
    def bins(self) -> Array:
        """The places of the texts that are intervals as pandas writes them, such as (0, 2]."""
        content = "".join(self.tolist()).encode() if len(self) <= SHORT else bytes_of(self.texts)[0].tobytes()
        if b", " not in content:  # Arrow compiles a pattern anew for each call.
            return _NO_PLACES
        return np.flatnonzero(matching(self.texts, r"^[(\[]\S+, \S+[)\]]$"))

    @cached_property
    def by_meaning(self) -> dict[object, int]:
        """The place of the first text that has each `meaning`."""
        return {meaning(text): place for text, place in reversed(self.index.items())}

    def has_when_folded(self, text: str) -> bool:
        """Whether one of the texts differs from this in capitals and spaces at most."""
        return _folded(text) in self._all_folded

    @cached_property
    def _all_folded(self) -> set[str]:
        return set(map(_folded, self.index))

    def take(self, places: Array) -> "Vocabulary":
        """Some of the texts. While this vocabulary lasts, they know their places in it."""
        part = self._last_part  # Most folds of a table take the same.
        if part is not None and len(part) == len(places) and not np.count_nonzero(part._in_whole != places):
            return part
        part = Vocabulary(self._texts_at(places))
        part._whole = weakref.ref(self)
        part._in_whole = places
        self._last_part = part
        return part

    def _texts_at(self, places: Array) -> Any:
        if max(len(self), len(places)) > SHORT:
            return self.texts.take(from_numpy(places))
        return list(map(self.tolist().__getitem__, places.tolist()))

    def is_taken_from(self, other: "Vocabulary") -> bool:
        return self._whole() is other

    def places(self, other: "Vocabulary") -> Array:
        """The place here of each of the other's texts, or -1."""
        if self.is_taken_from(other):
            there = self._in_whole
        elif max(len(self), len(other)) <= SHORT:
            return np.array([self.index.get(text, -1) for text in other.tolist()], np.int32)
        elif len(other) >= len(self) // 2:
            return as_numpy(pc.index_in(other.texts, self.texts), -1).copy()
        else:  # Arrow builds a hash table of the second array, so that should be the shorter.
            there = as_numpy(pc.index_in(self.texts, other.texts), -1)
        places = np.full(len(other) + 1, -1, np.int32)
        places[there] = np.arange(len(self))
        return places[:-1]

    def in_order(self, wanted: Array) -> Array:
        """The places of the `wanted` texts, in alphabetical order. The last order serves again if it has them all."""
        order = self._order[wanted[self._order]]
        places = wanted.nonzero()[0]
        if len(order) == len(places):
            return order
        if len(places) > _MOST_SORTED:
            return places
        texts = Vocabulary(self._texts_at(places)).tolist()
        ranked = sorted(range(len(texts)), key=texts.__getitem__)
        ranked.sort(key=[text.lower() for text in texts].__getitem__)  # Capitals only break ties.
        order = places[ranked]
        self._order = order
        return order

    def stems(self, length: int, mark: str) -> Array:
        """For each word of over `length` letters, the place of its first so many and the `mark`. Otherwise -1."""
        if length not in self._stems:
            stems = pc.utf8_replace_slice(self.texts, length, 2**31, mark)
            is_long = (as_numpy(pc.utf8_length(self.texts)) > length) & ~as_numpy(pc.ends_with(self.texts, mark))
            self._stems[length] = np.where(is_long, as_numpy(pc.index_in(stems, self.texts), -1), -1)
        return self._stems[length]

    def extended(self, more: "Vocabulary") -> "Vocabulary":
        return Vocabulary(pa.concat_arrays([self.texts, more.texts])) if len(self) else more

    def check(self) -> None:
        if len(self.texts.unique()) < len(self):
            raise ValueError("a column lists a value twice")


NO_TEXTS = Vocabulary()
BLANKS = Vocabulary(["", "NA", "None", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>"])
"""pandas reads all of these as an empty cell, where our reader keeps them as text."""


def normalized(texts: Any) -> Any:
    """In Unicode's form NFKC. Arrow's own differs between its versions, and a model must find its words in all."""
    needed = pc.invert(pc.string_is_ascii(texts))
    forms = [unicodedata.normalize("NFKC", text) for text in texts.filter(needed).to_pylist()]
    return pc.replace_with_mask(texts, needed, strings(forms))


def _folded(text: str) -> str:
    return "".join(text.casefold().split())


def meaning(text: str) -> object:
    """What is left of a cell that a reader has taken for a number or a truth value.

    >>> meaning("007") == meaning("7.0"), meaning("TRUE") == meaning("True")
    (True, True)
    """
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text.casefold()


class Counts(NamedTuple):
    """How many rows hold each of some texts. `holders` has each text's holder, for each kind of holder."""

    vocabulary: Vocabulary
    counts: Integers
    n_rows: int
    n_empty: int
    holders: Mapping[str, Integers] = {}

    def merge(self, other: "Counts") -> "Counts":
        texts, places = distinct(self.vocabulary.extended(other.vocabulary).texts)
        counts = np.bincount(places, np.concatenate([self.counts, other.counts]), len(texts)).astype(np.int64)
        holders = {}
        for kind, held in self.holders.items():
            both = np.concatenate([held, other.holders[kind]])
            holders[kind] = np.full(len(texts), NOBODY)
            find_holders(places, np.arange(len(both) + 1), both != NOBODY, both, len(texts), holders[kind])
        if len(counts) > MOST_COUNTED:
            commonest = np.argsort(-counts, kind="stable")[: MOST_COUNTED * 3 // 4]
            texts = texts.take(from_numpy(commonest))
            counts = counts[commonest]
            holders = {kind: held[commonest] for kind, held in holders.items()}
        return Counts(Vocabulary(texts), counts, self.n_rows + other.n_rows, self.n_empty + other.n_empty, holders)

    def worth_a_feature(self, known: Vocabulary) -> Array:
        """The places of the new texts that two rows or more hold. One row's teaches nothing, and may be a name."""
        wanted = self.counts > 1
        if len(known):
            wanted &= known.places(self.vocabulary) < 0
        return self.vocabulary.in_order(wanted)
