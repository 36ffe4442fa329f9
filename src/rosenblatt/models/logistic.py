"""The logistic neuron's settings, and its way from checked data to a model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, ClassVar, Literal, Self

from rosenblatt.core.arrays import Floats
from rosenblatt.core.settings import check_count, check_flag, check_number
from rosenblatt.core.wording import option
from rosenblatt.data.inputs import TrainingData
from rosenblatt.data.parts import Part
from rosenblatt.data.scaling import choose_scaling
from rosenblatt.kernels.losses import BinaryCrossEntropy, Loss, SoftmaxCrossEntropy
from rosenblatt.model_selection.protocol import Threshold
from rosenblatt.models.classifier import Classifier
from rosenblatt.models.curves import check_curves, check_monotone, check_pairs
from rosenblatt.models.descent import DescentModel, Strength
from rosenblatt.models.outputs import log_probabilities
from rosenblatt.models.settings import (
    count_or,
    has_settings,
    non_negative,
    positive,
    seed,
    setting,
    share,
    thread_count,
    unit_count,
)
from rosenblatt.models.terms import parts_without_slips, priors_of, with_average_for_new_values, with_strengths_by_term
from rosenblatt.preprocessing.learning import learn_and_transform
from rosenblatt.preprocessing.matching import swamped_array_as_table
from rosenblatt.preprocessing.preprocessor import Preprocessor
from rosenblatt.solvers.curves.search import Pairs
from rosenblatt.solvers.minimise import minimise
from rosenblatt.solvers.objective import Objective
from rosenblatt.solvers.runs import Descent, Limits
from rosenblatt.solvers.separation import is_separated
from rosenblatt.solvers.tuning import ChosenPenalty


def _check_C(name: str, value: Any) -> None:
    if value != math.inf:  # As in scikit-learn, infinity means no penalty.
        check_number(name, value, also=("auto", "cv", None))


@has_settings
class LogisticModel(Classifier, DescentModel):
    """A classifier that gives probabilities, trained by gradient descent on cross-entropy.

    `LogisticNeuron.textbook()` is plain descent at a rate of 0.001, with no penalty.

    Parameters
    ----------
    C
        The inverse of the penalty's strength, as in scikit-learn. None means no penalty, and "cv" chooses it by
        cross-validation. "auto" gives each term, such as a column of numbers or a category, the strength under which
        the labels are likeliest. A number means scikit-learn behind a `StandardScaler`.
    l1_ratio
        The share of the penalty that is L1, from 0 to 1. Above 0, C="auto" means "cv".
    standardize
        Penalise the weights per standard deviation, so that the columns' units do not matter.
    threshold
        With two classes, the probability above which to predict the later. "f1" or "balanced" chooses the one with
        the best F1 or balanced accuracy on held-out rows, and `threshold_` then has it.
    curves, pairs, monotone, learning_rate, batch_size, max_iter, tol, shuffle, random_state
        As for `LinearNeuron`.
    features, units, fit_intercept, class_weight, warm_start, n_jobs, verbose
        As for `Perceptron`.

    Attributes
    ----------
    C_, cross_validated_
        The value that was used, and whether it was chosen from the rows. With "auto" it is the terms' typical one.
    n_left_out_
        How many rows of plain numbers "auto" left out of `fit`, for a cell that is enormously far from the rest.
    stop_reason_
        As for `LinearNeuron`, or "stalled" if there is no penalty and no finite optimum.

    Examples
    --------
    >>> from rosenblatt import LogisticNeuron
    >>> model = LogisticNeuron().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> model.predict_proba([[2.5]]).round(3).tolist()
    [[0.5, 0.5]]
    """

    C: Strength = setting("auto", _check_C, textbook=None)
    l1_ratio: float = setting(0.0, share)
    learning_rate: float | Literal["auto"] = setting("auto", positive("auto"), textbook=1e-3)
    batch_size: int | None = setting(None, count_or(None))
    max_iter: int = setting(10_000, check_count)
    tol: float | None = setting(3e-7, non_negative(None), textbook=1e-6)
    standardize: bool = setting(True, check_flag, textbook=False)
    features: Any = setting("auto")
    units: int | Literal["auto"] = setting(0, unit_count)
    curves: bool | Sequence[str | int] = setting(False, check_curves)
    pairs: Pairs = setting("auto", check_pairs)
    monotone: Mapping[Any, int] | None = setting(None, check_monotone)
    fit_intercept: bool = setting(True, check_flag)
    class_weight: Any = setting(None)
    threshold: Threshold = setting(None)
    warm_start: bool = setting(False, check_flag)
    shuffle: bool = setting(False, check_flag)
    random_state: Any = setting(0, seed)
    n_jobs: int | None = setting(None, thread_count)
    verbose: bool | int = setting(False)

    kind = "logistic"
    gives_probabilities = True
    stored: ClassVar[Mapping[str, Any]] = {"C_": float | None, "cross_validated_": bool, "n_left_out_": int}
    C_: float | None = field(default=None, init=False)
    n_left_out_ = 0

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. A frame may bring new columns, categories and words.
        classes
            All the labels. Name them in the first call if its batch lacks some.

        Returns
        -------
        The model itself.

        Examples
        --------
        >>> from rosenblatt import LogisticNeuron
        >>> LogisticNeuron().partial_fit([[1], [2]], ["no", "no"], classes=["no", "yes"]).classes_.tolist()
        ['no', 'yes']
        """
        with self._lock:
            data = self._prepare_batch(X, y, sample_weight, classes)
            C = self.C_ if self.cross_validated_ and isinstance(self.C, str) else self._given_C
            run = self._descend_once(
                data, lambda: _with_C(self._cross_entropy(data, policy=False), C), asked=bool(C and self.l1_ratio)
            )
            self.C_ = C
            return self._adopt(data, *run)

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability for each of `classes_`.

        Parameters
        ----------
        X
            Rows with the columns that `fit` was given.

        Returns
        -------
        array of shape (rows, classes)
            Each line sums to 1.

        Examples
        --------
        >>> from rosenblatt import LogisticNeuron
        >>> LogisticNeuron().fit([[1], [3]], [0, 1]).predict_proba([[2]]).round(3).tolist()
        [[0.5, 0.5]]
        """
        self.check_usable()
        return self._output(X, self.inverse_link.in_numpy)

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of the probabilities, accurate even where those round to 0.

        Parameters
        ----------
        X
            Rows with the columns that `fit` was given.

        Returns
        -------
        array of shape (rows, classes)
            The columns follow `classes_`.

        Examples
        --------
        >>> from rosenblatt import LogisticNeuron
        >>> LogisticNeuron().fit([[1], [3]], [0, 1]).predict_log_proba([[2]]).round(3).tolist()
        [[-0.693, -0.693]]
        """
        return self._output(X, log_probabilities)

    def import_state(self, state: Mapping[str, Floats]) -> None:
        self.C_ = self.C_ if self.cross_validated_ else self._given_C
        super().import_state(state)

    @property
    def _given_C(self) -> float | None:
        """The C to use unless one is chosen from the rows, or None for no penalty."""
        if isinstance(self.C, str):
            return 1.0
        return None if math.inf == self.C else self.C

    @property
    def _guards_cells(self) -> bool:
        return self.C == "auto"

    def _preprocess(
        self, X: Any, y: Any, sample_weight: Any, classes: Any, *, resumed: bool, stream: bool
    ) -> tuple[Preprocessor, TrainingData]:
        may_mark = self._guards_cells and not (resumed or stream or self.curves or self.monotone)
        table = swamped_array_as_table(X) if may_mark else None
        if table is not None:
            X = learn_and_transform(table, self.choices(), sample_weight, n_jobs=self.n_jobs)
        return super()._preprocess(X, y, sample_weight, classes, resumed=resumed, stream=stream)

    def _loss(self, n_outputs: int) -> Loss:
        return BinaryCrossEntropy() if n_outputs == 1 else SoftmaxCrossEntropy(outputs=n_outputs)

    def _objective(self, data: TrainingData, groups: Any = None) -> tuple[Objective, ChosenPenalty | None]:
        objective = self._cross_entropy(data, policy=isinstance(self.C, str))
        if self._estimates_strengths:
            if objective.parts is not data.parts:  # Some column has outliers.
                objective.parts = parts_without_slips(data, objective)
            if data.units is not None and data.is_truth_table:  # No row of XOR can be told from the other three.
                return _with_C(objective, self._given_C), None
            priors = priors_of(data) if self.standardize else [("line", data.parts.shape[1])]
            return with_strengths_by_term(data, objective, priors, groups, self._cross_validate, self._head_start)
        if isinstance(self.C, str):
            choice = self._cross_validate(objective, groups)
            if choice:
                return _with_C(objective, _as_C(choice.strength, objective, digits=3)), choice
        if not self._given_C:  # This moves no minimum, but keeps an outlier from hiding its column from the solver.
            scaling = choose_scaling(data.parts, centre=True, policy=True, moments=objective.moments)[0]
            objective.moments = scaling.moments
        return _with_C(objective, self._given_C), None

    @property
    def _estimates_strengths(self) -> bool:
        return self.C == "auto" and not self.l1_ratio

    def _cross_entropy(self, data: TrainingData, *, policy: bool) -> Objective:
        return self._penalised(data, policy=policy, standardize=self.standardize)

    def _conclude(self, data: TrainingData, objective: Objective, run: Descent) -> Descent:
        has_slips = self._estimates_strengths and objective.parts is not data.parts
        self.n_left_out_ = objective.moments.n_rows - sum(objective.parts.map(Part.n_used)) if has_slips else 0
        if self._estimates_strengths:
            run = run._replace(parameters=with_average_for_new_values(run.parameters, data, objective))
        if not objective.penalty.strength and run.stop_reason != "diverged":
            run = self._warn_if_separated(objective, run)
        self.C_ = _as_C(objective.penalty.strength, objective, digits=12) if self._given_C else None
        return run

    def _stated_strength(self, weight: float) -> float | None:
        if isinstance(self.C, str):
            return None
        return 1 / (self._given_C * weight) if self._given_C else 0.0

    def _conclude_curves(self, strength: float, weight: float) -> None:
        self.C_ = 1 / (strength * weight) if strength and isinstance(self.C, str) else self._given_C

    def _warn_if_separated(self, objective: Objective, run: Descent) -> Descent:
        """With no penalty there may be no minimum. Telling needs weights that are close to it if there is one."""
        settled = minimise(objective, run.parameters, Limits(max_iter=1000, tol=1e-10))
        if not is_separated(objective, settled):
            return run
        return run._replace(
            stop_reason="stalled" if run.stop_reason == "converged" else run.stop_reason,
            warning=f"{run.warning} No finite optimum exists: some or all of the rows can be separated "
            "without a mistake, so larger weights always fit better. The size of these weights shows only when "
            f"training stopped. A penalty, such as {option('C', 1)}, gives a true optimum.".lstrip(),
        )


def _with_C(objective: Objective, C: float | None) -> Objective:
    """The objective with this penalty. C multiplies the summed loss, where a strength is set against the mean."""
    return objective.with_strength(1 / (C * objective.weight) if C else 0.0)


def _as_C(strength: float, objective: Objective, *, digits: int) -> float:
    """The C that this regularisation strength amounts to, to so many significant digits."""
    return float(f"{1 / (strength * objective.weight):.{digits}g}")
