"""What goes wrong, in one line that names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class PsiError(Exception):
    """The run failed. The command line prints the message and exits with `exit_code`."""

    exit_code = 1


class SpecError(PsiError, ValueError):
    """An option or a monitor file is wrong."""

    exit_code = 2


class DataError(PsiError):
    """The data cannot be read, or cannot answer the question."""


class EngineError(PsiError):
    """The engine could not be reached, or refused a statement, which `sql` then holds."""

    def __init__(self, message: str, *, sql: str | None = None) -> None:
        super().__init__(message)
        self.sql = sql


class PsiWarning(UserWarning):
    """The result is right, but something about it needs to be known."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or lists the first few.

    >>> suggest("scor", ["score", "age"])
    "Did you mean 'score'?"
    """
    names = {candidate.casefold(): candidate for candidate in known}
    if nearest := get_close_matches(name.casefold(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from {listing(names.values())}."


def listing(names: Iterable[object], *, most: int = 8) -> str:
    """Join names for a message, however many there are.

    >>> listing("abcd", most=2)
    'a, b and 2 more'
    """
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
