"""Why training on a table can or cannot converge."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np

from rosenblatt.core.errors import SettingError
from rosenblatt.core.keywords import passed_on
from rosenblatt.core.outputs import check_outputs
from rosenblatt.core.settings import check_choice
from rosenblatt.core.wording import option
from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.diagnostics.rates import RateStudy, learning_rate_study
from rosenblatt.diagnostics.separability import separability
from rosenblatt.diagnostics.sides import Sides
from rosenblatt.io.options import Columns, DateOrder, DecimalMark, FileFormat, FilePath, OneOrMore, Reading
from rosenblatt.io.table import Table
from rosenblatt.kernels.rows import as_rows
from rosenblatt.model_selection.metrics import Scores
from rosenblatt.model_selection.splits import NothingHeldOutError
from rosenblatt.persistence.modelfile import KINDS
from rosenblatt.preprocessing import Choices
from rosenblatt.workflow.folds import FEWEST_ROWS
from rosenblatt.workflow.job import Job, make_model
from rosenblatt.workflow.prepared import MOST_CELLS, Prepared
from rosenblatt.workflow.report import content, proofs
from rosenblatt.workflow.report.calls import written_call
from rosenblatt.workflow.report.scores import TRAINING, held_out_name, score_table
from rosenblatt.workflow.results import Result, as_the_table_spells
from rosenblatt.workflow.sources import TableInput, taken

_MOST_PRINTED_CELLS = 300
"""The most weights of a separating boundary that a terminal shows."""


class Diagnosis(Result):
    """What `diagnose` returns.

    `findings` is a `Separability` or, for a regressor, a `RateStudy`. `model` has the settings to judge by.
    """

    def __init__(self, model: Any, data: Prepared, findings: Any) -> None:
        self.model = model
        self.data = data
        self.table = data.table
        self.spellings = data.table.spellings
        self.findings = findings
        self.title = f"A diagnosis of {data.table.target}"
        self.notes = data.notes

    def as_json(self) -> dict[str, Any]:
        classes = self.data.class_names(np.unique(self.table.y)) if self.model.classifies else None
        return {"rows": self.table.n_rows, "features": self.data.feature_names, "classes": classes} | super().as_json()


def diagnose(
    data: Any,
    target: str | int | None = None,
    *,
    model: Literal["perceptron", "linear", "logistic"] = "perceptron",
    fit_intercept: bool = True,
    rates: Sequence[float] | None = None,
    max_iter: int = 2000,
    tol: float | None = 1e-8,
    report: FilePath | None = None,
    force: bool = False,
    verbose: bool = False,
    features: OneOrMore = (),
    ignore: OneOrMore = (),
    categorical: OneOrMore = (),
    text: OneOrMore = (),
    drop_missing: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    skip_rows: int = 0,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
    missing: OneOrMore = (),
    format: FileFormat | None = None,
) -> Diagnosis:
    """Prove whether a table's classes can be separated, or find the safe learning rates, as `rosenblatt diagnose` does.

    Parameters
    ----------
    data
        A frame, or a path, a folder, a glob or a list of them.
    target
        The column to predict. A LIBSVM file needs none.
    model
        With "linear", study the learning rates. Otherwise it is the classifier whose scores show what association
        units would gain, where no line separates the classes.
    fit_intercept
        With False, ask about boundaries through the origin.
    rates
        The study's learning rates. By default, some near the stable limit.
    max_iter
        The most iterations for each rate.
    tol
        A run of the study stops once its cost changes by this or less.
    report
        Write an HTML report with pictures to this file.
    force
        Let `report` replace a file that is not an earlier report.
    verbose
        Show progress while files are read.
    features, ignore, categorical, text, drop_missing
        Which columns to use, and as what, as for `read_table`.
    sheet, encoding, no_header, skip_rows, decimal, date_order, missing, format
        How to read the cells, as for `read_table`.

    Returns
    -------
    Diagnosis
        It has a `.verdict` in sentences, `.notes` on the table, and as `.findings` what `separability` or
        `learning_rate_study` returns. A notebook shows it as the report.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> import pandas as pd
    >>> gate = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "and": [0, 0, 0, 1]})
    >>> rb.diagnose(gate, "and").findings.separable
    True
    """
    options = passed_on(locals(), but=["data"])
    return diagnose_with(data, options | {"command": written_call(diagnose, {"data": data} | options)})


def diagnose_with(data: Any, options: dict[str, Any]) -> Diagnosis:
    """`diagnose`, with its options in a dict. That may also have the `command` for the report to quote."""
    job = Job(**taken(options, Job))
    model = options.pop("model")
    fit_intercept = options.pop("fit_intercept")
    reading = taken(options, Reading, Columns) | {"memory_limit": math.inf}
    check_choice("model", model, KINDS[:3])
    judge = make_model({"model": model, "fit_intercept": fit_intercept})
    if options.get("rates") and judge.classifies:
        raise SettingError(f"{option('rates')} is for {option('model', 'linear')}.")
    if not (fit_intercept or judge.classifies):
        raise SettingError(f"The study of rates has a bias, so {option('fit_intercept', False)} does not apply.")
    with TableInput.of(data, reading, show_progress=options.pop("verbose", False)).opened() as source:
        check_outputs([(job.report, "html")], source.paths, force=job.force)
        diagnosis = diagnose_table(source.table(regression=not judge.classifies), judge, **options)
    diagnosis.command = job.command
    if job.report:
        diagnosis.write_report(job.report)
    return diagnosis


def diagnose_table(
    table: Table, model: Any, rates: Sequence[float] | None = None, max_iter: int = 2000, tol: float | None = 1e-8
) -> Diagnosis:
    """Diagnose a table that has been read. The last three arguments are for a regressor's study of learning rates."""
    data = Prepared(table, Choices(), model.n_jobs)
    if model.classifies:
        return ClassDiagnosis(model, data, separability(data.features, table.y, fit_intercept=model.fit_intercept))
    return RateDiagnosis(model, data, learning_rate_study(data.features, table.y, rates, max_iter, tol))


