"""Logins, transports, settings, cancelling and lost links, against real Hive and Spark."""

import logging
import socket
import traceback
from contextlib import closing
from importlib.util import find_spec

import pytest
import servers
from connections import (
    COUNT,
    PATIENCE,
    SLOW_HIVE,
    SLOW_SPARK,
    address,
    ctrl_c_when,
    drop_database,
    failure,
    new_name,
    through,
)
from pyhive import hive
from servers.proxies import Gateway, Relay, certificate

from psi_sql.errors import EngineError, SpecError
from psi_sql.runners.hiveserver import HiveServerRunner
from psi_sql.runners.sessions import OwnSession

GUARDED = ("hive.server2.authentication=CUSTOM", "hive.server2.custom.authentication.class=TestLogin")
NOSASL = "hive.server2.authentication=NOSASL"
PASSWORD = "local-only"  # The one that TestLogin.java accepts.
SLOW = {"hive": SLOW_HIVE, "spark": SLOW_SPARK}


def connect(url, **options):
    return closing(HiveServerRunner.open(url, **options))


def answers(url):
    with connect(url) as runner:
        return runner.query("SELECT 1") == [(1,)]


@pytest.fixture(params=["hive", "spark"])
def dialect(request):
    return request.param


@pytest.fixture
def relay(dialect):
    with Relay(address(dialect)) as relay:
        yield relay


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return certificate(tmp_path_factory.mktemp("tls"))


def test_the_dialect_is_found_without_a_statement(relay, dialect):
    with connect(f"hive://tester@127.0.0.1:{relay.port}") as runner:
        assert runner.dialect == dialect
    assert (relay.count("ExecuteStatement"), relay.count("CloseSession")) == (0, 1)
    assert failure(runner.query, "SELECT 1") == "The connection is closed."


@pytest.mark.parametrize("auth", ["LDAP", "CUSTOM"])
def test_a_password_logs_in(auth, monkeypatch):
    monkeypatch.setenv("PSI_SQL_PASSWORD", PASSWORD)
    assert answers(servers.url("hive", *GUARDED) + f"?auth={auth}")


@pytest.mark.parametrize(("scheme", "proxy"), [("hive", Relay), ("hive+http", Gateway)])
def test_a_wrong_password_is_tried_once_and_never_shown(scheme, proxy, monkeypatch, caplog, capsys):
    monkeypatch.setenv("PSI_SQL_PASSWORD", "s3cret")
    caplog.set_level(logging.DEBUG)
    with proxy(address("hive", *GUARDED)) as front, pytest.raises(EngineError, match="Check the user and") as caught:
        HiveServerRunner.open(through(front, "auth=LDAP", scheme=scheme))
    assert len(front.requests) == 1
    assert "s3cret" not in f"{traceback.format_exception(caught.value)}{caplog.text}{capsys.readouterr()}"


def test_nosasl_connects():
    assert answers(servers.url("hive", NOSASL) + "?auth=NOSASL")


@pytest.mark.parametrize(
    ("settings", "auth", "advice"),
    [(GUARDED, "NONE", "add auth=LDAP"), (GUARDED, "NOSASL", "try auth=NONE"), ((NOSASL,), "NONE", "try auth=NOSASL")],
)
def test_a_wrong_auth_mode_suggests_the_right_one(settings, auth, advice):
    assert advice in failure(answers, servers.url("hive", *settings) + f"?auth={auth}&connect_timeout=3")


@pytest.mark.skipif(bool(find_spec("kerberos")), reason="The Kerberos extra is installed.")
def test_kerberos_names_its_extra():
    assert "pure-sasl[gssapi]" in failure(answers, servers.url("hive") + "?auth=KERBEROS")


def test_a_closed_port_is_named():
    port = servers.free_port()
    assert f"Cannot reach 127.0.0.1:{port} (Connection refused)" in failure(answers, f"hive://tester@127.0.0.1:{port}")


def test_a_missing_database_is_named(dialect):
    assert "nowhere" in failure(answers, servers.url(dialect).rpartition("/")[0] + "/nowhere")


