"""How each term's weights are read as effects. A weight alone may mean nothing: levels only differ from each other."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.core.arrays import Floats
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.terms import Term

_RARE = "(rare)"


class Contrast(NamedTuple):
    """A term's effects, each of which is a fixed sum of the weights of its `features`."""

    term: Term
    features: slice
    values: list[Any]
    """What each effect is of: a level or a word, say. A line's is empty."""
    of: Callable[[Floats], Floats] = np.asarray
    """From the term's weights to its effects, along the last axis."""
    reference: int | None = None
    """The place of the level that the others are compared with."""


def contrasts(encoding: Encoding | None, means: Floats) -> list[Contrast]:
    """One for each term. `means` has each feature's mean in training. An array's columns are lines."""
    if encoding is None:
        lines = [Term(f"x{place}", "line", 1, (f"x{place}",)) for place in range(len(means))]
        return [Contrast(term, slice(place, place + 1), [""]) for place, term in enumerate(lines)]
    found = []
    start = 0
    names = encoding.names()
    for term in encoding.terms:
        features = slice(start, start + term.width)
        start += term.width
        if term.width:
            values = [name.removeprefix(term.columns[0])[1:] for name in names[features]]
            found.append(_contrast(Contrast(term, features, values), means[features]))
    return found


def _contrast(weights: Contrast, means: Floats) -> Contrast:
    """The reading that suits a term's kind, in place of its plain `weights`."""
    if weights.term.kind == "levels":
        # Rounded, so that the first of equally common levels is taken however their shares were summed.
        commonest = int(np.where(np.array(weights.values) == _RARE, -1, means.round(10)).argmax())
        return weights._replace(of=partial(_against, commonest), reference=commonest)
    return weights


def _against(reference: int, weights: Floats) -> Floats:
    return weights - weights[..., [reference]]
