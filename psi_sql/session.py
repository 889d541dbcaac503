"""One job's engines, sources and messages. It closes what it opened, and nothing else."""

import os
import sys
import tempfile
import traceback
import uuid
import warnings
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psi_sql.columns import Column, Names, folded, kind_of, matches
from psi_sql.errors import DataError, PsiWarning, SpecError
from psi_sql.files import is_data_path, open_data
from psi_sql.runners.base import Runner
from psi_sql.spec import Spec
from psi_sql.sql.dialects import DIALECTS
from psi_sql.sql.scan import Scan

if TYPE_CHECKING:
    from psi_sql.in_memory import Frame
    from psi_sql.runners.local import DuckDBRunner

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Source:
    """A table on an engine, under the name that messages call it by."""

    runner: Runner
    title: str
    table: str
    is_catalogued: bool = False
    frame: "Frame | None" = None

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {name: Column(name, kind_of(kind)) for name, kind in self.runner.columns(self.table).items()}

    @cached_property
    def names(self) -> Names:
        return Names(self.columns, owner=self.title)

    def column(self, name: str) -> Column:
        return self.columns[self.names[name]]

    def scan(self, segments: Collection[str] = ()) -> Scan:
        columns = tuple(map(self.key, segments))
        return Scan(DIALECTS[self.runner.dialect], self.table, segments=columns)

    def select(self, columns: dict[str, str], *, stage: str, aliases: list[str] | None = None) -> str:
        """Return a query for the columns of a stage's result, each cast to its type."""
        if absent := [name for name in columns if self.names.get(name) is None]:
            raise DataError(
                f"{self.title} has no column {absent[0]}. Give the result of --stage {stage}, with its header."
            )
        quote = DIALECTS[self.runner.dialect].identifier
        casts = [f"CAST({quote(self.names[name])} AS {kind})" for name, kind in columns.items()]
        named = (f"{cast} AS {alias}" for cast, alias in zip(casts, aliases or columns, strict=True))
        return f"SELECT {', '.join(named)} FROM {self.table}"

    def key(self, name: str) -> Column:
        """Return a column that rows are grouped by."""
        if (column := self.column(name)).kind == "other":
            raise SpecError(f"Column {column.name} cannot group rows. Choose one of dates, numbers or text.")
        return column


def _levels_to_the_caller() -> int:
    """A warning should point at the user's line, rather than at one of ours."""
    names = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return 1 + len(list(takewhile(lambda name: name.startswith(("psi_sql", "functools")), names)))


