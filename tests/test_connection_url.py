"""The engine URL and the password, checked before anything is dialled."""

import io
import traceback

import pytest

from psi_sql.errors import SpecError
from psi_sql.runners.url import parse, password


def test_url_parts_are_decoded():
    endpoint = parse("hive://me%40corp@[::1]:10500/my%20db?auth=ldap&spark.sql.session.timeZone=+08:00&a.b=x@y%26z")
    assert (endpoint.user, str(endpoint), endpoint.database) == ("me@corp", "[::1]:10500", "my db")
    assert (endpoint.auth, endpoint.tls, endpoint.http_path) == ("LDAP", False, None)
    assert endpoint.settings == {"spark.sql.session.timeZone": "+08:00", "a.b": "x@y&z"}


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("hive://me@host?ca_fil=x", "Did you mean 'ca_file'"),
        ("hive://me@host?auth=LDPA", "Did you mean 'LDAP'"),
        ("hive+htps://me@host", r"Did you mean 'hive\+https'"),
        ("hive://me@host:ten/db", "bad host or port"),
        ("hive:///db", "needs a host"),
        ("hive://me@host/db;transportMode=http", "path is one database"),
        ("hive://me@host?tls=maybe", "Use true or false"),
        ("hive://me@host?tls", "no value"),
        ("hive://me@host?ca_file=x.pem", "only works with tls=true"),
        ("hive+http://me@host?tls=true", r"choose hive\+http:// or hive\+https://"),
        ("hive://me@host?http_path=x", r"only works with hive\+http"),
        ("hive://me@host?kerberos_service_name=x", "only works with auth=KERBEROS"),
        ("hive://me@host?connect_timeout=0", "seconds above 0"),
    ],
)
def test_a_wrong_url_is_explained(url, message):
    with pytest.raises(SpecError, match=message):
        parse(url)


@pytest.mark.parametrize(
    "form",
    [
        "hive://me:{}@host/db",
        "hive://me:{}/x@host:10000/db",
        "hive://me:12?{}#@host/db",
        "hive://me@corp:{}@host/db",
        "hive://me@host/db?auth=LDAP&Password={}",
        "hive://me@host/db;password={}",
    ],
)
def test_a_password_in_the_url_is_refused_unseen(form):
    url = form.format("s3cret")
    with pytest.raises(SpecError, match="PSI_SQL_PASSWORD") as caught:
        parse(url)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


def test_the_password_is_asked_for_only_on_a_terminal(monkeypatch):
    endpoint = parse("hive://me@host?auth=LDAP")
    monkeypatch.delenv("PSI_SQL_PASSWORD", raising=False)
    monkeypatch.setattr("getpass.getpass", lambda prompt: f"typed at {prompt}")
    monkeypatch.setattr("sys.stdin", io.StringIO())
    with pytest.raises(SpecError, match="Set PSI_SQL_PASSWORD"):
        password(endpoint)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    assert password(endpoint) == "typed at Password for me at host:10000: "
    monkeypatch.setenv("PSI_SQL_PASSWORD", "from the environment")
    assert password(endpoint) == "from the environment"
    assert password(parse("hive://me@host")) is None
