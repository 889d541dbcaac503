"""Let a `where` option treat a file's dates as dates, although they are held as the text that the file has."""

import re
from typing import Any

from psi_sql.columns import folded
from psi_sql.errors import EngineError, SpecError
from psi_sql.periods import Scheme, detect_format
from psi_sql.session import Source
from psi_sql.spec import Spec
from psi_sql.sql.dialects import DUCKDB
from psi_sql.sql.render import expression
from psi_sql.sql.scan import Scan, users_condition
from psi_sql.values import as_number


def _with_dates(sql: str, name: str, scheme: Scheme) -> str:
    """Turn the text that a column is compared with into dates, where it is a date in any known spelling."""

    def as_date(literal: re.Match[str]) -> str:
        try:
            day, _ = scheme.day_named(literal[1], "where")
            return f"DATE '{day}'"
        except SpecError:
            return literal[0]

    literals = r"'[^']*'(?:\s*(?:,|AND)\s*'[^']*')*"
    comparison = rf"""(?<!\w){re.escape(name)}"?\s*(?:[<>!=]+|(?:NOT\s+)?(?:BETWEEN|IN\s*\())\s*{literals}"""
    return re.sub(comparison, lambda found: re.sub("'([^']*)'", as_date, found[0]), sql, flags=re.IGNORECASE)


def condition_for(source: Source, sql: str | None, spec: Spec) -> str | None:
    """Return the condition as typed if that can work, or else with the text columns that it names converted.

    Compared as text, '5/1/2018' would come after '2018-06-01', and `year(issue_d)` would be refused.
    """
    plain = users_condition(sql)
    if plain is None or source.is_catalogued or source.runner.dialect != "duckdb":
        return sql
    numbers, dates, dated = {}, {}, plain
    for name, column in source.columns.items():
        if column.kind != "text" or not re.search(rf"(?<!\w){re.escape(folded(name))}(?!\w)", folded(plain)):
            continue
        quoted = DUCKDB.identifier(name)
        values: dict[Any, int] = dict(
            source.runner.query(
                f"SELECT {quoted}, count(*) FROM {source.table} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 50000"
            )
        )
        values.pop(None, None)
        is_period = folded(name) == folded(spec.period or "")
        if is_period and all(as_number(text) is not None for text in values):
            numbers[name] = f"TRY_CAST({quoted} AS DOUBLE)"
        scheme = Scheme(
            (is_period and spec.period_format) or (detect_format(values, column=name) if values else "text")
        )
        if scheme.format:
            dates[name] = expression("periods", "as_date", DUCKDB, name=name, scheme=scheme)
            if not all(re.match(r"\d{4}-\d\d-\d\d", text) for text in values if scheme.label(text)):
                dated = _with_dates(dated, name, scheme)
    readings = [dates] if dated != plain else [{}, numbers, dates] if dates or numbers else []
    for reading in readings:
        names = ", ".join(map(DUCKDB.identifier, reading))
        condition = (
            f"SELECT {dated} FROM (SELECT {', '.join(reading.values())}) AS typed({names})" if reading else plain
        )
        try:
            source.runner.query("DESCRIBE " + Scan(DUCKDB, source.table, (f"({condition})",)).any_row())
        except EngineError:
            if len(readings) == 1:
                raise
        else:
            return condition if reading else sql
    return sql
