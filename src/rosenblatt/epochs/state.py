"""Everything that training row by row carries from one row to the next, in the form that the kernels take."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.scaling import Scaling
from rosenblatt.kernels import online
from rosenblatt.kernels import perceptron as kernel
from rosenblatt.kernels.layout import aligned_zeros, narrow, widen
from rosenblatt.kernels.operations import padded
from rosenblatt.kernels.simd.lanes import LANES
from rosenblatt.neuron import Tie

Keep = Literal["last", "average", "best", "auto"]

_AVERAGING = "average", "auto"
# What outlasts an epoch in `rule`, by its name in the model file.
_LASTING = {
    "rows_averaged": kernel.CLOCK,
    "following": online.FOLLOWING,
    "rows_seen": online.SEEN,
    "mean_weight": online.MEAN_WEIGHT,
    "mean_square": online.MEAN_SQUARE,
}
_UNSCALED = np.zeros((online.SCALING_SIZE, 0))
_NONE_CENTRED = np.zeros(0, dtype=np.uint32)


@dataclass
class RowState:
    """`kernels.perceptron` describes the arrays. `pocket` is the best so far, shaped like `bank[0]`."""

    n_features: int
    bank: Floats
    rule: Floats
    scaling: Floats
    centred: Array
    seed: int
    epoch: int = 0
    pocket: Floats | None = None

    @classmethod
    def zero(cls, outputs: int, n_features: int, keep: Keep, seed: int) -> "RowState":
        """Zero weights, and no scaling."""
        bank = aligned_zeros(2 if keep in _AVERAGING else 1, outputs, padded(n_features) + LANES)
        return cls(n_features, bank, np.zeros(online.RULE_SIZE), _UNSCALED, _NONE_CENTRED, seed)

    @property
    def arrays(self) -> tuple[Floats, Floats, Array, Floats]:
        """The kernels' arguments."""
        return self.bank, self.scaling, self.centred, self.rule

    def copy(self) -> "RowState":
        bank = aligned_zeros(*self.bank.shape)
        bank[...] = self.bank
        return replace(self, bank=bank, rule=self.rule.copy(), scaling=self.scaling.copy())

    def restart(self, parameters: Floats, keep: Keep) -> None:
        """Go on from these weights and biases, with no average and no pocket."""
        self.bank = self.zero(len(parameters), self.n_features, keep, self.seed).bank
        self.bank[0] = widen(parameters)
        self.rule[kernel.CLOCK], self.pocket = 0, None

    def set_rule(self, rate: float, margin: float | None, tie: Tie, *, intercept: bool) -> None:
        """Take the settings. A margin of None is "auto", which needs the moments to be there already."""
        rule = self.rule
        rule[kernel.RATE], rule[kernel.INTERCEPT], rule[online.AUTO_MARGIN] = rate, intercept, margin is None
        rule[kernel.MARGIN] = online.auto_margin(rule) if margin is None else rate * margin
        rule[kernel.TIE] = (
            kernel.NOBODY_WINS
            if tie == "mistake"
            else kernel.LAST_WINS
            if tie == "positive" and self.bank.shape[1] == 1
            else kernel.FIRST_WINS
        )

    def set_scaling(self, scaling: Scaling | None) -> None:
        """Train from now on as if on `(x - shift) / sqrt(variance)`. The model itself stays as it is."""
        self.scaling, self.centred = _UNSCALED, _NONE_CENTRED
        if scaling is not None:
            self.scaling = aligned_zeros(online.SCALING_SIZE, padded(self.n_features))
            self.scaling[[kernel.SHIFT, kernel.GAIN, online.VARIANCE], : self.n_features] = (
                scaling.shift,
                scaling.gain,
                scaling.variance,
            )
            following = self.rule[online.FOLLOWING]
            self.centred = np.flatnonzero((scaling.shift != 0) | bool(following)).astype(np.uint32)

    def follow(self, *, scaled: bool) -> None:
        """Let the moments follow the rows from now on, starting from none."""
        self.rule[online.FOLLOWING] = True
        self.set_scaling(Scaling(*np.zeros((2, self.n_features))) if scaled else None)

    def resumed(self, parameters: Floats, keep: Keep) -> "RowState":
        """A copy to go on from, so that a failure changes nothing. Weights that a user has edited count."""
        state = self.copy()
        suits = (len(self.bank) == 2) == (keep in _AVERAGING) and (self.pocket is None or keep == "best")
        if not suits or not np.array_equal(self.model(), parameters):
            state.restart(parameters, keep)
        return state

    def kept(self) -> Floats:
        """The weights that the model stands for, shaped like `bank[0]`."""
        if self.pocket is not None:
            return self.pocket
        if len(self.bank) == 1 or not self.rule[kernel.CLOCK]:
            return np.asarray(self.bank[0])
        # This rounds as `online.read_out` does.
        return np.asarray(self.bank[0] - 1 / self.rule[kernel.CLOCK] * self.bank[1])

    def model(self) -> Floats:
        """The kept weights as (outputs, features + 1)."""
        return narrow(self.kept(), self.n_features)

    def running(self) -> Floats:
        """The running weights as (outputs, features + 1)."""
        return narrow(self.bank[0], self.n_features)

    def export(self) -> dict[str, Array]:
        """Named arrays for the model file."""
        arrays = {name: self.rule[place] for name, place in _LASTING.items()}
        arrays |= {"seed": np.array(divmod(self.seed, 2**32)), "epoch": np.array(self.epoch)}
        arrays |= zip(("running", "sums"), narrow(self.bank, self.n_features), strict=False)
        if self.scaling.size:
            arrays["shift"], arrays["variance"] = self.scaling[[kernel.SHIFT, online.VARIANCE], : self.n_features]
        if self.pocket is not None:
            arrays["pocket"] = narrow(self.pocket, self.n_features)
        return arrays

    @classmethod
    def imported(cls, arrays: Mapping[str, Floats], outputs: int, n_features: int) -> "RowState":
        """The state that `export` gave. Raises KeyError or ValueError if the arrays do not fit."""
        high, low = arrays["seed"].reshape(2).tolist()
        state = cls.zero(outputs, n_features, "average" if "sums" in arrays else "last", int(high) << 32 | int(low))
        state.epoch = int(arrays["epoch"].item())
        if not (0 <= state.seed < 2**63 and 0 <= state.epoch < 2**63):
            raise ValueError("the seed or the epoch is out of range")
        for name, place in _LASTING.items():
            state.rule[place] = arrays[name].item()
        for plane, name in zip(state.bank, ("running", "sums"), strict=False):
            plane[:] = widen(arrays[name].reshape(outputs, n_features + 1))
        if "shift" in arrays:
            state.set_scaling(Scaling(arrays["shift"].reshape(n_features), arrays["variance"].reshape(n_features)))
        if "pocket" in arrays:
            state.pocket = widen(arrays["pocket"].reshape(outputs, n_features + 1))
        return state
