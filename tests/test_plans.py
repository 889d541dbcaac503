"""What the warehouses make of the generated SQL. A bad plan gives the right answer ten times slower."""

import re
from contextlib import closing

import numpy as np
import pytest
from engines import assert_same_rows

import psi_sql
from psi_sql.runners.hiveserver import HiveServerRunner


def wide(features):
    rng = np.random.default_rng(0)
    kinds = [
        lambda: rng.normal(size=400),
        lambda: rng.integers(0, 900, 400),
        lambda: rng.choice(list("abcdefghijkl"), 400),
    ]
    return {"dt": ["2024-01", "2024-02"] * 200, **{f"f{n}": kinds[n // 9 % 3]() for n in range(features)}}


@pytest.mark.parametrize(
    ("features", "bins", "time"),
    [
        *((*size, "") for size in [(8, 10), (8, 30), (27, 4), (27, 10), (27, 20), (18, 100)]),
        *((features, 10, time) for features in (8, 27) for time in ("-01 09:30", "-01T09:30+02:00")),
    ],
)
def test_spark_generates_no_method_too_large_for_the_jit(engines, features, bins, time):
    spark, data = engines("spark"), wide(features)
    data["dt"] = [month + time for month in data["dt"]]
    table = spark.load(data)
    monitor = psi_sql.fit(data, period="dt", bins=bins)
    typed = psi_sql.Monitor(monitor.spec.but(source=table, types_of=table, baseline_rows=10**7))
    with closing(HiveServerRunner.open(spark.url + "&spark.sql.adaptive.enabled=false")) as runner:
        plans = [runner.query("EXPLAIN CODEGEN " + each.sql("spark", source=table))[0][0] for each in (typed, monitor)]
    sizes = [max(map(int, re.findall(r"maxMethodCodeSize:(\d+)", plan))) for plan in plans]
    assert max(sizes) < 8000, sizes


def test_hive_scans_once_and_needs_no_more_jobs_for_more_features(engines):
    hive, data = engines("hive"), wide(27)
    table, monitor = hive.load(data), psi_sql.fit(data, period="dt", against="both")
    plans = [hive.query("EXPLAIN " + monitor.sql("hive", source=table, features=names)) for names in ("f0,f1", "f*")]
    few, many = ([line.strip() for (line,) in plan] for plan in plans)
    assert few.count("Map Reduce") == many.count("Map Reduce") > 0
    assert many.count(f"alias: {table}") == 1


@pytest.mark.parametrize(
    ("day", "rows", "width"), [("", 200_000, 3), ("-15", 200_000, 2), ("-15", 10**7, 3), ("", 200, 1)]
)
def test_generated_sql_packs_only_as_many_bins_as_the_rows_of_a_period_value_fill(day, rows, width):
    data = wide(9)
    data["dt"] = [month + day for month in data["dt"]]
    spec = psi_sql.fit(data, period="dt", grain="month").spec.but(source="t", types_of="t", baseline_rows=rows)

    def packed(**options):
        found = re.search(r"holds the bins of (\d) features", psi_sql.Monitor(spec).sql("spark", **options))
        return int(found[1]) if found else 1

    assert packed() == width
    assert packed(source="another_table") == 3


@pytest.mark.filterwarnings("ignore::psi_sql.PsiWarning")
@pytest.mark.parametrize(("features", "bins", "train"), [(27, 100, True), (216, 10, False)])
def test_spark_gets_many_branches_as_nested_steps(engines, features, bins, train):
    """Under WITH, planning 1,000 features runs a driver with 2 GB out of memory."""
    spark, data = engines("spark"), wide(features) | {"note": ["\nFROM with_periods\n", "b"] * 200}
    result = psi_sql.run(data, period="dt", bins=bins, against="both", train=data if train else None)
    table = spark.load(data)
    monitor = psi_sql.Monitor(result.spec.but(source=table, types_of=table, baseline_rows=None))

    sql = monitor.sql("spark")

    assert "WithCTE" not in spark.query("EXPLAIN EXTENDED " + sql)[0][0]
    assert_same_rows(spark.query(sql), result.summary_rows.rows)
    if train:
        assert_same_rows(
            monitor.update(engine=spark.url, into=f"{table}_psi").summary_rows.rows, result.summary_rows.rows
        )
