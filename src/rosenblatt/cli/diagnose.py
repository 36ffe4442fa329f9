"""rosenblatt diagnose"""

from pathlib import Path

from rosenblatt.cli import console
from rosenblatt.cli.options import NO_COLUMNS, PLAIN_READING, ColumnOptions, Force, Paths, ReadingOptions
from rosenblatt.cli.settings import Model
from rosenblatt.errors import SettingError
from rosenblatt.system.outputs import check_outputs


def diagnose(
    *data: Paths,
    model: Model = "perceptron",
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
    from rosenblatt.cli.verdicts import diagnose_classes, diagnose_rates
    from rosenblatt.diagnostics.rates import learning_rate_study
    from rosenblatt.tables.files import open_files
    from rosenblatt.tables.loading import load_table

    if rates and model != "linear":
        raise SettingError("--rates is for --model linear.")
    try:
        chosen = [float(rate) for rate in rates.split(",")] if rates else None
    except ValueError:
        raise SettingError(f"--rates takes numbers with commas between them, not {rates!r}.") from None
    with open_files(data, reading) as files, console.compiling_announced():
        check_outputs([(report, "html")], files.paths, force=force)
        table = load_table(files, columns, regression=model == "linear", show_progress=console.watched())
        if model == "linear":
            found = diagnose_rates(learning_rate_study(table.X, table.y, chosen, epochs, tol))
        else:
            found = diagnose_classes(table)
        if report:
            from rosenblatt.report import write_report

            section = found.section(table, f"A diagnosis of {table.target}")
            write_report(report, [section], title=section.title, command=console.command_line())
    if json:
        console.tell(*table.notes)
        about = {"rows": len(table.y), "features": table.feature_names(), "classes": table.classes}
        console.show_json(found.facts | about | {"verdict": " ".join(found.verdict), "notes": table.notes})
    else:
        console.show(found.verdict, found.tables, table.notes)
    if report:
        console.tell(f"Wrote {report}.")
