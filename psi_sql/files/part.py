"""One file's table as DuckDB can read it: the file itself if it is clean, and else a tidy copy."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from psi_sql.files.columns import Points
from psi_sql.files.layout import Line, Row, data_rows, find_layout
from psi_sql.files.locate import literal_pattern
from psi_sql.files.request import Request
from psi_sql.files.spelling import PADDING
from psi_sql.sql.dialects import DUCKDB

HEAD_ROWS = 200
LONGEST_LINE = 2_000_000


@dataclass(frozen=True)
class Part:
    """`sql` has a VARCHAR column for each name of `header`, called c0, c1 and so on."""

    sql: str
    header: Sequence[str]
    sample: Sequence[Row]
    points: Points
    padded: Collection[str] = ()
    """The columns whose header is padded, which shows that the spaces around their values are layout."""


def padded_columns(head: Iterable[Line], header: Sequence[str]) -> set[str]:
    for _, row in head:
        if [cell.strip(PADDING) for cell in row[: len(header)]] == list(header):
            return {f"c{place}" for place, name in enumerate(header) if row[place] != name}
    return set()


def read_csv(path: Path, width: int, *, delimiter: str = ",", quote: str = '"', header: bool = False) -> str:
    """Return a call that guesses nothing and fails on any row that does not fit."""
    columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(width))
    return f"""read_csv(
        {DUCKDB.literal(literal_pattern(path))}, columns = {{{columns}}}, header = {header}, auto_detect = false,
        delim = {DUCKDB.literal(delimiter)}, quote = '{quote}', escape = '{quote}', compression = 'none',
        strict_mode = true, hive_partitioning = false, max_line_size = {LONGEST_LINE})"""


def tidy(lines: Iterable[Line], source: str, points: Points, request: Request) -> Part | None:
    """Stream the rows of data to a clean CSV file. Return None if there is no table."""
    rest = iter(lines)
    head = list(islice(rest, HEAD_ROWS))
    if (layout := find_layout(head)) is None:
        return None
    rows = data_rows(chain(head, rest), layout, source, request.warnings.append)
    sample = list(islice(rows, HEAD_ROWS))
    copy = request.scratch_file()
    with copy.open("w", encoding="utf-8", newline="") as stream:
        stream.write("\r\n")  # DuckDB takes the first line break, even a quoted one, for the file's kind.
        csv.writer(stream).writerows(chain(sample, rows))
    sql = f"FROM {read_csv(copy, len(layout.header), header=True)}"
    return Part(sql, layout.header, sample, points, padded_columns(head, layout.header))


def column_names(header: Sequence[str], source: str, request: Request) -> list[str]:
    """Return names that are trimmed, without beeline's `table.`, never empty, and unique in any letter case."""
    names = [" ".join(name.strip(PADDING).splitlines()) for name in header]
    tables = {
        match and match[1] for match in (re.fullmatch(r"([a-z_][a-z0-9_]*)\.[^.]+", name) for name in names if name)
    }
    if len(tables) == 1 and None not in tables and not any(map(request.keeps_text, names)):
        names = [name.partition(".")[2] for name in names]
    if not any(names):
        request.warnings.append(f"{request.path} has no header row, so its columns are column_1, column_2 and so on.")
    taken, seen, unique = {name.lower() for name in names}, set(), []
    for place, name in enumerate(names, start=1):
        chosen = name
        if not name or name.lower() in seen:
            chosen = f"{name or 'column'}_{place}"
            while chosen.lower() in taken:
                chosen += "_"
            if name and (request.wanted(name) or request.wanted(chosen)):
                request.warnings.append(f"{source} has more than one {name!r}. Column {place} is read as {chosen!r}.")
        seen.add(name.lower())
        taken.add(chosen.lower())
        unique.append(chosen)
    return unique
