"""A model's weights as tables to read."""

from collections.abc import Mapping, Sequence

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.workflow.report.content import MOST_CLASS_COLUMNS, MOST_ROWS, ReportTable, number, shortened


def weight_tables(
    parameters: Floats, deviations: Floats, names: Sequence[str], classes: Sequence[str] | None, threshold: float
) -> list[ReportTable]:
    """The weights in the input's units, and times each feature's standard deviation. Of many, the strongest."""
    comparable = parameters[:, :-1] * deviations
    sizes = np.abs(comparable).max(axis=0)
    shown = np.arange(len(names))
    if len(names) > MOST_ROWS:
        shown = np.argpartition(-sizes, MOST_ROWS)[:MOST_ROWS]
        shown = shown[np.lexsort((shown, -sizes[shown]))]  # Largest first, and ties in the features' order.
    note = shortened(len(names), "features", "strongest")

    def rows(values: Floats, biases: Sequence[str]) -> list[list[str]]:
        cells = [[names[feature], *map(number, values[:, feature])] for feature in shown.tolist()]
        if biases:
            cells.append(["(bias)", *biases])
        return cells

    if len(parameters) == 1:
        title = "Weights" + (f" (a score above {number(threshold)} means {classes[1]})" if classes else "")
        both = np.vstack([parameters[:, :-1], comparable])
        return [
            ReportTable(title, ["feature", "weight", "per std dev"], rows(both, [number(parameters[0, -1]), ""]), note)
        ]
    some = slice(MOST_CLASS_COLUMNS)
    columns = ["feature", *(classes or ())[some]]
    if len(parameters) > MOST_CLASS_COLUMNS:
        note = f"The first {MOST_CLASS_COLUMNS} of {len(parameters):,} classes. {note}".strip()
    return [
        ReportTable("Weights by class", columns, rows(parameters[some], [*map(number, parameters[some, -1])]), note),
        ReportTable("Weights per standard deviation", columns, rows(comparable[some], []), note),
    ]


def importance_table(importance: Mapping[str, float]) -> ReportTable:
    """The columns by their mean effect, for a model whose weights on the features are only part of the story."""
    rows = [[name, number(size)] for name, size in importance.items()][:MOST_ROWS]
    note = shortened(len(importance), "columns", "strongest")
    return ReportTable("The columns that matter most", ["column", "mean effect on the score"], rows, note)
