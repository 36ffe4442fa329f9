"""What the two models that learn by gradient descent share: from their settings to an objective and a solver."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar, Literal, Self

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array, Floats, to_numpy
from rosenblatt.core.errors import SettingError
from rosenblatt.core.links import InverseLink
from rosenblatt.core.progress import progress_bar
from rosenblatt.core.settings import check_count, draw_seed
from rosenblatt.core.wording import option
from rosenblatt.data.checks import check_length
from rosenblatt.data.curves import Curves
from rosenblatt.data.inputs import TrainingData, starting_parameters
from rosenblatt.data.lazy import computed
from rosenblatt.data.moments import column_moments
from rosenblatt.data.parts import Part
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.data.scaling import choose_scaling
from rosenblatt.kernels.losses import Loss
from rosenblatt.models.curves import check_together, names_columns, train_curves, wants_curves
from rosenblatt.models.head_start import HeadStart
from rosenblatt.models.incremental import IncrementalModel
from rosenblatt.models.intervals import Intervals, Planned, checksum, no_intervals, numbered_groups, plan_intervals
from rosenblatt.models.stream import descend_on_stream, new_stream, stream_after_fit
from rosenblatt.preprocessing import Choices
from rosenblatt.solvers.curves.search import Pairs
from rosenblatt.solvers.descent import descend, steps_of
from rosenblatt.solvers.epochs.state import RowState
from rosenblatt.solvers.minibatches import MiniBatches, descend_with_own_rate
from rosenblatt.solvers.minimise import minimise
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.penalty import Penalty
from rosenblatt.solvers.runs import Descent, Limits, at_once
from rosenblatt.solvers.tuning import TOL_AFTER_CHOICE, ChosenPenalty, choose_strength

Strength = float | Literal["auto", "cv"] | None

# A stream has diverged once a batch's cost is so many times that of zero weights.
_BLOW_UP = 100


class DescentModel(IncrementalModel):
    """A subclass gives its `_loss`, and the `_objective` that adds a penalty to that."""

    # The settings that are read here. Each subclass declares them.
    l1_ratio: float
    learning_rate: float | Literal["auto"]
    batch_size: int | None
    max_iter: int
    tol: float | None
    fit_intercept: bool
    warm_start: bool
    verbose: bool | int
    curves: bool | Sequence[str | int]
    pairs: Pairs
    monotone: Mapping[Any, int] | None

    stored: ClassVar[Mapping[str, Any]] = {"intervals_": Intervals | None, "curves_": Curves | None}
    cross_validated_ = False
    _intervals: Planned | None = None
    _checksum = 0
    """That of the parameters as `fit` left them."""
    _stream: RowState | None = None
    """The state from which stochastic descent on a stream goes on."""
    _head_start: HeadStart | None = None

    def fit(
        self,
        X: Any,
        y: Any,
        coef_init: Any = None,
        intercept_init: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
    ) -> Self:
        """Train on all the rows.

        Parameters
        ----------
        X
            A frame, an array, a sparse matrix, a Dask collection, or a list of rows or of dicts.
        y
            Each row's target.
        coef_init, intercept_init
            The weights and biases to start from, in the input's units. By default they are 0.
        sample_weight
            A weight for each row, which multiplies its loss.
        groups
            A label for each row. The intervals of `effects` then allow for a group's rows being alike, and
            cross-validation of the penalty keeps them in one fold.

        Returns
        -------
        The model itself.

        Examples
        --------
        >>> from rosenblatt import LinearNeuron
        >>> LinearNeuron().fit([[1], [2], [3]], [3, 5, 7]).coef_.round(9).tolist()
        [2.0]
        """
        data = self._prepare(X, y, sample_weight, resume=self.warm_start)
        group_numbers = numbered_groups(groups, data.parts.shape[0])
        if wants_curves(self):
            if coef_init is not None or intercept_init is not None:
                raise SettingError("Curves find their own start, so they take no coef_init or intercept_init.")
            return self._fit_curves(data, grouped=groups is not None)
        objective, choice = self._objective(data, groups)
        run = self._train(objective, self._start(data, coef_init, intercept_init), choice)
        minimum = run.parameters
        run = self._conclude(data, objective, run)
        if not data.in_fold:
            self._prepare_stream(data, objective, run.parameters)
        if self.learning_rate == "auto" and not self.batch_size:
            weighted = sample_weight is not None
            textbook = self._stated_strength(1) == 0
            self._intervals = plan_intervals(
                data, objective, minimum, run, group_numbers, weighted=weighted, textbook=textbook
            )
        else:
            self._intervals = no_intervals(run.parameters, "descent by a rate or by batches stops short of the minimum")
        self.cross_validated_ = choice is not None
        self._keep_means(objective.means, data)
        self._adopt(data, *run)
        self._checksum = checksum(self.parameters())
        return self

    def descent_path(
        self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None, limit: int = 10_000
    ) -> Floats:
        """The start, and then the parameters after each update that `fit` would make. The model does not change.

        Parameters
        ----------
        X, y, coef_init, intercept_init
            As for `fit`. The rows must be in memory, and `learning_rate` a number.
        limit
            The most updates to follow.

        Returns
        -------
        array of shape (updates + 1, outputs, features + 1)
            The bias is last.

        Examples
        --------
        >>> from rosenblatt import LinearNeuron
        >>> LinearNeuron.textbook().descent_path([[1], [2]], [2, 4], limit=3).shape
        (4, 1, 2)
        """
        check_count("limit", limit)
        data = self._prepare(X, y, None, resume=False)
        if self.learning_rate == "auto" or data.parts.local is None:
            raise SettingError(f"The path of updates needs rows in memory, and a number as {option('learning_rate')}.")
        objective = self._objective(data)[0]
        rate = self.learning_rate
        whole = data.parts.local
        clone = self.clone(random_state=draw_seed(self.random_state))
        path = [self._start(data, coef_init, intercept_init)]
        batches = clone._batches(objective)
        updates_an_epoch = math.ceil(len(whole.y) / batches.size) if batches else 1
        clone.max_iter = min(self.max_iter, math.ceil(limit / updates_an_epoch))
        n_epochs = len(clone._train(objective, path[0]).history)
        if not batches:
            whole_path = np.resize(path[0], (n_epochs + 1, *path[0].shape))
            steps_of(objective, rate)[0](whole_path, np.empty(n_epochs))
            return whole_path
        for _ in range(n_epochs):
            path.extend(islice(batches.updates(rate, path[-1], whole), limit + 1 - len(path)))
        return np.array(path)

    @property
    def inverse_link(self) -> InverseLink:
        """The function from scores to predictions, as the loss has it."""
        return self._loss(self.n_outputs).inverse_link

    @property
    def minimises_squared_error(self) -> bool:
        return self._loss(self.n_outputs).is_quadratic

    @property
    def intervals_(self) -> Intervals | None:
        """What `effects` needs for its intervals. None once the weights are no longer those that `fit` found."""
        self._settle_intervals()
        if isinstance(self._intervals, Intervals) and self._checksum == checksum(self.parameters()):
            return msgspec.structs.replace(self._intervals, checksum=self._checksum)
        return None

    @intervals_.setter
    def intervals_(self, intervals: Intervals | None) -> None:
        if intervals is not None:
            intervals.check(self.n_outputs, self.encoding_, self.n_encoded)
            self._checksum = intervals.checksum
        self._intervals = intervals

    def _settle_intervals(self) -> None:
        planned = self._intervals
        if callable(planned):
            self._intervals = planned()

    def __getstate__(self) -> dict[str, Any]:
        """Intervals that are only planned may hold rows, which must not travel with the model."""
        self._settle_intervals()
        return super().__getstate__()

    @property
    def _row_state(self) -> RowState | None:
        return self._stream

    def export_state(self) -> dict[str, Array]:
        return self._stream.export() if self._stream else {}

    def import_state(self, state: Mapping[str, Floats]) -> None:
        self._stream = RowState.imported(state, self.n_outputs, self._n_weights) if state else None

    def _rearrange_state(self, features: Rearrangement, prescaled: Array) -> None:
        if self._stream:
            self._stream = self._stream.rearranged(features, prescaled)

    def with_head_start(self) -> Self:
        clone = self.clone()
        # A threshold that folds choose is part of the model, and must be the very one that `fit` would choose.
        if self.is_linear and not isinstance(self.threshold, str):
            clone._head_start = HeadStart(self.parameters(), self.encoding_)
        return clone

    def clone(self, **changes: Any) -> Self:
        clone = super().clone(**changes)
        if self._head_start:
            clone._head_start = self._head_start
        return clone

    def check_settings(self) -> None:
        super().check_settings()
        check_together(self)

    def choices(self) -> Choices:
        """A monotone column's markers, or a gap that is filled from it, could turn the score the wrong way."""
        return msgspec.structs.replace(super().choices(), unguarded=tuple(map(str, self.monotone or ())))

    @property
    def names_columns(self) -> bool:
        return names_columns(self)

    def _fit_curves(self, data: TrainingData, *, grouped: bool) -> Self:
        trained = train_curves(self, data, self._loss(data.n_outputs), self._stated_strength, grouped=grouped)
        data = data._replace(preprocessor=trained.preprocessor)
        self._intervals = trained.intervals
        self._stream = None
        self.cross_validated_ = self._stated_strength(trained.weight) is None
        self._conclude_curves(trained.strength, trained.weight)
        self._keep_means(trained.means, data)
        self._adopt(data, *trained.run)
        self._checksum = checksum(self.parameters())
        return self

    def _check_inputs(self, X: Any, y: Any, sample_weight: Any, *, stream: bool) -> None:
        super()._check_inputs(X, y, sample_weight, stream=stream)
        if (stream and wants_curves(self)) or (self.curves_ and (stream or self.warm_start)):
            raise SettingError(
                "Curves need all the rows at once, so they cannot go on by partial_fit or warm_start. Call fit, "
                "with a Dask frame if the rows do not fit in memory."
            )

    def _stated_strength(self, weight: float) -> float | None:
        """The regularisation strength that the settings give as a number, for rows of this summed weight."""
        raise NotImplementedError

    def _conclude_curves(self, strength: float, weight: float) -> None:
        """Keep the typical strength of a fit with curves, on rows of this summed weight."""
        raise NotImplementedError

    def _loss(self, n_outputs: int) -> Loss:
        """The loss that the settings ask for. Training, streams, prediction and export all take it from here."""
        raise NotImplementedError

    def _objective(self, data: TrainingData, groups: Any = None) -> tuple[Objective, ChosenPenalty | None]:
        """What to minimise, with the choice of penalty if one was made from the rows."""
        raise NotImplementedError

    def _conclude(self, data: TrainingData, objective: Objective, run: Descent) -> Descent:
        """Keep the strength. Give the run as it is to be reported."""
        raise NotImplementedError

    def _prepare_stream(self, data: TrainingData, objective: Objective, parameters: Floats) -> None:
        """Keep what a stream needs to go on from this fit."""
        self._stream = stream_after_fit(parameters, objective.moments, data.prescaled)

    # The penalty.

    def _penalised(self, data: TrainingData, *, policy: bool, standardize: bool = True) -> Objective:
        """The objective with a penalty of strength 1. The scaling `policy` guards against outliers and rare columns."""
        parts = data.parts
        moments = column_moments(data.parts)
        unweighted = data.before_class_weights(moments)
        scale = (
            standard_deviations(unweighted.mean, unweighted.variance, data) if standardize else np.ones(parts.shape[1])
        )
        if policy and standardize:
            scaling, shortened = choose_scaling(
                parts, centre=True, policy=True, prescaled=data.prescaled, moments=moments
            )
            changed = (scaling.gain > 0) & (np.abs(scaling.gain * moments.variance - 1) > 1e-9)
            scale = np.where(changed, np.sqrt(scaling.variance), scale)
            if self.classifies:  # A regression stays least squares, in which every row has its full say.
                parts = shortened
                moments = scaling.moments
        loss = self._loss(data.n_outputs)
        objective = Objective(
            parts, loss, Penalty(1, self.l1_ratio, scale), intercept=self.fit_intercept, moments=moments
        )
        objective.means = unweighted.mean
        return objective

    def _cross_validate(self, objective: Objective, groups: Any) -> ChosenPenalty | None:
        if groups is not None:
            groups = to_numpy(computed(groups)).ravel()
            groups = groups if groups.dtype.kind in "biufmM" else groups.astype(str)
            check_length("groups", groups, objective.parts.shape[0])
        return choose_strength(objective, groups, draw_seed(self.random_state), self.n_jobs)

    # The solver.

    def _train(self, objective: Objective, start: Floats, choice: ChosenPenalty | None = None) -> Descent:
        """Pick the solver and run it. The default one starts from the `choice` of penalty."""
        batches = self._batches(objective)
        tol = self.tol
        total = None if self.learning_rate == "auto" else self.max_iter
        with progress_bar("Iterations", total, show=bool(self.verbose)) as advance:
            limits = Limits(self.max_iter, tol, advance)
            if self.learning_rate != "auto":
                return descend(objective, self.learning_rate, start, limits, batches)
            if self.batch_size:
                return descend_with_own_rate(batches or MiniBatches(objective, self.batch_size, None), start, limits)
            if choice and choice.least_cost is not None:
                return at_once([choice.start], [choice.least_cost])
            if choice and choice.strength:
                if tol and not objective.suits_covariance:
                    tol = max(tol, TOL_AFTER_CHOICE)
                return minimise(objective, choice.start, limits._replace(tol=tol, rough=True), choice.hessian)
            return minimise(objective, start, limits)

    def _descend_once(self, data: TrainingData, objective_of_batch: Callable[[], Objective], *, asked: bool) -> Descent:
        """One iteration on these rows at the given rate or, with none, one pass of averaged stochastic descent.

        The latter takes no penalty, and says so if one was `asked` for that its averaging cannot stand in for.
        """
        if data.resumed:
            self.check_usable()
        if not any(data.parts.map(Part.n_used)):
            self._stream = self._stream if data.resumed else None
            return at_once([self._start(data)], [])._replace(stop_reason="max_iter")
        if self.learning_rate == "auto":
            return self._descend_on_stream(data, warn=asked)
        start = self._start(data)
        objective = objective_of_batch()
        if not data.resumed:
            self._keep_means(objective.means, data)
        # The weights differ at each call, so they make its shuffle a fresh one that a saved model repeats.
        batches = self._batches(objective, salt=hash(float(start.sum())) % 2**32 if data.resumed else 0)
        run = descend(objective, self.learning_rate, start, Limits(1, None), batches)
        if run.stop_reason == "diverged":
            # A rate that suits the stream may still overshoot on one batch, so only a blow-up counts. NaN is one too.
            bearable = _BLOW_UP * (objective.cost(0 * start) + 1)
            if not objective.cost(run.parameters) <= bearable:
                return run
        return Descent(run.parameters, "max_iter", run.history)

    def _descend_on_stream(self, data: TrainingData, *, warn: bool) -> Descent:
        state = self._stream
        if not data.resumed:
            state = new_stream((data.n_outputs, data.parts.shape[1] + 1), data.prescaled)
        elif state is None:
            state = stream_after_fit(self._start(data), None, data.prescaled)
        else:
            state = state.resumed(self._start(data) if self._may_differ_from(state) else None, averaged=True)
        run, self._stream = descend_on_stream(
            data.parts, self._loss(data.n_outputs), state, intercept=self.fit_intercept
        )
        if not warn:
            return run
        return run._replace(
            warning="This stream is learned by averaged descent, with no penalty. "
            f"For the penalty, use fit, or a number as {option('learning_rate')}."
        )

    def _start(self, data: TrainingData, coef_init: Any = None, intercept_init: Any = None) -> Floats:
        """The parameters that were given, or else those of the model that goes on, or else zeros."""
        width = data.parts.shape[1]
        start = starting_parameters(coef_init, intercept_init, (data.n_outputs, width))
        if start is not None:
            return start
        if data.resumed and self.stop_reason_ != "diverged":
            return self.parameters()
        return np.zeros((data.n_outputs, width + 1))

    def _batches(self, objective: Objective, salt: int = 0) -> MiniBatches | None:
        """The mini-batches of an epoch, or None if one batch holds all the rows. `salt` varies their shuffle."""
        if self.batch_size is None or self.batch_size >= objective.parts.shape[0]:
            return None
        seed = draw_seed(self.random_state) + salt if self.shuffle else None
        return MiniBatches(objective, int(self.batch_size), seed)


def standard_deviations(mean: Floats, variance: Floats, data: TrainingData) -> Floats:
    """What a weight is multiplied by before it is penalised. A constant column can be a bias, and has its size."""
    scale = np.where(variance > 0, np.sqrt(variance), np.abs(mean))
    return scale if data.prescaled is None else np.where(data.prescaled, 1, scale)
