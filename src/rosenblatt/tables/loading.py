"""Files to a training table: survey every piece, choose the features, and build them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, count, groupby

import numpy as np

from rosenblatt.errors import DataError
from rosenblatt.system.progress import progress_bar
from rosenblatt.system.threads import on_threads, streamed
from rosenblatt.tables.files import Files
from rosenblatt.tables.header import name_key
from rosenblatt.tables.labels import MOST_CLASSES, check_two_classes, check_weight_count, choose_classes
from rosenblatt.tables.layout import Layout, training_layouts
from rosenblatt.tables.memory import IN_MEMORY, Budget
from rosenblatt.tables.options import Columns
from rosenblatt.tables.pieces import Builder, Piece, Survey, Surveyed
from rosenblatt.tables.recipe import Feature, Recipe, check_numbers, choose_feature
from rosenblatt.tables.sparse import load_sparse
from rosenblatt.tables.survey import MOST_CATEGORIES, Facts
from rosenblatt.tables.table import Table
from rosenblatt.tables.words import EMPTY
from rosenblatt.wording import counted, listed, quoted


def load_table(
    files: Files,
    columns: Columns,
    *,
    regression: bool,
    budget: Budget = IN_MEMORY,
    n_jobs: int | None = None,
    show_progress: bool = False,
) -> Table:
    """Read the files for training. Rows that exceed the `budget` stay there, behind Dask arrays."""
    if files.sparse:
        return load_sparse(files, columns, regression=regression)
    wanted = [*filter(None, [columns.target]), *columns.features, *columns.ignore]
    sources = files.sources(wanted)
    lazy = budget.exceeded_by(8 * sum(source.cell_count() for source in sources))
    if lazy and not budget.client and files.unpack():
        sources = files.sources(wanted)
    names, layouts = training_layouts(sources, columns)
    # Reading Parquet twice costs less than holding its cells beside the features.
    survey = Survey(names, files.reading, regression, not lazy and set(files.formats) != {"parquet"}, not lazy)
    surveys = streamed(survey.of, _pieces(layouts, bookmarks=bool(budget.client)), n_jobs, budget.client)
    facts, pieces = _merge(surveys, len(names), show_progress)
    n_rows = sum(piece.n_rows for piece in pieces)
    if not n_rows:
        raise DataError(f"{files.label} has a header, but no rows.")
    notes = files.notes_with(sources)
    features = _choose_features(names, facts, layouts[0], bool(columns.features), notes)
    builder = Builder(Recipe(names[-1], tuple(features.values())), list(features), None, files.reading)
    target = f"{files.label}, column {quoted(names[-1])},"
    if regression:
        check_numbers(names[-1], facts[-1], sources[0].decimal, "choose a classifier with --model")
    gaps = _check_gaps({names[place]: facts[place] for place in [*features, -1]}, columns, n_rows)
    width = len(builder.recipe.names())
    if not regression:
        builder = builder._replace(classes=choose_classes(target, facts[-1].texts, n_rows))
        check_weight_count(width, len(builder.classes or ()))
    if lazy or budget.exceeded_by(8 * n_rows * width):
        from rosenblatt.tables.lazy import lazy_arrays

        cache = None if budget.client or all(source.quick_to_reread for source in sources) else files.scratch
        X, y = lazy_arrays(builder, pieces, gaps=gaps, cache=cache)
        table = Table(X, y, builder.classes, builder.recipe, files.label, notes)
    else:
        table = _gather(builder, pieces, files.label, notes, n_jobs)
        table = _without_gaps(table, builder, target) if gaps else table
    if gaps:
        if not len(table.y):
            raise DataError(f"Every row of {files.label} has an empty cell, so none is left to train on.")
        notes.append(f"Left out {counted(n_rows - len(table.y), 'row')} with empty cells.")
    return table


def _pieces(layouts: Sequence[Layout], *, bookmarks: bool) -> Iterator[Piece]:
    numbers = count()
    for layout in layouts:
        for part in layout.source.pieces(bookmarks=bookmarks):
            yield Piece(layout, part, next(numbers))


def _merge(surveys: Iterable[Surveyed], width: int, show: bool) -> tuple[list[Facts], list[Surveyed]]:
    facts, pieces = [Facts() for _ in range(width)], []
    with progress_bar("Reading rows", None, show=show) as advance:
        for piece in surveys:
            for place, (known, found) in enumerate(zip(facts, piece.facts, strict=True)):
                known.add(found, MOST_CLASSES if place + 1 == width else MOST_CATEGORIES)
            if piece.n_rows:
                pieces.append(piece._replace(facts=[]))
            advance(piece.n_rows)
    return facts, pieces


def _choose_features(
    names: Sequence[str], facts: Sequence[Facts], layout: Layout, asked_for: bool, notes: list[str]
) -> dict[int, Feature]:
    features, left_out = {}, dict[str, list[str]]()
    for index, (name, found) in enumerate(zip(names[:-1], facts, strict=False)):
        if not name:
            if set(found.counts) != {EMPTY}:
                reason = "unnamed" if layout.places[index] else "unnamed, as a saved row index is"
                left_out.setdefault(reason, []).append(f"column {layout.places[index] + 1}")
        elif isinstance(choice := choose_feature(name, found, layout.source.decimal, asked_for=asked_for), str):
            left_out.setdefault(choice, []).append(quoted(name))
        else:
            features[index] = choice
    omissions = [f"Left out {listed(columns, 30)}: {reason}." for reason, columns in left_out.items()]
    if not features:
        raise DataError(" ".join([f"{layout.source.label} has no column to learn from.", *omissions]))
    notes += omissions
    for feature in features.values():
        if values := feature.categories:
            notes.append(f"One-hot encoded {quoted(feature.column)}: {listed(map(quoted, values), 6)}.")
            if len(set(map(name_key, values))) < len(values):
                notes[-1] += " Some differ only in letter case or spacing, and were kept apart."
    return features


def _check_gaps(facts: dict[str, Facts], columns: Columns, n_rows: int) -> bool:
    """Whether rows with empty cells must be left out. Raises if that was not asked for."""
    gaps = {name: found for name, found in facts.items() if found.counts[EMPTY]}
    if gaps and not columns.drop_missing:
        name = min(gaps, key=lambda name: gaps[name].first[EMPTY].order)
        total = sum(found.counts[EMPTY] for found in gaps.values())
        raise DataError(
            f"The table has {counted(total, 'empty cell')} in its {counted(n_rows, 'row')}. The first is in "
            f"{gaps[name].first[EMPTY].place}, column {quoted(name)}. Fill them in, leave those rows out with "
            "--drop-missing, or leave a column out with --ignore."
        )
    return bool(gaps)


def _gather(builder: Builder, pieces: list[Surveyed], label: str, notes: list[str], n_jobs: int | None) -> Table:
    starts = [0, *accumulate(piece.n_rows for piece in pieces)]
    X, y = builder.empty(starts[-1])

    def fill(places: list[int]) -> None:
        again = builder.read_again(pieces[place].piece for place in places)
        for place in places:
            cells, rows = pieces[place].cells, slice(starts[place], starts[place + 1])
            builder.fill([cells[index] for index in [*builder.used, -1]] if cells else next(again), X[rows], y[rows])
            cells.clear()

    # Pieces that must be read again go a file at a time.
    tasks = groupby(range(len(pieces)), lambda place: place if pieces[place].cells else pieces[place].where)
    on_threads(fill, [list(places) for _, places in tasks], n_jobs)
    lines = np.concatenate([piece.lines for piece in pieces])
    files = [(start, piece.where) for start, piece in zip(starts[:-1], pieces, strict=True)]
    return Table(X, y, builder.classes, builder.recipe, label, notes, lines, files)


def _without_gaps(table: Table, builder: Builder, target: str) -> Table:
    kept = builder.complete(table.X, table.y)
    y, classes = table.y[kept], table.classes
    if classes:
        present, y = np.unique(y, return_inverse=True)
        classes = [classes[code] for code in present]
        check_two_classes(f"Without its incomplete rows, {target}", classes)
    before = np.append(0, np.cumsum(kept))
    files = [(int(before[start]), where) for start, where in table.files]
    return replace(table, X=table.X[kept], y=y, classes=classes, lines=table.lines[kept], files=files)
