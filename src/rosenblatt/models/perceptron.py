"""The perceptron: its settings and its loop of epochs. The rule itself is in `kernels/perceptron.py`."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from rosenblatt.core.arrays import Array, Floats
from rosenblatt.core.errors import SettingError
from rosenblatt.core.history import StopReason
from rosenblatt.core.neuron import Tie
from rosenblatt.core.progress import progress_bar
from rosenblatt.core.settings import check_count, check_flag, draw_seed
from rosenblatt.core.wording import option
from rosenblatt.data.inputs import TrainingData, starting_parameters
from rosenblatt.data.moments import ColumnMoments
from rosenblatt.data.parts import Part, Parts
from rosenblatt.data.rearranging import Rearrangement
from rosenblatt.data.scaling import choose_scaling, sampled_means
from rosenblatt.kernels.online import perceptron_on_stream
from rosenblatt.kernels.state import BIAS, tie_code
from rosenblatt.model_selection.protocol import Threshold
from rosenblatt.models.empty_rows import EmptyRows, first_classes
from rosenblatt.models.one_row import RowLearner, Shortcut, as_table, is_named
from rosenblatt.models.read_out import IN_STATE, batch_history
from rosenblatt.models.settings import (
    has_settings,
    non_negative,
    one_of,
    positive,
    seed,
    setting,
    thread_count,
    unit_count,
)
from rosenblatt.preprocessing.learning import NoValuesError
from rosenblatt.preprocessing.units.training import quick_moments
from rosenblatt.solvers.epochs import stopping
from rosenblatt.solvers.epochs.balancing import RareClass, ScoreHistogram
from rosenblatt.solvers.epochs.run import Epochs, epochs_over
from rosenblatt.solvers.epochs.state import RowState
from rosenblatt.solvers.epochs.stopping import Keep
from rosenblatt.solvers.epochs.streaming import stream

# The share of the learning rate at which the plain rule corrects the average's last mistakes.
_FINISHING_RATE = 0.2
# Added to the automatic margin with text. Among so many weights, a narrow one is soon met by learning rows by heart.
_EXTRA_MARGIN_FOR_WORDS = 4


class _Run(NamedTuple):
    state: RowState
    stop_reason: StopReason
    epochs: Epochs


class _Measured(NamedTuple):
    """The parts to train on, and what was measured of them."""

    parts: Parts
    n_rows: int
    moments: ColumnMoments | None
    means: Floats


@has_settings
class PerceptronModel(RowLearner):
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
        average, nudged to classify every row where that is easy. If `margin` is "auto" too, a rare class that
        is swamped by the common one is learned with balanced updates.
    margin
        Also update on rows whose score is right by less than this, as training sees them at a rate of 1.
        "auto" is the rows' mean squared norm, and 4 more in a fit on a table with free text.
    standardize
        Train as if each column had mean 0 and variance 1. "auto" is not swayed by outliers or rare columns.
    tie
        What a score of exactly 0 means: "positive", "negative", or a "mistake" for either class.
    shuffle, random_state
        Take the rows in a fresh order each epoch, drawn from this seed.
    fit_intercept
        Learn a bias.
    class_weight
        "balanced", or a dict from label to weight.
    features
        How a frame's columns become numbers: "auto", or a `Features`.
    units
        How many association units stand before the neuron, to curve its boundary, or "auto".
    threshold
        The score from which the later of two classes is predicted, or "f1" or "balanced" to choose it.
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

    learning_rate: float = setting(1.0, positive())
    max_iter: int = setting(1000, check_count, textbook=50)
    tol: float | None = setting(1e-3, non_negative(None), textbook=None)
    keep: Keep = setting("auto", one_of(*get_args(Keep)), textbook="last")
    margin: float | Literal["auto"] = setting("auto", non_negative("auto"), textbook=0.0)
    standardize: bool | Literal["auto"] = setting("auto", one_of(True, False, "auto"), textbook=False)
    tie: Tie = setting("positive", one_of(*get_args(Tie)))
    shuffle: bool = setting(True, check_flag, textbook=False)
    random_state: Any = setting(0, seed)
    fit_intercept: bool = setting(True, check_flag)
    class_weight: Any = setting(None)
    features: Any = setting("auto")
    units: int | Literal["auto"] = setting(0, unit_count)
    threshold: Threshold = setting(None)
    warm_start: bool = setting(False, check_flag)
    n_jobs: int | None = setting(None, thread_count)
    verbose: bool | int = setting(False)

    kind = "perceptron"
    learns_from_mistakes = True

    def fit(self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None, sample_weight: Any = None) -> Self:
        """Train on all the rows.

        Parameters
        ----------
        X
            A frame, an array, a sparse matrix, a Dask collection, or a list of rows or of dicts.
        y
            Each row's label.
        coef_init, intercept_init
            The weights and biases to start from, in the input's units. By default they are 0.
        sample_weight
            A weight for each row, which multiplies its updates.

        Returns
        -------
        The model itself.

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> Perceptron().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]).stop_reason_
        'converged'
        """
        data = self._prepare(X, y, sample_weight, resume=self.warm_start)
        state = self._resume().copy() if data.resumed else self._start(data)
        start = starting_parameters(coef_init, intercept_init, (data.n_outputs, state.n_features))
        if start is not None:
            state = state.restarted(start, averaged=self._averages)
        measured = self._measure(data, state)
        state, stop_reason, epochs = self._best_run(data, measured, state)
        if measured.moments:
            state.open_stream(measured.moments, data.prescaled, spare_rare=self.standardize == "auto")
        self._state = state
        self._shortcut = None
        self._keep_means(measured.means, data)
        warning = ""
        if stop_reason == "max_iter":
            warning = (
                f"Training reached {option('max_iter', self.max_iter)} and the model still misclassifies some rows. "
                "rosenblatt.separability(X, y) tells whether any boundary gets them all right."
            )
        return self._adopt(data, state.model(), stop_reason, epochs.recorder.history(), warning)

    def _best_run(self, data: TrainingData, measured: _Measured, state: RowState) -> _Run:
        """Train on the rows as they are. If that may have swamped a rare class, try balanced updates too."""
        run = partial(self._run, n_rows=measured.n_rows, has_units=data.units is not None)
        may_balance = self.keep == self.margin == "auto" and self.fit_intercept and len(data.classes) == 2
        rare = RareClass.among(data.narrow or data.parts) if may_balance else None
        if rare is None:
            return run(measured.parts, state)
        plain = run(measured.parts, state.copy(), rare=rare)
        if plain.stop_reason == "converged" or not rare.may_be_swamped(plain.epochs):
            return plain
        balanced = run(rare.balanced(measured.parts), state)
        if balanced.stop_reason == "converged":
            return balanced
        scores = ScoreHistogram.of(balanced.state, data.parts)
        if not scores.ranks_better_than(ScoreHistogram.of(plain.state, data.parts)):
            return plain
        balanced.state.live.weights[0, BIAS] -= scores.best_cut()
        return balanced._replace(stop_reason="converged") if plain.epochs.solved_by(balanced.state.kept()) else balanced

    def _run(
        self, parts: Parts, state: RowState, *, n_rows: int, has_units: bool, rare: RareClass | None = None
    ) -> _Run:
        with (
            progress_bar("Epochs", self.max_iter if self.tol is None else None, show=bool(self.verbose)) as advance,
            epochs_over(parts, n_rows, state, advance, shuffled=self.shuffle) as epochs,
        ):
            state, stop_reason = self._train(epochs, state, has_units=has_units, rare=rare)
        return _Run(state, stop_reason, epochs)

    def _train(
        self, epochs: Epochs, state: RowState, *, has_units: bool, rare: RareClass | None
    ) -> tuple[RowState, StopReason]:
        """The loop of epochs."""
        stopping_rule = stopping.StoppingRule(epochs, self.keep, self.tol, has_units)
        stop_reason: StopReason = "max_iter"
        for epoch in range(1, self.max_iter + 1):
            result = epochs.run(state)
            if rare and self.tol is not None and rare.is_swamped(epochs):
                return state, "stalled"
            if self.keep == "best":
                epochs.fill_pocket(state)
            if stopping_rule.is_met(epoch, result, state):
                stop_reason = "stalled"
                break
        if not state.is_finite():
            epochs.parts.refuse()
        if epochs.solved_by(state.kept()):
            return state, "converged"
        solution = self._finish(epochs, state, settled=not result.updates, has_units=has_units)
        if solution is None:
            return state, stop_reason
        return state.restarted(solution, averaged=True), "converged"

    def _finish(self, epochs: Epochs, state: RowState, *, settled: bool, has_units: bool) -> Floats | None:
        """Weights that classify every row: the average as nudged by the plain rule, or else the running ones.

        Only keep="auto" looks for them. The run is `settled` if its last epoch made no update.
        """
        if self.keep != "auto" or (has_units and not settled):
            return None
        epochs_left = 0 if self.tol is None else self.max_iter - len(epochs.mistakes)
        if epochs_left:
            by_chance = stopping.separable_by_chance(epochs, state)
            n_epochs = min(epochs_left, stopping.epochs_to_solve(epochs, state, briefly=by_chance))
            nudged = self._nudge(epochs, state, n_epochs) if n_epochs else None
            if nudged is not None:
                return nudged
        if (settled or not epochs_left) and epochs.solved_by(state.live.weights):
            return state.running()
        return None

    def _nudge(self, epochs: Epochs, state: RowState, n_epochs: int) -> Floats | None:
        """Run the plain rule from the average, in small steps. Give its weights if they come to classify every row."""
        nudged = state.restarted(state.model(), averaged=False)
        nudged.live.rule.margin = 0.0
        nudged.live.rule.rate = _FINISHING_RATE * self.learning_rate
        for _ in range(n_epochs):
            if not epochs.run(nudged).updates:
                return nudged.model() if epochs.solved_by(nudged.kept()) else None
        return None

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch, in one pass over its rows in the order given.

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
        >>> from rosenblatt import Perceptron
        >>> model = Perceptron.textbook().partial_fit([[-1]], ["no"], classes=["no", "yes"])
        >>> model.partial_fit([[2]], ["yes"]).predict([[3]]).tolist()
        ['yes']
        """
        with self._lock:
            if self.keep == "best":
                raise SettingError(
                    f"{option('keep', 'best')} compares epochs on all the rows, so it needs fit. "
                    f"On a stream, use {option('keep', 'average')}."
                )
            data = self._prepare_batch(X, y, sample_weight, classes)
            state = self._state_for_stream(data)
            self._set_rule_for_stream(state)
            state = stream(data.parts, state, perceptron_on_stream, intercept=self.fit_intercept)
            self._state = state
            self._shortcut = None
            return self._adopt(data, IN_STATE, "max_iter", batch_history("mistakes", state.live.tally.mistakes))

    def learn_one(self, x: Any, y: Any, sample_weight: float = 1.0, *, classes: Any = None) -> Self:
        """Learn from one row, as `partial_fit` would.

        Parameters
        ----------
        x
            An array, a list, or a dict or Series by name.
        y
            Its label.
        sample_weight
            Multiplies its update.
        classes
            All the labels. The first call of all must name them, unless they are False and True, or 0 and 1.

        Returns
        -------
        The model itself.

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> Perceptron.textbook().learn_one([2.0], 0).coef_.tolist()
        [[-2.0]]
        """
        shortcut = self._shortcut
        if shortcut is None or not shortcut.learn(self, x, y, sample_weight, classes):
            label = y.item() if hasattr(y, "item") else y
            with self._lock:
                if self._fitted:
                    self._learn_as_table(x, label, sample_weight, classes)
                else:
                    self._begin_stream(x, label, sample_weight, classes)
        return self

    def _learn_as_table(self, x: Any, label: Any, weight: float, classes: Any) -> None:
        self.partial_fit(as_table(x, self), [label], classes, None if weight == 1 else [weight])
        self._shortcut = Shortcut.of(self, x, learning=True)

    def _begin_stream(self, x: Any, label: Any, weight: float, classes: Any) -> None:
        """An empty row shows no column, so it waits until a row with a value has been learned."""
        waiting = self.__dict__.get("_empty_rows") or EmptyRows(classes)
        classes = first_classes(label, waiting.classes if classes is None else classes)
        has_values = not is_named(x) or len(x) > 0
        if has_values:
            try:
                self._learn_as_table(x, label, weight, classes)
            except NoValuesError:
                has_values = False
        if not has_values:
            self._empty_rows = waiting.with_row(label, weight, classes)
            return
        self.__dict__.pop("_empty_rows", None)
        if waiting.labels and self.encoding_:
            self.partial_fit([{}] * len(waiting.labels), list(waiting.labels), None, list(waiting.weights))

    def predict_one(self, x: Any) -> Any:
        """One row's label.

        Parameters
        ----------
        x
            An array, a list, or a dict or Series by name.

        Returns
        -------
        One of `classes_`.

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> print(Perceptron().fit([[1], [4]], ["low", "high"]).predict_one([5]))
        high
        """
        shortcut = self._shortcut
        place = -1 if shortcut is None else shortcut.predict(self, x)
        if place >= 0:
            return self.classes_[place]
        with self._lock:
            if not self._fitted and "_empty_rows" in self.__dict__:
                return self._empty_rows.commonest()
            label = self.predict(as_table(x, self))[0]
            if shortcut is None or not shortcut.suits(vars(self)):
                self._shortcut = Shortcut.of(self, x, learning=False)
        return label

    def tie_rule(self) -> Tie:
        return self.tie

    def export_state(self) -> dict[str, Array]:
        return self._resume().export()

    def import_state(self, state: Mapping[str, Floats]) -> None:
        self._state = RowState.imported(state, self.n_outputs, self._n_weights)
        self._shortcut = None

    def _rearrange_state(self, features: Rearrangement, prescaled: Array) -> None:
        self._state = self._resume().rearranged(features, prescaled)
        self._shortcut = None

    @property
    def _averages(self) -> bool:
        return self.keep in ("average", "auto")

    def _start(self, data: TrainingData) -> RowState:
        zeros = np.zeros((data.n_outputs, data.parts.shape[1] + 1))
        return RowState.starting_at(zeros, averaged=self._averages, seed=draw_seed(self.random_state))

    def _state_for_stream(self, data: TrainingData) -> RowState:
        spare_rare = self.standardize == "auto"
        if data.resumed:
            state = self._resume()
            if state.columns is not None:
                return state
            state.open_stream(None, data.prescaled, spare_rare=spare_rare)
        else:
            shape = (data.n_outputs, data.parts.shape[1] + 1)
            seed = draw_seed(self.random_state)
            state = RowState.new_stream(
                shape, data.prescaled, averaged=self._averages, spare_rare=spare_rare, seed=seed
            )
        state.live.rule.scaled = bool(self.standardize)
        return state

    def _resume(self) -> RowState:
        """The state to go on from. It takes up any edit to `coef_` or `intercept_`."""
        state = self._state
        parameters = self.parameters() if self._may_differ_from(state) else None
        return state.resumed(parameters, averaged=self._averages, pocket=self.keep == "best")

    def _measure(self, data: TrainingData, state: RowState) -> _Measured:
        """Measure the columns, and from that set the state's scaling and its rule."""
        parts = data.parts
        scaling = None
        if not self.standardize and self.margin != "auto":  # The plain rule spends no pass on measuring.
            state.scale_by(None)
            self._set_rule_for_fit(state, 0.0)
            return _Measured(parts, sum(parts.map(Part.n_used)), None, sampled_means(data.parts_as_given()))
        moments = quick_moments(data)
        if self.standardize:
            policy = self.standardize == "auto"
            scaling, parts = choose_scaling(
                parts, centre=self.fit_intercept, policy=policy, prescaled=data.prescaled, moments=moments
            )
        state.scale_by(scaling)
        # The automatic margin is what one update adds to an average row's own margin: its squared norm.
        squared_norm = scaling.mean_square if scaling else float(np.sum(moments.variance + moments.mean**2))
        if self.fit_intercept:
            squared_norm += 1
        if data.encoding and data.encoding.has_words:
            squared_norm += _EXTRA_MARGIN_FOR_WORDS
        self._set_rule_for_fit(state, moments.weight / moments.n_rows * squared_norm)
        means = data.before_class_weights(moments).mean
        return _Measured(parts, moments.n_rows, scaling.moments if scaling else moments, means)

    def _set_rule_for_fit(self, state: RowState, auto_margin: float) -> None:
        self._set_rule(state, auto_margin)
        state.live.rule.fit_intercept = self.fit_intercept

    def _set_rule_for_stream(self, state: RowState) -> None:
        """Here the automatic margin follows the rows, so the kernel sets it."""
        self._set_rule(state, 0.0)
        state.stream.auto_margin = self.margin == "auto"
        state.stream.measuring = self.margin == "auto" or state.live.rule.scaled
        state.stream.forgetful = self.keep == "auto"

    def _set_rule(self, state: RowState, auto_margin: float) -> None:
        rule = state.live.rule
        rule.rate = self.learning_rate
        rule.tie = tie_code(self.tie, len(state.live.weights))
        rule.margin = self.learning_rate * (auto_margin if isinstance(self.margin, str) else self.margin)
