"""Sparse rows in the form that kernels take."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.kernels.simd.compile import inlined


class Csr(NamedTuple):
    """Sparse rows with sorted, distinct, unsigned indices. `indptr` need not start at 0."""

    data: Array
    indices: Array
    indptr: Array
    n_columns: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.indptr) - 1, self.n_columns

    def to_scipy(self) -> Any:
        """The same rows as a SciPy array that shares their memory."""
        from scipy.sparse import csr_array

        stored = slice(self.indptr[0], self.indptr[-1])
        indices, indptr = (a.view(f"i{a.itemsize}") for a in (self.indices[stored], self.indptr - stored.start))
        return csr_array((self.data[stored], indices, indptr), shape=self.shape)


Rows = Array | Csr


@inlined
def stored(rows: Csr, i: Any) -> range:
    """The places of row `i` in `data` and `indices`."""
    return range(np.uint64(rows.indptr[i]), np.uint64(rows.indptr[i + np.uint64(1)]))
