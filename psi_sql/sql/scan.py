"""A table to read: which of its rows, and by what period and segments."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from psi_sql.columns import Column
from psi_sql.errors import SpecError
from psi_sql.periods import ISO_DAY, Scheme
from psi_sql.spec import Spec
from psi_sql.sql.dialects import Dialect


@dataclass(frozen=True)
class Scan:
    dialect: Dialect
    table: str
    """SQL that can follow FROM."""
    conditions: tuple[str, ...] = ()
    period: Column | None = None
    scheme: Scheme = Scheme("text")  # noqa: RUF009 - it is frozen
    segments: tuple[Column, ...] = ()

    def where(self, condition: str | None) -> Self:
        return replace(self, conditions=(*self.conditions, condition)) if condition else self

    def by(self, period: Column | None, scheme: Scheme) -> Self:
        """Set the period. A date column needs no format, but keeps the grain that the format implied."""
        if period and period.is_date:
            scheme = Scheme(ISO_DAY, scheme.grain)
        return replace(self, period=period, scheme=scheme)

    def select(self, columns: str) -> str:
        return f"SELECT {columns} FROM {self.table} WHERE {' AND '.join(self.conditions) or '1 = 1'}"

    def any_row(self) -> str:
        """Return a query that gives one row if the scan has any."""
        return self.select("1") + " LIMIT 1"

    @property
    def time(self) -> Literal["zoned", "any"] | None:
        """What time of day the period's text may have, which its key must drop."""
        if not self.period or self.period.is_date or self.period.is_number or not self.scheme.format:
            return None
        spelling = self.scheme.spelling or ""
        if "%z" in spelling:
            return "zoned"
        return (
            "any"
            if ":" in spelling or (self.period.kind is None and "d" in self.scheme.format.groups) or not spelling
            else None
        )

    @property
    def computes_key(self) -> bool:
        """Whether `period_key` takes more than reading the period column."""
        if self.period and self.period.is_date:
            return (self.period.kind, self.scheme.grain) != ("date", "day")
        return self.time is not None

    @property
    def patterns(self) -> int:
        """About how many regular expressions each row meets before any feature is read."""
        in_key = {None: 0, "any": 1, "zoned": 2}[self.time]
        return max(in_key, " ".join(self.conditions).lower().count("regexp_"))

    @property
    def key_column(self) -> Column:
        """The column `period_key`, as the periods template makes it."""
        if self.period is None or self.time:
            return Column("period_key", "text")
        return Column("period_key", "date" if self.period.is_date else self.period.kind)


def users_condition(sql: str | None) -> str | None:
    """Bracket a `where` option, so that neither its OR nor a trailing comment reaches the rest of the query."""
    if sql is None:
        return None
    sql = sql.strip().removesuffix(";")
    if not sql:
        raise SpecError("A where option is blank. Give a condition such as \"grade = 'A'\", or leave it out.")
    return f"({sql}\n)" if "--" in sql else f"({sql})"


def measured_rows(scan: Scan, spec: Spec, *, is_split: bool) -> Scan:
    """Apply `where`. If `train_where` splits the source, its rows are for training and the rest are measured."""
    training = users_condition(spec.train_where) if is_split else None
    return scan.where(users_condition(spec.where)).where(training and f"NOT COALESCE({training}, FALSE)")
