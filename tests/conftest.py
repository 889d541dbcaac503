"""One fixture runs a test on DuckDB, on real Hive, and on real Spark with and without ANSI mode."""

import os

import pytest
import servers
from engines import Engine
from hypothesis import settings
from reading import Reader

from psi_sql.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

# The tests' queries are tiny, so optimising them would cost the JVMs more time than it saves.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=400m")

ENGINES = {
    "duckdb": None,
    "hive": "",
    "spark": "?spark.sql.ansi.enabled=true",
    "spark-lenient": "?spark.sql.ansi.enabled=false",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each server's tests on one worker, so that Hive and Spark work side by side and each starts once."""
    for item in items:
        if "spark" in item.nodeid or "[session" in item.nodeid:
            item.add_marker(pytest.mark.xdist_group("spark"))
        elif "hive" in item.nodeid or "test_connection" in item.nodeid:
            item.add_marker(pytest.mark.xdist_group("hive"))


@pytest.fixture(scope="session")
def engines(tmp_path_factory):
    """Return a function that connects to an engine by name, once."""
    opened = {}

    def connect(name):
        if name not in opened:
            folder = tmp_path_factory.mktemp(name)
            dialect = name.partition("-")[0]
            url = f"duckdb:///{folder}/test.db" if name == "duckdb" else servers.url(dialect) + ENGINES[name]
            opened[name] = Engine(dialect, url, folder)
        return opened[name]

    yield connect
    for each in opened.values():
        each.runner.close()


@pytest.fixture(scope="session", params=ENGINES)
def engine(request, engines):
    return engines(request.param)


@pytest.fixture(scope="session", params=["duckdb", "hive", "spark"])
def dialect_engine(request, engines):
    """Each dialect once, for slow tests in which ANSI mode plays no part."""
    return engines(request.param)


@pytest.fixture(scope="session", params=["hive", "spark"])
def warehouse(request, engines):
    return engines(request.param)


@pytest.fixture(scope="session")
def duck(engines):
    return engines("duckdb")


@pytest.fixture
def reader(tmp_path):
    return Reader(tmp_path)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run the command line in an empty folder, and return its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run
