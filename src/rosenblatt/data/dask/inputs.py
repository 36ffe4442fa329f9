"""Dask's arrays and frames as the parts that training takes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import delayed

from rosenblatt.core.arrays import Array, Floats, column_names, is_sparse
from rosenblatt.core.errors import DataError
from rosenblatt.data.checks import check_some_weight, regression_part, row_weights
from rosenblatt.data.classes import Classes, Labels
from rosenblatt.data.dask.blocks import aligned_blocks, width_of
from rosenblatt.data.dask.cluster import DaskParts, compute
from rosenblatt.data.labels import as_column
from rosenblatt.data.parts import Part
from rosenblatt.kernels.rows import as_rows


def regression_parts(X: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> DaskParts:
    """Rows with float64 targets."""
    blocks, sizes = _surveyed(X, y, sample_weight, _size, n_jobs)
    check_some_weight(sum(weight for length, weight in sizes))
    return _parts(X, _numbered(regression_part, blocks), sizes, n_jobs)


def classification_parts(
    X: Any, y: Any, sample_weight: Any, n_jobs: int | None, class_weight: Any, known: Array | None
) -> tuple[DaskParts, Classes]:
    """Rows with class numbers, among the `known` classes or else among the labels in `y`."""
    blocks, counts = _surveyed(X, y, sample_weight, _count_labels, n_jobs)
    labels_by_part = [(distinct, totals) for length, distinct, totals in counts if length]
    classes = Classes.settle([distinct for distinct, _ in labels_by_part], known)
    by_part = np.array([classes.totals(*labels) for labels in labels_by_part])
    classes = classes.weighted(class_weight, by_part.sum(axis=0), may_be_empty=known is not None)
    return _parts(X, _numbered(partial(_labelled_part, classes), blocks), counts, n_jobs, by_part), classes


def _surveyed(X: Any, y: Any, weights: Any, survey: Callable[..., Any], n_jobs: int | None) -> tuple[Any, list[Any]]:
    """The delayed blocks, and a survey of each one's targets and weights that begins with its length."""
    width_of(X)  # Raises unless X is a table.
    if y is None:
        as_column(y)  # Raises, as it does for rows in memory.
    blocks = aligned_blocks(X, y=y, sample_weight=weights)
    surveys = compute(_numbered(survey, [block[1:] for block in blocks]), n_jobs)
    if not any(length for length, *_ in surveys):
        raise DataError("X has no rows.")
    return blocks, surveys


def _parts(X: Any, tasks: list[Any], surveys: list[Any], n_jobs: int | None, totals: Any = None) -> DaskParts:
    """The parts that have rows."""
    parts = [task for task, (length, *_) in zip(tasks, surveys, strict=True) if length]
    lengths = [length for length, *_ in surveys if length]
    shape = sum(lengths), width_of(X)
    return DaskParts(parts, lengths, shape, is_sparse(X._meta), n_jobs, column_names(X), totals).held()


def _numbered(function: Callable[..., Any], blocks: Any) -> list[Any]:
    """A delayed call for each part, whose errors name the part."""
    return [delayed(partial(_in_part, number, function))(*block) for number, block in enumerate(blocks)]


def _in_part(number: int, function: Callable[..., Any], *blocks: Any) -> Any:
    try:
        return function(*blocks)
    except DataError as error:
        raise DataError(f"In part {number}: {error}") from None


def _size(y: Any, sample_weight: Any) -> tuple[int, float]:
    weights = row_weights(sample_weight, len(y))
    return len(y), weights.sum() if len(weights) else len(y)


def _count_labels(y: Any, sample_weight: Any) -> tuple[int, Array, Floats]:
    if not len(y):
        return 0, np.empty(0), np.empty(0)
    labels = Labels.read(y, sample_weight)
    return len(y), labels.distinct, labels.totals()


def _labelled_part(classes: Classes, X: Any, y: Any, sample_weight: Any) -> Part:
    return classes.part(as_rows(X), Labels.read(y, sample_weight))
