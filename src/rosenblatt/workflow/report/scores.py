"""Scores in words and in tables. Each claim rests on a figure that was measured on this table."""

from collections.abc import Mapping, Sequence
from typing import Any

from rosenblatt.core.wording import counted, listed, named, option, quoted, spelt
from rosenblatt.model_selection.metrics import MEASURE_NAMES, ClassScores, Scores, ValueScores
from rosenblatt.workflow.report.content import MOST_CLASS_COLUMNS, MOST_ROWS, ReportTable, number, shortened

TRAINING = "on the training rows"
HELD_OUT = "held out"
RANDOM_FOLDS = "on random folds, which flatter"
TEST = "on the test rows"

_ROUNDING = 1e-6  # An exact fit may miss 0 by this share of the largest target.
_LOW_RECALL = 0.5  # A rare class with a lower recall gets advice,
_FEWEST_MISSED = 5  # if it has at least this many rows.
_HEADING_LETTERS = 80  # What fits above the columns of a confusion matrix.
_OVERFIT = 0.15  # A model that does this much better on its training rows is said to overfit.


def headline(scores: Scores, basis: str) -> list[str]:
    """How good the model is, beside the baseline."""
    if scores.baseline.mse == 0:
        return ["The target has the same value in all the rows that were scored, so there is nothing to predict."]
    if scores.baseline.accuracy == 1:
        figure = f"{basis[0].upper()}{basis[1:]}, accuracy is {scores.accuracy:.4f}."
        return [figure, f"All those rows have one class, so {_guess(scores)} cannot be beaten on them."]
    measure = scores.judged_by
    guess = "always predicting the classes' shares" if measure == "log_loss" else _guess(scores)
    achieved = _figure(measure, getattr(scores, measure))
    baseline = _figure(measure, getattr(scores.baseline, measure))
    where = _held_out_word(scores) if basis == HELD_OUT else f"{basis},"
    figures = f"{where} {MEASURE_NAMES[measure]} is {achieved}, against {baseline} for {guess}"
    if scores.improvement <= 0:
        figures = f"the model does not beat the baseline: {figures}"
    elif not scores.beats_baseline and basis != TRAINING:
        figures = f"the model does not beat the baseline by more than chance could: {figures}"
    sentences = [f"{figures[0].upper()}{figures[1:]}."]
    if measure == "balanced_accuracy":
        sentences.append(f"Plain accuracy is {scores.accuracy:.4f}, against {scores.baseline.accuracy:.4f}.")
    if measure == "log_loss":
        auc = "" if scores.auc is None else f", and AUC {scores.auc:.4f}"
        sentences.append(f"Accuracy is {scores.accuracy:.4f}{auc}.")
    return sentences


def next_steps(model: Any, scores: Scores, training: Scores, possible_codes: Sequence[str]) -> list[str]:
    """What to try where a class goes unfound, or the baseline unbeaten."""
    steps = _for_missed_classes(model, scores) if isinstance(scores, ClassScores) else []
    unbeatable = scores.baseline.mse == 0 or scores.baseline.accuracy == 1
    if scores.beats_baseline or unbeatable or (steps and _ranks_well(scores)):
        return steps
    if model.learns_from_mistakes and not (model.standardize or _separated_its_rows(model)):
        steps.append(f"The columns were not standardised. If their sizes differ, try {option('standardize', True)}.")
    if possible_codes:
        steps.append(
            f"Whole numbers that repeat were read as quantities in {listed(map(quoted, possible_codes), 6)}. "
            f"If they are codes, pass {option('categorical', list(possible_codes[:6]))}."
        )
    steps += _for_overfitting(model, scores, training)
    return steps + _for_underfitting(model, training, only_advice=not steps)


def about_extreme_cells(places: Mapping[str, str]) -> list[str]:
    """`places` says where each column has such cells."""
    if not places:
        return []
    cells = listed((f"{quoted(name)} ({where})" for name, where in places.items()), 3)
    return [f"Cells far from the rest may have spoilt the model, in {cells}. Mend them, or leave them empty."]


def about_negative_predictions(model: Any, training: Scores) -> list[str]:
    """Suggest a log link if the model predicts negative values of a target that has none."""
    if not isinstance(training, ValueScores) or training.actual.min() < 0:
        return []
    share = (training.predicted < -_ROUNDING * training.actual.max()).mean()
    if not (share and "loss" in model.settings()):
        return []
    losses = f"{option('loss', 'poisson')} for counts"
    if training.actual.min() > 0:
        losses += f", or {option('loss', 'gamma')} for prices and other amounts"
    return [f"It predicts a negative value for {100 * share:.2g}% of the rows, and the target has none. Try {losses}."]


def _separated_its_rows(model: Any) -> bool:
    return bool(model.learns_from_mistakes and model.stop_reason_ == "converged")


def _for_overfitting(model: Any, scores: Scores, training: Scores) -> list[str]:
    steps = []
    if training.improvement > max(scores.improvement, 0) + _OVERFIT:
        figure = _figure(scores.judged_by, getattr(training, scores.judged_by))
        steps.append(f"It scores {figure} {TRAINING}, so much of what it learned there is lost on other rows.")
        for name in model.settings().keys() & {"alpha", "C"}:
            if not model.cross_validated_:
                steps.append(f"A stronger penalty may hold that back: try {option(name, 'cv')}.")
    return steps


