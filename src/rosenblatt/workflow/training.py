"""From a table to a fitted model and its scores."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import SettingError
from rosenblatt.core.keywords import DEFAULT, Default, passed_on
from rosenblatt.core.outputs import check_outputs
from rosenblatt.core.settings import check_choice
from rosenblatt.core.wording import SHORT_NAMES, labels_spelt, option
from rosenblatt.data.labels import label_named
from rosenblatt.io.labels import check_weight_count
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
from rosenblatt.model_selection.in_memory import fit_by_groups, groups_of
from rosenblatt.model_selection.positive import named_place
from rosenblatt.model_selection.threshold import check_threshold
from rosenblatt.models.base import Model
from rosenblatt.persistence.modelfile import KINDS, model_class, save, with_public_features
from rosenblatt.preprocessing import Choices
from rosenblatt.workflow.folds import score_held_out
from rosenblatt.workflow.prepared import Prepared
from rosenblatt.workflow.report.calls import written_call
from rosenblatt.workflow.run import Run
from rosenblatt.workflow.scoring import scored_on
from rosenblatt.workflow.sources import TableInput, taken
from rosenblatt.workflow.targets import table_by_target

_FOR_QUANTITIES = ("loss", "exposure")
_FOR_CLASSES = ("threshold", "class_weight", "tie", "keep", "margin")
"""Settings that say what the target is, whatever it looks like."""
_LONG_NAMES = {short: name for name, short in SHORT_NAMES.items()}
_MOST_GROUPED_ROWS = 2_000_000
"""Out of core, the groups of up to so many rows are brought into memory for the intervals."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """What to do beside fitting: how to score the model, and what to write."""

    folds: int | None = None
    group: str | bool | None = None
    time: str | None = None
    weight: str | None = None
    positive: Any = None
    test: Any = None
    out: Any = None
    report: Any = None
    force: bool = False
    command: str = ""


def make_model(settings: Mapping[str, Any], *, estimator: bool = False) -> Any:
    """An unfitted model, from settings by either of their names. "model" is a kind, or an estimator to copy."""
    settings = {_LONG_NAMES.get(name, name): value for name, value in settings.items()}
    model = settings.pop("model", None)
    if model is None:
        model = "logistic" if settings.get("curves") or settings.get("monotone") else "perceptron"
    textbook = settings.pop("textbook", False)
    if not isinstance(model, Model):
        check_choice("model", model, KINDS)
        kind = model_class(model, estimator=estimator)
        model = kind.textbook() if textbook else kind()
    if unknown := [name for name in settings if name not in model.settings()]:
        raise SettingError(f"{option(unknown[0])} does not apply to {option('model', model.kind)}.")
    return model.clone(**settings)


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
    model = _named_model(options, job, estimator=estimator)
    exposure = getattr(model, "exposure", None)
    if isinstance(exposure, str) and reading.get("features"):
        reading["features"] = _with_column(reading["features"], exposure)
    show_progress = show_progress or bool(model.verbose if model else options.get("verbose"))
    n_jobs = model.n_jobs if model else options.get("n_jobs", options.get("jobs"))
    source = TableInput.of(data, reading, client, n_jobs=n_jobs, show_progress=show_progress)
    check_folds(job.folds, or_none=True)
    testing = nullcontext() if job.test is None else replace(source, data=job.test, columns=Columns()).opened()
    with testing as tested, source.opened() as source:
        test_paths = tested.paths if tested else []
        check_outputs([(job.out, "model"), (job.report, "html")], source.paths + test_paths, force=job.force)
        named = [name for name in (job.group, job.time, job.weight, exposure) if isinstance(name, str)]
        is_chosen = model is None
        if model is None:
            table, is_quantity = table_by_target(source, named)
            model = _checked_model(options | {"model": "linear"} if is_quantity else options, estimator=estimator)
        else:
            table = source.table(regression=not model.classifies, keep=named)
        if isinstance(exposure, str):
            model.exposure = table.names[exposure]  # As the table spells it.
        scratch = source.files.scratch if source.files and not (table.in_memory or client) else None
        run = run_on(table, model, job, scratch, show_progress=source.show_progress)
        run.chosen_by_target = is_chosen
        if job.out and not run.diverged:
            save(model, job.out)  # First, so that a fault in the test file does not cost the training.
        if tested and not run.diverged:
            _score_on_test_rows(run, tested, source.paths)
        if job.report:
            run.write_report(job.report)
        yield run


def _named_model(options: dict[str, Any], job: Job, *, estimator: bool) -> Any:
    """The model that the options name or imply, or None if the target is to choose."""
    given = {name for name, value in options.items() if value is not None}
    if "model" not in given and given.intersection(_FOR_QUANTITIES):
        return _checked_model(options | {"model": "linear"}, estimator=estimator)
    if "model" in given or given.intersection(_FOR_CLASSES) or job.positive is not None:
        return _checked_model(options, estimator=estimator)
    return None


def _checked_model(options: dict[str, Any], *, estimator: bool) -> Any:
    model = make_model(options, estimator=estimator)
    model.check_settings()
    check_threshold(model)
    return model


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


def run_on(table: Table, model: Any, job: Job, scratch: Path | None = None, *, show_progress: bool = False) -> Run:
    """Fit `model` on all the rows, and score it by clones that are fitted without some."""
    group_columns = [table.names[job.group]] if isinstance(job.group, str) else []
    if table.target in group_columns:
        raise SettingError(f"{option('group')} cannot be the target, or each fold would lack whole classes.")
    weight = _weight_column(table, job.weight)
    left_out = [*group_columns, weight] if weight else group_columns
    choices = model.choices()
    data = Prepared(table, choices, model.n_jobs, left_out, scratch, weight=weight)
    request = data.request(job.folds or None, job.group, job.time)
    if job.positive is not None and (table.classes or not model.classifies):  # Before the work of training.
        named_place(table.classes, job.positive)
    if table.classes:
        check_weight_count(data.features.shape[1], len(table.classes))
        check_threshold(model, len(table.classes))
        model.class_weight = _by_label(model.class_weight, table.classes)
    if table.in_memory:
        group_names, groups = groups_of(request, table.n_rows)
    else:  # Linking several identifiers would need all the rows at once.
        group_names = list(request.groups or ())[:1]
        groups = request.groups[group_names[0]] if request.groups and table.n_rows <= _MOST_GROUPED_ROWS else None

    warning = _fit(model, data, groups, show_progress=show_progress)
    if group_names and groups is None and not model.learns_from_mistakes:
        from rosenblatt.models.intervals import no_intervals  # A perceptron's run need not import it.

        model.intervals_ = no_intervals(model.parameters(), "the groups of so many rows are not held in memory")
    model.context_ = {"table": table.origin}
    if table.declared.as_text:
        model.features = Choices(data.choices.categorical, data.choices.text, choices.ignore, choices.keep)
    run = Run(model, data, warning, data.notes, group_names)
    run.command = job.command
    if not run.diverged:
        with labels_spelt(table.spellings):
            score_held_out(run, request, job.folds, has_test_rows=job.test is not None, positive=job.positive)
    return run


def _weight_column(table: Table, asked_as: Any) -> str | None:
    """The table's own name for the column of row weights."""
    if asked_as is None:
        return None
    if not isinstance(asked_as, str) or asked_as not in table.names:
        raise SettingError(f"{option('weight')} takes the name of one column.")
    if table.names[asked_as] == table.target:
        raise SettingError(f"{option('weight')} cannot be the target.")
    return table.names[asked_as]


def _fit(model: Any, data: Prepared, groups: Array | None, *, show_progress: bool) -> str:
    """Fit the model on all the rows. Returns what it warned of."""
    threshold = model.threshold
    verbose = model.verbose
    if isinstance(threshold, str):  # It is chosen later, from the very folds that give the scores.
        model.threshold = None
    model.verbose = verbose or show_progress
    with warnings.catch_warnings(record=True, action="always", category=model._warning) as caught:
        fit_by_groups(model, data.encoded, data.table.y, groups, data.weights)
    model.threshold = threshold
    model.verbose = verbose
    return " ".join(str(warning.message) for warning in caught if warning.category is model._warning)


def _by_label(class_weight: Any, classes: list[Any]) -> Any:
    """Class weights by the table's own labels. A command line gives them as text, whatever their type."""
    if not isinstance(class_weight, Mapping):
        return class_weight
    return {label_named(written, classes, "class_weight"): weight for written, weight in class_weight.items()}
