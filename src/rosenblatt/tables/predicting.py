"""A model's predictions beside a file's own cells, a piece at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.arrays import Array
from rosenblatt.errors import DataError
from rosenblatt.neuron import choose_class, probabilities
from rosenblatt.tables.blocks import Block, Source
from rosenblatt.tables.files import Files
from rosenblatt.tables.header import name_key
from rosenblatt.tables.layout import Layout, check_same_columns, locate
from rosenblatt.tables.libsvm import SparseBlock, sparse_blocks
from rosenblatt.tables.options import Reading
from rosenblatt.tables.recipe import UNSEEN, Feature, Recipe, why_unclear
from rosenblatt.tables.sparse import indices_from
from rosenblatt.tables.words import UNCLEAR, Words, read_numbers, read_words
from rosenblatt.tables.writing import csv_header, csv_rows
from rosenblatt.wording import counted, listed, quoted

_MOST_EXAMPLES = 5


@dataclass
class Outcome:
    """What the user must be told of some rows."""

    rows: int = 0
    empty: int = 0
    first_empty: str = ""
    unseen: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)

    def add(self, later: "Outcome") -> None:
        self.rows, self.empty = self.rows + later.rows, self.empty + later.empty
        self.first_empty = self.first_empty or later.first_empty
        self.unseen += later.unseen
        for column, values in later.examples.items():
            self.examples[column] = [*dict.fromkeys(self.examples.get(column, []) + values)][:_MOST_EXAMPLES]

    def notes(self) -> list[str]:
        notes = [
            f"{column} has {counted(total, 'value')} that the model has not seen, such as "
            f"{listed(self.examples[column])}. They add nothing to the score."
            for column, total in self.unseen.items()
        ]
        if self.empty:
            rows = counted(self.empty, "row")
            notes.append(f"Left the prediction empty in {rows} of {self.rows:,}. The first is {self.first_empty}.")
        return notes


Task = Callable[[], tuple[Any, Outcome]]
"""Gives some rows of the output, as bytes. It pickles."""


class Plan(NamedTuple):
    """The output's header, and the tasks that give the rest of it in order."""

    header: Any
    tasks: Iterable[Task]
    notes: list[str]


def plan_predictions(model: Any, files: Files, separator: str, *, bookmarks: bool = False) -> Plan:
    """With `bookmarks`, each task reads its own rows, so that it can run elsewhere."""
    recipe, notes = Recipe.of(model), list(files.notes)
    if files.sparse != (recipe.first_index is not None) and (recipe.features or not files.sparse):
        kind = "a table with named columns" if recipe.features else "a LIBSVM file"
        raise DataError(f"The model was trained on {kind}, and {files.label} is not one.")
    tasks: Iterable[Task]
    if files.sparse:
        names, first = ["label"], 1 if recipe.first_index is None else recipe.first_index
        blocks = (block for stream in files.streams for block in sparse_blocks(stream))
        tasks = (partial(_predict_sparse, model, first, separator, block) for block in blocks)
    else:
        sources = files.sources([feature.column for feature in recipe.features])
        notes = files.notes_with(sources)
        if not recipe.features:
            recipe = _by_position(model.n_features_in_, sources[0], notes)
        layouts = [locate(source, [feature.column for feature in recipe.features]) for source in sources]
        names = sources[0].names
        orders = [_order(sources[0], source) for source in sources]
        predictors = (
            _Predictor(model, recipe, files.reading, separator, *both) for both in zip(layouts, orders, strict=True)
        )
        tasks = (task for predictor in predictors for task in predictor.tasks(bookmarks))
    added = _added_names(model)
    taken, suffix = set(map(name_key, names)), ""
    for number in count(2):
        if not taken.intersection(name_key(name + suffix) for name in added):
            break
        suffix = f"_{number}"
    if suffix:
        notes.append(f"The input has a column of the same name as a new one, so the new ones end in {suffix}.")
    return Plan(csv_header([*names, *(name + suffix for name in added)], separator), tasks, notes)


def _by_position(width: int, source: Source, notes: list[str]) -> Recipe:
    names = [name for name in source.names if name]
    if len(names) != width:
        raise DataError(
            f"The model has no column names, so {source.label} must have its {counted(width, 'feature')} and "
            f"nothing else. It has {counted(len(names), 'column')}."
        )
    notes.append("The model has no column names, so the columns were taken in order.")
    return Recipe(features=tuple(map(Feature, names)))


