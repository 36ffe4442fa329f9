"""LIBSVM text, through scikit-learn's reader."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import DataError
from rosenblatt.core.wording import quoted
from rosenblatt.io.blocks import Block
from rosenblatt.io.streams import ByteStream

LARGEST_INDEX = 5_000_000


def sparse_blocks(stream: ByteStream) -> Iterator[Block]:
    """The file's rows, some at a time, as a matrix and the labels. The matrix has a column for index 0."""
    where = f"{stream.label}, line"
    for chunk in stream.chunks():
        lines = enumerate(stream.content(chunk).removeprefix(b"\xef\xbb\xbf").splitlines(), chunk.line)
        rows = {number: line for number, line in lines if line.partition(b"#")[0].strip()}
        if rows:
            yield Block(list(_parse(list(rows.items()), where)), np.array(list(rows)), where)


def indices_from(X: Any, first: int, width: int) -> Any:
    """The `width` columns from index `first` on. Those that the rows never reach are empty."""
    X = X.copy()
    X.resize(X.shape[0], first + width)
    return X[:, first:]


def _parse(rows: list[tuple[int, bytes]], where: str) -> tuple[Any, Floats]:
    from sklearn.datasets import load_svmlight_file

    limit = f"an index is past the limit of {LARGEST_INDEX:,}"
    try:
        X, y = load_svmlight_file(io.BytesIO(b"\n".join(line for _, line in rows)), zero_based=True)
        if X.shape[1] > LARGEST_INDEX + 1:
            raise ValueError(f"{limit}: {X.shape[1] - 1}")
        if not (np.isfinite(X.data).all() and np.isfinite(y).all()):
            raise ValueError("it holds NaN or infinity")
    except (ValueError, OverflowError) as error:
        if len(rows) > 1:  # The reader names no line, so halve the rows until one is left.
            _parse(rows[: len(rows) // 2], where)
            _parse(rows[len(rows) // 2 :], where)
        number, line = rows[0]
        raise DataError(
            f"{where} {number}, {quoted(line.decode(errors='replace'))}, cannot be read as LIBSVM: "
            f"{limit if isinstance(error, OverflowError) else str(error).rstrip('.')}. "
            "A row is a label, then index:value pairs in rising order."
        ) from None
    return X, y
