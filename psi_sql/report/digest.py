"""A result, indexed and named for a reader of one language."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import median
from typing import TYPE_CHECKING, Any, get_args

from psi_sql.bins import MISSING, OTHER
from psi_sql.errors import SpecError
from psi_sql.session import Messages
from psi_sql.statuses import MOVED, RANKS, badness
from psi_sql.texts import Language, cause, text
from psi_sql.timeline import Segment, span_of
from psi_sql.training import training_counts

if TYPE_CHECKING:
    from psi_sql.result import Result

Record = dict[str, Any]
"""A row of the result."""
Line = dict[str, Record]
"""The rows of one feature, segment and comparison, by period."""

CHEAP_CELLS = 250_000  # Up to this many bins × periods × segments, a second comparison costs a few seconds at most.
NEIGHBOURS = 3


class Digest:
    def __init__(self, result: "Result", lang: Language, *, with_other_comparison: bool = False) -> None:
        if lang not in get_args(Language):
            raise SpecError(f"lang is {lang!r}. Use {' or '.join(get_args(Language))}.")
        self.result, self.lang = result, lang
        self.spec, self.layout, self.plan = result.spec, result.layout, result.plan
        self.results = [result, *(_other_comparison(result) if with_other_comparison else [])]
        self.comparisons = [against for each in self.results for against in each.spec.comparisons]
        self.is_ordered = self.spec.scheme.is_ordered
        baseline = set() if self.is_ordered else set(self.plan.baseline)
        self.periods = sorted(self.plan.shown, key=lambda period: period not in baseline)
        self.places = {period: n for n, period in enumerate(self.periods)}
        self.judged = result.plan.judged(result.spec.scheme)

    def say(self, key: str, **values: object) -> str:
        return text(key, self.lang, **values)

    @cached_property
    def lines(self) -> dict[str, dict[str, dict[Segment, Line]]]:
        """The result's rows by comparison, feature, segment and period."""
        found: dict[str, dict[str, dict[Segment, Line]]] = {
            against: {name: {} for name in self.layout.names} for against in self.comparisons
        }
        for result in self.results:
            for row in result.summary_rows:
                found[row["against"]][row["feature"]].setdefault(self.segment_of(row), {})[row["period"]] = row
        return found

    def segment_of(self, row: Record) -> Segment:
        return tuple([row[name] for name in self.layout.segment_names])

    def worst_line(self, against: str, feature: str) -> Line:
        """Return each period's row in the segment where the feature fares worst."""
        worst: Line = {}
        for line in self.lines[against][feature].values():
            for period, row in line.items():
                if period not in worst or badness(row) < badness(worst[period]):
                    worst[period] = row
        return worst

    @cached_property
    def sizes(self) -> dict[Segment, Counter[str]]:
        """Each segment's rows by period, those with missing values included. With no segments, the key is ()."""
        shown, found = set(self.periods), dict[Segment, Counter[str]]()
        for count in self.result.counts:
            if count[-3] == 0 and count[0] in shown:
                found.setdefault(tuple(count[1:-3]), Counter())[count[0]] += count[-1]
        return dict(sorted(found.items(), key=lambda item: [(value is None, value) for value in item[0]]))

    @cached_property
    def totals(self) -> Counter[str]:
        totals = Counter[str]()
        for sizes in self.sizes.values():
            totals.update(sizes)
        return totals

    def thin(self, sizes: Counter[str]) -> dict[str, int]:
        """Return the periods with under half the median rows of their neighbours, each with that median."""
        rows, found = [sizes[period] for period in self.periods], {}
        for n, period in enumerate(self.periods if self.is_ordered and len(rows) > 1 else []):
            if rows[n]:
                usual = median(rows[max(n - NEIGHBOURS, 0) : n] + rows[n + 1 : n + 1 + NEIGHBOURS])
                if rows[n] * 2 < usual:
                    found[period] = round(usual)
        return found

    def why(self, row: Record) -> str:
        """Say what moved most, and what kept the row from being judged."""
        if row["psi"] is None:
            return self.say("why_no_reference" if row["status"] == "no_reference" else "why_no_values")
        if row["status"] != "inconclusive":
            return cause(row, self.lang)
        if row["psi"] < self.spec.watch:
            return self.say("why_blind")
        return self.say("doubted", cause=cause(row, self.lang), doubt=self.say("why_chance"))

    @cached_property
    def legend(self) -> dict[str, str]:
        """What each status means. The rarer ones are left out unless they occur."""
        found = {row["status"] for result in self.results for row in result.summary_rows} | {"stable", *MOVED}
        return {
            status: self.say(f"legend_{status}", watch=self.spec.watch, shifted=self.spec.shifted)
            for status in RANKS
            if status in found
        }

    def comparison_name(self, against: str) -> str:
        if against == "previous":
            return self.say("against_previous")
        if not self.plan.baseline:
            return self.say("against_training")
        return self.say("against_baseline", span=span_of(self.plan.baseline))

    def reference_name(self, row: Record) -> str | None:
        is_training = row["reference"] is not None and row["against"] == "baseline" and not self.plan.baseline
        return self.say("training") if is_training else row["reference"]

    def period_name(self, period: str) -> str:
        return period if self.spec.period else self.say("all")

    def segment_name(self, segment: Segment) -> str:
        """Text that would read as NULL, or as nothing, is quoted."""
        values = ("NULL" if v is None else f'"{v}"' if v.strip() in ("", "NULL") else v for v in segment)
        return ", ".join(f"{name} = {value}" for name, value in zip(self.spec.segment, values, strict=True))

    def bin_name(self, label: str) -> str:
        return self.say(label) if label in (OTHER, MISSING) else label

    def feature_count(self) -> str:
        count = len(self.layout.names)
        return self.say("one_feature") if count == 1 else self.say("features", count=count)

    def listing(self, names: Iterable[str], *, most: int = 8) -> str:
        names = list(names)
        shown = self.say("comma").join(names[:most])
        return self.say("and_more", names=shown, count=len(names) - most) if len(names) > most else shown


def _other_comparison(result: "Result") -> Sequence["Result"]:
    """Score the same counts against the reference that was not asked for, if they allow it and it is cheap."""
    spec, plan = result.spec, result.plan
    if spec.against == "both" or not (plan.is_whole and spec.scheme.is_ordered and len(plan.shown) > 1):
        return []
    groups = len({count[:-3] for count in result.counts if count[-3] == 0})
    if groups * sum(bins.size for bins in result.layout.bins) > CHEAP_CELLS:
        return []
    other = spec.but(against="previous" if spec.against == "baseline" else "baseline")
    try:
        has_reference = other.against == "previous" or plan.baseline or training_counts(other)
    except SpecError:  # The training counts are not by these segments.
        return []
    return [type(result)(other, plan, result.counts, Messages(), None)] if has_reference else []
