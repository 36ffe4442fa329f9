"""What is done with one piece of a training table: first a survey, and then its features."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats, Integers
from rosenblatt.tables.labels import MOST_CLASSES
from rosenblatt.tables.layout import Layout
from rosenblatt.tables.options import Reading
from rosenblatt.tables.recipe import Recipe, may_identify
from rosenblatt.tables.survey import MOST_CATEGORIES, Facts, Surveyor
from rosenblatt.tables.words import EMPTY, NUMBER, UNCLEAR, Words, read_numbers, read_words

Cells = Floats | Words


class Piece(NamedTuple):
    """Piece `number` of all the files. `part` is the source's own token for it."""

    layout: Layout
    part: Any
    number: int


class Surveyed(NamedTuple):
    """`facts` and `cells` have an entry a column, with the target last. The piece is a bookmark."""

    piece: Piece
    n_rows: int
    facts: list[Facts]
    cells: list[Cells]
    lines: Integers
    where: str


class Survey(NamedTuple):
    """Notes what the named columns of a piece hold."""

    names: Sequence[str]
    reading: Reading
    regression: bool
    keep_cells: bool
    keep_lines: bool

    def of(self, piece: Piece) -> Surveyed:
        source, places = piece.layout
        block = source.read(piece.part, places)
        surveyor, facts, cells = Surveyor(block, piece.number), [], []
        for index, (name, place) in enumerate(zip(self.names, places, strict=True)):
            column, found = block.columns[place], Facts()
            is_label = index + 1 == len(places) and not self.regression
            content: Cells = np.empty(0)
            if not is_label:
                numbers = read_numbers(column, source.decimal, self.reading)
                found, content = surveyor.numbers(column, numbers, may_identify(name)), numbers.values
            if is_label or not (found.counts[NUMBER] or found.counts[UNCLEAR]):
                words = read_words(column, self.reading.missing)
                found.texts = surveyor.texts(words, MOST_CLASSES if is_label else MOST_CATEGORIES)
                if found.texts is None:
                    content = np.empty(0)
                elif is_label or set(found.texts) != {""}:
                    content = words
                if is_label and found.texts and "" in found.texts:
                    found.first[EMPTY] = found.texts[""]
                    found.counts[EMPTY] = int(np.count_nonzero(words.recoded({"": 1}, 0)))
            facts.append(found)
            cells.append(content)
        bookmark = piece._replace(part=source.bookmark(piece.part))
        lines = block.lines if self.keep_lines else np.empty(0, np.int64)
        return Surveyed(bookmark, len(block.lines), facts, cells * self.keep_cells, lines, block.where)


class Builder(NamedTuple):
    """Makes features from the surveyed columns that are `used`. No `classes` means a regression."""

    recipe: Recipe
    used: list[int]
    classes: list[str] | None
    reading: Reading

    def fill(self, cells: Sequence[Cells], X: Floats, y: Array) -> None:
        """From the used columns' cells and then the target's. An empty target leaves NaN, or -1 for a label."""
        self.recipe.fill(cells[:-1], X)
        target = cells[-1]
        places = {label: code for code, label in enumerate(self.classes or ())}
        y[:] = target.recoded(places, -1) if isinstance(target, Words) else target

    def empty(self, n_rows: int) -> tuple[Floats, Array]:
        """Room for `fill`."""
        return np.empty((n_rows, len(self.recipe.names()))), np.empty(n_rows, np.int16 if self.classes else float)

    def complete(self, X: Floats, y: Array) -> Array:
        """Which rows have no empty cell."""
        return np.asarray(~np.isnan(X).any(axis=1) & (y >= 0 if self.classes else ~np.isnan(y)))

    def read_again(self, pieces: Iterable[Piece]) -> Iterator[list[Cells]]:
        """Each piece's cells for `fill`, straight from its file."""
        as_words = [*(feature.is_text for feature in self.recipe.features), bool(self.classes)]
        for (source, places), own in groupby(pieces, lambda piece: piece.layout):
            places = [*(places[index] for index in self.used), places[-1]]
            for columns, _, _ in source.reread([piece.part for piece in own], places):
                yield [
                    read_words(columns[place], self.reading.missing)
                    if words
                    else read_numbers(columns[place], source.decimal, self.reading).values
                    for place, words in zip(places, as_words, strict=True)
                ]
