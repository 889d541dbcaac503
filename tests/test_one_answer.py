"""Every engine, query shape and storage type gives the reference's answer."""

import warnings
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import reference
from engines import assert_same_rows

import psi_sql

LOANS = reference.loans()
FEATURES = [name for name in LOANS if name not in ("dt", "channel")]


def expected_row(row):
    same = LOANS[LOANS.channel.fillna("") == (row["channel"] or "")] if "channel" in row else LOANS
    months = sorted(LOANS.dt.unique())
    other = (
        "2024-01" if row["against"] == "baseline" else dict(zip(months[1:], months, strict=False)).get(row["period"])
    )
    if other is None:
        return {"psi": None, "status": "no_reference", "reference": None, "noise": None}
    count = reference.binner(LOANS[LOANS.dt == "2024-01"][row["feature"]])
    now, then = (count(same[same.dt == month][row["feature"]]) for month in (row["period"], other))
    psi, status, noise = reference.verdict(now, then)
    terms = [reference_term(p, q) for p, q in zip(now / now.sum(), then / then.sum(), strict=True)]
    return {
        "psi": psi,
        "status": "baseline" if row["period"] == other else status,
        "reference": other,
        "noise": noise,
        "row_count": now.sum(),
        "reference_row_count": then.sum(),
        "missing_rate": now[-1] / now.sum(),
        "reference_missing_rate": then[-1] / then.sum(),
        "empty_psi": sum(term for term, a, b in zip(terms, now, then, strict=True) if not a or not b),
        **({"top_rate": now[np.argmax(terms)] / now.sum()} if psi else {}),
    }


def reference_term(p, q):
    p, q = p or 1e-6, q or 1e-6
    return (p - q) * np.log(p / q)


@pytest.mark.parametrize(
    "options",
    [{"features": FEATURES}, {"features": ["sparse", "grade", "count"], "segment": "channel"}],
    ids=["tuned", "plain-by-segment"],
)
def test_run_and_generated_sql_equal_the_reference(engine, options):
    table = engine.load(LOANS)
    result = psi_sql.run(table, engine=engine.url, period="dt", against="both", **options)

    assert len(result.summary_rows.rows) == len(options["features"]) * 6 * (3 if "segment" in options else 1)
    for row in result.summary_rows:
        expected = expected_row(row)
        assert {key: row[key] for key in expected} == pytest.approx(expected, abs=1e-9), row
    sql = psi_sql.Monitor(result.spec).sql(engine.dialect)
    assert ("packed" in sql) == (len(options["features"]) > 8)
    assert_same_rows(engine.query(sql), result.summary_rows.rows)


@pytest.mark.parametrize("where", ["channel = 'web' AND grade = 'B'", "dt = '2024-02'"])
@pytest.mark.parametrize("reference_by", [{"period": "dt", "baseline": "2024-02"}, {"train_where": "count = 1"}])
def test_keys_that_a_filter_makes_constant_on_hive(engines, where, reference_by):
    """Hive's constant folding mixes up columns in some plans."""
    hive, options = engines("hive"), {"features": "score", "segment": "channel,grade", "where": where, **reference_by}
    with warnings.catch_warnings(action="ignore"):
        monitor = psi_sql.fit(hive.load(LOANS), engine=hive.url, **options)
        assert_same_rows(hive.query(monitor.sql("hive")), psi_sql.run(LOANS, **options).summary_rows.rows)


def test_every_stage_runs(dialect_engine):
    engine = dialect_engine
    table = engine.load({"dt": ["2024-01"] * 4 + ["2024-02"], "age": [24, 25, 40, None, 30]})
    (engine.folder / "age.toml").write_text(f'source = "{table}"\nperiod = "dt"\n[features.age]\ncuts = [25, 40]')
    monitor = psi_sql.load(engine.folder / "age.toml")

    def stage(name):
        return engine.query(monitor.sql(engine.dialect, stage=name, baseline="2024-01"))

    assert sorted(stage("bins")) == [("2024-01", 0), ("2024-01", 1), ("2024-01", 2), ("2024-01", 4), ("2024-02", 1)]
    assert [row[1:5] for row in stage("counts")] == [
        ("2024-01", 0, "(-inf, 25)", 1),
        ("2024-01", 1, "[25, 40)", 1),
        ("2024-01", 2, "[40, inf)", 1),
        ("2024-01", 4, "(missing)", 1),
        ("2024-02", 1, "[25, 40)", 1),
    ]
    assert [row[-1] for row in stage("rates")] == [0.25, 0.25, 0.25, 0, 0.25, 0, 1, 0, 0, 0]
    assert sum(row[-1] for row in stage("detail")) == pytest.approx(reference.psi([0, 1, 0, 0], [1, 1, 1, 1]))


