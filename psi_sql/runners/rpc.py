"""Speak HiveServer2's Thrift protocol: submit a statement, poll it, fetch its rows and close it."""

import http.client
import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from typing import Any

from TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol, TBinaryProtocolAccelerated
from thrift.Thrift import TException

from psi_sql.errors import EngineError
from psi_sql.runners.base import Row
from psi_sql.runners.failures import LinkLost, refusal
from psi_sql.runners.watch import Job

# What a dead link, or a peer that speaks something else, raises.
BROKEN = (OSError, EOFError, TException, http.client.HTTPException)

_State, _Type = ttypes.TOperationState, ttypes.TTypeId
_WAITING = {_State.INITIALIZED_STATE: "queued", _State.PENDING_STATE: "queued", _State.RUNNING_STATE: "running"}
_FAILED = (ttypes.TStatusCode.ERROR_STATUS, ttypes.TStatusCode.INVALID_HANDLE_STATUS)
_FORGOTTEN = re.compile(r"Invalid (Session|Operation)Handle|Session does not exist|INVALID_HANDLE")
_PARSERS: dict[int, Callable[[str], object]] = {
    _Type.DECIMAL_TYPE: Decimal,
    _Type.DATE_TYPE: date.fromisoformat,
    _Type.TIMESTAMP_TYPE: datetime.fromisoformat,
}
_BATCH_ROWS = 100_000
_LATE_STAGE_SECONDS = 3


class Client:
    """One Thrift transport and the session on it. `where` names the server in messages."""

    def __init__(self, transport: Any, where: str, session: Any = None) -> None:
        self.where = where
        self.session = session
        self.dialect = "the server"
        self._thrift = TCLIService.Client(_fast_reader(transport), TBinaryProtocol(transport))

    def call(self, method: str, *, sql: str | None = None, **fields: Any) -> Any:
        request = getattr(ttypes, f"T{method}Req")(**fields)
        try:
            reply = getattr(self._thrift, method)(request)
        except BROKEN as error:
            reason = "it stopped answering" if isinstance(error, TimeoutError) else str(error) or "it was closed"
            raise LinkLost(f"The connection to {self.where} was lost ({reason}).", sql=sql) from error
        if reply.status.statusCode in _FAILED:
            message = reply.status.errorMessage or "".join((reply.status.infoMessages or [])[:1])
            if _FORGOTTEN.search(message):
                raise LinkLost(f"The session on {self.where} was lost (it expired, or the server restarted).", sql=sql)
            raise refusal(self.dialect, message, sql)
        return reply

    def open_session(self, user: str) -> None:
        version = ttypes.TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V6  # The first to send rows by column.
        self.session = self.call("OpenSession", client_protocol=version, username=user, configuration={}).sessionHandle

    def identify(self) -> None:
        """Ask the server for its name, which runs no statement, and so also checks the link cheaply."""
        reply = self.call("GetInfo", sessionHandle=self.session, infoType=ttypes.TGetInfoType.CLI_DBMS_NAME)
        self.dialect = "spark" if "spark" in reply.infoValue.stringValue.lower() else "hive"

    def run(self, job: Job, sql: str, submitted: Callable[[Any], None] | None = None) -> list[Row]:
        """Run a statement to its end, or until the job is stopped. `submitted` is told the statement's handle."""
        if job.stop.is_set():
            return []
        slow = not re.match(r"\s*(RE)?SET\b", sql, re.I)  # A setting starts no job, so there is nothing to cancel.
        reply = self.call("ExecuteStatement", sql=sql, sessionHandle=self.session, statement=sql, runAsync=slow)
        handle = reply.operationHandle
        if submitted:
            submitted(handle)
        try:
            rows = self._fetch(job, sql, handle) if self._wait(job, sql, handle) else []
        except LinkLost:
            raise
        except EngineError:
            self._release(job, handle)
            raise
        self._release(job, handle)
        return rows

    def _wait(self, job: Job, sql: str, handle: Any) -> bool:
        """Poll until the statement ends, and return whether it has rows to fetch."""
        pause = 0.005
        while not job.stop.is_set():
            reply = self.call("GetOperationStatus", sql=sql, operationHandle=handle, getProgressUpdate=True)
            if reply.operationState == _State.FINISHED_STATE:
                return bool(handle.hasResultSet or reply.hasResultSet)
            if reply.operationState not in _WAITING:
                state = _State._VALUES_TO_NAMES.get(reply.operationState, "UNKNOWN").removesuffix("_STATE")
                raise refusal(self.dialect, reply.errorMessage or f"it ended as {state} on the server.", sql)
            share = reply.progressUpdateResponse and reply.progressUpdateResponse.progressedPercentage
            job.status = _WAITING[reply.operationState] + (f" {share:.0%}" if share else "")
            job.stop.wait(pause)
            pause = min(pause * 1.3, 1.0)
        self.call("CancelOperation", sql=sql, operationHandle=handle)
        return False

    def _fetch(self, job: Job, sql: str, handle: Any) -> list[Row]:
        schema = self.call("GetResultSetMetadata", sql=sql, operationHandle=handle).schema
        entries = [column.typeDesc.types[0].primitiveEntry for column in schema.columns] if schema else []
        parsers = [_PARSERS.get(entry.type) if entry else None for entry in entries]
        rows: list[Row] = []
        while parsers and not job.stop.is_set():
            onward = ttypes.TFetchOrientation.FETCH_NEXT
            reply = self.call("FetchResults", sql=sql, operationHandle=handle, orientation=onward, maxRows=_BATCH_ROWS)
            batch = list(zip(*map(_values, reply.results.columns or [], parsers), strict=True))
            if not batch:  # hasMoreRows is always false, and a server may send fewer rows than were asked for.
                break
            rows += batch
            job.status = f"fetched {len(rows):,} rows"
        return rows

    def _release(self, job: Job, handle: Any) -> None:
        if job.stop.is_set() and self.dialect == "spark":
            # A stage that Spark was still compiling starts in spite of the cancel. Closing cancels once more.
            time.sleep(_LATE_STAGE_SECONDS)
        with suppress(EngineError):  # The outcome is already known, and must not be hidden.
            self.call("CloseOperation", operationHandle=handle)


def _values(column: Any, parse: Callable[[str], object] | None) -> list[Any]:
    filled = next(member for member in vars(column).values() if member is not None)
    values: list[Any] = filled.values
    for index, byte in enumerate(filled.nulls.rstrip(b"\0")):
        if byte:
            for bit in range(8):
                if byte >> bit & 1:
                    values[index * 8 + bit] = None
    if parse is None:
        return values
    parsed = {text: text for text in set(values)}
    for text in parsed.keys() - {None}:
        with suppress(ValueError):  # A date outside Python's years 1 to 9999 stays text.
            parsed[text] = parse(text)
    return [parsed[text] for text in values]


def _fast_reader(transport: Any) -> Any:
    """Use Thrift's C decoder, which needs PyHive's generated type descriptions in a newer shape."""
    protocol = TBinaryProtocolAccelerated(transport)
    if decode := protocol._fast_decode:
        protocol._fast_decode = lambda target, source, _: decode(target, source, _description(target.__class__))
    return protocol


@cache
def _description(struct: Any) -> list[Any]:
    def convert(spec: Any) -> Any:
        if not isinstance(spec, tuple):
            return spec
        return _description(spec[0]) if spec and isinstance(spec[0], type) else tuple(map(convert, spec))

    return [struct, convert(struct.thrift_spec)]
