"""Folders, JSON lines, workbooks and Parquet give the right values, or an error that names the cause."""

from datetime import date, datetime

import duckdb
import pytest
import xlsxwriter
from reading import BODY, CLEAN

from psi_sql.errors import DataError
from psi_sql.files import is_data_path


def test_text_files_are_matched_by_column_name(reader):
    reader.write("dt=2024.1/a.csv", "x,y\n1,5\n")
    reader.write("dt=2024.10/b.csv", "Y;X\n6,5;2\n")
    reader.write("dt=__HIVE_DEFAULT_PARTITION__/c.csv", "x\n3\n")
    reader.write("_SUCCESS", "done")
    assert reader.open() == {"x": [1, 2, 3], "y": [5, 6.5, None], "dt": ["2024.1", "2024.10", None]}
    assert "c.csv lacks y" in reader.warnings[0]


def test_header_in_only_some_files_is_an_error(reader):
    reader.write("a.csv", CLEAN)
    reader.write("b.csv", BODY)
    with pytest.raises(DataError, match=r"b\.csv has no header"):
        reader.open("*.csv")


def test_json_lines_take_keys_and_types_from_every_row(reader):
    content = '\ufeff{"x": 1, "code": "007"}\n' + '{"x": 1}\n' * 30_000 + '{"a/b": true, "x": 1.234, "code": NaN}\n'
    table = reader.text(content, "a.jsonl")
    assert {name: (values[0], values[-1]) for name, values in table.items()} == {
        "x": (1, 1.234),
        "code": ("007", None),
        "a/b": (None, True),
    }


def test_workbook_gives_values_whatever_their_format(reader):
    with xlsxwriter.Workbook(reader.path("a.xlsx"), {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Empty")
        book.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = book.add_worksheet("Loans")
        sheet.write_row(1, 1, ["Loans by day"])
        sheet.write_row(3, 1, ["day", "month", "rate", "code", "bad"])
        sheet.write_row(4, 1, [date(2024, 1, 31), 202401, 1.234, "007", True])
        sheet.write_row(5, 1, [datetime(2024, 2, 1, 9, 30), 202402, 5.678, 12, False])
        sheet.write_row(6, 1, ["Total", None, 6.912])
    assert reader.open("a.xlsx", as_text=["month"]) == {
        "day": ["2024-01-31", "2024-02-01 09:30:00"],
        "month": ["202401", "202402"],
        "rate": [1.234, 5.678],
        "code": ["007", "12"],
        "bad": [True, False],
    }
    sheets, title, total = reader.warnings
    assert ("'Notes'" in sheets, "line 2 'Loans by day'" in title, "line 7 'Total" in total) == (True, True, True)


def test_workbook_text_cells_may_be_ambiguous_but_number_cells_never(reader):
    with xlsxwriter.Workbook(reader.path("a.xlsx")) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["rate", "income"])
        sheet.write_row(1, 0, [1.234, "23.500"])
    with pytest.raises(DataError, match=r"'income'.*--decimal"):
        reader.open("a.xlsx")
    assert reader.open("a.xlsx", decimal=",") == {"rate": [1.234], "income": [23500]}


def test_json_strings_with_decimal_commas_put_points_in_doubt(reader):
    content = '{"rate": "7,5", "income": "23.500"}\r{"rate": "8", "income": "900"}\r'
    with pytest.raises(DataError, match=r"'income'.*--decimal"):
        reader.text(content, "a.jsonl")
    assert reader.open("a.jsonl", decimal=",") == {"rate": [7.5, 8], "income": [23500, 900]}


def test_parquet_is_a_bare_call_that_works_anywhere(reader):
    reader.parquet("x=9/it's [1].parquet", "SELECT 1 AS x")
    reader.parquet("x=9/it's 1.parquet", "SELECT 2 AS x")
    assert reader.open("x=9/it's [1].parquet") == {"x": [1]}
    assert duckdb.connect().sql(f"FROM {reader.sql}").fetchall() == [(1,)]
    assert reader.tables() == []


@pytest.mark.parametrize("path", ["", "year=*", "**/0*"])
def test_hive_folder_keeps_partition_values_as_written(reader, path):
    reader.parquet("year=2023/month=09/city=a%3Ab/000000_0", "SELECT 1 AS x")
    reader.parquet("year=__HIVE_DEFAULT_PARTITION__/month=10/city=__HIVE_DEFAULT_PARTITION__/000000_0", "SELECT 2 AS x")
    reader.parquet("_temporary/0/000000_0", "SELECT 3 AS x")
    reader.write("year=2023/month=09/city=a%3Ab/.000000_0.crc", "crc")
    reader.write("year=2023/month=09/city=a%3Ab/000001_0", "")
    reader.write("_SUCCESS", "")
    assert reader.open(path) == {"x": [1, 2], "year": [2023, None], "month": ["09", "10"], "city": ["a:b", None]}


def test_parquet_files_are_matched_by_name_and_widened(reader):
    reader.parquet("a.parquet", "SELECT 1 AS x, 'a' AS y")
    reader.parquet("b.parquet", "SELECT 7 AS z, 'b' AS y, 2.5::DOUBLE AS x")
    assert reader.open() == {"x": [1, 2.5], "y": ["a", "b"], "z": [None, 7]}
    assert "lack z" in reader.warnings[0]


@pytest.mark.parametrize("other", ["'0.1'", "0.1::FLOAT", "true"])
def test_parquet_types_that_would_move_values_are_refused(reader, other):
    reader.parquet("a.parquet", "SELECT 0.1::DOUBLE AS X, 1 AS y")
    reader.parquet("b.parquet", f"SELECT {other} AS X, 2 AS y")
    with pytest.raises(DataError, match="'X' is DOUBLE in"):
        reader.open(wanted=lambda column: column == "X")
    assert reader.open(wanted=lambda column: column == "y")["y"] == [1, 2]


@pytest.mark.parametrize(
    ("other", "message"),
    [("b.csv", "one kind"), ("dt=1/b.parquet", "same keys"), ("_delta_log/0.json", "Delta")],
)
def test_folder_that_is_not_one_table_is_refused(reader, other, message):
    reader.parquet("a.parquet", "SELECT 1 AS x")
    reader.write(other, "x\n1\n")
    with pytest.raises(DataError, match=message):
        reader.open()


def test_paths_are_told_from_tables(tmp_path):
    assert all(map(is_data_path, [str(tmp_path), "absent.CSV", "absent.jsonl.gz", "loans/dt=*"]))
    assert not any(map(is_data_path, ["risk.loans", "loans", "risk.tab", ""]))
