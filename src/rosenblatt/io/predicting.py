"""A model's predictions beside a file's own cells, some rows at a time."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count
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
from rosenblatt.io.durations import as_duration
from rosenblatt.io.files import Files
from rosenblatt.io.header import name_key
from rosenblatt.io.layout import Layout, check_same_columns, locate
from rosenblatt.io.libsvm import indices_from, sparse_blocks
from rosenblatt.io.remembering import open_as_trained, sparse_shape
from rosenblatt.io.table import Origin
from rosenblatt.io.unlike import Oddities
from rosenblatt.io.writing import csv_header, csv_rows

_MOST_EXAMPLES = 5
"""How many unseen values of a column a note quotes."""
_SCORES_AT_ONCE = 2**18
"""Rows are scored in runs of about this many scores. Many classes make a row's output far longer than the row."""
_FEW_OUTPUTS = 16
"""With no more outputs than this, a cluster's worker scores a whole piece of a file at once."""

Reasons = Callable[[Any, Any], list[str]]
"""From a model and some rows, a few words on each row."""


@dataclass
class PredictionNotes:
    """What the user must be told of some rows. The last four go by column. `unseen` has a count and examples."""

    rows: int = 0
    broken: int = 0
    first_broken: str = ""
    gaps: Counter[str] = field(default_factory=Counter)
    extremes: Counter[str] = field(default_factory=Counter)
    unseen: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    oddities: Oddities = field(default_factory=Oddities.none)

    def add(self, later: "PredictionNotes") -> None:
        """Take in the notes on rows further on."""
        self.rows += later.rows
        self.broken += later.broken
        self.first_broken = self.first_broken or later.first_broken
        self.gaps += later.gaps
        self.extremes += later.extremes
        self.oddities = self.oddities.merge(later.oddities)
        for column, (total, examples) in later.unseen.items():
            earlier, known = self.unseen.get(column, (0, []))
            self.unseen[column] = earlier + total, [*dict.fromkeys(known + examples)][:_MOST_EXAMPLES]

    def notes(self) -> list[str]:
        """The same in sentences."""
        notes = self.oddities.sentences()
        notes += [
            f"{column} has {counted(total, 'value')} that the model has not seen, or seldom, such as "
            f"{listed(examples)}. Such values have no weight of their own."
            for column, (total, examples) in self.unseen.items()
        ]
        if self.gaps:
            notes.append(f"Filled empty cells as in training: {listed(f'{n:,} in {c}' for c, n in self.gaps.items())}.")
        notes += extreme_cell_notes(self.extremes)
        if self.broken:
            rows = counted(self.broken, "row")
            notes.append(f"Left the prediction empty in {rows} of {self.rows:,}. The first is {self.first_broken}.")
        return notes


def extreme_cell_notes(counts: Mapping[str, int]) -> list[str]:
    """The note on rows to predict, from the number of extreme cells in each column."""
    cells = [f"{count:,} in {quoted(name)}" for name, count in counts.items() if count]
    if not cells:
        return []
    return [f"Cells far outside the training values count as the nearer end of those: {listed(cells)}."]


_Task = Callable[[], tuple[Any, PredictionNotes]]
"""Gives the bytes of some rows of the output, and the notes on them."""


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
    """A model's output for the rows of some files. A Dask `client` has its workers read and score them."""
    origin = Origin.of(model)
    output = _Output(model, separator, reasons, origin.labels, origin.duration)
    if shape := sparse_shape(model, files):
        names = ["label"]
        notes = list(files.notes)
        tasks = _sparse_tasks(files, output, first_index=shape[0])
    else:
        sources, types, model_notes = open_as_trained(model, files)
        names = sources[0].names
        notes = files.notes_with(sources) + model_notes
        scorers = [
            _FileScorer(locate(source, list(types)), _order(sources[0], source), types, output) for source in sources
        ]
        workers_read = client and model.n_outputs <= _FEW_OUTPUTS
        tasks = _tasks_by_piece(scorers) if workers_read else _tasks_by_block(scorers, output.rows_at_once, n_jobs)
    suffix = _free_suffix(names, output.names())
    if suffix:
        notes.append(f"The input has a column of the same name as a new one, so the new ones end in {suffix}.")
    header = csv_header([*names, *(name + suffix for name in output.names())], separator)
    kind = TableKind(
        "an earlier output of predict for such a table", partial(_are_output_names, names, model.classifies)
    )
    return Predictions(header, streamed(call, tasks, n_jobs, client), notes, kind)


def _sparse_tasks(files: Files, output: "_Output", first_index: int) -> Iterator[_Task]:
    for stream in files.streams:
        for block in sparse_blocks(stream):
            for run in _cut(block, output.rows_at_once):
                yield partial(output.of_sparse, first_index, run)


def _tasks_by_piece(scorers: Sequence["_FileScorer"]) -> Iterator[_Task]:
    """Tasks that read their own rows."""
    for scorer in scorers:
        for piece in scorer.layout.source.pieces(bookmarks=True):
            yield partial(scorer.of_piece, piece)


def _tasks_by_block(scorers: Sequence["_FileScorer"], n_rows: int, n_jobs: int | None) -> Iterator[_Task]:
    """Tasks of at most `n_rows` rows, which are read here."""

    def read(pair: tuple[_FileScorer, Any]) -> tuple[_FileScorer, Block]:
        scorer, piece = pair
        return scorer, scorer.layout.source.read(piece)

    pieces = ((scorer, piece) for scorer in scorers for piece in scorer.layout.source.pieces())
    for scorer, block in streamed(read, pieces, n_jobs):
        for run in _cut(block, n_rows):
            yield partial(scorer.of_block, run)


