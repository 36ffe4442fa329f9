"""From a table that has been read to a fitted model and its scores."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import labels_spelt, option
from rosenblatt.data.labels import label_named
from rosenblatt.io.labels import check_weight_count
from rosenblatt.io.table import Table
from rosenblatt.model_selection.in_memory import fit_by_groups, groups_of
from rosenblatt.model_selection.positive import named_place
from rosenblatt.model_selection.splits import Request
from rosenblatt.model_selection.threshold import check_threshold
from rosenblatt.preprocessing import Choices
from rosenblatt.workflow.folds import score_held_out
from rosenblatt.workflow.job import Job
from rosenblatt.workflow.prepared import Prepared
from rosenblatt.workflow.run import Run
from rosenblatt.workflow.subjects import withhold_subject

_MOST_GROUPED_ROWS = 2_000_000
"""Out of core, the groups of up to so many rows are brought into memory for the intervals."""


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
    _settle_classes(model, data, job.positive)
    withheld = withhold_subject(data, model, request, job)
    if withheld:
        request = withheld.request
    group_names, groups = _groups(table, request)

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
    if withheld:
        withheld.explain(run)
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


def _settle_classes(model: Any, data: Prepared, positive: Any) -> None:
    """Check what the settings say of the classes before the work of training, and give class weights their labels."""
    classes = data.table.classes
    if positive is not None and (classes or not model.classifies):
        named_place(classes, positive)
    if classes:
        check_weight_count(data.features.shape[1], len(classes))
        check_threshold(model, len(classes))
        model.class_weight = _by_label(model.class_weight, classes)


def _groups(table: Table, request: Request) -> tuple[list[str], Array | None]:
    """The columns that group the rows, and each row's group if those fit in memory."""
    if table.in_memory or not request.groups:
        return groups_of(request, table.n_rows)
    name = next(iter(request.groups))  # Linking several identifiers would need all the rows at once.
    return [name], request.groups[name] if table.n_rows <= _MOST_GROUPED_ROWS else None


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
