"""Read CSV and its kin. DuckDB reads a clean file in place, and Python's `csv` tidies any other."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from psi_sql.errors import DataError
from psi_sql.files.columns import Points
from psi_sql.files.layout import Line, find_layout, is_blank, may_be_footer
from psi_sql.files.part import HEAD_ROWS, LONGEST_LINE, Part, padded_columns, read_csv, tidy
from psi_sql.files.request import Request
from psi_sql.sql.dialects import DUCKDB

HIVE = "\x01"
DELIMITERS = (HIVE, "\t", ";", "|", ",")  # On a tie the earlier wins, being the less likely inside a value.
POINTS = {HIVE: Points.DECIMAL, ",": Points.LIKELY_DECIMAL}
TAIL_BYTES = 65_536


def read_delimited(path: Path, source: str, request: Request, *, in_place: bool) -> Part | None:
    """Read the UTF-8 file `path`. With `in_place`, the part's SQL may fail on a row that tidying would deal with."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    with path.open(encoding="utf-8-sig", newline="") as stream:
        start = list(islice(stream, HEAD_ROWS))
        if start and start[0].count("\0") * 4 > len(start[0]):
            raise UnicodeError("UTF-16 holds a NUL in every ASCII character")
        delimiter = max(DELIMITERS, key=lambda candidate: _fit(start[:50], candidate))
        points = POINTS.get(delimiter, Points.UNKNOWN)
        if in_place and (part := _in_place(path, start, delimiter, points)):
            return part
        stream.seek(0)
        try:
            return tidy(_lines(stream, delimiter, source), source, points, request)
        except _QuoteError as error:
            stream.seek(0)
            try:  # Spark writes a quote inside a value as \" where the standard has "".
                doubled = (line.replace('\\"', '""') for line in stream)
                return tidy(_lines(doubled, delimiter, source), source, points, request)
            except DataError:
                raise DataError(*error.args) from None


class _QuoteError(DataError):
    pass


def _lines(text: Iterable[str], delimiter: str, source: str = "") -> Iterator[Line]:
    """Parse rows. Without a `source` to blame, the text is an excerpt that may end inside quotes."""
    quote = None if delimiter == HIVE else '"'
    rest = iter(text)
    start = list(islice(rest, HEAD_ROWS))
    spaced = any(re.search(f'{re.escape(delimiter)} +"[^"{re.escape(delimiter)}]', line) for line in start)
    reader = csv.reader(
        chain(start, rest), delimiter=delimiter, quotechar=quote, skipinitialspace=spaced, strict=bool(source)
    )
    number = 1
    try:
        for row in reader:
            yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        if source:
            raise _QuoteError(
                f"Line {number} of {source} has a quote that is not closed at the end of its value ({error}). "
                'Mend the line, writing a quote inside a quoted value as "".'
            ) from error


def _fit(start: list[str], delimiter: str) -> tuple[int, int]:
    """Score a delimiter by how many rows it splits alike, and then by how early they start."""
    widths = [len(row) for _, row in _lines(start, delimiter) if not is_blank(row)]
    for width, count in Counter(width for width in widths if width > 1).most_common(1):
        if 3 * count >= len(widths):
            return count, -widths.index(width)
    return 0, delimiter == ","


def _in_place(path: Path, start: list[str], delimiter: str, points: Points) -> Part | None:
    head = list(_lines(start, delimiter))
    layout = find_layout(head)
    if layout is None or layout.left_out or layout.first_line != 1 + any(layout.header):
        return None
    width, named = len(layout.header), any(layout.header)
    sample = [row for _, row in head[named:] if len(row) >= width]
    if width == 1 or not sample or _may_have_footer(path, delimiter, width):
        return None
    call = read_csv(path, width, delimiter=delimiter, quote="" if delimiter == HIVE else '"', header=named)
    cells = ", ".join(f"c{place}" for place in range(width))
    odd = f"coalesce({cells}, '') < '!' AND trim(concat({cells})) = ''"  # The first test spares most rows the second.
    if named:
        odd += f" OR c0 = {DUCKDB.literal(head[0][1][0])} AND c1 = {DUCKDB.literal(head[0][1][1])}"
    sql = f"FROM {call} WHERE CASE WHEN {odd} THEN error('An empty row or a second header') ELSE true END"
    return Part(sql, layout.header, sample, points, padded_columns(head, layout.header))


def _may_have_footer(path: Path, delimiter: str, width: int) -> bool:
    with path.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, io.SEEK_END) - TAIL_BYTES))
        last = stream.read().rstrip().splitlines()[-1:]
    rows = _lines((line.decode(errors="replace") for line in last), delimiter)
    return any(is_blank(row) or may_be_footer(row, width) for _, row in rows)
