"""One split of a Dask collection, and outcomes on it. No more than a million rows' outcomes come back."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
import pandas as pd
from dask.delayed import delayed

from rosenblatt.core.arrays import Array
from rosenblatt.data.dask.blocks import aligned_blocks, array_of, blocks_of, series_of
from rosenblatt.data.dask.cluster import compute
from rosenblatt.data.dask.spilling import spilled
from rosenblatt.data.folds import FOLDS, PartitionSplitter, last_fold_start
from rosenblatt.data.labels import as_column
from rosenblatt.data.sampling import sampled_by_part
from rosenblatt.io.arrow import as_text
from rosenblatt.io.frame import Frame, take_rows
from rosenblatt.model_selection import splits
from rosenblatt.model_selection.forward import Past, with_past_baseline
from rosenblatt.model_selection.leaks.copies import key_of_copies
from rosenblatt.model_selection.leaks.sample import Sample
from rosenblatt.model_selection.outcomes import HeldOut, Outcomes, joined, outcomes_of
from rosenblatt.model_selection.protocol import OurModel
from rosenblatt.preprocessing import is_table, learn_and_transform

MOST_SCORED = 1_000_000
"""The most rows whose outcomes are brought back to memory."""
_SAMPLED = 100_000
"""How many rows tell where the last fold starts."""


class _Partition(NamedTuple):
    """One partition's delayed columns. `groups` are hashes and `time` is numbers. An absent column is None."""

    y: Any
    groups: Any
    time: Any
    weights: Any


def hold_out(model: OurModel, X: Any, y: Any, request: splits.Request, weights: Any) -> HeldOut:
    """Hold out the latest times, or the groups whose names hash highest, or both, or else random rows."""
    partitions = _partitions(X, y, request, weights)
    if request.groups is None and not request.time:
        sample = request.sample or Sample.of(X, y, classifies=model.classifies, types={})
        partitions = _with_copies_grouped(partitions, sample)
    lengths = compute((delayed(len)(partition.y) for partition in partitions), model.n_jobs)
    splitter, notes = _splitter(partitions, lengths, request, model.n_jobs)
    masks = [
        delayed(partial(_masks, replace(splitter, seed=seed)), nout=2)(*partition)
        for seed, partition in enumerate(partitions)
    ]
    fitted, features = _fit(model, X, y, _like(X, [train for train, _ in masks]), request.scratch)
    tasks = [
        (rows, partition.y, partition.weights, test, partition.groups, partition.time)
        for rows, partition, (_, test) in zip(blocks_of(features), partitions, masks, strict=True)
    ]
    outcomes = _gathered(fitted.on_features(), tasks, MOST_SCORED * splitter.n_folds / sum(lengths))
    if outcomes.group is not None:
        outcomes = outcomes._replace(group=np.unique(outcomes.group, return_inverse=True)[1])
    if not request.time:
        return HeldOut([outcomes], [fitted], X, notes)
    past_of = delayed(partial(_past, MOST_SCORED / sum(lengths)))
    calls = (past_of(each.y, each.time, train) for each, (train, _) in zip(partitions, masks, strict=True))
    past = Past(*map(np.concatenate, zip(*compute(calls, model.n_jobs), strict=True)))
    folds, guess = with_past_baseline([outcomes], [past])
    return HeldOut(folds, [fitted], X, notes, guess)


def _past(share: float, y: Any, time: Array, training_weights: Any) -> tuple[Array, Array, Array]:
    """The fields of a `Past`, for a random `share` of a partition's training rows and for its latest ones."""
    weights = as_column(training_weights)
    known = weights > 0
    is_latest = time == time[known].max(initial=-np.inf)
    rows = known & (is_latest | (np.random.default_rng(0).random(len(time)) < share))
    return as_column(y)[rows], time[rows], weights[rows]


def _partitions(X: Any, y: Any, request: splits.Request, weights: Any) -> list[_Partition]:
    _, groups = _first_column(request.groups)
    time_name, time = _first_column(request.time)
    partitions = []
    for seed, (_, *columns) in enumerate(aligned_blocks(X, y=y, groups=groups, time=time, sample_weight=weights)):
        partition = _Partition(*columns)
        if groups is not None:
            partition = partition._replace(groups=delayed(_hashes)(partition.groups, seed))
        if time is not None:
            partition = partition._replace(time=delayed(partial(_times, time_name))(partition.time))
        partitions.append(partition)
    return partitions


def _with_copies_grouped(partitions: list[_Partition], sample: Sample) -> list[_Partition]:
    """The partitions, with a hash of each row as its group if the sample shows that many rows have copies."""
    key = key_of_copies(sample)
    if key is None:
        return partitions
    hashes_of = delayed(partial(_row_hashes, key.columns))
    pairs = zip(partitions, blocks_of(sample.source), strict=True)
    return [partition._replace(groups=hashes_of(rows)) for partition, rows in pairs]


def _row_hashes(columns: list[Any], rows: Any) -> Array:
    if is_table(rows):
        frame = Frame(rows)
        cells = pd.DataFrame({name: as_text(frame[name].chunks).to_pandas() for name in columns})
    else:
        cells = pd.DataFrame(rows[:, columns])
    return np.array(pd.util.hash_pandas_object(cells, index=False), np.float64)


def _first_column(columns: Mapping[str, Any] | None) -> tuple[str, Any]:
    """Its name and its values. Linking several identifiers would need the whole table in memory."""
    return next(iter(columns.items())) if columns else ("", None)


