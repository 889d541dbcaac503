"""The tuned forms of the counting query put every kind of value where the plain form does."""

from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

import psi_sql

pytestmark = pytest.mark.filterwarnings("ignore::psi_sql.PsiWarning")

NUMBERS = [-np.inf, -0.0, 0.0, np.nextafter(0.1, 0), 0.1, np.inf, np.nan, None]
WHOLE = [-(2**62), -999, 0, 1, 2, 3, 2**62, None]
WORDS = ["a", "A", "b", "it's", "", "?", "?", None]
# The column, its bins, and the rows in each bin, with (other) and (missing) last.
FEATURES = {
    "left": (NUMBERS, "cuts = [0, 0.1]", [1, 3, 2, 0, 2]),
    "right": (NUMBERS, 'cuts = [0, 0.1]\nclosed = "right"', [3, 2, 1, 0, 2]),
    "many": (NUMBERS, f"cuts = {list(range(-12, 13))}", [1, *[0] * 12, 4, *[0] * 11, 1, 0, 2]),
    "whole": (WHOLE, "cuts = [0, 2, 3]\nspecial = [-999]", [1, 2, 1, 2, 1, 0, 1]),
    "halves": (WHOLE, "cuts = [-0.5, 1.5, 1e18]", [2, 2, 2, 1, 0, 1]),
    "few": (WHOLE, "values = [0, 3]", [1, 1, 5, 1]),
    "long": (WHOLE, f"values = [{2**62 - 1}, {2**62}]", [0, 1, 6, 1]),
    "words": (WORDS, 'groups = [["a", "b"], ["it\'s"], [""]]\nspecial = ["?"]', [2, 1, 1, 2, 1, 1]),
    "padded": (pa.array(["1  ", " +2. ", "x", "", None, " .35e1", "inf", "-1"]), "cuts = [2]", [2, 3, 1, 2]),
    "flag": ([True] * 3 + [False] * 4 + [None], "groups = [[false], [true]]", [4, 3, 0, 1]),
    "single": (pa.array([0.1, 0.2, 0.3] * 2 + [None] * 2, pa.float32()), "cuts = [0.2, 0.3]", [2, 2, 2, 0, 2]),
}
EXPECTED = {(name, n): rows for name, (*_, counts) in FEATURES.items() for n, rows in enumerate(counts) if rows}
COLUMNS = {name: values for name, (values, *_) in FEATURES.items()}


def monitor_in(folder, top):
    tables = "".join(f"\n[features.{name}]\n{bins}" for name, (_, bins, _) in FEATURES.items())
    (folder / "shapes.toml").write_text(top + tables)
    return psi_sql.load(folder / "shapes.toml")


def test_with_and_without_column_types(engine):
    table = engine.load({"dt": ["2024-01"] * 8, **COLUMNS})
    monitor = monitor_in(engine.folder, f'source = "{table}"\nperiod = "dt"\nbaseline = "2024-01"')

    run = monitor.run(engine=engine.url)
    assert {(row["feature"], row["bin"]): row["row_count"] for row in run.detail_rows if row["row_count"]} == EXPECTED
    for each in (monitor, *(psi_sql.Monitor(run.spec.but(baseline_rows=rows)) for rows in (5_000, 10**6))):
        sql = each.sql(engine.dialect, stage="counts")
        assert "packed" in sql
        assert {(row[0], row[2]): row[4] for row in engine.query(sql)} == EXPECTED


DAYS = [datetime(2024, 1, 30, 23) + timedelta(days=n) for n in range(7)]


@pytest.mark.parametrize(
    ("periods", "grain", "sizes"),
    [
        ([*DAYS, None], "month", {"2024-01": 2, "2024-02": 5}),
        ([f"{day:%Y/%m/%d %H:%M}" for day in DAYS] + [" "], "week", {"2024-01-29": 6, "2024-02-05": 1}),
        (["2024-1", "2024-01", "2024-02", None] * 2, None, {"2024-01": 4, "2024-02": 2}),
        ([9.0, 10.0, 9.0, np.nan] * 2, None, {"9": 4, "10": 2}),
        (["dev", "", "oot", "oot"] * 2, None, {"dev": 2, "oot": 4}),
    ],
)
def test_the_periods_of_data_in_memory(tmp_path, periods, grain, sizes):
    data = pa.table({"dt": periods, **COLUMNS})
    repeated = data.take(np.tile(np.arange(8), 20_000))  # Enough rows for several threads.
    monitor = monitor_in(tmp_path, 'period = "dt"')

    result = monitor.run(pa.concat_tables([repeated, data]), grain=grain, baseline=next(iter(sizes)))

    assert {(row["period"], row["row_count"]) for row in result.summary_rows} == {
        (label, rows * 20_001) for label, rows in sizes.items()
    }
    alone = monitor.run(data, grain=grain, baseline=next(iter(sizes)), features="words")
    assert list(result.wide()["words"]) == pytest.approx(list(alone.wide()["words"]))


TIMES = [datetime(2024, 1, 31), datetime(2024, 1, 31, 9, 5), datetime(2024, 1, 31, 23, 59, 59), datetime(2024, 2, 1)]
STAMPS = {
    "typed": TIMES,
    "iso": ["2024-01-31", "2024-01-31 9:05", "2024-01-31T23:59:59.5", "2024-02-01 00:00"],
    "american": ["1/31/2024", "1/31/2024 9:05", "01/31/2024 11:59 PM", "2/1/2024 0:00"],
    "offset": [
        "2024-01-30T18:30:00-05:30",
        "2024-01-31T09:05Z",
        "2024-02-01 05:29:59.5+05:30",
        "2024-01-31 21:00-03:00",
    ],
    "terse_offset": ["2024-01-30T18:30-0530", "2024-01-31 9:05+00", "2024-02-01 05:29 +0530", "2024-01-31 21:00-03"],
}


@pytest.mark.parametrize("spelling", STAMPS)
def test_a_period_with_a_time_of_day_bounds_the_baseline_and_the_counts(engine, spelling):
    names = ["period_key", "segment_0", "packed", *(f"f{n}" for n in range(9))]  # The first are the query's own.
    table = engine.load({"at": STAMPS[spelling], "branch": [1] * 4, **dict.fromkeys(names, (1, 2, 3, 4))})

    result = psi_sql.run(table, engine=engine.url, period="at", segment="branch", baseline="2024-01-31")

    assert {name: feature.values for name, feature in result.spec.features.items()} == {n: [1, 2, 3] for n in names}
    counted = {(row["feature"], row["period"], row["label"]) for row in result.detail_rows if row["row_count"]}
    places = [("2024-01-31", "1"), ("2024-01-31", "2"), ("2024-01-31", "3"), ("2024-02-01", "(other)")]
    assert counted == {(name, *place) for name in names for place in places}