def _free_suffix(inputs: Sequence[str], added: Sequence[str]) -> str:
    """Nothing, or else the first of _2, _3 and so on that makes the added names differ from the input's."""
    taken = set(map(name_key, inputs))
    suffixes = chain([""], (f"_{number}" for number in count(2)))
    return next(suffix for suffix in suffixes if taken.isdisjoint(name_key(name + suffix) for name in added))


def _are_output_names(inputs: Sequence[str], classifies: bool, names: list[str]) -> bool:
    """Whether the names are the input's, and then those that a model of this task adds, and no others."""
    first = names[: len(inputs)]
    added = "\0".join(names[len(inputs) :])
    measures = r"(\0score(_\d+)?|(\0(score|probability)_[^\0]*){2,})" if classifies else ""
    # A name that a spreadsheet would take for a formula was written with a quote before it.
    same_inputs = [name.lstrip("'") for name in first] == [name.lstrip("'") for name in inputs]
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
    duration: str | None
    """The form in which to write predictions that are durations."""

    @property
    def rows_at_once(self) -> int:
        return max(1, _SCORES_AT_ONCE // int(self.model.n_outputs))

    def classes(self) -> Sequence[str]:
        return self.labels if len(self.labels) == len(self.model.classes_) else list(map(str, self.model.classes_))

    def names(self) -> list[str]:
        model = self.model
        names = ["prediction", "reasons"] if self.reasons else ["prediction"]
        if not model.classifies:
            return names
        if model.n_outputs == 1 and not model.gives_probabilities:
            return [*names, "score"]
        measure = "probability" if model.gives_probabilities else "score"
        return names + [f"{measure}_{name}" for name in self.classes()]

    def rows(self, cells: list[Any], X: Any, broken: Array | None = None) -> Any:
        """The bytes of the file's own `cells` and the added ones, which are empty in a `broken` row."""
        model = self.model
        scores = self.model.scores(X)
        if model.classifies:
            added = [strings(self.classes()).take(from_numpy(model.choose(scores).astype(np.int32)))]
            measures = probabilities(scores) if model.gives_probabilities else scores
        else:
            added = [self._quantities(model.inverse_link.in_numpy(scores))]
            measures = None
        if self.reasons:
            added.append(strings(self.reasons(model, X)))
        if broken is not None:
            added = [without(column, broken) for column in added]
        return csv_rows([*cells, *added], self.separator, measures, broken)

    def _quantities(self, values: Array) -> Any:
        if self.duration:
            return strings([as_duration(seconds, self.duration) for seconds in values.tolist()])
        return from_numpy(values)

    def of_sparse(self, first_index: int, block: Block) -> tuple[Any, PredictionNotes]:
        """The output for some rows of a LIBSVM file."""
        matrix, y = block.columns
        notes = PredictionNotes(len(block.lines))
        X = indices_from(matrix, first_index, self.model.n_features_in_)
        unseen = matrix.indices[(matrix.indices < first_index) | (matrix.indices >= first_index + X.shape[1])]
        if len(unseen):
            notes.unseen["The file"] = len(unseen), [f"index {i}" for i in np.unique(unseen)[:_MOST_EXAMPLES]]
        return self.rows([from_numpy(y)], X), notes


class _FileScorer(NamedTuple):
    """Scores one file's rows. `layout` finds the model's columns, and `order` all the columns to write."""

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
        notes = PredictionNotes(len(block.lines))
        cells, broken = self._typed_cells(block, notes)
        notes.broken = int(broken.sum())
        if encoding:
            X = pa.table(cells)
            notes.oddities = self.output.model.oddities(X)
            notes.extremes = encoding.extremes(X)
            for name, (total, examples) in encoding.unseen(X).items():
                notes.unseen[f"The column {quoted(name)}"] = total, list(map(quoted, examples))
        else:
            X = np.column_stack([as_numpy(column) for column in cells.values()])
        return self.output.rows([block.columns[place] for place in self.order], X, broken), notes

    def _typed_cells(self, block: Block, notes: PredictionNotes) -> tuple[dict[str, Any], Array]:
        """The model's columns, and which rows have a broken cell. The empty cells are counted in the `notes`."""
        cells = {}
        broken = np.zeros(len(block.lines), bool)
        for (name, column_type), place in zip(self.types.items(), self.layout.places, strict=True):
            written = block.columns[place]
            cells[name], faulty, doubtful = column_type.parse(written, self.layout.source.notation)
            if cell := first_cell(written, doubtful, block.place):
                raise DataError(two_ways(cell, name))
            column_type.check_unit(written, faulty, name, block.place)
            if not self.output.model.encoding_:  # A model that was fitted on an array has nothing to fill a cell with.
                faulty = as_numpy(cells[name].is_null())
            n_faulty = 0
            cell = first_cell(written, faulty, block.place)
            if faulty is not None and cell:
                if not broken[: faulty.argmax() + 1].any():
                    notes.first_broken = f"{cell.place}, column {quoted(name)}, where {column_type.fault(cell)}"
                broken |= faulty
                n_faulty = int(faulty.sum())
            if column_type.kind != "text":
                notes.gaps[quoted(name)] = cells[name].null_count - n_faulty
        return cells, broken
