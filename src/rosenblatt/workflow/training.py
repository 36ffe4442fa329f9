"""From a table to a fitted model and its scores."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import DivergedError, SettingError
from rosenblatt.core.outputs import check_outputs
from rosenblatt.core.settings import check_choice
from rosenblatt.core.wording import SHORT_NAMES, listed, option, quoted
from rosenblatt.data.labels import encode_labels
from rosenblatt.io.labels import check_weight_count
from rosenblatt.io.options import Columns, Reading
from rosenblatt.io.table import Table
from rosenblatt.model_selection.evaluate import check_folds
from rosenblatt.model_selection.fitting import Request, fit_by_groups, groups_of
from rosenblatt.model_selection.splits import NothingHeldOutError
from rosenblatt.model_selection.threshold import check_threshold, threshold_from
from rosenblatt.models.base import Model
from rosenblatt.persistence.modelfile import KINDS, model_class, save, with_public_features
from rosenblatt.preprocessing import Choices
from rosenblatt.preprocessing.categories import Categories
from rosenblatt.preprocessing.frames import Frame
from rosenblatt.preprocessing.identifiers import FEWEST_GROUPS
from rosenblatt.workflow.prepared import Prepared
from rosenblatt.workflow.run import Run
from rosenblatt.workflow.scoring import scored_on
from rosenblatt.workflow.sources import TableInput, taken

FEWEST_ROWS = 20
"""Fewer are not split unless that is asked for, since their score would say little."""
_LONG_NAMES = {short: name for name, short in SHORT_NAMES.items()} | {"c": "C"}


@dataclass(frozen=True, kw_only=True)
class Job:
    """What to do beside fitting: how to score the model, and what to write."""

    folds: int | None = None
    group: str | bool | None = None
    time: str | None = None
    test: Any = None
    out: Any = None
    report: Any = None
    force: bool = False
    command: str = ""


def make_model(settings: Mapping[str, Any], *, estimator: bool = False) -> Any:
    """From settings by either of their names. "model" is a kind, or an estimator whose settings to take."""
    settings = {_LONG_NAMES.get(name, name): value for name, value in settings.items()}
    given = settings.pop("model", "perceptron")
    textbook = settings.pop("textbook", False)
    if not isinstance(given, Model):
        check_choice("model", given, KINDS)
        kind = model_class(given, estimator=estimator)
        given = kind.textbook() if textbook else kind()
    for name in settings.keys() - given.settings().keys():
        raise SettingError(f"{option(name)} does not apply to {option('model', given.kind)}.")
    return given.clone(**settings)


def train(data: Any, target: Any = None, **options: Any) -> Run:
    """Fit a model to a table, score it on held-out rows, and say how training went, as `rosenblatt train` does.

    `data` is a frame, or a path, a folder, a glob or a list of them. The result has the fitted estimator as `.model`,
    its `.scores`, a `.verdict` in sentences, and `.notes` on the table. A notebook shows it as the report.

    Parameters
    ----------
    model
        "perceptron", "logistic", "linear" or "kernel", or an estimator whose settings to take.
    textbook
        Start from the plain method's settings.
    folds, group, time, test
        How to score it. `group` and `time` name columns, and `test` is more `data`.
    out, report, force
        Files for the model and for the HTML report, and whether they may replace files that are not such outputs.
    memory_limit
        Leave files on disk if their cells take more than this many megabytes.
    **options
        Any of `read_table`'s, such as `ignore` or `categorical`, and any of the model's, such as `units` or `C`.

    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.detector()
    >>> run = train(X.assign(event=y), "event", model="logistic")
    >>> run.model, round(run.scores.auc, 2)
    (LogisticNeuron(), 1.0)
    """
    with training(data, options | {"target": target}, estimator=True) as run:
        run.read_ahead()
    if run.complaint:
        warnings.warn(run.complaint, run.model._warning, stacklevel=2)
    with_public_features(run.model)
    return run


@contextmanager
def training(
    data: Any, options: dict[str, Any], *, estimator: bool = False, client: Any = None, show_progress: bool = False
) -> Iterator[Run]:
    """`train`, with the table's files still open. Only an `estimator` needs scikit-learn."""
    job = Job(**taken(options, Job))
    reading = taken(options, Reading, Columns) | {"memory_limit": options.pop("memory_limit", None)}
    model = make_model(options, estimator=estimator)
    source = TableInput.of(
        data, reading, client, n_jobs=model.n_jobs, show_progress=show_progress or bool(model.verbose)
    )
    check_folds(job.folds, or_none=True)
    model.check_settings()
    check_threshold(model)
    testing = nullcontext() if job.test is None else replace(source, data=job.test, columns=Columns()).opened()
    with testing as tested, source.opened() as source:
        test_paths = tested.paths if tested else []
        check_outputs([(job.out, "model"), (job.report, "html")], source.paths + test_paths, force=job.force)
        named = [name for name in (job.group, job.time) if isinstance(name, str)]
        table = source.table(regression=not model.classifies, keep=named)
        scratch = source.files.scratch if source.files and not (table.in_memory or client) else None
        run = run_on(table, model, job, scratch, show_progress=source.show_progress)
        if job.out and not run.diverged:
            save(model, job.out)  # First, so that a fault in the test file does not cost the training.
        if tested and not run.diverged:
            scored = scored_on(tested, model)
            run.test = scored.scores
            run.notes = [*run.notes, *(f"In the test rows: {note}" for note in scored.notes)]
            if set(map(Path.resolve, source.paths)) & set(map(Path.resolve, test_paths)):
                run.notes.append("A test file is also a training file, so the test scores flatter the model.")
        if job.report:
            run.write_report(job.report, job.command)
        yield run


