"""What the tests of the warehouse runners share."""

import signal
import uuid
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
import servers

from psi_sql.errors import EngineError

# Work for both of Spark's cores that outlasts PATIENCE, so that the next job ends in time only if this was cancelled.
SLOW_SPARK = "SELECT count(*) FROM range(0, 18000, 1, 2) WHERE reflect('java.lang.Thread', 'sleep', 10L) = ''"
SLOW_HIVE = "SELECT max(reflect('java.lang.Thread', 'sleep', 60000L + x)) FROM (SELECT 0 AS x) t"
PATIENCE = 60
COUNT = "SELECT count(*) FROM (SELECT explode(array(1, 2, 3)) AS x) t"


def address(dialect, *settings):
    parts = urlsplit(servers.url(dialect, *settings))
    return parts.hostname, parts.port


def through(proxy, options="", *, scheme="hive", host="127.0.0.1"):
    return f"{scheme}://tester@{host}:{proxy.port}/default?{options}"


def new_name():
    return f"c_{uuid.uuid4().hex[:10]}"


def drop_database(runner, name):
    with suppress(EngineError):  # Hive's last step, tidying transactions, needs a jar that pyspark lacks.
        runner.execute(f"DROP DATABASE {name} CASCADE")


def failure(call, *arguments, **options):
    """Return the message of the EngineError that the call raises, which must be one line."""
    with pytest.raises(EngineError) as caught:
        call(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def ctrl_c_when(ready):
    """Return a progress callback that sends this process one real SIGINT, as soon as `ready()` is true."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # As it is in a background job.
        signal.signal(signal.SIGINT, signal.default_int_handler)
    sent = []

    def progress(status):
        if not sent and ready():
            sent.append(status)
            signal.raise_signal(signal.SIGINT)

    return progress
