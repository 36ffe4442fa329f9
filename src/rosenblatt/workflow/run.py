"""One training run, with all that can be said about it. Each finding is worked out when it is first asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.data.inputs import regression_data
from rosenblatt.data.moments import column_moments
from rosenblatt.data.sampling import sampled_rows
from rosenblatt.diagnostics.bends import clear_bends
from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.diagnostics.separability import quick_separability
from rosenblatt.inspection.explain import importance
from rosenblatt.io.frame import Frame, take_rows
from rosenblatt.io.table import Table
from rosenblatt.model_selection.metrics import ClassScores, Scores
from rosenblatt.preprocessing.guarding import unguarded_extremes
from rosenblatt.workflow.prepared import Prepared
from rosenblatt.workflow.report import content, effects, runs, weights
from rosenblatt.workflow.report import scores as words
from rosenblatt.workflow.report.curves import about_bends
from rosenblatt.workflow.report.scores import HELD_OUT, RANDOM_FOLDS, TEST, TRAINING
from rosenblatt.workflow.results import Result, as_the_table_spells

_ROWS_PICTURED = 100_000
"""The sample that is drawn of a table that is not in memory."""
_ROWS_SAMPLED = 2000
"""The sample that tells how much each column matters, and which columns may hold codes."""
_MOST_PLACES = 3


@dataclass(eq=False, repr=False)
class Run(Result):
    """What `train` returns: the `model`, fitted on all the rows, with its scores. One that diverged has no scores."""

    model: Any
    data: Prepared
    warning: str
    """What the model warned of in training, such as that it did not converge."""
    notes: list[str]
    groups: list[str]
    """The columns whose rows the folds kept together."""
    held_out: Scores | None = None
    test: Scores | None = None
    doubts: list[str] = field(default_factory=list)
    """What makes the scores doubtful, in a short sentence or two each."""
    positive: Any = None
    """The class that the user named as the positive one."""
    chosen_by_target: bool = False
    """Whether the user named no model."""

    def __post_init__(self) -> None:
        self.table = self.data.table
        self.spellings = self.table.spellings
        self.title = f"A {self.model.kind} model of {self.table.target}"

    @property
    def scores(self) -> Scores | None:
        """The scores that best tell how it will do: on the test rows, or else held out, or else in training."""
        return self.test or self.held_out or self.training

    @property
    def _basis(self) -> str:
        if self.test:
            return TEST
        return HELD_OUT if self.held_out else TRAINING

    @property
    def diverged(self) -> bool:
        return bool(self.model.stop_reason_ == "diverged")

    @cached_property
    @as_the_table_spells
    def training(self) -> Scores | None:
        """The scores on the rows that the model learned from."""
        return None if self.diverged else self.data.scores(self.model)

    @cached_property
    def least_squares(self) -> Scores | None:
        """The exact fit's scores on the training rows, to judge a regressor by. A penalty or a link rules it out."""
        model = self.model
        if model.classifies or self.diverged or model.alpha_ or model.deviance or not model.is_linear:
            return None
        at_minimum = model.learning_rate == "auto" and model.stop_reason_ == "converged" and not model.batch_size
        if at_minimum and model.minimises_squared_error:
            return self.training
        from rosenblatt.models.linear import LinearModel  # A classifier's run need not import it.

        best = LinearModel(alpha=0, fit_intercept=model.fit_intercept, n_jobs=model.n_jobs)
        return self.data.scores(best.fit(self.data.features, self.table.y, sample_weight=self.data.weights))

    @cached_property
    def separability(self) -> Separability | None:
        """Whether more epochs could have got every row right, where that is open and quick to tell."""
        model = self.model
        is_open = model.learns_from_mistakes and model.is_linear and model.stop_reason_ != "converged"
        if is_open and self.table.in_memory:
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

    @cached_property
    def bends(self) -> list[str]:
        """The columns along which the model, if it is straight and its training ended well, clearly misses a bend."""
        if self.diverged or (self.warning and not self.model.learns_from_mistakes):
            return []
        targets = take_rows(self._pictured.y, sampled_rows(self._pictured.n_rows, _ROWS_SAMPLED))
        others_in_group = self.held_out.rows_per_group - 1 if self.held_out else 0
        return clear_bends(self.model, self._sample, targets, 1 + others_in_group * len(targets) / self.table.n_rows)

    def _extreme_cells(self) -> dict[str, str]:
        """For a table of plain numbers, the places of each column's extreme cells."""
        encoding = self.data.encoding
        if not (encoding and encoding.is_plain and self.table.in_memory):
            return {}
        extremes = unguarded_extremes(encoding, Frame.of(self.table.rows))
        return {name: self.table.places(rows, _MOST_PLACES) for name, rows in extremes.items()}

    def _possible_codes(self) -> list[str]:
        """Columns of whole numbers that take three or more values, each in several rows."""
        encoding = self.data.encoding
        if encoding is None:
            return []
        numbers = self.model.encode(self._sample)
        codes = []
        starts = np.searchsorted(encoding.owners(), range(len(encoding.columns)))
        for name, start in zip(encoding.columns, starts, strict=True):
            if encoding.types[name].kind == "number" and name not in self.groups:
                column = numbers[:, [start]]
                values = np.unique(column.toarray() if hasattr(column, "toarray") else column)
                # One fraction may be what fills the empty cells.
                most_fractions = 1 if name in encoding.gaps else 0
                if np.count_nonzero(values % 1) <= most_fractions and 3 <= len(values) <= numbers.shape[0] / 3:
                    codes.append(name)
        return codes

    @cached_property
    @as_the_table_spells
    def verdict(self) -> list[str]:
        model = self.model
        scores = self.scores
        training = self.training
        n_rows = self.table.n_rows
        choice = [runs.why_this_model(model, self.table.target)] if self.chosen_by_target else []
        seen = runs.what_it_saw(model, n_rows, in_memory=self.table.in_memory)
        if scores is None or training is None:
            return [*runs.how_it_ended(model, self.warning, None), *choice, seen]
        return [
            " ".join(words.headline(scores, self._basis)),
            *self.doubts,
            *choice,
            *self._next_steps(scores, training),
            *about_bends(model, self.bends),
            *words.about_negative_predictions(model, training),
            *runs.what_was_chosen(model, getattr(training, "support", None), self.positive),
            *self._ending(training),
            seen,
        ]

    def _ending(self, training: Scores) -> list[str]:
        """One line, unless the plain rule was asked for or the epochs ran out. Then also whether more could help."""
        model = self.model
        n_wrong = None
        if isinstance(training, ClassScores) and training.accuracy and training.rows == self.table.n_rows:
            n_wrong = training.n_wrong
        ending = runs.how_it_ended(model, self.warning, n_wrong)
        if not n_wrong or not model.learns_from_mistakes:
            return ending
        ran_out = model.stop_reason_ != "stalled" and model.max_iter != "auto"
        if (ran_out or model.keep == "last") and self.separability is not None:
            ending += runs.about_more_epochs(model, self.separability, self.table.places)
        return ending

    def _next_steps(self, scores: Scores, training: Scores) -> list[str]:
        if self._basis == TRAINING and not scores.improvement <= 0:  # Good scores on the training rows prove nothing.
            return []
        if self.warning and not self.model.learns_from_mistakes:  # The warning has its own advice.
            return []
        extremes = {} if scores.beats_baseline else self._extreme_cells()
        codes = [] if scores.beats_baseline else self._possible_codes()
        return [*words.about_extreme_cells(extremes), *words.next_steps(self.model, scores, training, codes)]

    @as_the_table_spells
    def tables(self, *, whole: bool = False) -> list[content.ReportTable]:
        model = self.model
        scores = self.scores
        if scores is None:
            return []
        rows = {
            TEST: self.test,
            words.held_out_name(self.held_out) if self.held_out else HELD_OUT: self.held_out,
            RANDOM_FOLDS: self.held_out.random_split if self.held_out else None,
            TRAINING: self.training,
            f"least squares, {TRAINING}": self.least_squares if self.least_squares is not self.training else None,
        }
        tables = [words.score_table({name: row for name, row in rows.items() if row})]
        tables += words.class_tables(scores, self._basis, whole=whole)
        if model.is_linear or model.curves_:
            classes = self.data.class_names(model.classes_) if model.classifies else None
            names = self.data.feature_names
            if model.learns_from_mistakes:
                threshold = model.score_threshold()
                tables += weights.weight_tables(model.parameters(), self.deviations, names, classes, threshold)
            else:
                tables += effects.effect_tables(model, self.deviations, names, classes, self.table.target)
        elif self.importance:
            tables.append(weights.importance_table(self.importance))
        if whole:
            tables += self.proof_tables(whole=True)
        return tables

    @as_the_table_spells
    def proof_tables(self, *, whole: bool = False) -> list[content.ReportTable]:
        """The rows that no linear model gets right, if some were found."""
        return self.data.witness_tables(self.separability, whole=whole, intercept=self.model.fit_intercept)

    @as_the_table_spells
    def as_json(self) -> dict[str, Any]:
        model = self.model
        encoding = self.data.encoding
        return {
            "model": model.kind,
            "rows": self.table.n_rows,
            "target": self.table.target,
            "classes": self.data.class_names(model.classes_) if model.classifies else None,
            "features": self.data.feature_names,
            **self._weights_as_json(),
            "stop_reason": model.stop_reason_,
            "epochs": model.n_iter_,
            "mistakes": model.history_.mistakes,
            **{name: getattr(model, f"{name}_", None) for name in ("alpha", "C", "threshold")},
            "units": 0 if model.units_ is None else len(model.units_),
            **self._scores_as_json(),
            "bends": self.bends,
            "groups": self.groups,
            "doubts": self.doubts,
            "empty_cells": encoding.gaps if encoding else {},
            "separable": self._is_separable(),
            **super().as_json(),
        }

    def _weights_as_json(self) -> dict[str, Any]:
        model = self.model
        parameters = model.parameters()[0] if model.n_outputs == 1 else model.parameters()
        coefficients = parameters[..., : model.n_encoded] if hasattr(model, "coef_") else None
        return {
            "weights": coefficients,
            "bias": parameters[..., -1],
            "weights_per_std": None if coefficients is None or self.diverged else coefficients * self.deviations,
        }

    def _scores_as_json(self) -> dict[str, Any]:
        facts: dict[str, Any] = {}
        for name in ("training", "held_out", "test", "least_squares"):
            scores = getattr(self, name)
            facts[name] = scores.as_json() if scores else None
        random_split = self.held_out.random_split if self.held_out else None
        facts["random_split"] = random_split.as_json() if random_split else None
        compared = self.held_out or self.scores
        return facts | {
            "baseline": compared.as_json() | compared.baseline.as_json() if compared else None,
            "test_baseline": self.test.baseline.as_json() if self.test else None,
            "beats_baseline": self.scores.beats_baseline if self.scores else None,
        }

    def _is_separable(self) -> bool | None:
        """None where that is not known. A linear perceptron that converged has proved it."""
        if self.separability is not None:
            return self.separability.separable
        model = self.model
        if model.stop_reason_ == "converged" and model.learns_from_mistakes and model.is_linear:
            return True
        return None

    def pictures(self) -> Iterator[content.Picture]:
        from rosenblatt.workflow.report.pictures import of_training

        X = self._pictured.X
        y = self._pictured.y
        data = self.data
        names = data.names | {"feature_names": None} if data.encoding else data.names
        witness = None if self.separability is None else self.separability.witness
        return of_training(
            self.model, X, y, names, self.scores, self._basis, self.importance, witness, self.table.row_name
        )

    def section(self, title: str) -> content.Section:
        section = super().section(title)
        if self.table.in_memory:
            return section
        return section._replace(notes=[*self.notes, "The pictures show a sample of the rows."])

    def read_ahead(self) -> None:
        """Work out all that needs the rows, while the files of a table that stays on disk are still open."""
        if not self.table.in_memory:
            for name in ("training", "least_squares", "_pictured", "deviations"):
                getattr(self, name)