@pytest.mark.parametrize("form", ["hive://{}", "hive://{}&auth=NOSASL", "hive+http://{}", "hive+https://{}"])
def test_a_port_that_accepts_and_stays_silent_is_given_up(form):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = form.format(f"tester@127.0.0.1:{silent.getsockname()[1]}?connect_timeout=0.2")
        assert ("timed out" if "https" in form else "did not answer within 0.2 s") in failure(answers, url)


@pytest.mark.parametrize(("scheme", "proxy"), [("hive", Relay), ("hive+https", Gateway)])
def test_tls_verifies_the_certificate_and_the_host_name(scheme, proxy, tls):
    pem, context = tls
    with proxy(address("hive"), tls=context) as front:

        def url(options, host="localhost"):
            return through(front, f"tls=true&{options}", scheme=scheme, host=host)

        assert "self-signed" in failure(answers, url("")).replace("self signed", "self-signed")
        assert "mismatch" in failure(answers, url(f"ca_file={pem}", host="127.0.0.1"))
        assert front.requests == []
        assert answers(url(f"ca_file={pem}"))
        assert answers(url("verify=false"))
        with pytest.raises(SpecError, match="Cannot read ca_file"):
            answers(url(f"ca_file={pem}.absent"))


def test_a_wrong_transport_suggests_the_right_one(tls):
    with Relay(address("hive"), tls=tls[1]) as secure:
        assert "tls=true" in failure(answers, through(secure, "connect_timeout=2"))
    with Relay(address("hive")) as plain:
        assert "Check that this port uses TLS" in failure(answers, through(plain, "tls=true&connect_timeout=2"))
        assert "hive://" in failure(answers, through(plain, "connect_timeout=2", scheme="hive+http"))


@pytest.mark.parametrize("keep_alive", [True, False])
def test_http_sends_the_path_the_password_and_cookies(keep_alive, monkeypatch):
    monkeypatch.setenv("PSI_SQL_PASSWORD", PASSWORD)
    with Gateway(address("hive", *GUARDED), path="/gateway/hive") as gateway:
        gateway.keep_alive = keep_alive
        assert answers(through(gateway, "auth=LDAP&http_path=gateway/hive", scheme="hive+http"))
        assert (gateway.count("OpenSession"), set(gateway.cookies[1:])) == (1, {"route=a"})
        assert "404 Not Found at /cliservice" in failure(answers, through(gateway, "auth=LDAP", scheme="hive+http"))


def test_settings_and_the_database_take_effect_and_survive_a_reconnect(relay, dialect):
    db, settings = new_name(), "mapreduce.job.queuename=risk&hive.mapred.mode=strict&spark.sql.ansi.enabled=false"
    with connect(servers.url(dialect)) as admin:
        admin.execute(f"CREATE DATABASE {db}")
        with connect(through(relay, settings).replace("/default", f"/{db}")) as runner:
            for _ in range(2):
                assert runner.query("SELECT current_database(), 1 / 0") == [(db, None)]
                assert runner.query("SET mapreduce.job.queuename")[0][-1].endswith("risk")
                if dialect == "hive":
                    assert "strict" in failure(runner.query, "SELECT x FROM (SELECT 1 AS x) t ORDER BY x")
                relay.cut()
        drop_database(admin, db)
    assert relay.count("OpenSession") == 2


def test_a_setting_that_the_server_refuses_is_named(dialect):
    key = {"hive": "hive.exec.parallel.thread.number", "spark": "spark.sql.shuffle.partitions"}[dialect]
    assert f"Cannot apply {key}" in failure(answers, servers.url(dialect) + f"?{key}=many")


def test_a_timeout_cancels_on_the_server(relay, dialect):
    statuses = []
    with connect(f"hive://tester@127.0.0.1:{relay.port}", timeout=2, progress=statuses.append) as runner:
        assert failure(runner.query, SLOW[dialect]) == "The statement passed its timeout of 2 s, and was cancelled."
    assert relay.count("CancelOperation") > 0
    assert any(status.startswith("running") for status in statuses)
    with connect(through(relay), timeout=PATIENCE) as runner:
        assert runner.query(COUNT) == [(3,)]


