"""A SparkSession that the caller holds is used, and left as it was found."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import servers
from connections import COUNT, PATIENCE, SLOW_SPARK, ctrl_c_when, failure

from psi_sql.runners.spark_session import SparkSessionRunner


@pytest.fixture
def spark():
    return servers.spark_session()


def views(spark):
    return {row.viewName for row in spark.sql("SHOW VIEWS").collect()}


def test_importing_the_runner_does_not_import_pyspark():
    code = "import sys, psi_sql.runners.spark_session; print('pyspark' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_a_dataframe_is_a_view_until_close_and_stays_cached(spark):
    frame = spark.range(3).selectExpr("id AS `a.b`", "CAST(id AS FLOAT) AS `收入`").cache()
    before = views(spark), spark.sql("SET").collect()
    with closing(SparkSessionRunner(spark)) as runner:
        name = runner.register(frame)
        assert name != runner.register(frame)
        assert runner.columns(name) == {"a.b": "bigint", "收入": "float"}
        assert runner.partitions(name, "a.b") is None
        assert runner.query(f"SELECT sum(`a.b`) FROM {name}") == [(3,)]
        assert "InMemoryTableScan" in runner.query(f"EXPLAIN SELECT * FROM {name}")[0][0]
    assert (views(spark), spark.sql("SET").collect()) == before
    assert frame.storageLevel.useMemory
    frame.unpersist()


def test_a_dataframe_of_another_session_is_refused(spark):
    other = spark.newSession()
    assert "another SparkSession" in failure(SparkSessionRunner(spark).register, other.range(1))
    assert views(other) == set()


def test_the_callers_job_group_is_kept(spark):
    context = spark.sparkContext
    context.setLocalProperty("spark.jobGroup.id", "theirs")
    assert SparkSessionRunner(spark).query(COUNT) == [(3,)]
    assert context.getLocalProperty("spark.jobGroup.id") == "theirs"
    context.setLocalProperty("spark.jobGroup.id", None)


def test_a_timeout_frees_the_cores(spark):
    assert "timeout of 2 s, and was cancelled" in failure(SparkSessionRunner(spark, timeout=2).query, SLOW_SPARK)
    assert SparkSessionRunner(spark, timeout=PATIENCE).query(COUNT) == [(3,)]


def test_ctrl_c_spares_the_callers_other_jobs(spark):
    jobs, handler, others = spark.sparkContext.statusTracker().getActiveJobsIds, signal.getsignal(signal.SIGINT), []

    def their_job_waits_behind_ours():
        if jobs() and not others:
            others.append(pool.submit(spark.range(5).count))
        return len(jobs()) == 2

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            SparkSessionRunner(spark, timeout=PATIENCE, progress=ctrl_c_when(their_job_waits_behind_ours)).query(
                SLOW_SPARK
            )
        assert others[0].result() == 5
    assert signal.getsignal(signal.SIGINT) is handler
