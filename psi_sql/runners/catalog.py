"""Read columns, partitions and comments from the catalogue of Hive or Spark, without touching a table's rows."""

import re
from abc import ABC, abstractmethod
from urllib.parse import unquote

from psi_sql.errors import EngineError
from psi_sql.runners.base import Row
from psi_sql.runners.failures import NotFound

_NAME_PART = re.compile(r"`(?:[^`]|``)*`|[^.`]+")
# Iceberg, Delta and path-based tables have partition columns, but the catalogue cannot list their values.
_UNLISTED = re.compile(r"partition management|PARTITION_MANAGEMENT|not stored in the Hive metastore")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}


class Catalog(ABC):
    """The catalogue half of a Runner, in terms of its `query`."""

    @abstractmethod
    def query(self, sql: str) -> list[Row]: ...

    def columns(self, table: str) -> dict[str, str]:
        sections = self._describe(table)
        return sections.get("", {}) | sections.get("# Partition Information", {})

    def partitions(self, table: str, column: str) -> list[str] | None:
        keys = [key.lower() for key in self._describe(table).get("# Partition Information", {})]
        if column.lower() not in keys:
            return None
        if self._details(table).get("Table Type:") == "VIRTUAL_VIEW":
            return None  # A Hive view's partitions are only declared, and say nothing about its rows.
        try:
            paths = self.query(f"SHOW PARTITIONS {table}")
        except EngineError as error:
            if _UNLISTED.search(str(error)):
                return None
            raise
        level = keys.index(column.lower())
        return sorted({unquote(path.split("/")[level].partition("=")[2]) for (path,) in paths})

    def comment(self, table: str) -> str | None:
        try:
            return self._details(table).get("Comment", "")
        except NotFound:
            if self._is_listed(table):  # What is missing is something else, such as the table under a view.
                raise
            return None

    def _describe(self, table: str) -> dict[str, dict[str, str]]:
        """Return the names and types under each heading. A heading has no type, unlike a column called `# x`."""
        sections: dict[str, dict[str, str]] = {}
        heading = ""
        for name, kind, *_ in self.query(f"DESCRIBE {table}"):
            kind = (kind or "").strip()
            if not kind and name.startswith("# "):
                heading = name.strip()
            elif kind not in ("", "data_type"):
                sections.setdefault(heading, {})[name] = kind
        return sections

    def _details(self, table: str) -> dict[str, str]:
        details: dict[str, str] = {}
        reached = False
        for row in self.query(f"DESCRIBE FORMATTED {table}"):
            name, value, extra = (cell or "" for cell in row)
            if not reached:
                reached = name.startswith("# Detailed") and not value
            elif name:
                details.setdefault(name.strip(), value if name == "Comment" else value.strip())
            elif value.strip() == "comment":  # Hive keeps it among the table's parameters, padded and escaped.
                details.setdefault("Comment", _unescape(extra.rstrip(" ")))
        return details

    def _is_listed(self, table: str) -> bool:
        *database, last = _NAME_PART.findall(table)
        name = last.removeprefix("`").removesuffix("`").replace("``", "`").lower()
        within = f" IN {'.'.join(database)}" if database else ""
        like = f" LIKE '{name}'" if re.fullmatch(r"\w+", name) else ""
        try:
            rows = self.query(f"SHOW TABLES{within}{like}")
        except NotFound:
            return False
        return any(row[1 if len(row) > 2 else 0].lower() == name for row in rows)  # Spark puts the database first.


def _unescape(text: str) -> str:
    r"""Undo Java's string escapes.

    >>> _unescape(r"a\tb \"\u4E2D\" \\n")
    'a\tb "中" \\n'
    """
    text = re.sub(
        r"\\(?:u([0-9A-Fa-f]{4})|(.))",
        lambda match: chr(int(match[1], 16)) if match[1] else _ESCAPES.get(match[2], match[2]),
        text,
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
