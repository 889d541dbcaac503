"""Periods: how a column spells them, how they are labelled and ordered, and ranges of them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property
from typing import Literal

from psi_sql.errors import DataError, SpecError
from psi_sql.values import as_number, as_text

Grain = Literal["day", "week", "month", "quarter", "year"]
GRAINS: tuple[Grain, ...] = ("day", "week", "month", "quarter", "year")
LONGEST_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
ISO_DAY = "%Y-%m-%d"
TIME_OF_DAY = r"[ T][0-9]{1,2}:[0-9]{2}.*$"
ZONED_TIME = r"[ T]([0-9]{1,2}):([0-9]{2})[0-9:.]* ?([+-])([0-9]{2}):?([0-9]{2})? *$"

_LABEL_FORMATS = (ISO_DAY, "%Y-%m", "%Y-Q%q", "%Y")
_DIGIT_FORMATS = ("%Y%m%d", "%Y%m", "%Y%m%d%H", "%Y%m%d%H%M%S")
_SPELLED_FORMATS = (
    *("%Y年%m月%d日", "%Y年%m月", "%b-%Y", "%b-%y", "%Y-%b", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%m/%Y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "Q%q %Y"),
)
_MONTH_NAME = "([A-Za-z]{3})[A-Za-z]*"


@dataclass(frozen=True)
class DateFormat:
    """A strftime format as a regular expression, which Python and every engine then read alike."""

    pattern: str
    groups: Mapping[str, int]
    """The group that holds each of Y, y, m, b, d and q."""

    @property
    def grain(self) -> Grain:
        if "d" in self.groups:
            return "day"
        return "month" if self.groups.keys() & {"m", "b"} else "quarter" if "q" in self.groups else "year"

    def read(self, text: str) -> date | None:
        if not (match := re.match(self.pattern, text)):
            return None
        part = {letter: match[group] or "1" for letter, group in self.groups.items()}
        year = int(part["Y"]) if "Y" in part else int(part["y"]) + (1900 if part["y"] >= "69" else 2000)
        month = int(part["q"]) * 3 - 2 if "q" in part else int(part.get("m", 1))
        if "b" in part:
            month = MONTH_NAMES.find(part["b"].lower()) // 4 + 1
        try:
            return date(year, month, int(part.get("d", 1)))
        except ValueError:
            return None


# What SQL assumes when nothing is known of the column: a month, with or without a day.
ISO = DateFormat("^ *([0-9]{4})-?([0-9]{1,2})-?([0-9]{1,2})?(?:[ T].*)?$", {"Y": 1, "m": 2, "d": 3})


@cache
def date_format(spelling: str) -> DateFormat:
    """Compile a format. A time of day may always follow, and "-", "/" and "." stand for one another.

    >>> date_format("%b-%Y").read("August 2017"), date_format("%Y-%m-%d").read("2018/5/1 09:30")
    (datetime.date(2017, 8, 1), datetime.date(2018, 5, 1))
    """
    day_part = re.sub(r"[ T]%-?[HI].*", "", spelling).replace("%-", "%").replace("%B", "%b").replace("%F", ISO_DAY)
    packed = re.search(r"%[Yymd]%[Yymd]|^%Y$", day_part)  # Bare digits must look like a date to be taken for one.
    two = "[0-9]{2}" if packed else "[0-9]{1,2}"
    year = "(?:19|20|21)[0-9]{2}" if packed else "[0-9]{4}"
    fields = {"Y": f"({year})", "y": "([0-9]{2})", "m": f"({two})", "d": f"({two})", "q": "([1-4])", "b": _MONTH_NAME}
    pattern, groups = "^ *", dict[str, int]()
    tokens = re.findall(r"%.|.", day_part)
    for index, token in enumerate(tokens):
        beside_letters = {"%b", "Q", "%q"} & set(tokens[max(index - 1, 0) : index + 2])
        if token[0] == "%" and token[1:] in fields.keys() - groups.keys():
            groups[token[1]] = len(groups) + 1
            pattern += fields[token[1]]
        elif token in ("%H", "%M", "%S"):
            pattern += "[0-9]{2}"
        elif token[0] == "%":
            raise SpecError(f"period_format {spelling!r} cannot use {token}. Use %Y, %y, %m, %b, %d and %q, once each.")
        elif token in "-/. ":
            pattern += "[-/. ]?" if beside_letters else " " if token == " " else "[-/.]"
        else:
            pattern += "[Qq]" if token == "Q" else re.escape(token)
    if not groups.keys() & {"Y", "y"}:
        raise SpecError(f"period_format {spelling!r} has no year. Give a format such as %Y-%m-%d, or number or text.")
    return DateFormat(pattern + ("(?:[ T].*)?$" if "d" in groups else " *$"), groups)


def detect_format(rows: Mapping[str, int], *, column: str) -> str:
    """Return the format that reads most of the rows, or else "number" or "text"."""
    total = sum(rows.values())
    sample = dict(sorted(rows.items())[:: len(rows) // 2000 + 1])
    scores = {
        spelling: sum(count for text, count in sample.items() if date_format(spelling).read(text))
        for spelling in (*_LABEL_FORMATS, *_DIGIT_FORMATS, *_SPELLED_FORMATS)
    }
    best, *rivals = [spelling for spelling, score in scores.items() if score == max(scores.values())]
    if scores[best] * 2 <= sum(sample.values()):
        numbers = sum(count for text, count in rows.items() if as_number(text) is not None)
        return "number" if numbers >= 0.99 * total else "text"
    for rival in rivals:
        ways = date_format(best), date_format(rival)
        if any(ways[0].read(text) and not ways[1].read(text) for text in rows):
            continue
        if any(ways[1].read(text) and not ways[0].read(text) for text in rows):
            best = rival
        elif unclear := [text for text in rows if ways[0].read(text) != ways[1].read(text)]:
            raise DataError(
                f"Column {column} holds dates such as {unclear[0]!r}, which read either as {best} or as {rival}. "
                f"Say which with --period-format '{best}' or --period-format '{rival}'."
            )
    return best


def as_written(spelling: str, texts: Iterable[str]) -> str:
    """Correct a year-first format to the data's separator, or to `%-m` if the text does not sort by the calendar.

    >>> as_written("%Y-%m-%d", ["2024/05/01"]), as_written("%Y-%m", ["2024-9", "2024-10"])
    ('%Y/%m/%d', '%Y-%-m')
    """
    if not (found := re.match(r"%Y[-/.]%-?m([-/.]%-?d)?", spelling)):
        return spelling
    days = {text: day for text in texts if (day := date_format(spelling).read(text))}
    fields = ["%Y", "%m", "%d"] if found[1] else ["%Y", "%m"]
    exact = (mark.join(fields) for mark in "-/.")
    written = (way for way in exact if all(text.startswith(day.strftime(way)) for text, day in days.items()))
    return next(written, "-".join(fields).replace("-%", "-%-")) + spelling[found.end() :]


def looks_like_dates(texts: Iterable[str]) -> bool:
    """Say whether nearly all of these values are dates, leaving aside those that are plain numbers too."""
    found = [
        as_number(text) is None and any(date_format(way).read(text) for way in _LABEL_FORMATS + _SPELLED_FORMATS)
        for text in texts
    ]
    return sum(found) > 0.9 * len(found)


def first_day(day: date, grain: Grain) -> date:
    if grain in ("day", "week"):
        return day - timedelta(day.weekday() if grain == "week" else 0)
    months = {"month": 1, "quarter": 3, "year": 12}[grain]
    return date(day.year, day.month - (day.month - 1) % months, 1)


def last_day(day: date, grain: Grain) -> date:
    reach = timedelta(LONGEST_DAYS[grain])
    start = first_day(day, grain)
    return date.max if date.max - start < reach else first_day(start + reach, grain) - timedelta(1)


def date_label(day: date, grain: Grain) -> str:
    """Label the period that holds a day. Labels of one grain sort by the calendar.

    >>> [date_label(date(2024, 5, 1), grain) for grain in GRAINS]
    ['2024-05-01', '2024-04-29', '2024-05', '2024-Q2', '2024']
    """
    text = first_day(day, grain).isoformat()
    if grain == "quarter":
        return f"{text[:4]}-Q{(day.month + 2) // 3}"
    return text[: {"month": 7, "year": 4}.get(grain, 10)]


@dataclass(frozen=True)
class Span:
    """An inclusive range of period labels."""

    low: str
    high: str

    def __str__(self) -> str:
        return self.low if self.low == self.high else f"{self.low}..{self.high}"


@dataclass(frozen=True)
class Scheme:
    """Turns a column's values into ordered labels. `spelling` is a period_format, or None for ISO dates."""

    spelling: str | None
    rolled_up_to: Grain | None = None

    def __post_init__(self) -> None:
        if self.rolled_up_to and not self.format:
            raise SpecError(
                f"grain needs dates, but the periods are read as {self.spelling}. "
                "Leave out --grain, or describe the dates with --period-format."
            )
        if self.rolled_up_to and self.format and GRAINS.index(self.rolled_up_to) < GRAINS.index(self.format.grain):
            raise SpecError(
                f"grain is {self.rolled_up_to}, but the periods are whole {self.format.grain}s. "
                f"Use --grain {self.format.grain} or a coarser one."
            )

    @cached_property
    def format(self) -> DateFormat | None:
        if self.spelling in ("number", "text"):
            return None
        return date_format(self.spelling) if self.spelling else ISO

    @property
    def grain(self) -> Grain | None:
        """None if the periods are not dates, or may be either days or months."""
        return self.rolled_up_to or (self.format.grain if self.format and self.spelling else None)

    @property
    def is_ordered(self) -> bool:
        return self.spelling != "text"

    def label(self, key: str) -> str | None:
        """Return the period of a column's value, or None if it cannot be read."""
        if self.format:
            day = self.format.read(key)
            return date_label(day, self.grain or "day") if day else None
        if self.spelling == "number":
            return None if (number := as_number(key)) is None else as_text(number)
        return key

    def order(self, label: str) -> tuple[float, str]:
        return (float(label), "") if self.spelling == "number" else (0, label)

    def within(self, span: Span, labels: Iterable[str]) -> list[str]:
        low, high = self.order(span.low), self.order(span.high)
        return [label for label in labels if low <= self.order(label) <= high]

    def ends(self, text: str) -> list[str]:
        return [end.strip() for end in text.split("..", 1)] if self.is_ordered else [text]

    def span(self, text: str, *, option: str) -> Span:
        """Read a period or a range `A..B`, whose ends may be coarser than the grain.

        >>> print(Scheme("%Y-%m-%d", "month").span("2023..2024-Q1", option="baseline"))
        2023-01..2024-03
        """
        ends = self.ends(text)
        if self.format:
            start, end = self.days(ends[0], option)[0], self.days(ends[-1], option)[1]
            high = date_label(end, self.grain or "day")
            span = Span(date_label(start, self.grain or ("month" if start.day == 1 else "day")), high)
        elif (low := self.label(ends[0])) is not None and (last := self.label(ends[-1])) is not None:
            span = Span(low, last)
        else:
            raise SpecError(f"{option} is {text!r}, but the periods are numbers. Give a number, or a range like 1..3.")
        if self.order(span.low) > self.order(span.high):
            raise SpecError(f"{option} {text!r} runs backwards. Put the earlier period first.")
        return span

    def day_named(self, text: str, option: str) -> tuple[date, Grain]:
        """Read a label, or a value in the column's own spelling. Return its first day, and how long it lasts."""
        for spelling in filter(None, (ISO_DAY, self.spelling, *_LABEL_FORMATS, *_DIGIT_FORMATS)):
            if day := date_format(spelling).read(text):
                return day, date_format(spelling).grain
        raise SpecError(f"{option} {text!r} is not a period. Write it like 2024-01-31, 2024-01, 2024-Q1 or 2024.")

    def days(self, text: str, option: str) -> tuple[date, date]:
        """Return the first and last day of the periods that a text names."""
        (day, lasts), grain = self.day_named(text, option), self.grain or "day"
        start, end = first_day(day, grain), last_day(last_day(day, lasts), grain)
        if grain == "week" and lasts != "day" and start < day:  # A week belongs to the month of its Monday.
            start += timedelta(7)
        return start, end