def _order(first: Source, source: Source) -> Sequence[int]:
    """The source's columns in the first file's order."""
    if source.names == first.names:
        return range(len(first.names))
    check_same_columns(first, source)
    places = locate(source, first.names).places
    if len(places) != len(source.names):
        raise DataError(f"{source.label} has unnamed columns that {first.label} lacks. Name or remove them.")
    return places


class _Predictor(NamedTuple):
    model: Any
    recipe: Recipe
    reading: Reading
    separator: str
    layout: Layout
    order: Sequence[int]

    def tasks(self, bookmarks: bool) -> Iterator[Task]:
        return (partial(self.predict, piece) for piece in self.layout.source.pieces(bookmarks=bookmarks))

    def predict(self, piece: Any) -> tuple[Any, Outcome]:
        block = self.layout.source.read(piece)
        outcome = Outcome(len(block.lines))
        if not outcome.rows:
            return b"", outcome
        features = list(zip(self.recipe.features, self.layout.places, strict=True))
        X = np.empty((outcome.rows, self.model.n_features_in_), order="F")
        self.recipe.fill([self._cells(block, *feature, outcome) for feature in features], X)
        gaps = np.isnan(X)
        empty = np.asarray(gaps.any(axis=1))
        if empty.any():
            row = int(empty.argmax())
            owners = [(feature, place) for feature, place in features for _ in feature.names()]
            feature, place = owners[gaps[row].argmax()]
            cell = str(block.columns[place][row].as_py() or "").strip()
            outcome.empty = int(np.count_nonzero(empty))
            outcome.first_empty = (
                f"{block.place(row)}, where the column {quoted(feature.column)} "
                f"{f'holds {quoted(cell)}' if cell else 'is empty'}"
            )
            X[empty] = 0
        columns = [*(block.columns[place] for place in self.order), *_added_columns(self.model, X, empty)]
        return csv_rows(columns, self.separator), outcome

    def _cells(self, block: Block, feature: Feature, place: int, outcome: Outcome) -> Array | Words:
        column, mark = block.columns[place], self.layout.source.decimal
        if not feature.is_text:
            values, kinds = read_numbers(column, mark, self.reading)
            if kinds is not None and (kinds == UNCLEAR).any():
                row = int((kinds == UNCLEAR).argmax())
                reason = why_unclear(column[row].as_py().strip(), mark)
                raise DataError(f"{block.place(row)}, column {quoted(feature.column)}: {reason}")
            return values
        words = read_words(column, self.reading.missing)
        if feature.categories and len(unseen := words.codes[feature.codes(words) == UNSEEN]):
            name = f"The column {quoted(feature.column)}"
            outcome.unseen[name] = len(unseen)
            outcome.examples[name] = [quoted(words.texts[c].as_py()) for c in np.unique(unseen)[:_MOST_EXAMPLES]]
        return words


def _predict_sparse(model: Any, first: int, separator: str, block: SparseBlock) -> tuple[Any, Outcome]:
    X, outcome = indices_from(block.X, first, model.n_features_in_), Outcome(len(block.y))
    if X.nnz < block.X.nnz:
        strangers = block.X.indices[(block.X.indices < first) | (block.X.indices >= first + X.shape[1])]
        outcome.unseen["The file"] = len(strangers)
        outcome.examples["The file"] = [f"index {index}" for index in np.unique(strangers)[:_MOST_EXAMPLES]]
    return csv_rows([pa.array(block.y), *_added_columns(model, X, None)], separator), outcome


def _added_names(model: Any) -> list[str]:
    if model.kind == "linear":
        return ["prediction"]
    if model.kind == "perceptron" and len(model.classes_) == 2:
        return ["prediction", "score"]
    measure = "probability" if model.kind == "logistic" else "score"
    return ["prediction", *(f"{measure}_{label}" for label in model.classes_)]


def _added_columns(model: Any, X: Any, empty: Array | None) -> list[Any]:
    if model.kind == "linear":
        return [pa.array(model.predict(X), mask=empty)]
    scores = model.decision_function(X).reshape(X.shape[0], -1)
    labels = pa.array([str(label) for label in model.classes_])
    chosen = labels.take(pa.array(choose_class(scores, model.tie_rule()), mask=empty))
    measures = probabilities(scores) if model.kind == "logistic" else scores
    return [chosen, *(pa.array(column, mask=empty) for column in measures.T)]
