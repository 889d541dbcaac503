"""The outcome of a run. Every figure comes from the counts, through the same SQL that a warehouse would run."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from psi_sql.errors import DataError, SpecError
from psi_sql.runners.base import Row
from psi_sql.session import Messages
from psi_sql.spec import Spec
from psi_sql.sql.counting import Counting
from psi_sql.sql.dialects import DUCKDB
from psi_sql.sql.filters import ANY_PERIOD, in_span
from psi_sql.sql.layout import DETAIL_COLUMNS, RESULT_COLUMNS, Layout
from psi_sql.sql.stages import Origin, Pipeline, baseline_of, given_counts
from psi_sql.timeline import Plan, span_of
from psi_sql.training import training_counts

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Rows:
    """A table that needs no pandas. `columns` maps names to SQL types."""

    columns: dict[str, str]
    rows: list[Row]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        types = {name: {"DOUBLE": "float64", "STRING": None}.get(kind, "Int64") for name, kind in self.columns.items()}
        frame = pd.DataFrame(self.rows, columns=list(self.columns))
        return frame.astype({name: kind for name, kind in types.items() if kind})


@dataclass(frozen=True)
class Finding:
    """Where a feature's PSI was highest."""

    psi: float | None
    period: str
    segment: dict[str, str | None]

    def __str__(self) -> str:
        where = ", ".join(f"{name} = {'NULL' if value is None else value}" for name, value in self.segment.items())
        found = "no values" if self.psi is None else f"PSI {self.psi:.3f}"
        return f"{found} in {self.period}" + (f" ({where})" if where else "")


class Result:
    """PSI by feature, period, segment and comparison."""

    def __init__(
        self, spec: Spec, plan: Plan, counts: list[Row], messages: Messages, counting: Counting | None
    ) -> None:
        self.spec, self.plan, self.counts, self._counting = spec, plan, counts, counting
        self.notes, self.warnings = messages.notes, messages.warnings
        self.layout = Layout(spec)
        self.training_counts = training_counts(self.layout.spec)  # Stale ones are refused now, not on first use.

    @cached_property
    def summary_rows(self) -> Rows:
        return Rows(self.layout.columns(RESULT_COLUMNS), self._score("psi"))

    @cached_property
    def detail_rows(self) -> Rows:
        return Rows(self.layout.columns(DETAIL_COLUMNS), self._score("detail"))

    @cached_property
    def wide_rows(self) -> Rows:
        keys = ["period", *self.layout.segment_names, *(["against"] if self.spec.against == "both" else [])]
        table: dict[Row, dict[str, float | None]] = {}
        for row in self.summary_rows:
            table.setdefault(tuple(row[key] for key in keys), {})[row["feature"]] = row["psi"]
        names = self.layout.names
        columns = dict.fromkeys(keys, "STRING") | {f"feature_{n}" if n in keys else n: "DOUBLE" for n in names}
        return Rows(columns, [(*key, *map(values.get, names)) for key, values in table.items()])

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One row per feature, period, segment and comparison."""
        return self.summary_rows.frame()

    @cached_property
    def detail(self) -> "pd.DataFrame":
        """One row per bin of each of those."""
        return self.detail_rows.frame()

    def wide(self) -> "pd.DataFrame":
        """Return PSI with periods down the side and features across."""
        rows = self.wide_rows
        return rows.frame().set_index([name for name, kind in rows.columns.items() if kind == "STRING"])

    def unstable(self) -> dict[str, Finding]:
        """Return the features that are `shifted` in any period after the baseline, worst first, with reasons."""
        return self._worst("shifted")

    def inconclusive(self) -> dict[str, Finding]:
        """Return the features that are kept, but that some period after the baseline could not judge."""
        dropped = self.unstable()
        return {name: finding for name, finding in self._worst("inconclusive").items() if name not in dropped}

    def kept(self) -> list[str]:
        """Return the features that are not unstable, in their original order."""
        dropped = self.unstable()
        return [name for name in self.layout.names if name not in dropped]

    def alerts(self, level: Literal["watch", "shifted"]) -> list[str]:
        """Return the features that reach a status in the periods that were asked for, or else in the newest."""
        if level not in ("watch", "shifted"):
            raise SpecError(f"fail_on is {level!r}. Use watch or shifted.")
        periods = set(self.plan.judged(self.spec.scheme) if self.plan.is_whole else self.plan.shown)
        reached = (row for row in self.summary_rows if row["period"] in periods and row["status"] in (level, "shifted"))
        return list(dict.fromkeys(row["feature"] for row in reached))

    @cached_property
    def sql(self) -> str | None:
        """The statement that gives `table` from the source, or None if the counts were stored ones."""
        return self._pipeline(self._counting).sql() if self._counting else None

    def report(self, path: str | PathLike[str], *, lang: Literal["en", "zh"] = "en") -> None:
        """Write a report that works offline, as HTML or as a workbook according to the path's ending."""
        from psi_sql.report import write_report

        write_report(self, path, lang=lang)

    def plot(
        self,
        feature: str | None = None,
        *,
        against: Literal["baseline", "previous"] | None = None,
        period: str | None = None,
        segment: Any = None,
        lang: Literal["en", "zh"] = "en",
    ) -> Any:
        """Return a Plotly figure: one feature in depth, or all features by period.

        By default it shows the first comparison, the newest period and the worst segment.
        """
        from psi_sql.report import figure

        return figure(self, feature, lang=lang, against=against, period=period, segment=segment)

    def _repr_html_(self) -> str:
        from psi_sql.report import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        features, periods = len(self.layout.names), len(self.plan.shown)
        return f"<Result: {features} features, {periods} periods>"

    def _pipeline(self, counting: Counting | None = None) -> Pipeline:
        """Score what `counting` would count, or else the counts in hand."""
        layout, plan = self.layout, self.plan
        dialect, counts = (counting.scan.dialect, []) if counting else (DUCKDB, self.counts)
        spec = self.spec.but(baseline=str(span_of(plan.baseline))) if plan.baseline else self.spec
        shown = ANY_PERIOD if plan.is_whole else in_span(span_of(plan.shown), spec.scheme, dialect)
        origin = Origin(counting, given=given_counts(layout, [*counts, *self.training_counts]))
        return Pipeline(dialect, layout, origin, baseline_of(spec, dialect), shown)

    def _score(self, stage: str) -> list[Row]:
        from psi_sql.runners.local import DuckDBRunner

        with closing(DuckDBRunner.for_arithmetic()) as runner:
            rows = runner.query(self._pipeline().sql(stage))
        periods = set(self.plan.shown)
        return rows if self.plan.is_whole else [row for row in rows if row[1] in periods]

    def _worst(self, status: str) -> dict[str, Finding]:
        scheme, baseline = self.spec.scheme, self.plan.baseline
        end = scheme.order(baseline[-1]) if baseline and scheme.is_ordered else None
        if end is not None and scheme.order(self.plan.shown[-1]) <= end:
            raise DataError("No period comes after the baseline, so no feature can be judged. Name an earlier one.")
        rows = [
            row
            for row in self.summary_rows
            if row["status"] == status
            and row["against"] == self.spec.comparisons[0]
            and (end is None or scheme.order(row["period"]) > end)
        ]
        found: dict[str, Finding] = {}
        for row in sorted(rows, key=lambda row: -(row["psi"] or 0)):
            segment = {name: row[name] for name in self.layout.segment_names}
            found.setdefault(row["feature"], Finding(row["psi"], row["period"], segment))
        return found