def _splitter(
    partitions: list[_Partition], lengths: list[int], request: splits.Request, n_jobs: int | None
) -> tuple[PartitionSplitter, list[str]]:
    """The splitter on which all partitions agree, and the notes that describe it."""
    splitter = PartitionSplitter(request.folds or FOLDS)
    notes = []

    def start_of_last_fold(column: list[Any]) -> float:
        sampled = zip(column, sampled_by_part(lengths, _SAMPLED), strict=True)
        sample = np.concatenate(compute((values[rows] for values, rows in sampled), n_jobs))
        known = sample[~np.isnan(sample)]
        if not len(known) or known.min() == known.max():
            raise splits.NothingHeldOutError("All the rows have one group or one time, so none can be held out.")
        return last_fold_start(known, splitter.n_folds)

    hashes = [partition.groups for partition in partitions]
    if hashes[0] is not None:
        splitter = replace(splitter, first_test_group=start_of_last_fold(hashes))
        n_groups = None
        if sum(lengths) <= MOST_SCORED:  # To count the groups of a longer table could fill the memory.
            n_groups = len(np.unique(np.concatenate(compute(map(delayed(np.unique), hashes), n_jobs))))
        name = _first_column(request.groups)[0]
        notes.append(
            splits.group_note([name], n_groups) if request.groups else splits.copies_note(n_groups, sum(lengths))
        )
    if request.time:
        times = [partition.time for partition in partitions]
        splitter = replace(splitter, first_test_time=start_of_last_fold(times))
        n_unknown = sum(compute((delayed(np.isnan)(values).sum() for values in times), n_jobs))
        notes.append(splits.time_note(_first_column(request.time)[0], int(n_unknown)))
    return splitter, notes


def _fit(model: OurModel, X: Any, y: Any, weights: Any, scratch: Path | None) -> tuple[Any, Any]:
    """A fitted clone, and all the rows' features. With a `scratch` folder, they are computed only once."""
    if not is_table(X):
        if scratch:  # Plain numbers are there already.
            (weights,) = spilled(scratch, [weights], model.n_jobs)
        return model.clone_for_fold().fit(X, y, sample_weight=weights), X
    encoded = learn_and_transform(X, model.choices(), weights, n_jobs=model.n_jobs)
    if scratch:
        features, weights = spilled(scratch, [encoded.features, weights], model.n_jobs)
        encoded = encoded._replace(features=features)
    return model.clone_for_fold().fit(encoded, y, sample_weight=weights), encoded.features


def outcomes_on(model: OurModel, X: Any, y: Any, n_rows: int, weights: Any = None) -> Outcomes:
    """A fitted model's outcomes on all the rows, or on a random million."""
    return _gathered(model, aligned_blocks(X, y=y, sample_weight=weights), MOST_SCORED / n_rows)


def _gathered(model: OurModel, tasks: Iterable[Any], share: float) -> Outcomes:
    shared = delayed(model, traverse=False)
    calls = (delayed(partial(_outcomes, share, seed))(shared, *task) for seed, task in enumerate(tasks))
    pieces = [piece for piece in compute(calls, model.n_jobs) if piece is not None]
    if not pieces:
        raise splits.NothingHeldOutError("No row fell in the part that was to be held out.")
    return joined(pieces)


def _outcomes(
    share: float,
    seed: int,
    model: OurModel,
    X: Any,
    y: Any,
    weight: Any,
    test: Any = True,
    group: Any = None,
    time: Any = None,
) -> Outcomes | None:
    """The outcomes on a random `share` of a partition's `test` rows, or None if that is no row."""
    if weight is not None:
        test = test & (as_column(weight) > 0)
    rows = np.flatnonzero(test & (np.random.default_rng([seed, 1]).random(len(y)) < share))
    if not len(rows):
        return None
    outcomes = outcomes_of(model, X if len(rows) == len(y) else take_rows(X, rows), take_rows(y, rows))
    return outcomes._replace(
        group=None if group is None else as_column(group)[rows],
        weight=None if weight is None else as_column(weight)[rows].astype(np.float64),
        time=None if time is None else time[rows],
    )


def _masks(splitter: PartitionSplitter, y: Any, groups: Any, time: Any, weights: Any) -> tuple[Any, Array]:
    """A partition's training weights, and its rows to test on."""
    ((train, test),) = splitter.masks(y, groups, time)
    return pd.Series(train * (1.0 if weights is None else as_column(weights))), test


def _hashes(groups: Any, seed: int) -> Array:
    """A number for each row's group, on which all parts agree. A row whose cell is empty is a group of its own."""
    names = as_text(splits.as_cells(groups, "groups").chunks).to_pandas().str.strip()
    hashes = np.array(pd.util.hash_pandas_object(names, index=False), np.float64)
    return np.where(names == "", np.random.default_rng(seed).random(len(names)) * 2.0**64, hashes)


def _times(name: str, values: Any) -> Array:
    return splits.time_values(splits.as_cells(values, name)) if len(values) else np.empty(0)


def _like(X: Any, series: list[Any]) -> Any:
    """Delayed series as a collection with the parts of `X`, so that nothing is read to line the two up."""
    if isinstance(X, da.Array):
        return array_of(map(delayed(np.asarray), series), X.chunks[0], np.empty(0))
    return series_of(series, pd.Series(dtype=float))
