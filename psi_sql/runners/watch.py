"""Run a statement in a thread, while the caller's thread keeps the clock, shows progress and hears Ctrl-C.

An interrupt then never lands in the middle of a message, where it would ruin the connection.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field

from psi_sql.errors import EngineError, SpecError
from psi_sql.runners.base import Row
from psi_sql.runners.failures import LinkLost

Progress = Callable[[str], None]
GRACE_SECONDS = 15.0  # HiveServer2 may hold a poll for 5 s before a cancel can follow it.
_TICK_SECONDS = 0.2


@dataclass
class Job:
    """What the two threads share. The worker keeps the fields up to date, and gives up once `stop` is set.

    `grace` is how many seconds it is worth waiting for the worker after that.
    """

    sql: str
    grace: float
    status: str = "running"
    cancel: Callable[[], object] = lambda: None
    stop: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Watch:
    timeout: float | None
    progress: Progress | None

    def __post_init__(self) -> None:
        if self.timeout is not None and not self.timeout > 0:
            raise SpecError(f"timeout is {self.timeout}. Use a number of seconds above 0, or leave it out.")

    def run(self, sql: str, work: Callable[[Job], list[Row]]) -> list[Row]:
        try:
            sql.encode()
        except UnicodeEncodeError:  # Found any later, it would leave half a message on the link.
            raise EngineError("The statement holds text that is not valid Unicode.") from None
        job, started = Job(sql, GRACE_SECONDS), time.monotonic()
        outcome: Future[list[Row]] = Future()

        def worker() -> None:
            try:
                outcome.set_result(work(job))
            except BaseException as error:
                outcome.set_exception(error)

        try:
            threading.Thread(target=worker, name="psi_sql statement", daemon=True).start()
            while not wait([outcome], min(_TICK_SECONDS, self.timeout or _TICK_SECONDS)).done:
                elapsed = time.monotonic() - started
                if self.timeout is not None and elapsed >= self.timeout:
                    break
                if self.progress:
                    self.progress(f"{job.status}, {elapsed:.0f} s")
        except BaseException:
            _stop(job, outcome)
            raise
        if outcome.done():
            return outcome.result()
        fate = "was cancelled" if _stop(job, outcome) else "the engine did not confirm that it was cancelled"
        raise EngineError(f"The statement passed its timeout of {self.timeout:g} s, and {fate}.", sql=sql)


def _stop(job: Job, outcome: Future[list[Row]]) -> bool:
    """Cancel the job, and return whether its worker ended without losing touch with the engine."""
    job.stop.set()

    def insist() -> None:
        # A cancel that arrives while the statement is still being planned finds nothing to cancel.
        while not outcome.done():
            with suppress(Exception):
                job.cancel()
            wait([outcome], 1)

    threading.Thread(target=insist, name="psi_sql cancel", daemon=True).start()
    return bool(wait([outcome], job.grace).done) and not isinstance(outcome.exception(), LinkLost)
