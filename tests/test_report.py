"""What the reports say, and the figures for notebooks."""

import html
import math
import re
import subprocess
import sys
from string import Formatter

import duckdb
import pytest

import psi_sql
from psi_sql.report import digest as digests
from psi_sql.report import figure
from psi_sql.report.digest import Digest
from psi_sql.report.verdict import Verdict
from psi_sql.texts import TEXTS, cause

HOSTILE = [
    "</script><script>f()",
    "=1+1",
    "<img src=x>&amp;",
    "%{x} {{7*7}}",
    "$x$",
    "<r>中文</r>",
    "http://localhost/",
]


def table(columns, *parts):
    """Return columns in which each row occurs as often as a part says."""
    rows = [row for part in parts for row, times in part.items() for _ in range(times)]
    return dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))


def months(*shares, rows=None):
    """Return a month of x for each share of the value "a"."""
    sizes = rows or [1000] * len(shares)
    counts = [round(share * size) for share, size in zip(shares, sizes, strict=True)]
    parts = [
        {(f"2024-{n + 1:02}", "a"): count, (f"2024-{n + 1:02}", "b"): size - count}
        for n, (count, size) in enumerate(zip(counts, sizes, strict=True))
    ]
    return table(["dt", "x"], *parts)


def hostile_result():
    """Markup, formulas and templates as the names of features, categories, periods and a segment."""
    parts = [
        {(period, "<b>s", *[value] * 3): 20 + slope * n for n, value in enumerate(HOSTILE)}
        for period, slope in (("<i>dev", 0), ("%{y}</script>", 90))
    ]
    data = table(["dt", "=seg", *HOSTILE[:3]], *parts)
    return psi_sql.run(data, period="dt", baseline="<i>dev", segment=["=seg"])


def verdict_of(data, **options):
    result = psi_sql.run(data, **({"period": "dt", "baseline": "first"} | options))
    return Verdict(Digest(result, "en"), result.spec.comparisons[0])


@pytest.fixture(scope="module")
def drifting():
    return psi_sql.run(months(0.5, 0.5, 0.7, 0.9), period="dt", baseline="first")


def test_both_languages_have_the_same_blanks():
    for key, pair in TEXTS.items():
        english, chinese = ({(name, spec) for _, name, spec, _ in Formatter().parse(text) if name} for text in pair)
        assert english == chinese, key


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [(0.02, 0.31, "a rose from 2% to 31%"), (0.503, 0.501, "a fell from 50.30% to 50.10%"), (0.5, 0.5, "")],
)
def test_a_cause_never_shows_a_move_between_equal_figures(before, after, expected):
    assert cause({"top_bin": "a", "top_reference_rate": before, "top_rate": after}) == expected


def test_a_cause_does_not_start_with_a_bare_number():
    assert cause({"top_bin": "1", "top_reference_rate": 0.2, "top_rate": 0.1}) == "the value 1 fell from 20% to 10%"


@pytest.mark.parametrize(
    ("data", "options", "headline"),
    [
        (months(0.5, 0.5), {}, "2024-02: Every feature is stable"),
        (months(0.5, 0.7), {}, "2024-02: 1 of 1 feature to watch, none shifted"),
        (months(0.5, 0.9), {}, "2024-02: 1 of 1 feature shifted"),
        (months(0.5, 0.8, rows=[10, 10]), {}, "2024-02: No move found, but 1 of 1 feature could not be judged"),
        (months(0.5, 0.9), {"baseline": "2024-02"}, "2024-02: Part of the baseline, so not judged"),
        (months(0.5, 0.9), {"against": "previous", "periods": "2024-01"}, "2024-01: Nothing to compare with"),
        (
            months(0.9),
            {"period": None, "baseline": None, "train": months(0.5), "features": "x"},
            "1 of 1 feature shifted",
        ),
    ],
)
def test_the_headline_gives_the_verdict(data, options, headline):
    assert verdict_of(data, **options).headline == headline


def test_a_move_dates_from_the_start_of_its_unbroken_run():
    assert verdict_of(months(0.5, 0.9, 0.5, 0.7, 0.9)).standings[0].since == "2024-04"


def test_a_move_that_has_passed_is_still_named():
    verdict = verdict_of(months(0.5, 0.9, 0.9, 0.5))
    assert (verdict.flagged, verdict.earlier) == ([], "Last moved in an earlier period: x (2024-03).")


