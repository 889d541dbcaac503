"""The two ways to have a HiveServer2 session: opened from a URL, and so replaceable, or lent by the caller."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from thrift.transport.TTransport import TBufferedTransport

from psi_sql.errors import EngineError
from psi_sql.runners import transport
from psi_sql.runners.failures import LinkLost
from psi_sql.runners.rpc import BROKEN, Client
from psi_sql.runners.url import Endpoint
from psi_sql.runners.watch import Job


class BorrowedSession:
    """The session inside a PyHive connection. It holds the caller's state, so it is never replaced or closed."""

    retry_pauses: tuple[float, ...] = ()

    def __init__(self, connection: Any) -> None:
        self._client = Client(connection._transport, "HiveServer2", connection.sessionHandle)

    def client(self, job: Job) -> Client:
        return self._client

    def cancel(self, handle: Any) -> None:
        """Do nothing: with only one link, the cancel has to follow the poll that is under way."""

    def drop(self) -> None:
        """Leave a lost link to its owner."""

    def close(self, *, politely: bool) -> None:
        """Leave the connection open."""


class OwnSession:
    """A session that is opened when needed, each time with the URL's settings and database."""

    retry_pauses: tuple[float, ...] = (0.2, 2.0, 8.0)

    def __init__(self, endpoint: Endpoint, password: str | None) -> None:
        self._endpoint = endpoint
        self._connect: Callable[[], transport.Link] = lambda: transport.connect(endpoint, password)
        self._link: transport.Link | None = None
        self._client: Client | None = None
        self._orphan: Any = None

    def client(self, job: Job) -> Client:
        if self._client is None:
            grace, job.grace, job.status = job.grace, 0, "connecting"  # Nothing is running that a stop must wait for.
            try:
                self._client = self._open(job)
            except BaseException:
                self.drop()
                raise
            job.grace = grace
        return self._client

    def cancel(self, handle: Any) -> None:
        """Cancel over a second link, because the server may be holding a poll on the first."""
        with closing(self._connect()) as link:
            self._speak(link).call("CancelOperation", operationHandle=handle)

    def drop(self) -> None:
        """Hang up. The session may outlive its link, so the next link closes it, and its statement with it."""
        link, client, self._link, self._client = self._link, self._client, None, None
        if client:
            self._orphan = client.session
        if link:
            link.close()

    def close(self, *, politely: bool) -> None:
        if politely and self._link and self._client:
            self._link.allow(min(self._endpoint.connect_timeout, 10))
            with suppress(EngineError):
                self._client.call("CloseSession", sessionHandle=self._client.session)
        self.drop()

    def _speak(self, link: transport.Link) -> Client:
        return Client(TBufferedTransport(link), str(self._endpoint))

    def _open(self, job: Job) -> Client:
        endpoint = self._endpoint
        try:
            link = self._link = self._connect()
            client = self._speak(link)
            client.open_session(endpoint.user)
        except BROKEN as error:
            raise self._mismatch(error) from None
        except LinkLost as error:
            raise (self._mismatch(error.__cause__) if error.__cause__ else error) from None
        link.allow(endpoint.socket_timeout)
        if self._orphan:
            with suppress(EngineError):
                client.call("CloseSession", sessionHandle=self._orphan)
        self._orphan = client.session  # Until it is set up.
        client.identify()
        # Unlike options to OpenSession, SET means the same to every server, and reports a setting that is refused.
        for key, value in endpoint.settings.items():
            try:
                client.run(job, f"SET {key}={value}")
            except EngineError as error:
                raise type(error)(f"Cannot apply {key} from the engine URL. {error}") from None
        if endpoint.database:
            client.run(job, f"USE `{endpoint.database.replace('`', '``')}`")
        if job.stop.is_set():
            raise EngineError("Stopped before the session was set up.")
        self._orphan = None
        return client

    def _mismatch(self, error: BaseException) -> LinkLost:
        """Explain a failed greeting. A server that expects another protocol just hangs up or stays silent."""
        endpoint = self._endpoint
        silent = isinstance(error, TimeoutError)
        what = f"did not answer within {endpoint.connect_timeout:g} s" if silent else "broke off the login"
        if endpoint.http_path:
            guesses = ["hive://"] if endpoint.tls else ["hive+https://", "hive://"]
        else:
            auth = "auth=NONE or auth=LDAP" if endpoint.auth == "NOSASL" else "auth=NOSASL"
            guesses = [auth, *([] if endpoint.tls else ["tls=true"]), "hive+http://"]
        return LinkLost(
            f"{endpoint} {what} with auth={endpoint.auth}. "
            f"It may expect another auth mode or transport: try {', or '.join(guesses)}."
        )
