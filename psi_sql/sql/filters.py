"""Conditions that choose periods: on labels, and on the raw column so that partitions are pruned."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from psi_sql.errors import SpecError
from psi_sql.periods import ISO_DAY, Scheme, Span, first_day
from psi_sql.sql.dialects import Dialect
from psi_sql.sql.render import expression
from psi_sql.sql.scan import Scan

ANY_PERIOD = "period IS NOT NULL"
_PLACEHOLDER = re.compile(r"\$[{\[].*[}\]]|\{\{.*\}\}")
_SORTABLE = re.compile(r"%Y([-/.]?%m([-/.]?%d)?)?")


@dataclass(frozen=True)
class Baseline:
    """Which counts are the baseline: those that meet a condition, or the period with a given rank."""

    condition: str | None = None
    rank: int | None = None
    direction: str = "ASC"
    is_training: bool = False


TRAINING = Baseline("period IS NULL", is_training=True)
MOVING = {"first": Baseline(rank=1), "latest-complete": Baseline(rank=2, direction="DESC")}


def in_span(span: Span | None, scheme: Scheme, dialect: Dialect) -> str:
    """Return a condition on the label `period`."""
    if span is None:
        return ANY_PERIOD
    if scheme.spelling == "number":
        return (
            f"CAST(period AS DOUBLE) BETWEEN {dialect.literal(float(span.low))} AND {dialect.literal(float(span.high))}"
        )
    low, high = dialect.literal(span.low), dialect.literal(span.high)
    return f"period = {low}" if low == high else f"period BETWEEN {low} AND {high}"


def has_key(scan: Scan, keys: Sequence[str]) -> str:
    """Return a condition for the rows whose period column holds one of these values."""
    wanted = [int(key) for key in keys] if scan.key_column.kind == "integer" else keys
    condition = expression("periods", "has_key", scan.dialect, scan=scan, wanted=wanted)
    if keys and scan.time and _sortable_format(scan):
        # A key is followed in the column by a space or a T, if by anything. A plain range lets the engine skip files.
        start, stop = map(scan.dialect.literal, (min(keys), max(key + "U" for key in keys)))
        return f"{_in_ranges(scan, [(start, stop)])} AND {condition}"
    return condition


def in_days(scan: Scan, ranges: Sequence[tuple[date, date]]) -> str:
    """Return a condition for the rows within any of these inclusive ranges of days."""
    bounds = [
        (_key(scan, start), _key(scan, min(end, date.max - timedelta(1)) + timedelta(1))) for start, end in ranges
    ]
    return _in_ranges(scan, bounds)


def _sortable_format(scan: Scan) -> str | None:
    """Return the format of the column's dates if they sort as they are. Others are first made ISO text."""
    spelling = re.split("[ T]", scan.scheme.spelling or ISO_DAY)[0]
    return spelling if _SORTABLE.fullmatch(spelling) and scan.time != "zoned" else None


def _in_ranges(scan: Scan, bounds: Sequence[tuple[str, str]]) -> str:
    is_raw = _sortable_format(scan) is not None
    return expression("periods", "in_ranges", scan.dialect, scan=scan, ranges=bounds, is_raw=is_raw)


def _key(scan: Scan, day: date) -> str:
    text = day.strftime((_sortable_format(scan) or ISO_DAY).replace("%Y", f"{day.year:04}"))
    if scan.scheme.spelling is None:  # '2024-02' is a bound both for months and for days.
        text = text.removesuffix("-01")
    return scan.dialect.literal(text)


def is_scheduled(periods: str) -> bool:
    return _PLACEHOLDER.search(periods) is not None


class Window:
    """What `--periods` reads and shows when no connection can list the partitions."""

    def __init__(self, scan: Scan, periods: str, *, look_back: bool) -> None:
        self.scan = scan
        self.ends = scan.scheme.ends(periods)
        self.periods = periods
        self.look_back = look_back
        if is_scheduled(periods) and not scan.scheme.grain:
            raise SpecError("A placeholder in --periods needs dates and their grain. Give --grain or --period-format.")

    @property
    def shown(self) -> str:
        if not is_scheduled(self.periods):
            return in_span(self.scan.scheme.span(self.periods, option="periods"), self.scan.scheme, self.scan.dialect)
        low, high = self._label(self.ends[0], 0), self._label(self.ends[-1], 1)
        return f"period = {low}" if low == high else f"period BETWEEN {low} AND {high}"

    def condition(self, baseline: str | None) -> str | None:
        """Return the filter for the periods and their references, or None if they are not dates."""
        if not self.scan.scheme.format:
            return None
        bounds = [(self._start(self.ends[0], self.look_back), self._stop(self.ends[-1]))]
        if baseline:
            ends = self.scan.scheme.ends(baseline)
            bounds.append((self._start(ends[0], False), self._stop(ends[-1])))
        return _in_ranges(self.scan, bounds)

    @property
    def earliest(self) -> str:
        """The label of the period that it looks back to."""
        if is_scheduled(self.ends[0]):
            return self._scheduled("scheduled_label", self.ends[0], move=-1)
        scheme, day = self.scan.scheme, str(self._first_day(self.ends[0], look_back=True))
        return self.scan.dialect.literal(scheme.span(day, option="periods").low)

    def exactly(self) -> str:
        """Return the filter for these periods alone."""
        span = self.scan.scheme.span(self.periods, option="baseline")
        return self.condition(None) or expression("periods", "between", self.scan.dialect, scan=self.scan, span=span)

    def _label(self, end: str, side: int) -> str:
        if is_scheduled(end):
            return self._scheduled("scheduled_label", end, move=0)
        span = self.scan.scheme.span(end, option="periods")
        return self.scan.dialect.literal(span.high if side else span.low)

    def _start(self, end: str, look_back: bool) -> str:
        if is_scheduled(end):
            return self._scheduled_key(end, -look_back)
        return _key(self.scan, self._first_day(end, look_back))

    def _first_day(self, end: str, look_back: bool) -> date:
        scheme = self.scan.scheme
        start = scheme.days(end, "periods")[0]
        if look_back:  # Periods of unknown grain are days only if they are named as days.
            start = first_day(start - timedelta(1), scheme.grain or ("day" if len(end) > 7 else "month"))
        return start

    def _stop(self, end: str) -> str:
        if is_scheduled(end):
            return self._scheduled_key(end, 1)
        return _key(self.scan, min(self.scan.scheme.days(end, "periods")[1], date.max - timedelta(1)) + timedelta(1))

    def _scheduled_key(self, end: str, move: int) -> str:
        pattern = _sortable_format(self.scan) or ISO_DAY
        if self.scan.scheme.spelling is None and self.scan.scheme.grain not in ("day", "week"):
            pattern = "%Y-%m"
        if self.scan.dialect.name != "duckdb":
            pattern = pattern.replace("%Y", "yyyy").replace("%m", "MM").replace("%d", "dd")
        return self._scheduled("scheduled_key", end, move=move, pattern=pattern)

    def _scheduled(self, macro: str, placeholder: str, **inputs: object) -> str:
        """The placeholder is the one text that stays unescaped, for the scheduler to find."""
        if not _PLACEHOLDER.fullmatch(placeholder):
            raise SpecError(
                f"periods has {placeholder!r}. Give a placeholder alone, such as ${{bizdate}} or {{{{ ds }}}}."
            )
        scan = self.scan
        return expression(
            "periods", macro, scan.dialect, placeholder=f"'{placeholder}'", grain=scan.scheme.grain, **inputs
        )
