"""The shape of the counting query. Every shape gives the same counts."""

from dataclasses import dataclass
from statistics import geometric_mean
from typing import TypeVar

from psi_sql.sql.rules import Rule
from psi_sql.sql.scan import Scan

HANDFUL = 8  # Up to this many features get the plain form.
MOST_BRANCHES = 40  # Each branch costs the engine a plan and a scan of its own.
Item = TypeVar("Item")


def chunks(items: list[Item], size: int) -> list[list[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


@dataclass(frozen=True)
class Packing:
    rules: list[Rule]
    base: int
    width: int
    """Features per packed number."""
    branches: list[list[list[Rule]]]


@dataclass(frozen=True)
class Counting:
    scan: Scan
    rules: list[Rule]
    rows_per_group: float = 1e6
    """Rows that share a period key and a segment. Without a connection, a warehouse's worth is assumed."""

    @property
    def keys_are_periods(self) -> bool:
        """Whether no two keys can get one label, so that labelled counts need no second grouping."""
        exact = all(column.kind in ("integer", "boolean") for column in self.scan.segments)
        return exact and (self.scan.period is None or self.scan.period.is_date)

    @property
    def packing(self) -> Packing | None:
        per_branch = self.scan.dialect.branch_features
        if per_branch is None or len(self.rules) <= HANDFUL:
            return None
        base = max(rule.missing for rule in self.rules) + 1
        typical = geometric_mean(rule.missing for rule in self.rules)
        # Packing pays while many rows share each packed number, and the numbers fit an INT.
        room = min(self.rows_per_group / 20, 4000)
        width = max(n for n in (1, 2, 3) if n == 1 or (typical**n <= room and base**n * len(self.rules) < 2**31))
        if self.scan.dialect.name == "duckdb":
            per_branch = max(width, len(self.rules) // MOST_BRANCHES)
        return Packing(self.rules, base, width, chunks(chunks(self.rules, width), max(per_branch // width, 1)))
