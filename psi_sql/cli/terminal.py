"""Tables for a person at a terminal. A status shows as a mark as well as a colour."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from psi_sql.cli.messages import printable
from psi_sql.errors import listing
from psi_sql.result import Result, Rows
from psi_sql.statuses import MARKS, MOVED, badness
from psi_sql.texts import cause
from psi_sql.timeline import span_of

STYLES = {"shifted": "bold red", "watch": "yellow", "inconclusive": "cyan", "stable": "green"}
MOST_CAUSES = 8
Record = dict[str, Any]


def _fit(text: str, width: int) -> str:
    """Pad or shorten to a width. Long names tend to differ at their end, so it is the middle that goes."""
    if cell_len(text) <= width:
        return set_cell_size(text, width)
    tail = set_cell_size(text[::-1], width // 2)[::-1]
    return set_cell_size(text, width - width // 2 - 1) + "…" + tail


def _figure(psi: float | None) -> str:
    return "-" if psi is None else f"{psi:.3f}" if psi < 9.9995 else f"{psi:.2f}"


class Terminal:
    def __init__(self, *, to_file: bool) -> None:
        self.console = Console(force_terminal=False if to_file else None, highlight=False)
        self.width = max(self.console.width, 50)

    def plain(self, rows: Rows) -> str:
        """Every row and column, aligned and never cut."""

        def show(cell: Any) -> str:
            return "" if cell is None else f"{cell:.4f}" if isinstance(cell, float) else printable(str(cell))

        columns = []
        for n, (name, kind) in enumerate(rows.columns.items()):
            cells = [printable(name), *(show(row[n]) for row in rows.rows)]
            width = max(map(cell_len, cells))
            columns.append([_fit(c, width) if kind == "STRING" else " " * (width - cell_len(c)) + c for c in cells])
        return "".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))

    def overview(self, result: Result) -> str:
        """Features by recent periods, worst first, and then why the worst moved."""
        page, spec = Text(), result.spec
        for against in spec.comparisons:
            comparison = _Comparison(result, against, self.width)
            comparison.write_table(page)
            comparison.write_verdict(page)
        page.append(f"!! shifted (over {spec.shifted:g})   ! watch (from {spec.watch:g})   ", "dim")
        page.append("? inconclusive   b baseline\n", "dim")
        if not self.console.is_terminal:
            return page.plain
        with self.console.capture() as capture:
            self.console.print(page, soft_wrap=True, end="")
        return capture.get()


class _Line(NamedTuple):
    """One feature in one segment: its rows by period, and the row that it is judged by, if it has one."""

    name: str
    rows: dict[str, Record]
    judged: Record | None


class _Comparison:
    def __init__(self, result: Result, against: str, width: int) -> None:
        self.result, self.against, self.width = result, against, width
        self.judged = result.plan.judged(result.spec.scheme)
        found: dict[tuple[str | None, ...], dict[str, Record]] = {}
        for row in result.summary_rows:
            if row["against"] == against:
                key = (row["feature"], *(row[name] for name in result.layout.segment_names))
                found.setdefault(key, {})[row["period"]] = row
        lines = [
            _Line(
                _name(key), rows, min((rows[each] for each in self.judged if each in rows), key=badness, default=None)
            )
            for key, rows in found.items()
        ]
        self.lines = sorted(lines, key=lambda line: badness(line.judged) if line.judged else (len(MARKS), 0))
        self.tally = Counter(line.judged["status"] for line in self.lines if line.judged)
        self.heading = _name(["feature", *result.spec.segment])
        self.name_width = min(
            max(cell_len(name) for name in [self.heading, *(line.name for line in lines)]), width * 3 // 8
        )

    def write_table(self, page: Text) -> None:
        periods = sorted(self.result.plan.shown, key=lambda period: period in self.judged)
        cell = min(max(7, *(cell_len(printable(period)) for period in periods)), 16)
        room = self.width - self.name_width - max(map(len, [*self.tally, "no rows"])) - 2
        shown = periods[-max(room // (cell + 2), 1) :]
        recent = f", last {len(shown)} of {len(periods)} periods" if shown != periods else ""
        page.append(printable(f"PSI against {self._reference()}{recent}") + "\n\n", "bold")
        titles = "".join("  " + _fit(printable(period).rjust(cell), cell) for period in shown)
        page.append(f"{_fit(self.heading, self.name_width)}{titles}  status\n", "bold")
        for line in self.lines:
            page.append(_fit(line.name, self.name_width))
            for row in map(line.rows.get, shown):
                figure = f"{_figure(row['psi'])}{MARKS[row['status']]:2}" if row else ""
                page.append(figure.rjust(cell + 2), STYLES.get(row["status"] if row else "", "dim"))
            status = line.judged["status"] if line.judged else "no rows"
            page.append(f"  {status}\n", STYLES.get(status, "dim"))
        sizes = Counter[str]()
        for count in self.result.counts:
            if count[-3] == 0:
                sizes[count[0]] += count[-1]
        totals = "".join(f"{_rows(sizes[period])}  ".rjust(cell + 2) for period in shown)
        page.append(_fit("rows", self.name_width) + totals.rstrip() + "\n\n", "dim")

    def write_verdict(self, page: Text) -> None:
        when = printable(listing(self.judged, most=3)) + ": " if self.result.spec.period else ""
        page.append(when + ", ".join(f"{times} {status}" for status, times in self.tally.items()) + "\n", "bold")
        moved = [(line.name, line.judged) for line in self.lines if line.judged and line.judged["status"] in MOVED]
        for name, row in moved[:MOST_CAUSES]:
            why = _fit(printable(cause(row)), self.width - self.name_width - 4)
            page.append(f"  {_fit(name, self.name_width)}  {why}".rstrip() + "\n")
        page.append(f"  and {len(moved) - MOST_CAUSES} more\n\n" if len(moved) > MOST_CAUSES else "\n")

    def _reference(self) -> str:
        if self.against == "previous":
            return "the previous period"
        baseline = self.result.plan.baseline
        return f"the baseline {span_of(baseline)}" if baseline else "the training data"


def _name(parts: Iterable[str | None]) -> str:
    return printable(" · ".join("NULL" if part is None else part for part in parts))


def _rows(count: int) -> str:
    return f"{count:,}" if count < 10**5 else f"{count / 1e3:.0f}k" if count < 10**7 else f"{count / 1e6:.0f}M"