def test_periods_with_no_order_are_all_judged():
    rows = {("dev", "a"): 500, ("dev", "b"): 500, ("oot", "a"): 900, ("oot", "b"): 100}
    verdict = verdict_of(table(["dt", "x"], rows, {("test", "a"): 50, ("test", "b"): 50}), baseline="dev")
    assert verdict.headline == "oot, test: 1 of 1 feature shifted"
    assert (verdict.standings[0].row["period"], verdict.standings[0].since) == ("oot", None)


def test_a_thin_newest_period_and_a_gap_are_pointed_out():
    assert verdict_of(months(*[0.5] * 6, rows=[1000, 0, 0, 1000, 1000, 200])).cautions == [
        "2024-06 has 200 rows, under half of the usual 1,000. It may be incomplete.",
        "These periods have no rows: 2024-02..2024-03.",
    ]


def test_month_ends_have_no_gaps_to_point_out():
    assert verdict_of({"dt": ["2024-01-31", "2024-02-29", "2024-03-31"] * 9, "x": [1] * 27}).cautions == []


def test_a_move_that_reaches_the_first_period_shown_may_be_older():
    assert verdict_of(months(0.5, 0.9, 0.9), periods="2024-03").standings[0].since == "2024-03 or earlier"


def test_steady_growth_is_not_thin():
    digest = verdict_of(months(*[0.5] * 12, rows=[100 + 40 * n for n in range(12)])).digest
    assert digest.thin(digest.totals) == {}


def test_a_new_segment_does_not_hide_behind_a_stable_verdict():
    data = table(["dt", "shop", "x"], {("2024-01", "old", 1): 50, ("2024-02", "old", 1): 50, ("2024-02", "NULL", 1): 5})
    verdict = verdict_of(data, segment="shop")
    assert verdict.cautions == ['These segments have no reference, so are not judged: shop = "NULL".']


@pytest.mark.filterwarnings("ignore::psi_sql.PsiWarning")
@pytest.mark.parametrize(
    ("now", "options", "why"),
    [
        ([None] * 10, {"missing": "ignore"}, "every value is missing"),
        ([0] * 5, {}, "too few rows to rule out chance"),
        ([*range(19), 10**6], {"method": "width"}, "one bin holds over 80% of the reference"),
    ],
)
def test_an_inconclusive_feature_says_why_in_every_report(now, options, why, tmp_path):
    then = [*range(19), 10**6]
    result = psi_sql.run({"x": now}, train={"x": then}, **options)
    result.report(tmp_path / "psi.html")
    result.report(tmp_path / "psi.xlsx")
    assert why in (tmp_path / "psi.html").read_text("utf-8").partition("<script>")[0]
    assert why in result.plot("x").layout.title.subtitle.text.replace("&#37;", "%")
    assert why in result._repr_html_()


@pytest.mark.parametrize(
    ("options", "offered"),
    [
        ({"baseline": "first"}, ["baseline", "previous"]),
        ({"baseline": "first", "against": "both"}, ["baseline", "previous"]),
        ({"baseline": "first", "periods": "2024-03"}, ["baseline"]),
        ({"against": "previous"}, ["previous"]),
        ({"train": months(0.5)}, ["baseline", "previous"]),
    ],
)
def test_the_page_offers_the_other_comparison_only_if_the_counts_allow_it(options, offered):
    result = psi_sql.run(months(0.5, 0.6, 0.7), period="dt", **options)
    assert Digest(result, "en", with_other_comparison=True).comparisons == offered


def test_a_large_result_gets_only_the_comparison_asked_for(drifting, monkeypatch):
    monkeypatch.setattr(digests, "CHEAP_CELLS", 10)
    assert Digest(drifting, "en", with_other_comparison=True).comparisons == ["baseline"]


def test_the_method_gives_the_sql_and_the_settings_but_not_the_engine(tmp_path):
    with duckdb.connect(tmp_path / "private.db") as database:
        database.execute("CREATE TABLE loans AS SELECT 1 + i % 2 AS dt, i AS x FROM range(2000) AS t(i)")
    engine = f"duckdb:///{tmp_path}/private.db"
    result = psi_sql.run("loans", engine=engine, period="dt", where="x < 1900", empty=0.00005, watch=0.07)
    result.report(tmp_path / "psi.HTM")
    page = html.unescape((tmp_path / "psi.HTM").read_text("utf-8").partition("<script>")[0])
    for fact in (result.sql, "x < 1900", "share of 0.00005", "under 0.07", psi_sql.__version__, *result.notes):
        assert fact in page
    assert "private.db" not in page