def test_storage_type_never_moves_a_row(engine):
    rng = np.random.default_rng(2)
    texts = [None if n == 0 else f"{0.0499 + n * 0.0037:.4f}" for n in rng.integers(0, 30, 600)]
    doubles = pa.array(texts).cast(pa.float64())
    stored = {
        "f": doubles.cast(pa.float32()),
        "d": pa.array([text and Decimal(text) for text in texts], pa.decimal128(38, 20)),
        "s": pa.array([f" {text}" if text else "" for text in texts]),
        "nan": pa.array([float(text or "nan") for text in texts]),
    }
    monitor = psi_sql.fit(dict.fromkeys(stored, doubles))
    table = engine.load(stored)

    assert [row["psi"] for row in monitor.run(table, engine=engine.url).summary_rows] == [0] * 4
    assert [row[4] for row in engine.query(monitor.sql(engine.dialect, source=table))] == [0] * 4
    assert psi_sql.fit(table, engine=engine.url).features == monitor.features


def test_odd_values_land_in_one_bin(engine):
    numbers = [-np.inf, -0.0, 0.0, np.nextafter(0.1, 0), 0.1, np.inf, np.nan, None]
    texts = ["-inf", "-0.0", "30D", "1_000", "1e-1", "Infinity", "NaN", ""]
    long = [2**53, 2**53 + 1, 2**53 + 1, 2**53 + 2, 0, 0, 0, None]
    flags = [True, True, True, False, False, False, False, None]
    table = engine.load({"n": numbers, "t": texts, "long": long, "flag": flags, "dt": ["2024-01"] * 8})
    (engine.folder / "odd.toml").write_text(
        f'source = "{table}"\nperiod = "dt"\nbaseline = "2024-01"\n'
        "[features.n]\ncuts = [0, 0.1]\n[features.t]\ncuts = [0, 0.1]\nspecial = ['30D']\n"
        f"[features.long]\nvalues = [{2**53}, {2**53 + 1}]\n[features.flag]\ngroups = [[false], [true]]"
    )
    monitor = psi_sql.load(engine.folder / "odd.toml")
    expected = {"flag": [4, 3, 0, 1], "long": [1, 2, 4, 1], "n": [1, 3, 2, 2], "t": [1, 1, 2, 1, 1, 2]}

    with pytest.warns(psi_sql.PsiWarning, match=r"not a number .* t \(1 rows\)"):
        result = monitor.run(engine=engine.url)
    assert result.detail.groupby("feature").row_count.agg(list).to_dict() == expected
    assert_same_rows(engine.query(monitor.sql(engine.dialect, stage="detail")), result.detail_rows.rows)
    fitted = psi_sql.fit(table, engine=engine.url, features="long,flag")
    assert fitted.features["long"].values == [0, 2**53, 2**53 + 1, 2**53 + 2]
    assert fitted.features["flag"].groups == [[False], [True]]


HOSTILE = ["o'k", "ok", 'say "x"', "a\\b", "a\\", "${x}", "${system:user.name}", "{{ x }}", "50%", "a;b", "-- c"]
HOSTILE += ["北京", "😀", "", " ", "a\nb", "a\tb", "`", "slot_0", "(missing)", "NULL", "a,b/c~d#e@f=g"]


def test_names_and_values_stay_data(engine):
    names = ["select", "it's a %s", "金额", 'a`b"c', "{{ x }}", "${x}"]
    values = HOSTILE * 2 + [value for n, value in enumerate(HOSTILE) for _ in range(n + 1)]
    periods = ["d'ev;"] * 2 * len(HOSTILE) + ["${oot}"] * (len(values) - 2 * len(HOSTILE))
    data = {"order": periods, "status": ["a\\'b,\n"] * len(values), **dict.fromkeys(names, values)}
    table = engine.load(data)
    options = {"period": "order", "segment": "status", "features": names, "engine": engine.url}

    result = psi_sql.run(table, baseline="d'ev;", **options)

    psi = reference.psi(range(1, len(HOSTILE) + 1), [2] * len(HOSTILE))
    assert [(r["feature"], r["segment_status"], r["psi"]) for r in result.summary_rows if r["period"] == "${oot}"] == [
        (name, "a\\'b,\n", pytest.approx(psi)) for name in sorted(names)
    ]
    assert result.spec.features["select"].groups == [[value] for value in sorted(HOSTILE)]
    assert_same_rows(engine.query(psi_sql.Monitor(result.spec).sql(engine.dialect)), result.summary_rows.rows)


