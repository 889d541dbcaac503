"""The command line, as a user meets it."""

import csv
import io
import json
import re
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest
import reference
from engines import assert_same_rows

import psi_sql

LOANS = reference.loans(600)
RUN = ("run", "loans.csv", "--period", "dt")
COLUMNS = (
    "feature,period,against,reference,psi,status,noise,row_count,reference_row_count,"
    "top_bin,top_rate,top_reference_rate,missing_rate,reference_missing_rate,empty_psi,points_shift"
)


@pytest.fixture(autouse=True)
def loans(tmp_path):
    LOANS.to_csv(tmp_path / "loans.csv", index=False)


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_csv_and_json_carry_full_precision(cli):
    expected = psi_sql.run(LOANS, period="dt", against="both").table
    code, out, err = cli(*RUN, "--against", "both", "--format", "csv")
    assert (code, out.splitlines()[0]) == (0, COLUMNS)
    assert err == "The baseline is 2024-01, with 600 rows. Choose another with --baseline.\n"
    assert [float(row["psi"] or "nan") for row in records(out)] == pytest.approx(
        list(expected.psi), abs=1e-14, nan_ok=True
    )
    assert cli(*RUN, "--against", "both", "-o", "psi.json")[1] == ""
    assert list(pd.read_json("psi.json").status) == list(expected.status)


def test_detail_and_wide(cli):
    detail = json.loads(cli(*RUN, "--features", "grade", "--detail", "--format", "json")[1])
    assert list(detail[0]) == [
        "feature",
        "period",
        "against",
        "bin",
        "label",
        "row_count",
        "rate",
        "reference_rate",
        "psi",
    ]
    assert [row["label"] for row in detail[:6]] == ["A", "B", "C", "D", "(other)", "(missing)"]
    wide = cli(*RUN, "--features", "x*", "--exclude", "X0", "--exclude", "x1", "--wide")[1].splitlines()
    assert [line.split()[0] for line in wide] == ["period", "2024-01", "2024-02", "2024-04"]
    assert wide[0].split()[1:] == ["x2", "x3", "x4"]


def test_the_table_fits_80_columns_with_300_features_worst_first(cli):
    rng = np.random.default_rng(0)
    data = {f"a_rather_long_name_of_a_特征_that_ends_in_{n}": rng.normal(size=3600) for n in range(300)}
    data["a_rather_long_name_of_a_特征_that_ends_in_250"][-300:] += 2
    pd.DataFrame({"dt": np.repeat(pd.date_range("2024-01-01", periods=12), 300), **data}).to_parquet("wide.parquet")
    lines = cli("run", "wide.parquet", "--period", "dt")[1].splitlines()
    assert max(len(line) + line.count("特") + line.count("征") for line in lines) <= 80
    assert re.fullmatch(r"a_rather.*….*_in_250 .* \d\.\d{3}!!  shifted", lines[3])
    assert sum("_in_" in line for line in lines[:304]) == 300


def test_select_prints_what_to_keep_and_why_not(cli):
    code, out, err = cli("select", "loans.csv", "--train-where", "dt = '2024-01'", "--features", "x0,grade")
    assert (code, out) == (0, "x0\n")
    assert re.fullmatch(r"Dropped grade: PSI \d\.\d{3} in all\n", err)


def test_fail_on_looks_at_the_newest_period_or_those_named(cli):
    pd.DataFrame({"dt": np.repeat([1, 2, 3], 600), "x": np.repeat([0, 1, 0], 600)}).to_csv("blip.csv", index=False)
    blip = ("run", "blip.csv", "--period", "dt", "--fail-on", "shifted")
    assert [
        cli(*blip, *more)[0] for more in ([], ["--periods", "2..3"], ["--against", "previous"], ["--periods", "4"])
    ] == [0, 3, 3, 1]


def test_fit_then_sql_then_update(cli):
    with duckdb.connect("risk.db") as database:
        database.execute("CREATE TABLE loans AS FROM 'loans.csv'")
    engine = ("--engine", "duckdb:///risk.db")
    assert cli("fit", "loans", *engine, "--period", "dt", "-o", "m.toml")[0] == 0
    assert cli("update", "m.toml", *engine, "--into", "psi", "--fail-on", "shifted")[0] == 3
    expected = psi_sql.run(LOANS, period="dt").summary_rows.rows
    with duckdb.connect("risk.db") as database:
        assert_same_rows(database.execute(cli("sql", "m.toml", "--dialect", "duckdb")[1]).fetchall(), expected)
        assert_same_rows(database.execute("FROM psi ORDER BY 1, 2").fetchall(), expected)


