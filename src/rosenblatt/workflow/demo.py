"""The demo: four small tables, each with something to show."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rosenblatt import datasets
from rosenblatt.io.any_frame import batches_of
from rosenblatt.io.loading import load_frame
from rosenblatt.io.options import Columns, Reading
from rosenblatt.io.table import Table
from rosenblatt.models.perceptron import PerceptronModel
from rosenblatt.workflow.diagnosis import diagnose_table
from rosenblatt.workflow.fitting import run_on
from rosenblatt.workflow.job import Job
from rosenblatt.workflow.report.content import ReportTable, Section

_EPOCHS_SHOWN = 10
"""The most epochs whose mistakes a verdict lists."""
_CREDIT = (
    'The synthetic detector table follows "Machine Learning in the Geosciences" (Denolle et al., GeoSMART, CC BY 4.0).'
)


def parts() -> Iterator[tuple[Section, list[ReportTable]]]:
    """Each one's section of the report, and the few tables that a terminal shows."""
    from sklearn.datasets import load_breast_cancer

    X, y = datasets.detector_slice()
    for title, other, note in (
        ("1. Earthquakes against noise, by the textbook rule", "spectral_centroid_hz", _CREDIT),
        ("2. The same rows, with kurtosis in place of the centroid", "kurtosis", "Rows count from 0."),
    ):
        # Labels are sorted, and the lesson has the earthquake as the later class.
        table = _table(X[["sta_lta", other]], y, ["noise", "quake"], note)
        run = run_on(table, PerceptronModel.textbook(learning_rate=0.01), Job(folds=0))
        mistakes = run.model.history_.mistakes
        more = " ..." if len(mistakes) > _EPOCHS_SHOWN else ""
        run.verdict.append(f"Mistakes by epoch: {' '.join(map(str, mistakes[:_EPOCHS_SHOWN]))}{more}")
        scores, _, weights = run.tables()
        yield run.section(title), [scores, *(run.proof_tables() or [weights])]

    cancer = load_breast_cancer(as_frame=True)
    table = _table(cancer.data, cancer.target, cancer.target_names, "scikit-learn ships this table.")
    run = run_on(table, PerceptronModel(), Job())
    yield run.section("3. The default model on the raw Wisconsin breast-cancer table"), run.tables()[:2]

    table = _table(*datasets.circles(), ["outer", "inner"], "The points are synthetic.")
    diagnosis = diagnose_table(table, PerceptronModel())
    yield (
        diagnosis.section("4. One circle inside another: a line fails, and association units solve it"),
        diagnosis.tables()[:1],
    )


def _table(X: Any, y: Any, classes: Any, note: str) -> Table:
    frame = X.assign(**{"class": np.take(classes, y)})
    table = load_frame(batches_of(frame), Columns(target="class"), Reading(), regression=False)
    table.notes.append(note)
    return table
