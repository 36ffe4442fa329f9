"""rosenblatt explore"""

from rosenblatt.cli import console
from rosenblatt.cli.options import NO_COLUMNS, PLAIN_READING, ColumnOptions, ReadingOptions
from rosenblatt.errors import SettingError
from rosenblatt.system.extras import require


def explore(
    *data: str,
    port: int = 0,
    no_browser: bool = False,
    columns: ColumnOptions = NO_COLUMNS,
    reading: ReadingOptions = PLAIN_READING,
) -> None:
    """Watch a neuron learn, in a browser, on the lessons' data or on yours.

    Parameters
    ----------
    data
        Tables, as for train.
    port
        The port on 127.0.0.1. By default, any free one.
    no_browser
        Only print the address.
    """
    require("explore")
    from rosenblatt.explorer.data import read_own_table
    from rosenblatt.explorer.server import serve

    if not 0 <= port < 2**16:
        raise SettingError(f"--port must be from 0 to 65535, not {port}.")
    if columns.target and not data:
        raise SettingError("--target names a column, so give a table too.")
    own, notes = read_own_table(data, columns, reading) if data else (None, [])
    console.tell(*notes)

    def ready(address: str) -> None:
        print(f"The explorer is at {address} (Ctrl-C stops it).", flush=True)

    with console.compiling_announced():
        serve(own, port, ready, browser=not no_browser)
