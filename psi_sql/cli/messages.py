"""Notes, warnings and progress, on stderr."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


def printable(text: str) -> str:
    """Show control characters as escapes, so that data can neither break a line nor steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str], None] | None]:
    """Yield a function that shows a warehouse's progress, or None if stderr is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.text import Text

    status = Console(stderr=True).status("")
    with ExitStack() as cleanup:
        cleanup.callback(status.stop)

        def show(text: str) -> None:
            status.update(Text(printable(text)))
            status.start()  # Only now, so that it cannot hide a password prompt.

        yield show
