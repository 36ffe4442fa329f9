"""Which effects to show where there is no room for all: those that move the rows' scores most."""

from collections.abc import Sequence

import numpy as np

from rosenblatt.inspection.term_effects import TermEffects


def strongest_effects(terms: Sequence[TermEffects], count: int) -> list[tuple[TermEffects, int]]:
    """At most `count` effects as a term and a place in it, in the terms' order. A level comes with its reference."""
    if not terms:
        return []
    sizes = np.concatenate([_sizes(term) for term in terms])
    owners = np.repeat(np.arange(len(terms)), [len(term.values) for term in terms])
    starts = np.searchsorted(owners, np.arange(len(terms)))
    chosen: set[tuple[int, int]] = set()
    for place in np.argsort(-sizes, kind="stable")[:count].tolist():
        owner = int(owners[place])
        reference = terms[owner].reference
        wanted = {(owner, place - int(starts[owner]))}
        if reference is not None:
            wanted.add((owner, reference))
        if len(chosen | wanted) <= count:
            chosen |= wanted
    return [(terms[owner], place) for owner, place in sorted(chosen)]


def _sizes(term: TermEffects) -> np.ndarray:
    return np.asarray(np.abs(term.effect).max(axis=0) * np.nan_to_num(term.deviations, nan=1))


def panels_of(terms: Sequence[TermEffects]) -> list[list[TermEffects]]:
    """The terms as pictures: all that have no knots together, then each curve and pair, from the strongest down."""
    plain = [term for term in terms if not term.knots]
    shaped = sorted((term for term in terms if term.knots), key=lambda term: -term.mean_size)
    panels = [[term] for term in shaped]
    return [plain, *panels] if plain else panels
