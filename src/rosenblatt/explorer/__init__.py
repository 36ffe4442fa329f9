"""The explorer: two lessons that Python trains and draws, and a small script that shows them in a page or a cell."""

from typing import TYPE_CHECKING, Any

from rosenblatt.core.extras import require

if TYPE_CHECKING:
    from rosenblatt.explorer.notebook import Explorer


def explore(data: Any = None, target: Any = None, *, lesson: str | None = None) -> "Explorer":
    """Open the explorer in a notebook, to watch a neuron learn one step at a time.

    It needs the `explore` extra. Outside a notebook, run `rosenblatt explore`.

    The cell also keeps recorded runs, with the rows that they draw. A saved notebook with no kernel plays those.

    Parameters
    ----------
    data : data frame, array, (X, y) pair, str or path, optional
        Your own table, or the file that holds it, to be offered before the built-in ones.
    target : str, array or series, optional
        The name of the target's column, or the target's value for each row.
    lesson : {"Classify", "Fit a line"}, optional
        The tab to open on. By default it is the first that suits the table.

    Returns
    -------
    Explorer
        A widget, which a notebook shows inline.

    Examples
    --------
    >>> import rosenblatt as rb
    >>> X, y = rb.datasets.moons()
    >>> rb.explore(X, y)
    <The Rosenblatt explorer>
    """
    require("explore")
    from rosenblatt.explorer.data import own_table
    from rosenblatt.explorer.notebook import Explorer

    return Explorer(None if data is None else own_table(data, target), lesson)
