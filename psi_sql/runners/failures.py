"""Turn what Hive and Spark say when a statement fails into one line."""

import re

from psi_sql.errors import EngineError

_MISSING = re.compile(
    r"Database does not exist|\[Error 100(01|72)\]|\[(TABLE_OR_VIEW|SCHEMA)_NOT_FOUND\]"
    r"|Table or view not found|Database '.*' not found"
)
_NOISE = re.compile(
    r"Error (while (compiling|processing) statement|running query): |FAILED: |^An error occurred while calling \S+\n: "
    r"|\b(?:[a-z]\w*\.){2,}\w*(?:Exception|Error): |\s*SQLSTATE: \w+;?"
)
_LONGEST = 500


class NotFound(EngineError):
    """A table, a view or a database that the statement names does not exist."""


class LinkLost(EngineError):
    """The link or the session is gone, so a new one might succeed."""


def refusal(dialect: str, message: str, sql: str | None) -> EngineError:
    r"""Keep the cause, without the wrappers, query plan and stack trace around it.

    >>> print(refusal("spark", "Error running query: java.lang.ArithmeticException: overflow\n\tat x.y(Z)", "…"))
    Spark refused the statement: overflow
    """
    line = first_line(_NOISE.sub("", message)) or "it gave no reason."
    line = re.sub(r"^(\[[\w.]+\] )\1", r"\1", line)
    if _MISSING.search(line):
        return NotFound(f"{dialect.capitalize()} has no such table or database: {line}", sql=sql)
    # A failed job says only "return code 2" at the top. Its deepest cause says why.
    causes = re.findall(r"^Caused by: (.+)", message, re.M)
    if causes and (cause := first_line(_NOISE.sub("", causes[-1]))) not in line:
        line += f" Caused by: {cause}"
    return EngineError(f"{dialect.capitalize()} refused the {'statement' if sql else 'request'}: {line}", sql=sql)


def first_line(text: str) -> str:
    line = " ".join(text.strip().partition("\n")[0].split())
    return line if len(line) <= _LONGEST else line[:_LONGEST] + "…"
