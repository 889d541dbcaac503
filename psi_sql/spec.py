"""What a monitor says: its options and its features' bins, validated."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from datetime import date
from itertools import pairwise
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from psi_sql import limits
from psi_sql.columns import Kind
from psi_sql.errors import SpecError, suggest
from psi_sql.periods import Grain, Scheme
from psi_sql.values import ZERO_PADDED, as_number, as_text, tidy

VERSION = 1
Method = Literal["quantile", "width", "chimerge"]


def _listed(value: Any) -> Any:
    """Accept "a,b", a lone number or any collection for a list."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


def _text(value: Any) -> Any:
    if isinstance(value, PathLike):
        return fspath(value)
    return str(value) if isinstance(value, int | float | date) else value


def _value(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value  # numpy's scalars
    if not isinstance(value, bool | int | float | str) or (isinstance(value, float) and math.isnan(value)):
        raise ValueError(f"holds {value!r}. Use numbers or text; NULL and NaN have the bin (missing)")
    return tidy(value) if isinstance(value, float) else value


def _number(value: Any) -> Any:
    if isinstance(value := _value(value), str | bool):
        raise ValueError(f"holds {value!r}, which is not a number. Use groups for text")
    return value


def _special(value: Any) -> Any:
    """The command line gives numbers as text. A code with a leading zero stays text."""
    number = as_number(value := _value(value))
    return value if number is None or re.match(ZERO_PADDED, str(value)) else number


def _empty(value: Any) -> Any:
    rate = as_number(value) if isinstance(value, str | int | float) else None
    if value != "add-one" and not (rate and 0 < rate < 1):
        raise ValueError(f"is {value!r}. Use a rate between 0 and 1, such as 0.0001, or add-one")
    return rate or value


def _ascending(cuts: list[Any]) -> list[Any]:
    if not all(map(math.isfinite, cuts)):
        raise ValueError("holds an infinity. Give the inner cuts only, since both ends are open")
    for low, high in pairwise(cuts):
        if low >= high:
            raise ValueError(f"must rise, but {low} is followed by {high}. Sort them and drop repeats")
    return cuts


Text = Annotated[str, BeforeValidator(_text), Field(min_length=1)]
NameList = Annotated[list[Text], BeforeValidator(_listed)]
Numbers = list[Annotated[Any, BeforeValidator(_number)]]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Counts = list[Annotated[int, Field(ge=0)]]


class BinOptions(BaseModel):
    """Options that stand at the top of a monitor, and that a feature may set for itself."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    method: Method | None = None
    bins: int | None = Field(default=None, ge=2, le=limits.BINS)
    min_share: float | None = Field(default=None, ge=0, le=0.5)
    significance: float | None = Field(default=None, gt=0, lt=1)
    special: Annotated[list[Annotated[Any, BeforeValidator(_special)]], BeforeValidator(_listed)] | None = None
    closed: Literal["left", "right"] | None = None
    missing: Literal["bin", "ignore"] | None = None


FIT_KEYS = ("method", "bins", "min_share", "significance")


class Feature(BinOptions):
    """One `[features.NAME]` table."""

    cuts: Annotated[Numbers, AfterValidator(_ascending)] | None = None
    values: Numbers | None = None
    groups: list[Annotated[list[Annotated[Any, BeforeValidator(_value)]], Field(min_length=1)]] | None = None
    missing_bin: int | None = Field(default=None, ge=0)
    other_bin: int | None = Field(default=None, ge=0)
    points: list[Finite] | None = None
    fitted_by: str | None = None
    heavy_bins: Counts | None = None
    reference_counts: Counts | list[Counts] | None = None
    counted_bins: str | None = None

    @property
    def has_bins(self) -> bool:
        return (self.cuts, self.values, self.groups) != (None, None, None)

    @property
    def ordinary_bins(self) -> int:
        return len(self.cuts) + 1 if self.cuts is not None else len(self.values or self.groups or [])

    @property
    def wanted_bins(self) -> int:
        return self.bins or (8 if self.method == "chimerge" else 10)

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [key for key in ("cuts", "values", "groups") if getattr(self, key) is not None]
        if len(given) > 1:
            raise ValueError(f"has both {given[0]} and {given[1]}. Keep one")
        needs_bins = ("points", "reference_counts", "missing_bin", "other_bin")
        for key in FIT_KEYS if given else needs_bins:
            if getattr(self, key) is not None and given:
                raise ValueError(f"has {given[0]}, which are never refitted, so {key} has no effect. Remove one")
            if getattr(self, key) is not None:
                raise ValueError(f"has {key} but no bins. Give it cuts, values or groups")
        if self.ordinary_bins + len(self.special or []) > limits.BINS + 100:
            raise ValueError(f"has {self.ordinary_bins:,} bins, and the limit is {limits.BINS:,}. Merge some")
        members = [*(self.values or []), *(value for group in self.groups or [] for value in group)]
        if repeated := [text for text, times in Counter(map(as_text, members)).items() if times > 1]:
            raise ValueError(f"names {repeated[0]!r} twice. A value belongs to one bin")
        for key in ("missing_bin", "other_bin"):
            if (getattr(self, key) or 0) >= self.ordinary_bins and getattr(self, key) is not None:
                raise ValueError(f"has {key} = {getattr(self, key)}. Its bins are 0 to {self.ordinary_bins - 1}")
        return self


class Spec(BinOptions):
    """A whole monitor. `patterns` is the `features` option, which chooses columns until they have tables."""

    version: Literal[1] = 1
    source: Text | None = None
    where: Text | None = None
    train: Text | None = None
    train_where: Text | None = None
    encoding: Text = "utf-8"
    decimal: Literal[".", ","] | None = None
    period: Text | None = None
    period_format: Text | None = None
    grain: Grain | None = None
    baseline: Text | None = None
    against: Literal["baseline", "previous", "both"] = "baseline"
    patterns: NameList = []
    exclude: NameList = []
    categorical: NameList = []
    numeric: NameList = []
    segment: NameList = []
    target: Text | None = None
    empty: Annotated[Any, BeforeValidator(_empty)] = 1e-6
    watch: Finite = Field(default=0.1, gt=0)
    shifted: Finite = Field(default=0.25, gt=0)
    alpha: float = Field(default=0.01, ge=1e-12, lt=1)
    baseline_rows: int | None = None
    reference_segments: list[dict[str, str | Literal[False]]] | None = None
    types_of: Text | None = None
    types: dict[str, Kind] = {}
    features: dict[str, Feature] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.watch > self.shifted:
            raise ValueError(f"watch is {self.watch}, above shifted at {self.shifted}. Lower it, or raise shifted")
        if len(self.features) > limits.FEATURES:
            raise ValueError(f"There are more than {limits.FEATURES:,} features, the limit. Split the monitor")
        if len({name.casefold() for name in self.segment}) < len(self.segment):
            raise ValueError("segment names a column twice. Name it once")
        return self

    @property
    def is_fitted(self) -> bool:
        return bool(self.features) and all(feature.has_bins for feature in self.features.values())

    @property
    def has_reference_counts(self) -> bool:
        return bool(self.features) and all(feature.reference_counts is not None for feature in self.features.values())

    @property
    def scheme(self) -> Scheme:
        return Scheme(self.period_format, self.grain) if self.period else Scheme("text")

    @property
    def key_columns(self) -> list[str]:
        """The columns that have a part other than a feature's."""
        return [*filter(None, (self.period, self.target)), *self.segment]

    @property
    def conditions(self) -> str:
        """All the monitor's SQL, to see which columns it may name."""
        return " ".join(filter(None, (self.where, self.train_where)))

    @property
    def comparisons(self) -> tuple[str, ...]:
        return ("baseline", "previous") if self.against == "both" else (self.against,)

    def feature(self, name: str) -> Feature:
        """Return a feature with the top-level options that it inherits. Fitted bins inherit only `missing`."""
        own = self.features.get(name) or Feature()
        keys = ["missing", *(() if own.fitted_by else ("special", "closed")), *(() if own.has_bins else FIT_KEYS)]
        inherited = {key: getattr(self, key) for key in keys if getattr(own, key) is None}
        return own.model_copy(update=inherited) if any(value is not None for value in inherited.values()) else own

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], keys: Mapping[str, Any], *, origin: str = "") -> Model:
    """Build a model, and turn pydantic's report into one line."""
    try:
        return model.model_validate(keys)
    except ValidationError as failure:
        error = failure.errors()[0]
        path = [part for part in error["loc"] if isinstance(part, str) and not part.startswith(("list[", "function-"))]
        key = ".".join(path).replace("patterns", "features")
        if error["type"] == "extra_forbidden":
            known = set((Feature if len(path) > 1 else model).model_fields) - {"patterns"}
            message = f"Unknown key {key!r}. {suggest(path[-1], sorted(known))}"
        elif error["type"] == "value_error":
            message = f"{key} {error['ctx']['error']}.".strip()
        else:
            message = f"{key} is {error['input']!r:.60}, but {error['msg'].removeprefix('Input ')}."
        raise SpecError(f"{origin}: {message}" if origin else message) from None
