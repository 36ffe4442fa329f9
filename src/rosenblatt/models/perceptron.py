"""The perceptron's settings, and its way from checked data to a model."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from types import MappingProxyType
from typing import Any, Literal, Self, get_args

from rosenblatt.arrays import Array, Floats
from rosenblatt.data.inputs import TrainingData, starting_parameters
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.scaling import column_moments, sparse_scaling, standard_scaling
from rosenblatt.epochs.local import Epoch, LocalEpoch
from rosenblatt.epochs.run import PerceptronRun
from rosenblatt.epochs.state import Keep, RowState
from rosenblatt.epochs.streaming import stream, suits_following
from rosenblatt.errors import SettingError
from rosenblatt.history import Recorder
from rosenblatt.kernels import online
from rosenblatt.kernels import perceptron as kernel
from rosenblatt.models.base import Model, plain_scores
from rosenblatt.neuron import Tie
from rosenblatt.settings import check_choice, check_flag, check_number, check_shared, draw_seed
from rosenblatt.system.progress import progress_bar

_KEEPS, _TIES = get_args(Keep), get_args(Tie)


class PerceptronModel(Model):
    """A classifier trained by the mistake-driven rule. The defaults give a good model on raw data.

    `Perceptron.textbook()` has the plain method's settings instead.

    Parameters
    ----------
    learning_rate
        Multiplies each update. From a zero start it only scales the weights.
    max_iter
        The most epochs to run.
    tol
        Training stalls once the share of mistakes stops falling by this much. None turns that rule off.
    keep
        Which weights become the model: "last", "average", "best" (the pocket method), or "auto", which is the
        average, nudged to classify every row where that is easy.
    margin
        Also update on rows whose score is right by less than this, as training sees them at a rate of 1.
        "auto" is the rows' mean squared norm.
    standardize
        Train as if each column had mean 0 and variance 1. "auto" spares the mostly empty columns of sparse input.
    tie
        What a score of exactly 0 means: "positive", "negative", or a "mistake" for either class.
    shuffle, random_state
        Take the rows in a fresh order each epoch, drawn from this seed.
    fit_intercept
        Learn a bias.
    class_weight
        "balanced", or a dict from label to weight.
    warm_start
        Let `fit` go on from the last call.
    n_jobs
        Threads for the work that splits. None means every core. Results do not depend on it.
    verbose
        Show a progress bar.

    Attributes
    ----------
    coef_, intercept_
        The model, in the input's units. Two classes share one row of weights.
    stop_reason_
        "converged" if the model classifies every training row, and otherwise "stalled" or "max_iter".
    history_
        The mistakes in each epoch, and the running weights after it.

    Examples
    --------
    >>> from rosenblatt import Perceptron
    >>> model = Perceptron().fit([[1], [2], [3], [4]], ["low", "low", "low", "high"])
    >>> model.predict([[0], [5]]).tolist(), model.stop_reason_
    (['low', 'high'], 'converged')
    """

    kind = "perceptron"
    classifies = learns_from_mistakes = True
    _textbook = MappingProxyType(
        {"max_iter": 50, "tol": None, "keep": "last", "margin": 0.0, "standardize": False, "shuffle": False}
    )

    def __init__(
        self,
        *,
        learning_rate: float = 1.0,
        max_iter: int = 1000,
        tol: float | None = 1e-3,
        keep: Keep = "auto",
        margin: float | Literal["auto"] = "auto",
        standardize: bool | Literal["auto"] = "auto",
        tie: Tie = "positive",
        shuffle: bool = True,
        random_state: Any = 0,
        fit_intercept: bool = True,
        class_weight: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.keep = keep
        self.margin = margin
        self.standardize = standardize
        self.tie = tie
        self.shuffle = shuffle
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None, sample_weight: Any = None) -> Self:
        """Train on all the rows. Starting weights are in the input's units."""
        data = self._prepare(X, y, sample_weight, resume=self.warm_start)
        state = self._resumed_state() if self.warm_start and self._fitted else self._new_state(data)
        start = starting_parameters(coef_init, intercept_init, (state.bank.shape[1], state.n_features))
        if start is not None:
            state.restart(start, self.keep)
        n_rows = self._measure(data.parts, state)
        self._set_rule(state)
        total = self.max_iter if self.tol is None else None
        with progress_bar("Epochs", total, show=bool(self.verbose)) as advance, self._epoch(data.parts, state) as epoch:
            run = PerceptronRun(data.parts, n_rows, epoch, state, self.keep, self.max_iter, self.tol, advance)
            reason = run.train()
        self._state = state
        complaint = (
            f"Training reached max_iter={self.max_iter} and the model still misclassifies some rows. "
            "rosenblatt.separability(X, y) tells whether any boundary gets them all right."
        )
        return self._adopt(data, state.model(), reason, run.recorder.history(), complaint * (reason == "max_iter"))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over these rows, in the order given. Name all the `classes` if the first batch lacks some."""
        self._check_can_stream()
        data = self._prepare_batch(X, y, sample_weight, classes)
        state = self._resumed_state() if self._fitted else self._streaming_state(data)
        self._set_rule(state)
        state = stream(data.parts, state, online.learn_rows)
        recorder = Recorder("mistakes", (state.bank.shape[1], state.n_features + 1))
        recorder.add(state.rule[kernel.MISTAKES], state.running())
        self._state = state
        return self._adopt(data, state.model(), "max_iter", recorder.history())

    def learn_one(self, x: Any, y: Any, sample_weight: float = 1.0, *, classes: Any = None) -> Self:
        """Learn from one row, as `partial_fit` would. The first call of all must name the `classes`."""
        return self.partial_fit([x], [y], classes, None if sample_weight == 1 else [sample_weight])

    def predict_one(self, x: Any) -> Any:
        """One row's label."""
        return self.predict([x])[0]

    def decision_function(self, X: Any) -> Any:
        """Each row's score, or its score for each class if there are more than two."""
        return self._output(X, plain_scores)

    def tie_rule(self) -> Tie:
        return self.tie

    def check_settings(self) -> None:
        check_shared(self)
        check_number("learning_rate", self.learning_rate)
        check_number("margin", self.margin, zero=True, also=("auto",))
        check_choice("keep", self.keep, _KEEPS)
        check_choice("tie", self.tie, _TIES)
        check_choice("standardize", self.standardize, (True, False, "auto"))
        check_flag("shuffle", self.shuffle)

    def export_state(self) -> dict[str, Array]:
        return self._resumed_state().export()

    def import_state(self, state: Mapping[str, Floats]) -> None:
        imported = RowState.imported(state, self.n_outputs, self._n_weights)
        self._set_rule(imported)
        self._state = imported

    def _epoch(self, parts: Parts, state: RowState) -> AbstractContextManager[Epoch]:
        if parts.local:
            return nullcontext(LocalEpoch(parts.local, state, shuffled=self.shuffle))
        from rosenblatt.epochs.mixing import epoch_on_dask

        return epoch_on_dask(parts, shuffled=self.shuffle)

    def _check_can_stream(self) -> None:
        if self.keep == "best":
            raise SettingError(
                'keep="best" compares epochs on all the rows, so it needs fit. On a stream, use keep="average".'
            )

    def _new_state(self, data: TrainingData) -> RowState:
        shape = data.n_outputs, data.parts.shape[1]
        return RowState.zero(*shape, self.keep, draw_seed(self.random_state))

    def _streaming_state(self, data: TrainingData) -> RowState:
        state = self._new_state(data)
        state.follow(scaled=suits_following(data.parts) if self.standardize == "auto" else self.standardize)
        return state

    def _resumed_state(self) -> RowState:
        return self._state.resumed(self.parameters(), self.keep)

    def _measure(self, parts: Parts, state: RowState) -> int:
        """Fix the scaling and the moments behind the margin, and give the number of rows that count."""
        state.rule[online.FOLLOWING] = False
        if not self.standardize and self.margin != "auto":
            state.set_scaling(None)
            return sum(parts.map(Part.used_rows))
        moments = column_moments(parts)
        scaling, squares = None, moments.variance + moments.mean**2
        if self.standardize:
            scaling = (
                sparse_scaling(moments, centre=self.fit_intercept, gently=self.standardize == "auto")
                if parts.sparse
                else standard_scaling(moments, self.fit_intercept)
            )
            squares = (moments.variance + (moments.mean - scaling.shift) ** 2) * scaling.gain
        state.set_scaling(scaling)
        state.rule[online.MEAN_WEIGHT] = moments.weight / moments.n_rows
        state.rule[online.MEAN_SQUARE] = squares.sum()
        return moments.n_rows

    def _set_rule(self, state: RowState) -> None:
        margin = None if isinstance(self.margin, str) else self.margin
        state.set_rule(self.learning_rate, margin, self.tie, intercept=self.fit_intercept)
