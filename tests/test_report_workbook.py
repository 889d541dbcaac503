"""The workbook, read back by another library."""

import math

import openpyxl
import pytest
from openpyxl.utils.escape import unescape
from test_report import HOSTILE, hostile_result, months, table

import psi_sql
from psi_sql.report import sheets


@pytest.fixture
def written(tmp_path):
    def write(result, *, read_only=False, **options):
        result.report(tmp_path / "psi.xlsx", **options)
        return openpyxl.load_workbook(tmp_path / "psi.xlsx", read_only=read_only)

    return write


def records(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_the_workbook_holds_the_result_as_numbers_under_frozen_headers(written):
    result = psi_sql.run(months(0.5, 0.7, 0.9), period="dt", baseline="first", against="both")
    book = written(result)
    assert book.sheetnames == ["Summary", "PSI by period", "Results", "Bin detail", "Bins", "Method", "SQL"]
    assert all(sheet.freeze_panes for sheet in book.worksheets[:5])
    assert book["Summary"]["A2"].value == "2024-03: 1 of 1 feature shifted"
    expected = {(row["period"], row["against"]): row["psi"] for row in result.summary_rows}
    assert {(row["Period"], row["Comparison"]): row["PSI"] for row in records(book["Results"])} == expected
    wide = {(row["Period"], row["Comparison"]): row["x"] for row in records(book["PSI by period"])}
    assert wide == pytest.approx(expected)
    assert "\n".join(row[0] or "" for row in book["SQL"].values) == result.sql.rstrip("\n")


def test_colour_rules_leave_out_what_the_thresholds_do_not_decide(written):
    data = months(0.5, 0.5, 0.8, 0.9, rows=[1000, 1000, 10, 1000])
    sheet = written(psi_sql.run(data, period="dt", baseline="first"))["PSI by period"]
    (area,) = sheet.conditional_formatting
    assert sorted(str(area.sqref).split()) == ["D3", "D5"]
    assert [(rule.operator, *rule.formula) for rule in area.rules] == [
        ("greaterThan", "0.25"),
        ("greaterThanOrEqual", "0.1"),
        ("lessThan", "0.1"),
    ]
    assert [cell.number_format.split('"')[1].strip() for cell in sheet["D"][1:]] == ["b", "", "?", "!!"]
    assert ["▼" in cell.number_format for cell in sheet["C"][1:]] == [False, False, True, False]


@pytest.mark.parametrize("empty", [1e-6, 0.001, "add-one"])
def test_an_auditor_can_recompute_every_bin(written, empty):
    train = table(["x"], {("a",): 70, ("b",): 25, ("c",): 5})
    result = psi_sql.run(table(["x"], {("a",): 20, ("b",): 22, (None,): 7}), train=train, empty=empty)
    rows = records(written(result)["Bin detail"])
    assert [(row["Bin"], row["Rows"], row["Reference rows"]) for row in rows] == [
        *[("a", 20, 70), ("b", 22, 25), ("c", 0, 5)],
        *[("(other)", 0, 0), ("(missing)", 7, 0)],
    ]
    for row in rows:
        now, then = row["Share used"], row["Reference share used"]
        assert row["Adds to PSI"] == pytest.approx((now - then) * math.log(now / then) if now else 0)
    assert sum(row["Adds to PSI"] for row in rows) == pytest.approx(result.table.psi[0])


def test_the_datas_text_is_never_a_formula_or_a_link(written):
    book = written(hostile_result())
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert {row["Bin"] for row in records(book["Bin detail"])} >= set(HOSTILE)
    assert [cell.value for cell in book["PSI by period"][1]] == ["Period", "=seg", "Comparison", "Rows", *HOSTILE[:3]]


def test_control_characters_and_lookalikes_of_markup_survive(written):
    values = ["a\x01b", "_x0041_", " padded ", "two\r\nlines", "<r>x</r>"]
    data = {"<r>x</r>": values * 9}
    book = written(psi_sql.run(data, train=data))
    assert {unescape(row["Bin"]) for row in records(book["Bin detail"])} >= set(values)
    assert book["PSI by period"]["D1"].value == "<r>x</r>"


def test_text_too_long_for_a_cell_says_what_was_cut(written):
    data = {"x": ["😀" * 20_000, "short"] * 9}
    result = psi_sql.run(data, train=data)
    book = written(result)
    label = max((row["Bin"] for row in records(book["Bin detail"])), key=len)
    assert len(label.encode("utf-16-le")) // 2 <= 32_767
    assert label.endswith(f"[{20_000 - label.count('😀'):,} more characters do not fit in a cell]")
    assert "\n".join("".join(filter(None, row)) for row in book["SQL"].values) == result.sql.rstrip("\n")


def test_a_table_too_long_for_a_sheet_goes_on_in_the_next(written, monkeypatch):
    monkeypatch.setattr(sheets, "SHEET_ROWS", 8)
    result = psi_sql.run(months(0.5, 0.7, 0.9), period="dt", baseline="first")
    book = written(result, read_only=True)  # This way of reading trusts the size that a sheet declares.
    assert [len(records(book[name])) for name in ("Bin detail", "Bin detail 2")] == [7, len(result.detail) - 7]
    assert any("continued on Bin detail 2" in (row[0] or "") for row in book["Summary"].values)
    book.close()


def test_the_command_line_writes_a_chinese_workbook(cli, tmp_path):
    assert cli("demo", "--report", "psi.xlsx", "--lang", "zh")[0] == 0
    rows = list(openpyxl.load_workbook(tmp_path / "psi.xlsx")["概要"].values)
    income = next(row for row in rows if row[0] == "income")
    assert {"显著偏移", "2025-05", "缺失率从 2% 升至 32%"} <= set(income)
