"""Shortcuts for data in memory, where each branch of a query would otherwise repeat the same work."""

from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from psi_sql.columns import Column
from psi_sql.periods import Scheme
from psi_sql.runners.local import DuckDBRunner
from psi_sql.sql.render import expression
from psi_sql.sql.scan import Scan

PERIOD_NUMBER = Column("psi_sql_period_number", "integer")


@dataclass(frozen=True)
class Frame:
    """An Arrow table, and the private session that reads it."""

    runner: DuckDBRunner
    table: Any

    def copied(self, scan: Scan, columns: list[Column]) -> Scan:
        """Filter once. The copy goes with the session."""
        names = ", ".join(dict.fromkeys(scan.dialect.identifier(column.name) for column in columns))
        self.runner.execute(f"CREATE TEMP TABLE copied_rows AS {scan.select(names)}")
        return Scan(scan.dialect, "copied_rows")

    def numbered(self, scan: Scan) -> tuple[Scan, list[str]]:
        """Read the periods once. Return a scan whose period is a small number, and the label of each number."""
        key = expression("periods", "key_as_text", scan.dialect, scan=scan)
        keys = self.runner.column(f"SELECT {key} FROM {scan.table}").dictionary_encode().combine_chunks()
        found = [scan.scheme.label(text) if text.strip() else None for text in keys.dictionary.to_pylist()]
        labels = pa.array(found, pa.string()).dictionary_encode()
        numbers = labels.indices.take(keys.indices)
        table = self.runner.register(self.table.append_column(PERIOD_NUMBER.name, numbers))
        return replace(scan, table=table).by(PERIOD_NUMBER, Scheme("number")), labels.dictionary.to_pylist()
