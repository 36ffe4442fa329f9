"""Why training on a table can or cannot converge."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.diagnostics.rates import RateStudy, learning_rate_study
from rosenblatt.diagnostics.separability import separability
from rosenblatt.diagnostics.sides import Sides
from rosenblatt.errors import SettingError
from rosenblatt.evaluation.evaluate import held_out_scores, scores_on
from rosenblatt.evaluation.scores import Scores
from rosenblatt.features import Encoded
from rosenblatt.holdout.fitting import hold_out
from rosenblatt.holdout.outcomes import on_features
from rosenblatt.holdout.splits import NothingHeldOutError
from rosenblatt.kernels.rows import as_rows
from rosenblatt.report import content, proofs
from rosenblatt.report.scores import TRAINING, held_out_name, score_table
from rosenblatt.settings import check_choice
from rosenblatt.tables.options import Columns
from rosenblatt.tables.table import Table
from rosenblatt.wording import option
from rosenblatt.workflow.proofs import MOST_CELLS, row_name, witness_tables
from rosenblatt.workflow.results import Result, class_names, feature_names
from rosenblatt.workflow.sources import Source, check_free, choices_for, features_of, request_for, twin_for
from rosenblatt.workflow.training import FEWEST_ROWS, KINDS, Job, make_model

_MOST_PRINTED_CELLS = 300


@dataclass(eq=False, repr=False)
class Diagnosis(Result):
    """`findings` is a `Separability` or, for a regressor, a `RateStudy`. `model` has the settings to judge by."""

    model: Any
    table: Table
    encoded: Encoded
    rows: Any
    """The rows as the folds take them."""
    findings: Any
    notes: list[str]

    @property
    def title(self) -> str:
        return f"A diagnosis of {self.table.target}"

    def _about(self) -> dict[str, Any]:
        names = feature_names(self.table, self.encoded.encoding)
        classes = class_names(self.table, np.unique(self.table.y)) if self.model.classifies else None
        about = {"rows": self.table.n_rows, "features": names, "classes": classes}
        return about | {"verdict": " ".join(self.verdict), "notes": self.notes}

    def section(self, title: str) -> content.Section:
        from rosenblatt.report.sections import diagnosis_section

        return diagnosis_section(
            self.encoded.features,
            self.table.y,
            self.findings,
            title=title,
            verdict=self.verdict,
            tables=self.tables(whole=True),
            notes=self.notes,
            row_names=lambda row: row_name(self.table, row),
            units_model=getattr(self, "units_model", None),
            feature_names=feature_names(self.table, self.encoded.encoding),
            target_name=self.table.target,
        )


def diagnose_on(
    source: Source,
    columns: Columns,
    job: Job,
    *,
    model: str = "perceptron",
    fit_intercept: bool = True,
    rates: Sequence[float] | None = None,
    max_iter: int = 2000,
    tol: float | None = 1e-8,
) -> Diagnosis:
    check_choice("model", model, KINDS[:3])
    judge = make_model({"model": model, "fit_intercept": fit_intercept})
    if rates and judge.classifies:
        raise SettingError(f"{option('rates')} is for {option('model', 'linear')}.")
    if not (fit_intercept or judge.classifies):
        raise SettingError(f"The study of rates has a bias, so {option('fit_intercept', False)} does not apply.")
    with source.opened() as source:
        check_free([(job.report, "html")], source, force=job.force)
        found = diagnose_table(source.table(columns, regression=not judge.classifies), judge, rates, max_iter, tol)
    if job.report:
        found.write_report(job.report, job.command)
    return found


def diagnose_table(
    table: Table, model: Any, rates: Sequence[float] | None = None, max_iter: int = 2000, tol: float | None = 1e-8
) -> Diagnosis:
    """The other arguments are for a regressor's study of learning rates."""
    encoded, rows = features_of(table, choices_for(table), model.n_jobs)
    encoding, features = encoded
    notes = [*table.notes, *(encoding.notes if encoding else ())]
    if model.classifies:
        found = separability(features, table.y, fit_intercept=model.fit_intercept)
        return ClassDiagnosis(model, table, encoded, rows, found, notes)
    return RateDiagnosis(
        model, table, encoded, rows, learning_rate_study(features, table.y, rates, max_iter, tol), notes
    )


class RateDiagnosis(Diagnosis):
    findings: RateStudy

    @property
    def verdict(self) -> list[str]:
        return proofs.on_rates(self.findings)

    def tables(self, *, whole: bool = False) -> list[content.Table]:
        return [proofs.rate_table(self.findings)]

    def as_json(self) -> dict[str, Any]:
        study, names = self.findings, ("learning_rate", "stop_reason", "verdict", "cost")
        return self._about() | {
            "separable": None,
            "stable_learning_rate": study.stable_limit,
            "least_squares_cost": study.least_squares_cost,
            "runs": [{name: getattr(run, name) for name in names} | {"iterations": len(run.history)} for run in study],
        }


