"""Bins as toad, OptBinning and scorecardpy save them. All three close intervals on the left."""

import csv
import io
import json
import math
import re
from bisect import bisect_right
from collections import defaultdict
from os import PathLike
from typing import Any

from psi_sql.errors import SpecError
from psi_sql.monitor_file import read_text
from psi_sql.spec import Feature, validated
from psi_sql.values import as_number

_INTERVAL = re.compile(r"\[\s*(-inf|[-+.\de]+)\s*,\s*(inf|[-+.\de]+)\s*\)")
Keys = dict[str, Any]


def read_bins(path: str | PathLike[str], *, encoding: str) -> dict[str, Feature]:
    text = read_text(path, encoding=encoding, remedy="Name its encoding with --encoding.")
    try:
        if not text.lstrip().startswith(("{", "[")):
            tool, found = "scorecardpy", _scorecardpy(text)
        elif isinstance(saved := json.loads(text), list) or isinstance(saved.get("dtype"), str):
            tool, found = (
                "optbinning",
                {one["name"]: _optbinning(one) for one in (saved if isinstance(saved, list) else [saved])},
            )
        else:
            tool, found = "toad", {name: _toad(rule) for name, rule in saved.items()}
        if not found or "" in found:
            raise ValueError("a feature has no name")
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, csv.Error) as error:
        raise SpecError(
            f"{path} does not hold named bins ({type(error).__name__}: {error}). Give the JSON of toad's "
            "Combiner.export, the JSON of OptBinning's to_json, or scorecardpy's bins as one CSV table."
        ) from error
    return {
        name: validated(Feature, keys | {"fitted_by": tool}, origin=f"{path}, {name}") for name, keys in found.items()
    }


def _is_nan(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _groups(groups: list[list[Any]], *, missing: str | None) -> Keys:
    """A group may hold the tool's word for missing, alone or beside real values."""
    keys: Keys = {"groups": []}
    for group in groups:
        if members := [value for value in group if not _is_nan(value) and value != missing]:
            if len(members) < len(group):
                keys["missing_bin"] = len(keys["groups"])
            keys["groups"].append(members)
    return keys


def _toad(rule: list[Any]) -> Keys:
    if rule and isinstance(rule[0], list):
        return _groups(rule, missing="nan")
    cuts = [cut for cut in rule if not _is_nan(cut)]
    # Without a trailing NaN, toad puts missing values in the last interval. Ours keep their own bin, so that they show.
    return {"cuts": cuts}


def _optbinning(saved: Keys) -> Keys:
    codes = saved.get("special_codes") or []
    if isinstance(codes, dict):
        codes = [code for named in codes.values() for code in (named if isinstance(named, list) else [named])]
    special = {"special": codes} if codes else {}
    if saved["dtype"] == "numerical":
        return {"cuts": saved["splits"], **special}
    if saved.get("user_splits"):
        groups = [list(group) for group in saved["user_splits"]]
    else:
        groups = [[] for _ in range(len(saved["splits"]) + 1)]
        for position, category in enumerate(saved["categories"]):
            groups[bisect_right(saved["splits"], position)].append(category)
    return _groups([*groups, saved.get("cat_others") or []], missing=None) | special


def _scorecardpy(text: str) -> dict[str, Keys]:
    rows = defaultdict(list)
    for row in csv.DictReader(io.StringIO(text)):
        rows[row["variable"]].append(row)
    return {name: _scorecardpy_feature(table) for name, table in rows.items()}


def _scorecardpy_feature(rows: list[dict[str, str]]) -> Keys:
    special, groups = [], []
    for row in rows:
        members = row["bin"].split("%,%")
        if row.get("is_special_values", "").lower() == "true":
            special += [member for member in members if member != "missing"]
        elif members != ["missing"]:
            groups.append(members)
    keys = _groups(groups, missing="missing") | ({"special": special} if special else {})
    intervals = [[_INTERVAL.fullmatch(member) for member in group] for group in keys["groups"]]
    if intervals and all(len(group) == 1 and group[0] for group in intervals):
        del keys["groups"]
        keys["cuts"] = [as_number(match[1]) for (match,) in intervals[1:] if match]
    return keys
