"""The linear neuron's settings, and its way from checked data to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from msgspec.structs import replace

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.settings import check_count, check_flag
from rosenblatt.core.wording import option
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.log_link import check_targets, exposures_in, per_unit_of_exposure
from rosenblatt.data.moments import ColumnMoments
from rosenblatt.data.parts import Part
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.io.written_targets import in_seconds
from rosenblatt.kernels.losses import Deviance, Gamma, Loss, Poisson, SquaredError
from rosenblatt.models.curves import check_curves, check_monotone, check_pairs
from rosenblatt.models.descent import DescentModel, Strength, standard_deviations
from rosenblatt.models.settings import (
    count_or,
    has_settings,
    non_negative,
    one_of,
    positive,
    seed,
    setting,
    share,
    thread_count,
    unit_count,
)
from rosenblatt.models.stream import stream_after_fit
from rosenblatt.models.terms import priors_of, with_average_for_new_values, with_strengths_by_term
from rosenblatt.preprocessing import Choices
from rosenblatt.solvers.curves.search import Pairs
from rosenblatt.solvers.epochs.state import RowState
from rosenblatt.solvers.factor import WIDEST_SPARSE, Factor, factor_of
from rosenblatt.solvers.minimise import minimise
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty
from rosenblatt.solvers.quadratic import Quadratic
from rosenblatt.solvers.recursive_least_squares import RecursiveLeastSquares
from rosenblatt.solvers.runs import Descent, at_once
from rosenblatt.solvers.tuning import ChosenPenalty

if TYPE_CHECKING:
    import pandas as pd

# A wider factor would swell the model file, and be slow to solve after every batch.
_WIDEST_KEPT_FACTOR = WIDEST_SPARSE

_LOSSES: dict[str, Loss] = {"squared_error": SquaredError(), "poisson": Poisson(), "gamma": Gamma()}


@has_settings
class LinearModel(DescentModel):
    """A regressor trained by gradient descent on a loss. By default, on plain numbers, it lands on least squares.

    `LinearNeuron.textbook()` is plain descent at a rate of 0.001.

    Parameters
    ----------
    loss
        "squared_error", "poisson" for counts, or "gamma" for amounts above 0, such as prices. With the last two, the
        prediction is the exponential of the score.
    exposure
        With those two, a column that multiplies the prediction, such as the years that a policy ran. An array's
        columns are numbered from 0. Its logarithm is the first feature, and has a weight of exactly 1.
    alpha
        The strength of the penalty on the standardised weights, as in scikit-learn's `ElasticNet`. 0 means none, and
        "cv" chooses it by cross-validation. "auto" takes none on plain numbers. With categories, text, dates, empty
        cells or units, it gives each term the strength under which the targets are likeliest.
    l1_ratio
        The share of the penalty that is L1, from 0 (ridge) to 1 (the lasso). Above 0, alpha="auto" means "cv".
    learning_rate
        "auto", or the step on the gradient summed over rows, in the input's units.
    batch_size
        The rows that each update sums over: None for all, 1 for stochastic descent, or a mini-batch.
    max_iter
        The most iterations to run. With batches, an iteration is an epoch.
    tol
        At a given rate, stop when the cost changes by no more than this. With "auto", stop when about this share
        of the cost is left to gain.
    curves
        True gives each column of numbers a curve in place of its weight, and a list of columns only those. Each bends
        as far as the rows ask, and levels off beyond them. A number as the penalty then holds for the straight parts.
    pairs
        With curves, the pairs of columns that act together: "auto" for those that the rows ask for, 0 for none, a
        count, or a list of pairs of names.
    monotone
        A dict from column to 1 or -1. The score then never falls, or never rises, as that column grows, whatever the
        other columns hold. Such a column always has a curve.
    features, units, fit_intercept, warm_start, n_jobs, verbose
        As for `Perceptron`.
    shuffle, random_state
        Split the rows into fresh batches each epoch, from this seed. The seed also draws the folds for "cv".

    Attributes
    ----------
    coef_, intercept_
        The model, in the input's units.
    alpha_, cross_validated_
        The strength that was used, and whether it was chosen from the rows. With "auto" it is the terms' typical one.
    stop_reason_
        "converged", "max_iter" or "diverged". A run that diverged refuses to predict.
    history_
        The cost, weights and bias before each iteration. The cost is the mean squared error, or the mean deviance,
        plus twice the penalty.

    Examples
    --------
    >>> from rosenblatt import LinearNeuron
    >>> LinearNeuron().fit([[100], [200], [300]], [1, 2, 3]).predict([[400]]).round(9).tolist()
    [4.0]
    """

    loss: Literal["squared_error", "poisson", "gamma"] = setting("squared_error", one_of(*_LOSSES))
    exposure: str | int | None = setting(None)
    alpha: Strength = setting("auto", non_negative("auto", "cv", None), textbook=0.0)
    l1_ratio: float = setting(0.0, share)
    learning_rate: float | Literal["auto"] = setting("auto", positive("auto"), textbook=1e-3)
    batch_size: int | None = setting(None, count_or(None))
    max_iter: int = setting(10_000, check_count)
    tol: float | None = setting(1e-12, non_negative(None), textbook=1e-6)
    features: Any = setting("auto")
    units: int | Literal["auto"] = setting(0, unit_count)
    curves: bool | Sequence[str | int] = setting(False, check_curves)
    pairs: Pairs = setting("auto", check_pairs)
    monotone: Mapping[Any, int] | None = setting(None, check_monotone)
    fit_intercept: bool = setting(True, check_flag)
    warm_start: bool = setting(False, check_flag)
    shuffle: bool = setting(False, check_flag)
    random_state: Any = setting(0, seed)
    n_jobs: int | None = setting(None, thread_count)
    verbose: bool | int = setting(False)

    kind = "linear"
    stored: ClassVar[Mapping[str, Any]] = {"alpha_": float, "cross_validated_": bool}
    alpha_ = 0.0
    _remembered: RecursiveLeastSquares | None = field(default=None, init=False)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from one more batch. With no rate and up to 128 features, that is an exact fit to all rows so far.

        The Poisson and gamma losses learn a row at a time instead, and come near that fit.
        If later rows keep contradicting the earlier ones, those are forgotten.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. A frame may bring new columns, categories and words.

        Returns
        -------
        The model itself.

        Examples
        --------
        >>> from rosenblatt import LinearNeuron
        >>> LinearNeuron().partial_fit([[1]], [3]).partial_fit([[2]], [5]).coef_.round(9).tolist()
        [2.0]
        """
        with self._lock:
            data = self._prepare_batch(X, y, sample_weight)
            return self._adopt(data, *self._learn_batch(data))

    @property
    def _guards_cells(self) -> bool:
        return self.alpha == "auto"

    def _loss(self, n_outputs: int) -> Loss:
        return _LOSSES[self.loss]

    @property
    def deviance(self) -> Deviance | None:
        """The loss, if it is one with a log link."""
        loss = self._loss(1)
        return loss if isinstance(loss, Deviance) else None

    def check_settings(self) -> None:
        super().check_settings()
        if self.exposure is None:
            return
        if isinstance(self.exposure, bool) or not isinstance(self.exposure, str | int):
            raise SettingError(f"{option('exposure')} names a column of X, so put the exposures there and name it.")
        if self.deviance is None:
            raise SettingError(f"{option('exposure')} needs {option('loss', 'poisson')} or {option('loss', 'gamma')}.")

    def choices(self) -> Choices:
        return super().choices() if self.exposure is None else replace(super().choices(), exposure=str(self.exposure))

    def exposures(self, X: Any) -> Floats | None:
        """The exposure of each of some rows in memory, if the model has one."""
        return None if self.exposure is None else exposures_in(self.encode(X))

    def set_parameters(self, parameters: Floats) -> None:
        super().set_parameters(parameters)
        if self.exposure is not None:  # Training sees that feature as 0, and so learns nothing of its weight.
            self.coef_[0] = 1

    def _with_targets(self, features: Any, y: Any, sample_weight: Any, classes: Any, *, resumed: bool) -> TrainingData:
        if resumed:
            self._check_same_exposure()
        data = super()._with_targets(features, in_seconds(y), sample_weight, classes, resumed=resumed)
        if self.deviance is None:
            return data
        check_targets(data.parts, self.deviance)
        if self.exposure is None:
            return data
        return data._replace(parts=per_unit_of_exposure(data.parts, self.deviance), before_exposure=data.parts)

    def _check_same_exposure(self) -> None:
        """Raise if training is to go on with another exposure, since the features would not have it."""
        first = self.encoding_.terms[:1] if self.encoding_ else []
        fitted_with = [term.columns[0] for term in first if term.kind == "offset"]
        if fitted_with != ([] if self.exposure is None else [str(self.exposure)]):
            raise SettingError(f"{option('exposure')} has changed since the model was fitted, so it must start anew.")

    def _start(self, data: TrainingData, coef_init: Any = None, intercept_init: Any = None) -> Floats:
        start = super()._start(data, coef_init, intercept_init)
        if self.exposure is not None:
            start[:, 0] = 0
        return start

    def _objective(self, data: TrainingData, groups: Any = None) -> tuple[Objective, ChosenPenalty | None]:
        if self._estimates_strengths(data):
            objective = self._penalised(data, policy=True)
            return with_strengths_by_term(
                data, objective, priors_of(data), groups, self._cross_validate, self._head_start
            )
        if self._cross_validates:
            objective = self._penalised(data, policy=True)
            choice = self._cross_validate(objective, groups)
            return objective.with_strength(choice.strength if choice else 0.0), choice
        return self._objective_at(data, self._given_strength), None

    def _conclude(self, data: TrainingData, objective: Objective, run: Descent) -> Descent:
        if self._estimates_strengths(data):
            run = run._replace(parameters=with_average_for_new_values(run.parameters, data, objective))
        self.alpha_ = objective.penalty.strength
        return run

    def _prepare_stream(self, data: TrainingData, objective: Objective, parameters: Floats) -> None:
        if self._streams_exactly(data):
            factor = objective.factor or factor_of(data.parts, objective.known_covariance)
            self._remembered = RecursiveLeastSquares(factor) if factor else None
            self._stream = None
        else:
            self._remembered = None
            super()._prepare_stream(data, objective, parameters)

    def _stated_strength(self, weight: float) -> float | None:
        return None if isinstance(self.alpha, str) else self._given_strength

    def _conclude_curves(self, strength: float, weight: float) -> None:
        self._remembered = None
        self.alpha_ = strength

    def _objective_at(self, data: TrainingData, strength: float) -> Objective:
        if not strength:
            return Objective(data.parts, self._loss(1), intercept=self.fit_intercept)
        return self._penalised(data, policy=False).with_strength(strength)

    def _streams_exactly(self, data: TrainingData) -> bool:
        """Whether a factor of the rows' covariance is kept, from which each batch gets an exact fit."""
        return self._loss(1).is_quadratic and data.parts.shape[1] <= _WIDEST_KEPT_FACTOR

    def _estimates_strengths(self, data: TrainingData) -> bool:
        """Plain numbers take no penalty. Nor does a truth table, which has no noise to tell from its signal."""
        if self.alpha != "auto" or self.l1_ratio:
            return False
        if data.units is not None:
            return not data.is_truth_table
        return data.encoding is not None and any(term.kind not in ("line", "offset") for term in data.encoding.terms)

    @property
    def _cross_validates(self) -> bool:
        return self.alpha == "cv" or (self.alpha == "auto" and self.l1_ratio > 0)

    @property
    def _given_strength(self) -> float:
        """The regularisation strength to use unless one is chosen from the rows."""
        return 0.0 if isinstance(self.alpha, str) else float(self.alpha or 0)

    def _learn_batch(self, data: TrainingData) -> Descent:
        """Add the batch to the rows so far and solve for them all, where that can be done. Otherwise descend."""
        before = self._remembered if data.resumed else None
        batch = self._factor_of_batch(data)
        if batch is None:
            after = before
        elif before is None:
            after = RecursiveLeastSquares(batch)
        else:
            after = before.after(data.parts, batch, intercept=self.fit_intercept)
        strength, cross_validated = self._strength_in_stream(data, before, batch, after)
        if after and self.learning_rate == "auto":
            run = self._solve(after.factor, strength, data)
        else:
            run = self._descend_once(data, lambda: self._objective_at(data, strength), asked=self._given_strength > 0)
        if after:
            self._stream = None
            self._keep_means(after.factor.mean[:-1], data)
        self._remembered = after
        self.alpha_ = strength
        self.cross_validated_ = cross_validated
        return run

    def _factor_of_batch(self, data: TrainingData) -> Factor | None:
        """None if the stream is learned a row at a time, or if no row has any weight."""
        if not self._streams_exactly(data) or (data.resumed and self._stream):
            return None
        return factor_of(data.parts) if any(data.parts.map(Part.n_used)) else None

    def _strength_in_stream(
        self,
        data: TrainingData,
        before: RecursiveLeastSquares | None,
        batch: Factor | None,
        after: RecursiveLeastSquares | None,
    ) -> tuple[float, bool]:
        """The regularisation strength for the rows so far, and whether it was chosen from them."""
        if data.resumed and self.cross_validated_ and isinstance(self.alpha, str):
            # The penalty weighs as much as it did, and so counts for less as rows come in.
            earlier_share = before.factor.weight / after.factor.weight if before and after else 1
            return self.alpha_ * earlier_share, True
        chooses = self._cross_validates or (not data.resumed and self._estimates_strengths(data))
        if batch and after and chooses:
            objective, choice = self._objective(data)
            return objective.penalty.strength * batch.weight / after.factor.weight, choice is not None
        return self._given_strength, False

    def _solve(self, factor: Factor, strength: float, data: TrainingData) -> Descent:
        """The minimum for all the rows that the factor stands for."""
        scale = standard_deviations(factor.mean[:-1], factor.variance[:-1], data)
        penalty = Penalty(strength, self.l1_ratio, scale)
        if strength:
            quadratic = Quadratic(factor.covariance(), scale, intercept=self.fit_intercept)
            answer = quadratic.solve(penalty, self._start(data), tol=1e-16)
        else:
            answer = factor.solve(intercept=self.fit_intercept)
        return at_once([answer], [factor.cost(answer) + 2 * penalty.cost(answer)])

    def compare(self, X: Any, y: Any, sample_weight: Any = None) -> "pd.DataFrame":
        """This model beside least squares on these rows: the weights, the bias and the mean squared error.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        pandas.DataFrame
            A column for the neuron, and one for least squares.

        Examples
        --------
        >>> from rosenblatt import LinearNeuron
        >>> X, y = [[1], [2], [3]], [3, 5, 8]
        >>> LinearNeuron().fit(X, y).compare(X, y).loc["x0"].round(9).to_dict()
        {'neuron': 2.5, 'least squares': 2.5}
        """
        import pandas as pd

        self.check_usable()
        if self.deviance:
            raise SettingError(f"With {option('loss', self.loss)}, the weights do not compare with least squares'.")
        if self.curves_:
            raise SettingError("With curves, the weights do not compare with least squares'.")
        data = self._prepare(X, y, sample_weight, resume=True)
        objective = Objective(data.parts, SquaredError(), intercept=self.fit_intercept)
        both = {"neuron": self.parameters(), "least squares": minimise(objective).parameters}
        names = self.weight_names()
        columns = {name: np.append(parameters, objective.cost(parameters)) for name, parameters in both.items()}
        return pd.DataFrame(columns, index=[*names, "bias", "mean squared error"])

    def export_state(self) -> dict[str, Array]:
        if self._remembered is None:
            return super().export_state()
        factor = self._remembered.factor
        if self.units_ and factor.weight <= len(factor.mean):
            # With more units than rows, the rows could be solved for from their covariance.
            return _stream_from(factor, self.parameters(), self._preprocessor.prescaled()).export()
        # A short table's root is its centred rows. The triangle has the same covariance, and nothing more.
        factor = factor._replace(root=np.asarray(np.linalg.qr(factor.root, mode="r")))
        return {name: np.asarray(values) for name, values in factor._asdict().items()}

    def import_state(self, state: Mapping[str, Floats]) -> None:
        if "root" not in state:
            super().import_state(state)
            return
        size = self._n_weights + 1
        factor = Factor(state["weight"].item(), state["mean"].reshape(size), state["root"].reshape(-1, size))
        self._remembered = RecursiveLeastSquares(factor)

    def _rearrange_state(self, features: Rearrangement, prescaled: Array) -> None:
        super()._rearrange_state(features, prescaled)
        if self._remembered:
            self._remembered = self._remembered.rearranged(features)
        if self._remembered and len(prescaled) > _WIDEST_KEPT_FACTOR:  # From here on it learns a row at a time.
            parameters = features.of(self.parameters())
            self._stream = _stream_from(self._remembered.factor, parameters, prescaled)
            self._remembered = None


def _stream_from(factor: Factor, parameters: Floats, prescaled: Array) -> RowState:
    """The state of stochastic descent that goes on from the rows that the factor stands for."""
    mean = factor.mean[:-1]
    variance = factor.variance[:-1]
    moments = ColumnMoments(factor.weight, max(1, round(factor.weight)), mean, variance, np.where(prescaled, mean, 1))
    return stream_after_fit(parameters, moments, prescaled)
