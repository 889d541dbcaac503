"""Run SQL on anything that speaks HiveServer2: Hive itself, or the Spark Thrift Server."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Self, TypeVar

from psi_sql.errors import EngineError
from psi_sql.runners import url as urls
from psi_sql.runners.base import Row
from psi_sql.runners.catalog import Catalog
from psi_sql.runners.failures import LinkLost
from psi_sql.runners.rpc import Client
from psi_sql.runners.sessions import BorrowedSession, OwnSession
from psi_sql.runners.watch import Job, Progress, Watch

T = TypeVar("T")


class HiveServerRunner(Catalog):
    """A Runner, made by `open` or `borrow`. `timeout` is in seconds, for each statement with its retries."""

    def __init__(self, session: OwnSession | BorrowedSession, watch: Watch) -> None:
        self._session = session
        self._watch = watch
        self._busy = threading.Lock()  # A statement that was given up may still be waiting on the link.
        self._closed = False
        self.dialect = ""

    @classmethod
    def open(cls, url: str, *, timeout: float | None = None, progress: Progress | None = None) -> Self:
        """Connect now, and without retries, so that a wrong URL or password fails at once."""
        watch, endpoint = Watch(timeout, progress), urls.parse(url)
        runner = cls(OwnSession(endpoint, urls.password(endpoint)), watch)
        # Logging in has limits of its own, and can take longer than a short statement is allowed to.
        return runner._greet(Watch(None, progress))

    @classmethod
    def borrow(cls, connection: Any, *, timeout: float | None = None, progress: Progress | None = None) -> Self:
        """Use a PyHive connection as it is. Nothing is set in it, and it is left open."""
        watch = Watch(timeout, progress)
        return cls(BorrowedSession(connection), watch)._greet(watch)

    def query(self, sql: str) -> list[Row]:
        return self._run(self._watch, sql, self._read)

    def execute(self, sql: str) -> None:
        self._run(self._watch, sql, self._write)

    def close(self) -> None:
        self._closed = True
        self._session.close(politely=not self._busy.locked())

    def _greet(self, watch: Watch) -> Self:
        def identify(job: Job) -> list[Row]:
            self.dialect = self._checked(job).dialect
            return []

        try:
            self._run(watch, "", identify)
        except BaseException:
            self.close()
            raise
        return self

    def _run(self, watch: Watch, sql: str, work: Callable[[Job], list[Row]]) -> list[Row]:
        def alone(job: Job) -> list[Row]:
            with self._busy:
                if self._closed:
                    raise EngineError("The connection is closed.", sql=sql)
                return work(job)

        try:
            return watch.run(sql, alone)
        except BaseException:
            if self._busy.locked():  # The server never answered the cancel.
                self._session.drop()
            raise

    def _read(self, job: Job) -> list[Row]:
        return self._retried(job, lambda: self._submit(job, self._session.client(job)))

    def _write(self, job: Job) -> list[Row]:
        # A link that died while idle is replaced first, because afterwards nothing can be tried again.
        client = self._retried(job, partial(self._checked, job))
        try:
            return self._submit(job, client)
        except LinkLost as error:
            self._session.drop()
            raise LinkLost(f"{error} The write was not retried, and may have taken effect.", sql=job.sql) from None

    def _checked(self, job: Job) -> Client:
        client = self._session.client(job)
        client.identify()
        return client

    def _submit(self, job: Job, client: Client) -> list[Row]:
        def submitted(handle: Any) -> None:
            job.cancel = partial(self._session.cancel, handle)

        job.status = "running"
        return client.run(job, job.sql, submitted)

    def _retried(self, job: Job, attempt: Callable[[], T]) -> T:
        pauses, first = list(self._session.retry_pauses), None
        while True:
            try:
                return attempt()
            except LinkLost as error:
                self._session.drop()
                job.status, first = "reconnecting", first or error
                if not pauses or job.stop.wait(pauses.pop(0)):
                    retries = len(self._session.retry_pauses)
                    gave_up = f" Gave up after {retries} retries." if retries else ""
                    raise LinkLost(f"{first}{gave_up}", sql=job.sql) from None
