"""A model's predictions beside a file's own cells, some rows at a time."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from operator import call
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import DataError
from rosenblatt.core.neuron import probabilities
from rosenblatt.core.outputs import TableKind
from rosenblatt.core.threads import streamed
from rosenblatt.core.wording import counted, listed, quoted
from rosenblatt.io.arrow import as_numpy, from_numpy, strings, without
from rosenblatt.io.blocks import Block, Source
from rosenblatt.io.cells import ColumnType, first_cell, two_ways
from rosenblatt.io.files import Files
from rosenblatt.io.header import name_key
from rosenblatt.io.layout import Layout, check_same_columns, locate
from rosenblatt.io.libsvm import indices_from, sparse_blocks
from rosenblatt.io.remembering import open_as_trained, sparse_shape
from rosenblatt.io.table import Origin
from rosenblatt.io.writing import csv_header, csv_rows

_MOST_EXAMPLES = 5
_SCORES_AT_ONCE = 2**18
_FEW_OUTPUTS = 16

Reasons = Callable[[Any, Any], list[str]]
"""From a model and some rows, a few words on each row."""


@dataclass
class PredictionNotes:
    """What the user must be told of some rows. The `gaps` go by column, as does `unseen`: a count, and examples."""

    rows: int = 0
    broken: int = 0
    first_broken: str = ""
    gaps: Counter[str] = field(default_factory=Counter)
    unseen: dict[str, tuple[int, list[str]]] = field(default_factory=dict)

    def add(self, later: "PredictionNotes") -> None:
        self.rows = self.rows + later.rows
        self.broken = self.broken + later.broken
        self.first_broken = self.first_broken or later.first_broken
        self.gaps += later.gaps
        for column, (total, examples) in later.unseen.items():
            earlier, known = self.unseen.get(column, (0, []))
            self.unseen[column] = earlier + total, [*dict.fromkeys(known + examples)][:_MOST_EXAMPLES]

    def notes(self) -> list[str]:
        notes = [
            f"{column} has {counted(total, 'value')} that the model has not seen, or seldom, such as "
            f"{listed(examples)}. Such values have no weight of their own."
            for column, (total, examples) in self.unseen.items()
        ]
        if self.gaps:
            notes.append(f"Filled empty cells as in training: {listed(f'{n:,} in {c}' for c, n in self.gaps.items())}.")
        if self.broken:
            rows = counted(self.broken, "row")
            notes.append(f"Left the prediction empty in {rows} of {self.rows:,}. The first is {self.first_broken}.")
        return notes


class Predictions(NamedTuple):
    """The output's header, and then its rows as bytes, which are made as they are asked for."""

    header: Any
    rows: Iterable[tuple[Any, PredictionNotes]]
    notes: list[str]
    kind: TableKind
    """How to know an earlier output of such a job."""


