"""A monitor: features, their bins, and how they are compared."""

from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any, Unpack

from psi_sql.exports import fit_from_export
from psi_sql.generating import generate, over_rates
from psi_sql.job import Job
from psi_sql.monitor_file import monitor_text
from psi_sql.options import Options, checked_periods, configured
from psi_sql.result import Result
from psi_sql.running import run_counts, run_source, run_update
from psi_sql.saving import save
from psi_sql.session import Progress, Session
from psi_sql.spec import Feature, Spec


@dataclass(frozen=True)
class Monitor:
    """Made by `psi_sql.fit` or `psi_sql.load`. An option given to a method overrides the stored key for that call.

    `engine` is a URL, a PyHive or DuckDB connection, or a SparkSession. `timeout` limits each statement, in
    seconds, and `progress` is called with a short text while a warehouse works.
    """

    spec: Spec = field(default_factory=Spec, repr=False)
    notes: list[str] = field(default_factory=list, compare=False, repr=False)

    @property
    def features(self) -> dict[str, Feature]:
        """Each feature's `cuts`, `values` or `groups`, and its other keys."""
        return {name: self.spec.feature(name) for name in self.spec.features}

    def __repr__(self) -> str:
        return f"<Monitor: {len(self.spec.features)} features of {self.spec.source or 'data in memory'}>"

    def toml(self) -> str:
        """Return the text of the monitor file."""
        return monitor_text(self.spec)

    def save(self, path: str | PathLike[str]) -> None:
        save(path, self.toml())

    def fit(
        self,
        source: Any = None,
        *,
        train: Any = None,
        profile: str | PathLike[str] | None = None,
        engine: Any = None,
        timeout: float | None = None,
        progress: Progress | None = None,
        **options: Unpack[Options],
    ) -> "Monitor":
        """Return a monitor with everything filled in that this one leaves open. `profile` is a console's export."""
        spec = configured(self.spec, options, source=source, train=train)
        with Session(engine, timeout=timeout, progress=progress) as session:
            if profile is not None:
                return Monitor(fit_from_export(session, spec, fspath(profile)), session.messages.notes)
            job = Job(session, spec, source, train, sparing=True)
            return Monitor(job.fit_to_keep(), session.messages.notes)

    def run(
        self,
        source: Any = None,
        *,
        train: Any = None,
        periods: str | None = None,
        counts: Any = None,
        engine: Any = None,
        timeout: float | None = None,
        progress: Progress | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """Measure the source or, with `counts`, a table or file of stored counts."""
        spec = configured(self.spec, options, source=source, train=train)
        periods = checked_periods(spec, periods)
        with Session(engine, timeout=timeout, progress=progress) as session:
            if counts is not None:
                return run_counts(session, spec, counts, periods)
            return run_source(Job(session, spec, source, train, sparing=periods is not None), periods)

    def update(
        self,
        into: str,
        *,
        engine: Any,
        source: str | None = None,
        periods: str | None = None,
        replace: bool = False,
        timeout: float | None = None,
        progress: Progress | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """Count what is new into the tables `into` and `into`_counts, and return the periods counted."""
        spec = configured(self.spec, options, source=source)
        periods = checked_periods(spec, periods)
        with Session(engine, timeout=timeout, progress=progress, writes=True) as session:
            return run_update(Job(session, spec, sparing=True), into, periods, replaces=replace)

    def sql(
        self,
        dialect: str | None = None,
        *,
        stage: str = "psi",
        source: str | None = None,
        train: Any = None,
        periods: str | None = None,
        rates: str | None = None,
        engine: Any = None,
        timeout: float | None = None,
        progress: Progress | None = None,
        **options: Unpack[Options],
    ) -> str:
        """Return one statement for "hive", "spark" or "duckdb". A fitted monitor needs no engine."""
        if rates is not None:
            spec = configured(self.spec, {**options, "period": options.get("period") or "dt"})
            return over_rates(spec, rates, dialect, stage, checked_periods(spec, periods, is_sql=True))
        spec = configured(self.spec, options, source=source, train=train)
        periods = checked_periods(spec, periods, is_sql=True)
        with Session(engine, timeout=timeout, progress=progress) as session:
            return generate(session, spec, dialect, stage, periods, train)
