"""One training run on a table, with all that is said about it."""

import copy
import warnings
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np

from rosenblatt.arrays import Floats, Integers
from rosenblatt.cli import console, summary
from rosenblatt.cli.scores import ClassScores, Scores, fold_count, held_out_scores, training_scores
from rosenblatt.errors import DataError, TrainingWarning
from rosenblatt.models.linear import LinearModel
from rosenblatt.report import content
from rosenblatt.tables.table import Table
from rosenblatt.wording import counted, listed

_TRAINING = "on the training rows"
_ROWS_PICTURED = 100_000


@dataclass
class Run:
    """A run that diverged has no scores."""

    model: Any
    table: Table
    complaint: str
    verdict: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    training: Scores | None = None
    least_squares: Scores | None = None
    held_out: Scores | None = None
    folds: int = 0
    spreads: Floats | None = None
    separable: bool | None = None
    witness: Integers | None = None

    def tables(self) -> list[content.Table]:
        if self.training is None or self.spreads is None:
            return []
        held_out = f"held out, over {self.folds} folds"
        scores = {held_out: self.held_out, _TRAINING: self.training, f"least squares, {_TRAINING}": self.least_squares}
        tables = [summary.score_table({name: found for name, found in scores.items() if found})]
        if isinstance(best := self.held_out or self.training, ClassScores):
            tables.append(summary.class_table(best, self.table.classes or [], held_out if self.held_out else _TRAINING))
        names = self.table.feature_names()
        return tables + summary.weight_tables(self.model.parameters(), self.spreads, names, self.table.classes)

    def as_json(self) -> dict[str, Any]:
        parameters, history = self.model.parameters(), self.model.history_
        parameters = parameters[0] if len(parameters) == 1 else parameters
        return {
            "model": self.model.kind,
            "rows": len(self.table.y),
            "target": self.table.target,
            "classes": self.table.classes,
            "features": self.table.feature_names(),
            "weights": parameters[..., :-1],
            "bias": parameters[..., -1],
            "weights_per_std": None if self.spreads is None else parameters[..., :-1] * self.spreads,
            "stop_reason": self.model.stop_reason_,
            "epochs": self.model.n_iter_,
            "mistakes": history.mistakes,
            "training": self.training and self.training.as_json(),
            "held_out": self.held_out and {"folds": self.folds, **self.held_out.as_json()},
            "least_squares": self.least_squares and self.least_squares.as_json(),
            "separable": self.separable,
            "verdict": " ".join(self.verdict),
            "notes": self.notes,
        }

    def section(self, title: str) -> content.Section:
        """The run as part of a report."""
        from rosenblatt.report import training_section

        table, notes = self.table, self.notes
        if not table.in_memory:
            table, notes = table.sample(_ROWS_PICTURED), [*notes, "The pictures show a sample of the rows."]
        return training_section(
            self.model,
            table.X,
            table.labelled(),
            title=title,
            verdict=self.verdict,
            tables=self.tables(),
            notes=notes,
            feature_names=table.feature_names(),
            target_name=table.target,
            witness=self.witness,
            row_numbers=table.lines,
        )


def run_training(
    model: Any, table: Table, class_weights: dict[str, float] | None = None, folds: int | None = None
) -> Run:
    """Fit `model` on all the rows, and leave it ready to be saved."""
    if class_weights and table.classes:
        model.class_weight = {code: class_weights.get(label, 1.0) for code, label in enumerate(table.classes)}
    untrained = copy.copy(model)
    model.verbose = console.watched()
    with warnings.catch_warnings(record=True, action="always", category=TrainingWarning) as heard:
        model.fit(table.X, table.y)
    model.verbose = False
    complaints = [str(warning.message) for warning in heard if warning.category is TrainingWarning]
    run = Run(model, table, " ".join(map(_as_options, complaints)), notes=list(table.notes))
    if table.classes and len(model.classes_) < len(table.classes):
        raise DataError("Some classes have no complete rows. Remove their rows, or fill in the empty cells.")
    if model.stop_reason_ != "diverged":
        _score(run, untrained, folds)
    if table.classes:
        model.classes_, model.class_weight = np.array(table.classes), class_weights or model.class_weight
    if table.recipe.features:
        model.feature_names_in_ = np.array(table.feature_names(), dtype=object)
    model.context_ = {"table": msgspec.to_builtins(table.recipe)}
    _explain(run)
    return run


def _score(run: Run, untrained: Any, folds: int | None) -> None:
    model, table = run.model, run.table
    models = [model.parameters()]
    if model.kind == "linear" and (model.learning_rate != "auto" or model.stop_reason_ != "converged"):
        best = LinearModel(fit_intercept=model.fit_intercept, n_jobs=model.n_jobs)
        models.append(best.fit(table.X, table.y).parameters())
    tie: Any = model.tie_rule() if table.classes else "negative"
    scores, run.spreads = training_scores(models, tie, table, model.n_jobs)
    run.training, run.least_squares = scores[0], scores[-1] if model.kind == "linear" else None
    run.folds = fold_count(table, folds)
    run.held_out = held_out_scores(untrained, table, run.folds) if run.folds else None
    if not run.held_out and folds != 0:
        hint = " --folds 5 adds a held-out score." * (folds is None and fold_count(table, 5) > 0)
        run.notes.append(f"No rows were held out, so the scores may flatter the model.{hint}")


def _explain(run: Run) -> None:
    model, table = run.model, run.table
    steps = counted(model.n_iter_, "epoch" if model.kind == "perceptron" else "iteration")
    if model.kind != "perceptron":
        ending = {"converged": "Converged", "diverged": "Diverged"}.get(model.stop_reason_, "Stopped unconverged")
        run.verdict = [f"{ending} after {steps}.", *filter(None, [run.complaint])]
    elif model.stop_reason_ == "converged":
        run.verdict = [f"Converged after {steps}: the model classifies every training row."]
    elif isinstance(run.training, ClassScores):
        from rosenblatt.cli.verdicts import advise_on_epochs

        wrong = counted(len(table.y) - run.training.right.sum(), "training row")
        stop = f"Stalled after {steps}" if model.stop_reason_ == "stalled" else f"Reached the limit of {steps}"
        advice, run.separable, run.witness = advise_on_epochs(table, model)
        run.verdict = [f"{stop}, with {wrong} misclassified.", *advice]
    shape = f"{counted(len(table.y), 'row')} and {counted(model.n_features_in_, 'feature')}"
    classes = f", in {len(table.classes):,} classes: {listed(table.classes, 6)}" if table.classes else ""
    place = "" if table.in_memory else " The rows were read in parts, through Dask."
    run.verdict.append(f"Trained on {shape}{classes}.{place}")


def _as_options(complaint: str) -> str:
    """The library's message, with settings spelt as options."""
    return (
        complaint.replace('learning_rate="auto"', "--learning-rate auto")
        .replace("max_iter=", "--epochs ")
        .replace("tol=", "--tol ")
    )
