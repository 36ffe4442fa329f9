"""The values of a category or the words of a text: counting them, and looking them up."""

import unicodedata
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.arrays import Array, Integers
from rosenblatt.tables.arrow import as_numpy, from_numpy, strings

MOST_COUNTED = 2**21
"""Out of core, only so many of a column's commonest values are counted, which bounds the memory."""

_MOST_SORTED = 10_000


class Vocabulary:
    """Distinct texts in order. They stay in one Arrow array, since there may be millions."""

    def __init__(self, texts: Any = ()) -> None:
        self.texts = texts if isinstance(texts, pa.Array) else strings(list(texts))

    def __len__(self) -> int:
        return len(self.texts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self.texts.equals(other.texts)

    def __repr__(self) -> str:
        return f"Vocabulary({self.texts[:5].to_pylist()!r}{', ...' * (len(self) > 5)})"

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return Vocabulary, (self.texts,)

    def tolist(self) -> list[str]:
        return list(self.texts.to_pylist())

    @cached_property
    def index(self) -> dict[str, int]:
        return {text: place for place, text in enumerate(self.tolist())}

    @cached_property
    def blank(self) -> int:
        """The place of the empty text or, failing that, of another of the `BLANKS`; or -1."""
        found = BLANKS.places(self.texts)
        return int(np.where(found < 0, len(BLANKS), found).argmin()) if (found >= 0).any() else -1

    @cached_property
    def by_meaning(self) -> dict[object, int]:
        return {meaning(text): place for text, place in reversed(self.index.items())}

    def places(self, texts: Any) -> Array:
        """Each text's place, or -1."""
        if len(texts) >= len(self) // 2:
            return as_numpy(pc.index_in(texts, self.texts), -1).copy()
        # Arrow builds a hash table of the second array, so for a small batch it is the batch that goes there.
        batch = texts.dictionary_encode()
        places = np.full(len(batch.dictionary) + 1, -1, np.int32)
        places[as_numpy(pc.index_in(self.texts, batch.dictionary), -1)] = np.arange(len(self))
        return places[as_numpy(batch.indices)]

    def extended(self, texts: Any) -> "Vocabulary":
        return Vocabulary(pa.concat_arrays([self.texts, texts]) if len(self) else texts)

    def check(self) -> None:
        if len(self.texts.unique()) < len(self):
            raise ValueError("a column lists a value twice")


BLANKS = Vocabulary(["", "NA", "None", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>"])
"""pandas reads all of these as an empty cell, where our reader keeps them as text."""


def normalized(texts: Any) -> Any:
    """In Unicode's form NFKC. Arrow's own differs between its versions, and a model must find its words in all."""
    needed = pc.invert(pc.string_is_ascii(texts))
    forms = [unicodedata.normalize("NFKC", text) for text in texts.filter(needed).to_pylist()]
    return pc.replace_with_mask(texts, needed, strings(forms))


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
    """How many rows hold each of some distinct texts."""

    texts: Any
    counts: Integers
    n_rows: int
    n_empty: int

    @classmethod
    def summed(cls, texts: Any, counts: Array, n_rows: int, n_empty: int) -> "Counts":
        """From texts that may repeat."""
        encoded = texts.dictionary_encode()
        totals = np.bincount(as_numpy(encoded.indices), counts, len(encoded.dictionary)).astype(np.int64)
        return cls(encoded.dictionary, totals, n_rows, n_empty)

    def merge(self, other: "Counts") -> "Counts":
        texts, counts = pa.concat_arrays([self.texts, other.texts]), np.concatenate([self.counts, other.counts])
        both = Counts.summed(texts, counts, self.n_rows + other.n_rows, self.n_empty + other.n_empty)
        if len(both.counts) <= MOST_COUNTED:
            return both
        return both.take(np.argsort(-both.counts, kind="stable")[: MOST_COUNTED * 3 // 4])

    def take(self, places: Array) -> "Counts":
        return self._replace(texts=self.texts.take(from_numpy(places)), counts=self.counts[places])

    def worth_a_feature(self, known: Vocabulary) -> "Counts":
        """The new texts that two rows or more hold. One row's would teach nothing, and might name a person."""
        wanted = self.counts > 1
        if len(known):
            wanted &= known.places(self.texts) < 0
        new = self.take(np.flatnonzero(wanted))
        if len(new.counts) > _MOST_SORTED:  # Nobody reads so many, and sorting them would take a third of the time.
            return new
        new = new.take(as_numpy(pc.array_sort_indices(new.texts)))
        return new.take(as_numpy(pc.array_sort_indices(pc.utf8_lower(new.texts))))
