"""Write a result as a table, CSV or JSON, to stdout or to a file."""

import csv
import io
import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psi_sql.cli.messages import say
from psi_sql.errors import SpecError, listing
from psi_sql.saving import save
from psi_sql.values import NUMBER

if TYPE_CHECKING:
    from psi_sql.result import Result, Rows

ALERT = 3


def emit(text: str, path: str | None) -> None:
    if path:
        save(path, text)
    else:  # UTF-8 whatever the locale, as a file would be.
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from running text as a formula. Numbers stay as they are."""
    is_formula = isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) and not re.fullmatch(NUMBER, cell)
    return "'" + cell if is_formula else cell


def as_csv(rows: "Rows") -> str:
    texts = {row[n] for n, kind in enumerate(rows.columns.values()) if kind == "STRING" for row in rows.rows}
    changed = {text: _inert(text) for text in texts if _inert(text) != text}
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\r\n" if any("\r" in (text or "") for text in texts) else "\n")
    writer.writerow(map(_inert, rows.columns))
    writer.writerows(([changed.get(cell, cell) for cell in row] for row in rows.rows) if changed else rows.rows)
    return buffer.getvalue()


def as_json(rows: "Rows") -> str:
    return "[\n" + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]\n"


class Output:
    """Checks the output options before any work is done, and writes the result afterwards."""

    def __init__(self, path: str | None, flags: dict[str, Any], *, inputs: list[str | None]) -> None:
        self.path, self.flags, report = path, flags, flags.get("report")
        ending = Path(path or "").suffix.lower()[1:]
        self.format = flags.get("format") or (ending if ending in ("csv", "json") else "table")
        if flags.get("detail") and flags.get("wide"):
            raise SpecError("--detail and --wide are different tables. Ask for one at a time.")
        if report and Path(report).suffix.lower() not in (".html", ".htm", ".xlsx"):
            raise SpecError(f"--report is {report!r}. Name a file that ends in .html or .xlsx.")
        if ending in ("html", "xlsx", "parquet"):
            raise SpecError(f"-o writes text, not .{ending}. Use .csv or .json, or --report for a page or a workbook.")
        if flags.get("lang") and not report:
            raise SpecError("--lang is the report's language. Add --report, or leave it out.")
        taken = {Path(name).resolve() for name in inputs if name}
        for name in filter(None, (path, report)):
            if Path(name).resolve() in taken:
                raise SpecError(
                    f"{name} is already used by this command, and would be overwritten. Choose another name."
                )
            if not Path(name).parent.is_dir():
                raise SpecError(f"There is no folder {Path(name).parent} to write {name} in. Create it first.")
            taken.add(Path(name).resolve())

    def write(self, result: "Result") -> int:
        """Return the exit code."""
        flags = self.flags
        say(*result.notes)
        rows = result.detail_rows if flags["detail"] else result.wide_rows if flags["wide"] else result.summary_rows
        if self.format != "table":
            emit((as_csv if self.format == "csv" else as_json)(rows), self.path)
        else:
            from psi_sql.cli.terminal import Terminal

            terminal = Terminal(to_file=self.path is not None)
            emit(terminal.plain(rows) if flags["detail"] or flags["wide"] else terminal.overview(result), self.path)
        if flags["report"]:
            result.report(flags["report"], lang=flags["lang"] or "en")
            say(f"Wrote {flags['report']}")
        if flags.get("fail_on") and (alerts := result.alerts(flags["fail_on"])):
            say(f"Reached --fail-on {flags['fail_on']}: {listing(alerts)}")
            return ALERT
        return 0