class ClassDiagnosis(Diagnosis):
    findings: Separability

    @cached_property
    def trials(self) -> dict[str, Scores]:
        """Where no line will do, the scores of the model as a "line" and with "units"."""
        if self.findings.witness is None:
            return {}
        table, (encoding, features) = self.table, self.encoded
        units = {"line": 0, "units": "auto"}
        if table.n_rows >= FEWEST_ROWS:
            request = request_for(table, choices_for(table), None, None, None)
            twins = {name: twin_for(self.model, encoding, units=count) for name, count in units.items()}
            with suppress(NothingHeldOutError):
                return {
                    name: held_out_scores(twin, hold_out(twin, self.rows, table.y, request))[0]
                    for name, twin in twins.items()
                }
        return {name: scores_on(self._fitted(count), features, table.y) for name, count in units.items()}

    def _fitted(self, units: Any) -> Any:
        encoding, features = self.encoded
        with warnings.catch_warnings(action="ignore"):
            return on_features(self.model.clone(units=units).fit(self.encoded if encoding else features, self.table.y))

    @cached_property
    def units_model(self) -> Any:
        """For a picture, where units did better than the line."""
        helped = self.trials and self.trials["units"].lead > self.trials["line"].lead
        return self._fitted("auto") if helped else None

    @cached_property
    def _standardised(self) -> Separability | None:
        X, intercept = self.encoded.features, self.model.fit_intercept
        if self.findings.neuron is None or not isinstance(X, np.ndarray):
            return None
        centred = X - X.mean(axis=0) * intercept
        sizes = np.sqrt(np.mean(centred**2, axis=0))
        return separability(centred / np.where(sizes > 0, sizes, 1), self.table.y, fit_intercept=intercept)

    @cached_property
    def verdict(self) -> list[str]:
        verdict = proofs.on_separability(self.findings, self.table.y, self.table.places, self._standardised)
        verdict += [] if self.model.fit_intercept else ["That is with no bias, so for boundaries through the origin."]
        return verdict + ([proofs.on_units(**self.trials), *self.trials["line"].notes] if self.trials else [])

    def tables(self, *, whole: bool = False) -> list[content.Table]:
        found, (encoding, features), tables = self.findings, self.encoded, []
        if self.trials:
            basis = held_out_name(line) if (line := self.trials["line"]).folds else TRAINING
            scores = score_table({"association units": self.trials["units"], "a straight boundary": line})
            units, guess, straight = scores.rows
            tables.append(scores._replace(title=f"Scores ({basis})", rows=[guess, straight, units]))
        tables += witness_tables(found, self.table, self.encoded, whole, self.model.fit_intercept)
        tables += [proofs.by_class_table(found, self.table.places)] if found.by_class else []
        n_cells = (features.shape[1] + 1) * len(found.neurons or [found.neuron])
        if found.separable and n_cells <= (MOST_CELLS if whole else _MOST_PRINTED_CELLS):
            classes = np.unique(self.table.y)
            sides = Sides(as_rows(features), self.table.y == classes[1], intercept=self.model.fit_intercept)
            tables += proofs.boundary_tables(found, sides, feature_names(self.table, encoding), classes.tolist())
        return tables

    def as_json(self) -> dict[str, Any]:
        found, facts = self.findings, self._about() | self._facts(self.findings)
        if found.by_class:
            facts["by_class"] = dict(zip(facts["classes"], map(self._facts, found.by_class.values()), strict=True))
        if found.neurons:
            facts |= {name: [getattr(own, name) for own in found.neurons.values()] for name in ("weights", "bias")}
        if found.neuron:
            facts |= {"margin": found.margin, "radius": found.radius, "mistake_bound": found.mistake_bound}
        if self._standardised:
            facts["mistake_bound_standardized"] = self._standardised.mistake_bound
        if self.trials:
            scores = {name: found.as_json() for name, found in self.trials.items()}
            facts["held_out" if self.trials["line"].folds else "training"] = scores
        return facts

    def _facts(self, found: Separability) -> dict[str, Any]:
        witness = found.witness
        return {
            "separable": found.separable,
            "reason": found.reason,
            "weights": found.neuron and found.neuron.weights,
            "bias": found.neuron and found.neuron.bias,
            "witness_lines": None if witness is None else self.table.lines[witness],
            "witness": None if witness is None else [self.table.places(witness[[at]]) for at in range(len(witness))],
        }
