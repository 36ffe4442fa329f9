"""A diagnosis in words and in tables. A proof's numbers have the digits that it takes to check it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.core.wording import counted, listed, named, option, spelt, written_rates
from rosenblatt.data.long_numbers import may_identify
from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.diagnostics.proofs import cancelling_shares, meeting_shares, shortest_boundary
from rosenblatt.diagnostics.rates import RateStudy
from rosenblatt.diagnostics.sides import Sides
from rosenblatt.model_selection.metrics import Scores
from rosenblatt.solvers.rates import safe_rate
from rosenblatt.workflow.report.content import ReportTable, number

NO_HELP = "so more epochs cannot help."

Places = Callable[[Integers], str]
"""From some rows to where they are, as in "a.csv, lines 3, 8 and 9"."""


def the_proof(witness: Integers, places: Places, *, intercept: bool) -> str:
    rows = f"these {len(witness):,} rows" if len(witness) > 1 else "this row"
    return f"No linear model{'' if intercept else ' without a bias'} gets {rows} right: {places(witness)}."


def on_separability(result: Separability, y: Any, places: Places, standardised: Separability | None) -> list[str]:
    """The verdict. `standardised` is the one for the same rows with standardised columns."""
    rows = counted(len(y), "row")
    boundary = _boundary(result)
    if result.witness is not None:
        if result.by_class and not result.fit_intercept:  # Rows of a single class may prove it.
            claim = "no linear model without a bias gets every row right"
        elif result.by_class:
            claim = f"no linear model tells {_names(np.unique(y[result.witness]))} apart in every row"
        else:
            claim = f"no {boundary} parts {_names(np.unique(y))}"
        verdict = [
            f"Not separable: {claim}, {NO_HELP}",
            the_proof(result.witness, places, intercept=result.fit_intercept),
        ]
    elif not result.separable:
        verdict = [f"Undecided. {result.reason}"]
    elif result.by_class:
        model = "joint model" if result.fit_intercept else "joint model without a bias"
        verdict = [f"Separable: one {model} classifies all {rows}, so the textbook rule must converge."]
    else:
        verdict = [
            f"Separable: one {boundary} parts {_names(np.unique(y))} in all {rows}.",
            f"So the textbook rule must converge. The widest margin is {result.margin:.6g} and the radius "
            f"{result.radius:.6g}, so it makes at most {_bound(result)} mistakes.",
        ]
        if standardised:
            verdict.append(f"On standardised columns the bound is {_bound(standardised)}.")
    return verdict + _on_each_class(result)


def _boundary(result: Separability) -> str:
    return "boundary" if result.fit_intercept else "boundary through the origin"


def _on_each_class(result: Separability) -> list[str]:
    """Which of more than two classes can be separated from all the rest."""
    if not result.by_class:
        return []
    apart = [label for label, alone in result.by_class.items() if alone]
    if not apart:
        verdict = [f"No class stands apart from all the rest{'' if result.fit_intercept else ' without a bias'}."]
    elif len(apart) == 1:
        verdict = [f"One {_boundary(result)} parts {_names(apart)} from the rest."]
    else:
        verdict = [f"One {_boundary(result)} parts each of {_names(apart)} from the rest."]
    if len(apart) < len(result.by_class) and result.witness is None:
        verdict.append("The joint model can give a class several boundaries, so it does not need that of each.")
    return verdict


def on_units(line: Scores, units: Scores) -> str:
    """What a straight boundary and association units score, held out or, on very few rows, in training."""
    figures = f"{line.accuracy:.4f} with a straight boundary and {units.accuracy:.4f} with association units"
    guess = f"where always guessing one class gives {line.baseline.accuracy:.4f}"
    if line.folds:
        opening = f"Held-out accuracy is {figures}, {guess}."
        better = _clearly_better(units, line)
    else:
        opening = f"The rows are too few to hold any out. On the training rows, accuracy is {figures}."
        better = units.improvement > line.improvement
    advice = f"So train with {option('units', 'auto')}." if better else "So units are not clearly better here."
    if line.measures() == units.measures():
        advice += " The model keeps none unless they help, so the two scores can be the same."
    return f"{opening} {advice}"


def on_curves(line: Scores, units: Scores, curves: Scores) -> str:
    """What curves score on the same held-out rows. They are advised unless units are clearly better still."""
    opening = f"With curves, which can be read, it is {curves.accuracy:.4f}."
    if _clearly_better(curves, line) and not _clearly_better(units, curves):
        return f"{opening} For those, train with {option('curves', True)}."
    return opening


def _clearly_better(scores: Scores, other: Scores) -> bool:
    errors = 2 - (other.accuracy or 0) - (scores.accuracy or 0)
    # Two standard errors, if the two models are wrong in the same rows as often as the better is wrong at all.
    margin = 2 * np.sqrt(errors / 2 / other.rows)
    return bool(scores.beats_baseline and scores.improvement - other.improvement > margin)


def boundary_tables(
    result: Separability, sides: Sides, names: Sequence[str], classes: Sequence[Any]
) -> list[ReportTable]:
    """The weights that classify every row."""
    if result.neuron is not None:
        boundary = shortest_boundary(sides, np.append(result.neuron.weights, result.neuron.bias))
        title = f"One such boundary (a score above 0 means {spelt(classes[1])})"
        columns = ["weight"]
        weights = [boundary]
    elif result.neurons:
        title = "One such model (the highest score wins)"
        columns = [spelt(label) for label in result.neurons]
        weights = [np.append(neuron.weights, neuron.bias) for neuron in result.neurons.values()]
    else:
        return []
    rows = [[name, *map(_exact, by_class)] for name, *by_class in zip([*names, "(bias)"], *weights, strict=True)]
    return [ReportTable(title, ["feature", *columns], rows, "With exactly these digits, it gets every row right.")]


def witness_table(
    values: Floats, labels: Any, rows: Sequence[str], names: Sequence[str], target: str, *, intercept: bool
) -> ReportTable:
    """The rows of a proof and, between two classes, the shares that show their hulls to meet."""
    may_be_ids = (may_identify(values) | (values == 0)).all(axis=0) & values.any(axis=0)
    shown = [np.where(may_be_ids, "(withheld)", list(map(_exact, point))).tolist() for point in values]
    cells = [[row, *point, spelt(label)] for row, point, label in zip(rows, shown, labels, strict=True)]
    n_classes = len(np.unique(labels))
    if n_classes > 2:
        return ReportTable("The rows of the proof", ["", *names, target], cells)
    shares = (meeting_shares if intercept else cancelling_shares)(values, labels == labels[0])
    cells = [[*row, number(share, ".10g")] for row, share in zip(cells, shares, strict=True)]
    if intercept:
        note = "Weighted by these shares, each class's rows average to one point, and no boundary parts a point."
    elif n_classes == 1:
        note = "Weighted by these shares, the rows average to the origin, which lies on every boundary through it."
    else:
        note = "Times these shares, each class's rows add up to one point, which no boundary through the origin parts."
    return ReportTable("The rows of the proof", ["", *names, target, "share"], cells, note)


def by_class_table(result: Separability, places: Places) -> ReportTable:
    rows = [
        [
            spelt(label),
            {True: "separable", False: "not separable", None: "undecided"}[alone.separable],
            "" if alone.witness is None else places(alone.witness),
        ]
        for label, alone in (result.by_class or {}).items()
    ]
    return ReportTable("Each class against the rest", ["class", "verdict", "rows that prove it"], rows)


def on_rates(study: RateStudy) -> list[str]:
    """Which learning rates are safe, and what the study's did."""
    verdicts = [run.verdict for run in study]
    limit = safe_rate(study.stable_limit, 6)
    rates = dict(zip(study, written_rates([run.learning_rate for run in study]), strict=True))
    if good := [run for run in study if run.verdict == "converges"]:
        quickest = min(good, key=lambda run: len(run.history))
        iterations = counted(len(quickest.history), "iteration")
        finding = f"A rate of {rates[quickest]} comes close to least squares in {iterations}."
    else:
        if "slow" not in verdicts:
            why = "too high"
        elif len(set(verdicts)) == 1:
            why = "too slow for the iterations allowed"
        else:
            why = "either too high or too slow for the iterations allowed"
        finding = f"Each of these rates is {why}. Training with {option('learning_rate', 'auto')} needs no rate."
    return [f"Textbook descent is stable up to a learning rate of {limit:.6g}, and diverges at higher ones.", finding]


def rate_table(study: RateStudy) -> ReportTable:
    rates = written_rates([run.learning_rate for run in study])
    rows = [
        [rate, f"{len(run.history):,}", number(run.cost, ".6g"), run.verdict]
        for rate, run in zip(rates, study, strict=True)
    ]
    note = f"Least squares reaches an MSE of {number(study.least_squares_cost, '.6g')}."
    return ReportTable("Learning rates", ["rate", "iterations", "MSE", "verdict"], rows, note)


def _names(labels: Any) -> str:
    return listed(map(named, labels))


def _bound(result: Separability) -> str:
    bound = result.mistake_bound or 0
    return f"{bound:,}" if bound < 1e7 else f"{bound:.1e}".replace("e+0", "e").replace("e+", "e")


def _exact(value: float) -> str:
    """The fewest digits that read back as this very number."""
    return repr(float(value) + 0.0).removesuffix(".0")
