"""Writing to standard output, whose reader may have gone."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def pipe_may_close() -> Iterator[None]:
    """Windows reports a write to a closed pipe as an invalid argument. This raises what other systems do."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EINVAL:
            raise BrokenPipeError(errno.EPIPE, "The pipe is closed") from None
        raise
