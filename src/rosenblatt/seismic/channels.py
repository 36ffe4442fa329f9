"""What a channel's name says. Names are often not complete SEED codes."""

import re
from collections.abc import Collection

# SEED's codes for instruments that do not measure ground motion, such as barometers and thermometers. Of those,
# only tilt, the magnetic and electric fields and a mass's position have compass directions. So SBZ is not SEED's
# creep meter but an older name for a broadband vertical.
_OTHER_INSTRUMENT = re.compile(r".[AFMQ].|.[BCDEIKORTUVW][^ZNE]")
# Some networks spell the direction out, or number the sensor after it, as in UD2 and Z1.
_SPELLED_OUT = re.compile(r"(U-?D|N-?S|E-?W|UP|VERTICAL|NORTH|EAST|[ZNE])(\d?)")
_HORIZONTAL = {"N", "E", "NS", "EW", "NORTH", "EAST", "1", "2", "R", "T", "X", "Y"}


def parts_of(channel: str) -> tuple[str, str]:
    """The name of the sensor, and that of the direction.

    >>> parts_of("ehz"), parts_of("UD2"), parts_of("U")
    (('EH', 'Z'), ('2', 'UD'), ('', 'U'))
    """
    name = channel.strip().upper()
    if spelled := _SPELLED_OUT.fullmatch(name):
        return spelled[2], spelled[1].replace("-", "")
    return name[:-1], name[-1:]


def is_ground_motion(channel: str) -> bool:
    name = channel.strip().upper()
    return bool(_SPELLED_OUT.fullmatch(name)) or not _OTHER_INSTRUMENT.fullmatch(name)


def all_horizontal(channels: Collection[str]) -> bool:
    """Whether they are named as a sensor's horizontals are. A channel 3 may point any way.

    >>> all_horizontal(["HH1", "HH2"]), all_horizontal(["HH1", "HH3"])
    (True, False)
    """
    return len(channels) <= 2 and all(parts_of(channel)[1] in _HORIZONTAL for channel in channels)


def vertical_among(channels: Collection[str]) -> str | None:
    """The vertical one of a sensor's channels, if the names tell.

    >>> vertical_among(["E", "N", "U"]), vertical_among(["HHU", "HHV", "HHW"])
    ('U', None)
    """
    directions = {parts_of(channel)[1]: channel for channel in sorted(channels)}
    # U, V and W together are three axes that all slant.
    letters = () if "W" in directions else ("U", "V")
    return next((directions[name] for name in ("Z", "UD", "UP", "VERTICAL", *letters) if name in directions), None)
