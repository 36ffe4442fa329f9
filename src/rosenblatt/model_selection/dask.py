"""One split of a Dask collection, and outcomes on it. No more than a million rows' outcomes come back."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
import pandas as pd
from dask.delayed import delayed

from rosenblatt.core.arrays import Array
from rosenblatt.data.dask.blocks import aligned_blocks, array_of, blocks_of, series_of
from rosenblatt.data.dask.cluster import compute
from rosenblatt.data.dask.spilling import spilled
from rosenblatt.data.folds import random_folds, time_folds
from rosenblatt.data.labels import as_column
from rosenblatt.data.sampling import sampled_by_part
from rosenblatt.io.arrow import as_text
from rosenblatt.model_selection import splits
from rosenblatt.model_selection.outcomes import Outcomes, joined, on_features, outcomes_of
from rosenblatt.preprocessing import is_table, learn_and_transform

if TYPE_CHECKING:
    from rosenblatt.model_selection.fitting import Request

MOST_SCORED = 1_000_000
_SAMPLED = 100_000


def hold_out(model: Any, X: Any, y: Any, request: "Request", weights: Any) -> tuple[Any, ...]:
    """The fields of a `HeldOut`. The latest times are held out, or the groups whose names hash highest, or both."""
    count = request.folds or splits.FOLDS
    n_jobs = model.n_jobs
    (group_name, groups), (time_name, times) = (next(iter((given or {"": None}).items())) for given in request[1:3])
    blocks = aligned_blocks(X, y=y, groups=groups, time=times, sample_weight=weights)
    lengths = compute((delayed(len)(block[1]) for block in blocks), n_jobs)
    n_rows = sum(lengths)

    def last_fold(values: list[Any]) -> float:
        """The least of these numbers, one a row, that is held out. It comes from a sample of them."""
        places = sampled_by_part(lengths, _SAMPLED)
        sample = np.concatenate(compute((own[rows] for own, rows in zip(values, places, strict=True)), n_jobs))
        if not len(known := sample[~np.isnan(sample)]) or known.min() == known.max():
            raise splits.NothingHeldOutError("All the rows have one group or one time, so none can be held out.")
        return float(known[(folds := time_folds(known, count)) == folds.max()].min())

    hashes: list[Any] = [None] * len(blocks)
    moments: list[Any] = [None] * len(blocks)
    group_cut = time_cut = np.nan
    notes = []
    if groups is not None:
        hashes = [delayed(_hashes)(block[2], seed) for seed, block in enumerate(blocks)]
        group_cut = last_fold(hashes)
        # To count the groups of a longer table could fill the memory.
        distinct = compute(map(delayed(np.unique), hashes), n_jobs) if n_rows <= MOST_SCORED else [np.empty(0)]
        notes.append(splits.group_note([group_name], len(np.unique(np.concatenate(distinct)))))
    if times is not None:
        moments = [delayed(partial(_times, time_name))(block[3]) for block in blocks]
        time_cut = last_fold(moments)
        unknown = compute((delayed(np.isnan)(own).sum() for own in moments), n_jobs)
        notes.append(splits.time_note(time_name, int(sum(unknown))))
    masks = [
        delayed(partial(_masks, count, group_cut, time_cut, seed), nout=2)(block[1], *own, block[4])
        for seed, (block, *own) in enumerate(zip(blocks, hashes, moments, strict=True))
    ]
    weights = _like(X, [training for training, _ in masks])
    encoded = learn_and_transform(X, model.features, weights, n_jobs=n_jobs) if is_table(X) else None
    features = encoded.features if encoded else X
    if request.scratch:  # Plain numbers are there already.
        *made, weights = spilled(request.scratch, [features] * bool(encoded) + [weights], n_jobs)
        features = made[0] if made else features
    fitted = model.clone().fit(encoded._replace(features=features) if encoded else features, y, sample_weight=weights)
    _, targets, _, _, given_weights = zip(*blocks, strict=True)
    tasks = zip(blocks_of(features), targets, (unseen for _, unseen in masks), hashes, given_weights, strict=True)
    found = _gathered(on_features(fitted), tasks, MOST_SCORED * count / n_rows)
    if found.group is not None:
        found = found._replace(group=np.unique(found.group, return_inverse=True)[1])
    return [found], [fitted], X, notes


def outcomes_on(model: Any, X: Any, y: Any, n_rows: int) -> Outcomes:
    """On all the rows, or on a random million."""
    return _gathered(model, aligned_blocks(X, y=y), MOST_SCORED / n_rows)


def _gathered(model: Any, tasks: Iterable[Any], share: float) -> Outcomes:
    shared = delayed(model, traverse=False)
    calls = (delayed(partial(_outcomes, share, seed))(shared, *task) for seed, task in enumerate(tasks))
    if not (found := list(filter(None, compute(calls, model.n_jobs)))):
        raise splits.NothingHeldOutError("No row fell in the part that was to be held out.")
    return joined(found)


def _outcomes(
    share: float, seed: int, model: Any, X: Any, y: Any, unseen: Any = True, group: Any = None, weight: Any = None
) -> Outcomes | None:
    rows = np.flatnonzero(unseen & (np.random.default_rng([seed, 1]).random(len(y)) < share))
    if not len(rows):
        return None
    found = outcomes_of(model, X if len(rows) == len(y) else splits.take_rows(X, rows), splits.take_rows(y, rows))
    group, weight = (None if values is None else as_column(values)[rows] for values in (group, weight))
    return found._replace(group=group, weight=weight)


def _masks(
    count: int, group_cut: float, time_cut: float, seed: int, y: Any, hashes: Any, times: Any, weights: Any
) -> tuple[Any, Array]:
    """A part's training weights, and its rows to hold out."""
    folds = None if hashes is None else (hashes >= group_cut) * (count - 1)
    periods = None if times is None else np.select([times < time_cut, times >= time_cut], [0, count - 1], count)
    if folds is None and periods is None:
        folds = random_folds(len(y), count, seed=seed)
    ((training, unseen),) = splits.Split(count, 1, folds, periods).masks()
    return pd.Series(training * (1.0 if weights is None else as_column(weights))), unseen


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