class Messages:
    """Notes say what was chosen. Warnings also go through Python's `warnings`."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def warn(self, text: str | None) -> None:
        if text and text not in self.warnings:
            self.warnings.append(text)
            warnings.warn(text, PsiWarning, stacklevel=_levels_to_the_caller())


class Session(ExitStack):
    def __init__(
        self,
        engine: Any = None,
        *,
        timeout: float | None = None,
        progress: Progress | None = None,
        writes: bool = False,
    ) -> None:
        super().__init__()
        if timeout is not None and not timeout > 0:
            raise SpecError(f"timeout is {timeout}. Give a number of seconds above 0.")
        self._engine, self._timeout, self._progress, self._writes = engine, timeout, progress, writes
        self.messages = Messages()

    @property
    def has_engine(self) -> bool:
        return self._engine is not None

    @property
    def has_warehouse_url(self) -> bool:
        return isinstance(self._engine, str) and self._engine.startswith("hive")

    @cached_property
    def runner(self) -> Runner:
        """The user's engine."""
        runner = self._connect(self._engine)
        self.callback(runner.close)
        return runner

    def open(self, data: Any, spec: Spec, *, as_text: Collection[str] = ()) -> Source:
        """Open a file, a table of the engine, or data in memory."""
        if isinstance(data, str | os.PathLike):
            name = os.fspath(data)
            is_file = is_data_path(name) and not (self.has_engine and Path(name).is_dir() and "/" not in name)
            if is_file or not self.has_engine or not isinstance(data, str):
                return self._open_file(name, spec, as_text)
            return self.table(name)
        if hasattr(type(data), "sparkSession"):
            from psi_sql.runners.spark_session import SparkSessionRunner

            spark = SparkSessionRunner(data.sparkSession, timeout=self._timeout, progress=self._progress)
            self.callback(spark.close)
            return Source(spark, "the DataFrame", spark.register(data))
        from psi_sql.frames import to_table
        from psi_sql.in_memory import Frame

        table = to_table(data, keys=spec.key_columns, conditions=spec.conditions)
        return Source(self._frames, "the data", self._frames.register(table), frame=Frame(self._frames, table))

    def table(self, name: str, *, ending: str = "") -> Source:
        sql = DIALECTS[self.runner.dialect].table(name, ending=ending)
        return Source(self.runner, name + ending, sql, is_catalogued=True)

    def _open_file(self, path: str, spec: Spec, as_text: Collection[str]) -> Source:
        if not is_data_path(path):
            raise SpecError(f"There is no file {path}. If it is a table, say where with --engine.")
        keys, conditions = spec.key_columns, folded(spec.conditions)
        chosen = [*spec.features] or spec.patterns or ["*"]

        def wanted(column: str) -> bool:
            if folded(column) in conditions or any(matches(name, column) for name in keys):
                return True
            return any(matches(name, column) for name in chosen) and not any(matches(x, column) for x in spec.exclude)

        name = f"psi_sql_{uuid.uuid4().hex}"
        table = open_data(
            self._files.connection,
            path,
            name=name,
            encoding=spec.encoding,
            decimal=spec.decimal,
            as_text=[*as_text, *filter(None, [spec.period])],
            wanted=wanted,
            scratch=self._scratch,
            warn=self.messages.warn,
        )
        self.callback(self._files.execute, f"DROP TABLE IF EXISTS temp.{name}")
        return Source(self._files, path, table)

    @cached_property
    def _scratch(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="psi-sql-")))

    @cached_property
    def _files(self) -> "DuckDBRunner":
        from psi_sql.runners.local import DuckDBRunner

        if self._writes and isinstance(self.runner, DuckDBRunner):  # It will insert straight from the file.
            return self.runner
        runner = DuckDBRunner.for_files(self._scratch, self._timeout)
        self.callback(runner.close)
        return runner

    @cached_property
    def _frames(self) -> "DuckDBRunner":
        from psi_sql.runners.local import DuckDBRunner

        runner = DuckDBRunner.for_frames(self._timeout)
        self.callback(runner.close)
        return runner

    def _connect(self, engine: Any) -> Runner:
        """Drivers are imported on use, since each costs start-up time."""
        timeout, progress = self._timeout, self._progress
        libraries = {kind.__module__.partition(".")[0].lstrip("_") for kind in type(engine).__mro__}
        if "duckdb" in libraries or (isinstance(engine, str) and engine.startswith("duckdb:///")):
            from psi_sql.runners.local import DuckDBRunner

            if isinstance(engine, str):
                return DuckDBRunner.for_database(
                    engine.removeprefix("duckdb:///"), writes=self._writes, timeout=timeout
                )
            return DuckDBRunner(engine, owned=False, timeout=timeout)
        if "pyspark" in libraries:
            from psi_sql.runners.spark_session import SparkSessionRunner

            return SparkSessionRunner(engine, timeout=timeout, progress=progress)
        if "pyhive" in libraries or self.has_warehouse_url:
            from psi_sql.runners.hiveserver import HiveServerRunner

            connect = HiveServerRunner.open if isinstance(engine, str) else HiveServerRunner.borrow
            return connect(engine, timeout=timeout, progress=progress)
        raise SpecError(  # The value is not shown, since a mistyped URL may hold a password.
            "This needs an engine: a URL such as hive://user@host:10000/db (for Spark too) or duckdb:///file.db, "
            "or in Python a PyHive connection, a DuckDB connection or a SparkSession."
        )
