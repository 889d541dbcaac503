"""Find the table among a file's rows: its header, and the titles, units and totals that are not data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from psi_sql.errors import DataError, listing
from psi_sql.files.spelling import MISSING, MISSING_NUMBER, PADDING

Row = Sequence[str]
Line = tuple[int, Row]  # A row, after the number of the line that it starts on.

FIGURE = re.compile(r"[\W_]*\d[\d\W_]*(?:[eE][-+]?\d+)?")  # A number or a date, however it is punctuated.
RULE = re.compile(r"[-+=]{3,}|```\w*|\x1a")  # A border, a code fence or DOS's end-of-file mark.
DASHES = re.compile(r"[-–—:]+")
TOTAL = re.compile(r"(?:grand |sub-?)?totals?\W*|(?:sum|summe|gesamt|合计|总计|合計|總計|小计)\W*", re.IGNORECASE)
SENTENCE = re.compile(r"[^\W\d].*(?:: |：)|(?:\S+ +){2}\S|\(\d+ rows?\)")
NO_VALUE = frozenset((*MISSING, *MISSING_NUMBER))


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...]  # One name for each column. Every name is empty if the file has no header.
    first_line: int  # Data starts on this line or later.
    left_out: tuple[Line, ...]


def filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip(PADDING))]


def is_blank(row: Row) -> bool:
    return not any(cell.strip(PADDING) for cell in row) or (len(row) == 1 and bool(RULE.fullmatch(row[0])))


def find_layout(head: Sequence[Line]) -> Layout | None:
    """Work out the layout from the first rows, or return None if all are blank."""
    lines = [(number, [cell.strip(PADDING) for cell in row]) for number, row in head if not is_blank(row)]
    if not lines:
        return None
    rows = [row for _, row in lines]
    full = _fullness(rows)
    start = next(place for place, row in enumerate(rows) if 2 * _names(row) > full or len(filled(row)) >= full)
    figures = _figure_columns(rows[start + 1 :])
    while start + 2 < len(rows) and _is_wordy(rows[start + 1], figures, rows[start + 2 :]):
        parted = lines[start + 1][0] > lines[start][0] + 1
        if _names(rows[start + 1]) + parted <= _names(rows[start]):
            break
        start += 1  # This row holds group names or export details, and the next one names more columns.

    if _is_data(rows[start], figures, rows[start + 1 :]):
        if start == 0 or lines[start - 1][0] + 1 < lines[start][0]:
            width = max(_length(row) for row in rows[start:] if len(row) <= len(rows[start]))
            return Layout(("",) * max(width, len(rows[start])), lines[start][0], tuple(lines[:start]))
        start -= 1  # What looked like a title is the only header there is.
    header, left_out, last = rows[start], lines[:start], start
    below = rows[start + 1 :]
    dashes = len(header) > 1 and below and DASHES.fullmatch("".join(below[0]))
    if dashes or (below and below[0] != header and _is_wordy(below[0], figures, below[1:], least=2)):
        last += 1
        left_out.append(lines[last])  # Units, or the names again in another language.
    width = max(_length(row) for row in rows[start:] if len(row) <= len(header))
    return Layout(tuple(header[:width]), lines[last][0] + 1, tuple(left_out))


def may_be_footer(row: Row, width: int) -> bool:
    """Tell whether a row would be a total or a note, if no data followed it."""
    texts = filled(row)
    if not texts or FIGURE.fullmatch(texts[0]):
        return False
    if TOTAL.fullmatch(texts[0]):
        return width > 1
    if len(row) < width:
        return len(texts) <= 2 and bool(SENTENCE.search(texts[0]) or TOTAL.match(texts[0]))
    return width > 2 and texts == [row[0].strip(PADDING)] and bool(SENTENCE.search(texts[0]))


def data_rows(lines: Iterable[Line], layout: Layout, source: str, warn: Callable[[str], None]) -> Iterator[Row]:
    """Yield the rows of data, each as wide as the header, and report every other row that holds anything."""
    width = len(layout.header)
    header = list(layout.header) if any(layout.header) and width > 1 else None
    held: list[Line] = []  # Rows that are data only if more data follows.
    labels: set[str] = set()
    repeats, empty, empty_inside = 0, 0, 0
    for number, row in lines:
        if number < layout.first_line:
            continue
        first = row[0].strip(PADDING) if row else ""
        if (not first or len(row) == 1) and is_blank(row):
            if width == 1 and not first:
                held.append((number, [""]))  # This is how a file of one column spells a missing value.
            empty += len(row) > 1
            continue
        if header and first == header[0] and [cell.strip(PADDING) for cell in row[:width]] == header:
            repeats += 1
        elif not (len(row) == width and first[:1].isdigit()) and may_be_footer(row, width):
            held.append((number, row))
        else:
            for line in held:
                labels.update(text for text in filled(line[1])[:1] if TOTAL.fullmatch(text))
                yield _fitted(line, width, source)
            held.clear()
            empty_inside = empty
            yield row if len(row) == width else _fitted((number, row), width, source)
    footer = []
    for line in held:
        if labels.intersection(filled(line[1])[:1]):  # Other rows have this label, so it is a category.
            yield _fitted(line, width, source)
        elif filled(line[1]):
            footer.append(line)
    if labels:
        warn(f"Rows labelled {listing(map(repr, sorted(labels)))} inside {source} are read as data. Remove any totals.")
    if layout.left_out:
        warn(f"Left out above the data in {source}: {_quoted(layout.left_out)}.")
    if footer:
        warn(f"Left out below the data in {source}: {_quoted(footer)}.")
    if repeats:
        warn(f"Left out of {source}: {repeats:,} row{'s' * (repeats != 1)} repeating the header.")
    if empty_inside:
        warn(f"Left out of {source}: {empty_inside:,} row{'s' * (empty_inside != 1)} with every cell empty.")


def _fitted(line: Line, width: int, source: str) -> Row:
    number, row = line
    if len(row) < width or filled(row[width:]):
        raise DataError(
            f"Line {number} of {source} has {len(row)} field{'s' * (len(row) != 1)} where the table has {width}: "
            f"{_excerpt(row)}. Mend or remove the line, and quote any value that holds the separator."
        )
    return row[:width]


def _quoted(lines: Sequence[Line]) -> str:
    return listing((f"line {number} {_excerpt(filled(row))}" for number, row in lines), most=4)


def _excerpt(row: Row) -> str:
    text = ", ".join(row)
    return repr(text if len(text) <= 60 else f"{text[:59]}…")


def _length(row: Row) -> int:
    return next((len(row) - place for place, cell in enumerate(reversed(row)) if cell), 0)


def _names(row: Row) -> int:
    return len(set(filled(row)))


def _fullness(rows: Sequence[Row]) -> int:
    """Return how many cells the fullest row of the usual length fills."""
    lengths = Counter(map(len, rows))
    usual = max(lengths, key=lambda length: (lengths[length], length))
    return max(len(row) - row.count("") for row in rows if len(row) == usual)


def _column(rows: Sequence[Row], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row) and row[place] not in NO_VALUE]


def _figure_columns(rows: Sequence[Row]) -> set[int]:
    figures = set()
    for place in range(max(map(len, rows), default=0)):
        values = _column(rows[:30], place)
        if values and 2 * sum(1 for value in values if FIGURE.fullmatch(value)) >= len(values):
            figures.add(place)
    return figures


def _is_wordy(row: Row, figures: set[int], below: Sequence[Row], *, least: int = 1) -> bool:
    """Tell whether a row has no figures, and has words of its own where the rows below have figures."""
    if any(map(FIGURE.fullmatch, row)):
        return False
    words = [place for place in figures if _column([row], place) and row[place] not in _column(below, place)]
    return len(words) >= least


def _is_data(row: Row, figures: set[int], below: Sequence[Row]) -> bool:
    """Tell whether the first row is like those below it."""
    tops = [row[place] for place in sorted(figures) if _column([row], place)]
    if not tops:
        named = [place for place, cell in enumerate(row) if cell]
        recurring = [
            place for place in named if any(place < len(other) and other[place] == row[place] for other in below)
        ]
        return 2 * len(recurring) > len(named) and (len(row) == 1 or row not in below or below.count(row) > 2)
    if not all(map(FIGURE.fullmatch, tops)):
        return False
    if len(tops) > 1 and all(map(str.isdecimal, tops)) and all(int(b) - int(a) == 1 for a, b in pairwise(tops)):
        # Columns may be named 0, 1, 2, as pandas does, or by year.
        return not ((tops[0] == "0" and tops == filled(row)) or 1900 < int(tops[0]) < 2100)
    return True