class RateDiagnosis(Diagnosis):
    """Which learning rates converge, for a regressor."""

    findings: RateStudy

    @cached_property
    def verdict(self) -> list[str]:
        return proofs.on_rates(self.findings)

    def tables(self, *, whole: bool = False) -> list[content.ReportTable]:
        return [proofs.rate_table(self.findings)]

    def pictures(self) -> Iterator[content.Picture]:
        from rosenblatt.workflow.report.pictures import of_study

        return of_study(self.data.features, self.table.y, self.findings, self.data.names)

    def as_json(self) -> dict[str, Any]:
        study = self.findings
        names = ("learning_rate", "stop_reason", "verdict", "cost")
        return super().as_json() | {
            "separable": None,
            "stable_learning_rate": study.stable_limit,
            "least_squares_cost": study.least_squares_cost,
            "runs": [{name: getattr(run, name) for name in names} | {"iterations": len(run.history)} for run in study],
        }


class ClassDiagnosis(Diagnosis):
    """Whether a linear boundary separates the classes and, if none does, what units or curves would gain."""

    findings: Separability

    @cached_property
    @as_the_table_spells
    def trials(self) -> dict[str, Scores]:
        """Where no line will do, the scores of the model as a "line", with "units" and with "curves".

        Curves need a logistic neuron with a bias, and enough rows to hold some out.
        """
        if self.findings.witness is None:
            return {}
        candidates = {"line": self.model, "units": self.model.clone(units="auto")}
        if self.table.n_rows >= FEWEST_ROWS:
            request = self.data.request()
            curves = {"curves": make_model({"model": "logistic", "curves": True})} if self.model.fit_intercept else {}
            with suppress(NothingHeldOutError):
                return {name: self.data.held_out(model, request)[0] for name, model in (candidates | curves).items()}
        return {name: self.data.scores(self._fitted(candidate.units)) for name, candidate in candidates.items()}

    def _fitted(self, units: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return self.model.clone(units=units).fit(self.data.encoded, self.table.y).on_features()

    def pictures(self) -> Iterator[content.Picture]:
        from rosenblatt.workflow.report.pictures import of_separability

        units_help = self.trials and self.trials["units"].improvement > self.trials["line"].improvement
        with_units = self._fitted("auto") if units_help else None
        return of_separability(
            self.data.features, self.table.y, self.findings, with_units, self.table.row_name, self.data.names
        )

    @cached_property
    def _standardised(self) -> Separability | None:
        """The same question of the standardised features, whose mistake bound is often far lower."""
        X = self.data.features
        intercept = self.model.fit_intercept
        if self.findings.neuron is None or not isinstance(X, np.ndarray):
            return None
        centred = X - X.mean(axis=0) if intercept else X
        sizes = np.sqrt(np.mean(centred**2, axis=0))
        return separability(centred / np.where(sizes > 0, sizes, 1), self.table.y, fit_intercept=intercept)

    @cached_property
    @as_the_table_spells
    def verdict(self) -> list[str]:
        verdict = proofs.on_separability(self.findings, self.table.y, self.table.places, self._standardised)
        if self.trials:
            verdict.append(proofs.on_units(self.trials["line"], self.trials["units"]))
            if "curves" in self.trials:
                verdict.append(proofs.on_curves(**self.trials))
            verdict += self.trials["line"].notes
        return verdict

    @as_the_table_spells
    def tables(self, *, whole: bool = False) -> list[content.ReportTable]:
        findings = self.findings
        features = self.data.features
        tables = [self._trial_table()] if self.trials else []
        tables += self.data.witness_tables(findings, whole=whole, intercept=self.model.fit_intercept)
        if findings.by_class:
            tables.append(proofs.by_class_table(findings, self.table.places))
        n_neurons = len(findings.neurons) if findings.neurons else 1
        n_cells = (features.shape[1] + 1) * n_neurons
        if findings.separable and n_cells <= (MOST_CELLS if whole else _MOST_PRINTED_CELLS):
            classes = np.unique(self.table.y)
            sides = Sides(as_rows(features), self.table.y == classes[1], intercept=self.model.fit_intercept)
            tables += proofs.boundary_tables(findings, sides, self.data.feature_names, classes.tolist())
        return tables

    def _trial_table(self) -> content.ReportTable:
        line = self.trials["line"]
        basis = held_out_name(line) if line.folds else TRAINING
        curves = {"curves": self.trials["curves"]} if "curves" in self.trials else {}
        scores = score_table({"association units": self.trials["units"], "a straight boundary": line} | curves)
        units, guess, *others = scores.rows
        return scores._replace(title=f"Scores ({basis})", rows=[guess, *others, units])

    def as_json(self) -> dict[str, Any]:
        findings = self.findings
        facts = super().as_json() | self._facts(self.findings)
        if findings.by_class:
            facts["by_class"] = dict(zip(facts["classes"], map(self._facts, findings.by_class.values()), strict=True))
        if findings.neurons:
            facts |= {
                name: [getattr(neuron, name) for neuron in findings.neurons.values()] for name in ("weights", "bias")
            }
        if findings.neuron:
            facts |= {"margin": findings.margin, "radius": findings.radius, "mistake_bound": findings.mistake_bound}
        if self._standardised:
            facts["mistake_bound_standardized"] = self._standardised.mistake_bound
        if self.trials:
            scores = {name: trial.as_json() for name, trial in self.trials.items()}
            facts["held_out" if self.trials["line"].folds else "training"] = scores
        return facts

    def _facts(self, findings: Separability) -> dict[str, Any]:
        witness = findings.witness
        return {
            "separable": findings.separable,
            "reason": findings.reason,
            "weights": findings.neuron.weights if findings.neuron else None,
            "bias": findings.neuron.bias if findings.neuron else None,
            "witness_lines": None if witness is None else self.table.lines[witness],
            "witness": None if witness is None else [self.table.places(witness[[at]]) for at in range(len(witness))],
        }
