"""The command line. A command's file holds its options, and imports the library only once it runs."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from rosenblatt import __version__
from rosenblatt.cli import console, demo, diagnose, explore, export, predict, seismic, train
from rosenblatt.cli.console import tell
from rosenblatt.cli.settings import as_flag
from rosenblatt.errors import RosenblattError, SettingError
from rosenblatt.wording import options_spelt

BAD_DATA, BAD_USAGE, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141

app = App(
    name="rosenblatt",
    help="One neuron, done completely: train it, read it, and learn why it did or did not converge.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
_COMMANDS: list[Any] = [demo.demo, train.train, predict.predict, diagnose.diagnose, export.export, explore.explore]
for place, command in enumerate(_COMMANDS):
    app.command(command, sort_key=place)
app.command(seismic.app)


def run() -> int:
    """`main` for a process of its own, which may be tuned to it."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and would slow ours.
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status."""
    console.ARGUMENTS[:] = sys.argv[1:] if arguments is None else arguments
    try:
        command, bound, _ = app.parse_args(console.ARGUMENTS, exit_on_error=False, print_error=False)
        with options_spelt(as_flag):
            status = command(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except CycloptsError as error:
        return _fail(f"{error} See --help.", BAD_USAGE)
    except RosenblattError as error:
        return _fail(str(error), BAD_USAGE if isinstance(error, SettingError) else BAD_DATA)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it ends.
        return PIPE_CLOSED
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), BAD_DATA)
    except MemoryError:
        return _fail("Memory ran out. With the extra dask, train goes out of core: see --memory-limit.", BAD_DATA)
    except KeyboardInterrupt:
        tell("Interrupted.")
        return INTERRUPTED
    return int(status or 0)


def _fail(message: str, status: int) -> int:
    tell(f"Error: {message}")
    return status
