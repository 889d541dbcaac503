"""DuckDB, in this process."""

import os
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

import duckdb

from psi_sql.errors import EngineError
from psi_sql.runners.base import Row
from psi_sql.sql.dialects import DUCKDB, table_parts


@cache
def _shared_database(process: int, **settings: int) -> duckdb.DuckDBPyConnection:
    """Opening a database costs more than a small query. A forked child must not use its parent's."""
    spill = Path(tempfile.gettempdir(), f"psi-sql-{uuid.uuid4().hex}")
    return duckdb.connect(config={"temp_directory": str(spill), **settings})


class DuckDBRunner:
    dialect = "duckdb"

    def __init__(self, connection: duckdb.DuckDBPyConnection, *, owned: bool, timeout: float | None = None) -> None:
        self.connection, self.timeout = connection, timeout
        self._cleanup = ExitStack()
        if owned:
            self._cleanup.callback(connection.close)
            connection.execute("SET enable_progress_bar = false")

    @classmethod
    def for_frames(cls, timeout: float | None = None) -> Self:
        """A private session on a database that never reads files, and so can cache nothing stale."""
        return cls(_shared_database(os.getpid()).cursor(), owned=True, timeout=timeout)

    @classmethod
    def for_arithmetic(cls) -> Self:
        """One thread adds fractions in the same order every time, and so gives the same last digit."""
        return cls(_shared_database(os.getpid(), threads=1).cursor(), owned=True)

    @classmethod
    def for_files(cls, scratch: Path, timeout: float | None = None) -> Self:
        connection = duckdb.connect(config={"temp_directory": str(scratch / "spill")})
        # Every branch of a query opens the file again. Its pages are read once, so caching them only costs memory,
        # and so does reading ahead in every branch.
        connection.execute(
            "SET parquet_metadata_cache = true; SET enable_external_file_cache = false; "
            "SET disable_parquet_prefetching = true"
        )
        return cls(connection, owned=True, timeout=timeout)

    @classmethod
    def for_database(cls, path: str, *, writes: bool, timeout: float | None = None) -> Self:
        if not writes and not Path(path).is_file():
            raise EngineError(f"There is no DuckDB database at {path}. Use duckdb:///relative or duckdb:////absolute.")
        try:
            try:
                connection = duckdb.connect(path, read_only=not writes)
            except duckdb.ConnectionException:  # This process already has the file open in the other mode.
                connection = duckdb.connect(path, read_only=writes)
        except duckdb.Error as error:
            raise EngineError(f"Cannot open {path}: {_first_line(error)}") from error
        return cls(connection, owned=True, timeout=timeout)

    def register(self, table: Any) -> str:
        """Make an Arrow table readable until `close`, and return its name."""
        name = f"psi_sql_{uuid.uuid4().hex}"
        self.connection.register(name, table)
        self._cleanup.callback(self.connection.unregister, name)
        return name

    def query(self, sql: str) -> list[Row]:
        with self._guard(sql):
            statements = self.connection.extract_statements(sql) if ";" in sql else [sql]
            if len(statements) != 1:
                raise EngineError("A where option holds more than one statement. Give a single condition.", sql=sql)
            return self.connection.execute(statements[0]).fetchall()

    def column(self, sql: str) -> Any:
        """Return a query's one column as an Arrow array, in the order of the rows that it read."""
        with self._guard(sql):
            return self.connection.sql(sql).to_arrow_table()[0]

    def execute(self, sql: str) -> None:
        with self._guard(sql):
            statements = self.connection.extract_statements(sql)
            try:
                for statement in statements:
                    self.connection.execute(statement)
            except BaseException:
                if sql.startswith("BEGIN") and statement is not statements[0]:
                    with suppress(duckdb.Error):
                        self.connection.rollback()
                raise

    def columns(self, table: str) -> dict[str, str]:
        return {row[0]: row[1] for row in self.query(f"DESCRIBE SELECT * FROM {table}")}

    def partitions(self, table: str, column: str) -> list[str] | None:
        return None

    def comment(self, table: str) -> str | None:
        *place, name = (DUCKDB.literal(part.lower()) for part in table_parts(table))
        here = ["lower(current_database())", "lower(current_schema())"]
        places = [place] if len(place) == 2 else [[here[0], *place], [*place, "'main'"]] if place else [here]
        within = " OR ".join(
            f"(lower(database_name) = {db} AND lower(schema_name) = {schema})" for db, schema in places
        )
        rows = self.query(
            "SELECT coalesce(comment, '') "
            "FROM (SELECT database_name, schema_name, table_name, comment FROM duckdb_tables() "
            "UNION ALL SELECT database_name, schema_name, view_name, NULL FROM duckdb_views()) "
            f"WHERE lower(table_name) = {name} AND ({within})"
        )
        return str(rows[0][0]) if rows else None

    def close(self) -> None:
        self._cleanup.close()

    @contextmanager
    def _guard(self, sql: str) -> Iterator[None]:
        timer = threading.Timer(self.timeout, self.connection.interrupt) if self.timeout else None
        if timer:
            timer.start()
        try:
            yield
        except duckdb.InterruptException as error:
            raise EngineError(
                f"A statement ran past {self.timeout} s and was cancelled. Raise --timeout.", sql=sql
            ) from error
        except duckdb.Error as error:
            raise EngineError(f"DuckDB refused the query: {_first_line(error)}", sql=sql) from error
        except RuntimeError as error:  # This is how DuckDB reports Ctrl-C.
            raise KeyboardInterrupt if "interrupted" in str(error) else error from None
        finally:
            if timer:
                timer.cancel()


def _first_line(error: Exception) -> str:
    return " ".join(str(error).split("\n\n")[0].split())[:400]
