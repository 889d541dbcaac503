"""From a monitor to a Result: over the source, over stored counts, or while keeping history."""

from collections import Counter
from dataclasses import replace
from typing import Any

from psi_sql.errors import SpecError, listing
from psi_sql.history import History
from psi_sql.job import Job
from psi_sql.result import Result
from psi_sql.runners.base import Row
from psi_sql.session import Messages, Session
from psi_sql.spec import Spec
from psi_sql.sql.counting import Counting
from psi_sql.sql.dialects import DUCKDB
from psi_sql.sql.layout import Layout
from psi_sql.sql.stages import baseline_of
from psi_sql.stored import COMMITTED, StoredCounts, is_ours, refresh
from psi_sql.timeline import Plan

THIN = 100


def run_source(job: Job, periods: str | None) -> Result:
    if not job.spec.period and not job.compares_with_training:
        raise SpecError(
            "There is nothing to compare. Give --period to compare periods, or --train to compare with other data."
        )
    plan = job.plan(periods)
    spec = job.fit()
    counting = job.counting(None if plan.is_whole else plan.needed)
    counts = job.count(counting)
    newest = job.timeline.rows(plan.shown[-1:])
    if newest < THIN and spec.scheme.grain not in (None, "year"):
        job.messages.notes.append(
            f"{plan.shown[-1]} has only {newest} rows, too few to show most drift. Try a coarser --grain."
        )
    if not job.source.is_catalogued:  # The name of a temporary table would tell a reader nothing.
        counting = replace(counting, scan=replace(counting.scan, table=counting.scan.dialect.identifier("source")))
    return _result(spec, plan, counts, job.messages, counting)


def run_counts(session: Session, spec: Spec, counts: Any, periods: str | None) -> Result:
    if not spec.is_fitted:
        raise SpecError("--counts needs the fitted monitor that made them. Give its .toml file first.")
    names = Layout(spec).columns({"bins_id": "STRING"})
    source = session.open(counts, Spec(encoding=spec.encoding), as_text=[*names, "label"])
    if source.is_catalogued:
        is_ours(source.runner.comment(source.table) or "", "counts", source.title)
        committed = session.table(source.title, ending=COMMITTED)  # An interrupted update may have left it.
        if is_ours(source.runner.comment(committed.table) or "", "counts", source.title):
            source = committed
        refresh(source)
    stored = StoredCounts(source, spec)
    stored.check_bins("Use the monitor that made them, with the same options.")
    uses_periods = "baseline" in spec.comparisons and (spec.baseline or not spec.has_reference_counts)
    if uses_periods and not spec.baseline:
        baseline_of(spec, DUCKDB)
    baseline = stored.timeline.baseline(spec.baseline) if uses_periods else []
    session.messages.warn(stored.timeline.lost_rows(baseline, spec) if baseline else None)
    plan = stored.timeline.plan(baseline, periods, previous="previous" in spec.comparisons)
    return _result(spec, plan, stored.fetch(plan.needed), session.messages, None)


def run_update(job: Job, into: str, periods: str | None, *, replaces: bool) -> Result:
    plan, counts = History(job, into).update(periods, replaces=replaces)
    return _result(job.spec, plan, counts, job.messages, None)


def _result(spec: Spec, plan: Plan, counts: list[Row], messages: Messages, counting: Counting | None) -> Result:
    result = Result(spec, plan, counts, messages, counting)
    layout = result.layout
    others = layout.spare
    words = Counter[int]()
    for row in counts:
        if row[-2] == others[row[-3]]:
            words[row[-3]] += row[-1]
    if words:
        found = listing(f"{layout.names[index]} ({rows:,} rows)" for index, rows in sorted(words.items()))
        messages.warn(f"Text that is not a number went to the bin (other) in {found}.")
    if spec.segment:
        first = [row for row in (*counts, *result.training_counts) if row[-3] == 0]
        newest = plan.shown[-1]
        gone = {row[1:-3] for row in first} - {row[1:-3] for row in first if row[0] == newest}
        names = sorted(" / ".join("NULL" if value is None else value for value in segment) for segment in gone)
        if names:
            messages.warn(
                f"These segments of {', '.join(spec.segment)} have no rows in {newest}: {listing(names, most=20)}."
            )
    return result
