"""What model selection needs of Rosenblatt's models. It lies below `models/`, and so cannot import them."""

from typing import Any, ClassVar, Literal, Protocol, Self, TypeGuard

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.preprocessing import Choices

Threshold = float | Literal["f1", "balanced"] | None
"""A score or a probability, or the metric by which to choose one."""


class OurModel(Protocol):
    """One of Rosenblatt's models, as opposed to one of scikit-learn's. `models.base.Model` describes each member."""

    classifies: ClassVar[bool]
    gives_probabilities: ClassVar[bool]

    features: Any
    class_weight: Any
    threshold: Threshold
    n_jobs: int | None

    classes_: Array
    threshold_: float | None

    @property
    def names_columns(self) -> bool: ...

    def check_settings(self) -> None: ...

    def choices(self) -> Choices: ...

    def clone(self, **changes: Any) -> Self: ...

    def clone_for_fold(self) -> Self: ...

    def fit(self, X: Any, y: Any, *, sample_weight: Any = None) -> Self: ...

    def predict(self, X: Any) -> Any: ...

    def scores(self, X: Any) -> Any: ...

    def choose(self, scores: Floats) -> Array: ...

    def on_features(self) -> Self: ...


def is_ours(model: object) -> TypeGuard[OurModel]:
    """Whether this is one of Rosenblatt's models, fitted or not.

    `isinstance` cannot tell, since a model lacks its fitted attributes until it is fitted.
    """
    return hasattr(model, "on_features") and not isinstance(model, type)
