"""How the figures were made: the run's facts, its conventions and its bins. The engine is never among them."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

import psi_sql
from psi_sql.bins import Bins
from psi_sql.report.digest import Digest
from psi_sql.texts import TEXTS
from psi_sql.timeline import span_of


class BinList(NamedTuple):
    feature: str
    fitted_by: str
    labels: list[str]
    id: str


class Method:
    def __init__(self, digest: Digest) -> None:
        self.digest, self.spec, self.say = digest, digest.spec, digest.say
        self.messages = [*digest.result.warnings, *digest.result.notes]
        self.sql = digest.result.sql
        self.made = self.say("made_by", time=f"{datetime.now(UTC):%Y-%m-%d %H:%M}", version=psi_sql.__version__)

    @property
    def source(self) -> str:
        source = self.spec.source or self.say("in_memory")
        return source if self.sql else self.say("stored_counts", source=source)

    @property
    def facts(self) -> dict[str, str]:
        digest, spec, say = self.digest, self.spec, self.say
        grain = spec.scheme.grain
        periods = str(span_of(digest.periods)) if digest.is_ordered else digest.listing(digest.periods)
        facts = {
            "source": self.source,
            "where": spec.where,
            "train": spec.train,
            "train_where": spec.train_where,
            "period_column": say(f"by_{grain}", column=spec.period) if grain else spec.period,
            "periods": spec.period and periods,
            "against": " · ".join(map(digest.comparison_name, digest.comparisons)),
            "segment": say("comma").join(spec.segment),
            "target": spec.target,
            "measured": say("comma").join([digest.feature_count(), say("row_total", count=digest.totals.total())]),
            "made": self.made,
        }
        return {say(key): value for key, value in facts.items() if value}

    @property
    def empty_rule(self) -> str:
        if self.spec.empty == "add-one":
            return self.say("rule_add_one")
        return self.say("rule_floor", empty=f"{Decimal(repr(self.spec.empty)):f}")

    @property
    def conventions(self) -> list[str]:
        digest, spec = self.digest, self.spec
        applies = {
            "rule_status": True,
            "rule_chance": True,
            "rule_noise": True,
            "rule_baseline": "baseline" in digest.comparisons and len(digest.plan.baseline) > 1,
            "rule_previous": "previous" in digest.comparisons,
            "rule_segment": spec.segment,
            "rule_privacy": True,
        }
        limits = {"watch": spec.watch, "shifted": spec.shifted, "alpha": spec.alpha}
        rules = (self.say(key, **limits) for key, wanted in applies.items() if wanted)
        return [self.say("formula"), self.say("rule_bins"), self.empty_rule, *rules]

    @property
    def sql_note(self) -> str:
        asked = " · ".join(map(self.digest.comparison_name, self.spec.comparisons))
        if not self.sql:
            return self.say("sql_absent")
        return self.say("sql_intro" if self.spec.types_of else "sql_intro_no_table", comparisons=asked)

    @property
    def bins(self) -> list[BinList]:
        layout = self.digest.layout
        return [
            BinList(bins.name, self._fitted_by(bins), self._labels(bins), bins_id)
            for bins, bins_id in zip(layout.bins, layout.ids, strict=True)
        ]

    def _fitted_by(self, bins: Bins) -> str:
        way = bins.feature.fitted_by or "given"
        return self.say(f"fitted_{way}") if f"fitted_{way}" in TEXTS else way

    def _labels(self, bins: Bins) -> list[str]:
        labels, feature = list(map(self.digest.bin_name, bins.labels)), bins.feature
        if feature.other_bin is not None:
            labels[bins.other] = self.say("sent_to", bin=labels[bins.other], target=labels[feature.other_bin])
        if feature.missing == "ignore":
            labels[bins.missing] = self.say("left_out", bin=labels[bins.missing])
        elif feature.missing_bin is not None:
            labels[bins.missing] = self.say("sent_to", bin=labels[bins.missing], target=labels[feature.missing_bin])
        for n, points in enumerate(bins.points or []):
            if points is not None:
                labels[n] = self.say("with_points", bin=labels[n], points=points)
        return labels
