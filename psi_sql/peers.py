"""Bins as toad, OptBinning and scorecardpy save them. All three close intervals on the left.

Missing values share an ordinary bin only where the file says so. Where a tool would put missing or unseen values
somewhere by default, they keep (missing) and (other), so that a rise in either counts as drift.
"""

import csv
import io
import json
import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from typing import Any

from psi_sql.errors import SpecError
from psi_sql.monitor_file import read_text
from psi_sql.spec import Feature, validated
from psi_sql.values import Number, as_number, as_text

Keys = dict[str, Any]

_FORMATS = "Give the JSON of toad's Combiner.export or OptBinning's to_json, or scorecardpy's bins as one CSV table."
_TOAD_LABEL = re.compile(r"\[-inf ~ .+\)")
_TOAD_MISSING = ("nan", "<NA>", "None")  # toad turns a column of objects into text, missing values included.
_EDGE = r"-?(?:inf|\d+\.?\d*(?:e[-+]?\d+)?)"
_INTERVAL = re.compile(rf"\[({_EDGE}),({_EDGE})\)")  # With a space it is a category, such as a label from pandas.cut.


def read_bins(path: str | PathLike[str], *, encoding: str) -> dict[str, Feature]:
    """Return the features of a file of bins, whose content tells which tool saved it."""
    text = read_text(path, encoding=encoding, remedy="Name its encoding with --encoding.")
    with _reported(str(path)):
        tool, saved = _from_json(text) if text.lstrip().startswith(("{", "[")) else ("scorecardpy", _from_csv(text))
        if not saved:
            raise ValueError(f"It holds no bins. {_FORMATS}")
        if not all(name.strip() for name in saved):
            raise ValueError("A feature has no name. Give it the name of its column.")
    features = {}
    for name, entry in saved.items():
        origin = f"{path}, feature {name!r}"
        with _reported(origin):
            keys = _READERS[tool](entry)
        features[name] = validated(Feature, keys | {"fitted_by": tool}, origin=origin)
    return features


@contextmanager
def _reported(origin: str) -> Iterator[None]:
    try:
        yield
    except (json.JSONDecodeError, csv.Error, RecursionError) as error:
        raise SpecError(f"{origin}: It is cut short or malformed ({error}). Save it again.") from error
    except ValueError as error:
        raise SpecError(f"{origin}: {error}") from error


def _from_json(text: str) -> tuple[str, dict[str, Any]]:
    saved = json.loads(text)
    if isinstance(saved, dict) and not isinstance(saved.get("name"), str):
        return "toad", saved
    named = {}
    for one in saved if isinstance(saved, list) else [saved]:
        if not (isinstance(one, dict) and isinstance(one.get("name"), str) and "splits" in one):
            raise ValueError(f"It holds {one!r:.40}, not a name with splits. {_FORMATS}")
        if one["name"] and one["name"] in named:
            raise ValueError(f"It has bins for {one['name']!r} twice. Keep one.")
        named[one["name"]] = one
    return "optbinning", named


