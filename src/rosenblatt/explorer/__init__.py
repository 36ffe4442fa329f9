"""The explorer: one Panel layout for the notebook and the browser. All training is the library's."""

from typing import Any

from rosenblatt.system.extras import require


def explore(data: Any = None, target: Any = None) -> Any:
    """The explorer, which a notebook shows inline.

    `data` is a frame or a file, with `target` naming its column, or rows with `target` giving their values.
    """
    require("explore")
    import panel as pn

    from rosenblatt.explorer.data import own_table
    from rosenblatt.explorer.layout import layout

    own = None if data is None else own_table(data, target)
    pn.extension(inline=True)
    return layout(own)
