"""Columns: their kinds, and finding them by the names that users type."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from psi_sql.errors import DataError, SpecError, suggest

Kind = Literal[
    "integer", "double", "float", "decimal", "boolean", "text", "char", "enum", "date", "timestamp", "zoned", "other"
]
NUMBERS = ("integer", "double", "float", "decimal")
DATES = ("date", "timestamp", "zoned")

_TYPES: list[tuple[str, Kind]] = [
    (r".*\]|(array|map|struct|union).*", "other"),
    (r"u?(tiny|small|big|huge)?int(eger)?", "integer"),
    (r"double.*", "double"),
    (r"float|real", "float"),
    (r"decimal.*", "decimal"),
    (r"boolean", "boolean"),
    (r"string.*|varchar.*", "text"),
    (r"char.*", "char"),
    (r'enum.*|uuid|time|void|"?null"?', "enum"),  # Anything that is text after a cast.
    (r"date", "date"),
    (r"timestamp.* with .*zone|timestamptz.*", "zoned"),
    (r"timestamp.*", "timestamp"),
]


def kind_of(engine_type: str) -> Kind:
    """Classify a type as any engine spells it.

    >>> kind_of("DECIMAL(10,2)"), kind_of("array<int>"), kind_of("INTEGER[]")
    ('decimal', 'other', 'other')
    """
    return next((kind for pattern, kind in _TYPES if re.fullmatch(pattern, engine_type.lower(), re.DOTALL)), "other")


@dataclass(frozen=True)
class Column:
    """A column under the engine's own name. Without a connection its kind may be unknown."""

    name: str
    kind: Kind | None = None

    @property
    def is_number(self) -> bool:
        return self.kind in NUMBERS

    @property
    def is_date(self) -> bool:
        return self.kind in DATES


def folded(name: str) -> str:
    """Letter case and stray spaces do not tell columns apart."""
    return name.strip().casefold()


class Names:
    """Finds a name as it was typed, or else in another letter case or without stray spaces."""

    def __init__(self, names: Iterable[str], *, owner: str, noun: str = "column") -> None:
        self._owner, self._noun = owner, noun
        self._spellings: dict[str, list[str]] = {}
        for name in names:
            self._spellings.setdefault(folded(name), []).append(name)

    def get(self, name: str) -> str | None:
        found = self._spellings.get(folded(name), [])
        if len(found) > 1 and name not in found:
            raise DataError(f"{self._owner} has both {found[0]!r} and {found[1]!r}. Spell {name!r} as one of them.")
        return name if name in found else next(iter(found), None)

    def __getitem__(self, name: str) -> str:
        if (found := self.get(name)) is None:
            known = [spellings[0] for spellings in self._spellings.values()]
            raise SpecError(f"{self._owner} has no {self._noun} {name!r}. {suggest(name, known)}")
        return found

    def matching(self, patterns: Iterable[str]) -> Mapping[str, bool]:
        """Expand names and `*` patterns. The value says whether the name was given in full."""
        chosen: dict[str, bool] = {}
        for pattern in patterns:
            if self.get(pattern) is not None or not re.search(r"[*?]", pattern):
                chosen[self[pattern]] = True
                continue
            names = [name for group in self._spellings.values() for name in group if matches(pattern, name)]
            if not names:
                raise SpecError(f"No {self._noun} of {self._owner} matches {pattern!r}. Check the pattern.")
            chosen |= {name: chosen.get(name, False) for name in names}
        return chosen


def matches(pattern: str, name: str) -> bool:
    """Match with `*` and `?` alone, since brackets are common in column names."""
    wild = re.escape(folded(pattern)).replace(r"\*", ".*").replace(r"\?", ".")
    return re.fullmatch(wild, folded(name), re.DOTALL) is not None
