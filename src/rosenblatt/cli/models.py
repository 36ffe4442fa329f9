"""The commands that start from a saved model: predict, score and export."""

from argparse import Namespace
from pathlib import Path

from rosenblatt.cli import console
from rosenblatt.cli.options import FORCE, JSON, MODEL_FILE, READING, TABLES, WORKERS, client_for
from rosenblatt.cli.parsing import command, option, values_of
from rosenblatt.core.atomic import atomic_write
from rosenblatt.core.errors import SettingError
from rosenblatt.core.outputs import check_outputs
from rosenblatt.core.progress import progress_bar
from rosenblatt.core.wording import counted, quoted
from rosenblatt.io.options import Reading


@command(
    MODEL_FILE,
    option("data", str, "Tables, as for train. Columns are found by name, and the rest pass through.", nargs="+"),
    option("--out", Path, "The file to write. By default, standard output."),
    option("--explain", bool, "Add a column, reasons: the columns that weighed most, with their shares of the score."),
    FORCE,
    *READING,
    *WORKERS,
)
def predict(args: Namespace) -> None:
    """Write a table's rows as CSV, with each one's prediction and its score or probabilities."""
    from rosenblatt.inspection.explain import strongest
    from rosenblatt.io.files import open_files
    from rosenblatt.io.predicting import PredictionNotes, predictions
    from rosenblatt.io.writing import csv_output, separator_for
    from rosenblatt.persistence.modelfile import load_model

    out = None if str(args.out) == "-" else args.out
    model = load_model(args.model)
    outcome = PredictionNotes()
    model.n_jobs = 1  # The pieces share the threads.
    with open_files(args.data, Reading(**values_of(READING, args))) as files, client_for(args) as client:
        if client:
            files.check_shared()
        plan = predictions(model, files, separator_for(out), strongest if args.explain else None, args.jobs, client)
        check_outputs([(out, plan.kind)], [args.model, *files.paths], force=args.force)
        with csv_output(out) as output, progress_bar("Rows", None, show=bool(out) and console.watched()) as advance:
            header = plan.header  # It waits for the first rows, so that a file that fails at once prints nothing.
            for rows, found in plan.rows:
                output.write(header)
                output.write(rows)
                header = b""
                outcome.add(found)
                advance(found.rows)
            output.write(header)
    console.tell(*plan.notes, *outcome.notes())
    if out:
        console.tell(f"Wrote {counted(outcome.rows, 'row')} to {out}.")


@command(
    MODEL_FILE,
    TABLES,
    option("--target", str, "The column with the true answers. By default, the one that the model learned."),
    JSON,
    *READING,
    *WORKERS,
)
def score(args: Namespace) -> None:
    """Score a saved model on a labelled table."""
    from rosenblatt.persistence.modelfile import load_model
    from rosenblatt.workflow.scoring import scored_on
    from rosenblatt.workflow.sources import TableInput

    model = load_model(args.model)
    model.n_jobs = args.jobs
    options = values_of(READING, args) | {"target": args.target}
    with client_for(args) as client, TableInput.of(args.data, options, client, n_jobs=args.jobs).opened() as source:
        check_outputs([], [args.model, *source.paths])
        console.show_result(scored_on(source, model), as_json=args.json)


@command(
    MODEL_FILE,
    option("--out", Path, "The .onnx or .sql file to write.", required=True),
    option("--float32", bool, "ONNX: take float32 input, not float64."),
    option("--encoded", bool, "ONNX: take one matrix of features that are encoded already, not the raw columns."),
    option("--table", str, "SQL: the table that the query reads, or schema.table. By default, rows."),
    option("--keep", str, "SQL: columns to give beside the outputs, such as the rows' key. Part them with commas."),
    FORCE,
)
def export(args: Namespace) -> None:
    """Write a model in the ONNX format, or as an SQL query."""
    is_sql = args.out.suffix.lower() == ".sql"
    for name in ("float32", "encoded") if is_sql else ("table", "keep"):
        if getattr(args, name):
            raise SettingError(f"--{name} applies only where --out names {'an .onnx' if is_sql else 'an .sql'} file.")
    if is_sql:
        _export_sql(args)
    else:
        _export_onnx(args)


def _export_sql(args: Namespace) -> None:
    from rosenblatt.persistence.export import to_sql
    from rosenblatt.persistence.modelfile import load_model

    check_outputs([(args.out, "sql")], [args.model], force=args.force)
    table = args.table or "rows"
    query = to_sql(load_model(args.model), table.split("."), keep=args.keep.split(",") if args.keep else ())
    with atomic_write(args.out) as file:
        file.write(query.encode())
    console.tell(f"Wrote {args.out}. It reads the table {quoted(table)}.")


def _export_onnx(args: Namespace) -> None:
    from rosenblatt.persistence.export import describe_inputs, to_onnx
    from rosenblatt.persistence.modelfile import load_model

    check_outputs([(args.out, "onnx")], [args.model], force=args.force)
    exported = to_onnx(load_model(args.model), "float32" if args.float32 else "float64", encoded=args.encoded)
    with atomic_write(args.out) as file:
        file.write(exported.SerializeToString())
    console.tell(f"Wrote {args.out}. {describe_inputs(exported)}")
