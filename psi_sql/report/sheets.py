"""Tables in an Excel workbook. Text is always stored as text, and nothing is dropped at Excel's limits in silence."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

import xlsxwriter
from rich.cells import cell_len

from psi_sql.report.looks import INK

SHEET_ROWS = 1_048_576
CELL_UNITS = 32_767  # Of UTF-16.
_NOT_FOR_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
HEADER = {"bold": True, "font_color": "white", "bg_color": INK, "text_wrap": True, "valign": "top"}


class Column(NamedTuple):
    title: str
    width: float
    number_format: str | None = None
    """None for a column of text."""

    @property
    def alignment(self) -> dict[str, Any]:
        return {"align": "right" if self.number_format else "left", "indent": 1}


def width_for(texts: Iterable[str | None], *, least: int = 10, most: int = 45) -> int:
    return min(max([least, *(cell_len(text) + 4 for text in texts if text)]), most)


class Book:
    """XlsxWriter lays out every sheet. The rows of long tables go in afterwards as XML, which is far quicker."""

    def __init__(self, say: Callable[..., str]) -> None:
        self._say, self._file = say, io.BytesIO()
        self.workbook = xlsxwriter.Workbook(self._file, {"in_memory": True})
        self.style = cache(lambda **properties: self.workbook.add_format(properties))
        self._bodies: dict[str, tuple[list[Any], Sequence[Sequence[Any]]]] = {}

    def sheet(self, name: str) -> Any:
        sheet = self.workbook.add_worksheet(name)
        sheet.set_landscape()
        sheet.set_paper(9)  # A4
        sheet.fit_to_pages(1, 0)
        sheet.set_footer("&L&A&R&P / &N")
        return sheet

    def put(self, sheet: Any, row: int, column: int, value: Any, **properties: Any) -> None:
        style = self.style(**properties)
        if value is None or value == "":
            sheet.write_blank(row, column, None, style)
        elif not isinstance(value, str):
            sheet.write_number(row, column, value, style)
        elif value.startswith("<r>") and value.endswith("</r>"):  # XlsxWriter would take this for its own markup.
            sheet.write_rich_string(row, column, "<", "r", self._fitting(value)[2:], style)
        else:
            sheet.write_string(row, column, self._fitting(value), style)

    def header(self, sheet: Any, row: int, columns: Sequence[Column]) -> None:
        sheet.set_row(row, 34)
        for n, column in enumerate(columns):
            self.put(sheet, row, n, column.title, **HEADER, **column.alignment)
            sheet.set_column(n, n, column.width, self._column_style(column))
        sheet.repeat_rows(row)

    def table(self, name: str, columns: Sequence[Column], rows: Sequence[Sequence[Any]], *, keys: int) -> list[Any]:
        """Add a table on as many sheets as it needs, and return them. The first `keys` columns stay in view."""
        sheets: list[Any] = []
        for start in range(0, len(rows), SHEET_ROWS - 1):
            part = rows[start : start + SHEET_ROWS - 1]
            sheet = self.sheet(f"{name} {len(sheets) + 1}" if sheets else name)
            self.header(sheet, 0, columns)
            sheet.freeze_panes(1, keys)
            sheet.autofilter(0, 0, len(part), len(columns) - 1)
            self._bodies[f"xl/worksheets/sheet{sheet.index + 1}.xml"] = [*map(self._column_style, columns)], part
            sheets.append(sheet)
        return sheets

    def finish(self) -> bytes:
        self.workbook.close()
        file = io.BytesIO()
        with zipfile.ZipFile(self._file) as draft, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, True, 2) as final:
            for name in draft.namelist():
                if name not in self._bodies:
                    final.writestr(name, draft.read(name))
                    continue
                styles, rows = self._bodies[name]
                head, end, tail = draft.read(name).partition(b"</sheetData>")
                with final.open(name, "w") as part:
                    part.write(re.sub(rb'(<dimension ref="A1:[A-Z]+)1"', rb'\g<1>%d"' % (len(rows) + 1), head))
                    lines = self._xml(styles, rows)
                    while batch := "".join(islice(lines, 5000)):
                        part.write(batch.encode())
                    part.write(end + tail)
        return file.getvalue()

    def _column_style(self, column: Column) -> Any:
        """The text format keeps Excel from reading a cell as a formula even after someone edits it."""
        return self.style(num_format=column.number_format or "@", **column.alignment)

    def _xml(self, styles: list[Any], rows: Sequence[Sequence[Any]]) -> Iterator[str]:
        @cache
        def text_cell(text: str) -> str:
            safe = _NOT_FOR_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(self._fitting(text)))
            return f' t="inlineStr"><is><t xml:space="preserve">{safe}</t></is></c>'

        starts = [f'<c s="{style.xf_index}"' for style in styles]
        for number, row in enumerate(rows, 2):
            cells = [
                "<c/>"
                if value is None
                else start + text_cell(value)
                if type(value) is str
                else f"{start}><v>{value}</v></c>"
                for start, value in zip(starts, row, strict=True)
            ]
            yield f'<row r="{number}">{"".join(cells)}</row>'

    def _fitting(self, text: str) -> str:
        """Cut what a cell cannot hold, and say so in the cell."""
        if len(text) * 2 <= CELL_UNITS or len(units := text.encode("utf-16-le")) <= CELL_UNITS * 2:
            return text
        kept = units[: (CELL_UNITS - 100) * 2].decode("utf-16-le", "ignore")
        return kept + self._say("shortened", count=len(text) - len(kept))
