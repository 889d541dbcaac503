"""The Python API."""

from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
import servers
from engines import assert_same_rows
from pyhive import hive

import psi_sql

LOANS = reference.loans(600)
EXPECTED = psi_sql.run(LOANS, period="dt").summary_rows.rows

FRAMES = {
    "nullable": lambda: LOANS.convert_dtypes(),
    "arrow-backed": lambda: LOANS.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda: LOANS.astype({"grade": "category", "channel": "category", "count": "category"}),
    "objects": lambda: LOANS.astype(object),
    "indexed": lambda: LOANS.set_index("dt").sample(frac=1, random_state=0),
    "periods": lambda: LOANS.assign(dt=pd.PeriodIndex(LOANS.dt, freq="M")),
    "arrow": lambda: pa.table(LOANS),
    "polars": lambda: pl.from_pandas(LOANS).with_columns(pl.col("grade").cast(pl.Categorical)),
    "lazy": lambda: pl.from_pandas(LOANS).lazy(),
    "lists": lambda: LOANS.to_dict("list"),
    "records": lambda: LOANS.to_dict("records"),
    "structured": lambda: LOANS.to_records(index=False),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_every_kind_of_frame_gives_one_answer_and_is_left_alone(kind):
    data = FRAMES[kind]()
    assert_same_rows(psi_sql.run(data, period="dt").summary_rows.rows, EXPECTED)
    if isinstance(data, pd.DataFrame):
        pd.testing.assert_frame_equal(data, FRAMES[kind]())


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series, pa.array, lambda x: x.reshape(-1, 1)])
def test_psi_of_two_columns(kind):
    train, test = (LOANS["sparse"][LOANS.dt == month] for month in ("2024-01", "2024-04"))
    count = reference.binner(train, bins=5)
    found = psi_sql.psi(kind(train.to_numpy()), kind(test.to_numpy()), bins=5)
    assert found == pytest.approx(reference.psi(count(test), count(train)), abs=1e-12)


def test_nan_is_null_to_a_filter_and_to_a_target():
    data = pd.DataFrame({"x": [1.0, 2.0, np.nan, 3.0], "y": [0.0, 1.0, 1.0, np.nan]})
    assert psi_sql.fit(data, where="x > 1").features["x"].reference_counts == [1, 1, 0, 0]
    assert psi_sql.fit(data, method="chimerge", target="y").features["x"].values == [1, 2]


def test_zoned_timestamps_are_days_in_utc():
    times = pd.to_datetime(["2024-02-01 07:00", "2024-02-01 09:00"]).tz_localize("Asia/Shanghai")
    assert psi_sql.run({"at": times, "x": [1, 1]}, period="at").plan.shown == ["2024-01-31", "2024-02-01"]


def test_day_or_month_first_is_settled_by_other_values_or_asked():
    data = {"dt": ["01/02/2024", "01/03/2024"], "x": [1, 1]}
    with pytest.raises(psi_sql.DataError, match="--period-format '%d/%m/%Y' or --period-format '%m/%d/%Y'"):
        psi_sql.run(data, period="dt")
    assert psi_sql.run(data, period="dt", period_format="%d/%m/%Y").plan.shown == ["2024-02-01", "2024-03-01"]
    assert psi_sql.run(data | {"dt": ["01/02/2024", "01/13/2024"]}, period="dt").plan.shown == [
        "2024-01-02",
        "2024-01-13",
    ]


def test_the_default_baseline_holds_500_rows_and_never_the_newest():
    def baseline(*sizes):
        return psi_sql.fit(
            {"dt": np.repeat(range(len(sizes)), sizes), "x": np.zeros(sum(sizes))}, period="dt"
        ).spec.baseline

    assert [baseline(300, 200, 900, 1), baseline(500, 1, 1), baseline(1, 1, 900)] == ["0..1", "0", "0..1"]


def test_a_saved_monitor_needs_neither_its_training_data_nor_its_types(tmp_path):
    train, test = LOANS[LOANS.dt == "2024-01"], LOANS[LOANS.dt != "2024-01"]
    options = {"period": "dt", "segment": "channel"}
    monitor = psi_sql.fit(test, train=train, **options)
    monitor.save(tmp_path / "m.toml")
    loaded = psi_sql.load(tmp_path / "m.toml")
    retyped = test.astype({"score": str, "count": float}).rename(columns={"amount": " AMOUNT "})
    retyped["dt"] = retyped.dt.str.replace("-", "")

    assert loaded.spec.model_dump() == monitor.spec.model_dump()
    assert_same_rows(loaded.run(retyped).summary_rows.rows, psi_sql.run(test, train=train, **options).summary_rows.rows)
    assert_same_rows(
        loaded.run(test, segment=[]).summary_rows.rows,
        psi_sql.run(test, train=train, period="dt", exclude="channel").summary_rows.rows,
    )


def test_text_and_number_columns_of_one_category_match():
    assert psi_sql.psi(["1", "2", "2"], [1.0, 2.0, 2.0]) == psi_sql.psi([True, False], ["TRUE", "false"]) == 0
    assert psi_sql.psi([True, False], [1, 0]) == psi_sql.psi([1, 0], [True, False]) == 0


def test_a_column_that_only_one_side_has_is_named():
    with pytest.warns(psi_sql.PsiWarning) as caught:
        result = psi_sql.run({"a": [1], "b": [1]}, train={"a": [1], "c": [1]})
    assert result.kept() == ["a"]
    assert [str(each.message)[21:] for each in caught] == ["the training data lacks: b.", "the measured data lacks: c."]


