"""The measures of a model's predictions, each beside those of the best constant guess."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Array, Floats, Integers
from rosenblatt.core.wording import named, spelt
from rosenblatt.data.log_link import rates_of
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.kernels.losses import Deviance
from rosenblatt.model_selection.calibration import Calibration
from rosenblatt.model_selection.outcomes import Outcomes, counts_above, joined
from rosenblatt.model_selection.positive import positive_place

if TYPE_CHECKING:
    import pandas as pd

MEASURE_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "average_precision": "average precision",
    "log_loss": "log loss",
    "deviance": "deviance",
    "r2": "R²",
    "mse": "MSE",
    "rmse": "RMSE",
    "mae": "MAE",
}
"""Each measure's attribute, and its name in a sentence."""
MOST_CONFUSED_CLASSES = 200
"""With more classes, there is no confusion matrix."""
_ROUNDING = 1e-9
_CURVE_POINTS = 2000
"""The most thresholds that a `Curve` keeps."""
_KEPT_ROWS = 100_000
"""The most rows whose values a `ValueScores` keeps, for pictures."""


class Curve(NamedTuple):
    """What each threshold gives if the rows that score at least that are called positive, highest first.

    Where the earlier class is the positive one, the scores have their signs turned.
    """

    thresholds: Floats
    false_positive_rate: Floats
    recall: Floats
    precision: Floats


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Scores:
    """The measures of a model's predictions. One that does not apply is None.

    `baseline` has the same measures, for always guessing the commonest class or the mean. With row weights, every
    measure is weighted, while `rows`, `support` and `confusion` still count rows.
    """

    rows: int
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    auc: float | None = None
    average_precision: float | None = None
    log_loss: float | None = None
    deviance: float | None = None
    """The mean Poisson or gamma deviance, for a model with that loss."""
    r2: float | None = None
    mse: float | None = None
    rmse: float | None = None
    mae: float | None = None
    calibration: Calibration | None = None
    """The rows' probabilities or values beside what happened, for `plot.calibration`."""
    baseline: Any = None
    baseline_guess: str = ""
    """What the baseline predicts, in words."""
    judged_by: str = ""
    """The measure in which `improvement` is taken."""
    improvement: float = 0
    """How far the model is ahead of the baseline."""
    improvement_error: float = 0
    """The standard error of `improvement`. The rows of one group count as one piece of evidence."""
    n_groups: int = 0
    """How many groups were held out, if the folds kept rows together."""
    rows_per_group: float = 1
    """The size of a row's group, on average over the rows."""
    folds: int = 0
    """How many models were fitted to hold these rows out."""
    forward: bool = False
    """Whether the rows were predicted from earlier rows only. The baseline then knows only the past too."""
    random_split: Any = None
    """The scores on random folds, where those were found to flatter the model and these replace them."""
    doubts: tuple[str, ...] = ()
    """What makes the scores doubtful, in a short sentence each."""
    notes: tuple[str, ...] = ()

    @property
    def beats_baseline(self) -> bool:
        """Whether the improvement is too large to be chance: over two standard errors, or more with few groups."""
        return self.improvement > _errors_needed(self.n_groups) * self.improvement_error

    def measures(self) -> dict[str, float]:
        """The measures that apply, by name."""
        return {name: value for name in MEASURE_NAMES if (value := getattr(self, name)) is not None}

    def as_json(self) -> dict[str, Any]:
        """The counts and the measures, for a JSON file."""
        counts: dict[str, Any] = {"rows": self.rows}
        if self.folds:
            counts["folds"] = self.folds
        if self.forward:
            counts["forward"] = True
        return counts | self.measures()

    def __repr__(self) -> str:
        shown = [f"{name}={value:.4g}" for name, value in self.measures().items()]
        if self.baseline:
            shown.append(f"baseline={self.baseline}")
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ClassScores(Scores):
    """The arrays have an entry for each of `classes`. `confusion[actual, predicted]` counts rows."""

    classes: Array
    support: Integers
    precision: Floats
    recall: Floats
    f1: Floats
    confusion: Integers | None
    n_wrong: int
    curve: Curve | None = None
    positive_place: int | None = None

    @property
    def positive(self) -> Any:
        """Of two classes, the one that `average_precision`, `curve` and `calibration` are for."""
        return None if self.positive_place is None else self.classes.tolist()[self.positive_place]

    @property
    def by_class(self) -> "pd.DataFrame":
        """A row a class, with its number of rows, precision, recall and F1."""
        import pandas as pd

        columns = {"rows": self.support, "precision": self.precision, "recall": self.recall, "f1": self.f1}
        return pd.DataFrame(columns, index=pd.Index(self.classes, name="class"))

    def as_json(self) -> dict[str, Any]:
        facts = super().as_json() | {name: getattr(self, name) for name in ("precision", "recall", "f1", "confusion")}
        return facts if self.positive is None else facts | {"positive": spelt(self.positive)}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ValueScores(Scores):
    """`actual` and `predicted` have the rows themselves, or a sample if they are very many."""

    actual: Floats
    predicted: Floats


