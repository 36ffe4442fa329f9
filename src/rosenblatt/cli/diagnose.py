"""rosenblatt diagnose"""

from pathlib import Path
from typing import Literal

from rosenblatt.cli import console
from rosenblatt.cli.options import NO_COLUMNS, PLAIN_READING, ColumnOptions, Force, Paths, ReadingOptions
from rosenblatt.cli.train import show
from rosenblatt.errors import SettingError


def diagnose(
    *data: Paths,
    model: Literal["perceptron", "linear", "logistic"] = "perceptron",
    no_intercept: bool = False,
    rates: str | None = None,
    epochs: int = 2000,
    tol: float = 1e-8,
    report: Path | None = None,
    force: Force = False,
    json: bool = False,
    columns: ColumnOptions = NO_COLUMNS,
    reading: ReadingOptions = PLAIN_READING,
) -> None:
    """Prove whether the classes can be separated, or find the safe learning rates.

    Parameters
    ----------
    data
        Tables, as for train.
    model
        With linear, run the learning-rate study.
    no_intercept
        Ask about boundaries through the origin.
    rates
        The study's rates, with commas between them. By default, a spread around the stable limit.
    epochs
        The most iterations for each rate.
    tol
        A run stops when its cost changes by no more than this.
    report
        Write an HTML report with pictures to this file.
    json
        Print one JSON object.
    """
    from rosenblatt.tables.surveying import IN_MEMORY
    from rosenblatt.workflow.calls import diagnose_on
    from rosenblatt.workflow.sources import Source
    from rosenblatt.workflow.training import Job

    try:
        chosen = [float(rate) for rate in rates.split(",")] if rates else None
    except ValueError:
        raise SettingError(f"--rates takes numbers with commas between them, not {rates!r}.") from None
    source = Source(data, reading, IN_MEMORY, show_progress=console.watched())
    job = Job(report=report, force=force, command=console.command_line())
    with console.compiling_announced():
        found = diagnose_on(
            source, columns, job, model=model, fit_intercept=not no_intercept, rates=chosen, max_iter=epochs, tol=tol
        )
        show(found, json=json)
    if report:
        console.tell(f"Wrote {report}.")
