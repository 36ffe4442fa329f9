"""The module that `to_torch` gives. It has a file of its own, since only it imports PyTorch."""

from typing import Any

import torch

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.links import InverseLink
from rosenblatt.core.neuron import Tie, fires
from rosenblatt.data.curves import Axis, Curves
from rosenblatt.preprocessing.units.layer import Units


class TorchUnits(torch.nn.Module):  # type: ignore[misc]
    """Association units. Their inputs are held in buffers, so training leaves them as they are."""

    def __init__(self, units: Units) -> None:
        super().__init__()
        arrays = {name: getattr(units, name) for name in ("columns", "centres", "scales", "floors")}
        arrays |= zip(("sources", "lows", "highs", "weights"), units.inputs.by_rank(), strict=True)
        for name, values in (arrays | {"biases": units.inputs.biases}).items():
            self.register_buffer(name, torch.tensor(values))

    def forward(self, rows: Any) -> Any:
        signals = ((rows[..., self.columns] - self.centres) / self.scales).to(self.weights.dtype)
        sums = self.biases
        for rank in range(self.weights.shape[0]):
            sums = sums + self.weights[rank] * signals[..., self.sources[rank]].clamp(self.lows[rank], self.highs[rank])
        return torch.maximum(sums, self.floors)


class TorchAxis(torch.nn.Module):  # type: ignore[misc]
    """The hats along one axis. Each is 1 at its own knot, and falls to 0 at the next on either side."""

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.register_buffer("features", torch.tensor(axis.features))
        self.register_buffer("factors", torch.arange(1, len(axis.features) + 1, dtype=torch.float64))
        self.register_buffer("knots", torch.tensor(axis.knots, dtype=torch.float64))

    def forward(self, rows: Any) -> Any:
        position = (rows[..., self.features] * self.factors).sum(-1, keepdim=True)
        ramps = ((position - self.knots[:-1]) / self.knots.diff()).clamp(0, 1)
        return torch.cat([1 - ramps[..., :1], ramps[..., :-1] - ramps[..., 1:], ramps[..., -1:]], -1)


class TorchCurves(torch.nn.Module):  # type: ignore[misc]
    """What the values of curves and pairs multiply. The knots are held in buffers, so training leaves them."""

    def __init__(self, curves: Curves) -> None:
        super().__init__()
        self.axes = torch.nn.ModuleList(map(TorchAxis, curves.axes))
        self.tables = [table.axes for table in curves.tables]

    def forward(self, rows: Any) -> Any:
        along = [axis(rows) for axis in self.axes]
        hats = []
        for axes in self.tables:
            if len(axes) == 1:
                hats.append(along[axes[0]])
            else:
                hats.append((along[axes[0]].unsqueeze(-1) * along[axes[1]].unsqueeze(-2)).flatten(-2))
        return torch.cat(hats, -1)


class TorchNeuron(torch.nn.Module):  # type: ignore[misc]
    """One neuron gives a score a row, and several give one for each class."""

    def __init__(
        self,
        parameters: Floats,
        classes: list[Any] | None,
        tie: Tie,
        threshold: float,
        units: Units | None,
        inverse_link: InverseLink,
        curves: Curves | None = None,
    ) -> None:
        super().__init__()
        self.units = None if units is None else TorchUnits(units)
        self.curves = None if curves is None else TorchCurves(curves)
        self.classes = classes
        self.inverse_link = inverse_link
        self.tie = tie
        self.threshold = threshold
        self.linear = torch.nn.utils.skip_init(
            torch.nn.Linear, parameters.shape[1] - 1, len(parameters), dtype=torch.float64
        )
        weights = torch.from_numpy(parameters)
        self.linear.load_state_dict({"weight": weights[:, :-1], "bias": weights[:, -1]})

    def forward(self, rows: Any) -> Any:
        rows = rows.to(self.linear.weight.dtype)
        if self.units is not None:
            rows = torch.cat([rows, self.units(rows).to(rows.dtype)], -1)
        if self.curves is not None:
            rows = torch.cat([rows, self.curves(rows)], -1)
        return self.linear(rows).squeeze(-1)

    def predict(self, rows: Any) -> Any:
        """A regressor's values, or each row's place in `classes`."""
        scores = self(rows)
        if self.classes is None:
            return self.inverse_link.in_torch(scores)
        return fires(scores - self.threshold, self.tie).long() if len(self.classes) == 2 else scores.argmax(-1)

    def predict_proba(self, rows: Any) -> Any:
        """The sigmoid or softmax of the scores, which for a `LogisticNeuron` are probabilities."""
        if self.classes is None:
            raise SettingError("A regressor has no probabilities.")
        return self.inverse_link.in_torch(self(rows))
