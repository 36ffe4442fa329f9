"""The command line. A command declares its options, and imports the library only once it runs."""

import atexit
import errno
import gc
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from rosenblatt import __version__
from rosenblatt.cli import models, seismic, teaching, training
from rosenblatt.cli.console import tell
from rosenblatt.cli.deferring import defer_unused_imports
from rosenblatt.cli.parsing import Command, parse
from rosenblatt.cli.settings import as_flag
from rosenblatt.core.errors import MissingExtraError, RosenblattError, SettingError
from rosenblatt.core.pipes import pipe_may_close
from rosenblatt.core.wording import options_spelt

# Exit statuses. Shells report a signal as 128 plus its number, and SIGPIPE's is 13.
BAD_DATA = 1
BAD_USAGE = 2
SIGNALLED = 128
PIPE_CLOSED = 141

_COMPILING = "Compiling for this machine. That takes a few seconds, once for each kind of job."

PROGRAM = Command(
    "rosenblatt",
    "One neuron, done completely: train it, read it, and learn why it did or did not converge.",
    commands=[
        teaching.demo,
        training.train,
        models.predict,
        models.score,
        training.diagnose,
        models.export,
        teaching.explore,
        seismic.FAMILY,
    ],
)


def run_and_exit() -> NoReturn:
    """The program. Once all is closed and written, it ends without unloading Python's modules, which takes a while."""
    status = None

    @atexit.register  # The first to be registered is the last to be called.
    def leave() -> None:
        if status is not None:
            with suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
            os._exit(status)

    status = run()
    sys.exit(status)


def run() -> int:
    """`main` for a process of its own, which may be tuned to it."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and would slow ours.
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    defer_unused_imports()
    _stand_in_for_closed_streams()
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(signal.Signals[name]) == signal.SIG_DFL:
            signal.signal(signal.Signals[name], _stop)
    status = main()
    try:
        sys.stdout.flush()
    except OSError:  # Python flushes once more as it ends, and would print an error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status


def _stop(number: int, _: object) -> None:
    """End as on Ctrl-C, so that drafts and scratch files are removed."""
    raise KeyboardInterrupt(number)


def _stand_in_for_closed_streams() -> None:
    """Or the next file to be opened would take a closed stream's number. Writing a result still fails."""
    for name, access, mode in (("stdin", os.O_RDONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status."""
    try:
        _run_command(sys.argv[1:] if arguments is None else arguments)
    except SystemExit as ending:  # That is how argparse ends, after the help.
        return int(ending.code or 0)
    except MissingExtraError as error:
        tell(f"Error: {error}", wrap=False)
        return BAD_DATA
    except SettingError as error:
        return _fail(str(error), BAD_USAGE)
    except RosenblattError as error:
        return _fail(str(error), BAD_DATA)
    except BrokenPipeError:
        return PIPE_CLOSED
    except OSError as error:
        return _fail(_in_words(error), BAD_DATA)
    except MemoryError:
        return _fail("Memory ran out. With the extra dask, train goes out of core: see --memory-limit.", BAD_DATA)
    except KeyboardInterrupt as interruption:
        with suppress(OSError):  # The terminal may be gone.
            tell("Interrupted.")
        signal_number = interruption.args[0] if interruption.args else signal.SIGINT
        return SIGNALLED + int(signal_number)
    return 0


def _run_command(words: Sequence[str]) -> None:
    command, args = parse(PROGRAM, words, PROGRAM.name, __version__)
    args.command = shlex.join([PROGRAM.name, *words])
    from rosenblatt.kernels.simd.compile import announce_compiling  # Only now, so that --help needs no NumPy.

    with options_spelt(as_flag), announce_compiling(lambda: tell(_COMPILING)):
        command.run(args)
    with pipe_may_close():
        sys.stdout.flush()


def _in_words(error: OSError) -> str:
    if error.errno == errno.EBADF:
        return "Standard output is closed, so the result cannot be written."
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)


def _fail(message: str, status: int) -> int:
    tell(f"Error: {message}")
    return status