def scores_of(
    folds: list[Outcomes], *, balanced: bool = False, loss: Deviance | None = None, positive: Any = None
) -> Scores:
    """The scores of all the folds' rows.

    With `balanced`, a classifier is judged by its balanced accuracy. With a `loss`, a regressor is judged by that
    deviance, unless some target has none. `positive` names one of two classes.
    """
    whole = joined(folds)
    if whole.classes is not None:
        return _class_scores(whole, whole.classes, folds, balanced, positive)
    scores = _deviance_scores(whole, loss) if loss and loss.takes(whole.actual.min()) else _value_scores(whole)
    return replace(scores, calibration=Calibration.of(whole, None))


def _class_scores(whole: Outcomes, classes: Array, folds: list[Outcomes], balanced: bool, positive: Any) -> ClassScores:
    """Counts are taken over all the rows. Ranks are taken fold by fold, since two models' scores need not compare."""
    actual = whole.actual
    predicted = whole.predicted
    weights = whole.weight
    scores = _counted(whole, predicted, classes)
    totals = scores.support if weights is None else np.bincount(actual, weights, len(classes))
    shares = totals / totals.sum()
    commonest = int(shares.argmax())
    present = shares[shares > 0]
    guesses = np.full(len(actual), commonest) if whole.guess is None else whole.guess
    baseline = _counted(whole, guesses, classes)
    place = positive_place(classes, shares, positive) if len(classes) == 2 else None
    scores = replace(scores, baseline_guess=named(classes[commonest]), positive_place=place)
    if whole.score is not None and place is not None and len(present) == 2:
        scores = _with_ranking(scores, whole, folds, place)
        baseline = replace(baseline, auc=0.5, average_precision=float(shares[place]))
    gains = (actual == predicted).astype(np.float64) - (actual == guesses)
    if balanced:
        gains /= len(present) * shares[actual]
    measure = "balanced_accuracy" if balanced else "accuracy"
    improvement = getattr(scores, measure) - getattr(baseline, measure)
    error = _standard_error(gains, whole, actual if balanced else None)
    scores = replace(scores, baseline=baseline, judged_by=measure, improvement=improvement, improvement_error=error)
    return scores if whole.loss is None else _with_probabilities(scores, whole, whole.loss, shares)


def _with_probabilities(scores: ClassScores, whole: Outcomes, losses: Floats, shares: Floats) -> ClassScores:
    """With the log loss, which is then the judge: accuracy cannot tell a good model of a rare event from none.

    The improvement is the share of the baseline's log loss that the model removes.
    """
    guess_losses = -np.log(shares[whole.actual]) if whole.guess_loss is None else whole.guess_loss
    log_loss = _mean(losses, whole.weight)
    baseline = replace(scores.baseline, log_loss=_mean(guess_losses, whole.weight))
    calibration = Calibration.of(whole, scores.positive_place)
    scores = replace(scores, log_loss=log_loss, baseline=baseline, calibration=calibration)
    # The last known class may beat every constant guess, and it comes with no probabilities.
    guesses_vary = baseline.accuracy > shares.max() + _ROUNDING
    if scores.judged_by != "accuracy" or guesses_vary or shares.max() == 1:
        return scores
    improvement = 1 - log_loss / baseline.log_loss
    error = _standard_error(((1 - improvement) * guess_losses - losses) / baseline.log_loss, whole)
    judged = replace(scores, judged_by="log_loss", improvement=improvement, improvement_error=error)
    # A model that is too sure of itself still beats the baseline with its classes.
    return scores if scores.beats_baseline and not judged.beats_baseline else judged


