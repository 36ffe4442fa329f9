"""The commands that start from a labelled table: train and diagnose."""

from argparse import SUPPRESS, Namespace
from pathlib import Path

from rosenblatt.cli import console
from rosenblatt.cli.options import COLUMNS, FORCE, JSON, READING, REPORT, TABLES, WORKERS, client_for
from rosenblatt.cli.parsing import command, option, under, values_of
from rosenblatt.cli.settings import MODEL, SETTINGS
from rosenblatt.core.errors import DivergedError, SettingError

_DATA = "Tables in CSV, Excel, Parquet, JSON or other formats: files, folders or quoted globs, or - for standard input."
_TARGET = [declared._replace(heading="") for declared in COLUMNS if declared.name == "target"]
_EVERYDAY = [
    *_TARGET,
    MODEL,
    option("--out", Path, "Save the model, fitted on all the rows, to this file."),
    REPORT,
    option("--test", list, "Also score the model on this labelled table."),
    option(
        "--positive",
        str,
        "The class that the measures and --threshold are for. By default, measures are for the rarer.",
    ),
    FORCE,
]
_SCORING = under(
    "scores",
    option("--folds", int, "Folds for the held-out score, or 0 for none. By default 5, or one split of a long table."),
    option("--group", str, "Keep rows that share this column's value in one fold. By default, a repeated ID."),
    option("--time", str, "Predict held-out rows from earlier rows only, in the order of this column."),
    option("--weight", str, "A column that says how much each row counts, in fitting and in the scores."),
)
_TRAINING = [
    *_EVERYDAY,
    *(declared for declared in COLUMNS if declared.name != "target"),
    *_SCORING,
    *SETTINGS,
    *READING,
    *under(
        "workers", option("--memory-limit", float, "Go out of core if the table takes more than this many megabytes.")
    ),
]
_NO_GROUP = option(
    "--no-group", bool, "Use plain random folds, even where rows share a subject, a time or all their values."
)


@command(option("data", str, _DATA, nargs="+"), *_TRAINING, *under("scores", _NO_GROUP), JSON, *WORKERS)
def train(args: Namespace) -> None:
    """Fit a model to a table, score it, and say why training stopped."""
    from rosenblatt.workflow.training import training

    if args.group and args.no_group:
        raise SettingError("--group and --no-group say opposite things.")
    if args.no_group:
        args.group = False
    args.test = args.test or None
    options = values_of(_TRAINING, args) | {"n_jobs": args.jobs, "command": args.command}
    with (
        client_for(args) as client,
        training(args.data, options, client=client, show_progress=console.watched()) as run,
    ):
        console.show_result(run, as_json=args.json)
    if args.out and not run.diverged:
        console.tell(f"Wrote {args.out}.")
    if args.report:
        console.tell(f"Wrote {args.report}.")
    if run.diverged:
        raise DivergedError(run.warning)


def numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


_DIAGNOSIS = [
    option("--model", ("perceptron", "linear", "logistic"), "With linear, study the rates.", default="perceptron"),
    option("--rates", numbers, "The study's rates, with commas between them. By default, some near the stable limit."),
    option("--max-iter --epochs", int, "The most iterations for each rate. By default 2000.", default=SUPPRESS),
    option("--tol", float, "A run stops once its cost changes by this or less. By default 1e-8.", default=SUPPRESS),
    REPORT,
    FORCE,
    *COLUMNS,
    *READING,
]


@command(TABLES, *_DIAGNOSIS, option("--no-intercept", bool, "Ask about boundaries through the origin."), JSON)
def diagnose(args: Namespace) -> None:
    """Prove whether the classes can be separated, or find the safe learning rates."""
    from rosenblatt.workflow.diagnosis import diagnose_with

    options = values_of(_DIAGNOSIS, args)
    options.update(fit_intercept=not args.no_intercept, command=args.command, verbose=console.watched())
    diagnosis = diagnose_with(args.data, options)
    console.show_result(diagnosis, as_json=args.json)
    if args.report:
        console.tell(f"Wrote {args.report}.")
