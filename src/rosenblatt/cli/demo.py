"""rosenblatt demo"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from rosenblatt.cli import console
from rosenblatt.cli.options import Force
from rosenblatt.system.outputs import check_outputs

if TYPE_CHECKING:
    from rosenblatt.tables.table import Table

_CREDIT = (
    'The synthetic detector table follows "Machine Learning in the Geosciences" (Denolle et al., GeoSMART, CC BY 4.0).'
)


def demo(*, report: Path = Path("rosenblatt-demo.html"), force: Force = False) -> None:
    """Tell earthquakes from noise, prove a task impossible, and train on real data.

    Parameters
    ----------
    report
        Where to write the report, with its pictures.
    """
    from sklearn.datasets import load_breast_cancer

    from rosenblatt import datasets
    from rosenblatt.cli.runs import run_training
    from rosenblatt.cli.verdicts import witness_tables
    from rosenblatt.models.perceptron import PerceptronModel
    from rosenblatt.report import write_report

    check_outputs([(report, "html")], [], force=force)
    X, y = datasets.detector_slice()
    cancer = load_breast_cancer(as_frame=True)
    steps = {
        "1. Earthquakes against noise, by the textbook rule": (
            PerceptronModel.textbook(learning_rate=0.01),
            _table(X[["sta_lta", "spectral_centroid_hz"]], y, ["noise", "earthquake"], "the slice", _CREDIT),
        ),
        "2. The same rows, with kurtosis in place of the centroid": (
            PerceptronModel.textbook(learning_rate=0.01),
            _table(X[["sta_lta", "kurtosis"]], y, ["noise", "earthquake"], "the slice", "Rows count from 0."),
        ),
        "3. The default model on the raw Wisconsin breast-cancer table": (
            PerceptronModel(),
            _table(cancer.data, cancer.target, cancer.target_names.tolist(), "the table", "scikit-learn ships it."),
        ),
    }
    sections = []
    with console.compiling_announced():
        for title, (learner, table) in steps.items():
            lesson = not learner.standardize
            run = run_training(learner, table, folds=0 if lesson else None)
            if lesson:
                counts = " ".join(map(str, run.as_json()["mistakes"][:10])) + " ..." * (learner.n_iter_ > 10)
                run.verdict.append(f"Mistakes by epoch: {counts}")
            tables = run.tables()
            if run.witness is not None:
                tables = [*witness_tables(table, run.witness), tables[0]]
            console.say(title)
            console.show(run.verdict, tables if lesson else tables[:2], run.notes if lesson else ())
            console.say("")
            sections.append(run.section(title))
    write_report(report, sections, title="Rosenblatt's demo", command=console.command_line())
    console.say(f"The report, with pictures and all the weights, is {report.absolute()}")


def _table(X: Any, y: Any, classes: list[str], label: str, note: str) -> "Table":
    import numpy as np

    from rosenblatt.tables.recipe import Feature, Recipe
    from rosenblatt.tables.table import Table

    recipe, rows = Recipe("class", tuple(map(Feature, X.columns))), np.ascontiguousarray(X)
    return Table(rows, y.to_numpy(), classes, recipe, label, [note], np.arange(len(y)), [(0, f"{label}, row")])
