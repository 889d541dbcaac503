"""A feature's profile: all that any binning method knows of its baseline."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from psi_sql.values import BLANKS, NUMBER, ZERO_PADDED

RESOLUTION = 1000  # A profile holds up to this many values singly, and more in as many groups.


class Cell(NamedTuple):
    """A run of neighbouring values. It is one value if `low` equals `high`."""

    low: float
    high: float
    rows: int
    classes: dict[str | None, int] | None = None
    """Rows per class of the target."""


@dataclass
class Texts:
    """The most frequent values, and how many values and rows have each form."""

    top: dict[str, int] = field(default_factory=dict)
    values: Counter[str] = field(default_factory=Counter)
    rows: Counter[str] = field(default_factory=Counter)

    def add(self, text: str | None, rows: int, form: str | None = None, values: int = 1) -> None:
        """Add one value or, with no text, several of one form."""
        form = form or _form(text)
        if form != "none":
            self.values[form] += values
            self.rows[form] += rows
        if text is not None:
            self.top[text] = rows

    def are_numbers(self, bins: int) -> bool:
        """Whether text with this profile is binned as numbers."""
        values = self.values.total() - self.values["blank"]
        mostly = self.values["numeral"] >= 0.9 * values or self._rows_are_numerals
        return values > bins and mostly and self.values["code"] <= 0.01 * values

    def are_surely_numbers(self, bins: int) -> bool:
        """Whether `are_numbers` holds however many more values the same rows turn out to have."""
        return self.are_numbers(bins) and self._rows_are_numerals and not self.rows["code"]

    @property
    def _rows_are_numerals(self) -> bool:
        return self.rows["numeral"] >= 0.95 * (self.rows.total() - self.rows["blank"])

    def most_frequent(self) -> list[tuple[str, int]]:
        return sorted(self.top.items(), key=lambda item: (-item[1], item[0]))  # Code points sort as UTF-8 bytes do.


def _form(text: str | None) -> str:
    if text is None:
        return "none"
    if re.match(NUMBER, text):
        return "code" if re.match(ZERO_PADDED, text) else "numeral"
    return "blank" if text.strip(" ").lower() in BLANKS else "word"


@dataclass
class Profile:
    cells: list[Cell] | None = None
    texts: Texts | None = None


def cells_from(rows: Iterable[tuple[float, float, str | None, int]]) -> list[Cell]:
    """Gather rows of low, high, target class and count into ordered cells."""
    classes: dict[tuple[float, float], dict[str | None, int]] = {}
    for low, high, target, count in rows:
        classes.setdefault((low, high), {})[target] = count
    return [Cell(low, high, sum(counts.values()), counts) for (low, high), counts in sorted(classes.items())]
