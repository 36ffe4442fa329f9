"""rosenblatt train"""

from pathlib import Path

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
from rosenblatt.system.outputs import check_outputs


def train(
    *data: Paths,
    out: Path | None = None,
    report: Path | None = None,
    force: Force = False,
    json: bool = False,
    folds: int | None = None,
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
        CSV, TSV, Excel, Parquet or LIBSVM: files, folders or quoted globs, or - for standard input.
    out
        Save the model, fitted on all the rows, to this file.
    report
        Write an HTML report with pictures to this file.
    json
        Print one JSON object.
    folds
        Folds for the held-out score, or 0 for none. By default 5, and none on a large table.
    memory_limit
        Go out of core if the features take more than this many megabytes.
    """
    from rosenblatt.cli.runs import run_training
    from rosenblatt.modelfile import save
    from rosenblatt.tables.files import open_files
    from rosenblatt.tables.loading import load_table
    from rosenblatt.tables.memory import Budget

    if folds is not None and (folds < 0 or folds == 1):
        raise SettingError(f"--folds must be 0, or 2 or more, not {folds}.")
    learner = settings.learner(workers.jobs)
    with open_files(data, reading) as files, workers.client() as client, console.compiling_announced():
        check_outputs([(out, "model"), (report, "html")], files.paths, force=force)
        if client:
            files.check_shared()
        table = load_table(
            files,
            columns,
            regression=settings.model == "linear",
            budget=Budget(None if memory_limit is None else memory_limit * 1e6, client),
            n_jobs=workers.jobs,
            show_progress=console.watched(),
        )
        run = run_training(learner, table, settings.weights_by_class(table.classes or []), folds)
        if report:
            from rosenblatt.report import write_report

            section = run.section(f"A {settings.model} model of {table.target}")
            write_report(report, [section], title=section.title, command=console.command_line())
    diverged = learner.stop_reason_ == "diverged"
    if out and not diverged:
        save(learner, out)
    if json:
        console.tell(*table.notes)
        console.show_json(run.as_json())
    else:
        console.show(run.verdict, run.tables(), run.notes)
    console.tell(*(f"Wrote {path}." for path in (None if diverged else out, report) if path))
    if diverged:
        raise DivergedError(run.complaint)
