"""History in the warehouse: nothing lost, nothing repeated."""

import csv
from pathlib import Path

import pandas as pd
import pytest
import reference
from engines import assert_same_rows

import psi_sql
from psi_sql.runners.hiveserver import HiveServerRunner
from psi_sql.runners.local import DuckDBRunner

LOANS = reference.loans(200, months=("2024-01", "2024-02", "2024-03"))[["amount", "grade", "channel", "dt"]]
MONITOR = psi_sql.fit(LOANS, period="dt", baseline="2024-01", segment="channel", against="both")
FULL = MONITOR.run(LOANS).summary_rows.rows
EARLY, LATE = LOANS[:350], LOANS[350:].reset_index(drop=True)  # February is only half there at first.


class Killed(BaseException):
    pass


def stored(engine, table):
    if engine.dialect == "spark":
        engine.execute(f"REFRESH TABLE {table}")
    return sorted(
        engine.query(f"SELECT * FROM {table}"), key=lambda row: [(cell is not None, cell) for cell in row[:4]]
    )


def start(engine):
    """Store the early rows, then let the rest arrive."""
    source, into = engine.load(EARLY, partition="dt"), engine.new_name()
    MONITOR.update(into, source=source, engine=engine.url)
    engine.append(source, LATE, partition="dt")
    return source, into


def test_history_equals_a_full_run_and_survives_a_purge(dialect_engine):
    engine = dialect_engine
    source, into = start(engine)
    engine.purge(source, "dt", "2024-01")
    url = engine.url + ("?hive.mapred.mode=strict" if engine.dialect == "hive" else "")

    result = MONITOR.update(into, source=source, engine=url)

    assert_same_rows(result.summary_rows.rows, [row for row in FULL if row[1] != "2024-01"])
    assert_same_rows(stored(engine, into), FULL)
    engine.execute(f"DROP TABLE {source}")
    assert_same_rows(MONITOR.run(counts=f"{into}_counts", engine=url).summary_rows.rows, FULL)


def test_a_kill_before_any_statement_loses_and_repeats_nothing(dialect_engine, monkeypatch):
    """Each run gets one step further than the last, from whatever that one left behind."""
    engine = dialect_engine
    source, into = start(engine)
    kind = DuckDBRunner if engine.dialect == "duckdb" else HiveServerRunner
    execute, seen = kind.execute, set()

    def killing(self, sql):
        step = sql[:60] if not sql.startswith("--") else sql[-40:]
        if step not in seen:
            seen.add(step)
            raise Killed
        execute(self, sql)

    with monkeypatch.context() as patch:
        patch.setattr(kind, "execute", killing)
        for _ in range(30):
            try:
                MONITOR.update(into, source=source, engine=engine.url)
                break
            except Killed:
                assert stored(engine, into)

    assert 10 <= len(seen) < 30
    assert_same_rows(stored(engine, into), FULL)
    assert engine.query(f"SELECT SUM(row_count) FROM {into}_counts") == [(2 * len(LOANS),)]
    assert [engine.runner.comment(into + end) for end in ("_draft", "_counts_draft", "_counts_ready")] == [None] * 3


@pytest.mark.parametrize("first", [True, False], ids=["first-update", "later-update"])
@pytest.mark.parametrize("kill_at", range(12))
def test_a_kill_in_the_middle_of_a_statement(duck, monkeypatch, kill_at, first):
    """An interrupted overwrite can leave its table empty on Spark, so do that here."""
    source, into = (duck.load(LOANS), duck.new_name()) if first else start(duck)
    execute, sent = DuckDBRunner.execute, []

    def killing(self, sql):
        sent.append(sql)
        if len(sent) <= kill_at:
            return execute(self, sql)
        if "DELETE" in sql:
            execute(self, sql.split(";")[1])
        raise Killed

    if not first:
        duck.purge(source, "dt", "2024-01")
    with monkeypatch.context() as patch:
        patch.setattr(DuckDBRunner, "execute", killing)
        try:
            MONITOR.update(into, source=source, engine=duck.url)
        except Killed:
            assert first or MONITOR.run(counts=f"{into}_counts", engine=duck.url).plan.shown[0] == "2024-01"
    MONITOR.update(into, source=source, engine=duck.url)
    assert_same_rows(stored(duck, into), FULL)


def test_a_table_that_is_not_ours_is_never_touched(dialect_engine):
    theirs = dialect_engine.load(LOANS)
    with pytest.raises(psi_sql.DataError, match="psi_sql did not create it"):
        MONITOR.update(theirs, source=theirs, engine=dialect_engine.url)
    assert dialect_engine.runner.comment(f"{theirs}_counts") is None


