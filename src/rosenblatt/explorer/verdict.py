"""What the classifying tab says of a run, and of its points."""

from collections.abc import Callable, Sequence

import numpy as np

from rosenblatt.core.wording import counted, listed
from rosenblatt.diagnostics.boundary import Separability
from rosenblatt.explorer.lesson import Finding
from rosenblatt.explorer.markup import number
from rosenblatt.explorer.playback import Playback

_LARGE_GAIN = 0.1  # The share of the points that standardising must put right for scale to be blamed.


def on_the_run(playback: Playback) -> Finding:
    """Whether the run converged, and how many points it gets right."""
    model = playback.model
    count = len(playback.y)
    kept = {"last": "The last weights get", "vote": "The vote gets"}.get(model.keep, f"The {model.keep} weights get")
    score = f"{kept} {playback.right:,} of {count:,} points right."
    if playback.clean_epoch is None:
        last = f"The last epoch made {counted(playback.mistakes[-1], 'mistake')}."
        detail = f"{score} Try a shuffle: rows are sorted by class." if misled_by_order(playback) else f"{last} {score}"
        return Finding(f"Not converged after {counted(len(playback.mistakes), 'epoch')}.", detail)
    if len(playback.mistakes) > playback.clean_epoch:
        score += " Later epochs changed only what is kept."
    headline = f"Solved at epoch {playback.clean_epoch:,}, which made no mistakes."
    return Finding(headline, score, "good" if playback.right == count else "neutral")


def misled_by_order(playback: Playback) -> bool:
    """In long runs of one class the rule errs only where a run starts, and ends up naming the class that came last."""
    if playback.clean_epoch is not None:
        return False
    in_runs = np.count_nonzero(np.diff(playback.y)) < 2 * len(playback.model.classes_)
    return bool(in_runs and not playback.model.shuffle and len(playback.y) - playback.right > 2 * playback.mistakes[-1])


def on_the_points(proof: Separability, playback: Playback, ringed: Sequence[str]) -> Finding:
    """Whether more epochs could help. `proof` is the separability of the run's rows, and `ringed` names its witness."""
    if proof.separable is None:
        return Finding("Too close to call.", proof.reason)
    if not playback.model.is_linear:
        means = "association units" if playback.model.units_ is not None else "kernel"
        if proof.separable:
            return Finding("A line would do.", f"These points are separable without the {means}.")
        return Finding("No line parts these points.", f"With the {means}, the same rule learns a boundary that bends.")
    if proof.witness is not None:
        rows = f"No straight boundary gets the ringed rows right ({listed(ringed, 6)})"
        return Finding("Not separable.", f"{rows}, so more epochs cannot help.", "bad")
    detail = (
        "The rule must converge in the end." if playback.clean_epoch else "Given more epochs, the rule will converge."
    )
    if proof.margin is not None and proof.mistake_bound is not None:  # Only two classes have them.
        bound = number(proof.mistake_bound, 6)
        detail += f" The widest margin is {number(proof.margin)}, so it makes at most {bound} mistakes."
    return Finding("Separable.", detail, "good")


def on_the_scale(playback: Playback, column: str, standardised: Callable[[], Playback]) -> list[Finding]:
    """Scale is blamed only for a large gain from standardising, which also at least halves the wrong answers."""
    count = len(playback.y)
    wrong = count - playback.right
    large_gain = max(_LARGE_GAIN * count, wrong / 2)
    if wrong < large_gain:
        return []
    right = standardised().right
    if right - playback.right < large_gain:
        return []
    detail = (
        f"“{column}” is out of proportion with the other inputs, so one rate cannot suit them all. "
        f"Standardised, the same rule gets {right:,} of {count:,} right."
    )
    return [Finding("Scale is the trouble.", detail, "bad")]
