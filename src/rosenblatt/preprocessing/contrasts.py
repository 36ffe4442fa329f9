"""How each term's weights are read as effects. A weight alone may mean nothing: levels only differ from each other."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats, Integers
from rosenblatt.preprocessing.dates import CYCLES, Cycle
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.terms import Term, TermKind

_RARE = "(rare)"


class Contrast(NamedTuple):
    """A column's effects of one kind, each of which is a fixed sum of the weights of some `features`."""

    column: str
    kind: TermKind
    features: Integers
    values: list[str]
    """What each effect is of: a level or a word, say. A line's is empty."""
    labels: list[str]
    """A name for each that needs no other beside it, such as `site=north`."""
    of: Callable[[Floats], Floats] = np.asarray
    """From those features' weights to the effects, along the last axis."""
    reference: int | None = None
    """The place of the level that the others are compared with."""


def contrasts(encoding: Encoding | None, means: Floats) -> list[Contrast]:
    """Those of all the terms. `means` has each feature's mean in training. An array's columns are lines."""
    if encoding is None:
        return [Contrast(f"x{place}", "line", np.array([place]), [""], [f"x{place}"]) for place in range(len(means))]
    names = encoding.names()
    ends = np.cumsum([term.width for term in encoding.terms])
    found = []
    for term, end in zip(encoding.terms, ends, strict=True):
        is_learned = term.kind != "offset"
        if term.width and (is_learned or len(ends) == 1):  # A table of effects is never empty.
            found.append(_contrast(term, np.arange(end - term.width, end), names[end - term.width : end], means))
    return _with_waves_in_steps(found)


def _contrast(term: Term, features: Integers, labels: list[str], means: Floats) -> Contrast:
    column = term.columns[0]
    values = [re.sub("^[=: ]", "", label.removeprefix(column)) for label in labels]
    weights = Contrast(column, term.kind, features, values, labels)
    if term.kind == "trend":
        return weights._replace(values=["per year"], labels=[f"{column}:per year"])
    if term.kind != "levels":
        return weights
    # Rounded, so that the first of equally common levels is taken however their shares were summed.
    commonest = int(np.where(np.array(values) == _RARE, -1, means[features].round(10)).argmax())
    return weights._replace(of=partial(_against, commonest), reference=commonest)


def _against(reference: int, weights: Floats) -> Floats:
    return weights - weights[..., [reference]]


def _with_waves_in_steps(found: list[Contrast]) -> list[Contrast]:
    """A season's wave is read at each month, weekday or hour, together with that step's own indicator if it has one."""
    read = list(found)
    for place, wave in reversed(list(enumerate(found))):
        if wave.kind != "season":
            continue
        cycle = next(cycle for name, cycle in CYCLES.items() if wave.values[0] == f"sin({name})")
        values = [f"{cycle.step}={step}" for step in cycle.step_names]
        labels = [f"{wave.column}:{value}" for value in values]
        sums = _wave_by_step(cycle)
        features = wave.features
        reference = 0
        for steps in [each for each in read if each.labels == labels]:
            read = [each for each in read if each is not steps]  # They follow the wave, so its place stays.
            sums = np.hstack([sums, np.eye(len(values))])
            features = np.append(features, steps.features)
            reference = steps.reference or 0
        of = partial(_summed, sums - sums[reference])
        read[place] = Contrast(wave.column, "season", features, values, labels, of, reference)
    return read


def _wave_by_step(cycle: Cycle) -> Floats:
    """The mean sine and cosine over each step's days, or at each hour."""
    days = np.arange(24) / 24 if cycle.days == 1 else np.arange(int(cycle.days), dtype=float)
    angles = 2 * np.pi * days / cycle.days
    is_in_step = cycle.step_of(days) == np.arange(len(cycle.step_names))[:, np.newaxis]
    return np.asarray(is_in_step @ np.column_stack([np.sin(angles), np.cos(angles)]) / is_in_step.sum(axis=1)[:, None])


def _summed(sums: Floats, weights: Floats) -> Floats:
    return weights @ sums.T
