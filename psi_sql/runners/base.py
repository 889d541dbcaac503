"""What every runner offers. A runner takes SQL text and returns rows: it knows nothing about PSI."""

from typing import Any, Protocol

Row = tuple[Any, ...]


class Runner(Protocol):
    """A session on one engine. Every `table` argument is SQL, already quoted for the dialect."""

    @property
    def dialect(self) -> str:
        """One of "hive", "spark" and "duckdb"."""

    def query(self, sql: str) -> list[Row]:
        """Run a statement that only reads, and so may be retried."""

    def execute(self, sql: str) -> None:
        """Run a statement that writes. It is never retried."""

    def columns(self, table: str) -> dict[str, str]:
        """Return each column's type as the engine spells it, in order, partition columns included."""

    def partitions(self, table: str, column: str) -> list[str] | None:
        """Return the column's distinct values from the catalogue, or None if it does not partition the table."""

    def comment(self, table: str) -> str | None:
        """Return the table's comment, "" if it has none, or None if there is no such table."""

    def close(self) -> None:
        """Release what this runner opened or registered, and nothing that the caller handed in."""
