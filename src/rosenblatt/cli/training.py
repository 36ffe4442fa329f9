"""The commands that start from a labelled table: train and diagnose."""

from argparse import Namespace
from pathlib import Path

from rosenblatt.cli import console
from rosenblatt.cli.options import (
    COLUMNS,
    FORCE,
    JSON,
    READING,
    REPORT,
    TABLES,
    WORKERS,
    client_for,
    columns_in,
    reading_in,
)
from rosenblatt.cli.parsing import command, option, values_of
from rosenblatt.cli.settings import SETTINGS
from rosenblatt.errors import DivergedError, SettingError

_DATA = "CSV, Excel, Parquet, JSON lines, ARFF or LIBSVM: files, folders or quoted globs, or - for standard input."
_JOB = [
    option("--out", Path, "Save the model, fitted on all the rows, to this file."),
    REPORT,
    FORCE,
    option("--folds", int, "Folds for the held-out score, or 0 for none. By default 5, or one split of a long table."),
    option("--group", str, "Keep rows that share this column's value in one fold. By default, a repeated ID."),
    option("--time", str, "Predict held-out rows from earlier rows only, in the order of this column."),
    option("--test", list, "Also score the model on this labelled table."),
]


@command(
    option("data", str, _DATA, nargs="+"),
    *_JOB,
    option("--no-group", bool, "Let folds part the rows of an identifier that repeats."),
    option("--memory-limit", float, "Go out of core if the table takes more than this many megabytes."),
    JSON,
    *COLUMNS,
    *SETTINGS,
    *READING,
    *WORKERS,
)
def train(given: Namespace) -> None:
    """Fit a model to a table, score it, and say why training stopped."""
    from rosenblatt.tables.surveying import Budget
    from rosenblatt.workflow.sources import Source
    from rosenblatt.workflow.training import Job, make_model, training

    if given.group and given.no_group:
        raise SettingError("--group and --no-group say opposite things.")
    given.group, given.test = False if given.no_group else given.group, given.test or None
    model = make_model(values_of(SETTINGS, given) | {"n_jobs": given.jobs})
    job = Job(**values_of(_JOB, given), command=console.command_line())
    with client_for(given) as client:
        budget = Budget(None if given.memory_limit is None else given.memory_limit * 1e6, client)
        source = Source(given.data, reading_in(given), budget, given.jobs, console.watched())
        with training(source, columns_in(given), model, job) as run:
            console.show_result(run, as_json=given.json)
    diverged = model.stop_reason_ == "diverged"
    console.tell(*(f"Wrote {path}." for path in (None if diverged else job.out, job.report) if path))
    if diverged:
        raise DivergedError(run.complaint)


def numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


@command(
    TABLES,
    option("--model", ("perceptron", "linear", "logistic"), "With linear, study the rates.", default="perceptron"),
    option("--no-intercept", bool, "Ask about boundaries through the origin."),
    option("--rates", numbers, "The study's rates, with commas between them. By default, some near the stable limit."),
    option("--epochs", int, "The most iterations for each rate. By default %(default)s.", default=2000),
    option("--tol", float, "A run stops when its cost changes by no more than this. By default 1e-8.", default=1e-8),
    REPORT,
    FORCE,
    JSON,
    *COLUMNS,
    *READING,
)
def diagnose(given: Namespace) -> None:
    """Prove whether the classes can be separated, or find the safe learning rates."""
    from rosenblatt.tables.surveying import IN_MEMORY
    from rosenblatt.workflow.diagnosis import diagnose_on
    from rosenblatt.workflow.sources import Source
    from rosenblatt.workflow.training import Job

    found = diagnose_on(
        Source(given.data, reading_in(given), IN_MEMORY, show_progress=console.watched()),
        columns_in(given),
        Job(report=given.report, force=given.force, command=console.command_line()),
        model=given.model,
        fit_intercept=not given.no_intercept,
        rates=given.rates,
        max_iter=given.epochs,
        tol=given.tol,
    )
    console.show_result(found, as_json=given.json)
    if given.report:
        console.tell(f"Wrote {given.report}.")
