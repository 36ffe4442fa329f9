"""The module that `to_torch` gives. It has a file of its own, since only it imports PyTorch."""

from typing import Any

import torch

from rosenblatt.core.arrays import Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.links import InverseLink
from rosenblatt.core.neuron import Tie, fires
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
    ) -> None:
        super().__init__()
        self.units = None if units is None else TorchUnits(units)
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
