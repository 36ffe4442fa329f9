"""rosenblatt train"""

from pathlib import Path
from typing import TYPE_CHECKING

from rosenblatt.cli import console
from rosenblatt.cli.options import (
    LOCAL,
    NO_COLUMNS,
    PLAIN_READING,
    ColumnOptions,
    Force,
    Paths,
    ReadingOptions,
    WorkerOptions,
)
from rosenblatt.cli.settings import DEFAULT_SETTINGS, SettingOptions
from rosenblatt.errors import DivergedError, SettingError

if TYPE_CHECKING:
    from rosenblatt.workflow.results import Result


def train(
    *data: Paths,
    out: Path | None = None,
    report: Path | None = None,
    force: Force = False,
    json: bool = False,
    folds: int | None = None,
    group: str | None = None,
    no_group: bool = False,
    time: str | None = None,
    test: tuple[str, ...] = (),
    memory_limit: float | None = None,
    columns: ColumnOptions = NO_COLUMNS,
    settings: SettingOptions = DEFAULT_SETTINGS,
    reading: ReadingOptions = PLAIN_READING,
    workers: WorkerOptions = LOCAL,
) -> None:
    """Fit a model to a table, score it, and say why training stopped.

    Parameters
    ----------
    data
        CSV, Excel, Parquet, JSON lines, ARFF or LIBSVM: files, folders or quoted globs, or - for standard input.
    out
        Save the model, fitted on all the rows, to this file.
    report
        Write an HTML report with pictures to this file.
    json
        Print one JSON object.
    folds
        Folds for the held-out score, or 0 for none. By default 5, and one split on a large table.
    group
        Keep the rows that share this column's value in one fold. By default, an identifier that repeats.
    no_group
        Let folds part the rows of an identifier that repeats.
    time
        Predict held-out rows from earlier rows only, in the order of this column.
    test
        Also score the model on this labelled table.
    memory_limit
        Go out of core if the table takes more than this many megabytes.
    """
    from rosenblatt.tables.surveying import Budget
    from rosenblatt.workflow.calls import make_model
    from rosenblatt.workflow.sources import Source
    from rosenblatt.workflow.training import Job, training

    if group and no_group:
        raise SettingError("--group and --no-group say opposite things.")
    model = make_model(settings.model, settings.given() | {"n_jobs": workers.jobs})
    job = Job(
        folds=folds,
        group=False if no_group else group,
        time=time,
        test=test or None,
        out=out,
        report=report,
        force=force,
        command=console.command_line(),
    )
    with workers.client() as client, console.compiling_announced():
        budget = Budget(None if memory_limit is None else memory_limit * 1e6, client)
        with training(Source(data, reading, budget, workers.jobs, console.watched()), columns, model, job) as run:
            show(run, json=json)
    diverged = model.stop_reason_ == "diverged"
    console.tell(*(f"Wrote {path}." for path in (None if diverged else out, report) if path))
    if diverged:
        raise DivergedError(run.complaint)


def show(result: "Result", *, json: bool) -> None:
    if json:
        console.tell(*result.notes)
        console.show_json(result.as_json())
    else:
        console.show(result.verdict, result.tables(), result.notes)