def predictions(
    model: Any, files: Files, separator: str, reasons: Reasons | None, n_jobs: int | None, client: Any = None
) -> Predictions:
    """A Dask `client` has its workers read the files and score the rows."""
    output = _Output(model, separator, reasons, Origin.of(model).labels)
    step = max(1, _SCORES_AT_ONCE // model.n_outputs)  # Many classes make a row's output far longer than the row.
    tasks: Iterable[Callable[[], tuple[Any, PredictionNotes]]]
    if shape := sparse_shape(model, files):
        names = ["label"]
        notes = list(files.notes)
        blocks = (block for stream in files.streams for block in sparse_blocks(stream))
        tasks = (partial(output.of_sparse, shape[0], some) for block in blocks for some in _cut(block, step))
    else:
        sources, types, notes = open_as_trained(model, files)
        names = sources[0].names
        notes = files.notes_with(sources) + notes
        readers = [
            _Reader(locate(source, list(types)), _order(sources[0], source), types, output) for source in sources
        ]
        if client and model.n_outputs <= _FEW_OUTPUTS:
            tasks = (partial(r.of_piece, piece) for r in readers for piece in r.layout.source.pieces(bookmarks=True))
        else:
            pieces = ((reader, piece) for reader in readers for piece in reader.layout.source.pieces())
            read = streamed(lambda both: (both[0], both[0].layout.source.read(both[1])), pieces, n_jobs)
            tasks = (partial(reader.of_block, some) for reader, block in read for some in _cut(block, step))
    added = output.names()
    taken = set(map(name_key, names))
    suffixes = ("" if number == 1 else f"_{number}" for number in count(1))
    if suffix := next(end for end in suffixes if not taken.intersection(name_key(name + end) for name in added)):
        notes.append(f"The input has a column of the same name as a new one, so the new ones end in {suffix}.")
    header = csv_header([*names, *(name + suffix for name in added)], separator)
    kind = TableKind(
        "an earlier output of predict for such a table", partial(_are_output_names, names, model.classifies)
    )
    return Predictions(header, streamed(call, tasks, n_jobs, client), notes, kind)


def _are_output_names(inputs: Sequence[str], classifies: bool, names: list[str]) -> bool:
    """Whether the names are the input's, and then those that a model of this task adds, and no others."""
    own = names[: len(inputs)]
    added = "\0".join(names[len(inputs) :])
    measures = r"(\0score(_\d+)?|(\0(score|probability)_[^\0]*){2,})" if classifies else ""
    same_inputs = [name.lstrip("'") for name in own] == [name.lstrip("'") for name in inputs]  # It guards a formula.
    return same_inputs and bool(re.fullmatch(rf"prediction(_\d+)?(\0reasons(_\d+)?)?{measures}", added))


def _cut(block: Block, step: int) -> Iterator[Block]:
    return (block.rows(slice(start, start + step)) for start in range(0, len(block.lines), step))


def _order(first: Source, source: Source) -> Sequence[int]:
    """The source's columns in the first file's order."""
    if source.names == first.names:
        return range(len(first.names))
    check_same_columns(first, source)
    places = locate(source, first.names).places
    if len(places) != len(source.names):
        raise DataError(f"{source.label} has unnamed columns that {first.label} lacks. Name or remove them.")
    return places


class _Output(NamedTuple):
    """The columns that are added. `labels` are the classes, if the training file spelt them its own way."""

    model: Any
    separator: str
    reasons: Reasons | None
    labels: Sequence[str]

    def classes(self) -> Sequence[str]:
        return self.labels if len(self.labels) == len(self.model.classes_) else list(map(str, self.model.classes_))

    def names(self) -> list[str]:
        model = self.model
        first = ["prediction", *["reasons"] * bool(self.reasons)]
        if not model.classifies or (model.n_outputs == 1 and not model.gives_probabilities):
            return first + ["score"] * model.classifies
        return first + [f"{'probability' if model.gives_probabilities else 'score'}_{name}" for name in self.classes()]

    def rows(self, own: list[Any], X: Any, broken: Array | None = None) -> Any:
        """The bytes of the file's `own` cells and the added ones."""
        model = self.model
        scores = self.model.scores(X)
        if model.classifies:
            added = [strings(self.classes()).take(from_numpy(model.choose(scores).astype(np.int32)))]
            measures = probabilities(scores) if model.gives_probabilities else scores
        else:
            added = [from_numpy(scores[:, 0])]
            measures = None
        added += [strings(self.reasons(model, X))] if self.reasons else []
        added = added if broken is None else [without(column, broken) for column in added]
        return csv_rows([*own, *added], self.separator, measures, broken)

    def of_sparse(self, first: int, block: Block) -> tuple[Any, PredictionNotes]:
        (given, y) = block.columns
        outcome = PredictionNotes(len(block.lines))
        X = indices_from(given, first, self.model.n_features_in_)
        if len(strangers := given.indices[(given.indices < first) | (given.indices >= first + X.shape[1])]):
            outcome.unseen["The file"] = len(strangers), [f"index {i}" for i in np.unique(strangers)[:_MOST_EXAMPLES]]
        return self.rows([from_numpy(y)], X), outcome


class _Reader(NamedTuple):
    layout: Layout
    order: Sequence[int]
    types: dict[str, ColumnType]
    output: _Output

    def of_piece(self, piece: Any) -> tuple[Any, PredictionNotes]:
        block = self.layout.source.read(piece)
        return self.of_block(block) if len(block.lines) else (b"", PredictionNotes())

    def of_block(self, block: Block) -> tuple[Any, PredictionNotes]:
        """Empty cells are filled in. A row with a broken cell gets no prediction, which would only be a guess."""
        encoding = self.output.model.encoding_
        outcome = PredictionNotes(len(block.lines))
        cells = {}
        broken = np.zeros(outcome.rows, bool)
        for (name, kind), place in zip(self.types.items(), self.layout.places, strict=True):
            cells[name], faulty, doubtful = kind.parse(block.columns[place], self.layout.source.notation)
            if cell := first_cell(block.columns[place], doubtful, block.place):
                raise DataError(two_ways(cell, name))
            if not encoding:  # A model that was fitted on an array has nothing to fill a cell with.
                faulty = as_numpy(cells[name].is_null())
            if faulty is not None and (cell := first_cell(block.columns[place], faulty, block.place)):
                if not broken[: faulty.argmax() + 1].any():
                    outcome.first_broken = f"{cell.place}, column {quoted(name)}, where {kind.fault(cell)}"
                broken |= faulty
            if kind.kind != "text":
                outcome.gaps[quoted(name)] = cells[name].null_count - (0 if faulty is None else int(faulty.sum()))
        X = pa.table(cells) if encoding else np.column_stack([as_numpy(column) for column in cells.values()])
        for name, (total, examples) in encoding.unseen(X).items() if encoding else ():
            outcome.unseen[f"The column {quoted(name)}"] = total, list(map(quoted, examples))
        outcome.broken = int(broken.sum())
        return self.output.rows([block.columns[place] for place in self.order], X, broken), outcome
