"""What every model shares: its settings, its weights, and the steps before and after training."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Any, ClassVar, Literal, Self

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import DataError, DivergedError, NotFittedError, TrainingWarning, UnlikeRowsWarning
from rosenblatt.core.history import History, StopReason
from rosenblatt.core.links import Identity, InverseLink, Sigmoid, Softmax
from rosenblatt.core.neuron import Tie, choose_class
from rosenblatt.data.curves import Curves
from rosenblatt.data.inputs import TrainingData, check_aligned, regression_data
from rosenblatt.data.scoring import Finish
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.frame import is_table
from rosenblatt.io.one_row import is_record
from rosenblatt.io.unlike import Oddities
from rosenblatt.model_selection.protocol import Threshold
from rosenblatt.models.outputs import Scorer, output_of, weighted_sums
from rosenblatt.models.settings import Setting
from rosenblatt.preprocessing import Choices, Encoding
from rosenblatt.preprocessing.matching import match, numbered_as_trained
from rosenblatt.preprocessing.preprocessor import Preprocessor, UnitSettings
from rosenblatt.preprocessing.units.layer import Units


class Model:
    """A neuron that can be trained, behind a `Preprocessor`. As it stands here it predicts a quantity.

    `Classifier` adds classes and a threshold, and `IncrementalModel` adds streams. A model's `fit` calls `_prepare`,
    trains, and hands the result to `_adopt`.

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
    _in_fold = False

    # The settings that are read here. A model that lacks one behaves as with the value shown.
    features: Any = "auto"
    units: int | Literal["auto"] = 0
    random_state: Any
    shuffle: bool
    threshold: Threshold = None
    n_jobs: int | None
    class_weight: Any

    # What training leaves.
    classes_: Array
    coef_: Floats
    intercept_: Any
    n_iter_: int
    stop_reason_: StopReason
    history_: History
    means_: Floats | None = None
    """The training mean of each of `encode`'s features, from which `explain` measures."""
    threshold_: float | None = None
    """The threshold that was given or chosen: a probability if the model gives those, and otherwise a score."""
    context_: dict[str, Any]
    """JSON values that the model file carries for whoever made the model, such as how its table was read."""
    _preprocessor = Preprocessor()

    # The settings.

    @classmethod
    def textbook(cls, **params: Any) -> Self:
        """The plain method: a zero start, rows in order, no scaling, and no stop but the lesson's own.

        Parameters
        ----------
        **params
            Any of the constructor's settings, in place of the textbook's.

        Returns
        -------
        An unfitted model.

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> Perceptron.textbook(max_iter=5).keep
        'last'
        """
        textbook = {name: setting.textbook for name, setting in cls.declared_settings.items()}
        return cls(**textbook | params)

    def settings(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in self.declared_settings}

    def clone(self, **changes: Any) -> Self:
        """An unfitted model with the same settings, but for the `changes`."""
        return type(self)(**self.settings() | changes)

    def clone_for_fold(self) -> Self:
        """A clone that will only be scored, and so is spared its intervals and the state for a stream."""
        clone = self.clone()
        clone._in_fold = True
        return clone

    def with_head_start(self) -> Self:
        """A clone of a fitted model, to be cross-validated on the same rows. Its own clones may start from the fit."""
        return self.clone()

    def check_settings(self) -> None:
        """Raise if a setting makes no sense."""
        for name, setting in self.declared_settings.items():
            value = getattr(self, name)
            if value is not setting.default and setting.check:
                setting.check(name, value)

    def choices(self) -> Choices:
        """What the settings ask of the encoders."""
        return Choices.of(self.features).with_guards(guarded=self._guards_cells)

    @property
    def names_columns(self) -> bool:
        """Whether a setting other than `features` names columns, so that a frame's numbers alone will not do."""
        return False

    @property
    def _guards_cells(self) -> bool:
        """Only the defaults do. A user who states the scaling or the penalty gets that method on the cells as given."""
        return getattr(self, "standardize", None) == "auto"

    # What the preprocessor knows, by scikit-learn's names.

    @property
    def encoding_(self) -> Encoding | None:
        """How a frame's columns become numbers. A model that was fitted on an array has none."""
        return self._preprocessor.encoding

    @property
    def units_(self) -> Units | None:
        """The association units, if there are any. Their weights follow the features' in `coef_`."""
        return self._preprocessor.units

    @units_.setter
    def units_(self, units: Units | None) -> None:
        self._preprocessor = replace(self._preprocessor, units=units)

    @property
    def curves_(self) -> Curves | None:
        """The curves and pairs, if there are any. Their values at the knots follow the features' weights in `coef_`."""
        return self._preprocessor.curves

    @curves_.setter
    def curves_(self, curves: Curves | None) -> None:
        if curves is not None:
            curves.check(self.n_encoded, self.n_outputs)
        self._preprocessor = replace(self._preprocessor, curves=curves)

    @property
    def n_features_in_(self) -> int:
        """The number of columns that `fit` was given."""
        if not self._preprocessor.n_columns:
            raise AttributeError(f"This {type(self).__name__} has no n_features_in_ until it is fitted.")
        return self._preprocessor.n_columns

    @n_features_in_.setter
    def n_features_in_(self, count: int) -> None:
        self._preprocessor = replace(self._preprocessor, n_columns=count)

    @property
    def feature_names_in_(self) -> Array:
        """The names of those columns. A model that was fitted on an array lacks this attribute."""
        if self._preprocessor.column_names is None:
            raise AttributeError(f"This {type(self).__name__} has no feature_names_in_.")
        return self._preprocessor.column_names

    @feature_names_in_.setter
    def feature_names_in_(self, names: Array) -> None:
        self._preprocessor = replace(self._preprocessor, column_names=names)

    @property
    def n_encoded(self) -> int:
        """The number of features that `encode` gives."""
        return self._preprocessor.n_features

    def set_columns(self, encoding: Encoding | None, count: int, names: list[str] | None = None) -> None:
        """Take `count` input columns as the model's own. Without an encoding they are numbers already."""
        self._preprocessor = replace(
            Preprocessor.of_columns(encoding, count, names), units=self.units_, curves=self.curves_
        )

    def on_features(self) -> Self:
        """A view of the fitted model that takes what `encode` gives, so that a table need not be encoded again."""
        view = object.__new__(type(self))  # A copy would also copy the state of training.
        vars(view).update(vars(self))
        view.set_columns(None, self.n_encoded)
        return view

    # From raw rows to an output.

    def check_fitted(self) -> None:
        """Raise unless the model has been trained, with whatever result."""
        if not self._fitted:
            raise self._not_fitted(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def check_usable(self) -> None:
        """Raise unless training has left a model."""
        self.check_fitted()
        if self.stop_reason_ == "diverged":
            raise DivergedError("Training diverged, so there is no model. Fit again with a lower learning rate.")

    def predict(self, X: Any) -> Any:
        """Each row's value.

        Parameters
        ----------
        X
            Rows with the columns that `fit` was given. A frame's are matched by name.

        Returns
        -------
        array of shape (rows,)
            The result for a Dask collection is lazy.

        Examples
        --------
        >>> from rosenblatt import LinearNeuron
        >>> LinearNeuron().fit([[1], [2]], [10, 20]).predict([[3]]).round(9).tolist()
        [30.0]
        """
        self.check_usable()
        return self._output(X, self.inverse_link.in_numpy)

    def scores(self, X: Any) -> Any:
        """The scores, always of shape (rows, outputs)."""
        return self._quiet_output(X, np.asarray)

    def encode(self, X: Any) -> Any:
        """The rows as numbers, before any association units.

        Parameters
        ----------
        X
            Rows with the columns that `fit` was given.

        Returns
        -------
        array or CSR array of shape (rows, n_encoded)
            A model that was fitted on an array gives `X` back.

        Examples
        --------
        >>> import pandas as pd
        >>> from rosenblatt import Perceptron
        >>> table = pd.DataFrame({"site": ["north", "east", "north", "east"]})
        >>> Perceptron().fit(table, [0, 1, 0, 1]).encode(table).shape
        (4, 2)
        """
        return self._transform(numbered_as_trained(X, getattr(self, "context_", {})))

    def encoded_scores(self, numbers: Any) -> Any:
        """The scores of rows that have been through `encode`."""
        return self._encoded_output(numbers, np.asarray)

    def choose(self, scores: Floats) -> Array:
        """Each row's place in `classes_`, from its `scores`."""
        return choose_class(scores, self.tie_rule())

    @property
    def inverse_link(self) -> InverseLink:
        """How scores become a regressor's values or a classifier's probabilities. A model with a loss asks that."""
        if not self.classifies:
            return Identity()
        return Sigmoid() if self.n_outputs == 1 else Softmax()

    def tie_rule(self) -> Tie:
        """What a score of exactly 0 means with two classes."""
        return "negative"

    def score_threshold(self) -> float:
        """The score at which the later of two classes begins."""
        return 0.0

    def _transform(self, X: Any) -> Any:
        return self._preprocessor.transform(X)

    @property
    def _is_stream(self) -> bool:
        return False

    def oddities(self, X: Any) -> Oddities:
        """How unlike training's these rows are. Only raw rows in memory can tell, and a stream is expected to drift."""
        encoding = self._preprocessor.encoding
        if encoding is None or self._is_stream:
            return Oddities.none()
        table, is_raw = match(numbered_as_trained(X, self.context_), encoding)
        frame = batches_of(table).local if is_raw else None
        return Oddities.none() if frame is None else encoding.oddities(frame)

    def _output(self, X: Any, finish: Finish) -> Any:
        """The output for a user's rows, with a warning if they are clearly unlike training's."""
        if self._preprocessor.encoding is None:
            return self._quiet_output(X, finish)
        X = [X] if is_record(X) else numbered_as_trained(X, self.context_)
        output, oddities = self._output_of_one_row(X, finish) or self._output_of_table(X, finish)
        for sentence in oddities.sentences() if oddities else ():
            warnings.warn(sentence, UnlikeRowsWarning, stacklevel=3)
        return output

    def _output_of_table(self, X: Any, finish: Finish) -> tuple[Any, Oddities]:
        if is_table(X):  # So that both looks at the rows share one reading of each column.
            X = batches_of(X).rows
        return self._quiet_output(X, finish), self.oddities(X)

    def _output_of_one_row(self, X: Any, finish: Finish) -> tuple[Any, Oddities | None] | None:
        """The short way. It leaves a row that is at fault to the long one, which says what is wrong."""
        one_row = self._preprocessor.one_row
        record = one_row.record_in(X)
        if record is None:
            return None
        self.check_usable()
        try:
            row, oddities = one_row.read(record)
            output = self._encoded_output(one_row.as_rows(row), finish)
        except DataError:
            return None
        return output, None if oddities is None or self._is_stream else oddities

    def _quiet_output(self, X: Any, finish: Finish) -> Any:
        self.check_usable()
        encoding = self._preprocessor.encoding
        if encoding is None:
            return self._encoded_output(X, finish)
        if encoding.is_plain:
            with suppress(DataError):  # Scoring comes upon any empty cell, so there is no need to look first.
                features = self._preprocessor.transform(numbered_as_trained(X, self.context_), unchecked=True)
                return self._encoded_output(features, finish)
        return self._encoded_output(self.encode(X), finish)

    def _encoded_output(self, features: Any, finish: Finish) -> Any:
        encoding = self._preprocessor.encoding
        names = encoding.columns if encoding is not None and encoding.is_plain else None
        return output_of(
            features,
            self._scorer(),
            finish,
            self._check_width,
            n_outputs=self.n_outputs,
            n_jobs=self.n_jobs,
            names=names,
        )

    def _scorer(self) -> Scorer:
        layer = self._preprocessor.units or self._preprocessor.curves
        return partial(layer.output if layer else weighted_sums, *self._weights_and_biases())

    def _check_width(self, width: int) -> None:
        if width != self._preprocessor.n_features:
            raise DataError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )

    # The weights.

    @property
    def is_linear(self) -> bool:
        """Whether the scores are `encode(X) @ coef_.T + intercept_`."""
        return self.units_ is None and self.curves_ is None

    @property
    def minimises_squared_error(self) -> bool:
        """Whether its cost is the mean squared error, with any penalty."""
        return False

    @property
    def n_outputs(self) -> int:
        """The number of scores that each row gets."""
        return 1

    def weight_names(self) -> list[str]:
        """What each weight multiplies.

        Returns
        -------
        list of str
            The features' names, such as `site=north`, and then any units' or knots', such as `age@30`. An array's
            are `x0`, `x1` and so on.

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> Perceptron().fit([[0, 1], [1, 0]], [0, 1]).weight_names()
        ['x0', 'x1']
        """
        self.check_fitted()
        return self._preprocessor.input_names()

    def parameters(self) -> Floats:
        """`coef_` and `intercept_` as one array of shape (outputs, features + 1), with the bias last."""
        weights, biases = self._weights_and_biases()
        return np.concatenate((weights, biases[:, np.newaxis]), axis=1)

    def set_parameters(self, parameters: Floats) -> None:
        """Set `coef_` and `intercept_` from (outputs, features + 1), in scikit-learn's shapes."""
        coef = parameters[:, :-1].copy()
        intercept = parameters[:, -1].copy()
        self.coef_ = coef if self.classifies else coef[0]
        self.intercept_ = intercept if self.classifies else intercept[0]

    def export_state(self) -> dict[str, Array]:
        """What training needs to go on, beyond the public attributes, as arrays of finite numbers."""
        raise NotImplementedError

    def import_state(self, state: Mapping[str, Floats]) -> None:
        """Take up what `export_state` gave, once the public attributes are set.

        The state comes from a file, and kernels check no bounds: raise KeyError or ValueError unless it fits.
        """
        raise NotImplementedError

    @property
    def _n_weights(self) -> int:
        """The number of weights of each output."""
        return self._preprocessor.n_inputs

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

    # Before and after training.

    def fit(self, X: Any, y: Any, *, sample_weight: Any = None) -> Self:
        """Train on all the rows."""
        raise NotImplementedError

    @property
    def _fitted(self) -> bool:
        return "stop_reason_" in self.__dict__

    def _prepare(self, X: Any, y: Any, sample_weight: Any, *, resume: bool) -> TrainingData:
        """Checked rows of numbers. To `resume` is to keep the fitted model's columns and classes, if there is one."""
        self._check_inputs(X, y, sample_weight, stream=False)
        resumed = resume and self._fitted
        preprocessor, data = self._preprocess(X, y, sample_weight, None, resumed=resumed, stream=False)
        data = self._plan_threshold(data._replace(in_fold=self._in_fold), X, y, sample_weight, stream=False)
        return preprocessor.add_units(X, data, self._unit_settings(), resumed=resumed, stream=False)

    def _check_inputs(self, X: Any, y: Any, sample_weight: Any, *, stream: bool) -> None:
        self.check_settings()
        check_aligned(X, y, sample_weight)

    def _preprocess(
        self, X: Any, y: Any, sample_weight: Any, classes: Any, *, resumed: bool, stream: bool
    ) -> tuple[Preprocessor, TrainingData]:
        """The model's preprocessor, or else one that is fitted to `X`; and the features with their targets."""
        if resumed:
            data = self._with_targets(self.encode(X), y, sample_weight, classes, resumed=True)
            self._check_width(data.parts.shape[1])
            return self._preprocessor, data
        preprocessor, features = Preprocessor.fit(X, self.choices(), sample_weight, stream=stream, n_jobs=self.n_jobs)
        return preprocessor, self._with_targets(features, y, sample_weight, classes, resumed=False)

    def _with_targets(self, features: Any, y: Any, sample_weight: Any, classes: Any, *, resumed: bool) -> TrainingData:
        return regression_data(features, y, sample_weight, self.n_jobs)

    def _plan_threshold(self, data: TrainingData, X: Any, y: Any, sample_weight: Any, *, stream: bool) -> TrainingData:
        """A classifier may choose its threshold on held-out rows. That can fail, so it comes before training."""
        return data

    def _unit_settings(self) -> UnitSettings:
        standardized = bool(getattr(self, "standardize", True))
        return UnitSettings(self.units, self.random_state, standardized, self.shuffle, self.learns_from_mistakes)

    def _adopt(
        self, data: TrainingData, parameters: Floats, stop_reason: StopReason, history: History, warning: str = ""
    ) -> Self:
        """Become the model that training found. Nothing changes before this, so a failure leaves the old model."""
        self._preprocessor = data.preprocessor
        if not data.resumed:
            self.context_ = {}
        self._adopt_run(parameters, history)
        self.stop_reason_ = stop_reason
        self.n_iter_ = len(history)
        self._adopt_targets(data)
        if warning:
            warnings.warn(warning, self._warning, stacklevel=3)
        return self

    def _adopt_run(self, parameters: Floats, history: History) -> None:
        self.set_parameters(parameters)
        self.history_ = history

    def _adopt_targets(self, data: TrainingData) -> None:
        """A classifier keeps its classes and its threshold."""

    def _keep_means(self, means: Floats | None, data: TrainingData) -> None:
        """Keep the means of the features, and not of any units that follow them."""
        self.means_ = None if means is None else means[: data.preprocessor.n_features].copy()
