"""The module that `to_torch` gives. It has a file of its own, since only it imports PyTorch."""

from typing import Any

import torch

from rosenblatt.arrays import Floats
from rosenblatt.errors import SettingError
from rosenblatt.neuron import Tie, fires


class TorchNeuron(torch.nn.Module):  # type: ignore[misc]
    """One neuron gives a score a row, and several give one for each class."""

    def __init__(self, parameters: Floats, classes: list[Any] | None, tie: Tie, threshold: float) -> None:
        super().__init__()
        self.classes, self.tie, self.threshold = classes, tie, threshold
        self.linear = torch.nn.utils.skip_init(
            torch.nn.Linear, parameters.shape[1] - 1, len(parameters), dtype=torch.float64
        )
        weights = torch.from_numpy(parameters)
        self.linear.load_state_dict({"weight": weights[:, :-1], "bias": weights[:, -1]})

    def forward(self, rows: Any) -> Any:
        return self.linear(rows.to(self.linear.weight.dtype)).squeeze(-1)

    def predict(self, rows: Any) -> Any:
        """A regressor's values, or each row's place in `classes`."""
        scores = self(rows)
        if self.classes is None:
            return scores
        return fires(scores - self.threshold, self.tie).long() if len(self.classes) == 2 else scores.argmax(-1)

    def predict_proba(self, rows: Any) -> Any:
        """The sigmoid or softmax of the scores, which for a `LogisticNeuron` are probabilities."""
        if self.classes is None:
            raise SettingError("A regressor has no probabilities.")
        scores = self(rows)
        return (torch.stack([0 * scores, scores], -1) if len(self.classes) == 2 else scores).softmax(-1)
