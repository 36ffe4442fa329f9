"""The kernel perceptron: its settings, `fit` and loop of epochs. The rule itself is in `kernels/dual.py`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import msgspec
import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.core.errors import DataError
from rosenblatt.core.history import Recorder, StopReason
from rosenblatt.core.neuron import Tie, choose_class
from rosenblatt.core.progress import progress_bar
from rosenblatt.core.settings import check_count, check_flag, draw_seed
from rosenblatt.data.parts import Part
from rosenblatt.kernels import dual
from rosenblatt.kernels.outliers import KERNEL_ROW_LIMIT
from rosenblatt.kernels.rows import as_matrix
from rosenblatt.kernels.state import tie_code
from rosenblatt.model_selection.protocol import Threshold
from rosenblatt.models.classifier import Classifier
from rosenblatt.models.dual.kept_rows import KeptRows
from rosenblatt.models.dual.similarity import KernelName, choose_kernel
from rosenblatt.models.dual.training import Scoreboard, Updates, training_rows
from rosenblatt.models.settings import (
    count_or,
    has_settings,
    non_negative,
    one_of,
    positive,
    seed,
    setting,
    thread_count,
)
from rosenblatt.preprocessing import Choices

if TYPE_CHECKING:
    import pandas as pd

Keep = Literal["last", "average", "vote"]

# How many rows are predicted at a time, in looking for a mistake.
_CHECKED_AT_ONCE = 128


@has_settings
class KernelModel(Classifier):
    """A perceptron in its dual form, whose boundary can curve. It keeps the training rows that it learned from.

    Time grows with the square of the rows, so it takes up to 50,000. On more, use `Perceptron(units="auto")`.

    Parameters
    ----------
    kernel
        How alike two rows are: "linear" is x . z, "poly" is (gamma x . z + coef0) ** degree, and "rbf" is
        `exp(-gamma |x - z| ** 2)`.
    degree, gamma, coef0
        The kernel's constants. A larger gamma bends the boundary more. "scale" is one over the number of
        features times their variance, as in scikit-learn.
    keep
        How to predict: by the "last" perceptron of the run, by the "average" of all of them, or by their "vote".
    max_iter
        The most epochs to run. Stopping early keeps the model from learning noise, so "auto" is only a few.
    margin
        Also update on rows that are right by less than this. "auto" follows the kernel's size.
    standardize
        Let the kernel see each column with mean 0 and variance 1. "auto" also guards against outliers.
    learning_rate, tie, shuffle, random_state, fit_intercept, class_weight, threshold, features, n_jobs, verbose
        As for `Perceptron`.

    Attributes
    ----------
    support_, support_vectors_
        The places of the kept rows among the training rows, and the rows themselves, as numbers.
    mistake_counts_, update_counts_
        How often each kept row was a mistake, and how often it caused an update. A margin makes those differ.
    dual_coef_, intercept_
        Each kept row's weight in each output, and the bias. With keep="vote" they are the last perceptron's.
    stop_reason_
        "converged" if the model classifies every training row. Otherwise it is "max_iter", which is the normal
        end of a run, or "stalled" if the updates had ended.
    history_
        The mistakes in each epoch, and the running dual weights after it.

    Examples
    --------
    >>> from rosenblatt import KernelPerceptron
    >>> xor = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> KernelPerceptron().fit(xor, [0, 1, 1, 0]).predict(xor).tolist()
    [0, 1, 1, 0]
    """

    kernel: KernelName = setting("rbf", one_of(*get_args(KernelName)), positional=True)
    degree: int = setting(3, check_count, positional=True)
    gamma: float | Literal["scale"] = setting("scale", positive("scale"), positional=True)
    coef0: float = setting(1, non_negative(), positional=True)
    keep: Keep = setting("average", one_of(*get_args(Keep)), textbook="last", positional=True)
    learning_rate: float = setting(1.0, positive())
    max_iter: int | Literal["auto"] = setting("auto", count_or("auto"), textbook=50)
    margin: float | Literal["auto"] = setting("auto", non_negative("auto"), textbook=0.0)
    standardize: bool | Literal["auto"] = setting("auto", one_of(True, False, "auto"), textbook=False)
    tie: Tie = setting("positive", one_of(*get_args(Tie)))
    shuffle: bool = setting(True, check_flag, textbook=False)
    random_state: Any = setting(0, seed)
    fit_intercept: bool = setting(True, check_flag)
    class_weight: Any = setting(None)
    threshold: Threshold = setting(None)
    features: Any = setting("auto")
    n_jobs: int | None = setting(None, thread_count)
    verbose: bool | int = setting(False)

    kind = "kernel"
    learns_from_mistakes = True
    stored = MappingProxyType(
        {"support_": Integers, "mistake_counts_": Integers, "update_counts_": Integers, "kept_": KeptRows}
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on all the rows.

        Parameters
        ----------
        X
            Rows in memory: a frame, an array, a sparse matrix, or a list of rows or of dicts.
        y
            Each row's label.
        sample_weight
            A weight for each row. Whole numbers repeat their rows, and others scale the updates.

        Returns
        -------
        The model itself.

        Examples
        --------
        >>> from rosenblatt import KernelPerceptron
        >>> KernelPerceptron().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).stop_reason_
        'converged'
        """
        data = self._prepare(X, y, sample_weight, resume=False)
        places, part = training_rows(data, sample_weight, any_order=self.shuffle)
        kernel = choose_kernel(self, part, data.prescaled)
        with np.errstate(over="ignore", invalid="ignore"):  # The scoreboard raises a clearer error.
            epochs = list(self._epochs(Scoreboard(kernel, part.X, data.n_outputs, intercept=self.fit_intercept), part))

        # Only the rows that caused an update are kept. From here on, rows are numbered among those.
        n_updates = np.bincount(np.concatenate([updates.rows for updates in epochs]))
        support = np.unique(places[n_updates.nonzero()])
        numbers = np.searchsorted(support, places)
        epochs = [updates._replace(rows=numbers[updates.rows]) for updates in epochs]
        add_up = partial(Updates.add_up, shape=(data.n_outputs, len(support)), intercept=self.fit_intercept)
        recorder = Recorder("mistakes", (data.n_outputs, len(support) + 1))
        running = np.zeros((data.n_outputs, len(support) + 1))
        for updates in epochs:
            running = running + add_up(updates)
            recorder.add(updates.mistaken.sum(), running)

        run = Updates.joined(epochs)
        run = run._replace(times=run.times / (len(epochs) * len(places)))
        parameters = add_up(run.averaged()) if self.keep == "average" else running
        vectors = as_matrix(data.parts.local.X)[support].astype(np.float64)  # type: ignore[union-attr]
        kept = KeptRows(kernel, vectors, run if self.keep == "vote" else None, self.fit_intercept, self.tie)
        reason = _stop_reason(kept, parameters, part, epochs[-1])
        self._adopt(data._replace(threshold=None), parameters, reason, recorder.history())
        self.kept_ = kept
        self.support_ = support
        self.update_counts_ = np.bincount(run.rows, minlength=len(support))
        self.mistake_counts_ = np.bincount(run.rows[run.mistaken], minlength=len(support))
        self._adopt_targets(data)  # The threshold needs the finished model's scores.
        return self

    def _epochs(self, board: Scoreboard, part: Part) -> Iterator[Updates]:
        """Each epoch's updates. The rule runs on a block of rows, and then its updates reach all the other rows."""
        n_rows = len(part.y)
        targets = part.y.astype(np.int64)
        rates = self.learning_rate * part.weight
        typical = float(np.median(board.sizes))
        if self.standardize == "auto" and typical:  # One outlier's update would drown all the others.
            rates /= np.maximum(1, board.sizes / (KERNEL_ROW_LIMIT * typical))
        n_epochs = _few_epochs(n_rows) if self.max_iter == "auto" else self.max_iter
        auto_margin = _wide_margin(min(n_epochs, _few_epochs(n_rows))) * typical * part.weight.mean()
        margin = self.learning_rate * (auto_margin if self.margin == "auto" else self.margin)
        tie = tie_code(self.tie, len(board.scores))
        random = np.random.default_rng(draw_seed(self.random_state))
        with progress_bar("Epochs", n_epochs, show=bool(self.verbose)) as advance:
            for epoch in range(n_epochs):
                order = random.permutation(n_rows) if self.shuffle else np.arange(n_rows)
                by_block = []
                for start in range(0, n_rows, board.block):
                    rows = order[start : start + board.block]
                    rivals = np.empty(len(rows), np.int64)
                    mistaken = np.empty(len(rows), np.bool_)
                    times = epoch * n_rows + start + np.arange(len(rows), dtype=np.float64)
                    visits = Updates(rows, targets[rows], rivals, mistaken, rates[rows], times)
                    dual.learn(*board.among(rows), visits, float(margin), tie)
                    updated = np.flatnonzero(rivals >= 0)
                    by_block.append(Updates._make(column[updated] for column in visits))
                    board.add(by_block[-1])
                updates = Updates.joined(by_block)
                yield updates
                advance(1)
                # After the last update, the last perceptron still gains weight in the average and in the vote.
                if not len(updates.rows) and self.keep == "last":
                    return

    @property
    def support_vectors_(self) -> Any:
        """The kept rows, as numbers."""
        return self.kept_.rows

    def kept_rows(self) -> "pd.DataFrame":
        """The kept rows by their place in the training data, with their mistakes, updates and dual weights.

        Returns
        -------
        pandas.DataFrame
            A line for each row that caused an update.

        Examples
        --------
        >>> from rosenblatt import KernelPerceptron
        >>> KernelPerceptron().fit([[0], [1]], [0, 1]).kept_rows().columns.tolist()
        ['mistakes', 'updates', 'dual_weight']
        """
        import pandas as pd

        self.check_usable()
        names = ["dual_weight"] if self.n_outputs == 1 else [f"dual_weight_{label}" for label in self.classes_]
        counts = {"mistakes": self.mistake_counts_, "updates": self.update_counts_}
        columns = counts | dict(zip(names, self.dual_coef_, strict=True))
        return pd.DataFrame(columns, pd.Index(self.support_, name="row"))

    @property
    def is_linear(self) -> bool:
        return False

    def choices(self) -> Choices:
        return msgspec.structs.replace(super().choices(), keeps_rows=True)

    def tie_rule(self) -> Tie:
        return self.tie

    def set_parameters(self, parameters: Floats) -> None:
        """Set `dual_coef_` and `intercept_` from (outputs, kept rows + 1). They alone then decide, with no vote."""
        self.dual_coef_ = parameters[:, :-1].copy()
        self.intercept_ = parameters[:, -1].copy()
        if self._fitted:
            self.kept_ = replace(self.kept_, voters=None)

    def export_state(self) -> dict[str, Array]:
        return {}

    def import_state(self, state: Mapping[str, Floats]) -> None:
        count = self.dual_coef_.shape[1]
        self.kept_.check((count, self.n_encoded), len(self.classes_))
        if not self.support_.shape == self.mistake_counts_.shape == self.update_counts_.shape == (count,):
            raise ValueError("its counts do not fit its kept rows")

    def _weights_and_biases(self) -> tuple[Floats, Floats]:
        if self.dual_coef_.shape != (self.n_outputs, self.kept_.rows.shape[0]):
            raise DataError("dual_coef_ does not fit this model's classes and kept rows. Undo the edit, or fit again.")
        return self.dual_coef_, self.intercept_

    def _scorer(self) -> Callable[..., Array]:
        return partial(self.kept_.output, *self._weights_and_biases())


def _few_epochs(n_rows: int) -> int:
    """A large table teaches all that it can in fewer epochs than a small one."""
    return int(np.clip(600 / np.sqrt(n_rows), 4, 30))


def _wide_margin(n_epochs: int) -> float:
    """A row gets at most one update an epoch, so epochs over margin act as a support vector machine's C."""
    return float(n_epochs**1.5 / 15)


def _stop_reason(kept: KeptRows, parameters: Floats, part: Part, last_epoch: Updates) -> StopReason:
    """Why training ended. It predicts a block at a time, since the first mistake settles the matter."""
    classify = partial(kept.output, parameters[:, :-1], parameters[:, -1], finish=partial(choose_class, tie=kept.tie))
    blocks = (part.between(start, start + _CHECKED_AT_ONCE) for start in range(0, len(part.y), _CHECKED_AT_ONCE))
    if all((classify(block.X) == block.y).all() for block in blocks):
        return "converged"
    return "max_iter" if len(last_epoch.rows) else "stalled"
