"""`train`: it opens the data, has a model fitted and scored, and writes the outputs."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rosenblatt.core.keywords import DEFAULT, Default, passed_on
from rosenblatt.core.outputs import check_outputs
from rosenblatt.io.options import (
    Columns,
    DateOrder,
    DecimalMark,
    FileFormat,
    FilePath,
    OneOrMore,
    Reading,
    split_options,
)
from rosenblatt.io.table import Table
from rosenblatt.model_selection.evaluate import check_folds
from rosenblatt.models.base import Model
from rosenblatt.persistence.modelfile import save, with_public_features
from rosenblatt.workflow.fitting import run_on
from rosenblatt.workflow.job import Job, checked_model, named_model
from rosenblatt.workflow.report.calls import written_call
from rosenblatt.workflow.run import Run
from rosenblatt.workflow.scoring import scored_on
from rosenblatt.workflow.sources import TableInput, taken
from rosenblatt.workflow.targets import table_by_target


def train(
    data: Any,
    target: str | int | None = None,
    *,
    model: Literal["perceptron", "logistic", "linear", "kernel"] | Model | None = None,
    textbook: bool = False,
    # Scores and outputs
    folds: int | None = None,
    group: str | Literal[False] | None = None,
    time: str | None = None,
    weight: str | None = None,
    positive: Any = None,
    test: Any = None,
    out: FilePath | None = None,
    report: FilePath | None = None,
    force: bool = False,
    memory_limit: float | None = None,
    # The table
    features: OneOrMore = (),
    ignore: OneOrMore = (),
    categorical: OneOrMore = (),
    text: OneOrMore = (),
    drop_missing: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    skip_rows: int = 0,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
    missing: OneOrMore = (),
    format: FileFormat | None = None,
    # The model's settings
    loss: Literal["squared_error", "poisson", "gamma"] | Default = DEFAULT,
    exposure: str | Default | None = DEFAULT,
    curves: bool | Sequence[str] | Default = DEFAULT,
    pairs: Literal["auto"] | int | Sequence[tuple[str, str]] | Default = DEFAULT,
    monotone: Mapping[str, int] | Default | None = DEFAULT,
    units: int | Literal["auto"] | Default = DEFAULT,
    threshold: float | Literal["f1", "balanced"] | Default | None = DEFAULT,
    class_weight: Mapping[Any, float] | Literal["balanced"] | Default | None = DEFAULT,
    learning_rate: float | Literal["auto"] | Default = DEFAULT,
    max_iter: int | Literal["auto"] | Default = DEFAULT,
    tol: float | Default | None = DEFAULT,
    tie: Literal["positive", "negative", "mistake"] | Default = DEFAULT,
    keep: Literal["auto", "last", "average", "best", "vote"] | Default = DEFAULT,
    margin: float | Literal["auto"] | Default = DEFAULT,
    C: float | Literal["auto", "cv"] | Default | None = DEFAULT,
    alpha: float | Literal["auto", "cv"] | Default | None = DEFAULT,
    l1_ratio: float | Default = DEFAULT,
    batch_size: int | Default | None = DEFAULT,
    kernel: Literal["linear", "poly", "rbf"] | Default = DEFAULT,
    degree: int | Default = DEFAULT,
    gamma: float | Literal["scale"] | Default = DEFAULT,
    coef0: float | Default = DEFAULT,
    standardize: bool | Literal["auto"] | Default = DEFAULT,
    shuffle: bool | Default = DEFAULT,
    fit_intercept: bool | Default = DEFAULT,
    random_state: "int | np.random.RandomState | np.random.Generator | Default | None" = DEFAULT,
    warm_start: bool | Default = DEFAULT,
    n_jobs: int | Default | None = DEFAULT,
    verbose: bool | Default = DEFAULT,
    # The command's names for four of those
    epochs: int | Default = DEFAULT,
    seed: int | Default = DEFAULT,
    intercept: bool | Default = DEFAULT,
    jobs: int | Default | None = DEFAULT,
) -> Run:
    """Fit a model to a table, score it on held-out rows, and say how training went, as `rosenblatt train` does.

    A setting that is left at `DEFAULT` keeps the model's own value. One that the model does not have is an error.

    Parameters
    ----------
    data
        A pandas, Polars, Arrow or Dask frame, or a path, a folder, a glob or a list of them.
    target
        The column to predict. A LIBSVM file needs none.
    model
        "perceptron", "logistic" or "kernel" for classes, "linear" for a quantity, or an estimator whose settings to
        take. By default the target chooses: "linear" for a quantity, and for classes "perceptron", or "logistic"
        with `curves`.
    textbook
        Start from the plain method's settings: a zero start, rows in order, no scaling and no margin.
    folds
        Folds for the held-out score, or 0 for none. By default 5, or one split of a long table.
    group
        Keep the rows that share this column's value in one fold. By default that is a column that is found to name
        a subject. False asks for plain random folds.
    time
        Predict held-out rows from earlier rows only, in the order of this column. By default that is done if
        rows that are close in a column of dates share their errors.
    weight
        A column that says how much each row counts, in fitting and in the scores. It is no feature.
    positive
        Of two classes, the one that the measures and pictures are for. By default, the rarer. If it is named,
        `threshold` is for that class too.
    test
        More `data`, on which to score the model too.
    out
        Save the model, fitted on all the rows, to this file.
    report
        Write an HTML report with pictures to this file.
    force
        Let `out` or `report` replace a file that is not an earlier output of its kind.
    memory_limit
        Leave files on disk if their cells take more than this many megabytes.
    features
        The columns to learn from. By default, all but the target.
    ignore
        Columns to leave out.
    categorical
        Columns to read as categories, such as codes that look like numbers.
    text
        Columns to read as free text, word by word.
    drop_missing
        Leave out the rows that have empty cells. By default those cells are filled in.
    sheet
        The Excel sheet, by name or by number from 1.
    encoding
        The text's encoding, such as "cp1252". By default UTF-8, or the one that a byte-order mark names.
    no_header
        The file has no header. Its columns are then called 1, 2, 3 and so on.
    skip_rows
        Pass over this many rows at the top, not counting the header.
    decimal
        The decimal mark, for numbers such as 1,234 that can be read two ways.
    date_order
        Whether the day or the month comes first, for dates such as 01/02/2024.
    missing
        Values that stand for an empty cell, such as -999.
    format
        The file's format, where neither its name nor its start shows it.
    loss
        The linear neuron's loss: "squared_error", "poisson" for counts, or "gamma" for prices and other amounts.
    exposure
        With "poisson" or "gamma", a column that multiplies the prediction, such as the years that a policy ran.
    curves
        True, or a list of columns. Each column of numbers gets a curve in place of one weight.
    pairs
        With curves, the columns that act together: "auto", a count, or a list of pairs of names.
    monotone
        A dict from column to 1 or -1, for a score that may only rise or only fall with that column.
    units
        How many association units stand before the neuron, to let it bend, or "auto".
    threshold
        Where to part two classes: a probability or a score, or "f1" or "balanced" to choose it on held-out rows.
    class_weight
        "balanced", or a dict from label to weight.
    learning_rate
        The size of each update, or "auto" for the linear and logistic neurons.
    max_iter, epochs
        The most epochs or iterations to run.
    tol
        Stop when the gain falls below this. None runs all the epochs.
    tie
        What a perceptron's score of exactly 0 means.
    keep
        Which of a perceptron's weights become the model. "vote" is for the kernel perceptron.
    margin
        A perceptron also updates on rows that are right by less than this.
    C
        The logistic neuron's inverse regularisation strength. None means no penalty, and "cv" cross-validates.
    alpha
        The linear neuron's regularisation strength. 0 means no penalty, and "cv" cross-validates.
    l1_ratio
        The share of the penalty that is L1, from 0 to 1. L1 sets weights to exactly 0.
    batch_size
        The rows in each update of the linear and logistic neurons. None means all.
    kernel, degree, gamma, coef0
        The kernel perceptron's kernel and its constants, as for `KernelPerceptron`.
    standardize
        Train as if each column had mean 0 and variance 1.
    shuffle
        Take the rows in a fresh order each epoch.
    fit_intercept, intercept
        Learn a bias.
    random_state, seed
        The seed of the shuffle.
    warm_start
        Let a later `fit` of the returned model go on from this one.
    n_jobs, jobs
        Threads to use. None means every core. Results do not depend on it.
    verbose
        Show progress bars.

    Returns
    -------
    Run
        It has the fitted estimator as `.model`, its `.scores`, a `.verdict` in sentences, the `.doubts` among them,
        and `.notes` on the table. A notebook shows it as the report.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.detector()
    >>> run = rb.train(X.assign(event=y), "event", model="logistic")
    >>> run.model, round(run.scores.auc, 2)
    (LogisticNeuron(), 1.0)
    """
    options = passed_on(locals(), but=["data"])
    options["command"] = written_call(train, {"data": data} | options)
    with training(data, options, estimator=True) as run:
        run.read_ahead()
    if run.warning:
        warnings.warn(run.warning, run.model._warning, stacklevel=2)
    with_public_features(run.model)
    return run


@contextmanager
def training(
    data: Any, options: dict[str, Any], *, estimator: bool = False, client: Any = None, show_progress: bool = False
) -> Iterator[Run]:
    """`train`, with the table's files still open. Only an `estimator` needs scikit-learn."""
    job = Job(**taken(options, Job))
    reading = taken(options, Reading, Columns) | {"memory_limit": options.pop("memory_limit", None)}
    model = named_model(options, job, estimator=estimator)
    source = _source(data, reading, model.settings() if model else options, client, show_progress=show_progress)
    check_folds(job.folds, or_none=True)
    testing = nullcontext() if job.test is None else replace(source, data=job.test, columns=Columns()).opened()
    with testing as tested, source.opened() as source:
        test_paths = tested.paths if tested else []
        check_outputs([(job.out, "model"), (job.report, "html")], source.paths + test_paths, force=job.force)
        is_chosen = model is None
        table, model = _table_and_model(source, job, model, options, estimator=estimator)
        scratch = source.files.scratch if source.files and not (table.in_memory or client) else None
        run = run_on(table, model, job, scratch, show_progress=source.show_progress)
        run.chosen_by_target = is_chosen
        _test_and_write(run, job, tested, source.paths)
        yield run


