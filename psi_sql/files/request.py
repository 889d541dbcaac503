"""What the caller asked for, as every reader sees it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from psi_sql.sql.dialects import DUCKDB

if TYPE_CHECKING:
    import duckdb


@dataclass(frozen=True)
class Request:
    """The arguments of `open_data`, and the warnings gathered so far."""

    connection: duckdb.DuckDBPyConnection
    path: str
    name: str
    encoding: str
    decimal: str | None
    as_text: Collection[str]
    wanted: Callable[[str], bool]
    scratch: Path
    warnings: list[str] = field(default_factory=list)

    @property
    def table(self) -> str:
        return f"temp.main.{DUCKDB.identifier(self.name)}"

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        """Run a statement. It takes no parameters, because binding one makes DuckDB import pandas."""
        return self.connection.execute(sql).fetchall()

    def keeps_text(self, column: str) -> bool:
        return any(column.strip().casefold() == name.strip().casefold() for name in self.as_text)

    def scratch_file(self) -> Path:
        return self.scratch / uuid4().hex
