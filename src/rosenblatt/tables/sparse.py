"""LIBSVM files to a training table."""

from itertools import accumulate
from typing import Any

import numpy as np

from rosenblatt.errors import DataError, SettingError
from rosenblatt.tables.files import Files
from rosenblatt.tables.labels import MOST_CLASSES, check_weight_count, choose_classes
from rosenblatt.tables.libsvm import label_text, sparse_blocks
from rosenblatt.tables.options import Columns
from rosenblatt.tables.recipe import Recipe
from rosenblatt.tables.survey import Example
from rosenblatt.tables.table import Table


def load_sparse(files: Files, columns: Columns, *, regression: bool) -> Table:
    """Indices count from 1, unless some row has the index 0."""
    from scipy.sparse import vstack

    if columns.features or columns.ignore:
        raise SettingError("A LIBSVM file has no column names, so --features and --ignore do not apply.")
    blocks = [block for stream in files.streams for block in sparse_blocks(stream)]
    if not any(block.X.nnz for block in blocks):
        raise DataError(f"{files.label} has no index:value pairs.")
    first = int(not any((block.X.indices == 0).any() for block in blocks))
    width = max(block.X.shape[1] for block in blocks) - first
    y, classes = np.concatenate([block.y for block in blocks]), None
    if not regression:
        values, y = np.unique(y, return_inverse=True)
        texts = {text: Example((0, 0), files.label, text) for text in map(label_text, values.tolist())}
        classes = choose_classes(f"The label of {files.label}", texts if len(texts) <= MOST_CLASSES else None, len(y))
        check_weight_count(width, len(classes))
    X = vstack([indices_from(block.X, first, width) for block in blocks], format="csr")
    starts = accumulate((len(block.y) for block in blocks), initial=0)
    runs = [(start, block.where) for block, start in zip(blocks, starts, strict=False)]
    lines = np.concatenate([block.lines for block in blocks])
    return Table(X, y, classes, Recipe(first_index=first), files.label, files.notes, lines, runs)


def indices_from(X: Any, first: int, width: int) -> Any:
    """The `width` columns from index `first` on. Those that the rows never reach are empty."""
    X = X.copy()
    X.resize(X.shape[0], first + width)
    return X[:, first:]
