"""A column of categories that the target shows to name people. It is left out, so that no file holds their codes."""

from dataclasses import replace
from typing import Any, NamedTuple

from rosenblatt.core.wording import option, quoted
from rosenblatt.model_selection.checks import main_figure
from rosenblatt.model_selection.leaks.subjects import MANY_SUBJECTS, likeliest_subject
from rosenblatt.model_selection.metrics import Scores
from rosenblatt.model_selection.splits import Request
from rosenblatt.preprocessing.identifiers import names_a_thing
from rosenblatt.workflow.job import Job
from rosenblatt.workflow.prepared import Prepared
from rosenblatt.workflow.run import Run


class Withheld(NamedTuple):
    """The column, how to split the rows now, and the scores in random folds of a model that keeps the column."""

    name: str
    request: Request
    if_kept: Scores | None = None

    def explain(self, run: Run) -> None:
        """Say why the column is gone, and what keeping it would give."""
        doubt = f"Each {quoted(self.name)} has nearly one {'label' if run.model.classifies else 'target'}"
        doubt += ", so it may name people, and was left out."
        if self.if_kept is None or run.held_out is None or run.held_out.random_split:
            run.notes.append(doubt)
            return
        doubt += (
            f" The score is for new ones. With {option('categorical', [self.name])}, for more rows of known ones, "
            f"{main_figure(self.if_kept)}."
        )
        run.held_out = replace(run.held_out, random_split=self.if_kept, doubts=(doubt, *run.held_out.doubts))
        run.doubts.insert(0, doubt)


def withhold_subject(data: Prepared, model: Any, request: Request, job: Job) -> Withheld | None:
    """Leave such a column out of `data`, if it has one. Plain random folds say that the same ones will come again."""
    suspects = _suspects(data)
    if not suspects or job.group is False:
        return None
    checks = data.checks(model, job.positive)
    subject = likeliest_subject(checks.sample, cleared=set(checks.sample.names) - suspects)
    if subject is None or not subject.could_be_learned:
        return None
    if_kept = None
    if request.is_automatic and not request.groups:
        if_kept = None if job.folds == 0 else checks.unchecked(request)
        request = request._replace(groups={subject.name: checks.sample.whole_column(subject.name)})
    data.leave_out(subject.name, model.n_jobs)
    return Withheld(subject.name, request, if_kept)


def _suspects(data: Prepared) -> set[str]:
    """The columns of many categories that neither the user nor their names speak for."""
    if data.encoding is None:
        return set()
    wanted = {*data.choices.categorical, *data.choices.keep}
    many = [
        name for name in data.encoding.categorical if len(data.encoding.by_column[name].vocabulary) >= MANY_SUBJECTS
    ]
    return {name for name in many if name not in wanted and not names_a_thing(name)}
