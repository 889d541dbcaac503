"""What moved, when and why: the first screen of every report."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise, takewhile

from psi_sql.periods import Span, date_label, last_day
from psi_sql.report.digest import Digest, Line, Record
from psi_sql.report.looks import LOOKS
from psi_sql.statuses import MOVED, badness
from psi_sql.timeline import span_of


@dataclass(frozen=True)
class Standing:
    """A feature at its worst, among the segments and the judged periods."""

    row: Record
    line: Line
    since: str | None
    """The first period of the unbroken run of moves that ends in this row."""
    moved_segments: int
    judged_segments: int


class Verdict:
    def __init__(self, digest: Digest, against: str) -> None:
        self.digest, self.against = digest, against
        self.standings = sorted(map(self._standing, digest.layout.names), key=lambda each: badness(each.row))
        found = Counter(each.row["status"] for each in self.standings)
        self.tally = {status: found[status] for status in LOOKS if found[status]}
        self.status = next(iter(self.tally))
        self.flagged = [each for each in self.standings if each.row["status"] in (*MOVED, "inconclusive")]

    @property
    def headline(self) -> str:
        digest = self.digest
        key = "both" if self.tally.keys() >= {*MOVED} else self.status
        verdict = digest.say(f"verdict_{key}", features=digest.feature_count(), **self.tally)
        if not digest.spec.period:
            return verdict
        return digest.say("dated", period=digest.listing(digest.judged, most=3), verdict=verdict)

    @property
    def scope(self) -> str:
        digest = self.digest
        parts = [
            digest.comparison_name(self.against),
            digest.say("row_total", count=sum(digest.totals[period] for period in digest.judged)),
            digest.say("by_worst_segment") if digest.spec.segment else "",
            digest.say("by_worst_period") if len(digest.judged) > 1 else "",
        ]
        return " · ".join(filter(None, parts))

    @property
    def cautions(self) -> list[str]:
        """What the reader must know before trusting the headline."""
        digest, found = self.digest, []
        newest = digest.periods[-1]
        if usual := digest.thin(digest.totals).get(newest):
            found.append(digest.say("thin_newest", period=newest, rows=digest.totals[newest], usual=usual))
        if gaps := _gaps(digest):
            found.append(digest.say("gaps", names=digest.listing(gaps, most=4)))
        lines = digest.lines[self.against].values()
        unjudged = [
            digest.segment_name(segment)
            for segment in digest.sizes
            if {row["status"] for each in lines for row in self._judged(each[segment])} == {"no_reference"}
        ]
        if digest.spec.segment and unjudged:
            found.append(digest.say("new_segments", names=digest.listing(unjudged, most=4)))
        return found

    @property
    def earlier(self) -> str:
        """Name the features that do not move now, but did."""
        digest, names = self.digest, []
        for standing in self.standings:
            if standing.row["status"] not in MOVED:
                line = digest.worst_line(self.against, standing.row["feature"])
                if moved := [period for period, row in line.items() if row["status"] in MOVED]:
                    names.append((max(moved, key=digest.spec.scheme.order), standing.row["feature"]))
        names.sort(key=lambda pair: digest.spec.scheme.order(pair[0]), reverse=True)
        listed = digest.listing((f"{name} ({period})" for period, name in names), most=6)
        return digest.say("moved_earlier", names=listed) if names else ""

    def _judged(self, line: Line) -> list[Record]:
        return [line[period] for period in self.digest.judged if period in line]

    def _standing(self, feature: str) -> Standing:
        digest = self.digest
        lines = digest.lines[self.against][feature]
        rows = [row for line in lines.values() for row in self._judged(line)]
        worst = min(rows, key=badness)
        line = lines[digest.segment_of(worst)]
        run = list(takewhile(lambda period: line[period]["status"] in MOVED, reversed(line)))
        moved = {digest.segment_of(row) for row in rows if row["status"] in MOVED}
        since = run[-1] if run and digest.is_ordered and digest.spec.period else None
        if since == digest.periods[0] and not digest.plan.is_whole:
            since = digest.say("or_earlier", period=since)
        return Standing(worst, line, since, len(moved), len(set(map(digest.segment_of, rows))))


def _gaps(digest: Digest) -> list[str]:
    """Return the stretches of the calendar with no rows, unless they are the rule, as for weekdays or month ends."""
    scheme, found = digest.spec.scheme, []
    if not (grain := scheme.grain):
        return []
    steps = list(pairwise(map(_start, scheme.within(span_of(digest.periods), digest.plan.needed))))
    for before, after in steps:
        first, last = last_day(before, grain) + timedelta(1), after - timedelta(1)
        if first <= last:
            found.append(str(Span(date_label(first, grain), date_label(last, grain))))
    return found if len(found) * (10 if grain == "day" else 2) <= len(steps) else []


def _start(label: str) -> date:
    """Return a period's first day.

    >>> [str(_start(label)) for label in ("9999", "2024-Q3", "2024-05", "2024-05-06")]
    ['9999-01-01', '2024-07-01', '2024-05-01', '2024-05-06']
    """
    year, _, quarter = label.partition("-Q")
    return date(int(year), int(quarter) * 3 - 2, 1) if quarter else date.fromisoformat(f"{label}-01-01"[:10])