DAYS = [date(2023, 12, 31), date(2024, 1, 1), date(2024, 2, 29), date(2024, 3, 3), date(2024, 10, 5)]
LABELS = {
    "day": ["2023-12-31", "2024-01-01", "2024-02-29", "2024-03-03", "2024-10-05"],
    "week": ["2023-12-25", "2024-01-01", "2024-02-26", "2024-02-26", "2024-09-30"],
    "month": ["2023-12", "2024-01", "2024-02", "2024-03", "2024-10"],
    "quarter": ["2023-Q4", "2024-Q1", "2024-Q1", "2024-Q1", "2024-Q4"],
    "year": ["2023", "2024", "2024", "2024", "2024"],
}
SPELLINGS = {
    "date": ("week", DAYS),
    "timestamp": ("quarter", [datetime(day.year, day.month, day.day, 23, 59) for day in DAYS]),
    "packed": ("week", [int(f"{day:%Y%m%d}") for day in DAYS]),
    "packed_double": ("month", [float(f"{day:%Y%m}") for day in DAYS]),
    "named": ("quarter", [f"{day:%b-%Y}" for day in DAYS]),
    "short_year": ("year", [f"{day:%d-%b-%y}" for day in DAYS]),
    "chinese": ("day", [f"{day.year}年{day.month}月{day.day}日" for day in DAYS]),
    "american": ("month", [f"{day.month}/{day.day}/{day.year} 9:30" for day in DAYS]),
    "quarters": ("quarter", [f"{day.year}Q{(day.month + 2) // 3}" for day in DAYS]),
    "zoned": ("day", [f"{day - pd.Timedelta(days=1):%Y-%m-%d}T21:30:00-05:00" for day in DAYS]),
}


@pytest.fixture(scope="module")
def calendar(engine):
    return engine.load({"x": range(5), **{name: values for name, (_, values) in SPELLINGS.items()}})


@pytest.mark.parametrize("name", SPELLINGS)
def test_periods_in_every_spelling(engine, calendar, name):
    grain = SPELLINGS[name][0]
    result = psi_sql.run(calendar, engine=engine.url, period=name, grain=grain, features="x", baseline="2023")
    rows = {row["period"]: row["row_count"] for row in result.summary_rows}
    assert list(rows.items()) == [(label, LABELS[grain].count(label)) for label in sorted(set(LABELS[grain]))]
    assert result.spec.features["x"].values == [0]


def test_impossible_dates_are_left_out_and_a_moving_baseline_is_found_in_sql(engine):
    dt = ["2023-01-31"] * 100 + ["2023-02-28"] * 100 + ["2023-03-01"] * 50 + ["2023-02-30", None, "soon"]
    table = engine.load({"dt": dt, "x": [0] * 150 + [1] * 103})
    with pytest.warns(psi_sql.PsiWarning) as caught:
        result = psi_sql.run(table, engine=engine.url, period="dt", grain="month", baseline="latest-complete")
    assert [str(each.message)[:20] for each in caught] == ["Left out 1 rows whos", "Left out 2 of 252 ro"]
    assert [(row["row_count"], row["reference"]) for row in result.summary_rows] == [
        (n, "2023-02") for n in (100, 100, 50)
    ]
    assert_same_rows(engine.query(psi_sql.Monitor(result.spec).sql(engine.dialect)), result.summary_rows.rows)


def test_numbered_periods_are_ordered_by_value(engine):
    table = engine.load({"week": [9, 9, 10, 10, 11, 100], "x": [0, 1, 0, 1, 1, 1]})
    result = psi_sql.run(table, engine=engine.url, period="week", baseline="9..10", against="both")
    assert [row["reference"] for row in result.summary_rows] == [
        "9..10",
        None,
        "9..10",
        "9",
        "9..10",
        "10",
        "9..10",
        "11",
    ]
    assert_same_rows(engine.query(psi_sql.Monitor(result.spec).sql(engine.dialect)), result.summary_rows.rows)


