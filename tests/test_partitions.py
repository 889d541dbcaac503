"""`periods` reads only the partitions that it needs."""

import re
from datetime import date

import pytest
from engines import assert_same_rows

import psi_sql
from psi_sql.runners.hiveserver import HiveServerRunner

DAYS = [date(2024, month, day) for month in (1, 2, 3, 5, 6) for day in (1, 28)]
SPELLINGS = {
    "iso": str,
    "text": lambda day: f"{day:%Y%m%d}",
    "integer": lambda day: int(f"{day:%Y%m%d}"),
    "date": lambda day: day,
}
OPTIONS = {"period": "dt", "grain": "month", "baseline": "2024-01", "against": "both"}


def rows(spell=str):
    pairs = [(spell(day), n % (2 + day.month)) for day in DAYS for n in range(40)]
    return {"x": [x for _, x in pairs], "dt": [dt for dt, _ in pairs]}


def of_period(period):
    return [row for row in psi_sql.run(rows(), **OPTIONS).summary_rows.rows if row[1] == period]


def partitions_read(engine, sql):
    """Ask the planner how many partitions a statement would read."""
    if engine.dialect == "hive":
        return engine.query("EXPLAIN DEPENDENCY " + sql)[0][0].count("partitionName")
    return int(re.search(r"FileIndex\((\d+) paths", engine.query("EXPLAIN " + sql)[0][0])[1])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_only_the_needed_partitions_are_read(warehouse, spelling, monkeypatch):
    table = warehouse.load(rows(SPELLINGS[spelling]), partition="dt")
    url = warehouse.url + ("?hive.mapred.mode=strict" if warehouse.dialect == "hive" else "")
    sent, query = [], HiveServerRunner.query
    monkeypatch.setattr(HiveServerRunner, "query", lambda self, sql: sent.append(sql) or query(self, sql))
    # A partition that is read by mistake fails the query, whatever the plan says.
    for file in (warehouse.folder / table).glob("dt=2024*02*28/*"):
        file.write_text("not Parquet")

    result = psi_sql.run(table, engine=url, periods="2024-06", **OPTIONS)

    assert_same_rows(result.summary_rows.rows, of_period("2024-06"))
    offline = psi_sql.Monitor(result.spec).sql(warehouse.dialect, periods="2024-06")
    assert "looks back one calendar period" in offline
    assert partitions_read(warehouse, sent[-1]) == partitions_read(warehouse, offline) == 6
    strict = HiveServerRunner.open(url)
    assert_same_rows(strict.query(offline), result.summary_rows.rows)
    strict.close()


@pytest.mark.parametrize(("placeholder", "day"), [("${bizdate}", "20240628"), ("{{ ds }}", "2024-06-01")])
def test_a_schedulers_placeholder_stands_for_the_date(dialect_engine, placeholder, day):
    engine, spell = dialect_engine, SPELLINGS["integer" if "-" in day else "iso"]
    table = engine.load(rows(spell), partition="dt")
    sql = (
        psi_sql.fit(rows(spell), **OPTIONS)
        .sql(engine.dialect, source=table, periods=placeholder)
        .replace(placeholder, day)
    )

    assert_same_rows(engine.query(sql), of_period("2024-06"))
    assert engine.dialect == "duckdb" or partitions_read(engine, sql) == 6


def test_the_previous_period_is_the_nearest_with_rows(dialect_engine):
    table = dialect_engine.load(rows(), partition="dt")
    result = psi_sql.run(table, engine=dialect_engine.url, periods="2024-05", **OPTIONS)
    assert_same_rows(result.summary_rows.rows, of_period("2024-05"))
    with pytest.raises(psi_sql.DataError, match="Period '2024-07' has no rows"):
        psi_sql.run(table, engine=dialect_engine.url, periods="2024-05..2024-07", **OPTIONS)


def test_a_segment_finds_its_own_previous_period():
    data = {"dt": [1, 1, 2, 3, 3], "shop": list("abaab"), "x": [0] * 5}
    result = psi_sql.run(data, period="dt", segment="shop", against="previous", periods="3")
    assert [(row["shop"], row["reference"]) for row in result.summary_rows] == [("a", "2"), ("b", "1")]


@pytest.mark.parametrize("spell", ["{0:%Y/%m/%d}".format, "{0.year}-{0.month}-{0.day}".format, "{0:%b-%Y}".format])
def test_generated_sql_filters_any_spelling(dialect_engine, spell):
    table = dialect_engine.load(rows(spell))
    sql = psi_sql.fit(rows(spell), **OPTIONS).sql(dialect_engine.dialect, source=table, periods="2024-06..${day}")
    assert_same_rows(dialect_engine.query(sql.replace("${day}", "20240615")), of_period("2024-06"))


def test_generated_sql_never_takes_the_baseline_for_an_empty_previous_period(duck):
    sql = psi_sql.fit(rows(), **OPTIONS).sql("duckdb", source=duck.load(rows()), periods="2024-05")
    assert [(row[2], row[3]) for row in duck.query(sql)] == [("baseline", "2024-01"), ("previous", None)]
