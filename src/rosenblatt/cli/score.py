"""rosenblatt score"""

from pathlib import Path

from rosenblatt.cli import console
from rosenblatt.cli.options import LOCAL, PLAIN_READING, Paths, ReadingOptions, WorkerOptions
from rosenblatt.cli.train import show


def score(
    model: Path,
    /,
    *data: Paths,
    target: str | None = None,
    json: bool = False,
    reading: ReadingOptions = PLAIN_READING,
    workers: WorkerOptions = LOCAL,
) -> None:
    """Score a saved model on a labelled table.

    Parameters
    ----------
    model
        A model file.
    data
        Tables, as for train.
    target
        The column with the true answers. By default, the one that the model was trained to predict.
    json
        Print one JSON object.
    """
    from rosenblatt.modelfile import load_model
    from rosenblatt.tables.surveying import Budget
    from rosenblatt.workflow.scoring import scored_on
    from rosenblatt.workflow.sources import Source, check_free

    fitted = load_model(model)
    fitted.n_jobs = workers.jobs
    with (
        workers.client() as client,
        Source(data, reading, Budget(None, client), workers.jobs).opened() as source,
        console.compiling_announced(),
    ):
        check_free([], source, model)
        show(scored_on(source, fitted, target), json=json)
