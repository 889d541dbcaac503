"""Look at a source's period column: how it is spelled, which periods it has, and how to read only some."""

import re
from collections import Counter, defaultdict
from datetime import date

from psi_sql import limits
from psi_sql.errors import DataError
from psi_sql.periods import ISO_DAY, ZONED_TIME, Scheme, as_written, detect_format
from psi_sql.runners.base import Row
from psi_sql.session import Messages, Source
from psi_sql.spec import Spec
from psi_sql.sql import filters
from psi_sql.sql.dialects import DUCKDB
from psi_sql.sql.render import statement
from psi_sql.sql.scan import Scan
from psi_sql.timeline import Segment, Sizes, Timeline

NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TOO_MANY = "Is --period or --segment an id? If not, use a coarser --grain, fewer segments or --periods."


def _weights(rows: list[Row]) -> Counter[str]:
    weights = Counter[str]()
    for key, _, count, *_ in rows:
        if key is not None and key.strip():
            weights[key] += count
    return weights


class Survey:
    """With `sparing`, periods come from the partition list where there is one, and only those needed are read."""

    def __init__(self, source: Source, scan: Scan, spec: Spec, messages: Messages, *, sparing: bool) -> None:
        self.source, self.scan, self._spec, self._messages = source, scan, spec, messages
        self._keys: dict[str, list[str]] = defaultdict(list)
        self._groups = self._rows = 0
        self.spelling: str | None = None
        period = source.key(spec.period) if spec.period else None
        self.scan = scan.by(period, Scheme(None, spec.grain or "day") if period else scan.scheme)
        partitions = None
        if period and sparing and source.is_catalogued:
            partitions = source.runner.partitions(source.table, period.name)
        if partitions is not None and not any(":" in (value or "") for value in partitions):
            self._settle([(None if value == NO_PARTITION else value, "", 1) for value in partitions], "partitions")
            self.timeline = Timeline(self.scan.scheme, self._keys, self._count, title=source.title)
        else:
            sizes = self._sizes(self._settle(self._list(self.scan), "rows"))
            self.timeline = Timeline.of_sizes(self.scan.scheme, sizes, title=source.title)

    @property
    def rows_per_group(self) -> float:
        """The rows that share a period key and a segment, on average over what has been counted."""
        return self._rows / max(self._groups, 1)

    def only(self, labels: list[str]) -> Scan:
        """Return the scan of these periods alone."""
        scan = self.scan
        if scan.period is None:
            return scan
        if not scan.period.is_date:
            return scan.where(filters.has_key(scan, sorted({key for label in labels for key in self._keys[label]})))
        ranges: list[tuple[date, date]] = []
        wanted, follows = set(labels), False
        for label in sorted(self._keys):
            if label in wanted:
                start, end = scan.scheme.days(label, "period")
                ranges.append((ranges.pop()[0] if follows else start, end))
            follows = label in wanted
        return scan.where(filters.in_days(scan, ranges))

    def _list(self, scan: Scan) -> list[Row]:
        what = "combinations of period value and segment"
        if scan.dialect is DUCKDB and (scan.period or scan.segments):  # Grouping by an id would use our own memory.
            ((estimate,),) = self.source.runner.query(statement("periods", "estimate", DUCKDB, scan=scan))
            limits.check(estimate // 2, limits.RAW_GROUPS, what, _TOO_MANY)
        sql = statement("periods", "listing", scan.dialect, reads=scan.table, scan=scan, limit=limits.RAW_GROUPS + 1)
        rows = self.source.runner.query(sql)
        limits.check(len(rows), limits.RAW_GROUPS, what, _TOO_MANY)
        return rows

    def _count(self, labels: list[str]) -> Sizes:
        return self._sizes(self._list(self.only(labels)))

    def _sizes(self, rows: list[Row]) -> Sizes:
        labels = {key: label for label, keys in self._keys.items() for key in keys}
        sizes: dict[str, Counter[Segment]] = defaultdict(Counter)
        for key, _, count, *segment in rows:
            # A date column's keys are rolled up, unlike the values in its partition list.
            if key and (label := labels.get(key) or self.scan.scheme.label(key)) in self._keys:
                sizes[label][tuple(segment)] += count
                self._groups, self._rows = self._groups + 1, self._rows + count
        limits.check(sum(map(len, sizes.values())), limits.GROUPS, "periods × segments", _TOO_MANY)
        return sizes

    def _settle(self, rows: list[Row], unit: str) -> list[Row]:
        """Fix the period's format, and sort its values into periods. Return the rows to size them by."""
        spec, period = self._spec, self.scan.period
        weights = _weights(rows)
        if period:
            self.spelling = self._spelling(weights, [row[1] for row in rows if row[1]])
            self.scan = self.scan.by(period, Scheme(self.spelling, spec.grain))
            if self.scan.time == "zoned" or (
                not self.scan.scheme.format and any(":" in (row[1] or "") for row in rows)
            ):
                rows = self._list(self.scan)  # The first look cut off a time of day, which turns out to matter.
                weights = _weights(rows)
        unread = Counter[str]()
        for key, count in weights.items():
            if (label := self.scan.scheme.label(key)) is None:
                unread[key] = count
            else:
                self._keys[label].append(key)
        limits.check(len(self._keys), limits.GROUPS, "periods", _TOO_MANY)
        self._report(sum(row[2] for row in rows) - weights.total(), unread, weights.total(), unit)
        return rows

    def _spelling(self, weights: Counter[str], examples: list[str]) -> str:
        spelling, period = self._spec.period_format, self.scan.period
        assert period
        if period.is_date:
            return spelling if spelling and Scheme(spelling).format else ISO_DAY
        if spelling and period.name in self._spec.types:  # `fit` recorded it, perhaps for other data.
            read = sum(count for key, count in weights.items() if Scheme(spelling).label(key) is not None)
            spelling = spelling if read * 2 >= weights.total() else None
        if not spelling and period.is_number and any("." in key for key in weights):
            return "number"  # As a number, October's 2024.10 is 2024.1, which would read as January.
        spelling = as_written(spelling or (detect_format(weights, column=period.name) if weights else ISO_DAY), weights)
        if Scheme(spelling).format and "%z" not in spelling:
            zones = [match for text in examples if (match := re.search(ZONED_TIME, text))]
            if spelling.startswith(ISO_DAY) and any(int(zone[4]) or int(zone[5] or 0) for zone in zones):
                return f"{ISO_DAY} %H:%M:%S%z"
            if ":" not in spelling and any(":" in text for text in examples):
                return f"{spelling} %H:%M"
        return spelling

    def _report(self, blank: int, unread: Counter[str], total: int, unit: str) -> None:
        name = self.scan.period.name if self.scan.period else ""
        if blank:
            self._messages.warn(f"Left out {blank:,} {unit} whose {name} is NULL or blank.")
        if not unread:
            return
        example = min(unread, key=lambda key: (-unread[key], key))
        found = f"{unread.total():,} of {total:,} {unit} whose {name} does not read as {self.scan.scheme.spelling}"
        if unread.total() * (100 if unit == "rows" else 2) > total:
            raise DataError(
                f"{self.source.title} has {found}, such as {example!r}. "
                "Correct them, leave them out with --where, or give --period-format (strftime, number or text)."
            )
        self._messages.warn(f"Left out {found}, such as {example!r}.")
