"""Options from the command line or from Python, laid over a monitor's keys."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from psi_sql.columns import Names, folded
from psi_sql.errors import SpecError, suggest
from psi_sql.periods import Grain
from psi_sql.spec import FIT_KEYS, Feature, Method, Spec, validated
from psi_sql.sql.filters import is_scheduled

NameList = str | Sequence[str]


class Options(TypedDict, total=False):
    """Each has the name of its command-line option and of its monitor key. docs/commands.md describes them."""

    where: str | None
    train_where: str | None
    encoding: str | None
    decimal: Literal[".", ","] | None
    features: NameList | None
    exclude: NameList | None
    categorical: NameList | None
    numeric: NameList | None
    segment: NameList | None
    target: str | None
    period: str | None
    period_format: str | None
    grain: Grain | None
    baseline: str | int | None
    against: Literal["baseline", "previous", "both"] | None
    method: Method | None
    bins: int | None
    min_share: float | None
    significance: float | None
    special: str | Sequence[float | str] | None
    closed: Literal["left", "right"] | None
    missing: Literal["bin", "ignore"] | None
    bins_from: str | PathLike[str] | None
    empty: float | Literal["add-one"] | None
    watch: float | None
    shifted: float | None
    alpha: float | None


def configured(spec: Spec, options: Mapping[str, Any], *, source: Any = None, train: Any = None) -> Spec:
    """Return the monitor with options in place of its keys. `source` and `train` may be data in memory."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise SpecError(f"Unknown option {min(unknown)!r}. {suggest(min(unknown), Options.__annotations__)}")
    given = {key: value for key, value in options.items() if value is not None}
    for key, data in (("source", source), ("train", train)):
        if data is not None:
            given[key] = data if isinstance(data, str | PathLike) else None
    if "features" in given:
        given["patterns"] = given.pop("features")
    features = dict(spec.features)
    if path := given.pop("bins_from", None):
        from psi_sql.peers import read_bins

        if features:
            raise SpecError("The monitor already has features, so --bins-from has no effect. Give it a data file.")
        features = read_bins(path, encoding=given.get("encoding", spec.encoding))
    keys = {key: getattr(spec, key) for key in type(spec).model_fields}
    new = validated(Spec, keys | given | {"features": features})
    changed = {key for key in given if getattr(new, key) != getattr(spec, key)} | (
        {"train", "train_where"} & given.keys()
    )
    new = _narrowed(_without_stale_keys(spec, new, changed, given), adds=bool(path))
    _check(new, given)
    return new


def checked_periods(spec: Spec, periods: object, *, is_sql: bool = False) -> str | None:
    if periods is None:
        return None
    if not spec.period:
        raise SpecError("--periods needs periods. Name their column with --period.")
    if is_scheduled(str(periods)) and not is_sql:
        raise SpecError(f"--periods holds the placeholder {periods!r}, which only psi-sql sql takes. Give a date.")
    return str(periods)


def _without_stale_keys(old: Spec, new: Spec, changed: set[str], given: Mapping[str, Any]) -> Spec:
    """Drop what `fit` recorded about data that the options replace."""
    stale: dict[str, Any] = {}
    if "baseline" in given or changed & {"source", "where", "period", "grain", "train", "train_where"}:
        stale["baseline_rows"] = None
    if "period" in changed and "period_format" not in given and old.period:
        stale["period_format"] = None
    if "period_format" in given:  # Only a recorded format may be detected afresh.
        stale["types"] = {name: kind for name, kind in new.types.items() if folded(name) != folded(new.period or "")}
    trains_anew = bool(changed & {"train", "train_where"})
    if trains_anew and old.is_fitted and "baseline" not in given:
        stale["baseline"] = None
    if trains_anew or not {*new.segment} <= {*old.segment}:
        if new.has_reference_counts and not (trains_anew or new.train or new.train_where or new.baseline):
            raise SpecError("The monitor's training counts are not by this segment. Give the data again with --train.")
        features = {
            name: each.model_copy(update={"reference_counts": None, "counted_bins": None})
            for name, each in new.features.items()
        }
        stale |= {"features": features, "reference_segments": None}
    return new.but(**stale)


def _narrowed(spec: Spec, *, adds: bool) -> Spec:
    """Apply `features` and `exclude` to the feature tables, where there are any."""
    if not spec.features:
        return spec
    names = Names(spec.features, owner="The monitor", noun="feature")
    extra = [name for name in spec.patterns if adds and "*" not in name and names.get(name) is None]
    chosen = names.matching([name for name in spec.patterns if name not in extra] if spec.patterns else ["*"])
    excluded = names.matching(spec.exclude)
    features = {name: feature for name, feature in spec.features.items() if name in chosen and name not in excluded}
    features |= dict.fromkeys(extra, Feature())
    if not features:
        raise SpecError("--exclude leaves no feature to measure. Exclude fewer.")
    return spec.but(features=features, patterns=[], exclude=[])


def _check(spec: Spec, given: Mapping[str, Any]) -> None:
    def option(key: str) -> str:
        return "--" + key.replace("_", "-")

    open_features = [spec.feature(name) for name, own in spec.features.items() if not own.has_bins]
    for key in (*FIT_KEYS, "categorical", "numeric", "special", "closed", "missing"):
        if key not in given or not spec.features:
            continue
        free = [own for own in spec.features.values() if getattr(own, key, None) is None]
        if key in ("special", "closed"):
            counted = any(own.reference_counts and not own.fitted_by for own in free)
            free = [] if counted else [own for own in free if not own.fitted_by]
        elif key != "missing":
            free = [own for own in free if not own.has_bins]
        if not free:
            raise SpecError(
                f"{option(key)} has no effect, because the monitor settles it and stored bins are never refitted. "
                "Leave it out, or fit a new monitor from the data."
            )
    uncounted = [name for name, own in spec.features.items() if own.reference_counts is None]
    if 0 < len(uncounted) < len(spec.features) and not (spec.baseline or spec.train or spec.train_where):
        raise SpecError(f"{uncounted[0]} has no reference_counts, though other features do. Give them to all, or none.")
    methods = {feature.method for feature in open_features} if spec.features else {spec.method}
    if "chimerge" in methods and not spec.target:
        raise SpecError("ChiMerge needs the outcome. Name its column with --target.")
    for key in ("min_share", "significance"):
        if getattr(spec, key) is not None and methods and "chimerge" not in methods:
            raise SpecError(f"{option(key)} has no effect without --method chimerge. Add that, or leave it out.")
    if not spec.period:
        needs = [option(key) for key in ("grain", "period_format", "baseline") if getattr(spec, key)]
        if needs := needs + ([f"--against {spec.against}"] if spec.against != "baseline" else []):
            raise SpecError(f"{needs[0]} needs periods. Name their column with --period.")
