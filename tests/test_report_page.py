"""The page, as a reader uses it in a real browser. Every test also fails on a console error or a request."""

import csv
import io
import math
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from test_report import HOSTILE, hostile_result, table

import psi_sql

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH. Install it.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    """Return a function that opens a result's report, or a file."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def open_report(result, **options):
        if isinstance(path := result, psi_sql.Result):
            result.report(path := tmp_path / "psi.html", **options)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    page.close()
    assert faults == []


def settled(page):
    page.wait_for_selector("#chosen[aria-busy=false]")
    return page.locator("#chosen")


def arithmetic(page):
    """Return the table's rows, with the total last."""
    rows = settled(page).locator(".arithmetic :is(tbody, tfoot) tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].slice(0, -1).map(cell => cell.innerText))")


def mapped(page):
    return page.locator("#map tbody th").all_text_contents()


def test_the_demo_page_shows_the_figures_of_the_csv(cli, show, tmp_path):
    def rows(*options):
        code, out, _ = cli("demo", "--format", "csv", *options)
        assert code == 0
        return [row for row in csv.DictReader(io.StringIO(out)) if row["feature"] == "score"]

    summary = {row["period"]: float(row["psi"]) for row in rows()}
    detail = [row for row in rows("--detail") if row["period"] == "2025-02" and row["label"] != "(missing)"]
    page = show(tmp_path / "psi-demo.html")

    expect(page.locator("h1:visible")).to_have_text("2025-06: 3 of 11 features shifted, and 1 more to watch")
    expect(page.locator(".flagged:visible tr", has_text="income")).to_contain_text("missing rose from 2% to 32%")
    cells = page.locator("#map tbody tr", has_text="score").locator("td")
    assert cells.all_text_contents() == [f"{psi:.3f}" for psi in summary.values()]

    cells.nth(list(summary).index("2025-02")).click()
    *bins, total = arithmetic(page)
    assert total[-1] == f"{summary['2025-02']:.6f}"
    assert [(row[0], row[3], row[4], row[5]) for row in bins] == [
        (row["label"], row["row_count"], f"{float(row['rate']):.4%}", f"{float(row['psi']):.6f}") for row in detail
    ]
    expect(page.locator("#chosen .chart .main-svg .cartesianlayer")).to_have_count(3)

    page.fill("#search", "IN")
    assert mapped(page) == ["income", "inquiries", "debt_to_income", "interest_rate"]
    page.select_option("#sort", "name")
    assert mapped(page) == ["debt_to_income", "income", "inquiries", "interest_rate"]
    page.check("#only-moved")
    assert mapped(page) == ["income"]

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.locator("article:visible .name").all_text_contents() == ["score", "channel", "income", "age"]
    expect(page.locator("#printed-features .cartesianlayer")).to_have_count(12)
    expect(page.locator(".signatures")).to_be_visible()

    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 380, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 380")


def test_the_switches_choose_the_comparison_and_the_segment(show):
    data = table(
        ["dt", "shop", "x"],
        {("2024-01", "a", "p"): 300, ("2024-01", "a", "q"): 300, ("2024-01", None, "p"): 400},
        {("2024-02", "a", "p"): 540, ("2024-02", "a", "q"): 60},
        {("2024-03", "a", "p"): 180, ("2024-03", "a", "q"): 20, ("2024-03", None, "p"): 30, ("2024-03", "b", "p"): 9},
    )
    page = show(psi_sql.run(data, period="dt", segment="shop", baseline="first"), lang="zh")
    cells = page.locator("#map tbody td")
    psi = 0.4 * math.log(9)

    expect(page.locator("h1:visible")).to_have_text("2024-03：1 个特征中 1 个显著偏移")
    assert cells.all_text_contents() == ["0.000", f"{psi:.3f}", f"{psi:.3f}"]
    assert cells.last.evaluate("cell => getComputedStyle(cell, '::after').content") == '"!!"'
    expect(page.locator("#map .thin")).to_have_text("239")
    page.select_option("#map-segment", label="shop = NULL")
    assert cells.all_text_contents() == ["0.000", "", "0.000"]

    page.select_option("#against", "previous")
    page.select_option("#map-segment", label="shop = a")
    expect(page.locator("h1:visible")).to_have_text("2024-03：所有特征均稳定")
    assert cells.all_text_contents() == ["–", f"{psi:.3f}", "0.000"]
    page.select_option("#period", label="2024-02")
    assert arithmetic(page)[-1] == ["合计", "600", "100%", "600", "100%", f"{psi:.6f}"]

    page.select_option("#segment", label="shop = b")
    assert arithmetic(page)[-1] == ["合计", "–", "–", "9", "100%", "–"]
    expect(page.locator("#chosen .badge")).to_have_text("无参照")


def test_a_comparison_with_training_data_shows_the_shares_used_and_many_features_in_steps(show):
    names = [f"x{n}" for n in range(41)]
    train, test = dict.fromkeys(names, ["a"] * 6 + ["b"] * 4), dict.fromkeys(names, ["a"] * 20)
    page = show(psi_sql.run(test, train=train, empty="add-one"))
    a, b = (1.05 - 0.7) * math.log(1.05 / 0.7), (0.05 - 0.5) * math.log(0.05 / 0.5)
    assert arithmetic(page) == [
        ["a", "6", "60.0000%\ncounts as 70%", "20", "100.0000%\ncounts as 105%", f"{a:.6f}"],
        ["b", "4", "40.0000%\ncounts as 50%", "0", "0.0000%\ncounts as 5%", f"{b:.6f}"],
        ["Total", "10", "100%", "20", "100%", f"{a + b:.6f}"],
    ]
    expect(page.locator("#against")).to_have_count(0)
    expect(page.locator("#showing")).to_have_text("Showing 40 of 41 features.")
    page.click("#show-more")
    assert mapped(page) == names


def test_the_datas_text_is_shown_as_typed_in_tables_charts_and_hovers(show):
    page = show(hostile_result())
    assert sorted(mapped(page)) == sorted(HOSTILE[:3])
    assert sorted(row[0] for row in arithmetic(page)[:-1]) == sorted(HOSTILE)
    _, distribution, shares = page.locator("#chosen .chart").all()
    assert sorted(distribution.locator(".xtick").all_text_contents()) == sorted(HOSTILE)
    assert sorted(shares.locator(".legendtext").all_text_contents()) == sorted(HOSTILE)
    assert shares.locator(".xtick").all_text_contents() == ["<i>dev", "%{y}</script>"]
    for label in HOSTILE[2:4]:
        shares.locator(".trace.bars").nth(sorted(HOSTILE).index(label)).locator(".point").last.hover(force=True)
        expect(shares.locator(".hovertext")).to_contain_text(f"%{{y}}</script>{label}: ")
    assert page.locator("main img, main svg a, main script").count() == 0
