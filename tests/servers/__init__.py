"""Real Apache Hive and Spark for the tests, run on loopback from the jars inside pyspark.

Each starts on first use, once per process, and is stopped at exit.
"""

import atexit
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from servers import commands

START_SECONDS = 240
_at_exit = ExitStack()
atexit.register(_at_exit.close)


def url(engine, *settings):
    """Return the URL of a "hive" or "spark" server that was started with these `key=value` Hive settings."""
    given = os.environ.get(f"PSI_SQL_TEST_{engine.upper()}")
    if given and not settings:
        return given
    started = _start(engine, settings)
    if isinstance(started, str):
        pytest.fail(started, pytrace=False)
    return f"hive://tester@127.0.0.1:{started}/default"


@cache
def spark_session():
    """Return a local SparkSession that every test shares, so none may stop it."""
    _spark_home()
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {**commands.SPARK, "spark.sql.warehouse.dir": str(_directory("session") / "warehouse")}
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    _at_exit.callback(session.stop)
    return session


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@cache
def _start(engine, settings):
    """Return the server's port, or why it did not start, which is remembered so that only one test waits."""
    home, directory, port = _spark_home(), _directory(engine), free_port()
    listen = ["hive.server2.thrift.bind.host=127.0.0.1", f"hive.server2.thrift.port={port}"]
    command = {"hive": commands.hive, "spark": commands.spark}[engine](home, directory, [*listen, *settings])
    environment = {**os.environ, "SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "LC_ALL": "C.UTF-8"}
    log = directory / "server.log"
    with log.open("wb") as output:
        # A session of its own keeps a Ctrl-C for the tests from reaching the server.
        server = subprocess.Popen(
            command,
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    _at_exit.callback(server.wait)
    _at_exit.callback(server.kill)
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return port
        time.sleep(0.2)
    return f"The {engine} server did not start. Its log ends:\n{log.read_text(errors='replace')[-3000:]}"


def _directory(name):
    directory = Path(tempfile.mkdtemp(prefix=f"psi-sql-{name}-")).resolve()
    _at_exit.callback(shutil.rmtree, directory, ignore_errors=True)
    return directory


def _spark_home():
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    if not (shutil.which("java") and shutil.which("javac")):
        give_up("Hive and Spark need a JDK 17, but java and javac are not both on PATH.")
    if not (pyspark := find_spec("pyspark")):
        give_up("Hive and Spark run from pyspark's jars: install the test extra.")
    return Path(pyspark.origin).parent
