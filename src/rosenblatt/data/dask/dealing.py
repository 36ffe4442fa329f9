"""Dealing the rows across the parts, so that each part is like the whole table."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate
from pathlib import Path
from typing import Any

import dask
import numpy as np
from dask.delayed import delayed

from rosenblatt.data.dask.cluster import DaskParts, current_client
from rosenblatt.data.moments import ColumnMoments, part_moments
from rosenblatt.data.parts import Part

# A part may differ from the whole by this many standard deviations, beyond what chance explains.
_TOLERATED_GAP = 0.05
_BY_CHANCE = 5
_FEWEST_ROWS = 10_000
_MOST_VALUES = 2**22


def parts_differ(parts: DaskParts) -> bool:
    """Whether some part's share of a class, or its mean of a column, is unlike the whole table's."""
    used = np.flatnonzero(parts.class_totals.any(axis=1))
    if len(used) < 2:
        return False
    each = parts.map(part_moments)
    with np.errstate(invalid="ignore", over="ignore"):
        whole = reduce(ColumnMoments.merge, each)
    shares = parts.class_totals.sum(axis=0) / parts.class_totals.sum()
    mean = np.append(shares, whole.mean)
    deviation = np.sqrt(np.append(shares * (1 - shares), whole.variance))
    common = np.append(shares > 0, (whole.filled > 0.05) & (whole.variance > 1e-24 * whole.mean**2))
    for place in used:
        totals = parts.class_totals[place]
        moments = each[place]
        gap = np.abs(np.append(totals / totals.sum(), moments.mean) - mean)
        if moments.n_rows and (gap > deviation * (_TOLERATED_GAP + _BY_CHANCE / np.sqrt(moments.n_rows)))[common].any():
            return True
    return False


def hand_count(parts: DaskParts) -> int:
    """As many as there are parts, unless those are so short that each would learn too little in an epoch."""
    n_rows, width = parts.shape
    wanted = n_rows // _FEWEST_ROWS if parts.sparse else max(n_rows // _FEWEST_ROWS, n_rows * width // _MOST_VALUES)
    return len(parts.parts) if 2 * wanted >= len(parts.parts) else max(min(2, len(parts.parts)), wanted)


@contextmanager
def dealt(parts: DaskParts) -> Iterator[DaskParts]:
    """New parts, each with an even share of every old one. Both ways give the same rows in the same order."""
    deals = [(number, hand_count(parts)) for number in range(len(parts.parts))]
    if current_client():
        yield replace(parts, parts=_shuffled_on_cluster(parts, deals), lengths=()).held(always=True)
        return
    # Without a cluster, Dask's shuffle holds up to 1 GB in memory, and would run again for every epoch.
    with tempfile.TemporaryDirectory(prefix="rosenblatt-") as folder:
        paths = [Path(folder, str(number)) for number in range(len(parts.parts))]
        starts = parts.each([partial(_write_hands, *place) for place in zip(paths, deals, strict=True)])
        by_hand = zip(*starts, strict=True)
        yield replace(parts, parts=[delayed(partial(_read_hand, paths, offsets))() for offsets in by_hand], lengths=())


def _hands(deal: tuple[int, int], part: Part) -> Iterator[bytes]:
    """The part's rows for each hand. Part n starts at hand n, so that no hand is left empty."""
    number, count = deal
    order = np.random.default_rng(number).permutation(len(part.y))
    for hand in range(count):
        some = np.sort(order[(hand - number) % count :: count])
        yield pickle.dumps(part.taken(some), 5)


def _write_hands(path: Path, deal: tuple[int, int], part: Part) -> list[int]:
    """Where each hand's rows start in the file."""
    with path.open("wb") as file:
        return list(accumulate(map(file.write, _hands(deal, part)), initial=0))[:-1]


def _read_hand(paths: list[Path], places: Iterable[int]) -> Part:
    cards = []
    for path, place in zip(paths, places, strict=True):
        with path.open("rb") as file:
            file.seek(place)
            cards.append(pickle.load(file))
    return Part.joined(cards)


def _shuffled_on_cluster(parts: DaskParts, deals: list[tuple[int, int]]) -> list[Any]:
    """Each part becomes a frame with a row for each hand, and Dask's shuffle brings a hand's rows together."""
    import dask.dataframe as dd

    frames = [delayed(partial(_hands_frame, deal))(part) for deal, part in zip(deals, parts.parts, strict=True)]
    with dask.config.set({"dataframe.convert-string": False}):
        table = dd.from_delayed(frames, {"hand": int, "part": int, "cards": object}, verify_meta=False)
        hands = table.set_index("hand", divisions=list(range(hand_count(parts) + 1))).to_delayed()
    return [delayed(_join_frame)(hand) for hand in hands]


def _hands_frame(deal: tuple[int, int], part: Part) -> Any:
    import pandas as pd

    return pd.DataFrame({"hand": range(deal[1]), "part": deal[0], "cards": list(_hands(deal, part))})


def _join_frame(frame: Any) -> Part:
    return Part.joined(map(pickle.loads, frame.sort_values("part")["cards"]))
