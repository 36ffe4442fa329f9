"""Kernels: how alike two rows are. A whole table of them comes from one matrix product."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.data.moments import column_moments
from rosenblatt.data.parts import LocalParts, Part
from rosenblatt.data.scaling import choose_scaling
from rosenblatt.kernels.dual import radial
from rosenblatt.kernels.rows import as_dense, as_matrix

KernelName = Literal["linear", "poly", "rbf"]


class KernelRows(NamedTuple):
    """Rows as a kernel sees them, dense or CSR, with their squared lengths."""

    rows: Any
    squares: Floats

    def take(self, places: Any) -> "KernelRows":
        return KernelRows(self.rows[places], self.squares[places])

    def tiles(self, size: int) -> Iterator[tuple[slice, "KernelRows"]]:
        """A few rows at a time, so that their similarities stay in the processor's cache."""
        for start in range(0, len(self.squares), size):
            span = slice(start, start + size)
            yield span, self.take(span)


@dataclass(frozen=True)
class Kernel:
    """`x . z`, `(gamma x . z + coef0) ** degree` or `exp(-gamma |x - z| ** 2)`, of rows after `(x - shift) * scale`."""

    name: KernelName
    degree: int
    gamma: float
    coef0: float
    shift: Floats
    scale: Floats

    def points(self, rows: Any) -> KernelRows:
        """Dense or CSR rows, shifted and scaled."""
        if isinstance(rows, np.ndarray):
            rows = (rows - self.shift) * self.scale
            return KernelRows(rows, np.einsum("ij,ij->i", rows, rows))
        from scipy.sparse import csr_array

        shifts = csr_array(np.ones((rows.shape[0], 1))) @ self._sparse_shift
        rows = (rows - shifts).multiply(self.scale).tocsr()
        return KernelRows(rows, rows.multiply(rows).sum(axis=1))

    @cached_property
    def _sparse_shift(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array(self.shift[np.newaxis])

    def between(self, some: KernelRows, others: KernelRows) -> Floats:
        """The kernel of each of `some` with each of the `others`."""
        products = some.rows @ others.rows.T
        products = np.ascontiguousarray(products if isinstance(products, np.ndarray) else products.toarray())
        if self.name == "rbf":
            radial(products, some.squares, others.squares, self.gamma)
            return products
        return self._of_products(products)

    def with_itself(self, points: KernelRows) -> Floats:
        """The kernel of each row with itself."""
        return np.ones(len(points.squares)) if self.name == "rbf" else self._of_products(points.squares)

    def _of_products(self, products: Floats) -> Floats:
        if self.name == "linear":
            return products
        base = self.gamma * products + self.coef0
        power = base.copy()
        for _ in range(self.degree - 1):  # Many times faster than NumPy's power.
            power *= base
        return power


class KernelSettings(Protocol):
    """The settings of a model from which its kernel follows."""

    kernel: KernelName
    degree: int
    gamma: float | Literal["scale"]
    coef0: float
    standardize: bool | Literal["auto"]


def choose_kernel(settings: KernelSettings, part: Part, prescaled: Array | None) -> Kernel:
    """The kernel that a model's settings give on these rows."""
    parts = LocalParts(part, 1)
    moments = column_moments(parts)
    shift = np.zeros(len(moments.mean))
    scale = np.ones(len(moments.mean))
    if settings.standardize:
        policy = settings.standardize == "auto"
        scaling = choose_scaling(parts, centre=True, policy=policy, prescaled=prescaled, moments=moments)[0]
        gain = scaling.gain
        variance = scaling.moments.variance
        if policy and variance.any() and _share_a_unit(as_matrix(part.X)):
            gain = np.full(len(gain), 1 / variance[variance > 0].mean())
        shift = scaling.shift
        scale = np.sqrt(gain)
        spread = variance @ gain
    else:
        spread = (moments.variance + (moments.mean - moments.mean.mean()) ** 2).sum()
        if settings.kernel == "rbf":  # A shift changes no distance, and saves it from rounding far from the origin.
            shift = np.where(moments.filled == 1, moments.mean, 0)
    gamma = 1 / (spread or 1) if settings.gamma == "scale" else settings.gamma
    return Kernel(settings.kernel, settings.degree, float(gamma), settings.coef0, shift, scale)


def _share_a_unit(table: Any) -> bool:
    """Whether most columns span the whole table's range, as pixels do. Scaling each would magnify the dull ones."""
    low = np.ravel(as_dense(table.min(axis=0)))
    high = np.ravel(as_dense(table.max(axis=0)))
    return bool(np.mean((low == low.min()) & (high == high.max())) > 0.5)
