"""From counts of odd cells in new rows, the sentences on columns that are clearly unlike training's."""

from collections import Counter
from typing import Literal, NamedTuple

from rosenblatt.core.wording import listed, quoted

Oddity = Literal["far", "tiny", "respelt", "new", "new_among_rare"]


class _Rule(NamedTuple):
    """A column is named if over this `share` of its cells are odd, and at least the `fewest`."""

    share: float
    fewest: int
    words: str


_RULES: dict[Oddity, _Rule] = {
    "far": _Rule(0.1, 1, "the numbers lie far outside the training range. Is the unit another?"),
    "tiny": _Rule(0.5, 5, "the numbers are far smaller than in training. Is the unit another?"),
    "respelt": _Rule(0.1, 1, "the values differ from training's in capitals or spaces, and so count as new ones."),
    "new": _Rule(0.5, 20, "most values were not seen in training."),
    "new_among_rare": _Rule(0.98, 100, "nearly all values were rare or absent in training."),
}


class Oddities(NamedTuple):
    """How many of a sample's cells are odd, for each column and way of being so."""

    n_rows: int
    counts: Counter[tuple[str, Oddity]]

    @classmethod
    def none(cls) -> "Oddities":
        return cls(0, Counter())

    def merge(self, other: "Oddities") -> "Oddities":
        return Oddities(self.n_rows + other.n_rows, self.counts + other.counts)

    def sentences(self) -> list[str]:
        """One for each way in which some columns are unlike training's. A few odd cells are ordinary."""
        sentences = []
        for oddity, rule in _RULES.items():
            columns = [
                quoted(column)
                for (column, found), count in self.counts.items()
                if found == oddity and count >= rule.fewest and count > rule.share * self.n_rows
            ]
            if columns:
                sentences.append(f"These rows are unlike training's in {listed(columns)}: {rule.words}")
        return sentences
