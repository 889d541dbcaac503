"""One feature on its way from a profile to bins: how to read it, and which bins it gets."""

from dataclasses import dataclass, field
from typing import Any, Literal

from psi_sql.binning.numbers import Intervals, discrete_values, is_discrete
from psi_sql.binning.profile import Profile, Texts
from psi_sql.columns import Column
from psi_sql.periods import looks_like_dates
from psi_sql.spec import Feature
from psi_sql.values import EXACT_INTEGERS, Value, as_number, as_text, to_float32

BLIND_SHARE = 0.8


@dataclass
class Candidate:
    name: str
    column: Column
    feature: Feature
    by_name: bool = True
    read_as: Literal["categorical", "numeric"] | None = None
    profile: Profile = field(default_factory=Profile)

    @property
    def needs_texts(self) -> bool:
        """Whether its text profile is needed, as far as is known yet."""
        if self.column.is_number and self.read_as != "categorical":
            return self._has_long_integers
        return self.read_as != "numeric" or self._has_long_integers

    @property
    def may_hold_numerals(self) -> bool:
        """Whether its values decide how it is read."""
        return not self.read_as and self.column.kind in ("text", "char", "enum", None)

    @property
    def is_numeric(self) -> bool:
        if not self.may_hold_numerals:
            return self.read_as == "numeric" or (self.column.is_number and not self.read_as)
        if self.column.kind is None and not self._texts.values["word"] and not self._texts.values["code"]:
            return True  # An exported profile cannot show a column's type, and this one holds only numbers.
        return self._texts.are_numbers(self.feature.wanted_bins)

    @property
    def reason_to_skip(self) -> str | None:
        if self.by_name or self.is_numeric or self.column.kind == "boolean":
            return None
        texts = self._texts
        if looks_like_dates(text for text, _ in texts.most_frequent()[:100] if text.strip()):
            return "dates"
        distinct = texts.values.total() - texts.values["blank"]
        is_unique = distinct == texts.rows.total() - texts.rows["blank"] and distinct > self.feature.wanted_bins
        return "text that is unique per row" if is_unique else None

    def fit(self) -> tuple[Feature, str | None]:
        """Return the feature with its bins, and a warning if they are blind."""
        bins, warning = self._numbers() if self.is_numeric else self._categories()
        is_boolean = any(isinstance(member, bool) for (member,) in bins.get("groups", []))
        special = None if is_boolean else self._special or None
        closed = self.feature.closed if "cuts" in bins else None
        return Feature.model_construct(**bins, special=special, closed=closed), warning

    @property
    def _texts(self) -> Texts:
        return self.profile.texts or Texts()

    @property
    def _special(self) -> list[Value]:
        return self.feature.special or []

    @property
    def _has_long_integers(self) -> bool:
        cells = self.profile.cells or []
        if self.column.kind in ("double", "float") or len(cells) > self.feature.wanted_bins:
            return False
        return any(EXACT_INTEGERS <= abs(cell.low) < 1e38 for cell in cells)

    @property
    def _is_float(self) -> bool:
        """Without a type, FLOAT shows as text that is shorter than the numbers it stands for."""
        if self.column.kind is not None:
            return self.column.kind == "float"
        numbers = [number for text in self._texts.top if (number := as_number(text)) is not None]
        all_fit = all(to_float32(cell.low) == cell.low for cell in self.profile.cells or [])
        return all_fit and any(to_float32(number) != number for number in numbers if number not in self._special)

    def _numbers(self) -> tuple[dict[str, Any], str | None]:
        cells, feature = self.profile.cells or [], self.feature
        if self._has_long_integers:
            exact = {number for text in self._texts.top if (number := as_number(text)) is not None} - {*self._special}
            if len(exact) <= feature.wanted_bins:
                return {"values": sorted(exact), "fitted_by": "discrete"}, None
        elif is_discrete(cells, feature.wanted_bins):
            return {"values": discrete_values(cells, is_float=self._is_float), "fitted_by": "discrete"}, None
        method = feature.method or "quantile"
        intervals = Intervals(cells, feature, is_float=self._is_float)
        remedy = "Use more --bins." if method == "quantile" else "Use --method quantile."
        bins = {"cuts": intervals.cuts, "fitted_by": method, "heavy_bins": intervals.heavy_bins or None}
        return bins, self._blind(intervals.blind_share, "one interval", remedy)

    def _categories(self) -> tuple[dict[str, Any], str | None]:
        special = set(map(as_text, self._special))
        ranked = [(text, rows) for text, rows in self._texts.most_frequent() if text not in special]
        total = self._texts.rows.total() - sum(self._texts.top.get(text, 0) for text in special)
        kept = {
            text: rows for n, (text, rows) in enumerate(ranked) if n < self.feature.wanted_bins or rows * 100 >= total
        }
        members: list[Any] = sorted(kept)
        if self.column.is_number:
            members = sorted(float(text) if (number := as_number(text)) is None else number for text in kept)
        elif self.column.kind in ("boolean", None) and {*kept} <= {"true", "false", "TRUE", "FALSE"}:
            members = sorted({text.lower() == "true" for text in kept})
        other_share = (total - sum(kept.values())) / max(self._texts.rows.total(), 1)
        warning = self._blind(other_share, "(other)", "Use more --bins, give it groups, or --exclude it.")
        return {"groups": [[member] for member in members], "fitted_by": "frequency"}, warning

    def _blind(self, share: float, place: str, remedy: str) -> str | None:
        if share <= BLIND_SHARE:
            return None
        return f"{self.name} has {share:.0%} of its baseline in {place}, so its bins are blind to most drift. {remedy}"
