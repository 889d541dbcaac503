"""One feature's figures as named lists, which the charts and the page's table of arithmetic read."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from psi_sql.bins import Bins
from psi_sql.report.charts import chart_text, spaced
from psi_sql.report.digest import Digest, Record
from psi_sql.report.looks import LOOKS, bin_colours
from psi_sql.runners.base import Row
from psi_sql.timeline import Segment

Series = dict[str, Any]
"""Lists by period, lists by bin, and tables by period and then bin."""
DECIMALS = 10  # The page shows six, and the rest would only make it larger.
INTERVAL_TICKS, CATEGORY_TICKS = 13, 40
FIGURES = ("psi", "status", "noise", "row_count", "reference_row_count", "empty_psi", "points_shift")
SHARES = ("missing_rate", "reference_missing_rate")


class Step(NamedTuple):
    """One bin's part of a PSI."""

    bin: int
    rows: int
    rate: float | None
    reference_rows: int | None
    reference_rate: float | None
    used: tuple[float, float] | None
    """The shares that entered the formula, where the rule for empty bins changed them."""
    psi: float | None


class Workings:
    """The per-bin rows behind each row of the result."""

    def __init__(self, digest: Digest) -> None:
        self.digest = digest
        self.bins = {bins.name: bins for bins in digest.layout.bins}
        self._rounded = {name: _rounded_labels(bins) for name, bins in self.bins.items()}
        key = itemgetter(slice(len(digest.layout.segment_names) + 3))
        self._detail: dict[Row, list[Row]] = {
            found: list(rows) for result in digest.results for found, rows in groupby(result.detail_rows.rows, key)
        }

    def detail(self, row: Record) -> list[Row]:
        return self._detail[(row["feature"], row["period"], *self.digest.segment_of(row), row["against"])]

    def steps(self, row: Record) -> Iterator[Step]:
        empty, ordinary = self.digest.spec.empty, self.bins[row["feature"]].ordinary
        total, reference_total = row["row_count"], row["reference_row_count"]
        for detail in self.detail(row):
            number, _, rows, rate, reference_rate, psi = detail[-6:]
            reference_rows = None if reference_rate is None else round(reference_rate * reference_total)
            used = None
            if psi is not None and reference_rows is not None:
                if empty != "add-one":
                    used = (rate or empty, reference_rate or empty) if (not rows) != (not reference_rows) else None
                elif rows or reference_rows or number < ordinary:
                    used = (rows + 1) / total, (reference_rows + 1) / reference_total
            yield Step(number, rows, rate, reference_rows, reference_rate, used, psi)

    def series(self, against: str, feature: str, segment: Segment) -> Series:
        digest, bins = self.digest, self.bins[feature]
        rows = sorted(digest.lines[against][feature][segment].values(), key=lambda row: digest.places[row["period"]])
        steps = [{step.bin: step for step in self.steps(row)} for row in rows]
        shown = [n for n in range(bins.size) if n < bins.other or any(_has_rows(each.get(n)) for each in steps)]
        table = [[each.get(n) or _unlisted(each[bins.missing]) for n in shown] for each in steps]
        references = [digest.reference_name(row) for row in rows]
        return {
            **{name: [row[name] for row in rows] for name in (*FIGURES, *SHARES)},
            **self._bins(bins, shown),
            "place": [digest.places[row["period"]] for row in rows],
            "period_text": [chart_text(digest.period_name(row["period"]), most=None) for row in rows],
            "reference": references,
            "reference_text": [
                chart_text(digest.say("reference_is", name=name or "–"), most=44) for name in references
            ],
            "why": list(map(digest.why, rows)),
            "status_text": [digest.say(row["status"]) for row in rows],
            "ink": [LOOKS[row["status"]].ink for row in rows],
            "symbol": [LOOKS[row["status"]].symbol for row in rows],
            "rows": [[step.rows for step in line] for line in table],
            "reference_rows": [[step.reference_rows for step in line] for line in table],
            "rate": [[step.rate and round(step.rate, DECIMALS) for step in line] for line in table],
            "reference_rate": [
                [s.reference_rate and round(s.reference_rate, DECIMALS) for s in line] for line in table
            ],
            "used": [[step.used for step in line] for line in table],
            "part": [[step.psi and round(step.psi, DECIMALS) for step in line] for line in table],
        }

    def _bins(self, bins: Bins, shown: list[int]) -> Series:
        name, colours, rounded = self.digest.bin_name, bin_colours(bins), self._rounded[bins.name]
        labels = [name(bins.labels[n]) for n in shown]
        short = [chart_text(name(rounded[n])) for n in shown]
        ticks = spaced(len(shown), most=INTERVAL_TICKS if bins.feature.cuts else CATEGORY_TICKS)
        return {
            "label": labels,
            "position": list(range(len(shown))),
            "label_text": [chart_text(label, most=80) for label in labels],
            "legend_text": short,
            "tick_position": ticks,
            "tick": [short[n].replace(", ", ",<br>") if bins.feature.cuts else short[n] for n in ticks],
            "colour": [colours[n] for n in shown],
        }


def _rounded_labels(bins: Bins) -> list[str]:
    """Return labels for axes and legends, with the fewest decimals that keep four digits and tell the cuts apart."""
    cuts = bins.feature.cuts or []
    for digits in range(4, 16):
        rounded = [round(cut) if abs(cut) >= 10**digits else float(f"{cut:.{digits}g}") for cut in cuts]
        if cuts and len(set(rounded)) == len(cuts):
            return Bins(bins.name, bins.feature.model_copy(update={"cuts": rounded})).labels
    return bins.labels


def _has_rows(step: Step | None) -> bool:
    return step is not None and bool(step.rows or step.reference_rows)


def _unlisted(sibling: Step) -> Step:
    """The detail leaves out an (other) that is empty on both sides. It is 0 wherever its period's bins are known."""
    zeros: list[Any] = [None if value is None else 0 for value in sibling]
    return Step(*zeros)._replace(used=None)
