"""What every encoder can do. Callers use these methods, and never ask an encoder for its class."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, ClassVar, Literal, Self

import msgspec

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.core.threads import on_threads
from rosenblatt.io.cells import ColumnType
from rosenblatt.io.column import Column
from rosenblatt.io.frame import Frame
from rosenblatt.io.one_row import Record
from rosenblatt.io.unlike import Oddity
from rosenblatt.preprocessing.blocks import Block, Row
from rosenblatt.preprocessing.hashing import number_hash, number_hashes
from rosenblatt.preprocessing.primitives import Primitive
from rosenblatt.preprocessing.terms import Term
from rosenblatt.preprocessing.vocabulary import NO_TEXTS, Vocabulary

NewValues = list[tuple[str, str]]
"""Each category or word of a row that has no feature, after its column's name."""


class Encoder(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag=str.lower):
    """Turns a column into features. It starts blank, and `learned` gives the one that suits the training rows.

    Its fields are what the model file holds. A subclass writes the first six methods. The rest have defaults, which
    suit a column of numbers. The form of its `cells` and its `tally` is each subclass's own affair.
    """

    noun: ClassVar[str] = "numbers"
    """What a message calls such a column's cells."""
    choice: ClassVar[Literal["categorical", "text"] | None] = None
    """The list of `Choices` that asks for this encoder."""
    has_vocabulary: ClassVar[bool] = False
    """Whether it has a feature for each of some texts. Its tally is then `Counts`, and rare texts are kept private."""
    splits_cells: ClassVar[bool] = False
    """Whether one cell may hold several of those texts."""

    column: str
    type: ColumnType

    # What every encoder writes.

    def read(self, column: Column) -> Any:
        """The cells in the form that `tally` and `blocks` take. Nothing is learned from them here."""
        raise NotImplementedError

    def tally(self, cells: Any, weights: Floats | None) -> Any:
        """What it needs to know of the rows whose weight is not zero: at least `n_rows` and `n_empty`.

        A tally can `merge` with that of other rows.
        """
        raise NotImplementedError

    def learned(self, tally: Any, *, stream: bool = False) -> Self:
        """This encoder, with what the tally adds. Its features keep their order. In a stream, more rows will come."""
        raise NotImplementedError

    def blocks(self, cells: Any) -> list[Block]:
        """The features of these cells."""
        raise NotImplementedError

    def names(self) -> list[str]:
        """A name for each feature."""
        raise NotImplementedError

    def terms(self) -> list[Term]:
        """The groups into which its features fall, in their order."""
        raise NotImplementedError

    # Describing it.

    @property
    def name(self) -> str:
        """What tells it from the other encoders of a table. Only a column's own encoder has the column's name."""
        return self.column

    @property
    def width(self) -> int:
        """The number of features."""
        return sum(term.width for term in self.terms())

    @property
    def is_plain(self) -> bool:
        """Whether its only feature is the column as it stands."""
        return False

    @property
    def needs_text(self) -> bool:
        """Whether it was learned from text, so that a column of numbers is not what it expects."""
        return False

    def primitives(self) -> list[Primitive] | None:
        """Its features as operations that an export can translate, or None if they cannot be so described."""
        return None

    @classmethod
    def notes(cls, encoders: Sequence[Self]) -> list[str]:
        """Sentences that tell the user what a table's encoders of this class do. There is at least one encoder."""
        return []

    def unseen(self, frame: Frame) -> tuple[int, list[str]] | None:
        """How many cells hold a value that has no feature of its own, and a few such values. None if none does."""
        return None

    def n_extreme(self, frame: Frame) -> int:
        """How many cells lie so far outside the training values that they count as the end of their range."""
        return 0

    def odd_values(self, frame: Frame, rows: Integers | slice) -> dict[Oddity, int]:
        """How many of these rows hold a value that training would not lead one to expect, by the way it is odd."""
        return {}

    def check(self) -> None:
        """Raise ValueError if this encoder, which comes from a file, is not whole."""

    # Guarding against odd cells, as a model's defaults do.

    def with_markers(self, tally: Any) -> Self:
        """This blank encoder, knowing the values in its tally that stand for a missing one, such as -999."""
        return self

    def with_edges(self, tally: Any) -> Self:
        """This learned encoder, knowing which numbers are extreme."""
        return self

    # Reading a table.

    @classmethod
    def tallies(cls, encoders: Sequence[Self], frame: Frame, weights: Floats | None, n_jobs: int | None) -> list[Any]:
        """The `tally` of each of a table's encoders of this class, which may be quicker to make all together."""
        return on_threads(lambda encoder: encoder.tally(encoder.cells(frame), weights), encoders, n_jobs)

    def features(self, frame: Frame) -> list[Block]:
        """The `blocks` of a table's cells."""
        return self.blocks(self.cells(frame))

    def cells(self, frame: Frame) -> Any:
        """What `read` gives. The frame keeps it, so that each fold of a table only has to count and look up."""
        key = self._reading_key()
        cells = frame.readings.get(key)
        return frame.readings.setdefault(key, self.read(frame[self.column])) if cells is None else cells

    def _reading_key(self) -> Hashable:
        """The same for two encoders that read one column alike."""
        return type(self).__name__, self.column, self.type

    def hashes(self, frame: Frame, end: int) -> Array:
        """A 64-bit hash of each cell before the row `end`, by which a row's copies are found."""
        return number_hashes(self.cells(frame)[:end])

    def hash_one(self, value: object) -> int:
        """The same hash of one value."""
        return number_hash(value)

    @property
    def vocabulary(self) -> Vocabulary:
        """The texts that have a feature each."""
        return NO_TEXTS

    def places(self, texts: Vocabulary) -> Array:
        """Each text's place in the `vocabulary`, or -1."""
        return self.vocabulary.places(texts)

    # One row. These are short cuts: without them, its columns are encoded as a table of one row.

    def encode_one(self, record: Record, row: Row, start: int, new_values: NewValues) -> bool:
        """Write a record's features from `start` on, and list its values that have none; or write nothing and decline.

        It takes only a value that is not odd, and for which a stream would not change this encoder.
        """
        return False

    def features_of_one(self, record: Record) -> list[Block] | None:
        """The `features` of a record that `encode_one` declined, if they need no table."""
        return None

    # In a stream.

    def grown(self, tally: Any, *, is_first: bool) -> Self:
        """This encoder, with the features that a stream's batch calls for. The batch may be its first."""
        return self.learned(tally, stream=True) if is_first or tally.n_empty else self

    def widened(self, tally: Any) -> Self:
        """This encoder, with edges that reach as far as a batch has drifted."""
        return self

    @property
    def grows_at(self) -> int:
        """The place among its features at which `grown` adds the new ones."""
        return self.width

    def joined_late(self, tally: Any) -> Self:
        """This blank encoder, made ready for a column that the stream's earlier rows lacked."""
        return self

    def apart_from(self, columns: Collection[str]) -> Self:
        """This encoder, no longer reading any of these other columns, which have changed their kind."""
        return self

    def when_absent(self) -> list[float]:
        """The features of those earlier rows."""
        return [1.0 if term.kind == "gap" else 0.0 for term in self.terms() for _ in range(term.width)]

    def replacement(self, frame: Frame, waiting: Collection[str]) -> "Encoder | None":
        """The encoder that a batch shows the column to need instead, if any. `waiting` has its featureless values."""
        return None

    def may_be_replaced(self, record: Record, n_waiting: int) -> bool:
        """Whether a record that `encode_one` accepts may yet call for a `replacement`. Only a vocabulary is asked."""
        return False
