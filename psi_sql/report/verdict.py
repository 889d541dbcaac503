"""What moved, when and why: the first screen of every report."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise, takewhile

from psi_sql.periods import date_label
from psi_sql.report.digest import Digest, Line, Record, badness
from psi_sql.report.looks import LOOKS, MOVED


@dataclass(frozen=True)
class Standing:
    """A feature at its worst, among the segments and the judged periods."""

    row: Record
    line: Line
    since: str | None
    """The first period of the unbroken run of moves that ends in this row."""
    moved_segments: int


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
        return Standing(worst, line, run[-1] if run and digest.is_ordered else None, len(moved))


def _gaps(digest: Digest) -> list[str]:
    """Return the stretches of the calendar, between the periods shown, that have no rows."""
    scheme, found = digest.spec.scheme, []
    if grain := scheme.grain:
        for before, after in pairwise(digest.periods):
            first = date_label(scheme.days(before, "period")[1] + timedelta(1), grain)
            last = date_label(scheme.days(after, "period")[0] - timedelta(1), grain)
            if first <= last:
                found.append(first if first == last else f"{first}..{last}")
    return found
