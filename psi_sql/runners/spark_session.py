"""Run SQL in a SparkSession that the caller holds. pyspark is theirs too, and is never imported here."""

import signal
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from psi_sql.errors import EngineError
from psi_sql.runners.base import Row
from psi_sql.runners.catalog import Catalog
from psi_sql.runners.failures import refusal
from psi_sql.runners.watch import Job, Progress, Watch

_POOL = "spark.scheduler.pool"


class SparkSessionRunner(Catalog):
    """A Runner that never stops the session or changes its settings. `timeout` is in seconds, for each statement."""

    dialect = "spark"

    def __init__(self, session: Any, *, timeout: float | None = None, progress: Progress | None = None) -> None:
        self._session = session
        self._watch = Watch(timeout, progress)
        self._views: list[str] = []
        self._context = None if ".connect." in type(session).__module__ else session.sparkContext

    def query(self, sql: str) -> list[Row]:
        with _explained(sql):
            pool = self._context and self._context.getLocalProperty(_POOL)

        def collect(job: Job) -> list[Row]:
            with _explained(sql):
                job.cancel = self._label_jobs(pool)
                frame = self._session.sql(sql)
                return [] if job.stop.is_set() else [tuple(row) for row in frame.collect()]

        with _plain_interrupt():
            return self._watch.run(sql, collect)

    def execute(self, sql: str) -> None:
        self.query(sql)

    def register(self, dataframe: Any) -> str:
        """Return the SQL name of a temporary view of the DataFrame, which lasts until `close`."""
        name = _unique_name()
        with _explained(None):
            # Dropping a view uncaches its plan. This filter keeps every row, and makes the plan ours alone.
            dataframe.where(f"'{name}' IS NOT NULL").createTempView(name)
            if not self._session.catalog.tableExists(name):
                dataframe.sparkSession.catalog.dropTempView(name)
                raise EngineError("The DataFrame belongs to another SparkSession. Pass that one, or no engine.")
        self._views.append(name)
        return name

    def close(self) -> None:
        while self._views:
            with suppress(Exception):  # A session that has stopped took its views with it.
                self._session.catalog.dropTempView(self._views.pop())

    def _label_jobs(self, pool: str | None) -> Callable[[], object]:
        """Label the jobs of this thread, which runs one statement and ends, and return what cancels them."""
        label, context = _unique_name(), self._context
        if context is None:  # Spark Connect.
            self._session.addTag(label)
            return lambda: self._session.interruptTag(label)
        context.setJobGroup(label, "psi_sql", interruptOnCancel=True)
        context.setLocalProperty(_POOL, pool)
        return lambda: context.cancelJobGroup(label)


def _unique_name() -> str:
    return f"psi_sql_{uuid.uuid4().hex}"


@contextmanager
def _explained(sql: str | None) -> Iterator[None]:
    try:
        yield
    except EngineError:
        raise
    except AttributeError as error:  # pyspark sets its handle on the JVM to None when it stops.
        raise EngineError("The SparkSession has been stopped. Start a new one.", sql=sql) from error
    except Exception as error:
        raise refusal("spark", str(error), sql) from error


@contextmanager
def _plain_interrupt() -> Iterator[None]:
    """Set aside pyspark's Ctrl-C handler, which cancels every job in the application."""
    handler = signal.getsignal(signal.SIGINT)
    is_pysparks = (getattr(handler, "__module__", None) or "").startswith("pyspark")
    if not is_pysparks or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