def test_sql_for_a_file_keeps_the_spaces_in_its_categories(cli):
    padded = LOANS.assign(grade=" " + LOANS.grade)
    padded.to_csv("loans.csv", index=False)
    found = duckdb.execute(cli("sql", *RUN[1:])[1]).fetchall()
    assert_same_rows(found, psi_sql.run(padded, period="dt").summary_rows.rows)


def test_sql_for_a_file_reads_it_as_run_does(cli):
    assert_same_rows(
        duckdb.execute(cli("sql", *RUN[1:])[1]).fetchall(), psi_sql.run(LOANS, period="dt").summary_rows.rows
    )
    LOANS.assign(x0=LOANS.x0.round(2).astype(str) + "%").to_csv("loans.csv", index=False)
    assert "needs cleaning" in cli("sql", *RUN[1:])[2]


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%m/%d/%Y", "%b-%Y", "%Y%m%d"])
@pytest.mark.parametrize(
    "condition", ["dt < '2024-02-01'", "dt < '2024-02'", "dt <= '{own}'", "month(dt) = 1", "DT < DATE '2024-02-01'"]
)
def test_where_reads_a_files_dates_as_dates(cli, spelling, condition):
    condition = condition.format(own=pd.Timestamp("2024-01-15").strftime(spelling))
    LOANS.assign(dt=pd.to_datetime(LOANS.dt + "-15").dt.strftime(spelling)).to_csv("dated.csv", index=False)
    rows = records(cli("run", "dated.csv", "--period", "dt", "--train-where", condition, "--format", "csv")[1])
    assert {row["reference_row_count"] for row in rows} == {"600"}


def test_a_spreadsheet_runs_no_category_as_a_formula(cli):
    values = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "-999", "\t=x", "plain"]
    pd.DataFrame({"dt": [1] * 7 + [2] * 7, "=name": values * 2}).to_parquet("risky.parquet")
    rows = records(
        cli("run", "risky.parquet", "--period", "dt", "--features", "=name", "--detail", "--format", "csv")[1]
    )
    assert [row["label"] for row in rows[:7]] == ["'\t=x", "'+cmd", "'-2+3", "-999", "'=1+1", "'@SUM(A1)", "plain"]
    assert rows[0]["feature"] == "'=name"


MONITOR = 'source = "loans.csv"\nperiod = "dt"\n'
CUTS = MONITOR + "[features.score]\ncuts = [600]\n"


