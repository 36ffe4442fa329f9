"""The one style of every picture. It is plain data, so that the explorer shares it without Matplotlib.

The first six colours are Okabe and Ito's, which stay apart under the common kinds of colour blindness. Each class
also has its own marker, so no picture leans on colour alone.
"""

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
VERMILLION = "#D55E00"
YELLOW = "#DDC91E"
INDIGO = "#332288"
OLIVE = "#8A8A22"
WINE = "#882255"
CHARCOAL = "#3D3D3D"
MINT = "#6FD0B6"

INK = "#1B1F24"
"""The model: boundaries, and text."""
MUTED = "#6A737D"
"""What the model is compared with, such as least squares or a threshold."""
GRID = "#E6E8EB"
ALERT = VERMILLION
"""Whatever went wrong: a diverged run, say."""

CLASS_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILLION, INDIGO, OLIVE, WINE, CHARCOAL, MINT, YELLOW)
CLASS_MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*", "<", ">", "p")
"""Matplotlib's codes. Eleven markers against twelve colours give 132 different pairs."""

FIGURE_SIZE = (6.4, 4.4)


def class_colour(index: int) -> str:
    """The colour of the class at this place in sorted order."""
    return CLASS_COLOURS[index % len(CLASS_COLOURS)]


def class_marker(index: int) -> str:
    """The marker of the class at this place in sorted order."""
    return CLASS_MARKERS[index % len(CLASS_MARKERS)]


def epoch_colour(fraction: float) -> str:
    """A grey that darkens from the first epoch (0) to the last (1).

    >>> epoch_colour(1) == INK
    True
    """
    first = bytes.fromhex("B9C0C8")
    last = bytes.fromhex(INK[1:])
    return "#" + bytes(round(a + (b - a) * fraction) for a, b in zip(first, last, strict=True)).hex().upper()


def plain(text: object) -> str:
    r"""Users' text as Matplotlib must get it: a pair of dollar signs would start a formula.

    >>> print(plain("cost in $"))
    cost in \$
    """
    return str(text).replace("$", r"\$")
