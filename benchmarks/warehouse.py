"""The generated SQL on real Hive and Spark, against what people write by hand."""

import re
import sys
from pathlib import Path

import pyarrow.parquet as pq
import workload
from timing import call, row

import psi_sql
from psi_sql.runners.hiveserver import HiveServerRunner

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import servers

OPTIONS = {"period": "dt", "baseline": "2024-01"}


def table_over(runner, path):
    name = path.parent.name
    types = {"int32": "INT", "double": "DOUBLE", "string": "STRING"}
    fields = ", ".join(f"{field.name} {types[str(field.type)]}" for field in pq.read_schema(path))
    runner.execute(f"CREATE EXTERNAL TABLE IF NOT EXISTS {name} ({fields}) STORED AS PARQUET LOCATION '{path.parent}'")
    return name


def by_hand(monitor, table):
    """A GROUP BY per feature. It only counts, where ours goes on to PSI and its verdict."""
    selects = []
    for name, feature in monitor.features.items():
        if feature.cuts:
            steps = " ".join(f"WHEN {name} < {cut!r}D THEN {n}" for n, cut in enumerate(feature.cuts))
            bins = f"CASE WHEN {name} IS NULL THEN -1 {steps} ELSE {len(feature.cuts)} END"
        else:
            bins = name
        columns = f"'{name}' AS feature, dt, CAST({bins} AS STRING) AS bin, COUNT(*) AS n"
        selects.append(f"SELECT {columns} FROM {table} GROUP BY dt, {bins}")
    return " UNION ALL ".join(selects)


def jobs(runner, sql):
    return sum(bool(re.fullmatch(r"\s*Map Reduce\s*", line)) for (line,) in runner.query("EXPLAIN " + sql))


def measure(folder, dialect):
    url = servers.url(dialect)
    runner = HiveServerRunner.open(url)
    rows = 2_400_000 if dialect == "spark" else 120_000
    table = table_over(runner, workload.parquet(folder, rows, 100))
    monitor = psi_sql.fit(table, engine=url, **OPTIONS)

    def timed(sql, repeats=3):
        return call(lambda: runner.query(sql), repeats)

    sql = monitor.sql(dialect)
    reads = (f"SUM(LENGTH({name}))" if each.groups else f"MAX({name})" for name, each in monitor.features.items())
    floor = f"SELECT dt, {', '.join(reads)} FROM {table} GROUP BY dt"
    others = {"by hand": timed(by_hand(monitor, table), 2), "reading the columns": timed(floor, 2)}
    row(f"{dialect}: the PSI query, {rows:,} rows", timed(sql), others)
    counting = timed(monitor.sql(dialect, stage="counts"), 2)
    row(f"{dialect}: fitting", call(lambda: psi_sql.fit(table, engine=url, **OPTIONS), 2), {"counting": counting})

    wide = table_over(runner, workload.parquet(folder, 120_000, 1000))
    results = []
    row(
        f"{dialect}: fit and run, 1,000 features",
        call(lambda: results.append(psi_sql.run(wide, engine=url, **OPTIONS)), 1),
    )
    wide_sql = psi_sql.Monitor(results[0].spec).sql(dialect)
    row(f"{dialect}: the PSI query, 1,000 features", timed(wide_sql, 1))
    if dialect == "hive":
        print(
            f"| hive: MapReduce jobs for 100 and 1,000 features | {jobs(runner, sql)} and {jobs(runner, wide_sql)} | |"
        )
    runner.close()