@pytest.mark.parametrize(
    ("arguments", "monitor", "code", "message"),
    [
        ([*RUN, "--features", "scor"], "", 2, "no column 'scor'. Did you mean 'score'?"),
        ([*RUN, "--features", "y*"], "", 2, "matches 'y*'"),
        ([*RUN, "--baseline", "2023-12"], "", 1, "'2023-12' has no rows in loans.csv. Its periods run from '2024-01'"),
        ([*RUN, "--baseline", "2024-13"], "", 2, "is not a period"),
        ([*RUN, "--baseline", "2024-02..2024-01"], "", 2, "runs backwards"),
        ([*RUN, "--grain", "week"], "", 2, "whole months"),
        ([*RUN, "--bins", "1"], "", 2, "bins is 1"),
        ([*RUN, "--bins", "many"], "", 2, "--bins"),
        ([*RUN, "--empty", "2"], "", 2, "between 0 and 1"),
        ([*RUN, "--watch", "0.3"], "", 2, "above shifted"),
        ([*RUN, "--method", "chimerge"], "", 2, "--target"),
        ([*RUN, "--min-share", "0.1"], "", 2, "no effect without --method chimerge"),
        ([*RUN, "--where", "score >"], "", 1, "DuckDB refused"),
        ([*RUN, "--where", "score < 0"], "", 1, "no rows to measure"),
        ([*RUN, "--where", "dt = '2024-01'"], "", 1, "only the period 2024-01"),
        ([*RUN, "--train-where", "score < 0"], "", 1, "training data in loans.csv has no rows"),
        ([*RUN, "--period-format", "%d/%m/%Y"], "", 1, "does not read as %d/%m/%Y"),
        ([*RUN, "-o", "loans.csv"], "", 2, "would be overwritten"),
        ([*RUN, "--report", "psi.pdf"], "", 2, ".html or .xlsx"),
        ([*RUN, "--perod", "dt"], "", 2, "--period"),
        ([*RUN, "--engine", "hive://127.0.0.1:1"], "", 2, "--engine cannot read loans.csv"),
        (["run", "loans.csv"], "", 2, "nothing to compare"),
        (["run", "loans.csv", "--period", "grade"], "", 2, "no order"),
        (["run", "risk.loans", "--period", "dt"], "", 2, "say where with --engine"),
        (["run", "loans", "--period", "dt", "--engine", "mysql://me:secret@db"], "", 2, "needs an engine"),
        (["run", "m.toml"], MONITOR + "basline = '2024-01'", 2, "Unknown key 'basline'. Did you mean 'baseline'?"),
        (["run", "m.toml"], MONITOR + "[features.score]\ncut = [1]", 2, "'features.score.cut'. Did you mean 'cuts'?"),
        (["run", "m.toml"], MONITOR + "[features.score]\ncuts = [2, 1]", 2, "features.score.cuts must rise"),
        (["run", "m.toml"], MONITOR + "[features.grade]\ngroups = [['A'], ['A']]", 2, "names 'A' twice"),
        (["run", "m.toml"], MONITOR + "period = 'x'", 2, "not valid TOML"),
        (["run", "m.toml"], "version = 2\nnew_key = 1", 2, "Upgrade psi_sql"),
        (["run", "m.toml"], CUTS + "points = [1]", 2, "points has 1 entries for 2"),
        (["run", "m.toml"], CUTS + "reference_counts = [1, 2]\n[features.x0]", 2, "x0 has no reference_counts"),
        (["run", "m.toml"], CUTS + "method = 'width'", 2, "never refitted"),
        (["run", "m.toml", "--bins", "5"], CUTS, 2, "--bins has no effect"),
        (["sql", "m.toml", "--source", "loans"], CUTS, 2, "baseline must be named"),
        (["sql", "m.toml", "--source", "loans"], MONITOR + "[features.score]", 2, "--stage profile"),
        (["update", "m.toml", "--into", "psi"], CUTS + "", 2, "cannot move"),
    ],
)
def test_bad_input_gets_one_clear_line(cli, tmp_path, arguments, monitor, code, message):
    (tmp_path / "m.toml").write_text(monitor)
    found, out, err = cli(*arguments)
    assert (found, out, err.count("\n")) == (code, "", 1)
    assert message in err
    assert "secret" not in err


@pytest.mark.parametrize("options", [["--period", "id"], ["--period", "dt", "--segment", "id"]])
@pytest.mark.parametrize("size", [60_000, 3_000_000])
def test_an_id_as_period_or_segment_is_refused(cli, options, size):
    duckdb.execute(f"COPY (SELECT range AS id, range % 2 AS dt, range % 7 AS x FROM range({size})) TO 'ids.parquet'")
    code, _, err = cli("run", "ids.parquet", *options)
    assert (code, "Is --period or --segment an id?" in err) == (1, True)


def test_help_and_sql_import_no_heavy_library(tmp_path):
    (tmp_path / "m.toml").write_text(CUTS.replace("loans.csv", "loans"))
    script = (
        "import sys; from psi_sql.cli import main; assert not main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    )

    def imported(*arguments):
        done = subprocess.run(
            [sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True, check=True
        )
        return set(done.stderr.split())

    assert not imported("--help") & {"sqlglot", "pydantic", "duckdb", "pandas"}
    assert not imported("sql", "m.toml", "--baseline", "2024-01") & {"duckdb", "pyhive", "pandas"}
    assert not imported(*RUN) & {"pyhive", "pandas", "plotly"}


def test_a_files_categories_are_as_exact_as_a_tables(tmp_path):
    data = pd.DataFrame({"term": [" 36 months", "36 months", "60 months ", "e\u0301", "\u00e9"], "n": range(5)})
    for name, title in (("clean.csv", ""), ("titled.csv", "Notes offered by Prospectus\n")):
        (tmp_path / name).write_text(title + data.to_csv(index=False), encoding="utf-8")
        with pytest.warns(psi_sql.PsiWarning) as caught:
            assert psi_sql.fit(tmp_path / name).features == psi_sql.fit(data).features
        assert "holds both ' 36 months' and '36 months'" in str(caught[-1].message)
