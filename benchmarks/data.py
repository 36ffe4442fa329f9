"""The benchmark's tables."""

import numpy as np
from scipy import sparse


def flipped(y, random, classes=2, share=0.05):
    changed = random.random(len(y)) < share
    return np.where(changed, (y + random.integers(1, classes, len(y))) % classes, y)


def dense(context, rows, width, dtype=np.float64, classes=2):
    """Standard normal rows, labelled by a linear rule, with 5% of the labels changed."""
    random = context.random()
    width = context.width(width)
    X = random.standard_normal((context.rows(rows), width), dtype)
    y = (X @ random.standard_normal((width, classes), dtype)).argmax(axis=1)
    return X, flipped(y, random, classes)


def wide_sparse(context, rows, width, filled):
    random = context.random()
    rows = context.rows(rows)
    width = context.width(width)
    filled = context.width(filled)
    indptr = np.append(0, np.cumsum(random.integers(filled // 2, filled * 3 // 2 + 2, rows))).astype(np.int32)
    X = sparse.csr_matrix(
        (random.random(indptr[-1]), random.integers(width, size=indptr[-1], dtype=np.int32), indptr), (rows, width)
    )
    X.sum_duplicates()
    return X, flipped((X @ random.standard_normal(width) > 0).astype(int), random)


def regression(context, rows, width):
    X, _ = dense(context, rows, width)
    random = context.random()
    return X, X @ random.uniform(-1, 1, X.shape[1]) + random.random(len(X))


def label(X):
    kind = "CSR" if sparse.issparse(X) else str(X.dtype)
    return f"{X.shape[0]:,} x {X.shape[1]:,} {kind}"
