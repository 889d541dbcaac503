"""CSV and its kin, as people save them, give the right values or an error that names the cause."""

import gzip
import subprocess
import sys

import pytest
from reading import BODY, CLEAN, HEADER, LOANS, ROWS

from psi_sql.errors import DataError, SpecError

SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "hive": CLEAN.replace(",,", ",\\N,").replace(",", "\x01"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1500", "1.500"),
    "thousands": CLEAN.replace("1500", '"1,500"').replace("12000", '"12,000"'),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "gzip": gzip.compress(CLEAN.encode()),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "separators below": CLEAN + ",,,\n,,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "padding": CLEAN.replace(",", " , ").replace("36 m", "36\u00a0m"),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "beeline": "loans.month,loans.amount,loans.rate,loans.term\n" + BODY.replace(",,", ",NULL,"),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_ordinary_file_reads_like_the_clean_one(reader, content):
    assert reader.text(content) == LOANS
    assert list(reader.types.values()) == ["VARCHAR", "BIGINT", "DOUBLE", "VARCHAR"]
    assert reader.warnings == []
    assert reader.tables() == [("t",)]


@pytest.mark.parametrize(
    ("content", "reported"),
    [
        ("Notes offered by Prospectus\n" + CLEAN, "line 1 'Notes offered by Prospectus'"),
        ("Loans,,,\n,,,\n" + CLEAN, "line 1 'Loans'"),
        ("Exported,2024-03-01\nBy,risk\n\n" + CLEAN, "line 2 'By, risk'"),
        ("when,loan,loan,loan\n" + CLEAN, "line 1 'when, loan"),
        (HEADER + ",USD,percent,\n" + BODY, "line 2 'USD, percent'"),
        (HEADER + "-,-,-,\n" + BODY, "line 2"),
        (CLEAN + "\n\nTotal amount funded in policy code 1: 14400\n", "line 7 'Total amount funded"),
        (CLEAN + "Total amount funded in policy code 1: 14400,,,\n", "line 5"),
        (CLEAN + "Total,14400,20.75,\n", "line 5 'Total, 14400"),
        (CLEAN + "(3 rows)\n", "line 5"),
        (HEADER + ROWS[0] + HEADER + ROWS[1] + ROWS[2], "1 row repeating the header"),
        (HEADER + ROWS[0] + ",,,\n" + ROWS[1] + ROWS[2], "1 row with every cell empty"),
    ],
)
def test_rows_that_are_not_data_are_left_out_and_reported(reader, content, reported):
    assert reader.text(content) == LOANS
    (warning,) = reader.warnings
    assert reported in warning


def test_category_called_total_is_data(reader):
    assert reader.text("kind,x\nTotal,1\nPartial,2\nTotal,3\n")["x"] == [1, 2, 3]


@pytest.mark.parametrize(
    "row", ["2024-01,5\n", "2024-01,1,500,2.5,36 months\n", "A note in the middle\n", '2024-01,"5\n']
)
@pytest.mark.parametrize("before", [1, 3000])
def test_broken_row_is_an_error_naming_its_line(reader, row, before):
    with pytest.raises(DataError, match=f"Line {before + 2} of"):
        reader.text(HEADER + ROWS[0] * before + row + BODY)
    assert reader.tables() == []


def test_last_row_cut_short_is_an_error(reader):
    with pytest.raises(DataError, match="Line 5 of"):
        reader.text(CLEAN + "2024-02,12")


def test_change_of_width_drops_no_rows(reader):
    with pytest.raises(DataError, match="Line 4 of"):
        reader.text("a,b,c\n1,2,3\n4,5,6\n" + "1,2,3,4\n" * 20)


@pytest.mark.parametrize("title", ["", "Notes\n"])
def test_quoted_values_keep_separators_and_line_breaks(reader, title):
    assert reader.text(title + 'x,note\n1,"a\nb"\n5,"c, ""d"""\n')["note"] == ["a\nb", 'c, "d"']


def test_quotes_as_spark_and_hive_write_them(reader):
    assert reader.text('x,note\n1,"a \\"b\\", c"\n5,d\n')["note"] == ['a "b", c', "d"]
    assert reader.text('x\x01note\n1\x01"a\n5\x01b"\n')["note"] == ['"a', 'b"']


def test_names_are_trimmed_and_made_unique(reader):
    assert list(reader.text(", x ,X,x_3\n0,1,2,3\n1,4,5,6\n")) == ["column_1", "x", "X_3_", "x_3"]
    assert "more than one 'X'" in reader.warnings[0]


@pytest.mark.parametrize(
    ("content", "first"),
    [(BODY, LOANS["month"]), ("a,b\na,c\nd,b\n", ["a", "a", "d"]), ("5\n7\n", [5, 7])],
)
def test_file_without_a_header_keeps_its_first_row(reader, content, first):
    assert reader.text(content)["column_1"] == first
    assert "no header" in reader.warnings[0]


@pytest.mark.parametrize("header", ["0,1,2", "2022,2023,2024"])
def test_header_may_be_numbers(reader, header):
    assert list(reader.text(f"{header}\n5,3,8\n9,9,1\n")) == header.split(",")


def test_blank_line_in_a_single_column_is_a_missing_value(reader):
    assert reader.text("x\n1\n\n3\n\n") == {"x": [1, None, 3]}


@pytest.mark.parametrize(
    ("cells", "values", "kind"),
    [
        ([" 13.5%", "7 %"], [13.5, 7], "DOUBLE"),
        (["1,234.50", "1,000", "12,34,567"], [1234.5, 1000, 1234567], "DOUBLE"),
        (["$5", "-$1.5", "$-2", "($1,000.00)", "3 €", "−4", "2.50-"], [5, -1.5, -2, -1000, 3, -4, -2.5], "DOUBLE"),
        (["1.234,5", "1.000", "0,125", "1\u00a0234,5"], [1234.5, 1000, 0.125, 1234.5], "DOUBLE"),
        (["1e-3", "-2.5E+2", "inf", ".5", "+1", "１２.５"], [0.001, -250, float("inf"), 0.5, 1, 12.5], "DOUBLE"),
        (["1", "\\N", "NULL", "NaN", "", "NA", "n/a", "#N/A", "#DIV/0!"], [1] + [None] * 8, "BIGINT"),
        (["1%", "NA", "None"], [1, None, None], "BIGINT"),
        (["12.0", "3.0"], [12, 3], "BIGINT"),
        (["9007199254740993", "1"], [9007199254740993, 1], "BIGINT"),
        (["123456789012345678901", "1"], ["123456789012345678901", "1"], "VARCHAR"),
        (["007", "120", "NA"], ["007", "120", "NA"], "VARCHAR"),
        (["EU", "NA", "None", "NULL", " \\N", "Nan"], ["EU", "NA", "None", None, None, "Nan"], "VARCHAR"),
        (["yes", "no"], ["yes", "no"], "VARCHAR"),
        (["TRUE", "false", "True", "NA"], [True, False, True, None], "BOOLEAN"),
        (["1,200.5", "7%", "3", "n/a", "see note, 1"], ["1200.5", "7", "3", None, "see note, 1"], "VARCHAR"),
        (["01/02/2024", "2024-01-31", "1.2.2024"], ["01/02/2024", "2024-01-31", "1.2.2024"], "VARCHAR"),
        (["caf\u00e9", "cafe\u0301", "Caf\u00e9"], ["caf\u00e9", "cafe\u0301", "Caf\u00e9"], "VARCHAR"),
    ],
)
def test_cells_are_read_as_meant(reader, cells, values, kind):
    assert reader.column(cells) == values
    assert reader.types["x"] == kind


@pytest.mark.parametrize(
    ("late", "value"),
    [("2.5", 2.5), ("007", "007"), (" 007", " 007"), ("1_2", "1_2"), ("oops", "oops"), (f"{2**53 + 1}", 2**53 + 1)],
)
def test_late_value_decides_the_type(reader, late, value):
    assert reader.text("x,y\n" + "1,0.5\n" * 110_000 + f"{late},0.5\n")["x"][-1] == value


def test_stray_words_and_mixed_percents_are_reported(reader):
    reader.column(["1%"] + ["2"] * 20 + ["about 3"])
    assert "'about 3'" in reader.warnings[0]
    assert "% sign" in reader.warnings[1]


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)])
@pytest.mark.parametrize("before", [0, 500])
def test_ambiguous_number_needs_the_decimal_option(reader, cell, point, comma, before):
    cells = ["5"] * before + [cell]
    with pytest.raises(DataError, match=f"'x'.*'{cell}'.*--decimal"):
        reader.column(cells)
    assert reader.tables() == []
    assert reader.column(cells, decimal=".")[-1] == point
    assert reader.column(cells, decimal=",")[-1] == comma
    assert reader.column(cells, wanted=lambda column: column != "x")[-1] == cell


