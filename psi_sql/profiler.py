"""Fetch the profiles of the features to fit, by the cheapest statements that give the same bins."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from psi_sql import limits
from psi_sql.binning.candidate import Candidate
from psi_sql.binning.profile import Cell, Profile, Texts, cells_from
from psi_sql.binning.quantile import Shares
from psi_sql.columns import Column
from psi_sql.errors import DataError
from psi_sql.runners.base import Row, Runner
from psi_sql.spec import Feature
from psi_sql.sql.given import GivenRows
from psi_sql.sql.profiling import RESOLUTION, Profiling
from psi_sql.sql.scan import Scan

FEW_TEXTS = 20_000
_BY_HISTOGRAM = (None, "quantile", "width")
_PLAN = {
    "split_feature": "INT",
    "split_id": "INT",
    "light_before": "BIGINT",
    "light_rows": "BIGINT",
    "light_bins": "INT",
}


def read_profile(profiles: Sequence[Profile], rows: Iterable[Row]) -> None:
    """Fill profiles from the rows of the whole profile statement."""
    ranges = defaultdict(list)
    for index, form, low, high, text, target, row_count, value_count in rows:
        if form == "range":
            ranges[index].append((low, high, target, row_count))
        else:
            profiles[index].texts = texts = profiles[index].texts or Texts()
            texts.add(text, row_count, form, value_count)
    for index, found in ranges.items():
        profiles[index].cells = cells_from(found)


def check_classes(classes: int, target: str) -> None:
    limits.check(classes, limits.TARGET_CLASSES, f"classes in the target {target}", "Give a target such as a 0/1 flag.")
    if classes < 2:
        raise DataError(
            f"The target {target} has {'one class' if classes else 'no value'} in the rows to fit on, and ChiMerge "
            "needs two. Fit on rows with both outcomes, or use --method quantile."
        )


class Profiler:
    def __init__(self, runner: Runner, scan: Scan, target: Column | None) -> None:
        self.runner, self.scan, self.target = runner, scan, target

    def profile(self, candidates: list[Candidate]) -> None:
        supervised = [candidate for candidate in candidates if candidate.feature.method == "chimerge"]
        target = [Candidate("", self.target, Feature())] if supervised and self.target else []
        self._texts([*target, *(candidate for candidate in candidates if candidate.needs_texts)])
        for found in target:
            check_classes((found.profile.texts or Texts()).values.total(), found.column.name)
        numeric = [candidate for candidate in candidates if candidate.is_numeric]
        unsettled = self._histogram([candidate for candidate in numeric if candidate.feature.method in _BY_HISTOGRAM])
        self._whole(
            [*unsettled, *(candidate for candidate in numeric if candidate.feature.method not in _BY_HISTOGRAM)]
        )
        self._texts([candidate for candidate in numeric if candidate.needs_texts and not candidate.profile.texts])

    def _fetch(self, macro: str, candidates: list[Candidate], reading: str, **inputs: Any) -> list[Row]:
        features: dict[str, Any] = {reading: [(candidate.column, candidate.feature) for candidate in candidates]}
        resolution = 1 if all(c.feature.method in ("quantile", None) for c in candidates) else RESOLUTION
        profiling = Profiling(self.scan, target=self.target, resolution=resolution, **features)
        return self.runner.query(profiling.sql(macro, **inputs)) if candidates else []

    def _texts(self, candidates: list[Candidate]) -> None:
        profiles = [candidate.profile for candidate in candidates]
        rows = self._fetch("few_texts", candidates, "texts", limit=FEW_TEXTS + 1)
        if len(rows) > FEW_TEXTS:
            read_profile(profiles, self._fetch("fetched", candidates, "texts"))
        else:
            read_profile(profiles, ((index, None, None, None, text, None, count, 1) for index, text, count in rows))

    def _whole(self, candidates: list[Candidate]) -> None:
        for candidate in candidates:
            candidate.profile.cells = []
        read_profile([candidate.profile for candidate in candidates], self._fetch("fetched", candidates, "numbers"))

    def _histogram(self, candidates: list[Candidate]) -> list[Candidate]:
        """Count coarse buckets, then split the few that hold a quantile. Return the features that need more."""
        buckets: list[list[Any]] = [[] for _ in candidates]
        for row in self._fetch("histogram", candidates, "numbers"):
            buckets[row[0]].append(row[1:])
        unsettled, splitting, plan = [], list[tuple[Candidate, list[Any]]](), []
        for candidate, cells in zip(candidates, buckets, strict=True):
            cells.sort()
            bins = candidate.feature.wanted_bins
            shares = Shares(cells, bins)
            if shares.large != shares.heavy or (len(cells) <= bins and any(low != high for low, high, *_ in cells)):
                unsettled.append(candidate)  # A bucket may hide a heavy value, or the feature may be discrete.
                continue
            crossed = {n - 1 for n in shares.crossings() if n and cells[n - 1][0] != cells[n - 1][1]}
            if crossed and candidate.feature.method != "width":
                light = shares.light_rows, shares.light_bins
                plan += [(len(splitting), cells[n][3], shares.light_before[n], *light) for n in crossed]
                splitting.append((candidate, [cell for n, cell in enumerate(cells) if n not in crossed]))
            else:
                candidate.profile.cells = _cells(cells)
        wanted = [candidate for candidate, _ in splitting]
        for row in self._fetch("split_buckets", wanted, "numbers", plan=GivenRows(_PLAN, plan)):
            splitting[row[0]][1].append(row[1:])
        for candidate, cells in splitting:
            candidate.profile.cells = _cells(sorted(cells))
        return unsettled


def _cells(rows: list[Any]) -> list[Cell]:
    return [Cell(low, high, count) for low, high, count, _ in rows]
