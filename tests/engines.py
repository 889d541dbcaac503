"""Load rows into any engine, and compare what comes back."""

import uuid

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from psi_sql.runners.hiveserver import HiveServerRunner
from psi_sql.runners.local import DuckDBRunner
from psi_sql.sql.dialects import DIALECTS

SQL_TYPES = {"int64": "BIGINT", "int32": "INT", "bool": "BOOLEAN", "date32[day]": "DATE", "large_string": "STRING"}


def sql_type(kind):
    if pa.types.is_decimal(kind):
        return f"DECIMAL({kind.precision}, {kind.scale})"
    if pa.types.is_list(kind):
        return f"ARRAY<{sql_type(kind.value_type)}>"
    return "TIMESTAMP" if pa.types.is_timestamp(kind) else SQL_TYPES.get(str(kind), str(kind).upper())


class Engine:
    def __init__(self, dialect, url, folder):
        self.dialect, self.url, self.folder = dialect, url, folder
        self.quote = DIALECTS[dialect].identifier
        if dialect == "duckdb":
            self.runner = DuckDBRunner.for_database(url.removeprefix("duckdb:///"), writes=True)
        else:
            self.runner = HiveServerRunner.open(url)
        self.query, self.execute = self.runner.query, self.runner.execute

    def new_name(self):
        return f"t_{uuid.uuid4().hex[:10]}"

    def load(self, data, *, partition=None):
        """Create a table from columns or a DataFrame, and return its name."""
        table, name = pa.table(data), self.new_name()
        if self.dialect == "duckdb":
            self.execute(f"CREATE TABLE {name} AS FROM {self.runner.register(table)}")
            return name
        if not all(column.isascii() and column.isidentifier() for column in table.column_names):
            # Hive cannot read such names from Parquet, but a view can have them.
            plain = self.load(table.rename_columns([f"c{n}" for n in range(table.num_columns)]))
            aliases = ", ".join(f"c{n} AS {self.quote(column)}" for n, column in enumerate(table.column_names))
            self.execute(f"CREATE VIEW {name} AS SELECT {aliases} FROM {plain}")
            return name
        (self.folder / name).mkdir()
        fields = {field.name: f"{self.quote(field.name)} {sql_type(field.type)}" for field in table.schema}
        parts = f"PARTITIONED BY ({fields.pop(partition)})" if partition else ""
        self.execute(
            f"CREATE EXTERNAL TABLE {name} ({', '.join(fields.values())}) {parts} "
            f"STORED AS PARQUET LOCATION '{self.folder / name}'"
        )
        self.append(name, table, partition=partition)
        return name

    def append(self, name, data, *, partition=None):
        table = pa.table(data)
        if self.dialect == "duckdb":
            self.execute(f"INSERT INTO {name} BY NAME FROM {self.runner.register(table)}")
        elif not partition:
            self._write(table, self.folder / name)
        else:
            added = []
            for value in pc.unique(table[partition]).to_pylist():
                folder = self.folder / name / f"{partition}={value}"
                self._write(table.filter(pc.equal(table[partition], value)).drop_columns(partition), folder)
                added.append(f"PARTITION ({partition} = '{value}')")
            self.execute(f"ALTER TABLE {name} ADD IF NOT EXISTS {' '.join(added)}")

    def purge(self, name, column, value):
        if self.dialect == "duckdb":
            self.execute(f"DELETE FROM {name} WHERE {column} = '{value}'")
        else:
            self.execute(f"ALTER TABLE {name} DROP PARTITION ({column} = '{value}')")

    def _write(self, table, folder):
        folder.mkdir(exist_ok=True)
        pq.write_table(table, folder / f"{uuid.uuid4().hex}.parquet", use_deprecated_int96_timestamps=True)


def assert_same_rows(found, expected):
    """Equal in order and in every cell, numbers to 1e-9."""
    assert len(found) == len(expected) > 0
    for got, wanted in zip(found, expected, strict=True):
        assert tuple(got) == pytest.approx(tuple(wanted), abs=1e-9)
