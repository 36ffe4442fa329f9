"""The explorer: two lessons that Python trains and draws, and a small script that shows them in a page or a cell."""

from typing import Any

from rosenblatt.core.extras import require


def explore(data: Any = None, target: Any = None) -> Any:
    """The explorer, which a notebook shows inline.

    `data` is a frame or a file, with `target` naming its column, or rows with `target` giving their values.
    """
    require("explore")
    from rosenblatt.explorer.data import own_table
    from rosenblatt.explorer.notebook import Explorer

    return Explorer(None if data is None else own_table(data, target))