def test_scorecard_conventions_with_training_counts(engine):
    data = {
        "part": ["train"] * 10 + ["test"] * 10,
        "age": [20] * 4 + [30] * 4 + [None] * 2 + [20] * 2 + [30] * 3 + [None] * 5,
        "job": list("aaaaabbbzz") + list("aabbbbbzzz"),
        "gone": [1.0] * 5 + [2.0] * 5 + [None] * 10,
    }
    table = engine.load(data)
    (engine.folder / "card.toml").write_text(
        f'source = "{table}"\ntrain_where = "part = \'train\' -- the development sample"\n'
        '[features.age]\ncuts = [20]\nclosed = "right"\nmissing_bin = 1\npoints = [10, 30]\n'
        '[features.job]\ngroups = [["a"], ["b"]]\nother_bin = 0\npoints = [5, 0]\n'
        '[features.gone]\nmissing = "ignore"'
    )
    monitor = psi_sql.load(engine.folder / "card.toml").fit(engine=engine.url)
    result = monitor.run(engine=engine.url)

    age, gone, job = result.summary_rows
    assert (age["psi"], age["points_shift"]) == pytest.approx((reference.psi([2, 8], [4, 6]), 4))
    assert (age["reference"], age["missing_rate"], age["reference_missing_rate"]) == ("train", 0.5, 0.2)
    assert (job["psi"], job["points_shift"]) == pytest.approx((reference.psi([5, 5], [7, 3]), -1))
    assert (gone["psi"], gone["status"], gone["missing_rate"], gone["points_shift"]) == (None, "inconclusive", 1, None)
    assert_same_rows(engine.query(monitor.sql(engine.dialect)), result.summary_rows.rows)


def test_psi_over_a_table_of_rates(engine):
    rates = {"2024-9": {"a": 0.5, "b": 0.4, "c": 0.1}, "2024-10": {"a": 0.5, "b": 0.5}, "2024-12": {"a": 0.3, "b": 0.7}}
    rows = [{"feature": "x", "bins": b, "rate": r, "dt": dt} for dt, shares in rates.items() for b, r in shares.items()]
    table = engine.load(pa.Table.from_pylist(rows))

    found = engine.query(psi_sql.Monitor().sql(engine.dialect, rates=table, against="both", baseline="first"))

    vanished, moved = reference.psi([5, 5, 0], [5, 4, 1]), reference.psi([3, 7], [5, 5])
    assert_same_rows(
        [row[1:10] for row in found[1:]],
        [
            ("2024-09", "previous", None, None, "no_reference", None, None, None, None),
            ("2024-10", "baseline", "2024-09", vanished, "shifted", None, None, None, "c"),
            ("2024-10", "previous", "2024-09", vanished, "shifted", None, None, None, "c"),
            ("2024-12", "baseline", "2024-09", reference.psi([3, 7, 0], [5, 4, 1]), "shifted", None, None, None, "c"),
            ("2024-12", "previous", "2024-10", moved, "watch", None, None, None, "a"),
        ],
    )


def test_columns_that_are_no_features_are_skipped(dialect_engine):
    size = 60
    table = dialect_engine.load(
        {
            "dt": ["2024-01", "2024-02"] * (size // 2),
            "loan_id": range(size),
            "born": [date(1990, 1, 1)] * size,
            "opened": ["Aug-2017"] * size,
            "note": [f"note {n}" for n in range(size)],
            "tags": [[1]] * size,
            "nothing": pa.array([None] * size, pa.float64()),
            "no_text": pa.array([None] * size, pa.string()),
        }
    )
    with pytest.warns(psi_sql.PsiWarning, match="cannot be binned: tags"):
        result = psi_sql.run(table, engine=dialect_engine.url, period="dt")
    assert result.wide().to_dict("list") == {"nothing": [0, 0], "no_text": [0, 0]}
    assert all(name in " ".join(result.notes) for name in ("loan_id", "born", "opened", "note"))
    with pytest.raises(psi_sql.SpecError, match="tags holds neither"):
        psi_sql.run(table, engine=dialect_engine.url, period="dt", features="tags")
