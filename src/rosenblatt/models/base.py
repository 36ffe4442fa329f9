"""What every model shares: the way from raw rows to training data, and from raw rows to an output."""

import math
import threading
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Any, ClassVar, Literal, Self

import numpy as np

from rosenblatt.core.arrays import Array, Floats, is_dask
from rosenblatt.core.errors import DataError, DivergedError, NotFittedError, SettingError, TrainingWarning
from rosenblatt.core.history import History, StopReason
from rosenblatt.core.neuron import Tie, choose_class
from rosenblatt.core.settings import draw_seed
from rosenblatt.data.classes import known_classes, output_count
from rosenblatt.data.inputs import TrainingData, classification_data, regression_data
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.data.scoring import Finish, linear_output
from rosenblatt.kernels.rows import as_rows
from rosenblatt.model_selection.threshold import Threshold, check_threshold, plan_threshold
from rosenblatt.models.columns import (
    features_in_stream,
    features_of,
    first_features,
    growth_of,
    input_names,
    numbered_as_trained,
)
from rosenblatt.models.settings import Setting
from rosenblatt.preprocessing import Encoding
from rosenblatt.preprocessing.growing import Arrivals, Growth
from rosenblatt.preprocessing.revising import Revision
from rosenblatt.preprocessing.units.layer import Units
from rosenblatt.preprocessing.units.stream import FirstRows, follow_stream
from rosenblatt.preprocessing.units.training import prescaled_beside, with_units
from rosenblatt.preprocessing.units.wiring import draw_units
from rosenblatt.solvers.epochs.state import RowState