def _source(
    data: Any, reading: dict[str, Any], settings: Mapping[str, Any], client: Any, *, show_progress: bool
) -> TableInput:
    """The data, to be read as `reading` says and as the model's settings need."""
    exposure = settings.get("exposure")
    if isinstance(exposure, str) and reading.get("features"):
        reading["features"] = _with_column(reading["features"], exposure)
    n_jobs = settings.get("n_jobs", settings.get("jobs"))
    show_progress = show_progress or bool(settings.get("verbose"))
    return TableInput.of(data, reading, client, n_jobs=n_jobs, show_progress=show_progress)


def _table_and_model(
    source: TableInput, job: Job, model: Any, options: dict[str, Any], *, estimator: bool
) -> tuple[Table, Any]:
    """Read the table for the model. Where that is None, the target chooses one, which takes the `options`."""
    exposure = getattr(model, "exposure", None)
    named = [name for name in (job.group, job.time, job.weight, exposure) if isinstance(name, str)]
    if model is None:
        table, is_quantity = table_by_target(source, named)
        return table, checked_model(options | {"model": "linear"} if is_quantity else options, estimator=estimator)
    table = source.table(regression=not model.classifies, keep=named)
    if isinstance(exposure, str):
        model.exposure = table.names[exposure]  # As the table spells it.
    return table, model


def _test_and_write(run: Run, job: Job, tested: TableInput | None, training_paths: list[Path]) -> None:
    if job.out and not run.diverged:
        save(run.model, job.out)  # First, so that a fault in the test file does not cost the training.
    if tested and not run.diverged:
        _score_on_test_rows(run, tested, training_paths)
    if job.report:
        run.write_report(job.report)


def _with_column(features: OneOrMore, column: str) -> list[str]:
    """The chosen features, of which one text may name several, with this column among them."""
    names = list(split_options({"features": features})[1].features)
    return names if column in names or any(column in name.split(",") for name in names) else [*names, column]


def _score_on_test_rows(run: Run, tested: TableInput, training_paths: list[Path]) -> None:
    scored = scored_on(tested, run.model, run.data.weight)
    run.test = scored.scores
    run.doubts += [f"In the test rows: {doubt}" for doubt in scored.doubts]
    run.notes = [*run.notes, *(f"In the test rows: {note}" for note in scored.notes)]
    if set(map(Path.resolve, training_paths)) & set(map(Path.resolve, tested.paths)):
        run.notes.append("A test file is also a training file, so the test scores flatter the model.")
