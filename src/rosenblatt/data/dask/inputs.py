"""Dask's arrays and frames as training data, and a model's lazy output on them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed

from rosenblatt.arrays import Array, Floats, column_names, is_dask, is_sparse, read_only
from rosenblatt.data import inputs
from rosenblatt.data.dask.cluster import DaskParts, compute
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.labels import Code, as_column, codes_among, encode_labels
from rosenblatt.data.parts import UNWEIGHTED, Part
from rosenblatt.data.scoring import Finish, linear_output
from rosenblatt.errors import DataError
from rosenblatt.kernels.rows import as_rows

Blocks = list[tuple[Any, Any, Any]]
"""Delayed rows, targets and sample weights, a part at a time."""


def regression_data(X: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> TrainingData:
    """As `inputs.regression_data`."""
    blocks = _aligned(X, y, sample_weight)
    sizes = compute(_numbered(_size, [block[1:] for block in blocks]), n_jobs)
    inputs.check_some_weight(sum(weight for _, weight in sizes))
    parts = _parts(X, inputs.regression_part, blocks, [length for length, _ in sizes], n_jobs)
    return TrainingData(parts.held(), column_names(X))


def classification_data(
    X: Any, y: Any, sample_weight: Any, n_jobs: int | None, class_weight: Any, classes: Array | None
) -> TrainingData:
    """As `inputs.classification_data`."""
    blocks = _aligned(X, y, sample_weight)
    counts = compute(_numbered(_count_classes, [block[1:] for block in blocks]), n_jobs)
    lengths, filled = [length for length, _, _ in counts], [count for count in counts if count[0]]
    inputs.check_some_weight(classes is not None or sum(totals.sum() for _, _, totals in filled))
    if classes is None:
        classes = encode_labels(np.concatenate([labels[totals > 0] for _, labels, totals in filled]))[0]
    inputs.check_classes(classes)
    by_part = np.zeros((len(filled), len(classes)))
    for row, (_, labels, totals) in zip(by_part, filled, strict=True):
        if totals.any():
            row[codes_among(classes, labels[totals > 0])] = totals[totals > 0]
    by_class = inputs.class_weights(class_weight, classes, by_part.sum(axis=0))
    inputs.check_some_weight(not len(by_class) or by_class.any())
    parts = _parts(X, partial(_labelled_part, classes, by_class), blocks, lengths, n_jobs, by_part)
    return TrainingData(parts.held(), column_names(X), classes)


def width_of(X: Any) -> int:
    if X.ndim != 2:
        raise DataError(f"X must have rows and columns, but it has {X.ndim} dimension(s).")
    return len(X.columns) if hasattr(X, "columns") else int(X.shape[1])


def lazy_output(X: Any, weights: Floats, biases: Floats, finish: Finish) -> Any:
    """A Dask array with a chunk for each part of `X`."""
    example = finish(np.zeros((1, len(weights))))[:0]
    function = delayed(partial(_output, weights.copy(), biases.copy(), finish, example, column_names(X)))
    blocks = _blocks(X)
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(blocks)
    chunks = [
        da.from_delayed(function(block), (length, *example.shape[1:]), meta=example)
        for block, length in zip(blocks, lengths, strict=True)
    ]
    return da.concatenate(chunks, allow_unknown_chunksizes=True)


def _output(weights: Floats, biases: Floats, finish: Finish, empty: Array, names: Any, block: Any) -> Array:
    if not block.shape[0]:
        return empty
    return linear_output(as_rows(block, any_order=True), weights, biases, finish, 1, names)


def _blocks(collection: Any) -> list[Any]:
    if not isinstance(collection, da.Array):
        return list(collection.to_delayed())
    whole_rows = collection.rechunk({1: -1}) if collection.ndim == 2 and collection.numblocks[1] > 1 else collection
    return list(whole_rows.to_delayed().ravel())


def _lengths(collection: Any) -> tuple[int, ...] | None:
    """Each part's number of rows, if that is known without computing."""
    known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if known else None


