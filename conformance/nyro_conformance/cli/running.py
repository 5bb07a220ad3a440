"""What the commands that drive a gateway share: word of their progress, and a clean stop on a signal."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeVar

from rich.console import Console
from rich.live import Live
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from nyro_conformance.results import Outcome

T = TypeVar("T")
LOG_SECONDS = 10.0
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[Outcome], None]]:
    """It is told the outcome of each check. An unsupported one is no work, so it comes off the total."""
    stderr = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as progress:
        bar = progress.add_task("checking", total=total)

        def advance(outcome: Outcome) -> None:
            nonlocal total
            if outcome == Outcome.UNSUPPORTED:
                total -= 1
                progress.update(bar, total=total)
            else:
                progress.advance(bar)

        with _logged(lambda: f"checked {progress.tasks[0].completed:.0f} of {total}", stderr):
            yield advance


@contextmanager
def progress_line(line: Callable[[], str]) -> Iterator[None]:
    stderr = Console(stderr=True)
    live = Live(get_renderable=lambda: Text(line()), console=stderr, transient=True)
    with live if stderr.is_terminal else _logged(line, stderr):
        yield


@contextmanager
def _logged(line: Callable[[], str], stderr: Console) -> Iterator[None]:
    """A log has no line that can be redrawn, so it gets a new one now and then."""
    ended = threading.Event()

    def log() -> None:
        while not ended.wait(LOG_SECONDS):
            stderr.print(Text(line()), soft_wrap=True)

    if not stderr.is_terminal:
        threading.Thread(target=log, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def stop_of(work: Coroutine[Any, Any, None]) -> BaseException | None:
    """What cut the work short, if anything did. The caller raises it once it has saved what there is."""
    try:
        until_signalled(work)
    except (Exception, KeyboardInterrupt) as error:
        return error
    return None


def until_signalled(work: Coroutine[Any, Any, T]) -> T:
    """A signal cancels the work, so that the gateway is always stopped, and then raises `KeyboardInterrupt`."""

    async def guarded() -> T:
        task, signals = asyncio.ensure_future(work), count()

        def interrupt_if_stuck(*_: object) -> None:
            """A library's function that never returns keeps the loop from acting on the first signal."""
            if next(signals) and not task.cancelling():
                raise KeyboardInterrupt

        for number in _STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
            # The loop hears of a signal through a pipe, whichever handler Python calls.
            signal.signal(number, interrupt_if_stuck)
        return await task

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
