"""The few operations in which an encoder describes its features, so that an export can compute them in its language.

An export translates these, and never looks at an encoder.
"""

import msgspec


class IsEmpty(msgspec.Struct, frozen=True):
    """One feature: 1 where a column of numbers is empty or holds one of the `markers`, such as -999, and else 0."""

    column: str
    markers: tuple[float, ...] = ()


class IsMarker(msgspec.Struct, frozen=True):
    """One feature: 1 where a column of numbers holds the `marker`, and else 0."""

    column: str
    marker: float


class IsExtreme(msgspec.Struct, frozen=True):
    """One feature: 1 where the column of `empty` has a number that is below `least` or above `greatest`, and else 0."""

    empty: IsEmpty
    least: float
    greatest: float


class Filled(msgspec.Struct, frozen=True):
    """One feature: the number in the column of `empty`, or `fill` where there is none."""

    empty: IsEmpty
    fill: float


class Held(msgspec.Struct, frozen=True):
    """One feature: the `number`. Where `extreme` is 1, it is the nearer of `low` and `high` instead."""

    number: Filled
    extreme: IsExtreme
    low: float
    high: float


class Estimated(msgspec.Struct, frozen=True):
    """One feature: the `number`. Where `empty` is 1, it is `intercept` plus the `slopes` times the `sources`."""

    number: Filled | Held
    empty: IsEmpty
    intercept: float
    sources: tuple[Filled | Held, ...]
    slopes: tuple[float, ...]


class Logarithm(msgspec.Struct, frozen=True):
    """One feature: the logarithm of a column that is never empty or negative, and `of_zero` where it is 0."""

    column: str
    of_zero: float


class OneHot(msgspec.Struct, frozen=True):
    """`width` features, of which the one at `places[text]` is 1. Any other text has the place `default`.

    Where that place is `width`, all the features are 0.
    """

    column: str
    places: dict[str, int]
    default: int
    width: int


class Ramps(msgspec.Struct, frozen=True):
    """A feature for each stretch between two `knots`: 0 below it, 1 above it, and a straight line along it."""

    number: Filled | Held | Estimated
    knots: tuple[float, ...]


class Products(msgspec.Struct, frozen=True):
    """Each feature of `first` times each of `second`. Those with the first feature of `first` come first."""

    first: Filled | Ramps | OneHot
    second: Filled | Ramps | OneHot


Primitive = IsEmpty | Logarithm | IsMarker | IsExtreme | Filled | Held | Estimated | OneHot | Ramps | Products