def _with_ranking(scores: ClassScores, whole: Outcomes, folds: list[Outcomes], place: int) -> ClassScores:
    """With the AUC and the average precision. They are means over the folds, if each of those has both classes."""
    curve = _curve(whole, place)
    if len(folds) > 1 and all(0 < np.count_nonzero(fold.actual) < len(fold.actual) for fold in folds):
        auc, precision = np.mean([_areas(_curve(fold, place)) for fold in folds], axis=0).tolist()
    else:
        auc, precision = _areas(curve)
    n_points = len(curve.recall)
    if n_points > _CURVE_POINTS:
        points = np.linspace(0, n_points - 1, _CURVE_POINTS).round().astype(int)
        curve = Curve(*(values.take(points) for values in curve))
    return replace(scores, auc=auc, average_precision=precision, curve=curve)


def _value_scores(whole: Outcomes) -> ValueScores:
    actual = whole.actual
    predicted = whole.predicted
    weights = whole.weight
    errors = predicted - actual
    deviations = actual - _mean(actual, weights) if np.ptp(actual) else np.zeros(len(actual))
    guess_errors = -deviations if whole.guess is None else whole.guess - actual
    variance = _mean(deviations**2, weights)
    kept = sampled_rows(len(actual), _KEPT_ROWS)

    def measured(errors: Floats, guesses: Floats) -> ValueScores:
        mse = _mean(errors**2, weights)
        mae = _mean(np.abs(errors), weights)
        r2 = 1 - mse / variance if variance else np.nan
        return ValueScores(
            rows=len(actual), r2=r2, mse=mse, rmse=mse**0.5, mae=mae, actual=actual[kept], predicted=guesses[kept]
        )

    baseline = measured(guess_errors, actual + guess_errors)
    scores = replace(measured(errors, predicted), baseline=baseline, baseline_guess="the mean", judged_by="r2")
    if not variance:
        return scores
    improvement = (scores.r2 or 0) - (baseline.r2 or 0)
    # R² is a ratio. A few huge targets sway both of its terms together, and that is no doubt about the improvement.
    gains = (guess_errors**2 - errors**2 - improvement * deviations**2) / variance
    return replace(scores, improvement=improvement, improvement_error=_standard_error(gains, whole))


def _deviance_scores(whole: Outcomes, loss: Deviance) -> ValueScores:
    """The improvement is the share of the baseline's deviance that the model removes."""
    whole = whole if whole.exposure is None else whole._replace(guess=_at_mean_rate(whole, whole.exposure, loss))
    scores = _value_scores(whole)
    mean = _mean(whole.actual, whole.weight)
    # A guess of 0, such as the last known count, would have an infinite deviance at the next event.
    guesses = mean if whole.guess is None else np.where((whole.guess > 0) | (whole.actual == 0), whole.guess, mean)
    ours = loss.deviances(whole.actual, whole.predicted)
    theirs = loss.deviances(whole.actual, np.broadcast_to(guesses, len(ours)))
    deviance = _mean(ours, whole.weight)
    baseline = replace(scores.baseline, deviance=_mean(theirs, whole.weight))
    guess = "the mean" if whole.exposure is None else "the mean rate"
    scores = replace(scores, deviance=deviance, baseline=baseline, baseline_guess=guess, judged_by="deviance")
    if not (0 < baseline.deviance < np.inf and deviance < np.inf):
        return replace(scores, improvement=0, improvement_error=0)
    improvement = 1 - deviance / baseline.deviance
    gains = ((1 - improvement) * theirs - ours) / baseline.deviance
    return replace(scores, improvement=improvement, improvement_error=_standard_error(gains, whole))


