"""Progress bars, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]


def no_progress(amount: float) -> None:
    """An `Advance` for work that nobody watches."""


@contextmanager
def progress_bar(description: str, total: float | None, *, show: bool) -> Iterator[Advance]:
    """Give a function that moves the bar on by its argument. A `total` of None means unknown."""
    if not show:
        yield no_progress
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns, TimeElapsedColumn(), console=console, transient=console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
