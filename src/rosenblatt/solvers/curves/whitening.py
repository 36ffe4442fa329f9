"""A stand-in for the inverse of a Hessian that is too wide to factor.

It is exact among the weights that the rows determine best, and diagonal for the rest. Those are held mostly by their
prior, and so hardly interact.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.solvers.cholesky import inverse_root


class Curvature(NamedTuple):
    """The loss's Hessian: a `matrix` among the `joint` weights, and about the `diagonal` for them all."""

    joint: Integers
    matrix: Floats
    diagonal: Floats

    def among(self, is_kept: Array) -> "Curvature":
        """The same for only some of the weights."""
        stays = is_kept[self.joint]
        joint = is_kept.cumsum()[self.joint[stays]] - 1
        return Curvature(joint, self.matrix[stays][:, stays], self.diagonal[is_kept])

    def whitening(self, ridges: Floats) -> "Whitening":
        """For this Hessian plus a ridge on each weight."""
        triangle = inverse_root(self.matrix, ridges[self.joint])
        return Whitening(self.joint, triangle, (self.diagonal + ridges) ** -0.5)


class Whitening(NamedTuple):
    """A square root of the inverse Hessian: a triangle for the `joint` weights, and a factor for each of the others."""

    joint: Integers
    triangle: Floats
    factors: Floats

    def gradient(self, gradient: Floats) -> Floats:
        """A gradient in coordinates in which the Hessian is about the identity."""
        white = gradient * self.factors
        white[:, self.joint] = gradient[:, self.joint] @ self.triangle.T
        return white

    def step(self, white: Floats) -> Floats:
        """A step in those coordinates, as a change of the weights."""
        step = white * self.factors
        step[:, self.joint] = white[:, self.joint] @ self.triangle
        return step

    def diagonal(self) -> Floats:
        """That of the inverse Hessian."""
        diagonal = self.factors**2
        diagonal[self.joint] = np.einsum("ij,ij->j", self.triangle, self.triangle)
        return diagonal

    def variances(self, places: Integers, sums: Floats) -> Floats:
        """By the inverse Hessian, the variance of each column of `sums` times the weights at these `places`."""
        among_joint = np.minimum(self.joint.searchsorted(places), len(self.joint) - 1)
        is_joint = self.joint[among_joint] == places
        together = self.triangle[:, among_joint[is_joint]] @ sums[is_joint]
        return np.asarray((together**2).sum(axis=0) + self.factors[places[~is_joint]] ** 2 @ sums[~is_joint] ** 2)
