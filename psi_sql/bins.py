"""A feature's bins in order: the ordinary ones, one per special value, (other), and (missing)."""

import hashlib
import json
from functools import cached_property
from itertools import pairwise
from typing import Any, get_args

from psi_sql.errors import SpecError
from psi_sql.spec import Feature, Method, Spec
from psi_sql.values import Value, as_text

OTHER, MISSING = "(other)", "(missing)"


def fingerprint(*facts: Any) -> str:
    """Return a short id, with a leading letter so that no spreadsheet takes it for a number."""
    return "b" + hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:11]


class Bins:
    def __init__(self, name: str, feature: Feature) -> None:
        self.name = name
        self.feature = feature
        self.special: list[Value] = list(dict.fromkeys(feature.special or []))
        self.groups: list[list[Value]] = feature.groups or [[value] for value in feature.values or []]
        self.ordinary = feature.ordinary_bins
        self.other = self.ordinary + len(self.special)
        self.missing = self.other + 1
        self.size = self.missing + 1

    @cached_property
    def labels(self) -> list[str]:
        if (cuts := self.feature.cuts) is not None:
            edges = ["-inf", *map(as_text, cuts), "inf"]
            shape = "({}, {}]" if self.feature.closed == "right" else "[{}, {})"
            labels = [shape.format(low, high) for low, high in pairwise(edges)]
            labels[0] = "(" + labels[0][1:]
            labels[-1] = labels[-1][:-1] + ")"
        else:
            labels = [", ".join(map(_label, group)) for group in self.groups]
        return [*labels, *map(_label, self.special), OTHER, MISSING]

    @property
    def id(self) -> str:
        """Equal for two features exactly if they put every value in the same bin number."""
        closed = self.feature.closed == "right" and self.feature.cuts is not None
        return fingerprint(self.feature.cuts, closed, self.groups, self.special)

    @property
    def blind_bins(self) -> list[int]:
        """The bins that hide movement if they hold nearly all rows: (other), and fitted intervals of many values."""
        if self.feature.cuts is None or self.feature.fitted_by not in get_args(Method):
            return [self.other]
        return [*(n for n in range(self.ordinary) if n not in (self.feature.heavy_bins or [])), self.other]

    @property
    def points(self) -> list[float | None] | None:
        return None if self.feature.points is None else self._per_bin("points", self.feature.points, None)

    @property
    def reference_counts(self) -> list[list[int]]:
        """The training data's rows per bin, for each of the monitor's reference segments."""
        stored: list[Any] = self.feature.reference_counts or []
        rows = stored if stored and isinstance(stored[0], list) else [stored]
        return [self._per_bin("reference_counts", row, 0) for row in rows]

    def _per_bin(self, key: str, given: list[Any], absent: Any) -> list[Any]:
        """Pad a list that stops early. Intervals leave no (other) values, so one entry more is for (missing)."""
        if len(given) not in (self.ordinary, self.other, self.missing, self.size):
            raise SpecError(
                f"features.{self.name}.{key} has {len(given)} entries for {self.ordinary} ordinary bins. "
                f"Give one per bin, in order, then optionally for {', '.join(self.labels[self.ordinary :])}."
            )
        if len(given) == self.missing and self.feature.cuts is not None:
            return [*given[:-1], absent, given[-1]]
        return [*given, *[absent] * (self.size - len(given))]


def _label(value: Value) -> str:
    text = as_text(value)
    return f'"{text}"' if text in (OTHER, MISSING) or not text.strip() else text


def bins_of(spec: Spec) -> list[Bins]:
    return [Bins(name, spec.feature(name)) for name in spec.features]
