"""The commands `train`, `score` and `diagnose` as functions, with their options as keywords."""

import os
import warnings
from dataclasses import fields
from typing import Any

from rosenblatt.modelfile import load, with_public_features
from rosenblatt.tables.frames import split_options
from rosenblatt.tables.options import Columns, Reading
from rosenblatt.tables.surveying import IN_MEMORY, Budget
from rosenblatt.workflow.diagnosis import Diagnosis, diagnose_on
from rosenblatt.workflow.run import Run
from rosenblatt.workflow.scoring import Scored, scored_on
from rosenblatt.workflow.sources import Source
from rosenblatt.workflow.training import Job, make_model, training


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
        Files for the model and for the HTML report, and whether they may replace files of another kind.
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
    job, limit = Job(**_taken(options, Job)), options.pop("memory_limit", None)
    reading, columns = split_options(_taken(options, Reading, Columns) | {"target": target})
    model = make_model(options, estimator=True)
    budget = Budget(None if limit is None else limit * 1e6)
    with training(Source(data, reading, budget, model.n_jobs, bool(model.verbose)), columns, model, job) as run:
        run.read_ahead()
    with_public_features(model)
    if run.complaint:
        warnings.warn(run.complaint, model._warning, stacklevel=2)
    return run


def score(model: Any, data: Any, target: Any = None, **options: Any) -> Scored:
    """A fitted model's `.scores` on a labelled table, as `rosenblatt score` gives them.

    `model` is an estimator or a model file. `target` is by default the column that `train` was given.
    """
    model = load(model) if isinstance(model, str | os.PathLike) else model
    reading, columns = split_options(options | {"target": target})
    with Source(data, reading, Budget()).opened() as source:
        return scored_on(source, model, columns.target)


def diagnose(data: Any, target: Any = None, **options: Any) -> Diagnosis:
    """Prove whether a table's classes can be separated, as `rosenblatt diagnose` does.

    With `model="linear"` it runs the study of learning rates, which takes `rates`, `max_iter` and `tol`.
    """
    reading, columns = split_options(_taken(options, Reading, Columns) | {"target": target})
    return diagnose_on(Source(data, reading, IN_MEMORY), columns, Job(**_taken(options, Job)), **options)


def _taken(options: dict[str, Any], *kinds: Any) -> dict[str, Any]:
    """Those of the options that are fields of these classes, which are taken out."""
    return {field.name: options.pop(field.name) for kind in kinds for field in fields(kind) if field.name in options}
