"""The monitor file: TOML that a team reviews and keeps."""

import tomllib
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

from psi_sql import limits
from psi_sql.bins import bins_of
from psi_sql.errors import SpecError
from psi_sql.spec import VERSION, Spec, validated


def read_text(path: str | PathLike[str], *, encoding: str = "utf-8", remedy: str) -> str:
    """Read a small file of settings."""
    try:
        if Path(path).stat().st_size > limits.MONITOR_BYTES:
            raise SpecError(f"{path} is over {limits.MONITOR_BYTES // 10**6} MB, the limit. Split it by features.")
        return Path(path).read_text(encoding=encoding).removeprefix("\ufeff")
    except OSError as error:
        raise SpecError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (UnicodeError, LookupError) as error:
        raise SpecError(f"{path} is not {encoding} text. {remedy}") from error


def read_monitor(path: str | PathLike[str]) -> Spec:
    try:
        keys = tomllib.loads(read_text(path, remedy="Save it as UTF-8."))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SpecError(f"{path} is not valid TOML: {error}. Correct that line.") from error
    if isinstance(version := keys.get("version"), int) and version > VERSION:
        raise SpecError(f"{path} has version {version}, and this psi_sql reads up to {VERSION}. Upgrade psi_sql.")
    if "engine" in keys:
        raise SpecError(f"{path} has an engine, which a monitor never stores. Remove it, and give --engine.")
    if isinstance(keys.get("features"), list | str):
        keys["patterns"] = keys.pop("features")
    spec = validated(Spec, keys, origin=str(path))
    for bins in bins_of(spec):
        _ = bins.points, bins.feature.reference_counts and bins.reference_counts  # Wrong lengths are reported now.
    return spec


def _inline(value: Any) -> str:
    """Keep a list on one line, where tomli_w would give each item its own."""
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, dict):
        return "{ " + ", ".join(_line(key, item) for key, item in value.items()) + " }"
    return tomli_w.dumps({"x": value}).removeprefix("x = ").removesuffix("\n")


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def _line(key: str, value: Any) -> str:
    return f"{_key(key)} = {_inline(value)}"


def monitor_text(spec: Spec) -> str:
    keys: dict[str, Any] = {"version": VERSION} | spec.model_dump(exclude_defaults=True)
    features, types = keys.pop("features", {}), keys.pop("types", {})
    if "patterns" in keys:
        keys["features"] = keys.pop("patterns")
    tables = [[_line(key, value) for key, value in keys.items()]]
    for name, feature in features.items():
        ordered = sorted(feature.items(), key=lambda item: item[0] not in ("cuts", "values", "groups"))
        tables.append([f"[features.{_key(name)}]", *(_line(key, value) for key, value in ordered)])
    if types:
        tables.append(["[types]", *(_line(name, kind) for name, kind in types.items())])
    return "\n\n".join("\n".join(table) for table in tables) + "\n"
