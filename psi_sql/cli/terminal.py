"""Tables for a person at a terminal. A status shows as a mark as well as a colour."""

from collections import Counter
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from psi_sql.cli.messages import printable
from psi_sql.result import Result, Rows
from psi_sql.texts import cause

LOOKS = {  # Worst first: the mark after a figure, and the style.
    "shifted": ("!!", "bold red"),
    "watch": ("!", "yellow"),
    "inconclusive": ("?", "cyan"),
    "stable": ("", "green"),
    "baseline": ("b", "dim"),
    "no_reference": ("", "dim"),
}
RANKS = {status: rank for rank, status in enumerate(LOOKS)}
MOST_CAUSES = 8
Line = dict[str, dict[str, Any]]  # One feature's result rows, by period.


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
        page = Text()
        for against in result.spec.comparisons:
            lines: dict[tuple[str | None, ...], Line] = {}
            for row in result.summary_rows:
                if row["against"] == against:
                    key = (row["feature"], *(row[name] for name in result.layout.segment_names))
                    lines.setdefault(key, {})[row["period"]] = row
            self._comparison(page, result, against, lines)
        spec = result.spec
        legend = f"!! shifted (over {spec.shifted:g})   ! watch (from {spec.watch:g})   ? inconclusive   b baseline\n"
        page.append(legend, "dim")
        if not self.console.is_terminal:
            return page.plain
        with self.console.capture() as capture:
            self.console.print(page, soft_wrap=True, end="")
        return capture.get()

    def _comparison(self, page: Text, result: Result, against: str, lines: dict[tuple[str | None, ...], Line]) -> None:
        periods, baseline = result.plan.shown, result.plan.baseline
        if not result.spec.scheme.is_ordered:  # With no order, the periods that are measured come last.
            periods = sorted(periods, key=lambda period: period not in baseline)
        newest = periods[-1]
        names = {key: printable(" · ".join("NULL" if part is None else part for part in key)) for key in lines}

        def badness(key: tuple[str | None, ...]) -> tuple[int, float]:
            row = lines[key].get(newest)
            return (RANKS[row["status"]], -(row["psi"] or 0)) if row else (len(RANKS), 0)

        order = sorted(lines, key=badness)
        tally = Counter(lines[key][newest]["status"] for key in order if newest in lines[key])
        heading = " · ".join(["feature", *map(printable, result.spec.segment)])
        name_width = min(max(map(cell_len, [heading, *names.values(), "rows"])), self.width * 3 // 8)
        status_width = max(map(len, [*tally, "status"]))
        cell = min(max(7, *(cell_len(printable(period)) for period in periods)), 16)
        shown = periods[-max((self.width - name_width - status_width - 2) // (cell + 2), 1) :]

        span = f"{baseline[0]}..{baseline[-1]}" if len(baseline) > 1 else "".join(baseline)
        reference = (
            "the previous period" if against == "previous" else f"the baseline {span}" if span else "the training data"
        )
        recent = f", last {len(shown)} of {len(periods)} periods" if shown != periods else ""
        page.append(printable(f"PSI against {reference}{recent}") + "\n\n", "bold")
        titles = "".join("  " + _fit(printable(period).rjust(cell), cell) for period in shown)
        page.append(f"{_fit(heading, name_width)}{titles}  status\n", "bold")
        for key in order:
            page.append(_fit(names[key], name_width))
            for row in map(lines[key].get, shown):
                mark, style = LOOKS[row["status"]] if row else ("", "")
                page.append("  " + f"{_figure(row['psi']) if row else ''}{mark:2}".rjust(cell), style)
            status = lines[key][newest]["status"] if newest in lines[key] else "no rows"
            page.append(f"  {status}\n", LOOKS.get(status, ("", "dim"))[1])
        sizes = Counter[str]()
        for count in result.counts:
            sizes[count[0]] += count[-1] * (count[-3] == 0)
        page.append(
            _fit("rows", name_width) + "".join(f"{_rows(sizes[period])}  ".rjust(cell + 2) for period in shown), "dim"
        )
        page.rstrip()
        verdict = ", ".join(f"{times} {status}" for status, times in tally.items())
        page.append(f"\n\n{printable(newest) + ': ' if result.spec.period else ''}{verdict}\n", "bold")
        moved = [key for key in order if badness(key)[0] <= RANKS["watch"]]
        for key in moved[:MOST_CAUSES]:
            why = printable(cause(lines[key][newest]))
            page.append(f"  {_fit(names[key], name_width)}  {_fit(why, self.width - name_width - 4).rstrip()}\n")
        page.append(f"  and {len(moved) - MOST_CAUSES} more\n\n" if len(moved) > MOST_CAUSES else "\n")


def _rows(count: int) -> str:
    return f"{count:,}" if count < 10**5 else f"{count / 1e3:.0f}k" if count < 10**7 else f"{count / 1e6:.0f}M"
