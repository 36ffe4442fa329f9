"""The elastic net: L2, L1 or a mix of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rosenblatt.core.arrays import Floats, appended


@dataclass(frozen=True, eq=False)
class Penalty:
    """strength * (l1_ratio * |v| + (1 - l1_ratio) * v^2 / 2), summed over the standardised weights v = w * scale.

    It is added to the mean loss. The bias goes free.
    """

    strength: float
    l1_ratio: float
    scale: Floats

    @property
    def selects(self) -> bool:
        """Whether it has an L1 part, which sets weights to exactly zero."""
        return self.strength * self.l1_ratio > 0

    @cached_property
    def l1(self) -> Floats:
        """What multiplies each parameter's absolute value, in the input's units."""
        return appended(self.strength * self.l1_ratio * self.scale, 0)

    @cached_property
    def l2(self) -> Floats:
        """What multiplies half of each parameter's square."""
        return appended(self.strength * (1 - self.l1_ratio) * self.scale**2, 0)

    def l2_gradient(self, parameters: Floats) -> Floats:
        """The gradient of all but L1."""
        return self.l2 * parameters

    def cost(self, parameters: Floats) -> float:
        """The penalty on these parameters."""
        if not self.strength:
            return 0.0
        return float(np.vdot(self.l2_gradient(parameters), parameters) / 2 + (np.abs(parameters) @ self.l1).sum())


def shrink(values: Floats, amounts: Floats) -> Floats:
    """Move values toward zero by these amounts, and no further. This is the step that L1 takes (soft thresholding)."""
    return np.asarray(values - np.clip(values, -amounts, amounts))