def _measured(collection: Any) -> tuple[int, ...]:
    return _lengths(collection) or tuple(compute((block.shape[0] for block in _blocks(collection)), None))


def _aligned(X: Any, y: Any, sample_weight: Any) -> Blocks:
    width_of(X)
    rows = _blocks(X)
    weights = [None] * len(rows) if sample_weight is None else _cut_like(X, len(rows), sample_weight, "sample_weight")
    return list(zip(rows, _cut_like(X, len(rows), y, "y"), weights, strict=True))


def _cut_like(X: Any, count: int, column: Any, name: str) -> list[Any]:
    """A value a row, in the parts that `X` has."""
    if is_dask(column):
        blocks, both_frames = _blocks(column), not (isinstance(X, da.Array) or isinstance(column, da.Array))
        if both_frames and len(blocks) == count:
            return blocks
    lengths = _measured(X)
    if isinstance(column, int | float):
        column = da.full(sum(lengths), column, chunks=(lengths,))
    elif not is_dask(column):
        column = da.from_array(as_column(column, name), chunks=-1, name=False)
    own = _measured(column)
    if sum(own) != sum(lengths):
        raise DataError(f"X has {sum(lengths)} rows and {name} has {sum(own)}: inconsistent numbers of samples.")
    if own == lengths:
        return _blocks(column)
    pieces = [
        da.from_delayed(delayed(as_column)(block, name), (length,), meta=np.empty(0))
        for block, length in zip(_blocks(column), own, strict=True)
    ]
    whole = column if _lengths(column) else da.concatenate(pieces)
    ends = np.cumsum(lengths)
    return [
        delayed(np.concatenate)(_blocks(whole[end - length : end])) for length, end in zip(lengths, ends, strict=True)
    ]


def _numbered(function: Callable[..., Any], blocks: Any) -> list[Any]:
    return [delayed(partial(_in_part, number, function))(*block) for number, block in enumerate(blocks)]


def _in_part(number: int, function: Callable[..., Any], *blocks: Any) -> Any:
    try:
        return function(*blocks)
    except DataError as error:
        raise DataError(f"In part {number}: {error}") from None


def _parts(
    X: Any, make: Callable[..., Part], blocks: Blocks, lengths: list[int], n_jobs: int | None, totals: Any = None
) -> DaskParts:
    if not sum(lengths):
        raise DataError("X has no rows.")
    parts = [part for part, length in zip(_numbered(make, blocks), lengths, strict=True) if length]
    return DaskParts(parts, (sum(lengths), width_of(X)), is_sparse(X._meta), n_jobs, column_names(X), totals)


def _size(y: Any, sample_weight: Any) -> tuple[int, float]:
    weights = inputs.row_weights(sample_weight, len(y)) if len(y) else UNWEIGHTED
    return len(y), weights.sum() if len(weights) else len(y)


def _count_classes(y: Any, sample_weight: Any) -> tuple[int, Array, Floats]:
    if not len(y):
        return 0, np.empty(0), np.empty(0)
    (labels, codes), weights = encode_labels(y), inputs.row_weights(sample_weight, len(y))
    return len(y), labels, np.bincount(codes, weights if len(weights) else None).astype(np.float64)


def _labelled_part(classes: Array, by_class: Floats, X: Any, y: Any, sample_weight: Any) -> Part:
    rows, (labels, codes) = as_rows(X), encode_labels(y)
    inputs.check_length("y", codes, rows.shape[0])
    places = {label: place for place, label in enumerate(classes.tolist())}
    # A label that is not among the classes has no weight, so any class can stand in for it.
    codes = np.array([places.get(label, 0) for label in labels.tolist()], dtype=Code).take(codes)
    weights = inputs.weighted_by_class(inputs.row_weights(sample_weight, len(codes)), by_class, codes)
    return Part(rows, read_only(codes), read_only(weights))
