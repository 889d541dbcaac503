"""Keep counts and results in tables, so that no interruption can lose or repeat a row.

New contents are built and checked in draft tables. Renaming the counts draft commits them: from then on that
table is the truth, until it has been copied into place. The next update finishes whatever is left.
"""

from dataclasses import replace
from datetime import date

from psi_sql.errors import DataError, SpecError, listing
from psi_sql.job import Job
from psi_sql.periods import Span, date_label
from psi_sql.runners.base import Row
from psi_sql.session import Source
from psi_sql.sql.dialects import DIALECTS, table_parts
from psi_sql.sql.filters import MOVING
from psi_sql.sql.layout import COUNT_COLUMNS, RESULT_COLUMNS, Layout
from psi_sql.sql.stages import Origin, Pipeline, baseline_of, given_counts
from psi_sql.stored import COMMITTED, StoredCounts, is_ours, mark, refresh
from psi_sql.timeline import Plan
from psi_sql.training import training_counts


class Table:
    """One of our tables, known by its comment."""

    def __init__(self, job: Job, name: str, ending: str, role: str) -> None:
        self.runner, self.role = job.session.runner, role
        self.dialect = DIALECTS[self.runner.dialect]
        self.title, self.sql = name + ending, self.dialect.table(name, ending=ending)
        self.own_name = self.dialect.identifier(table_parts(name)[-1] + ending)
        comment = self.runner.comment(self.sql)
        self.exists = comment is not None
        if comment is not None and not is_ours(comment, role, self.title):
            raise DataError(f"{self.title} exists, and psi_sql did not create it for {role}. Choose another --into.")
        if self.exists:
            refresh(self.source)

    @property
    def source(self) -> Source:
        return Source(self.runner, self.title, self.sql)

    def create(self, columns: dict[str, str]) -> None:
        fields = ", ".join(f"{self.dialect.identifier(name)} {kind}" for name, kind in columns.items())
        self._run("create", fields, self.dialect.literal(mark(self.role)))
        self.exists = True

    def copy_from(self, other: "Table", columns: dict[str, str]) -> None:
        if not self.exists:
            self.create(columns)
        self._run("overwrite", other.sql)

    def rename_to(self, other: "Table") -> None:
        self._run("rename", other.sql, other.own_name)
        self.exists, other.exists = False, True

    def drop(self) -> None:
        if self.exists:
            self.runner.execute(f"DROP TABLE {self.sql}")
            self.exists = False

    def _run(self, statement: str, *parts: str) -> None:
        self.runner.execute(self.dialect.native[statement].format(self.sql, *parts))