def _is_nan(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _groups(groups: list[list[Any]], *, missing: Sequence[str] = ()) -> Keys:
    """The group that holds the tool's word for missing takes missing values, and that word as text, as in the tool."""
    groups = [members for group in groups if (members := [value for value in group if not _is_nan(value)])]
    missing_bin = next((n for word in missing for n, group in enumerate(groups) if word in group), None)
    known = [[value for value in group if value not in missing] for group in groups]
    if all(str(value).lower() in ("true", "false") for group in known for value in group) and any(known):
        # Beside a word, True and False would be compared as text and match no boolean.
        is_shared = missing_bin is not None and known[missing_bin]
        missing_bin = sum(map(bool, known[:missing_bin])) if is_shared else None
        groups = [group for group in known if group]
    return {"groups": groups, "missing_bin": missing_bin}


def _toad(rule: Any) -> Keys:
    if not isinstance(rule, list):
        raise ValueError(f"It is {rule!r:.40}, not a list of cuts or groups. {_FORMATS}")
    if all(_is_number(cut) or cut is None for cut in rule):
        # Without a trailing NaN, toad bins missing values as if they were -1.
        return {"cuts": rule[:-1] if rule and _is_nan(rule[-1]) else rule}
    if isinstance(rule[0], str) and _TOAD_LABEL.search(rule[0]):
        raise ValueError("It holds labels, not cuts. Export it without format=True.")
    if any(map(_is_number, rule)):
        raise ValueError(f"It mixes cuts with categories in {rule!r:.40}. Give one or the other.")
    # The group "else" is our (other), and a group of missing values alone is our (missing).
    groups = [_listed(group) for group in rule if group not in ("else", ["nan"], ["<NA>"])]
    return _groups(groups, missing=() if ["nan"] in rule or ["<NA>"] in rule else _TOAD_MISSING)


def _optbinning(saved: Keys) -> Keys:
    codes = saved.get("special_codes") or []
    special = [_listed(named) for named in (codes.values() if isinstance(codes, dict) else [codes])]
    reserved = [code for named in special for code in named if not _is_nan(code)]
    splits, categories, dtype = saved["splits"], saved.get("categories"), saved.get("dtype", "numerical")
    if not isinstance(splits, list) or not all(map(_is_number, splits)):
        raise ValueError(f"Its splits are {splits!r:.40}, not a list of numbers. Save it again with to_json.")
    if dtype == "numerical":  # Bins for a multiclass target have no dtype.
        return {"cuts": splits, "special": reserved or None}
    if dtype != "categorical" or not isinstance(categories, list):
        raise ValueError("It is neither numerical nor categorical with categories. Save it again with to_json.")
    # A split is a position in categories. Under user_splits these are groups, and a split is a bin's last position.
    locate = bisect_right if saved.get("user_splits") is None else bisect_left
    groups: list[list[Any]] = [[] for _ in range(len(splits) + 1)]
    for position, category in enumerate(categories):
        groups[locate(splits, position)] += _listed(category)
    groups.append(_listed(saved.get("cat_others")))
    return _groups([*([value for value in group if value not in reserved] for group in groups), *special])


@dataclass(frozen=True)
class _Row:
    """One bin of scorecardpy's table of bins, or of its scorecard."""

    members: list[str]
    is_special: bool
    points: str | None


def _from_csv(text: str) -> dict[str, list[_Row]]:
    table = csv.DictReader(io.StringIO(text))
    if not {"variable", "bin"} <= {*(table.fieldnames or [])}:
        raise ValueError(f"It is neither JSON nor a table with the columns variable and bin. {_FORMATS}")
    rows = defaultdict(list)
    for row in table:
        if None in row or None in row.values():
            raise ValueError(f"Line {table.line_num} does not have one cell per column. Save it again with to_csv.")
        if row["bin"]:
            is_special = row.get("is_special_values", "").lower() == "true"
            rows[row["variable"]].append(_Row(row["bin"].split("%,%"), is_special, row.get("points")))
        elif row["variable"] != "basepoints":
            raise ValueError(f"Line {table.line_num} has an empty bin. Save it again with to_csv.")
    return rows


def _scorecardpy(rows: list[_Row]) -> Keys:
    matches = [_INTERVAL.fullmatch(member) for row in rows for member in row.members]
    if any(match and "inf" in match[0] for match in matches):
        return _scorecardpy_intervals(rows)
    rows = [row for row in rows if not (row.is_special and row.members == ["missing"] and row.points is None)]
    keys = _groups([row.members for row in rows], missing=["missing"])
    if len(keys["groups"]) < len(rows):  # The row for missing is not a group, so its points have no place in the list.
        rows = [row for row in rows if row.members != ["missing"]]
    return keys | {"points": _points(rows)}


def _scorecardpy_intervals(rows: list[_Row]) -> Keys:
    intervals: list[tuple[float, float, _Row]] = []
    special: dict[Number, _Row] = {}
    missing = None
    for row in rows:
        for member in row.members:
            if match := _INTERVAL.fullmatch(member):
                intervals.append((float(match[1]), float(match[2]), row))
            elif member == "missing":
                missing = row
            elif (code := as_number(member)) is None:
                raise ValueError(f"It has the bin {member!r:.40} among intervals. Give numbers or missing.")
            elif code not in special or len(row.members) == 1:  # A code merged with missing also gets its own row.
                special[code] = row
    intervals.sort(key=lambda interval: interval[0])
    for (_, end, _), (start, _, _) in pairwise([(0, -math.inf, None), *intervals, (math.inf, 0, None)]):
        if end != start:
            raise ValueError(
                f"Its intervals do not join between {as_text(end)} and {as_text(start)}. Give each of its rows once."
            )
    ordinary = [row for _, _, row in intervals]
    missing_bin = next((n for n, row in enumerate(ordinary) if row is missing), None)
    return {
        "cuts": [start for start, _, _ in intervals[1:]],
        "special": list(special) or None,
        "missing_bin": missing_bin,
        "points": _points([*ordinary, *special.values(), *([missing] if missing and missing_bin is None else [])]),
    }


def _points(rows: list[_Row]) -> list[str] | None:
    return [row.points or "" for row in rows] if any(row.points for row in rows) else None


_READERS: dict[str, Callable[[Any], Keys]] = {"toad": _toad, "optbinning": _optbinning, "scorecardpy": _scorecardpy}
