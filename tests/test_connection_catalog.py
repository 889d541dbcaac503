"""Rows, errors and the catalogue read the same through Hive, the Spark Thrift Server and a SparkSession."""

from contextlib import closing
from datetime import date
from decimal import Decimal

import pytest
import servers
from connections import drop_database, failure, new_name

from psi_sql.errors import EngineError
from psi_sql.runners.hiveserver import HiveServerRunner
from psi_sql.runners.spark_session import SparkSessionRunner


@pytest.fixture(scope="module", params=["hive", "spark", "session"])
def runner(request):
    if request.param == "session":
        runner = SparkSessionRunner(servers.spark_session())
    else:
        runner = HiveServerRunner.open(servers.url(request.param) + "?hive.mapred.mode=strict")
    with closing(runner):
        yield runner


@pytest.fixture(scope="module")
def db(runner):
    runner.execute(f"CREATE DATABASE {(db := new_name())}")
    runner.execute(
        f"CREATE TABLE {db}.odd (`a b` DECIMAL(10,2) COMMENT 'x\\ny', `# col_name` FLOAT, `收入` DOUBLE, "
        "tags ARRAY<INT>) COMMENT 'it\\047s \"中文\" \\\\n\\nb' PARTITIONED BY (dt STRING)"
    )
    runner.execute(f"CREATE VIEW {db}.seen AS SELECT * FROM {db}.odd WHERE dt = 'x'")
    runner.execute(f"CREATE TABLE {db}.plain (comment STRING)")
    runner.execute(f"CREATE TABLE {db}.parts (x INT) PARTITIONED BY (Region STRING, dt STRING)")
    for region, day in [("a/b=c%:中", "2024-01-02 00:00"), ("n+s", "2024-01-01"), ("n+s", "2024-01-02 00:00")]:
        runner.execute(f"ALTER TABLE {db}.parts ADD PARTITION (region = '{region}', dt = '{day}')")
    yield db
    drop_database(runner, db)


def test_values_arrive_as_python_types(runner):
    sql = "SELECT 1, 0.5E0, CAST(1.25 AS DECIMAL(5,2)), '100% {中}', true, DATE '2024-02-29', CAST(NULL AS DATE)"
    assert runner.query(sql) == [(1, 0.5, Decimal("1.25"), "100% {中}", True, date(2024, 2, 29), None)]


def test_many_rows_arrive_whole_with_their_nulls(runner):
    numbers = "SELECT posexplode(split(space(119999), ' ')) AS (n, blank)"
    rows = runner.query(f"SELECT n, IF(n % 7 = 0, NULL, n) FROM ({numbers}) t")
    assert sorted(rows) == [(n, n if n % 7 else None) for n in range(120_000)]


@pytest.mark.parametrize("table", ["odd", "seen"])
def test_columns_keep_their_names_order_and_full_types(runner, db, table):
    assert list(runner.columns(f"`{db}`.`{table}`").items()) == [
        ("a b", "decimal(10,2)"),
        ("# col_name", "float"),
        ("收入", "double"),
        ("tags", "array<int>"),
        ("dt", "string"),
    ]


def test_partitions_are_distinct_and_decoded_at_each_level(runner, db):
    assert runner.partitions(f"{db}.parts", "REGION") == ["a/b=c%:中", "n+s"]
    assert runner.partitions(f"{db}.parts", "dt") == ["2024-01-01", "2024-01-02 00:00"]
    assert runner.partitions(f"{db}.odd", "dt") == []


@pytest.mark.parametrize(("table", "column"), [("parts", "x"), ("plain", "comment"), ("seen", "dt")])
def test_other_columns_have_no_partitions(runner, db, table, column):
    assert runner.partitions(f"{db}.{table}", column) is None


def test_comment_tells_no_comment_from_no_table(runner, db):
    assert runner.comment(f"{db}.odd") == 'it\'s "中文" \\n\nb'
    assert runner.comment(f"{db}.plain") == ""
    assert runner.comment(f"`{db}`.`absent`") is None
    assert runner.comment(f"{db}_absent.plain") is None


def test_a_view_that_lost_its_table_is_not_taken_for_missing(runner, db):
    runner.execute(f"CREATE TABLE {db}.doomed (x INT)")
    runner.execute(f"CREATE VIEW {db}.broken AS SELECT x FROM {db}.doomed")
    runner.execute(f"DROP TABLE {db}.doomed")
    try:
        answer = runner.comment(f"{db}.broken")
    except EngineError as error:
        answer = str(error)
    assert answer == "" or "doomed" in answer


def test_a_missing_table_is_named(runner, db):
    message = failure(runner.columns, f"{db}.absent")
    assert "has no such table" in message and "absent" in message


def test_a_refused_statement_gives_its_cause_and_carries_its_sql(runner, db):
    sql = f"SELECT nonesuch FROM {db}.plain"
    with pytest.raises(EngineError, match=r"refused the statement: .*nonesuch") as caught:
        runner.query(sql)
    assert caught.value.sql == sql


def test_a_failure_while_running_is_one_line_and_the_runner_lives_on(runner):
    message = failure(runner.query, "SELECT count(assert_true(x < 2)) FROM (SELECT explode(array(1, 2)) AS x) t")
    assert ("return code 2" if runner.dialect == "hive" else "is not true") in message
    assert "org.apache.spark" not in message
    assert runner.query("SELECT 1") == [(1,)]
