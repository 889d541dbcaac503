"""Read a `hive://` URL, which holds everything about a connection but its password."""

import getpass
import math
import os
import re
import sys
from dataclasses import dataclass, field
from urllib.parse import SplitResult, unquote, urlsplit

from psi_sql.errors import SpecError, suggest

PASSWORD_VARIABLE = "PSI_SQL_PASSWORD"
_PORTS = {"hive": 10000, "hive+http": 10001, "hive+https": 10001}
_AUTHS = ("NONE", "NOSASL", "LDAP", "CUSTOM", "KERBEROS")
_AUTH_ALIASES = {"BASIC": "LDAP", "PAM": "CUSTOM", "GSSAPI": "KERBEROS"}
_KEYS = ("auth", "tls", "ca_file", "verify", "http_path", "kerberos_service_name", "connect_timeout", "socket_timeout")
_EXAMPLE = "hive://user@host:10000/database?auth=LDAP"


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """Where a HiveServer2 is, and how to talk to it. `http_path` is None for the binary protocol."""

    host: str
    port: int
    user: str
    database: str
    auth: str
    tls: bool
    verify: bool
    ca_file: str | None
    http_path: str | None
    kerberos_service_name: str
    connect_timeout: float
    socket_timeout: float
    settings: dict[str, str] = field(repr=False)  # One may be a storage key.

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse(url: str) -> Endpoint:
    """Check a URL. No message repeats the URL, in case it holds a secret.

    >>> endpoint = parse("hive+https://me@gateway/risk?mapreduce.job.queuename=etl")
    >>> str(endpoint), endpoint.http_path, endpoint.settings
    ('gateway:10001', '/cliservice', {'mapreduce.job.queuename': 'etl'})
    """
    parts, host, port = _split(url)
    # Unlike a web form, a setting keeps its plus signs: spark.sql.session.timeZone=+08:00.
    pairs = [pair.partition("=") for pair in parts.query.split("&") if pair]
    options = {unquote(key): unquote(value) for key, _, value in pairs}
    for key, value in options.items():
        if key not in _KEYS and not re.fullmatch(r"[\w:-]+(\.[\w:-]+)+", key):
            raise SpecError(f"The engine URL has an unknown key {key!r}. {suggest(key, _KEYS)}")
        if not value and key in _KEYS:
            raise SpecError(f"The engine URL gives {key} no value. Write {key}=VALUE, or leave it out.")
    auth = options.get("auth", "NONE").upper()
    auth = _AUTH_ALIASES.get(auth, auth)
    if auth not in _AUTHS:
        raise SpecError(f"The engine URL has an unknown auth {options['auth']!r}. {suggest(auth, _AUTHS)}")
    http, https = parts.scheme != "hive", parts.scheme == "hive+https"
    tls, verify = _flag(options, "tls", default=https), _flag(options, "verify", default=True)
    for key, applies, needs in (
        ("tls", not http or tls == https, "hive://. Over HTTP, choose hive+http:// or hive+https://"),
        ("verify", tls, "tls=true or hive+https://"),
        ("ca_file", tls and verify, "tls=true or hive+https://, and without verify=false"),
        ("http_path", http, "hive+http:// or hive+https://"),
        ("kerberos_service_name", auth == "KERBEROS", "auth=KERBEROS"),
    ):
        if key in options and not applies:
            raise SpecError(f"{key} in the engine URL only works with {needs}.")
    return Endpoint(
        host=host,
        port=port,
        user=unquote(parts.username or "") or _local_user(),
        database=unquote(parts.path.strip("/")),
        auth=auth,
        tls=tls,
        verify=verify,
        ca_file=options.get("ca_file"),
        http_path="/" + options.get("http_path", "cliservice").lstrip("/") if http else None,
        kerberos_service_name=options.get("kerberos_service_name", "HTTP" if http else "hive"),
        connect_timeout=_seconds(options, "connect_timeout", default=60),
        socket_timeout=_seconds(options, "socket_timeout", default=600),
        settings={key: value for key, value in options.items() if key not in _KEYS},
    )


def password(endpoint: Endpoint) -> str | None:
    """Return the password from the environment or a prompt, or None if the auth mode takes none."""
    if endpoint.auth not in ("LDAP", "CUSTOM"):
        return None
    secret = os.environ.get(PASSWORD_VARIABLE)
    if not secret and sys.stdin is not None and sys.stdin.isatty():
        try:
            secret = getpass.getpass(f"Password for {endpoint.user} at {endpoint}: ")
        except EOFError:
            secret = None
    if not secret:
        raise SpecError(f"auth={endpoint.auth} needs a password. Set {PASSWORD_VARIABLE}, or type it on a terminal.")
    return secret


def _split(url: str) -> tuple[SplitResult, str, int]:
    # Looked for in the raw text, because a password with / ? or # in it ends the host part early.
    if re.search(
        r"://[^/?@:\[]*(@[^/?@:\[]*)?:(?!\d+(/[^?@]*)?\?[\w.:-]+=).*@|[?&;](password|passwd|pwd)=", url, re.I | re.S
    ):
        raise SpecError(
            f"The engine URL holds a password, which logs and history would keep. Set {PASSWORD_VARIABLE} instead."
        )
    try:
        parts = urlsplit(url, allow_fragments=False)
        port = parts.port
    except ValueError:
        raise SpecError(f"The engine URL has a bad host or port. It should read like {_EXAMPLE}.") from None
    if parts.scheme not in _PORTS:
        raise SpecError(f"The engine URL has an unknown scheme {parts.scheme!r}. {suggest(parts.scheme, _PORTS)}")
    if not parts.hostname or parts.password is not None:
        raise SpecError(f"The engine URL needs a host, and takes no password. It should read like {_EXAMPLE}.")
    if re.search("[/;]", parts.path.strip("/")):
        raise SpecError("The engine URL's path is one database. Put options after it: ?http_path=a/b&auth=LDAP.")
    return parts, parts.hostname, _PORTS[parts.scheme] if port is None else port


def _local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under an id that has no name.
        raise SpecError(f"The engine URL needs a user, as in {_EXAMPLE}.") from None


def _flag(options: dict[str, str], key: str, *, default: bool) -> bool:
    text = options.get(key, str(default)).lower()
    if text not in ("true", "false"):
        raise SpecError(f"{key} in the engine URL is {options[key]!r}. Use true or false.")
    return text == "true"


def _seconds(options: dict[str, str], key: str, *, default: float) -> float:
    try:
        seconds = float(options.get(key, default))
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < 1e9:
        raise SpecError(f"{key} in the engine URL is {options[key]!r}. Use a number of seconds above 0.")
    return seconds
