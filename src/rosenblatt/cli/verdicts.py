"""A diagnosis in plain sentences."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Integers
from rosenblatt.cli.summary import MOST_ROWS, number
from rosenblatt.diagnostics.joint import Joint, each_against_the_rest, joint_separability
from rosenblatt.diagnostics.rates import RateStudy
from rosenblatt.diagnostics.separability import Separability, decide
from rosenblatt.diagnostics.sides import Sides, check_width
from rosenblatt.errors import DataError
from rosenblatt.kernels.rows import as_rows
from rosenblatt.models.perceptron import PerceptronModel
from rosenblatt.report import content
from rosenblatt.tables.table import Table
from rosenblatt.wording import counted, listed, quoted

MOST_CLASSES = 200
_QUICK_FEATURES, _QUICK_VALUES, _QUICK_CLASSES = 100, 2_000_000, 30
_TRIAL_WORK = 3e9
_NO_HELP = "so more epochs cannot help."


class Diagnosis(NamedTuple):
    """`findings` is what a report draws, and `facts` what --json prints."""

    verdict: list[str]
    tables: list[content.Table]
    findings: Any
    facts: dict[str, Any]

    def section(self, table: Table, title: str) -> content.Section:
        """The diagnosis as part of a report."""
        from rosenblatt.report import diagnosis_section

        # The findings speak of the later class in the table's order, which need not be the later in sorted order.
        two = len(table.classes or ()) == 2
        return diagnosis_section(
            table.X,
            table.y if two else table.labelled(),
            self.findings,
            title=title,
            verdict=self.verdict,
            tables=self.tables,
            notes=table.notes,
            row_numbers=table.lines,
            feature_names=table.feature_names(),
            target_name=table.target,
            class_names=dict(enumerate(table.classes or ())) if two else None,
        )


def advise_on_epochs(table: Table, model: Any) -> tuple[list[str], bool | None, Integers | None]:
    """Whether more epochs could help, if that can be checked at once: the sentences, the verdict and any witness."""
    n_rows, width = table.X.shape
    n_classes = len(table.classes or ())
    small = width <= _QUICK_FEATURES and n_rows * width * (n_classes - 1) <= _QUICK_VALUES
    if not (table.in_memory and n_classes <= _QUICK_CLASSES and (small or (n_rows <= 200 and width <= 5000))):
        return (["That is normal where classes overlap, and rosenblatt diagnose tells whether they do."], None, None)
    if n_classes == 2:
        result = decide(Sides(as_rows(table.X), table.y == 1))
        separable, witness = result.separable, result.witness
    else:
        separable, witness = _joint(table, each_against_the_rest(as_rows(table.X), table.y, n_classes))
    if witness is not None:
        return [f"The classes are not separable, {_NO_HELP}", _proof(table, witness, 12)], False, witness
    if not separable:
        return ["Whether more epochs would get every row right could not be settled."], None, None
    if not model.fit_intercept:
        return ["The classes are separable by a model with a bias, which this one lacks."], True, None
    how = (
        "--keep last --margin 0 --tol none and a high --epochs"
        if model.standardize
        else "--standardize and a high --epochs"
    )
    return (
        [
            f"The classes are separable, so more epochs could get every training row right: try {how}.",
            "That often does worse on new rows.",
        ],
        True,
        None,
    )


def diagnose_classes(table: Table) -> Diagnosis:
    """Separability with its proof, class by class where there are several."""
    check_width(*table.X.shape)
    classes = table.classes or []
    if len(classes) > MOST_CLASSES:
        raise DataError(f"The table has {len(classes):,} classes, and diagnose takes up to {MOST_CLASSES}.")
    return _two_classes(table, classes) if len(classes) == 2 else _several_classes(table, classes)


def _two_classes(table: Table, classes: list[str]) -> Diagnosis:
    result, pair = decide(Sides(as_rows(table.X), table.y == 1)), listed(map(quoted, classes))
    facts, tables = _facts(table, result), []
    if result.neuron is not None:
        bound = _bound(result)
        verdict = [
            f"Separable: one boundary parts {pair} in all {counted(len(table.y), 'row')}.",
            f"So the perceptron must converge. The widest margin is {result.margin:.6g} and the radius "
            f"{result.radius:.6g}, so the textbook rule makes at most {bound} mistakes.",
        ]
        facts |= {"margin": result.margin, "radius": result.radius, "mistake_bound": result.mistake_bound}
        if isinstance(table.X, np.ndarray):
            spread = table.X.std(axis=0)
            scaled = (table.X - table.X.mean(axis=0)) / np.where(spread > 0, spread, 1)
            if other := decide(Sides(as_rows(scaled), table.y == 1)):
                verdict.append(f"On standardised columns the bound is {_bound(other)}.")
                facts["mistake_bound_standardized"] = other.mistake_bound
        weights = [*zip(table.feature_names(), result.neuron.weights, strict=True), ("(bias)", result.neuron.bias)]
        if len(weights) <= MOST_ROWS:
            title = f"One such boundary, rounded (a score above 0 means {classes[1]})"
            tables = [content.Table(title, ["feature", "weight"], [[n, number(w, ".8g")] for n, w in weights])]
    elif result.witness is not None:
        verdict = [
            f"Not separable: no boundary parts {pair}, {_NO_HELP}",
            _proof(table, result.witness),
            "The plain rule never settles on such rows. Averaged weights, which train keeps by default, still "
            "give a good model, and other features may part the classes.",
        ]
        tables = witness_tables(table, result.witness)
    else:
        verdict = [f"Undecided. {result.reason}"]
    return Diagnosis(verdict, tables, result, facts)


def _several_classes(table: Table, classes: list[str]) -> Diagnosis:
    alone = each_against_the_rest(as_rows(table.X), table.y, len(classes))
    separable, witness = _joint(table, alone)
    if witness is not None:
        involved = listed(quoted(classes[code]) for code in np.unique(table.y[witness]))
        verdict = [
            f"Not separable: no linear model tells {involved} apart in every row, {_NO_HELP}",
            _proof(table, witness),
        ]
    elif separable:
        verdict = [f"Separable: one joint model classifies all {len(table.y):,} rows, so the perceptron must converge."]
    else:
        verdict = ["Undecided: a joint model may classify every row, but none was found, and no proof against it."]
    apart = [quoted(label) for label, result in zip(classes, alone, strict=True) if result.separable]
    verdict.append(
        f"One boundary parts {'each of ' * (len(apart) > 1)}{listed(apart) or 'no class'} from all the rest."
    )
    if len(apart) < len(classes) and witness is None:
        verdict.append("The joint model can give a class several boundaries, so that alone does not rule it out.")
    rows = [
        [
            label,
            {True: "separable", False: "not separable", None: "undecided"}[result.separable],
            "" if result.witness is None else table.places(result.witness, 8),
        ]
        for label, result in zip(classes, alone, strict=True)
    ]
    tables = [
        content.Table(
            "Each class against the rest",
            ["class", "verdict", "rows that prove it"],
            rows,
            "--json gives whole proofs.",
        )
    ]
    by_class = {label: _facts(table, result) for label, result in zip(classes, alone, strict=True)}
    facts = {
        "separable": separable,
        "witness_lines": None if witness is None else table.lines[witness],
        "by_class": by_class,
    }
    tables += [] if witness is None else witness_tables(table, witness)
    return Diagnosis(verdict, tables, dict(zip(classes, alone, strict=True)), facts)


def witness_tables(table: Table, witness: Integers) -> list[content.Table]:
    """The rows of a proof, if they are few enough to read."""
    if table.X.shape[1] > 6 or len(witness) > 12:
        return []
    values, labels = Sides(as_rows(table.X), table.y == 1).take(witness), table.labelled()[witness]
    rows = [
        [str(table.lines[row]), *(number(value, ".7g") for value in cells), str(label)]
        for row, cells, label in zip(witness, values, labels, strict=True)
    ]
    unit = table.files[0][1].rpartition(" ")[2]
    return [content.Table("The rows of the proof", [unit, *table.feature_names(), table.target], rows)]


def diagnose_rates(study: RateStudy) -> Diagnosis:
    """Which learning rates are safe, and what each of the study's did."""
    good = [run for run in study if run.verdict == "converges"]
    verdict = [f"Textbook descent is stable below a learning rate of {study.stable_limit:.6g}, and diverges above it."]
    if good:
        quickest = min(good, key=lambda run: len(run.history))
        iterations = counted(len(quickest.history), "iteration")
        verdict.append(f"A rate of {quickest.learning_rate:g} comes close to least squares in {iterations}.")
    else:
        verdict.append(
            "None of these rates converges smoothly to least squares in the iterations allowed, which is usual "
            "where columns differ in size or lie far from 0. train --model linear needs no rate, and gets there."
        )
    rows = [[f"{run.learning_rate:g}", f"{len(run.history):,}", number(run.cost, ".6g"), run.verdict] for run in study]
    note = f"Least squares reaches an MSE of {study.least_squares_cost:.6g}."
    names = "learning_rate", "stop_reason", "verdict", "cost"
    facts = {
        "separable": None,
        "stable_learning_rate": study.stable_limit,
        "least_squares_cost": study.least_squares_cost,
        "runs": [{name: getattr(run, name) for name in names} | {"iterations": len(run.history)} for run in study],
    }
    return Diagnosis(
        verdict, [content.Table("Learning rates", ["rate", "iterations", "MSE", "verdict"], rows, note)], study, facts
    )


def _joint(table: Table, alone: list[Separability]) -> Joint:
    def fits() -> bool:
        epochs = int(np.clip(_TRIAL_WORK / (table.X.size * len(alone)), 10, 5000))
        with warnings.catch_warnings(action="ignore"):
            trial = PerceptronModel(keep="last", margin=0, tol=None, max_iter=epochs).fit(table.X, table.y)
        return trial.stop_reason_ == "converged"

    return joint_separability(as_rows(table.X), table.y, alone, fits)


def _proof(table: Table, witness: Integers, most: int = 200) -> str:
    return f"No linear model gets these {len(witness):,} rows right: {table.places(witness, most)}."


def _bound(result: Separability) -> str:
    bound = result.mistake_bound or 0
    return f"{bound:,}" if bound < 1e7 else f"{bound:.1e}".replace("e+0", "e").replace("e+", "e")


def _facts(table: Table, result: Separability) -> dict[str, Any]:
    return {
        "separable": result.separable,
        "reason": result.reason,
        "weights": result.neuron and result.neuron.weights,
        "bias": result.neuron and result.neuron.bias,
        "witness_lines": None if result.witness is None else table.lines[result.witness],
    }
