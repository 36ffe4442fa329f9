"""What the classifying tab says of a run, and of its points."""

from collections.abc import Callable

import numpy as np

from rosenblatt.core.wording import counted, listed
from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.explorer.course import Course
from rosenblatt.explorer.lesson import Finding
from rosenblatt.explorer.markup import number


def on_the_run(course: Course) -> Finding:
    """Whether the run converged, and how many points it gets right."""
    model = course.model
    count = len(course.y)
    kept = {"last": "The last weights get", "vote": "The vote gets"}.get(model.keep, f"The {model.keep} weights get")
    score = f"{kept} {course.right:,} of {count:,} points right."
    if course.clean_epoch is None:
        last = f"The last epoch made {counted(course.mistakes[-1], 'mistake')}."
        detail = f"{score} Try a shuffle: rows are sorted by class." if _misled_by_order(course) else f"{last} {score}"
        return Finding(f"Not converged after {counted(len(course.mistakes), 'epoch')}.", detail)
    if len(course.mistakes) > course.clean_epoch:
        score += " Later epochs changed only what is kept."
    headline = f"Solved at epoch {course.clean_epoch:,}, which made no mistakes."
    return Finding(headline, score, "good" if course.right == count else "neutral")


def _misled_by_order(course: Course) -> bool:
    """In long runs of one class the rule errs only where a run starts, and ends up naming the class that came last."""
    in_runs = np.count_nonzero(np.diff(course.y)) < 2 * len(course.model.classes_)
    return bool(in_runs and not course.model.shuffle and len(course.y) - course.right > 2 * course.mistakes[-1])


def on_the_points(proof: Separability, course: Course) -> Finding:
    """Whether more epochs could help. `proof` is the separability of the rows that the run was given."""
    if proof.separable is None:
        return Finding("Too close to call.", proof.reason)
    if not course.model.is_linear:
        means = "association units" if course.model.units_ is not None else "kernel"
        if proof.separable:
            return Finding("A line would do.", f"These points are separable without the {means}.")
        return Finding("No line parts these points.", f"With the {means}, the same rule learns a boundary that bends.")
    if proof.witness is not None:
        rows = f"No straight boundary gets the ringed rows right ({listed(proof.witness, 6)})"
        return Finding("Not separable.", f"{rows}, so more epochs cannot help.", "bad")
    detail = (
        "The rule must converge in the end." if course.clean_epoch else "Given more epochs, the rule will converge."
    )
    if proof.margin is not None and proof.mistake_bound is not None:  # Only two classes have them.
        bound = number(proof.mistake_bound, 6)
        detail += f" The widest margin is {number(proof.margin)}, so it makes at most {bound} mistakes."
    return Finding("Separable.", detail, "good")


def on_the_scale(course: Course, column: str, standardised: Callable[[], Course]) -> Finding | None:
    """Scale is blamed only if the same rule does better on standardised columns."""
    if course.clean_epoch and course.right == len(course.y):
        return None
    other = standardised()
    if other.right <= course.right and not other.clean_epoch:
        return None
    return Finding(
        "Scale is the trouble.",
        f"“{column}” is out of proportion with the other inputs, so one rate cannot suit them all. "
        f"Standardised, the same rule gets {other.right:,} of {len(other.y):,} right.",
        "bad",
    )
