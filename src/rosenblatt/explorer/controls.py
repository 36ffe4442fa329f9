"""The settings that a student can change. Python alone holds their values, so a control never belies its run."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from rosenblatt.explorer.markup import number, short


@dataclass
class Dial:
    """A number to type, or to slide through round values. It is whole if `value` is an int."""

    label: str
    low: float
    high: float
    value: float
    log: bool = True
    note: str = ""
    refusal: str = ""
    """Why the last number typed was not used."""
    kind: ClassVar = "dial"

    @cached_property
    def stops(self) -> list[float]:
        """The round values that the slider stops at. Each goes through text, so that it has no rounding error."""
        if self.log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            values = [float(f"{mantissa}e{power}") for power in powers for mantissa in (1, 1.5, 2, 3, 5, 7)]
        else:
            values = [float(f"{value:.12g}") for value in np.arange(-1, 101) * self.high / 100]
            values += [-value for value in values if value]
        in_range = [value for value in (self.low, *values, self.high) if self.low <= value <= self.high]
        number_type = type(self.value)
        return sorted({number_type(value) for value in in_range})

    @property
    def place(self) -> int:
        """The stop that is nearest to the value."""
        return int(np.abs(np.subtract(self.stops, self.value)).argmin())

    @property
    def text(self) -> str:
        return f"{self.value:.15g}"

    @property
    def setting(self) -> str:
        """What `set` takes to give the present value. Every control has one."""
        return repr(self.value)

    def set(self, text: str) -> None:
        whole = isinstance(self.value, int)
        try:
            # A comma may group the digits of a count. In a fraction it could mean two things, so it is refused.
            value = float(text.replace(",", "") if whole and text[-4:-3] == "," else text)
        except ValueError:
            value = math.nan
        if not self.low <= value <= self.high or (whole and value % 1):
            kind = "whole number" if whole else "number"
            self.refusal = (
                f"“{short(text, 20)}” was not used: {self.label} takes a {kind} "
                f"from {number(self.low, 6)} to {number(self.high, 6)}."
            )
        else:
            self.value = int(value) if whole else value

    def slide(self, place: str) -> None:
        self.value = self.stops[min(int(place), len(self.stops) - 1)]

    def nudge(self, direction: int) -> None:
        """Go to the next stop up (1) or down (-1)."""
        if direction > 0:
            self.value = min((stop for stop in self.stops if stop > self.value), default=self.value)
        else:
            self.value = max((stop for stop in self.stops if stop < self.value), default=self.value)


@dataclass
class Dropdown:
    """One of some options, by its place among them."""

    label: str
    options: list[str]
    place: int = 0
    kind: Literal["list", "buttons"] = "list"
    note: str = ""

    @property
    def value(self) -> str:
        return self.options[self.place]

    @property
    def setting(self) -> str:
        return str(self.place)

    def set(self, place: str) -> None:
        self.place = min(int(place), len(self.options) - 1)


@dataclass
class Switch:
    """A setting that is on or off."""

    label: str
    value: bool = False
    kind: ClassVar = "switch"

    @property
    def setting(self) -> bool:
        return self.value

    def set(self, value: bool) -> None:
        self.value = value


Control = Dial | Dropdown | Switch
