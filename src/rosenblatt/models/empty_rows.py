"""The start of a `learn_one` stream, before any row has shown a column."""

from collections import Counter
from typing import Any, NamedTuple

from rosenblatt.core.errors import DataError
from rosenblatt.data.checks import row_weights


class EmptyRows(NamedTuple):
    """The rows with no value that have come so far, and the classes that came with them."""

    classes: Any
    labels: tuple[Any, ...] = ()
    weights: tuple[float, ...] = ()

    def with_row(self, label: Any, weight: float, classes: Any) -> "EmptyRows":
        """These rows and one more, which is checked now, so that it cannot spoil a later call."""
        if label not in list(classes):
            raise DataError(f"The label {label!r} is not one of the classes.")
        row_weights([weight], 1)
        return EmptyRows(classes, (*self.labels, label), (*self.weights, weight))

    def commonest(self) -> Any:
        """The best guess while nothing else is known."""
        return Counter(self.labels).most_common(1)[0][0]


def first_classes(label: Any, classes: Any) -> Any:
    """The classes that were named, or else those that a first label of 0, 1, False or True implies."""
    if classes is not None:
        return classes
    if label not in (0, 1):
        raise DataError("The classes are not known yet. Name them once: learn_one(x, y, classes=[...]).")
    return [type(label)(0), type(label)(1)]
