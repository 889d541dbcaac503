"""Carry Thrift messages to HiveServer2: on a socket, in SASL frames or over HTTP, each with or without TLS.

PyHive's own transports have no timeouts, verify no certificate, and do not say why a login failed.
"""

import base64
import http.client
import socket
import ssl
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.cookies import CookieError, SimpleCookie
from pathlib import Path
from typing import Any
from urllib.parse import quote

from puresasl.client import SASLClient

from psi_sql.errors import EngineError, SpecError
from psi_sql.runners.failures import LinkLost, first_line
from psi_sql.runners.url import PASSWORD_VARIABLE, Endpoint

_START, _OK, _BAD, _ERROR, _COMPLETE = range(1, 6)  # The first byte of a message in a SASL login.
_NO_PASSWORD = "x"  # auth=NONE checks no password, but rejects an empty one.
_CHUNK = 1 << 20


class Link:
    """A bare socket, which is auth=NOSASL. The methods are those that Thrift's TBufferedTransport calls."""

    def __init__(self, endpoint: Endpoint, password: str | None) -> None:
        self._endpoint = endpoint
        self._password = password
        self._timeout = endpoint.connect_timeout
        self._socket: socket.socket

    def open(self) -> None:
        self._socket = _dial(self._endpoint)
        self._socket.settimeout(self._timeout)

    def allow(self, seconds: float) -> None:
        """Set how long the server may stay silent."""
        self._timeout = seconds
        with suppress(OSError):
            self._socket.settimeout(self._timeout)

    def write(self, message: bytes) -> None:
        self._socket.sendall(message)

    def flush(self) -> None:
        """Do nothing: the buffer above writes a whole message at once."""

    def read(self, size: int) -> bytes:
        """Return the next bytes. They may be more than `size`, and the buffer above keeps the rest."""
        return self._receive(_CHUNK)

    def readAll(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            data += self.read(size)
        return bytes(data)

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # Wakes a thread that is still reading.
        self._socket.close()

    def _receive(self, most: int) -> bytes:
        if data := self._socket.recv(most):
            return data
        raise EOFError("the server closed the connection")

    def _rejected(self, reason: str) -> EngineError:
        endpoint = self._endpoint
        if self._password:
            reason = reason.replace(self._password, "***")
            remedy = f"Check the user and the password ({PASSWORD_VARIABLE})."
        elif endpoint.auth == "KERBEROS":
            remedy = "Check your ticket with klist, and kerberos_service_name."
        else:
            remedy = "If it needs a password, add auth=LDAP or auth=CUSTOM to the URL."
        if "mechanism" in reason.lower():
            remedy = "It uses another auth mode: set auth to its hive.server2.authentication."
        login = f"{endpoint.user!r} with auth={endpoint.auth}"
        return EngineError(f"{endpoint} rejected the login of {login} ({first_line(reason)}). {remedy}")


class SaslLink(Link):
    """A SASL login, then frames that each start with their length."""

    def open(self) -> None:
        endpoint = self._endpoint
        if endpoint.auth == "KERBEROS":
            self._sasl = _kerberos(endpoint)
        else:
            password = self._password or _NO_PASSWORD
            self._sasl = SASLClient(endpoint.host, mechanism="PLAIN", username=endpoint.user, password=password)
        response = self._answer(None)
        super().open()
        try:
            self._log_in(response)
        except BaseException:
            self.close()
            raise

    def write(self, message: bytes) -> None:
        frame = self._sasl.wrap(message) if self._endpoint.auth == "KERBEROS" else message
        super().write(struct.pack(">I", len(frame)) + frame)

    def read(self, size: int) -> bytes:
        frame = self._exactly(int.from_bytes(self._exactly(4)))
        return bytes(self._sasl.unwrap(frame)) if self._endpoint.auth == "KERBEROS" else frame

    def _log_in(self, response: bytes) -> None:
        mechanism = self._sasl.mechanism.encode()
        opening = struct.pack(">BI", _START, len(mechanism)) + mechanism
        while True:
            super().write(opening + struct.pack(">BI", _OK, len(response)) + response)
            status, length = struct.unpack(">BI", self._exactly(5))
            if status not in (_OK, _BAD, _ERROR, _COMPLETE) or length > _CHUNK:
                raise EOFError("the answer was not SASL")
            challenge = self._exactly(length)
            if status == _COMPLETE:
                return
            if status != _OK:
                raise self._rejected(challenge.decode(errors="replace"))
            opening, response = b"", self._answer(challenge)

    def _answer(self, challenge: bytes | None) -> bytes:
        with _explain_login(self._endpoint):
            return bytes(self._sasl.process(challenge) or b"")

    def _exactly(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            data += self._receive(min(size - len(data), _CHUNK))
        return bytes(data)


class HttpLink(Link):
    """A POST for each message. Cookies spare the server a login each time, and keep a balancer on one server."""

    def __init__(self, endpoint: Endpoint, password: str | None) -> None:
        super().__init__(endpoint, password)
        self._cookies = SimpleCookie()
        self._reply = b""

    def open(self) -> None:
        super().open()
        self._http = http.client.HTTPConnection(self._endpoint.host, self._endpoint.port)
        self._http.sock = self._socket

    def write(self, message: bytes) -> None:
        if self._http.sock is None:  # The last reply said "Connection: close".
            self.open()
        endpoint, path = self._endpoint, quote(self._endpoint.http_path or "/")
        headers = {"Content-Type": "application/x-thrift", "X-XSRF-HEADER": "true", "Authorization": self._login()}
        if self._cookies:
            headers["Cookie"] = "; ".join(f"{name}={cookie.coded_value}" for name, cookie in self._cookies.items())
        self._http.request("POST", path, message, headers)
        reply = self._http.getresponse()
        self._reply = reply.read()
        for cookie in reply.headers.get_all("Set-Cookie", []):
            with suppress(CookieError):
                self._cookies.load(cookie.partition(";")[0])
        status = f"HTTP {reply.status} {http.client.responses.get(reply.status, '')}".strip()
        if reply.status in (401, 403):
            raise self._rejected(status)
        if reply.status in (502, 503, 504):
            raise ConnectionError(status)
        if reply.status != 200:
            raise EngineError(f"{endpoint} answered {status} at {path}. Check http_path, the port and the scheme.")

    def read(self, size: int) -> bytes:
        data, self._reply = self._reply, b""
        if not data:
            raise EOFError("the reply ended early")
        return data

    def _login(self) -> str:
        endpoint = self._endpoint
        if endpoint.auth != "KERBEROS":
            return "Basic " + base64.b64encode(f"{endpoint.user}:{self._password or _NO_PASSWORD}".encode()).decode()
        sasl = _kerberos(endpoint)  # A token is good for one request: the server refuses a replay.
        with _explain_login(endpoint):
            return "Negotiate " + base64.b64encode(sasl.process()).decode()


def connect(endpoint: Endpoint, password: str | None) -> Link:
    """Open the kind of link that the URL asks for."""
    kind = HttpLink if endpoint.http_path else Link if endpoint.auth == "NOSASL" else SaslLink
    link = kind(endpoint, password)
    link.open()
    return link


def _dial(endpoint: Endpoint) -> socket.socket:
    context = _tls_context(endpoint) if endpoint.tls else None
    try:
        plain = socket.create_connection((endpoint.host, endpoint.port), endpoint.connect_timeout)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise LinkLost(
            f"Cannot reach {endpoint} ({reason}). Check the host and port, and that it is running."
        ) from None
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    plain.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    try:
        return context.wrap_socket(plain, server_hostname=endpoint.host) if context else plain
    except ssl.SSLCertVerificationError as error:
        raise EngineError(
            f"The certificate of {endpoint} is not trusted ({error.verify_message.rstrip('.')}). "
            "Use the host name that it was issued for, and give its authority as ca_file=FILE.pem."
        ) from None
    except OSError as error:
        reason = getattr(error, "reason", None) or error
        raise LinkLost(f"The TLS handshake with {endpoint} failed ({reason}). Check that this port uses TLS.") from None


def _tls_context(endpoint: Endpoint) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=endpoint.ca_file and Path(endpoint.ca_file).expanduser())
    except OSError as error:
        raise SpecError(f"Cannot read ca_file {endpoint.ca_file!r} ({error.strerror}). Give a PEM file.") from None
    if not endpoint.verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def _kerberos(endpoint: Endpoint) -> Any:
    from puresasl.mechanisms import mechanisms

    if "GSSAPI" not in mechanisms:
        raise EngineError("auth=KERBEROS needs an extra package: pip install 'pure-sasl[gssapi]'.")
    with _explain_login(endpoint):
        return SASLClient(endpoint.host, service=endpoint.kerberos_service_name, mechanism="GSSAPI")


@contextmanager
def _explain_login(endpoint: Endpoint) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The Kerberos bindings share no base class.
        if endpoint.auth != "KERBEROS":
            raise EngineError("The user and the password must be valid UTF-8.") from None
        service = f"{endpoint.kerberos_service_name}/{endpoint.host}"
        raise EngineError(
            f"Kerberos gave no ticket for {service} ({first_line(str(error))}). Run kinit, and check the name."
        ) from None
