"""Fit bins from the profile stage's result, exported from a SQL console."""

from psi_sql.columns import Names
from psi_sql.errors import DataError, SpecError
from psi_sql.job import with_bins
from psi_sql.offline import Offline
from psi_sql.profiler import check_classes, read_profile
from psi_sql.session import Session
from psi_sql.spec import Spec
from psi_sql.sql.dialects import DUCKDB
from psi_sql.sql.profiling import options_id

_COLUMNS = (
    "feature",
    "form",
    "low",
    "high",
    "text_hex",
    "target_hex",
    "row_count",
    "value_count",
    "options_id",
    "profile_rows",
)


def _text(hexadecimal: str | None) -> str | None:
    return None if hexadecimal is None else bytes.fromhex(hexadecimal[1:]).decode(errors="replace")


def fit_from_export(session: Session, spec: Spec, path: str) -> Spec:
    candidates = Offline(spec, DUCKDB).candidates()
    source = session.open(path, Spec(encoding=spec.encoding), as_text=_COLUMNS)
    kinds = {
        "low": "DOUBLE",
        "high": "DOUBLE",
        "row_count": "BIGINT",
        "value_count": "BIGINT",
        "profile_rows": "BIGINT",
    }
    rows = source.runner.query(source.select({name: kinds.get(name, "STRING") for name in _COLUMNS}, stage="profile"))
    if not rows:
        raise DataError(f"{path} has no rows, so the baseline had none. Check --baseline and --period-format.")
    if len(rows) != rows[0][-1]:
        raise DataError(f"{path} has {len(rows):,} of the profile's {rows[0][-1]:,} rows. Export them all, and once.")
    ids = {row[0]: row[-2] for row in rows}
    names = Names(ids, owner=path, noun="feature")
    for candidate in candidates:
        if ids[names[candidate.name]] != options_id(candidate.feature, spec.target):
            raise SpecError(
                f"{path} was profiled with other --bins, --special or --target for {candidate.name}. "
                "Give the options that made the profile's SQL, or profile again."
            )
    places = {names[candidate.name]: n for n, candidate in enumerate(candidates)}
    read_profile(
        [candidate.profile for candidate in candidates],
        ((places[r[0]], *r[1:4], _text(r[4]), _text(r[5]), *r[6:8]) for r in rows if r[0] in places),
    )
    supervised = [cell for c in candidates if c.feature.method == "chimerge" for cell in c.profile.cells or []]
    if supervised:
        check_classes(len({name for cell in supervised for name in cell.classes or {}}), spec.target or "")
    return with_bins(spec, candidates, session.messages)
