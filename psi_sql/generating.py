"""The `sql` command: find out what can be known of the source, then write the statement."""

from pathlib import Path
from typing import Any

from psi_sql.errors import DataError, EngineError, SpecError, suggest
from psi_sql.files import is_data_path
from psi_sql.job import Job
from psi_sql.offline import Offline
from psi_sql.session import Session
from psi_sql.spec import Spec
from psi_sql.sql.dialects import DUCKDB, dialect_named
from psi_sql.sql.stages import STAGES


def generate(session: Session, spec: Spec, dialect: str | None, stage: str, periods: str | None, train: Any) -> str:
    if stage not in STAGES:
        raise SpecError(f"Unknown stage {stage!r}. {suggest(stage, STAGES)}")
    is_file = spec.source is not None and is_data_path(spec.source)
    connected = session.has_engine and not is_file
    target = dialect_named(dialect or (session.runner.dialect if connected else "duckdb" if is_file else "hive"))
    table = None
    if is_file and target is not DUCKDB:
        table = target.identifier(Path(spec.source or "").name.partition(".")[0])
        session.messages.warn(
            f"{spec.source} is a file, so the SQL reads a table called {table}. Name yours with --source."
        )
    if stage == "profile":
        if is_file and not table:
            table = _readable_elsewhere(Job(session, spec, sparing=True))
        return Offline(spec, target, table).profile()
    is_split = train is None and not spec.train
    lacks_reference = stage in ("psi", "detail") and "baseline" in spec.comparisons and not spec.has_reference_counts
    is_open = not spec.is_fitted or (lacks_reference and not spec.baseline)
    if not connected and not (is_file and (is_open or target is DUCKDB)):
        return Offline(spec, target, table).pipeline(stage, periods, is_split=is_split).sql(stage)
    job = Job(session, spec, train=train, sparing=True)
    spec = job.fit_to_keep() if is_open else job.fit()
    if is_file and target is DUCKDB:
        table, spec = _readable_elsewhere(job), spec.but(**job.conditions)
    offline = Offline(spec, target, table, trusts_types=connected or target is DUCKDB)
    return offline.pipeline(stage, periods, is_split=is_split).sql(stage)


def over_rates(spec: Spec, table: str, dialect: str | None, stage: str, periods: str | None) -> str:
    if stage not in ("psi", "detail"):
        raise SpecError(f"--rates starts from rates, so it has no {stage} stage. Use --stage psi or detail.")
    plain = spec.but(features={}, types={})
    return Offline(plain, dialect_named(dialect or "hive")).over_rates(table, periods).sql(stage)


def _readable_elsewhere(job: Job) -> str:
    """Return SQL that reads the file in any DuckDB, having checked that it gives the rows that `run` reads."""
    source = job.source
    if source.table.startswith("read_parquet("):
        return source.table
    types = source.runner.columns(source.table)
    casts = ", ".join(
        f"TRY_CAST({name} AS {kind}) AS {name}"
        for name, kind in zip(map(DUCKDB.identifier, types), types.values(), strict=True)
    )
    options = r"header = true, all_varchar = true, nullstr = ['', 'NULL', '\N']"
    table = f"(SELECT {casts} FROM read_csv({DUCKDB.literal(source.title)}, {options}))"
    try:
        sums = " UNION ALL ".join(f"SELECT count(*), sum(hash(t)) FROM {each} AS t" for each in (table, source.table))
        direct, cleaned = source.runner.query(sums)
        if direct == cleaned:
            return table
    except EngineError:
        pass
    raise DataError(
        f"Plain SQL would not read {source.title} as psi-sql run does, since the file needs cleaning. "
        "Load it into a table, and name that with --source."
    )
