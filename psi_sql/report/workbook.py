"""The Excel report: the verdict, periods by features, every result row, every bin, and the method."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from rich.cells import cell_len
from xlsxwriter.utility import xl_range

from psi_sql.report.digest import Digest, Record
from psi_sql.report.looks import LOOKS, MUTED, THIN, THIN_MARK
from psi_sql.report.method import Method
from psi_sql.report.series import Workings
from psi_sql.report.sheets import CELL_UNITS, Book, Column, width_for
from psi_sql.report.verdict import Verdict
from psi_sql.sql.layout import RESULT_COLUMNS

PSI, SHARE, EXACT_SHARE, WHOLE = "0.0000", "0.00%", "0.0000%", "#,##0"
FORMATS = {
    **dict.fromkeys(("psi", "noise", "empty_psi"), PSI),
    **dict.fromkeys(("row_count", "reference_row_count", "bin"), WHOLE),
    **dict.fromkeys(("top_rate", "top_reference_rate", "missing_rate", "reference_missing_rate"), SHARE),
    **dict.fromkeys(("rate", "reference_rate", "rate_used", "reference_rate_used"), EXACT_SHARE),
    "points_shift": "0.00",
    "part": "0.000000",
}
WIDTHS = {
    "why": 58,
    "label": 24,
    "top_bin": 24,
    "reference": 24,
    "status": 15,
    "since": 20,
    "row_count": 14,
    "rate": 12,
}
BY_THRESHOLD = ("shifted", "watch", "stable")
RANGES_PER_RULE = 500
METHOD_WIDTH = 120


def workbook(digest: Digest) -> bytes:
    return _Workbook(digest).write()


def _colours(status: str) -> dict[str, str]:
    return {"font_color": LOOKS[status].ink, "bg_color": LOOKS[status].fill}


class _Workbook:
    def __init__(self, digest: Digest) -> None:
        self.digest, self.say = digest, digest.say
        self.book, self.method = Book(digest.say), Method(digest)
        self.continued: list[str] = []
        self.period = Column(self.say("period"), width_for(map(digest.period_name, digest.periods), least=12))
        self.feature = Column(self.say("feature"), width_for(digest.layout.names, least=14))
        self.segments = [
            Column(name, width_for([name, *(segment[n] for segment in digest.sizes)], least=12))
            for n, name in enumerate(digest.spec.segment)
        ]

    def write(self) -> bytes:
        summary = self.book.sheet(self.say("summary"))
        self._periods_by_features()
        self._results()
        self._detail()
        self._bins()
        self._method()
        self._sql()
        self._summary(summary)  # Last, since it says which tables needed more than one sheet.
        self.book.workbook.set_properties({"title": self.say("title"), "comments": self.method.made})
        return self.book.finish()

    def _columns(self, *names: str) -> list[Column]:
        return [
            Column(self.say(name), WIDTHS.get(name, width_for([self.say(name)], most=19)), FORMATS.get(name))
            for name in names
        ]

    def _keys(self, row: Record) -> tuple[str | None, ...]:
        digest = self.digest
        return row["feature"], digest.period_name(row["period"]), *digest.segment_of(row), self.say(row["against"])

    def _key_columns(self) -> list[Column]:
        return [self.feature, self.period, *self.segments, *self._columns("against")]

    def _table(self, key: str, names: list[str], rows: list[tuple[Any, ...]]) -> list[Any]:
        """Add a table with the usual keys, and return its sheets."""
        columns = [*self._key_columns(), *self._columns(*names)]
        sheets = self.book.table(self.say(key), columns, rows, keys=2)
        if sheets[1:]:
            self.continued.append(self.say("continued", names=self.digest.listing(s.name for s in sheets[1:])))
        return sheets

    def _summary(self, sheet: Any) -> None:
        digest, put = self.digest, self.book.put
        verdicts = [Verdict(digest, against) for against in digest.comparisons]
        put(sheet, 0, 0, f"{self.say('title')} · {self.method.source}", font_color=MUTED)
        top = 1
        for verdict in verdicts:
            sheet.set_row(top, 24)
            put(sheet, top, 0, verdict.headline, bold=True, font_size=15)
            put(sheet, top + 1, 0, verdict.scope, font_color=MUTED)
            top += 2
        cautions = [*dict.fromkeys(caution for verdict in verdicts for caution in verdict.cautions), *self.continued]
        if warnings := digest.result.warnings:
            cautions.append(self.say("all_warnings", count=len(warnings)))
        for caution in cautions:
            put(sheet, top, 0, caution, font_color=LOOKS["watch"].ink)
            top += 1
        top += 1
        names = ["status", "psi", "since", "why", "noise", "row_count", "missing_rate", "reference_missing_rate"]
        columns = [*self._key_columns(), *self._columns(*names)]
        self.book.header(sheet, top, columns)
        standings = [standing for verdict in verdicts for standing in verdict.standings]
        for number, standing in enumerate(standings, top + 1):
            row = standing.row
            cells = row | {"status": self.say(row["status"]), "since": standing.since, "why": digest.why(row)}
            for n, value in enumerate([*self._keys(row), *(cells[name] for name in names)]):
                colours = _colours(row["status"]) if n == len(columns) - len(names) else {}
                put(
                    sheet,
                    number,
                    n,
                    value,
                    num_format=columns[n].number_format or "General",
                    **columns[n].alignment,
                    **colours,
                )
        sheet.freeze_panes(top + 1, 0)
        sheet.autofilter(top, 0, top + len(standings), len(columns) - 1)
        sheet.hide_gridlines(2)

    def _periods_by_features(self) -> None:
        """Rules colour the cells that the thresholds decide. The others keep the colour of their status."""
        digest, put = self.digest, self.book.put
        sheet = self.book.sheet(self.say("heat_map"))
        keys = [self.period, *self.segments, *self._columns("against", "row_count")]
        features = [Column(name, width_for([name], least=11, most=22), PSI) for name in digest.layout.names]
        self.book.header(sheet, 0, [*keys, *features])
        thin = {segment: digest.thin(sizes) for segment, sizes in digest.sizes.items()}
        ranges, number = list[str](), 0
        for against, by_feature in digest.lines.items():
            for segment, sizes in digest.sizes.items():
                lines = [by_segment[segment] for by_segment in by_feature.values()]
                for period in filter(sizes.get, digest.periods):
                    number += 1
                    for n, key in enumerate([digest.period_name(period), *segment, self.say(against)]):
                        put(sheet, number, n, key, **keys[n].alignment)
                    look = {"num_format": f'"{THIN_MARK} "{WHOLE}', "font_color": THIN}
                    put(
                        sheet,
                        number,
                        len(keys) - 1,
                        sizes[period],
                        **(look if period in thin[segment] else {"num_format": WHOLE}),
                    )
                    ranges += self._psi_row(sheet, number, len(keys), [line.get(period) for line in lines])
        tests = {
            "shifted": (">", digest.spec.shifted),
            "watch": (">=", digest.spec.watch),
            "stable": ("<", digest.spec.watch),
        }
        for start in range(0, len(ranges), RANGES_PER_RULE):
            cells = ranges[start : start + RANGES_PER_RULE]
            for status, (criteria, value) in tests.items():
                rule = {"type": "cell", "criteria": criteria, "value": value, "stop_if_true": True}
                style = self.book.style(**_colours(status))
                sheet.conditional_format(cells[0], rule | {"format": style, "multi_range": " ".join(cells)})
        sheet.freeze_panes(1, len(keys))
        sheet.autofilter(0, 0, number, len(keys) - 1)
        sheet.fit_to_pages(len(features) // 15 + 1, 0)
        sheet.repeat_columns(0, len(keys) - 1)

    def _psi_row(self, sheet: Any, number: int, column: int, rows: list[Record | None]) -> Iterator[str]:
        """Write a row of PSI, each with the mark of its status, and yield the ranges that rules are to colour."""
        for is_ruled, run in groupby(rows, lambda row: row is not None and row["status"] in BY_THRESHOLD):
            first = column
            for row in run:
                if row:
                    mark = LOOKS[row["status"]].mark
                    padding = "_)" * (3 - (1 if mark == "!" else 2 if mark else 0))  # Keeps the digits in line.
                    style = {
                        "num_format": f'0.000" {mark}"{padding}',
                        **({} if is_ruled else _colours(row["status"])),
                    }
                    self.book.put(sheet, number, column, row["psi"], **style)
                column += 1
            if is_ruled:
                yield xl_range(number, first, number, column - 1)

    def _results(self) -> None:
        digest, names = self.digest, [name for name in RESULT_COLUMNS if name != "against"]
        rows = []
        for row in self._rows():
            named = {"reference": digest.reference_name(row), "status": self.say(row["status"])}
            cells = row | named | {"top_bin": digest.bin_name(row["top_bin"])}
            rows.append((*self._keys(row), *[cells[name] for name in names]))
        column = len(self._key_columns()) + names.index("status")
        for sheet in self._table("results", names, rows):
            for status in LOOKS:
                rule = {"type": "cell", "criteria": "==", "value": f'"{self.say(status)}"'}
                area = (1, column, min(len(rows), sheet.xls_rowmax - 1), column)
                sheet.conditional_format(*area, rule | {"format": self.book.style(**_colours(status))})

    def _rows(self) -> Iterator[Record]:
        """The result's rows, with the features in their own order."""
        for name in self.digest.layout.names:
            for by_feature in self.digest.lines.values():
                for line in by_feature[name].values():
                    yield from line.values()

    def _detail(self) -> None:
        workings = Workings(self.digest)
        labels = {bins.name: list(map(self.digest.bin_name, bins.labels)) for bins in self.digest.layout.bins}
        rows = []
        for row in self._rows():
            keys, named = self._keys(row), labels[row["feature"]]
            for number, count, rate, reference_count, reference_rate, used, psi in workings.steps(row):
                shares = used or ((None, None) if psi is None else (rate, reference_rate))
                rows.append((*keys, number, named[number], count, rate, reference_count, reference_rate, *shares, psi))
        names = ["bin", "label", "row_count", "rate", "reference_row_count", "reference_rate"]
        self._table("detail", [*names, "rate_used", "reference_rate_used", "part"], rows)

    def _bins(self) -> None:
        rows = [
            (bins.feature, bins.fitted_by, bins.id, number, label)
            for bins in self.method.bins
            for number, label in enumerate(bins.labels)
        ]
        texts = [Column(self.say(name), 17) for name in ("fitted_by", "bins_id")]
        columns = [self.feature, *texts, *self._columns("bin"), Column(self.say("label"), 45)]
        self.book.table(self.say("bins"), columns, rows, keys=1)

    def _method(self) -> None:
        method, sheet = self.method, self.book.sheet(self.say("method"))
        legend = [
            f"{self.say(s)} {LOOKS[s].mark}".strip() + f" · {meaning}" for s, meaning in self.digest.legend.items()
        ]
        groups = {
            **{name: [value] for name, value in method.facts.items()},
            self.say("conventions"): method.conventions,
            self.say("status"): legend,
            self.say("row_count"): [f"{THIN_MARK} {self.say('thin')}"],
            self.say("messages"): method.messages,
            self.say("sql"): [method.sql_note],
            **{self.say(name): [""] for name in ("prepared_by", "reviewed_by", "date")},
        }
        sheet.set_column(0, 0, width_for(groups))
        sheet.set_column(1, 1, METHOD_WIDTH)
        sheet.hide_gridlines(2)
        lines = [(name if n == 0 else None, text) for name, texts in groups.items() for n, text in enumerate(texts)]
        for number, (name, text) in enumerate(lines):
            edge = {"top": 1, "top_color": "#d0d5dc"} if name else {}
            sheet.set_row(number, min(15 * (cell_len(text) // (METHOD_WIDTH - 5) + 1) + 4, 409))
            self.book.put(sheet, number, 0, name, bold=True, valign="top", **edge)
            self.book.put(sheet, number, 1, text, text_wrap=True, valign="top", **edge)

    def _sql(self) -> None:
        """A line a row. One that is too long for a cell goes on in the cells to its right."""
        if self.method.sql:
            sheet, size = self.book.sheet(self.say("sql")), CELL_UNITS // 2
            sheet.set_column(0, 0, 150)
            sheet.hide_gridlines(2)
            for number, line in enumerate(self.method.sql.split("\n")):
                for n, start in enumerate(range(0, len(line), size)):
                    self.book.put(sheet, number, n, line[start : start + size], font_name="Consolas", font_size=10)