class History:
    def __init__(self, job: Job, into: str) -> None:
        spec = job.spec
        if not spec.is_fitted or not spec.period:
            raise SpecError("update needs a monitor with a period and fitted bins. Run psi-sql fit first.")
        if "baseline" in spec.comparisons and (
            spec.baseline in MOVING or not (spec.baseline or spec.has_reference_counts)
        ):
            raise SpecError(
                "update needs a baseline that cannot move. Name its periods, as in --baseline 2024-01..2024-03."
            )
        self.job, self.layout = job, Layout(spec)
        self.results = Table(job, into, "", "results")
        self.counts = Table(job, into, "_counts", "counts")
        self.results_draft = Table(job, into, "_draft", "results")
        self.counts_draft = Table(job, into, "_counts_draft", "counts")
        self.committed = Table(job, into, "_counts" + COMMITTED, "counts")
        if job.source.runner is not job.session.runner:
            raise SpecError(
                f"update reads a table of --engine, and {job.source.title} is not one. Name it with --source."
            )

    def update(self, periods: str | None, *, replaces: bool) -> tuple[Plan, list[Row]]:
        """Count and store. Return the periods counted, and the counts needed to show them."""
        job, layout = self.job, self.layout
        stored = self._stored()
        labels = self._to_count(stored, periods)
        self.counts_draft.drop()
        self.results_draft.drop()
        if self.committed.exists:
            self._publish_counts()
        try:
            drafted = self._draft_counts(labels)
            if stored and not replaces:
                _refuse_fewer_rows(stored, drafted, labels)
            shown = job.timeline.named(periods, option="periods") if periods else labels
            spec, timeline = job.spec, drafted.timeline
            baseline = timeline.baseline(spec.baseline) if spec.baseline and "baseline" in spec.comparisons else []
            job.messages.warn(timeline.lost_rows(baseline, spec) if baseline else None)
            plan = timeline.plan_for(shown, baseline, previous="previous" in spec.comparisons)
            counts = drafted.fetch(plan.needed)
            self._draft_results()
        except DataError:
            self.counts_draft.drop()
            raise
        self.counts_draft.rename_to(self.committed)
        self._publish_counts()
        self.results.copy_from(self.results_draft, layout.columns(RESULT_COLUMNS))
        self.results_draft.drop()
        return plan, counts

    def _stored(self) -> StoredCounts | None:
        table = self.committed if self.committed.exists else self.counts
        if not table.exists:
            if self.results.exists:
                raise DataError(
                    f"{self.results.title} has lost its counts table {self.counts.title}, and an update would erase "
                    "its history. Restore that table, or choose another --into."
                )
            return None
        remedy = "Use the monitor that made them, or start a new history with another --into."
        expected = [name.lower() for name in self.layout.columns(COUNT_COLUMNS)]
        if [name.lower() for name in table.source.columns] != expected:
            raise DataError(f"The counts in {table.title} were made with other segments. {remedy}")
        stored = StoredCounts(table.source, self.job.spec)
        if stored.ids:
            stored.check_bins(remedy)
        if others := sorted(stored.ids.keys() - {*self.layout.names}):
            raise DataError(f"{table.title} also has counts of {listing(others)}, which this monitor lacks. {remedy}")
        return stored

    def _to_count(self, stored: StoredCounts | None, periods: str | None) -> list[str]:
        spec, timeline = self.job.spec, self.job.timeline
        order, known = timeline.scheme.order, stored.timeline.labels if stored else []
        new = sorted({*timeline.labels} - {*known}, key=order)
        # The newest stored period may have been partial. A stray row dated in the future must not stand in for it.
        past = [
            label
            for label in known
            if not spec.scheme.format or label <= date_label(date.today(), spec.scheme.grain or "day")
        ]
        unfinished = [label for label in known[max(len(past) - 1, 0) :] if label in timeline.labels]
        wanted = [*new, *unfinished]
        if periods is not None:
            named = timeline.named(periods, option="periods", both_ends=True)
            baseline = spec.baseline if "baseline" in spec.comparisons else None
            pooled = timeline.scheme.within(timeline.scheme.span(baseline, option="baseline"), new) if baseline else []
            # Catch up on what was missed. With `previous`, any hole would let an older period pass for that.
            since = timeline.labels[0] if "previous" in spec.comparisons else (past or named[:1])[-1]
            wanted = [*named, *pooled, *timeline.scheme.within(Span(since, named[-1]), wanted)]
        if not (labels := list(timeline.sizes(sorted({*wanted}, key=timeline.scheme.order)))):
            raise DataError(
                f"{timeline.title} has no rows for a new period or for the newest stored one. Check the feed."
            )
        return labels

    def _draft_counts(self, labels: list[str]) -> StoredCounts:
        draft, dialect = self.counts_draft, self.counts_draft.dialect
        counting = self.job.counting(labels)
        draft.create(self.layout.columns(COUNT_COLUMNS))
        if self.counts.exists:
            recounted = ", ".join(map(dialect.literal, labels))
            draft.runner.execute(
                f"INSERT INTO {draft.sql} SELECT * FROM {self.counts.sql} WHERE period NOT IN ({recounted})"
            )
        draft.runner.execute(Pipeline(dialect, self.layout, Origin(counting)).sql("counts", into=draft.sql))
        return StoredCounts(replace(draft.source, title=self.job.source.title), self.job.spec)

    def _draft_results(self) -> None:
        draft, layout = self.results_draft, Layout(self.job.spec)
        origin = Origin(stored=self.counts_draft.sql, given=given_counts(layout, training_counts(layout.spec)))
        draft.create(layout.columns(RESULT_COLUMNS))
        draft.runner.execute(
            Pipeline(draft.dialect, layout, origin, baseline_of(layout.spec, draft.dialect)).sql(into=draft.sql)
        )

    def _publish_counts(self) -> None:
        self.counts.copy_from(self.committed, self.layout.columns(COUNT_COLUMNS))
        self.committed.drop()


def _refuse_fewer_rows(stored: StoredCounts, drafted: StoredCounts, labels: list[str]) -> None:
    for label in labels:
        before, now = (counts.sizes[label].total() if label in counts.sizes else 0 for counts in (stored, drafted))
        if now < before:
            raise DataError(
                f"Period {label} now has {now:,} rows, but {before:,} are stored, so nothing was changed. "
                "If the smaller count is right, run again with --replace."
            )