def test_a_report_of_stored_counts_says_so(cli, tmp_path):
    monitor = psi_sql.fit(months(0.5, 0.9), period="dt")
    with duckdb.connect() as database:
        database.execute("CREATE TABLE t AS SELECT unnest($dt) AS dt, unnest($x) AS x", months(0.5, 0.9))
        database.sql(monitor.sql("duckdb", stage="counts", source="t")).write_csv("counts.csv")
    monitor.run(counts="counts.csv").report("psi.html")
    assert TEXTS["sql_absent"][0] in (tmp_path / "psi.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result: result.report("psi.pdf"), "ends in .html or .xlsx"),
        (lambda result: result.report("psi.html", lang="fr"), "lang is 'fr'. Use en or zh."),
        (lambda result: result.plot(lang="cn"), "lang is 'cn'"),
        (lambda result: result.plot("X"), "no feature 'X'. Did you mean 'x'?"),
        (lambda result: figure(result, "x", period="2024-4"), "Did you mean '2024-04'?"),
        (lambda result: figure(result, period="2024-04"), "Name a feature"),
        (lambda result: figure(result, against="previous"), "no comparison 'previous'"),
        (lambda result: figure(result, segment="web"), "has no segments"),
    ],
)
def test_a_wrong_request_names_the_remedy_and_writes_nothing(drifting, call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(psi_sql.SpecError, match=re.escape(message)):
        call(drifting)
    assert list(tmp_path.iterdir()) == []


def test_a_features_figure_holds_its_psi_and_its_distributions(drifting):
    traces = {trace.name: trace for trace in drifting.plot("x").data}
    assert traces["PSI"].y == pytest.approx([0, 0, 0.2 * math.log(7 / 3), 0.4 * math.log(9)])
    assert traces["PSI"].marker.symbol == ("circle-open", "circle", "diamond", "triangle-up")
    assert (traces["watch 0.1"].y, traces["shifted 0.25"].y) == ((0.1, 0.1), (0.25, 0.25))
    assert (traces["Reference: 2024-01"].y, traces["2024-04"].y) == ((0.5, 0.5), (0.9, 0.1))
    assert traces["2024-04"].base == 0
    assert traces["a"].y == (0.5, 0.5, 0.7, 0.9)


def test_charts_round_long_cuts_but_keep_them_apart_and_hover_exactly():
    data = {"x": [1.000012345, 1.000023456, 20000.56789] * 9 + [0.5] * 9}
    bars = psi_sql.run(data, train=data, bins=3, method="width").plot("x")
    assert bars.layout.xaxis.ticktext == ("(-inf,<br>6667)", "[6667,<br>13334)", "[13334,<br>inf)")
    assert bars.data[0].hovertext[0].startswith("(-inf, 6667.189")
    close = {"x": [1 + n / 10**6 for n in range(30)]}
    ticks = psi_sql.run(close, train=close, bins=3).plot("x").layout.xaxis.ticktext
    assert ticks[1] == "[1.00001,<br>1.00002)"


def test_figures_take_the_worst_segment_unless_one_is_named():
    steady, moving = months(0.5, 0.5), months(0.5, 0.9)
    data = {name: steady[name] + moving[name] for name in steady} | {"shop": [None] * 2000 + [7] * 2000}
    result = psi_sql.run(data, period="dt", baseline="first", segment="shop")
    assert "shop = 7" in result.plot("x").layout.title.subtitle.text
    assert list(result.plot().data[0].text[0]) == ["0.00b", "0.88!!"]
    assert list(figure(result, segment=(None,)).data[0].text[0]) == ["0.00b", "0.00"]
    assert "基准期" in figure(result, "x", segment=7, period="2024-01", lang="zh").layout.title.text
    with pytest.raises(psi_sql.SpecError, match=re.escape("Choose from '7', (None,).")):
        figure(result, segment="web")


def test_the_datas_text_is_not_markup_in_a_notebook():
    result = hostile_result()
    summary = result._repr_html_()
    assert all(name in html.unescape(summary) for name in HOSTILE[:3])
    assert not re.search("<(script|img|i>|r>|b>)", summary)
    for plot in (result.plot(), result.plot(HOSTILE[0])):
        assert not re.search(r"<(script|img|i>|r>|b>s)|\$x\$|%\{x\}", str(plot.to_dict()))


def test_showing_a_result_loads_no_charting_library():
    code = "import sys, psi_sql; psi_sql.run({'x': [1]}, train={'x': [1]})._repr_html_(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "psi_sql.report" in modules
    assert not {"plotly", "xlsxwriter"} & set(modules)