def run_on(table: Table, model: Any, job: Job, scratch: Path | None = None, *, show_progress: bool = False) -> Run:
    """Fit `model` on all the rows, and twins of it without some, to score it."""
    by_hand = [table.names[job.group]] if isinstance(job.group, str) else []
    if table.target in by_hand:
        raise SettingError(f"{option('group')} cannot be the target, or each fold would lack whole classes.")
    data = Prepared(table, given := Choices.of(model.features), model.n_jobs, by_hand, scratch)
    request = data.request(job.folds or None, job.group, job.time)
    if table.classes:
        check_weight_count(data.features.shape[1], len(table.classes))
        check_threshold(model, len(table.classes))
        model.class_weight = _by_label(model.class_weight, table.classes)
    names, groups = groups_of(request, table.n_rows) if table.in_memory else (list(request.groups or ())[:1], None)

    # A threshold is chosen further down, from the very folds that give the scores.
    threshold = model.threshold
    verbose = model.verbose
    model.threshold = None if isinstance(threshold, str) else threshold
    model.verbose = verbose or show_progress
    with warnings.catch_warnings(record=True, action="always", category=model._warning) as heard:
        fit_by_groups(model, data.encoded, table.y, groups)
    model.threshold = threshold
    model.verbose = verbose
    model.context_ = {"table": table.origin}
    if table.categorical or table.text:
        model.features = Choices(data.choices.categorical, data.choices.text, given.ignore, given.keep)
    complaint = " ".join(str(warning.message) for warning in heard if warning.category is model._warning)
    run = Run(model, data, complaint, data.notes, names)
    if not run.diverged:
        _hold_out(run, request, wanted=table.n_rows >= FEWEST_ROWS if job.folds is None else job.folds > 0)
    if not (run.held_out or job.folds == 0 or job.test is not None or run.diverged):
        hint = f" {option('folds', 5)} holds some out." * (job.folds is None and table.n_rows < FEWEST_ROWS)
        run.notes.append(f"No rows were held out, so the scores may flatter the model.{hint}")
    return run


def _hold_out(run: Run, request: Request, *, wanted: bool) -> None:
    model = run.model
    chooses = isinstance(run.model.threshold, str)
    if not (wanted or chooses):
        return
    try:
        scores, held_out = run.data.held_out(model, request)
    except (NothingHeldOutError, DivergedError) as error:
        if chooses:
            raise
        run.notes.append(f"In the folds: {error}")
        return
    if chooses:
        model.threshold_ = threshold_from(model, held_out.X, held_out)
    if wanted:
        run.held_out = scores
        run.notes = [*run.notes, *scores.notes]
        if request.groups is None and isinstance(run.data.rows, Frame) and model.classifies and scores.beats_baseline:
            run.notes += [
                f"Each value of {quoted(name)} has only one label, so the model can learn those by heart. "
                f"To score it on new values, pass {option('group', name)}."
                for name in islice(_unnamed_groups(run.data, len(model.classes_)), 1)
            ]


def _unnamed_groups(data: Prepared, n_classes: int) -> Iterator[str]:
    """A category that fixes the label may be a cause, or a patient under another name. Only the user can tell."""

    def fixes_the_label(codes: Array) -> bool:
        labels = encode_labels(data.table.y[: len(codes)])[1]
        label_of = np.zeros(codes.max() + 1, np.intp)
        label_of[codes] = labels
        return bool((label_of.take(codes) == labels).all())

    for name in (own.column for own in data.encoded.encoding.encoders if isinstance(own, Categories)):
        codes, values = data.rows[name].distinct
        many = max(FEWEST_GROUPS, 2 * n_classes) < len(values) < len(codes) / 3
        if many and fixes_the_label(codes[:1000]) and fixes_the_label(codes):  # The first rows mostly settle it.
            yield name


def _by_label(class_weight: Any, classes: list[Any]) -> Any:
    """A command line gives labels as text, whatever their type."""
    if not isinstance(class_weight, Mapping):
        return class_weight
    labels = {str(label).casefold(): label for label in classes} | {label: label for label in classes}
    weights = {}
    for given, weight in class_weight.items():
        key = given if given in labels else str(given).casefold()
        with suppress(ValueError):
            key = key if key in labels else float(key)
        if key not in labels:
            known = listed(quoted(str(label)) for label in classes)
            raise SettingError(f"{option('class_weight')} names {quoted(str(given))}, but the labels are {known}.")
        weights[labels[key]] = weight
    return weights
