"""The statements that profile a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from psi_sql import limits
from psi_sql.binning.profile import RESOLUTION
from psi_sql.bins import fingerprint
from psi_sql.columns import Column, folded
from psi_sql.spec import Feature
from psi_sql.sql.counting import MOST_BRANCHES, branches, reading_tests
from psi_sql.sql.render import statement
from psi_sql.sql.rules import comparable
from psi_sql.sql.scan import Scan
from psi_sql.values import to_float32


@dataclass(frozen=True)
class View:
    """A feature read as numbers or as text. With a target, rows whose target is NULL are left out."""

    index: int
    column: Column
    as_number: bool
    special: list[float]
    target: Column | None


class Profiling:
    """The profile template's input. Features are numbered by their place in `numbers` and in `texts`."""

    kept_texts = limits.BINS + 100

    def __init__(
        self,
        scan: Scan,
        *,
        numbers: Sequence[tuple[Column, Feature]] = (),
        texts: Sequence[tuple[Column, Feature]] = (),
        target: Column | None = None,
        resolution: int = RESOLUTION,
        is_wide: bool = False,
    ) -> None:
        self.scan, self.resolution, self._target = scan, resolution, target
        # A branch per feature saves DuckDB a list per row. Short of that, a few branches do as well as many.
        self._most_branches = 16 if is_wide else MOST_BRANCHES
        self.target = target if any(feature.method == "chimerge" for _, feature in numbers) else None
        self.bins = [feature.wanted_bins for _, feature in numbers]
        self.fineness = [_fineness(column, feature) for column, feature in numbers]
        self.number_branches = self._branches(numbers, as_number=True)
        self.text_branches = self._branches(texts, as_number=False)

    def sql(self, macro: str, *, title: str = "", **inputs: Any) -> str:
        scan = self.scan
        return statement(
            "profile", macro, scan.dialect, reads=scan.table, title=title, scan=scan, profile=self, **inputs
        )

    def _branches(self, features: Sequence[tuple[Column, Feature]], *, as_number: bool) -> list[list[View]]:
        views = []
        for index, (column, feature) in enumerate(features):
            numbers = [value for value in feature.special or [] if as_number and not isinstance(value, str)]
            special = [comparable(number, column) for number in numbers]
            special += [to_float32(n) for n in numbers if column.kind is None and to_float32(n) != n]
            views.append(
                View(index, column, as_number, special, self._target if feature.method == "chimerge" else None)
            )
        tests = [4 * reading_tests(view.column) + len(view.special) for view in views]
        return branches(views, tests, self.scan, self._most_branches)


def _fineness(column: Column, feature: Feature) -> int:
    """Enough buckets that none holds a whole bin's share. Integer scores crowd into a narrow range, far from zero."""
    enough = feature.wanted_bins * (12 if column.kind == "integer" else 3)
    return enough if feature.method in ("quantile", "width", None) else max(enough, 80)  # To show over 1,000 values.


def options_id(feature: Feature, target: str | None) -> str:
    """An exported profile serves only the options that shaped it."""
    return fingerprint(
        feature.wanted_bins, feature.special or [], feature.method == "chimerge" and folded(target or "")
    )
