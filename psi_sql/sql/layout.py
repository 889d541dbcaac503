"""The per-feature and per-bin facts that queries look up by number."""

from functools import cached_property

from psi_sql.bins import Bins, bins_of, fingerprint
from psi_sql.columns import folded
from psi_sql.spec import Spec
from psi_sql.sql.dialects import Dialect
from psi_sql.stats import chi_square_critical

RESULT_COLUMNS = {
    **dict.fromkeys(("against", "reference"), "STRING"),
    "psi": "DOUBLE",
    "status": "STRING",
    "noise": "DOUBLE",
    **dict.fromkeys(("row_count", "reference_row_count"), "BIGINT"),
    "top_bin": "STRING",
    **dict.fromkeys(("top_rate", "top_reference_rate", "missing_rate", "reference_missing_rate"), "DOUBLE"),
    **dict.fromkeys(("empty_psi", "points_shift"), "DOUBLE"),
}
DETAIL_COLUMNS = {
    "against": "STRING",
    "bin": "INT",
    "label": "STRING",
    "row_count": "BIGINT",
    **dict.fromkeys(("rate", "reference_rate", "psi"), "DOUBLE"),
}
COUNT_COLUMNS = {"bin": "INT", "label": "STRING", "row_count": "BIGINT", "bins_id": "STRING"}


class Layout:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.bins: list[Bins] = bins_of(spec)
        self.names = [bins.name for bins in self.bins]
        self.ordinary = [bins.ordinary for bins in self.bins]
        self.missing = [bins.missing for bins in self.bins]
        self.period_order = "CAST(period AS DOUBLE)" if spec.period_format == "number" else "period"
        taken = {"feature", "period", "period_rows", *RESULT_COLUMNS, *DETAIL_COLUMNS, *COUNT_COLUMNS}
        self.segment_names: list[str] = []
        for name in spec.segment:
            while folded(name) in taken:
                name = "segment_" + name
            taken.add(folded(name))
            self.segment_names.append(name)

    def columns(self, rest: dict[str, str]) -> dict[str, str]:
        """Put the keys that every output shares before the rest of its columns."""
        return dict.fromkeys(("feature", "period", *self.segment_names), "STRING") | rest

    def order(self, dialect: Dialect, *rest: str) -> list[str]:
        """The sort keys of an output, in the dialect's words."""
        return ["feature", self.period_order, *map(dialect.identifier, self.segment_names), *rest]

    def compact_columns(self) -> dict[str, str]:
        """The columns of the step `counts_by_period`."""
        keys = ["period", *(f"segment_{n}" for n in range(len(self.segment_names)))]
        return dict.fromkeys(keys, "STRING") | {"feature_index": "INT", "bin": "INT", "row_count": "BIGINT"}

    @cached_property
    def labels(self) -> list[list[str]]:
        return [bins.labels for bins in self.bins]

    @cached_property
    def ids(self) -> list[str]:
        """Counts may be mixed only if these are equal: the same bins, of the same rows, grouped the same way."""
        spec = self.spec
        grouping = (
            spec.where,
            spec.train_where,
            spec.grain,
            [folded(name or "") for name in (spec.period, *spec.segment)],
        )
        return [fingerprint(bins.id, *grouping) for bins in self.bins]

    @property
    def broad(self) -> list[str]:
        """For each feature, a y or an n per bin."""
        flags = [(set(bins.blind_bins), bins.size) for bins in self.bins]
        return ["".join("y" if n in blind else "n" for n in range(size)) for blind, size in flags]

    @cached_property
    def points(self) -> list[list[float | None]]:
        if all(bins.points is None for bins in self.bins):
            return []
        return [bins.points or [None] * bins.size for bins in self.bins]

    @cached_property
    def missing_to(self) -> list[int]:
        """The bin that takes each feature's missing rows, or -1 to leave them out. Empty if none are moved."""
        targets = [
            -1 if bins.feature.missing == "ignore" else _or(bins.feature.missing_bin, bins.missing)
            for bins in self.bins
        ]
        return [] if targets == self.missing else targets

    @cached_property
    def other_to(self) -> list[int]:
        targets = [_or(bins.feature.other_bin, bins.other) for bins in self.bins]
        return [] if targets == [bins.other for bins in self.bins] else targets

    @property
    def spare(self) -> list[int]:
        """The bin not worth showing while it is empty: (other), where intervals cover every number."""
        return [bins.other if bins.feature.cuts is not None else -1 for bins in self.bins]

    @property
    def critical(self) -> list[float]:
        """Chi-square's critical value, by the number of bins in use."""
        return [chi_square_critical(self.spec.alpha, used - 1) for used in range(max(self.missing) + 2)]


def _or(chosen: int | None, default: int) -> int:
    return default if chosen is None else chosen