def test_comma_separated_file_has_decimal_points(reader):
    assert reader.text("k,x\na,1.234\nb,5.678\n")["x"] == [1.234, 5.678]


def test_columns_that_disagree_settle_nothing(reader):
    with pytest.raises(DataError, match="--decimal"):
        reader.text("a;b;x\n1.5;2,5;1,234\n")


def test_as_text_keeps_the_spelling(reader):
    assert reader.column(["2024.1", "2024.10", "\\N"], as_text=[" X "]) == ["2024.1", "2024.10", None]


def test_many_columns_are_typed(reader):
    names = [f"x{place}" for place in range(100)]
    assert reader.text(",".join(names) + "\n" + ",".join(["7"] * 100)) == {name: [7] for name in names}
    assert set(reader.types.values()) == {"BIGINT"}


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_encoding_is_named_never_guessed(reader, encoding):
    content = "城市,金额\n北京,5\n上海,7\n".encode(encoding)
    with pytest.raises(DataError, match="--encoding"):
        reader.text(content)
    assert reader.text(content, encoding=encoding) == {"城市": ["北京", "上海"], "金额": [5, 7]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", (CLEAN + BODY * 3000).encode() + b"2024-02,1,1,caf\xe9\n", "--encoding"),
        ("a.csv", CLEAN.encode("utf-16-le"), "--encoding"),
        ("a.csv", b"", "is empty"),
        ("a.csv", HEADER, "no rows"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "damaged gzip"),
        ("a.parquet", b"PAR1 cut off", "Cannot read"),
        ("a.xlsx", b"PK\x03\x04 cut off", "as a workbook"),
        ("a.zip", b"PK\x03\x04", "Unpack"),
        ("000000_0", b"ORC\x00", "ORC"),
        ("a.jsonl", '{"x": 1}\n{"x": \n{"x": 2}\n', "not valid JSON"),
        ("a.jsonl", '{"x": 1}\n[2]\n', "not objects"),
        ("a.json", '{"x": {"0": 1, "1": 2}}', "nested"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_unreadable_file_gets_one_line_with_the_cause(reader, name, content, message):
    with pytest.raises(DataError, match=message) as caught:
        reader.text(content, name)
    assert "\n" not in str(caught.value)


def test_wrong_arguments_are_named(reader):
    with pytest.raises(SpecError, match="--encoding"):
        reader.text(CLEAN, encoding="klingon")
    with pytest.raises(SpecError, match="--decimal"):
        reader.text(CLEAN, decimal=";")
    with pytest.raises(DataError, match="No file matches"):
        reader.open("absent.csv")


def test_csv_name_may_hold_brackets_and_quotes(reader):
    reader.write("it's 1.csv", "x,y\n1,5\n")
    assert reader.text(CLEAN, "it's [1].csv") == LOANS


def test_callers_transaction_and_tables_survive(reader):
    reader.connection.execute("BEGIN; CREATE TABLE t AS SELECT 42")
    assert reader.text(CLEAN.replace("\n", "\n \n", 2)) == LOANS
    reader.connection.execute("COMMIT")
    assert reader.connection.sql("FROM memory.main.t").fetchall() == [(42,)]


def test_reading_csv_imports_no_dataframe_library(reader):
    reader.write("a.csv", CLEAN)
    script = """
import sys, pathlib, duckdb
from psi_sql.files import open_data
open_data(duckdb.connect(), sys.argv[1], name="t", scratch=pathlib.Path(sys.argv[2]), warn=print)
print(sorted({"pandas", "numpy", "pyarrow"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, reader.path("a.csv"), reader.scratch]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == "[]"