class Model:
    """A neuron that can be trained. Two classes share one output, which speaks for the later. More have one each.

    It needs no scikit-learn, which takes a second to import. Other code asks a model what it can do, not its name.
    """

    kind: ClassVar[str]
    """Its name in the model file and on the command line."""
    classifies: ClassVar[bool] = False
    gives_probabilities: ClassVar[bool] = False
    learns_from_mistakes: ClassVar[bool] = False
    """Whether its history counts mistakes by epoch, and not costs by iteration."""
    stored: ClassVar[Mapping[str, Any]] = MappingProxyType(
        {"means_": Floats | None, "threshold_": float | None, "units_": Units | None}
    )
    """Further fitted attributes that the model file keeps, with their types. A subclass lists only its own."""

    declared_settings: ClassVar[Mapping[str, Setting]]
    """Its settings by name, in the constructor's order. `models/settings.py` says how they are declared."""

    _not_fitted: ClassVar[type[Exception]] = NotFittedError
    _warning: ClassVar[type[Warning]] = TrainingWarning

    features: Any = "auto"
    units: int | Literal["auto"] = 0
    random_state: Any
    shuffle: bool
    threshold: Threshold = None
    n_jobs: int | None
    class_weight: Any
    classes_: Array
    coef_: Floats
    intercept_: Any
    n_iter_: int
    n_features_in_: int
    feature_names_in_: Array
    stop_reason_: StopReason
    history_: History
    encoding_: Encoding | None = None
    """How a frame's columns become numbers. A model that was fitted on an array has none."""
    means_: Floats | None = None
    """The training mean of each of `encode`'s features, from which `explain` measures."""
    threshold_: float | None = None
    """The threshold that was given or chosen: a probability if the model gives those, and otherwise a score."""
    units_: Units | None = None
    """The association units, if there are any. Their weights follow the features' in `coef_`."""
    _first_rows: FirstRows | None = None
    context_: dict[str, Any]
    """JSON values that the model file carries for whoever made the model, such as how its table was read."""

    @property
    def _lock(self) -> "threading.RLock":
        """Threads that feed one stream take turns."""
        return self.__dict__.get("_turns") or self.__dict__.setdefault("_turns", threading.RLock())  # type: ignore[no-any-return]

    def __getstate__(self) -> dict[str, Any]:
        """A stream learns in place, so a copy of the model gets a state of its own."""
        state: Any = super().__getstate__()
        kept = {name: value for name, value in state.items() if name not in ("_turns", "_shortcut")}
        return kept | {name: value.copy() for name, value in kept.items() if isinstance(value, RowState)}

    @classmethod
    def textbook(cls, **params: Any) -> Self:
        """The plain method: a zero start, rows in order, no scaling, and no stop but the lesson's own."""
        textbook = {name: setting.textbook for name, setting in cls.declared_settings.items()}
        return cls(**textbook | params)

    def settings(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in self.declared_settings}

    def clone(self, **changes: Any) -> Self:
        """An unfitted model with the same settings, but for the `changes`."""
        return type(self)(**self.settings() | changes)

    def check_settings(self) -> None:
        """Raise if a setting makes no sense."""
        for name, setting in self.declared_settings.items():
            if setting.check:
                setting.check(name, getattr(self, name))

    def check_usable(self) -> None:
        """Raise unless training has left a model."""
        if not self._fitted:
            raise self._not_fitted(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        if self.stop_reason_ == "diverged":
            raise DivergedError("Training diverged, so there is no model. Fit again with a lower learning rate.")

    def fit(self, X: Any, y: Any, *, sample_weight: Any = None) -> Self:
        """Train on all the rows."""
        raise NotImplementedError

    def on_features(self) -> Self:
        """A view of the fitted model that takes what `encode` gives, so that a table need not be encoded again."""
        view = object.__new__(type(self))  # A copy would also copy the state of training.
        vars(view).update(vars(self))
        view.set_columns(None, self.n_encoded)
        return view

    # From raw rows to an output.

    def predict(self, X: Any) -> Any:
        """Each row's label, or a regressor's value."""
        self.check_usable()
        return self._output(X, partial(_labels, self.classes_, self._chooser()) if self.classifies else plain_scores)

    def scores(self, X: Any) -> Any:
        """The scores, always of shape (rows, outputs)."""
        return self._output(X, np.asarray)

    def choose(self, scores: Floats) -> Array:
        """Each row's place in `classes_`, from its `scores`."""
        return self._chooser()(scores)

    def tie_rule(self) -> Tie:
        """What a score of exactly 0 means with two classes."""
        return "negative"

    def score_threshold(self) -> float:
        """The score at which the later of two classes begins. `tie_rule` holds there, and not at 0."""
        threshold = self.threshold_ if isinstance(self.threshold, str) else self.threshold
        if threshold is None:
            return 0.0
        return math.log(threshold / (1 - threshold)) if self.gives_probabilities else float(threshold)

    def encode(self, X: Any) -> Any:
        """The rows as numbers, after the feature stage."""
        X = numbered_as_trained(X, getattr(self, "context_", {}))
        try:
            return features_of(X, self.encoding_)
        except DataError:
            if not self._is_stream:
                raise
        return features_in_stream(X, self)

    def encoded_scores(self, numbers: Any) -> Any:
        """The scores of rows that have been through `encode`."""
        return self._encoded_output(numbers, np.asarray)

    # The weights.

    @property
    def is_linear(self) -> bool:
        """Whether the scores are `encode(X) @ coef_.T + intercept_`."""
        return self.units_ is None

    @property
    def n_outputs(self) -> int:
        return output_count(self.classes_) if self.classifies else 1

    @property
    def n_encoded(self) -> int:
        """The number of features that `encode` gives."""
        return self.n_features_in_ if self.encoding_ is None else self.encoding_.width

    def weight_names(self) -> list[str]:
        """What each weight multiplies."""
        names = self.encoding_.names() if self.encoding_ else [f"x{index}" for index in range(self.n_features_in_)]
        return [*names, *self.units_.names()] if self.units_ else names

    def parameters(self) -> Floats:
        """`coef_` and `intercept_` as one array of shape (outputs, features + 1), with the bias last."""
        weights, biases = self._weights_and_biases()
        return np.concatenate((weights, biases[:, np.newaxis]), axis=1)

    def set_parameters(self, parameters: Floats) -> None:
        """Set `coef_` and `intercept_` from (outputs, features + 1), in scikit-learn's shapes."""
        coef = parameters[:, :-1].copy()
        intercept = parameters[:, -1].copy()
        self.coef_, self.intercept_ = (coef, intercept) if self.classifies else (coef[0], intercept[0])

    def export_state(self) -> dict[str, Array]:
        """What training needs to go on, beyond the public attributes, as arrays of finite numbers."""
        raise NotImplementedError

    def import_state(self, state: Mapping[str, Floats]) -> None:
        """Take up what `export_state` gave, once the public attributes are set.

        The state comes from a file, and kernels check no bounds: raise KeyError or ValueError unless it fits.
        """
        raise NotImplementedError

    # What each model's `fit` begins and ends with.

    @property
    def _fitted(self) -> bool:
        return "stop_reason_" in self.__dict__

    @property
    def _is_stream(self) -> bool:
        """Whether it learns from batches. A saved model shows that by a history of one step and no reason to stop."""
        return self._arrivals.n_rows > 0 or (self.n_iter_ == 1 and self.stop_reason_ == "max_iter")

    def _prepare(
        self, X: Any, y: Any, sample_weight: Any, *, resume: bool, classes: Any = None, stream: bool = False
    ) -> TrainingData:
        """Checked rows of numbers. To `resume` is to keep the fitted model's columns and classes, if there is one."""
        self.check_settings()
        if is_dask(X):
            from rosenblatt.data.dask.blocks import check_indexes

            check_indexes(X, y=y, sample_weight=sample_weight)
        resume = resume and self._fitted
        may_grow = resume and stream and self.encoding_
        growth, revision = growth_of(X, y, self, sample_weight) if may_grow else (None, None)
        if resume:
            encoding = growth.encoding if growth else self.encoding_
            numbers = growth.features if growth else self.encode(X)
        else:
            encoding, numbers = first_features(X, self.features, sample_weight, stream=stream, n_jobs=self.n_jobs)
        if self.classifies:
            classes = known_classes(classes, self.classes_ if resume else None)
            data = classification_data(numbers, y, sample_weight, self.n_jobs, self.class_weight, classes)
        else:
            data = regression_data(numbers, y, sample_weight, self.n_jobs)
        if growth:
            self._grow(growth, revision)
        elif resume:
            self._check_width(data.parts.shape[1])
        self._notice_target(y)
        if self.threshold is not None:
            data = data._replace(threshold=plan_threshold(self, X, y, sample_weight, data.classes, stream=stream))
        data = data.encoded_by(encoding, input_names(X, encoding), resumed=resume)
        return self._through_units(data, stream=stream)

    def _through_units(self, data: TrainingData, *, stream: bool) -> TrainingData:
        units, kept = (self.units_, self._first_rows) if data.resumed else (None, FirstRows())
        if self.units and stream and kept is not None:
            if data.resumed and hasattr(self, "feature_names_in_"):  # The model may start again on the kept rows.
                data = data._replace(names=self.feature_names_in_.tolist())
            data, units = follow_stream(data, kept, units, partial(self._draw_units, or_none=False))
        elif self.units and not data.resumed:
            units = self._draw_units(data, or_none=True)
        return with_units(data, units, shuffled=self.shuffle and not stream, in_epochs=self.learns_from_mistakes)

    def _draw_units(self, data: TrainingData, *, or_none: bool) -> Units | None:
        scaled = bool(getattr(self, "standardize", True))
        return draw_units(data, self.units, draw_seed(self.random_state), scaled=scaled, or_none=or_none)

    def _grow(self, growth: Growth, revision: Revision | None) -> None:
        """Take up a batch's new columns, categories, words and gaps, each with a weight of 0."""
        changed = growth.encoding is not self.encoding_
        if changed:
            features = revision.features if revision else Rearrangement.none(self.n_encoded)
            self._rearrange(features.inserted(growth.places), growth.encoding)
        for column in revision.columns if revision else ():
            self._arrivals.waiting.pop(column, None)
        self._arrivals.record(growth.n_rows, growth.sightings, grew=changed)

    def _rearrange(self, features: Rearrangement, encoding: Encoding) -> None:
        parameters = self.parameters()
        means = self.means_
        if means is not None:  # The bias takes over what a dropped feature added on average.
            dropped = features.dropped
            parameters[:, -1] += parameters[:, dropped] @ means[dropped]
            self.means_ = features.of(means, features.earlier)
        self._rearrange_state(features, prescaled_beside(encoding.prescaled(), self.units_))
        self.units_ = self.units_ and self.units_.rearranged(features)
        self._first_rows = self._first_rows and self._first_rows.rearranged(features)
        self.history_ = replace(self.history_, weights=features.of(self.history_.weights))
        self.encoding_ = encoding
        self.n_features_in_ = len(encoding.inputs)
        if hasattr(self, "feature_names_in_"):
            self.feature_names_in_ = np.array(encoding.inputs, dtype=object)
        self.set_parameters(features.of(parameters))

    def _rearrange_state(self, features: Rearrangement, prescaled: Array) -> None:
        """Do the same for what the stream goes on from."""
        raise NotImplementedError

    def _prepare_batch(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> TrainingData:
        if self.classifies and isinstance(self.class_weight, str):
            raise SettingError(
                f"class_weight={self.class_weight!r} needs all the rows at once. Give partial_fit a dict."
            )
        return self._prepare(X, y, sample_weight, resume=True, classes=classes, stream=True)

    def _adopt(
        self,
        data: TrainingData,
        parameters: Floats | None,
        stop_reason: StopReason,
        history: History,
        complaint: str = "",
    ) -> Self:
        """Become the model that training found. Nothing changes before this, so a failure leaves the old model."""
        if not data.resumed:
            width = data.units.n_features if data.units else data.parts.shape[1]
            self.set_columns(data.encoding, len(data.encoding.inputs) if data.encoding else width, data.names)
            self.context_ = {}
        self.units_ = data.units
        self._first_rows = data.first_rows
        if self.classifies:
            self.classes_ = data.classes
        if parameters is not None:  # A stream's are read out of its state when they are asked for.
            self.set_parameters(parameters)
        self.stop_reason_ = stop_reason
        self.history_ = history
        self.n_iter_ = len(history)
        if stop_reason != "diverged":
            self._adopt_threshold(data)
        if complaint:
            warnings.warn(complaint, self._warning, stacklevel=3)
        return self

    def _keep_means(self, means: Floats | None, data: TrainingData) -> None:
        """Of the features, and not of any units that follow them."""
        self.means_ = None if means is None else means[: len(means) - len(data.units or ())].copy()

    def _adopt_threshold(self, data: TrainingData) -> None:
        self.threshold_ = data.threshold and data.threshold(self)

    def set_columns(self, encoding: Encoding | None, count: int, names: list[str] | None = None) -> None:
        """Take `count` input columns as the model's own. Without an encoding they are numbers already."""
        self.encoding_ = encoding
        self.n_features_in_ = count
        self._arrivals = Arrivals()
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _notice_target(self, y: Any) -> None:
        """Called with the target of each `fit` and `partial_fit`, for scikit-learn's sake."""

    @property
    def _n_weights(self) -> int:
        """The number of weights of each output."""
        return self.units_.n_features + len(self.units_) if self.units_ else self.n_encoded

    def _check_width(self, width: int) -> None:
        if width != self.n_encoded:
            raise DataError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )

    def _weights_and_biases(self) -> tuple[Floats, Floats]:
        """The one gate between attributes that a user may edit and kernels that check no bounds."""
        weights = np.ascontiguousarray(self.coef_, float)
        biases = np.ascontiguousarray(self.intercept_, float)
        outputs = self.n_outputs
        width = self._n_weights
        if weights.shape[-1] != width or weights.size != outputs * width or biases.size != outputs:
            raise DataError(
                f"coef_ has the shape {weights.shape} and intercept_ {biases.shape}, but this model's features and "
                f"classes call for {(outputs, width)} and {(outputs,)}. Undo the edit, or fit again."
            )
        return weights.reshape(outputs, width), biases.reshape(outputs)

    def _chooser(self) -> Callable[[Floats], Array]:
        if self.threshold is None:
            return partial(choose_class, tie=self.tie_rule())
        check_threshold(self, len(self.classes_))
        return partial(_choose_at, self.score_threshold(), self.tie_rule())

    def _scorer(self) -> Callable[..., Array]:
        """From checked rows, a `Finish` and a number of threads to the output. It pickles, to run on a cluster."""
        return partial(self.units_.output if self.units_ else _linear_output, *self._weights_and_biases())

    def _output(self, X: Any, finish: Finish) -> Any:
        self.check_usable()
        if self.encoding_ is not None and self.encoding_.is_plain:
            with suppress(DataError):  # Scoring comes upon any empty cell, so there is no need to look first.
                numbers = features_of(numbered_as_trained(X, self.context_), self.encoding_, unchecked=True)
                return self._encoded_output(numbers, finish)
        return self._encoded_output(self.encode(X), finish)

    def _encoded_output(self, numbers: Any, finish: Finish) -> Any:
        names = self.encoding_.columns if self.encoding_ is not None and self.encoding_.is_plain else None
        if is_dask(numbers):
            from rosenblatt.data.dask.blocks import width_of
            from rosenblatt.data.dask.outputs import lazy_output

            self._check_width(width_of(numbers))
            return lazy_output(numbers, self._scorer(), finish, self.n_outputs)
        rows = as_rows(numbers, any_order=True)
        self._check_width(rows.shape[1])
        return self._scorer()(rows, finish, self.n_jobs, names)


def plain_scores(scores: Floats) -> Floats:
    """One neuron's scores as a vector, and several neurons' as they are."""
    return scores[:, 0] if scores.shape[1] == 1 else scores


def _linear_output(weights: Floats, biases: Floats, rows: Any, finish: Finish, *options: Any) -> Array:
    return linear_output(rows, weights, biases, finish, *options)


def _choose_at(threshold: float, tie: Tie, scores: Floats) -> Array:
    return choose_class(scores - threshold, tie)


def _labels(classes: Array, choose: Callable[[Floats], Array], scores: Floats) -> Array:
    return np.asarray(classes.take(choose(scores)))
