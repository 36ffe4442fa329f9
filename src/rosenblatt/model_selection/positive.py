"""The positive class: the one of two that the measures, the pictures and a threshold are about."""

from typing import Any

from rosenblatt.core.arrays import Array
from rosenblatt.core.errors import SettingError
from rosenblatt.core.wording import option
from rosenblatt.data.labels import label_named


def positive_place(classes: Array, counts: Any, positive: Any = None) -> int:
    """The place of the class that is named, or else of the rarer.

    Of two numbers, the later marks the event by custom. It gives way only if it has over twice as many rows.

    >>> import numpy as np
    >>> positive_place(np.array(["fraud", "ok"]), [45, 55]), positive_place(np.array([0, 1]), [45, 55])
    (0, 1)
    """
    if positive is not None:
        return named_place(classes.tolist(), positive)
    allowance = 2 if classes.dtype.kind in "biuf" else 1
    return int(counts[1] <= allowance * counts[0])


def named_place(classes: list[Any] | None, positive: Any) -> int:
    """The place of the class that the user named. Raises unless it is one of just two."""
    if classes is None:
        raise SettingError(f"{option('positive')} names one of two classes, but the target is a quantity.")
    if len(classes) != 2:
        raise SettingError(f"{option('positive')} names one of two classes, but there are {len(classes):,}.")
    return classes.index(label_named(positive, classes, "positive"))
