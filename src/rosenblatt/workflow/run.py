"""One training run, with all that can be said about it. Each finding is worked out when it is first asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.inputs import regression_data
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.data.scaling import column_moments
from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.diagnostics.separability import quick_separability
from rosenblatt.inspection.explain import importance
from rosenblatt.io.table import Table
from rosenblatt.model_selection.metrics import Scores
from rosenblatt.model_selection.splits import take_rows
from rosenblatt.workflow.prepared import Prepared
from rosenblatt.workflow.report import content, runs, weights
from rosenblatt.workflow.report import scores as words
from rosenblatt.workflow.report.scores import HELD_OUT, TEST, TRAINING
from rosenblatt.workflow.results import Result

_ROWS_PICTURED = 100_000
_ROWS_SAMPLED = 2000


@dataclass(eq=False, repr=False)
class Run(Result):
    """`model` was fitted on all the rows. One that diverged has no scores."""

    model: Any
    data: Prepared
    complaint: str
    notes: list[str]
    groups: list[str]
    """The columns whose rows the folds kept together."""
    held_out: Scores | None = None
    test: Scores | None = None

    def __post_init__(self) -> None:
        self.table = self.data.table
        self.title = f"A {self.model.kind} model of {self.table.target}"

    @property
    def scores(self) -> Scores | None:
        """The scores that best tell how it will do: on the test rows, or else held out, or else in training."""
        return self.test or self.held_out or self.training

    @property
    def _basis(self) -> str:
        return TEST if self.test else HELD_OUT if self.held_out else TRAINING

    @property
    def diverged(self) -> bool:
        return bool(self.model.stop_reason_ == "diverged")

    @cached_property
    def training(self) -> Scores | None:
        """The scores on the rows that the model learned from."""
        return None if self.diverged else self.data.scores(self.model)

    @cached_property
    def least_squares(self) -> Scores | None:
        """A regressor's yardstick, on the training rows. There is none where a penalty is meant to differ from it."""
        model = self.model
        if model.classifies or self.diverged or model.alpha_ or not model.is_linear:
            return None
        if model.learning_rate == "auto" and model.stop_reason_ == "converged" and not model.batch_size:
            return self.training
        best = type(model)(alpha=0, fit_intercept=model.fit_intercept, n_jobs=model.n_jobs)
        return self.data.scores(best.fit(self.data.features, self.table.y))

    @cached_property
    def separability(self) -> Separability | None:
        """Whether more epochs could have got every row right, where that is open and quick to tell."""
        model = self.model
        if model.learns_from_mistakes and model.is_linear and model.stop_reason_ != "converged":
            return quick_separability(self.data.features, self.table.y, model.classes_, model.fit_intercept)
        return None

    @cached_property
    def deviations(self) -> Floats:
        """Each feature's standard deviation."""
        parts = regression_data(self.data.features, 0.0, None, self.model.n_jobs).parts
        return np.sqrt(column_moments(parts).variance)

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each column's mean effect on the score, from the largest down, in a sample of the rows."""
        if self.diverged or not hasattr(self.model, "coef_"):
            return {}
        names, sizes = importance(self.model, self._sample)
        if self.data.encoding is None:
            known = dict(zip(self.model.weight_names(), self.data.feature_names, strict=False))
            names = [known.get(name, name) for name in names]
        return dict(zip(names, sizes.tolist(), strict=True))

    @cached_property
    def _pictured(self) -> Table:
        return self.table if self.table.in_memory else self.table.sample(_ROWS_PICTURED)

    @cached_property
    def _sample(self) -> Any:
        return take_rows(self._pictured.X, sampled_rows(self._pictured.n_rows, _ROWS_SAMPLED))

    def _possible_codes(self) -> list[str]:
        """Columns of whole numbers that take three or more values, each in several rows."""
        encoding = self.data.encoding
        if encoding is None:
            return []
        numbers = self.model.encode(self._sample)
        found = []
        starts = np.searchsorted(encoding.owners(), range(len(encoding.columns)))
        for name, start in zip(encoding.columns, starts, strict=True):
            if encoding.types[name].kind == "number":
                column = numbers[:, [start]]
                values = np.unique(column.toarray() if hasattr(column, "toarray") else column)
                # One fraction may be what fills the empty cells.
                whole = np.count_nonzero(values % 1) <= (name in encoding.gaps)
                found += [name] * bool(whole and 3 <= len(values) <= numbers.shape[0] / 3)
        return found

    @cached_property
    def verdict(self) -> list[str]:
        model = self.model
        scores = self.scores
        training = self.training
        n_rows = self.table.n_rows
        seen = runs.what_it_saw(model, n_rows, in_memory=self.table.in_memory)
        if scores is None or training is None:
            return [*runs.how_it_ended(model, self.complaint, None), seen]
        wrong = round((1 - training.accuracy) * n_rows) if training.accuracy and training.rows == n_rows else None
        found = self.separability
        judged = self._basis != TRAINING or scores.lead <= 0
        judged &= not self.complaint or model.learns_from_mistakes  # A run that fell short has its own cure.
        codes = self._possible_codes() if judged and not scores.beats_baseline else []
        return [
            *words.headline(scores, self._basis),
            *(words.next_steps(model, scores, training, codes) if judged else []),
            *runs.how_it_ended(model, self.complaint, wrong),
            *(runs.about_more_epochs(model, found, self.table.places) if found is not None and wrong else []),
            *runs.what_was_chosen(model, getattr(training, "support", None)),
            seen,
        ]

    def tables(self, *, whole: bool = False) -> list[content.ReportTable]:
        model = self.model
        scores = self.scores
        if scores is None:
            return []
        rows = {
            TEST: self.test,
            words.held_out_name(self.held_out) if self.held_out else HELD_OUT: self.held_out,
            TRAINING: self.training,
            f"least squares, {TRAINING}": self.least_squares if self.least_squares is not self.training else None,
        }
        tables = [words.score_table({name: found for name, found in rows.items() if found})]
        tables += words.class_tables(scores, self._basis)
        if model.is_linear:
            classes = self.data.class_names(model.classes_) if model.classifies else None
            names = self.data.feature_names
            threshold = model.score_threshold()
            tables += weights.weight_tables(model.parameters(), self.deviations, names, classes, threshold)
        elif self.importance:
            tables.append(weights.importance_table(self.importance))
        return tables + (self.proof_tables(whole=True) if whole else [])

    def proof_tables(self, *, whole: bool = False) -> list[content.ReportTable]:
        """The rows that no linear model gets right, if some were found."""
        return self.data.witness_tables(self.separability, whole=whole, intercept=self.model.fit_intercept)

    def as_json(self) -> dict[str, Any]:
        model = self.model
        encoding = self.data.encoding
        found = self.separability
        parameters = model.parameters()[0] if model.n_outputs == 1 else model.parameters()
        own = parameters[..., : model.n_encoded] if hasattr(model, "coef_") else None
        solved = model.stop_reason_ == "converged" and model.learns_from_mistakes and model.is_linear
        scores = {name: getattr(self, name) for name in ("training", "held_out", "test", "least_squares")}
        compared = self.held_out or self.scores
        return {
            "model": model.kind,
            "rows": self.table.n_rows,
            "target": self.table.target,
            "classes": self.data.class_names(model.classes_) if model.classifies else None,
            "features": self.data.feature_names,
            "weights": own,
            "bias": parameters[..., -1],
            "weights_per_std": None if own is None or self.diverged else own * self.deviations,
            "stop_reason": model.stop_reason_,
            "epochs": model.n_iter_,
            "mistakes": model.history_.mistakes,
            **{name: getattr(model, f"{name}_", None) for name in ("alpha", "C", "threshold")},
            "units": 0 if model.units_ is None else len(model.units_),
            **{name: own and own.as_json() for name, own in scores.items()},
            "baseline": compared and compared.as_json() | compared.baseline.as_json(),
            "test_baseline": self.test and self.test.baseline.as_json(),
            "beats_baseline": self.scores and self.scores.beats_baseline,
            "groups": self.groups,
            "empty_cells": encoding.gaps if encoding else {},
            "separable": (solved or None) if found is None else found.separable,
            **super().as_json(),
        }

    def pictures(self) -> Iterator[content.Picture]:
        from rosenblatt.workflow.report.pictures import of_training

        X = self._pictured.X
        y = self._pictured.y
        data = self.data
        names: Any = {"target_name": self.table.target} if data.encoding else data.names
        witness = None if self.separability is None else self.separability.witness
        return of_training(self.model, X, y, names, self.scores, self._basis, self.importance, witness, data.row_name)

    def section(self, title: str) -> content.Section:
        sampled = ["The pictures show a sample of the rows."] * (not self.table.in_memory)
        return super().section(title)._replace(notes=self.notes + sampled)

    def read_ahead(self) -> None:
        """Work out all that needs the rows, while the files of a table that stays on disk are still open."""
        if not self.table.in_memory:
            for name in ("training", "least_squares", "_pictured", "deviations"):
                getattr(self, name)
