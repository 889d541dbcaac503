"""How a feature's bins are tested against a column of a given type. Storage type never moves a row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from psi_sql.bins import Bins
from psi_sql.columns import Column
from psi_sql.errors import DataError
from psi_sql.values import EXACT_INTEGERS, Number, Value, as_number, as_text, to_float32

Reading = Literal["number", "whole", "truth", "text"]


@dataclass(frozen=True)
class Rule:
    """The bins template's input for one feature."""

    index: int
    name: str
    column: Column
    reading: Reading
    words: list[tuple[str, int]]
    """Special values that are text, in a column that is read as numbers."""
    matches: list[tuple[list[Value], int]]
    cuts: list[Number] | None
    closed: str | None
    other: int
    missing: int
    if_float: "Rule | None" = None
    """The rule to use instead if a column of unknown type turns out to be FLOAT."""

    @property
    def holds_only_numbers(self) -> bool:
        return self.column.is_number or self.column.kind == "boolean"

    @cached_property
    def needs_no_cast(self) -> bool:
        """Whether the column can be compared as it is. An integer can, with other integers."""
        literals = [*(self.cuts or []), *(member for members, _ in self.matches for member in members)]
        integers = ("integer",) if all(isinstance(literal, int) for literal in literals) else ()
        return self.column.kind in {"number": ("double", *integers), "text": ("text",)}.get(self.reading, ())

    @property
    def is_cheap(self) -> bool:
        """Whether the value can be read again in every WHEN."""
        is_cast = self.reading == "number" and self.column.kind in ("float", "integer", "boolean")
        return self.needs_no_cast or (is_cast and len(self.cuts or self.matches) <= 40)


def comparable(number: Number, column: Column) -> Number:
    """Return the literal to compare with the column's values once they are DOUBLE."""
    double = to_float32(number) if column.kind == "float" else float(number)
    return (
        int(double) if abs(double) < 2**31 and double.is_integer() else double
    )  # Hive will not mix BIGINT with DOUBLE.


def _reading(bins: Bins, column: Column) -> Reading:
    members = [member for group in bins.groups for member in group]
    if column.kind == "other" or (column.is_date and bins.feature.groups is None):
        raise DataError(f"Column {column.name} is not of a type that its bins can hold. Cast it, or --exclude it.")
    if bins.feature.groups is not None and not column.is_number:
        truths = bool(members) and all(as_text(member).lower() in ("true", "false") for member in members)
        if truths and (column.kind in ("boolean", None) or isinstance(members[0], bool)):
            return "truth"
        if not members or any(isinstance(member, str) for member in members):
            return "text"
    is_long = any(isinstance(number := as_number(m), int) and abs(number) >= EXACT_INTEGERS for m in members)
    return "whole" if is_long and column.kind not in ("double", "float") else "number"


def _literals(members: list[Value], reading: Reading, column: Column) -> list[Value]:
    if reading == "text":
        return [as_text(member) for member in members]
    if reading == "truth":
        texts = [as_text(member).lower() for member in members]
        return [*texts, *(str(int(text == "true")) for text in texts if text in ("true", "false"))]
    numbers = [number for member in members if (number := as_number(member)) is not None]
    if reading == "whole":
        return [number for number in numbers if isinstance(number, int)]
    return [comparable(number, column) for number in numbers]


def rule_for(index: int, bins: Bins, column: Column) -> Rule:
    reading = _reading(bins, column)
    special = [([value], bins.ordinary + n) for n, value in enumerate(bins.special)]
    named = [*special, *((group, n) for n, group in enumerate(bins.groups))]
    rule = Rule(
        index=index,
        name=bins.name,
        column=column,
        reading=reading,
        words=[(value, n) for (value,), n in special if isinstance(value, str) and reading != "text"],
        matches=[(literals, n) for members, n in named if (literals := _literals(members, reading, column))],
        cuts=None if bins.feature.cuts is None else [comparable(cut, column) for cut in bins.feature.cuts],
        closed=bins.feature.closed,
        other=bins.other,
        missing=bins.missing,
    )
    if column.kind is None and reading == "number":
        rounded = rule_for(index, bins, Column(column.name, "float"))
        if (rounded.matches, rounded.cuts) != (rule.matches, rule.cuts):
            return replace(rule, if_float=rounded)
    return rule
