"""LIBSVM files as a table. They hold numbers already, so there is nothing to survey."""

from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import DataError
from rosenblatt.io.facts import Cell
from rosenblatt.io.files import Files
from rosenblatt.io.labels import labels_for
from rosenblatt.io.libsvm import indices_from, sparse_blocks
from rosenblatt.io.spelling import spelt
from rosenblatt.io.table import Table, file_runs


def load_sparse(
    files: Files, *, regression: bool, shape: tuple[int, int] | None = None, classes: list[Any] | None = None
) -> Table:
    """Read LIBSVM files. Indices count from 1, unless some row has the index 0.

    For scoring, `shape` is the model's first index and its width, and `classes` are the model's.
    """
    from scipy.sparse import vstack

    blocks = [block for stream in files.streams for block in sparse_blocks(stream)]
    matrices = [block.columns[0] for block in blocks]
    targets = [block.columns[1] for block in blocks]
    if not any(X.nnz for X in matrices):
        raise DataError(f"{files.label} has no index:value pairs.")
    first_index, width = shape or _shape_of(matrices)
    y = np.concatenate(targets)
    if not regression:
        y, classes = _as_labels(y, classes, files.label)
    return Table(
        rows=vstack([indices_from(X, first_index, width) for X in matrices], format="csr"),
        y=y,
        classes=classes,
        label=files.label,
        notes=files.notes,
        origin={"first_index": first_index},
        lines=np.concatenate([block.lines for block in blocks]),
        files=file_runs([block.where for block in blocks], list(map(len, targets))),
    )


def _shape_of(matrices: list[Any]) -> tuple[int, int]:
    """The first index, and the number of features."""
    first_index = 1 if all(X.indices.all() for X in matrices) else 0
    return first_index, max(X.shape[1] for X in matrices) - first_index


def _as_labels(y: Array, classes: list[Any] | None, where: str) -> tuple[Array, list[Any]]:
    """Each row's label, and the classes."""
    values, codes = np.unique(y + 0.0, return_inverse=True)  # Adding 0 turns -0 into 0.
    texts = [spelt(value, ".") for value in values.tolist()]
    cells = {text: Cell(where, text) for text in texts}
    labels = list(labels_for(cells, classes, f"The label of {where}", len(y)).values())
    return np.array(labels).take(codes), sorted(labels)
