"""The shape of the counting query. Every shape gives the same counts."""

from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean
from typing import TypeVar

from psi_sql.columns import Column
from psi_sql.sql.rules import Rule
from psi_sql.sql.scan import Scan

HANDFUL = 8  # Up to this many features get the plain form, if they fit one branch.
MOST_BRANCHES = 128  # Each branch costs DuckDB a plan and a scan of its own, which cost more in a wide table.
_TESTS_PER_PATTERN = 200  # Each branch matches a scan's patterns again, which this many comparisons make up for.
WAREHOUSE_GROUP = 1e6  # The rows of a period and a segment, where nothing tells how many there are.
Item = TypeVar("Item")


def reading_tests(column: Column) -> int:
    """What it costs to read a column, in comparisons."""
    return 1 if column.is_number else 6


def _tests(rule: Rule) -> int:
    comparisons = len(rule.cuts or []) + len(rule.words) + sum(min(len(members), 10) for members, _ in rule.matches)
    if rule.is_cheap and not rule.needs_no_cast:
        comparisons += comparisons // 2  # Each casts the column again.
    return comparisons + 1 + (1 if rule.is_cheap else reading_tests(rule.column))


def branches(items: list[Item], tests: list[int], scan: Scan, most: int = MOST_BRANCHES) -> list[list[Item]]:
    """Divide items among UNION ALL branches, by the comparisons that each needs."""
    if scan.dialect.branch_tests is None:
        return [items] if items else []
    budget = scan.dialect.branch_tests or max(sum(tests) / most, scan.patterns * _TESTS_PER_PATTERN)
    found: list[list[Item]] = []
    room = 0.0
    for item, cost in zip(items, tests, strict=True):
        if cost > room:
            found.append([])
            room = budget
        found[-1].append(item)
        room -= cost
    return found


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
    rows_per_group: float
    """Rows that share a period key and a segment."""

    @property
    def keys_are_periods(self) -> bool:
        """Whether no two keys can get one label, so that labelled counts need no second grouping."""
        exact = all(column.kind in ("integer", "boolean") for column in self.scan.segments)
        return exact and (self.scan.period is None or self.scan.period.is_date)

    @cached_property
    def packing(self) -> Packing | None:
        rules, dialect = self.rules, self.scan.dialect
        tests = [_tests(rule) for rule in rules]
        budget = dialect.branch_tests or float("inf")
        key_tests = 40 if self.scan.time == "zoned" else 0  # In the plain form the key shares the features' method.
        if len(rules) == 1 or (len(rules) <= HANDFUL and sum(tests) + key_tests <= budget):
            return None
        base = max(rule.missing for rule in rules) + 1
        typical = geometric_mean(rule.missing for rule in rules)

        def pays(width: int) -> bool:
            """Many rows must share each packed number, which must fit an INT, and a pack must fit a branch."""
            is_shared = typical**width <= min(self.rows_per_group / 20, 4000)
            largest = max(sum(tests[n : n + width]) for n in range(0, len(rules), width))
            return is_shared and base**width * len(rules) < 2**31 and largest <= budget

        width = next((width for width in range(dialect.pack, 1, -1) if pays(width)), 1)
        starts = range(0, len(rules), width)
        packs, costs = [rules[n : n + width] for n in starts], [sum(tests[n : n + width]) for n in starts]
        return Packing(rules, base, width, branches(packs, costs, self.scan))