def test_new_vanished_and_null_segments():
    data = {"dt": [1, 1, 2, 2], "shop": ["old", None, None, "new"], "x": [0] * 4}
    with pytest.warns(psi_sql.PsiWarning, match="have no rows in 2: old"):
        rows = psi_sql.run(data, period="dt", segment="shop").summary_rows
    assert [(row["shop"], row["status"]) for row in rows if row["period"] == "2"] == [
        (None, "stable"),
        ("new", "no_reference"),
    ]


def test_only_periods_after_the_baseline_drop_a_feature():
    data = {"dt": np.repeat([1, 2, 3], 500), "early": np.repeat([1, 0, 0], 500), "late": np.repeat([0, 0, 1], 500)}
    result = psi_sql.run(data, period="dt", baseline="2")
    assert {name: str(why) for name, why in result.unstable().items()} == {"late": "PSI 27.631 in 3"}
    assert result.kept() == ["early"]
    with pytest.raises(psi_sql.DataError, match="No period comes after the baseline"):
        psi_sql.run(data, period="dt", baseline="3").kept()


def test_a_fractional_period_is_a_number_so_october_is_not_january():
    assert psi_sql.run({"dt": [2024.01, 2024.09, 2024.10], "x": [0] * 3}, period="dt").plan.shown == [
        "2024.01",
        "2024.09",
        "2024.1",
    ]


def test_a_purged_baseline_does_not_pass_unnoticed(duck):
    table = duck.load(LOANS)
    monitor = psi_sql.fit(table, engine=duck.url, period="dt", baseline="2024-01..2024-02")
    duck.execute(f"DELETE FROM {table} WHERE dt = '2024-01' AND grade = 'A'")
    with pytest.warns(psi_sql.PsiWarning, match="but had 1,300"):
        monitor.run(engine=duck.url)
    duck.purge(table, "dt", "2024-01")
    with pytest.raises(psi_sql.DataError, match=r"has 700 rows .* but had 1,300"):
        monitor.run(engine=duck.url)
    with pytest.raises(psi_sql.DataError, match="but had 1,300"):
        monitor.update(duck.new_name(), engine=duck.url)


def test_an_unknown_keyword_is_refused():
    with pytest.raises(psi_sql.SpecError, match="Did you mean 'segment'"):
        psi_sql.run(LOANS, period="dt", segments="channel")


def test_a_duckdb_connection_is_left_as_it_was():
    connection = duckdb.connect()
    connection.from_arrow(pa.table(LOANS)).create("loans")
    state = "FROM (SHOW ALL TABLES) SELECT name UNION ALL FROM duckdb_settings() SELECT value"
    before = connection.execute(state).fetchall()
    result = psi_sql.run("loans", period="dt", engine=connection)
    assert_same_rows(result.summary_rows.rows, EXPECTED)
    assert connection.execute(state).fetchall() == before


def test_a_pyhive_connection_stays_open(warehouse):
    table = warehouse.load(LOANS)
    with closing(hive.connect("127.0.0.1", int(warehouse.url.split(":")[2].split("/")[0]))) as connection:
        assert_same_rows(psi_sql.run(table, period="dt", engine=connection).summary_rows.rows, EXPECTED)
        cursor = connection.cursor()
        cursor.execute("SELECT 1")
        assert cursor.fetchall() == [(1,)]


def test_a_spark_dataframe_and_a_sessions_table(tmp_path):
    spark = servers.spark_session()
    LOANS.to_parquet(tmp_path / "loans.parquet")
    frame = spark.read.parquet(str(tmp_path / "loans.parquet"))
    frame.createOrReplaceTempView("held_loans")
    before = spark.catalog.listTables()
    assert_same_rows(psi_sql.run(frame, period="dt").summary_rows.rows, EXPECTED)
    assert_same_rows(psi_sql.run("held_loans", period="dt", engine=spark).summary_rows.rows, EXPECTED)
    assert spark.catalog.listTables() == before
    spark.catalog.dropTempView("held_loans")


def test_training_counts_are_refused_once_their_bins_are_edited(tmp_path):
    text = psi_sql.fit({"x": range(100)}, bins=2).toml()
    (tmp_path / "m.toml").write_text(text.replace("cuts = [50]", "cuts = [20]"))
    edited = psi_sql.load(tmp_path / "m.toml")
    with pytest.raises(psi_sql.SpecError, match="bins of x have changed"):
        edited.run({"x": range(100)})
    assert edited.run({"x": range(100)}, train={"x": range(100)}).table.psi.item() == 0


def test_a_filter_on_training_data_in_memory_does_not_split_later_data():
    data = {"x": range(100)}
    for monitor in (psi_sql.fit(data, train=data, train_where="x < 50"), psi_sql.fit(data, where="x < 50")):
        (row,) = monitor.run({"x": range(50)}).summary_rows
        assert (row["psi"], row["row_count"], row["reference_row_count"]) == (0, 50, 50)


def test_the_same_rows_give_the_same_last_digit():
    loans = psi_sql.demo_loans()
    shuffled = (loans.sample(frac=1, random_state=seed) for seed in range(6))
    runs = [psi_sql.run(each, period="issue_date", grain="month", against="both").summary_rows for each in shuffled]
    assert all(each == runs[0] for each in runs)
