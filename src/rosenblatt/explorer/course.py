"""What the classifying tab shows of a set of points: the run, frame by frame, and the verdict."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.arrays import Array, Floats, Integers
from rosenblatt.diagnostics.joint import each_against_the_rest, joint_separability
from rosenblatt.diagnostics.separability import separability
from rosenblatt.explorer.widgets import complaints
from rosenblatt.kernels.rows import as_rows
from rosenblatt.models.perceptron import PerceptronModel
from rosenblatt.plot.inputs import Rule, rule_at, rule_of
from rosenblatt.textbook import trace
from rosenblatt.wording import counted, listed

MOST_STEPPED_ROWS, _MOST_STEPPED_VISITS = 600, 6000


class Frame(NamedTuple):
    """The weights at one moment, and the row that has just moved them."""

    rule: Rule
    caption: str
    row: int | None = None


class Course(NamedTuple):
    frames: list[Frame]
    kept: Rule
    summary: str
    converged: bool


def course_of(points: Floats, codes: Array, *, by_update: bool, **settings: Any) -> Course:
    """The textbook rule on some points with at least two classes."""
    with complaints():
        model = PerceptronModel.textbook(**settings).fit(points, codes)
    history, kept = model.history_, rule_of(model)
    frames = [Frame(Rule(0 * kept.weights, 0 * kept.biases, kept.tie), "The start: all weights are zero.")]
    if by_update:
        epochs = min(model.max_iter, max(1, _MOST_STEPPED_VISITS // len(codes)))
        visits = trace(points, codes, model.learning_rate, epochs, model.tie)
        for visit in visits[visits["mistake"]].itertuples():
            rule = Rule(np.array([[visit.w0_after, visit.w1_after]]), np.array([visit.bias_after]), kept.tie)
            caption = (
                f"Update {len(frames):,}, in epoch {visit.epoch}: row {visit.row} scored {visit.score:.4g}, so the "
                f"output was {visit.output} and the target {visit.target}. Now {_equation(rule)}."
            )
            frames.append(Frame(rule, caption, visit.row))
        if epochs < model.n_iter_:
            frames[-1] = frames[-1]._replace(caption=f"{frames[-1].caption} Single updates end with this epoch.")
    else:
        for entry, mistakes in enumerate(np.asarray(history.mistakes)):
            rule = rule_at(history, entry, kept.tie)
            now = f" Now {_equation(rule)}." * (len(rule.weights) == 1)
            frames.append(
                Frame(rule, f"Epoch {entry + 1:,} of {len(history):,} made {counted(mistakes, 'mistake')}.{now}")
            )
    converged, right = model.stop_reason_ == "converged", np.count_nonzero(model.predict(points) == codes)
    stop = f"{'Converged' if converged else 'Not converged'} after {counted(model.n_iter_, 'epoch')}."
    summary = f"{stop} The weights kept get {right:,} of {len(codes):,} points right."
    return Course(frames, kept, summary, converged)


def verdict_on(points: Floats, codes: Array) -> tuple[str, bool | None, Integers]:
    """The verdict in words, whether the points are separable, and the rows that prove it if not."""
    count, bound = int(codes.max()) + 1, ""
    if count == 2:
        result = separability(points, codes)
        separable, witness = result.separable, result.witness
        if separable:
            bound = (
                f" The widest margin is {result.margin:.3g}, so it makes at most {result.mistake_bound:,.0f} mistakes."
            )
    else:
        rows = as_rows(points)
        separable, witness = joint_separability(rows, codes, each_against_the_rest(rows, codes, count), lambda: False)
    if witness is not None:
        return (
            f"Not separable: no boundary gets the ringed rows right ({listed(witness)}), so more epochs cannot help.",
            False,
            witness,
        )
    text = f"Separable, so the rule must converge.{bound}" if separable else "Too close to call."
    return text, separable, np.empty(0, np.int64)


def _equation(rule: Rule) -> str:
    return f"w = ({rule.weights[0, 0]:.4g}, {rule.weights[0, 1]:.4g}), b = {rule.biases[0]:.4g}"
