"""Fetch the profiles of the features to fit, by the cheapest statements that give the same bins."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from psi_sql import limits
from psi_sql.binning.buckets import plan_splits
from psi_sql.binning.candidate import Candidate
from psi_sql.binning.profile import RESOLUTION, Cell, Profile, Texts, cells_from
from psi_sql.columns import Column
from psi_sql.errors import DataError
from psi_sql.runners.base import Row, Runner
from psi_sql.spec import Feature
from psi_sql.sql.counting import HANDFUL, MOST_BRANCHES
from psi_sql.sql.given import GivenRows
from psi_sql.sql.profiling import Profiling
from psi_sql.sql.scan import Scan

FEW_TEXTS = 20_000
_PLAN = {
    **dict.fromkeys(("split_feature", "split_id", "run", "shares"), "INT"),
    **dict.fromkeys(("light_before", "light_rows"), "BIGINT"),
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
    def __init__(self, runner: Runner, scan: Scan, candidates: list[Candidate], target: Column | None) -> None:
        self.runner, self.scan, self.candidates, self.target = runner, scan, candidates, target

    def profile(self) -> None:
        candidates = self.candidates
        supervised = [candidate for candidate in candidates if candidate.feature.method == "chimerge"]
        target = [Candidate("", self.target, Feature())] if supervised and self.target else []
        self._texts(target)
        for found in target:
            check_classes((found.profile.texts or Texts()).values.total(), found.column.name)
        numeric = [candidate for candidate in candidates if candidate.is_numeric]
        self._whole(self._histogram(numeric))
        self._many_texts([candidate for candidate in numeric if candidate.needs_texts and not candidate.profile.texts])

    def _fetch(self, macro: str, candidates: list[Candidate], reading: str, **inputs: Any) -> list[Row]:
        features: dict[str, Any] = {reading: [(candidate.column, candidate.feature) for candidate in candidates]}
        resolution = 1 if all(c.feature.method in ("quantile", None) for c in candidates) else RESOLUTION
        is_wide = len(self.candidates) > MOST_BRANCHES
        profiling = Profiling(self.scan, target=self.target, resolution=resolution, is_wide=is_wide, **features)
        return self.runner.query(profiling.sql(macro, **inputs)) if candidates else []

    def _texts(self, target: list[Candidate]) -> None:
        """Look for numbers first where nearly every column is text, and elsewhere once text proves too varied."""

        def needing() -> list[Candidate]:
            return [*target, *(candidate for candidate in self.candidates if candidate.needs_texts)]

        unclear = [candidate for candidate in self.candidates if candidate.may_hold_numerals]
        looks_first = len(unclear) > max(0.9 * len(self.candidates), HANDFUL)
        if looks_first:
            self._find_numbers(unclear)
        if self._few_texts(needing()):
            return
        if not looks_first:
            self._find_numbers(unclear)
        self._many_texts(needing())

    def _few_texts(self, candidates: list[Candidate]) -> bool:
        """Fetch every value with its count, and say whether they were few enough for that."""
        rows = self._fetch("few_texts", candidates, "texts", limit=FEW_TEXTS + 1)
        if len(rows) > FEW_TEXTS:
            return False
        found = ((index, None, None, None, text, None, count, 1) for index, text, count in rows)
        read_profile([candidate.profile for candidate in candidates], found)
        return True

    def _many_texts(self, candidates: list[Candidate]) -> None:
        read_profile([candidate.profile for candidate in candidates], self._fetch("fetched", candidates, "texts"))

    def _find_numbers(self, candidates: list[Candidate]) -> None:
        """Text that is clearly numbers needs no ranking of its values, which is the costliest step of all."""
        found = [Texts() for _ in candidates]
        for index, form, rows in self._fetch("forms", candidates, "texts"):
            found[index].add(None, rows, form)
        for candidate, texts in zip(candidates, found, strict=True):
            if texts.are_surely_numbers(candidate.feature.wanted_bins):
                candidate.read_as = "numeric"

    def _whole(self, candidates: list[Candidate]) -> None:
        for candidate in candidates:
            candidate.profile.cells = []
        read_profile([candidate.profile for candidate in candidates], self._fetch("fetched", candidates, "numbers"))

    def _histogram(self, candidates: list[Candidate]) -> list[Candidate]:
        """Count coarse buckets, then split those that the method needs split. Return the features left unsettled."""
        buckets: list[list[Any]] = [[] for _ in candidates]
        for row in self._fetch("histogram", candidates, "numbers"):
            buckets[row[-1]].append(row)
        unsettled, splitting, plan = [], list[Candidate](), []
        for candidate, found in zip(candidates, buckets, strict=True):
            if (planned := plan_splits(sorted(found), candidate.feature)) is None:
                unsettled.append(candidate)
                continue
            candidate.profile.cells, splits = planned
            if splits:
                plan += [(len(splitting), *split) for split in splits]
                splitting.append(candidate)
        groups = defaultdict(list)
        for row in self._fetch("split_buckets", splitting, "numbers", plan=GivenRows(_PLAN, plan)):
            groups[row[:3]].append(row[3:])
        parts: list[list[Cell]] = [[] for _ in splitting]
        for (index, *_), rows in groups.items():
            lows, highs, targets, counts = zip(*rows, strict=True)
            parts[index].append(Cell(min(lows), max(highs), sum(counts), dict(zip(targets, counts, strict=True))))
        for candidate, cells in zip(splitting, parts, strict=True):
            candidate.profile.cells = sorted([*(candidate.profile.cells or []), *cells])
        return unsettled