def _for_underfitting(model: Any, training: Scores, *, only_advice: bool) -> list[str]:
    """A bias, or units. Units are suggested if even the training rows score poorly, or for want of other advice."""
    if _separated_its_rows(model):
        return []
    if not model.fit_intercept:
        return [f"With no bias, a row of zeros must score 0. Try without {option('fit_intercept', False)}."]
    settings = model.settings()
    could_add_units = "units" in settings and not settings["units"] and model.is_linear
    if could_add_units and (training.improvement <= _OVERFIT or only_advice):
        return [f"If the pattern is a curve, which a straight line cannot follow, try {option('units', 'auto')}."]
    return []


def _for_missed_classes(model: Any, scores: ClassScores) -> list[str]:
    rarest = min(range(len(scores.classes)), key=lambda code: scores.support[code] or scores.rows)
    rare = _FEWEST_MISSED <= scores.support[rarest] < scores.support.max() / 2
    if not (rare and scores.recall[rarest] < _LOW_RECALL and scores.judged_by != "balanced_accuracy"):
        return []
    found = round(scores.recall[rarest] * scores.support[rarest])
    missed = f"It finds {found:,} of the {counted(scores.support[rarest], 'row')} of {named(scores.classes[rarest])}"
    if len(scores.classes) > 2:  # No threshold parts them.
        cost = ", though the probabilities are then no longer calibrated" if model.gives_probabilities else ""
        return [f"{missed}. To give the rare classes more say, try {option('class_weight', 'balanced')}{cost}."]
    ranks = f", though it ranks them above the rest (AUC {scores.auc:.4f})" if _ranks_well(scores) else ""
    return [f"{missed}{ranks}. To trade accuracy for more of them, try {option('threshold', 'f1')}."]


def _ranks_well(scores: Scores) -> bool:
    """Whether the AUC is 0.6 or more, and two standard errors above what chance gives."""
    if not isinstance(scores, ClassScores) or scores.auc is None:
        return False
    two_standard_errors = (3 * scores.support.min()) ** -0.5  # Of the Mann-Whitney statistic, with one rare class.
    return bool(scores.auc - 0.5 > max(0.1, two_standard_errors))


def score_table(rows: Mapping[str, Scores]) -> ReportTable:
    """A row for each way of scoring. The first is followed by its baseline."""
    (name, first), *others = rows.items()
    measures = list(first.measures())
    cells = [
        [label, *(_figure(measure, scores.measures().get(measure)) for measure in measures)]
        for label, scores in [(name, first), ("baseline", first.baseline), *others]
    ]
    note = f"The baseline is {_guess(first)}."
    if first.log_loss is not None:
        note = f"The baseline is {_guess(first)}, with the classes' shares as its probabilities."
    if isinstance(first, ClassScores) and first.auc is not None:
        note += f" Average precision is for {named(first.positive)}."
    return ReportTable("Scores", ["", *(MEASURE_NAMES[measure] for measure in measures)], cells, note)


def class_tables(scores: Scores, basis: str, *, whole: bool = False) -> list[ReportTable]:
    """Precision, recall and F1, and the confusion matrix if it fits. A regressor has none.

    A terminal has the two side by side. If they are wanted `whole`, more than two classes get a table for each.
    """
    if not isinstance(scores, ClassScores):
        return []
    classes = list(map(spelt, scores.classes.tolist()))
    rows = [
        [
            label,
            f"{scores.support[code]:,}",
            *(number(each[code], ".4f") for each in (scores.precision, scores.recall, scores.f1)),
        ]
        for code, label in enumerate(classes[:MOST_ROWS])
    ]
    columns = ["class", "rows", "precision", "recall", "F1"]
    by_class = ReportTable(f"By class ({basis})", columns, rows, shortened(len(classes), "classes", "first"))
    if scores.confusion is None or len(classes) > (MOST_ROWS if whole else MOST_CLASS_COLUMNS):
        return [by_class]
    counts = [[f"{count:,}" for count in row] for row in scores.confusion.tolist()]
    if whole and len(classes) > 2:
        return [by_class, _confusion_table(classes, counts, basis)]
    columns = [*columns, *(f"as {label}" for label in classes)]
    rows = [[*row, *given] for row, given in zip(rows, counts, strict=True)]
    return [ReportTable(f"By class, with the confusion matrix ({basis})", columns, rows)]


def _confusion_table(classes: list[str], counts: list[list[str]], basis: str) -> ReportTable:
    """Names that do not fit above their columns get numbers, which the rows explain."""
    from rich.cells import cell_len

    headings = classes
    if sum(map(cell_len, classes)) > _HEADING_LETTERS:
        headings = [str(place) for place in range(1, len(classes) + 1)]
        classes = [f"{label} ({key})" for label, key in zip(classes, headings, strict=True)]
    rows = [[label, *given] for label, given in zip(classes, counts, strict=True)]
    note = "A row has an actual class, and a column the class that was predicted."
    return ReportTable(f"Confusion matrix ({basis})", ["class", *headings], rows, note, is_matrix=True)


def _held_out_word(scores: Scores) -> str:
    return "forward" if scores.forward else "held-out"


def held_out_name(scores: Scores) -> str:
    if scores.forward:
        return f"forward, {counted(scores.rows, 'later row')}"
    how = f"over {scores.folds} folds" if scores.folds > 1 else f"{counted(scores.rows, 'row')} in one split"
    return f"{HELD_OUT}, {how}"


def _guess(scores: Scores) -> str:
    return f"always predicting {scores.baseline_guess}"


def _figure(measure: str, value: float | None) -> str:
    return "" if value is None else number(value, ".6g" if measure in ("deviance", "mse", "rmse", "mae") else ".4f")
