"""rosenblatt predict"""

from pathlib import Path

from rosenblatt.cli import console
from rosenblatt.cli.options import LOCAL, PLAIN_READING, Force, Paths, ReadingOptions, WorkerOptions
from rosenblatt.system.outputs import check_outputs
from rosenblatt.system.progress import progress_bar
from rosenblatt.wording import counted


def predict(
    model: Path,
    /,
    *data: Paths,
    out: Path | None = None,
    explain: bool = False,
    force: Force = False,
    reading: ReadingOptions = PLAIN_READING,
    workers: WorkerOptions = LOCAL,
) -> None:
    """Write a table's rows as CSV, with each one's prediction and its score or probabilities.

    Parameters
    ----------
    model
        A model file.
    data
        Tables, as for train. Columns are found by name, and the rest pass through.
    out
        The file to write. By default, standard output.
    explain
        Add a column, reasons, with the columns that weighed most in each row and their shares of its score.
    """
    from rosenblatt.evaluation.explain import strongest
    from rosenblatt.modelfile import load_model
    from rosenblatt.tables.files import open_files
    from rosenblatt.tables.predicting import Outcome, predictions
    from rosenblatt.tables.writing import csv_output, separator_for

    out = None if str(out) == "-" else out
    learner, outcome = load_model(model), Outcome()
    learner.n_jobs = 1  # The pieces share the threads.
    with open_files(data, reading) as files, workers.client() as client, console.compiling_announced():
        check_outputs([(out, ["prediction"])], [model, *files.paths], force=force)
        if client:
            files.check_shared()
        plan = predictions(learner, files, separator_for(out), strongest if explain else None, workers.jobs, client)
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