def _at_mean_rate(whole: Outcomes, exposure: Floats, loss: Deviance) -> Floats:
    """What the best model with no column but the exposure predicts."""
    weights = loss.exposure_weights(exposure) * (1 if whole.weight is None else whole.weight)
    return _mean(rates_of(whole.actual, exposure), weights) * exposure if weights.any() else exposure


def _mean(values: Array, weights: Floats | None) -> float:
    return float(values.sum() / len(values) if weights is None else (values * weights).sum() / weights.sum())


def _counted(whole: Outcomes, predicted: Array, classes: Array) -> ClassScores:
    """The measures that come from counting right and wrong rows."""
    actual = whole.actual
    weights = whole.weight
    count = len(classes)
    confusion = None
    if count <= MOST_CONFUSED_CLASSES:
        confusion = np.bincount(actual.astype(np.intp) * count + predicted, minlength=count**2).reshape(count, count)
    is_right = actual == predicted
    if confusion is not None and weights is None:  # It has all the counts.
        support = n_actual = confusion.sum(axis=1)
        n_predicted = confusion.sum(axis=0)
        right = confusion.diagonal()
    else:
        support = np.bincount(actual, minlength=count)
        n_actual = np.bincount(actual, weights, count)
        n_predicted = np.bincount(predicted, weights, count)
        right = np.bincount(actual, is_right if weights is None else is_right * weights, count)
    with np.errstate(invalid="ignore"):
        precision = right / n_predicted
        recall = right / n_actual
        f1 = 2 * right / (n_predicted + n_actual)
    return ClassScores(
        rows=len(actual),
        accuracy=float(right.sum() / n_actual.sum()),
        balanced_accuracy=_mean(recall[support > 0], None),
        classes=classes,
        support=support,
        precision=precision,
        recall=recall,
        f1=f1,
        confusion=confusion,
        n_wrong=len(actual) - int(np.count_nonzero(is_right)),
    )


def _curve(outcomes: Outcomes, place: int) -> Curve:
    assert outcomes.score is not None
    score = outcomes.score if place else -outcomes.score
    thresholds, false, true = counts_above(score, outcomes.actual == place, outcomes.weight)
    return Curve(thresholds, false / false[-1], true / true[-1], true / (true + false))


def _areas(curve: Curve) -> tuple[float, float]:
    """The area under the ROC curve, and the average precision."""
    gained = _steps(curve.recall)
    auc = _steps(curve.false_positive_rate) @ (curve.recall - gained / 2)
    return float(auc), float(gained @ curve.precision)


def _steps(rising: Floats) -> Floats:
    """By how much each value exceeds the one before it, or 0."""
    steps = rising.copy()
    steps[1:] -= rising[:-1]
    return steps


def _errors_needed(n_groups: int) -> float:
    """The value of Student's t that is as rare as 2 is in a normal distribution, by Fisher's series for it.

    >>> [round(_errors_needed(n_groups), 2) for n_groups in (8, 40, 0)]
    [2.43, 2.07, 2]
    """
    freedom = n_groups - 1
    return 2 + 2.5 / freedom + 3.0625 / freedom**2 + 2.8 / freedom**3 if freedom > 0 else 2


def _standard_error(values: Floats, whole: Outcomes, strata: Array | None = None) -> float:
    """The mean's cluster-robust standard error: each group's rows vary together. Each stratum's share is fixed."""
    weights = np.ones(len(values)) if whole.weight is None else whole.weight / whole.weight.max()
    if strata is None:
        usual: float | Floats = _mean(values, whole.weight)
    else:
        usual = np.bincount(strata, weights * values)[strata] / np.bincount(strata, weights)[strata]
    sums = weights * (values - usual)
    if whole.group is None:
        return float(np.linalg.norm(sums) / weights.sum())
    n_groups = int(np.count_nonzero(np.bincount(whole.group)))
    for_few_groups = (n_groups / max(n_groups - 1, 1)) ** 0.5  # Bessel's correction.
    return float(for_few_groups * np.linalg.norm(np.bincount(whole.group, sums)) / weights.sum())
