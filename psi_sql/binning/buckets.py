"""From a coarse histogram, work out which buckets must be split to give the same bins as the whole profile."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from psi_sql.binning.profile import RESOLUTION, Cell
from psi_sql.binning.quantile import Shares
from psi_sql.spec import Feature


class Split(NamedTuple):
    """A bucket's values are ranked from `light_before`, and grouped by run and by their share of the light rows."""

    bucket: int
    run: int
    shares: int
    light_before: int
    light_rows: int


def plan_splits(buckets: Sequence[Any], feature: Feature) -> tuple[list[Cell], list[Split]] | None:
    """Return the cells that are settled and the buckets to split, or None if only the whole profile will do.

    The buckets are in order, and each starts with its low, high, rows and id.
    """
    shares = Shares(buckets, feature.wanted_bins)
    mixed = [bucket[0] != bucket[1] for bucket in buckets]
    if shares.large != shares.heavy or (len(buckets) <= feature.wanted_bins and any(mixed)):
        return None  # A bucket may hide a heavy value, or the feature may be discrete.
    if feature.method == "width" or (len(buckets) <= feature.wanted_bins and feature.method != "chimerge"):
        return [Cell(*bucket[:3]) for bucket in buckets], []
    if feature.method in ("quantile", None):
        return _for_quantiles(buckets, shares, mixed)
    if len(buckets) + sum(mixed) <= RESOLUTION or math.isinf(buckets[0][0]) or math.isinf(buckets[-1][0]):
        return None  # Some values may have to stand alone.
    groups = shares.light_bins * -(-RESOLUTION // shares.light_bins)
    runs = (bisect_left(shares.heavy, n) + bisect_right(shares.heavy, n) for n in range(len(buckets)))
    return [], [
        Split(bucket[3], run, groups, before, shares.light_rows)
        for bucket, run, before in zip(buckets, runs, shares.light_before, strict=False)
    ]


def _for_quantiles(buckets: Sequence[Any], shares: Shares, mixed: list[bool]) -> tuple[list[Cell], list[Split]]:
    """Only the buckets where a share ends need splitting. Those between them are merged, since no cut falls there."""
    ends = {n - 1 for n in shares.crossings() if n}
    crossed = {n for n in ends if mixed[n]}
    edges = sorted({0, len(buckets), *(edge for n in (*ends, *shares.heavy) for edge in (n, n + 1))})
    cells = [
        Cell(buckets[start][0], buckets[stop - 1][1], sum(bucket[2] for bucket in buckets[start:stop]))
        for start, stop in pairwise(edges)
        if start not in crossed
    ]
    return cells, [
        Split(buckets[n][3], n, shares.light_bins, shares.light_before[n], shares.light_rows) for n in crossed
    ]
