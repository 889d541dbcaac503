"""Which periods there are, and which of them a baseline or a `--periods` range needs."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from psi_sql.errors import DataError, SpecError, listing
from psi_sql.periods import Scheme, Span
from psi_sql.spec import Spec

BASELINE_ROWS = 500
Segment = tuple[str | None, ...]
Sizes = Mapping[str, Counter[Segment]]


@dataclass(frozen=True)
class Plan:
    """The periods that a run needs counts of, those that it shows, and those of its baseline."""

    needed: list[str]
    shown: list[str]
    baseline: list[str]
    is_whole: bool = False
    """Whether it shows every period, rather than some that were asked for."""

    def judged(self, scheme: Scheme) -> list[str]:
        """Return the periods that a verdict is about: the newest or, if they have no order, all but the baseline."""
        measured = [label for label in self.shown if label not in self.baseline]
        return self.shown[-1:] if scheme.is_ordered or not measured else measured


class Timeline:
    """Periods in order. Their rows are counted only when needed, and some may turn out to have none."""

    def __init__(
        self, scheme: Scheme, labels: Iterable[str], count: Callable[[list[str]], Sizes], *, title: str
    ) -> None:
        self.scheme, self.title = scheme, title
        self.labels = sorted(labels, key=scheme.order)
        self._count = count
        self._sizes: dict[str, Counter[Segment]] = {}

    @classmethod
    def of_sizes(cls, scheme: Scheme, sizes: Sizes, *, title: str) -> "Timeline":
        return cls(scheme, sizes, lambda _: sizes, title=title)

    def sizes(self, labels: list[str]) -> dict[str, Counter[Segment]]:
        """Return the rows per segment of those periods that have any."""
        if unknown := [label for label in labels if label not in self._sizes]:
            found = self._count(unknown)
            self._sizes |= {label: found.get(label) or Counter() for label in unknown}
        return {label: self._sizes[label] for label in labels if self._sizes[label]}

    def walk(self, labels: list[str]) -> Iterator[tuple[str, Counter[Segment]]]:
        """Yield the periods that have rows, counting ever larger batches so that few statements are needed."""
        start, size = 0, 1
        while start < len(labels):
            yield from self.sizes(labels[start : start + size]).items()
            start, size = start + size, size * 2

    def named(self, text: str, *, option: str, both_ends: bool = False) -> list[str]:
        """Return the periods with rows that a period or a range names."""
        span = self.scheme.span(text, option=option)
        found = list(self.sizes(self.scheme.within(span, self.labels)))
        for end in self.scheme.ends(text) if both_ends else [text]:
            if not self.scheme.within(self.scheme.span(end, option=option), found):
                what = "Baseline period" if option == "baseline" else "Period"
                raise DataError(f"{what} {end!r} has no rows in {self.title}. {self._extent()}")
        return found

    def baseline(self, text: str | None) -> list[str]:
        if text not in (None, "first", "latest-complete") or (text and text in self.labels):
            return self.named(text or "", option="baseline")
        self.need_order("Name the one to compare with in --baseline.")
        if text == "first":
            return self._some(self.labels, 1)
        newest, second = self._some(self.labels[::-1], 2)
        if text == "latest-complete":
            return [second]
        chosen, rows = [], 0
        for label, sizes in self.walk(self.labels[: self.labels.index(newest)]):
            chosen.append(label)
            if (rows := rows + sizes.total()) >= BASELINE_ROWS:
                break
        return chosen

    def lost_rows(self, baseline: list[str], spec: Spec) -> str | None:
        """Describe what the baseline has lost since `fit`. Losing its first period outright is an error."""
        rows = self.rows(baseline)
        if not spec.baseline or not spec.baseline_rows or rows >= spec.baseline_rows:
            return None
        loss = f"The baseline has {rows:,} rows in {self.title}, but had {spec.baseline_rows:,} when it was fitted."
        remedy = "Restore the rows, use --counts that were stored in time, or accept it by naming a new --baseline."
        if not self.scheme.within(self.scheme.span(self.scheme.ends(spec.baseline)[0], option="baseline"), baseline):
            raise DataError(f"{loss} {remedy}")
        return f"{loss} {remedy}"

    def rows(self, labels: list[str]) -> int:
        return sum(sizes.total() for sizes in self.sizes(labels).values())

    def plan(self, baseline: list[str], periods: str | None, *, previous: bool) -> Plan:
        if previous:
            self.need_order("Compare them with --against baseline.")
        if periods is None:
            labels = list(self.sizes(self.labels))
            return Plan(labels, labels, baseline, is_whole=True)
        shown = self.named(periods, option="periods", both_ends=True)
        return self.plan_for(shown, baseline, previous=previous)

    def plan_for(self, shown: list[str], baseline: list[str], *, previous: bool) -> Plan:
        between = self.sizes(self.scheme.within(span_of(shown), self.labels))
        needed = {*between, *baseline, *(self._previous(list(between)) if previous else [])}
        return Plan(sorted(needed, key=self.scheme.order), shown, baseline)

    def _previous(self, shown: list[str]) -> list[str]:
        """Return the earlier periods that some segment of `shown` is compared with."""
        waiting = {segment for sizes in self.sizes(shown).values() for segment in sizes}
        found = []
        for label, sizes in self.walk(self.labels[: self.labels.index(shown[0])][::-1]):
            if waiting & sizes.keys():
                found.append(label)
            if not (waiting := waiting - sizes.keys()):
                break
        return found

    def need_order(self, remedy: str) -> None:
        if not self.scheme.is_ordered:
            raise SpecError(
                f"The periods of {self.title} ({listing(self.labels, most=4)}) are neither dates nor numbers, "
                f"so they have no order. {remedy} If they are dates, give --period-format."
            )

    def _some(self, labels: list[str], count: int) -> list[str]:
        found = [label for label, _ in islice(self.walk(labels), count)]
        if not found:
            raise DataError(f"{self.title} has no rows with a period. Check --where and --period.")
        if len(found) < count:
            raise DataError(
                f"{self.title} has only the period {found[0]}, so there is nothing to compare it with. "
                "Use a finer --grain, give --train, or name it in --baseline."
            )
        return found

    def _extent(self) -> str:
        if not self.labels:
            return "It has no rows at all; check the feed and --where."
        if not self.scheme.is_ordered:
            return f"Choose from {listing(self.labels)}."
        return (
            f"Its periods run from {self.labels[0]!r} to {self.labels[-1]!r}; check the feed, or choose one with rows."
        )


def span_of(labels: list[str]) -> Span:
    return Span(labels[0], labels[-1])