def test_refusals_leave_the_stored_results_alone(duck):
    source, into = start(duck)
    before = stored(duck, into), stored(duck, f"{into}_counts")

    def refused(monitor, message, **options):
        with pytest.raises(psi_sql.PsiError, match=message):
            monitor.update(into, source=source, engine=duck.url, **options)
        assert (stored(duck, into), stored(duck, f"{into}_counts")) == before

    other = psi_sql.fit(LOANS, period="dt", baseline="2024-01", segment="channel", bins=4)
    refused(other, "amount.* made with other bins")
    refused(MONITOR, "made with other bins", where="amount > 0")
    refused(MONITOR, "also has counts of grade", features="amount")
    refused(MONITOR, "made with other segments", segment=[])
    refused(MONITOR, "cannot move", baseline="latest-complete")
    refused(MONITOR, "'2024-04' has no rows", periods="2024-04")
    duck.execute(f"DELETE FROM {source} WHERE dt = '2024-01' AND grade = 'A'")
    refused(MONITOR, r"2024-01 now has \d+ rows, but 200 are stored.*--replace", periods="2024-01")
    MONITOR.update(into, source=source, engine=duck.url, periods="2024-01", replace=True)
    assert stored(duck, into) != before[0]


def test_a_backfill_also_counts_its_references(duck):
    source, into = duck.load(LOANS), duck.new_name()
    result = MONITOR.update(into, source=source, engine=duck.url, periods="2024-03")
    assert_same_rows(stored(duck, into), FULL)
    assert result.plan.shown == ["2024-03"]


def test_exported_counts_give_the_same_result(duck, tmp_path):
    rows = duck.query(MONITOR.sql("duckdb", source=duck.load(LOANS), stage="counts"))

    def export(rows):
        with (tmp_path / "counts.csv").open("w", newline="") as file:
            csv.writer(file).writerows(
                [["feature", "period", "channel", "bin", "label", "row_count", "bins_id", "period_rows"], *rows]
            )
        return tmp_path / "counts.csv"

    assert_same_rows(MONITOR.run(counts=export(rows)).summary_rows.rows, FULL)
    for damaged in (rows[:-1], rows * 2):
        with pytest.raises(psi_sql.DataError, match="incomplete or repeated"):
            MONITOR.run(counts=export(damaged))
    with pytest.raises(psi_sql.DataError, match="incomplete or repeated"):
        MONITOR.run(counts=export(rows[:-1]), features="grade")


def test_version_1_opens_whole_and_a_newer_version_is_refused(duck):
    fixtures = Path(__file__).parent / "fixtures"
    duck.execute((fixtures / "history_v1.sql").read_text())
    monitor = psi_sql.load(fixtures / "monitor_v1.toml")
    before = stored(duck, "v1")
    source = duck.load(pd.DataFrame({"dt": ["2024-03-05"], "channel": "web", "score": 500, "grade": "A"}))

    assert_same_rows(monitor.run(counts="v1_counts", engine=duck.url).summary_rows.rows, before)
    monitor.update("v1", source=source, engine=duck.url)
    assert_same_rows([row for row in stored(duck, "v1") if row[1] != "2024-03"], before)

    duck.execute("COMMENT ON TABLE v1_counts IS 'psi_sql counts, format 2'")
    with pytest.raises(psi_sql.DataError, match=r"format 2.*Upgrade"):
        monitor.run(counts="v1_counts", engine=duck.url)
    with pytest.raises(psi_sql.DataError, match=r"format 2.*Upgrade"):
        monitor.update("v1", source=source, engine=duck.url)


def test_a_duckdb_history_can_be_kept_from_a_file(duck, tmp_path):
    into = duck.new_name()
    for rows in (EARLY, LOANS):
        rows.to_csv(tmp_path / "loans.csv", index=False)
        MONITOR.update(into, source=str(tmp_path / "loans.csv"), engine=duck.url)
    assert_same_rows(stored(duck, into), FULL)


@pytest.mark.filterwarnings("ignore:These segments")
@pytest.mark.parametrize("periods", [None, "2024-03"])
def test_a_partial_period_is_finished_after_missed_runs_and_despite_a_stray_future_row(duck, periods):
    stray = EARLY[:1].assign(dt="2999-01")
    source, into = duck.load(pd.concat([EARLY, stray], ignore_index=True)), duck.new_name()
    MONITOR.update(into, source=source, engine=duck.url, against="baseline")
    duck.append(source, LATE)
    MONITOR.update(into, source=source, engine=duck.url, against="baseline", periods=periods)
    found = [row for row in stored(duck, into) if row[1] != "2999-01"]
    assert_same_rows(found, [row for row in FULL if row[3] == "baseline"])
