"""The SQL that users take away, built from a monitor alone."""

from dataclasses import replace

from psi_sql.binning.candidate import Candidate
from psi_sql.choosing import candidates_for
from psi_sql.columns import Column, Names, folded
from psi_sql.errors import SpecError, listing
from psi_sql.periods import LONGEST_DAYS
from psi_sql.spec import Spec
from psi_sql.sql.counting import WAREHOUSE_GROUP, Counting
from psi_sql.sql.dialects import Dialect
from psi_sql.sql.filters import MOVING, Window
from psi_sql.sql.layout import Layout
from psi_sql.sql.profiling import Profiling, options_id
from psi_sql.sql.rules import rule_for
from psi_sql.sql.scan import Scan, measured_rows, users_condition
from psi_sql.sql.stages import Origin, Pipeline, baseline_of, given_counts
from psi_sql.training import training_counts


class Offline:
    """Recorded column types are used only for the table that they were read from, unless `trusts_types`."""

    def __init__(self, spec: Spec, dialect: Dialect, table: str | None = None, *, trusts_types: bool = False) -> None:
        self.spec, self.dialect, self._table = spec, dialect, table
        trusted = trusts_types or (spec.types_of is not None and spec.types_of == spec.source)
        self._columns = {folded(name): Column(name, kind) for name, kind in spec.types.items()} if trusted else {}

    def pipeline(self, stage: str, periods: str | None, *, is_split: bool) -> Pipeline:
        spec = self.spec
        if not spec.is_fitted:
            unfitted = [name for name, feature in spec.features.items() if not feature.has_bins]
            raise SpecError(
                f"The monitor has no bins for {listing(unfitted) or 'its features'} yet. "
                "Run psi-sql fit with --engine, or in two steps: run the SQL of psi-sql sql --stage profile in your "
                "console and export its result, then run psi-sql fit --profile export.csv."
            )
        scored = stage in ("psi", "detail")
        layout = Layout(spec)
        scan = measured_rows(self._scan(self._source(), by_segment=True), spec, is_split=is_split)
        baseline = baseline_of(spec, self.dialect) if scored else None
        scan, window = self._window(scan, periods, scored=scored)
        rules = [rule_for(n, bins, self._column(bins.name)) for n, bins in enumerate(layout.bins)]
        given = given_counts(layout, training_counts(layout.spec)) if scored else None
        counting = Counting(scan, rules, self._rows_per_group(scan))
        return Pipeline(self.dialect, layout, Origin(counting, given=given), baseline, **window)

    def over_rates(self, table: str, periods: str | None) -> Pipeline:
        """The PSI stage alone, over a table of feature, bins, rate and a period."""
        spec = self.spec
        for key, unusable in (
            ("--grain", spec.grain),
            ("--segment", spec.segment),
            ("--empty add-one", spec.empty == "add-one"),
        ):
            if unusable:
                raise SpecError(f"{key} needs row counts, which a table of rates does not have. Leave it out.")
        scan = self._scan(self.dialect.table(table), by_segment=False).where(users_condition(spec.where))
        baseline = baseline_of(spec, self.dialect)
        scan, window = self._window(scan, periods, scored=True)
        return Pipeline(self.dialect, Layout(spec), Origin(rates=scan), baseline, **window)

    def candidates(self) -> list[Candidate]:
        """The features that a profile is to fit."""
        spec = self.spec
        names = [*spec.features] or spec.patterns
        if not names or any("*" in name for name in spec.patterns):
            raise SpecError("Without a connection the columns are not known. Name each feature in --features.")
        chosen = {name: True for name in names if not spec.feature(name).has_bins}
        if not chosen:
            raise SpecError("Every feature has bins already, so there is nothing to profile. Ask for --stage psi.")
        return candidates_for(spec, chosen, Names(names, owner="The monitor"), map(Column, chosen))

    def profile(self) -> str:
        spec, candidates = self.spec, self.candidates()
        if spec.train or spec.train_where:
            table = self.dialect.table(spec.train) if spec.train else self._source()
            scan = Scan(self.dialect, table).where(users_condition(spec.train_where))
        else:
            scan = self._scan(self._source(), by_segment=False).where(users_condition(spec.where))
            if spec.period and spec.baseline in (None, *MOVING):
                raise SpecError("Without a connection, name the periods to fit on, as in --baseline 2024-01..2024-03.")
            scan = scan.where(spec.baseline and Window(scan, spec.baseline, look_back=False).exactly())
        features = [(candidate.column, candidate.feature) for candidate in candidates]
        target = Column(spec.target) if spec.target else None
        return Profiling(scan, numbers=features, texts=features, target=target).sql(
            "stage",
            title=f"The profile stage for {self.dialect.name}, generated by psi_sql.\n"
            "Export every row of the result as CSV, then run psi-sql fit --profile on that file.",
            names=[candidate.name for candidate in candidates],
            ids=[options_id(candidate.feature, spec.target) for candidate in candidates],
        )

    def _rows_per_group(self, scan: Scan) -> float:
        """Estimate the rows that share a period key and a segment, if the baseline was measured on this table."""
        spec, scheme = self.spec, scan.scheme
        if not (self._columns and scan.period and scheme.format and spec.baseline and spec.baseline_rows):
            return WAREHOUSE_GROUP
        ends = [] if spec.baseline in MOVING else scheme.ends(spec.baseline)
        key_grain = (scan.period.is_date and scheme.grain) or scheme.format.grain
        days = (scheme.days(ends[-1], "baseline")[1] - scheme.days(ends[0], "baseline")[0]).days if ends else 0
        keys = days // LONGEST_DAYS[key_grain] + 1
        return spec.baseline_rows / keys / 10.0 ** len(scan.segments)  # A guess at the values of a segment column.

    def _source(self) -> str:
        if not self._table and not self.spec.source:
            raise SpecError("The monitor has no source. Name the table to read with --source.")
        return self._table or self.dialect.table(self.spec.source or "")

    def _column(self, name: str) -> Column:
        return self._columns.get(folded(name)) or Column(name)

    def _scan(self, table: str, *, by_segment: bool) -> Scan:
        scan = Scan(self.dialect, table).by(
            self._column(self.spec.period) if self.spec.period else None, self.spec.scheme
        )
        return replace(scan, segments=tuple(map(self._column, self.spec.segment))) if by_segment else scan

    def _window(self, scan: Scan, periods: str | None, *, scored: bool) -> tuple[Scan, dict[str, str]]:
        """Return the scan that `periods` needs, and the pipeline's fields that go with it."""
        is_assumed = scan.period and not scan.period.is_date and scan.scheme.format
        spelling = scan.scheme.spelling or "ISO dates"
        notes = (
            f"Periods are read as {spelling!a}, and other rows are left out. See --period-format.\n"
            if is_assumed
            else ""
        )
        if periods is None:
            return scan, {"notes": notes}
        spec = self.spec
        baseline = spec.baseline if scored and "baseline" in spec.comparisons else None
        if baseline in MOVING:
            raise SpecError(f"With --periods, SQL cannot find the baseline {baseline!r}. Name it with --baseline.")
        window = Window(scan, periods, look_back=scored and "previous" in spec.comparisons)
        condition = window.condition(baseline)
        fields = {"shown": window.shown, "notes": notes}
        if condition and window.look_back:
            fields["earliest"] = window.earliest
            fields["notes"] += "This looks back one calendar period. If that has no rows, the result is no_reference."
        return scan.where(condition), fields
