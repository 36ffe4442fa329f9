"""Scores and weights as tables to read."""

from collections.abc import Mapping, Sequence

import numpy as np

from rosenblatt.arrays import Floats
from rosenblatt.cli.scores import ClassScores, Scores
from rosenblatt.report.content import Table

MOST_ROWS = 40
_MOST_CLASS_COLUMNS = 12


def number(value: float, form: str = ".4g") -> str:
    return format(value + 0.0, form) if np.isfinite(value) else "n/a"


def score_table(scores: Mapping[str, Scores]) -> Table:
    """A row for each way of scoring."""
    figures = {name: found.as_json() for name, found in scores.items()}
    if all("accuracy" in found for found in figures.values()):
        return Table("Scores", ["", "accuracy"], [[name, f"{f['accuracy']:.4f}"] for name, f in figures.items()])
    rows = [[name, number(f["mse"], ".6g"), number(f["r2"], ".4f")] for name, f in figures.items()]
    return Table("Scores", ["", "MSE", "R²"], rows)


def class_table(scores: ClassScores, classes: Sequence[str], basis: str) -> Table:
    """Precision and recall, and the confusion matrix if it fits."""
    figures, confused = scores.as_json(), list(classes) * (len(classes) <= _MOST_CLASS_COLUMNS)
    rows = [
        [
            label,
            f"{scores.actual[code]:,}",
            *(number(figures[measure][code], ".4f") for measure in ("precision", "recall")),
            *(f"{scores.confusion[code, other]:,}" for other in range(len(confused))),
        ]
        for code, label in enumerate(classes[:MOST_ROWS])
    ]
    columns = ["class", "rows", "precision", "recall", *(f"as {label}" for label in confused)]
    title = f"By class{', with the confusion matrix' * bool(confused)} ({basis})"
    return Table(title, columns, rows, _shortened(len(classes), "classes", "first"))


def weight_tables(
    parameters: Floats, spreads: Floats, names: Sequence[str], classes: Sequence[str] | None
) -> list[Table]:
    """The weights in the input's units, and times each feature's standard deviation."""
    comparable = parameters[:, :-1] * spreads
    shown = np.sort(np.argsort(-np.abs(comparable).max(axis=0), kind="stable")[:MOST_ROWS])
    note = _shortened(len(names), "features", "strongest")

    def rows(values: Floats, biases: Sequence[str]) -> list[list[str]]:
        return [[names[j], *map(number, values[:, j])] for j in shown] + [["(bias)", *biases]] * bool(biases)

    if len(parameters) == 1:
        title = "Weights" + (f" (a score above 0 means {classes[1]})" if classes else "")
        both = np.vstack([parameters[:, :-1], comparable])
        return [Table(title, ["feature", "weight", "per std dev"], rows(both, [number(parameters[0, -1]), ""]), note)]
    some = slice(_MOST_CLASS_COLUMNS)
    columns = ["feature", *(classes or ())[some]]
    if len(parameters) > _MOST_CLASS_COLUMNS:
        note = f"The first {_MOST_CLASS_COLUMNS} of {len(parameters):,} classes. {note or '--json gives all.'}"
    return [
        Table("Weights by class", columns, rows(parameters[some], [*map(number, parameters[some, -1])]), note),
        Table("Weights per standard deviation", columns, rows(comparable[some], []), note),
    ]


def _shortened(count: int, things: str, which: str) -> str:
    return f"The {which} {MOST_ROWS} of {count:,} {things}. --json gives all." * (count > MOST_ROWS)