@pytest.mark.parametrize("borrowed", [False, True])
def test_ctrl_c_cancels_on_the_server_and_the_connection_lives_on(relay, dialect, borrowed):
    progress = ctrl_c_when(lambda: relay.count(SLOW[dialect]) and b"GetOperationStatus" in relay.requests[-1])
    if borrowed:
        runner = HiveServerRunner.borrow(hive.connect("127.0.0.1", relay.port), timeout=PATIENCE, progress=progress)
    else:
        runner = HiveServerRunner.open(through(relay), timeout=PATIENCE, progress=progress)
    with closing(runner):
        with pytest.raises(KeyboardInterrupt):
            runner.query(SLOW[dialect])
        assert relay.count("CancelOperation") > 0
        assert runner.query(COUNT) == [(3,)]
    assert relay.count("OpenSession") == 1


@pytest.mark.parametrize("step", ["ExecuteStatement", "GetOperationStatus", "FetchResults"])
def test_a_read_survives_a_link_lost_at_any_step(relay, step):
    with connect(f"hive://tester@127.0.0.1:{relay.port}") as runner:
        relay.cut_after(step)
        assert runner.query("SELECT explode(array(1, 2))") == [(1,), (2,)]
    assert relay.count("explode") == 2


@pytest.mark.parametrize("dialect", ["hive"])
class TestOnOneServer:
    def test_retries_are_bounded(self, relay, monkeypatch):
        monkeypatch.setattr(OwnSession, "retry_pauses", [0] * len(OwnSession.retry_pauses))
        with connect(through(relay)) as runner:
            relay.cut_after("SELECT 42", times=100)
            assert "Gave up after 3 retries" in failure(runner.query, "SELECT 42")
        assert relay.count("SELECT 42") == 4

    def test_a_write_is_sent_once(self, relay):
        with connect(through(relay)) as runner:
            relay.cut_after("DROP TABLE")
            assert "may have taken effect" in failure(runner.execute, f"DROP TABLE IF EXISTS {new_name()}")
        assert relay.count("DROP TABLE") == 1

    def test_a_link_that_died_while_idle_is_replaced_before_a_write(self, relay):
        with connect(through(relay)) as runner:
            relay.cut()
            runner.execute(f"DROP TABLE IF EXISTS {new_name()}")
        assert (relay.count("OpenSession"), relay.count("DROP TABLE")) == (2, 1)

    def test_a_server_that_falls_silent_is_given_up(self, relay, monkeypatch):
        monkeypatch.setattr(OwnSession, "retry_pauses", ())
        with connect(f"hive://tester@127.0.0.1:{relay.port}?socket_timeout=2") as runner:
            relay.silent = True
            assert "it stopped answering" in failure(runner.query, "SELECT 1")

    def test_a_timeout_holds_when_the_server_falls_silent(self, relay, monkeypatch):
        monkeypatch.setattr("psi_sql.runners.watch.GRACE_SECONDS", 0.1)
        with connect(through(relay), timeout=3) as runner:
            relay.silent = True
            assert "did not confirm" in failure(runner.query, "SELECT 1")
            relay.silent = False
            assert runner.query("SELECT 1") == [(1,)]

    def test_a_borrowed_connection_is_not_replaced(self, relay):
        runner = HiveServerRunner.borrow(hive.connect("127.0.0.1", relay.port))
        relay.cut()
        assert "was lost" in failure(runner.query, "SELECT 1")
        assert relay.count("OpenSession") == 1


def test_a_borrowed_connection_is_left_as_it_was(relay, dialect):
    with hive.connect("127.0.0.1", relay.port) as connection:
        relay.requests.clear()
        with closing(HiveServerRunner.borrow(connection)) as runner:
            assert (runner.dialect, runner.query("SELECT 1")) == (dialect, [(1,)])
        assert [relay.count(call) for call in ("ExecuteStatement", "CloseOperation", "CloseSession")] == [1, 1, 0]
        cursor = connection.cursor()
        cursor.execute("SELECT 2")
        assert cursor.fetchall() == [(2,)]
