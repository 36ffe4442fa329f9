"""The whole table's weights, as the place where a fold first measures its own loss and curvature.

That spares the fold a fit from zero. Its strengths are estimated afresh, and it converges to its own minimum.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.inputs import TrainingData
from rosenblatt.preprocessing import Encoding


@dataclass(frozen=True, eq=False)
class HeadStart:
    """A fitted model's parameters, and the encoding that says what each multiplies."""

    parameters: Floats
    encoding: Encoding | None

    def on(self, data: TrainingData) -> Floats | None:
        """The parameters for a fold's features, which may have other levels or words. None if its columns differ."""
        if data.units is not None or data.n_outputs != len(self.parameters):
            return None
        if self.encoding is None or data.encoding is None:
            return self.parameters if data.parts.shape[1] + 1 == self.parameters.shape[1] else None
        if data.encoding.columns != self.encoding.columns:
            return None
        if data.encoding.terms == self.encoding.terms:
            return self.parameters
        bias = self.encoding.width
        sources = np.array([*(self._places.get(name, -1) for name in data.encoding.names()), bias])
        return np.asarray(self.parameters.take(sources, axis=1) * (sources >= 0))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.encoding.names() if self.encoding else ())}
