"""Bins for a feature that is read as numbers."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import accumulate, pairwise

from psi_sql import limits
from psi_sql.binning.chimerge import chimerge_breaks
from psi_sql.binning.profile import Cell
from psi_sql.binning.quantile import Shares, quantile_breaks
from psi_sql.spec import Feature
from psi_sql.stats import chi_square_critical
from psi_sql.values import Number, from_float32, tidy, to_float32

Shorten = Callable[[float], float]


def _cuts_at(breaks: list[int], cells: list[Cell], feature: Feature, shorten: Shorten) -> list[float]:
    """Either closure divides the baseline in the same places."""
    return [shorten(cells[n - 1].high if feature.closed == "right" else cells[n].low) for n in breaks]


def _quantile(cells: list[Cell], feature: Feature, shorten: Shorten) -> list[float]:
    cuts = _cuts_at(quantile_breaks(cells, feature.wanted_bins), cells, feature, shorten)
    top = max(cells, key=lambda cell: cell.rows)
    if top.low != top.high or top.rows * 2 <= sum(cell.rows for cell in cells) or not math.isfinite(top.low):
        return cuts
    sign = -1 if feature.closed == "right" else 1
    return [sign * cut for cut in _fenced(sign * shorten(top.low), sorted(sign * cut for cut in cuts))]


def _fenced(value: float, cuts: list[float]) -> list[float]:
    """Keep the bin of a value that holds most rows from taking in the empty range beside it, where a change would hide.

    >>> _fenced(0.0, [1.0, 5.0]), _fenced(0.0, [5000.0, 5400.0]), _fenced(0.5, [0.1, 0.5])
    ([0.0, 1.0, 5.0], [0.0, 1.0, 5400.0], [0.1, 0.5, 0.5001])
    """
    below, above = [cut for cut in cuts if cut < value], [cut for cut in cuts if value < cut < math.inf]
    if len(above) == 1 or (above and above[0] - value <= above[1] - above[0]):
        return [*below, value, *above]
    gap = above[0] - value if above else value - max(below, default=value - 1)
    digits = -math.floor(math.log10(min(max(gap / 1000, abs(value) / 10**5, 1e-300), 1e300)))
    step = 1.0 if all(cut.is_integer() for cut in (value, *cuts)) else 10.0**-digits
    return [*below, value, min([round(value + step, max(digits, 0) + 6), *above[:1]]), *above[1:]]


def _width(cells: list[Cell], feature: Feature, shorten: Shorten) -> list[float]:
    finite = [cell for cell in cells if math.isfinite(cell.low)]
    low, high, bins = shorten(finite[0].low), shorten(finite[-1].high), feature.wanted_bins
    width = (high - low) / bins if math.isfinite(high - low) else high / bins - low / bins
    # Rounding makes 0.30000000000000004 the 0.3 that the data holds, far below a bin's width.
    digits = 11 - math.floor(math.log10(width)) if width else 0
    return [round(low + width * step, digits) for step in range(1, bins)]


def _chimerge(cells: list[Cell], feature: Feature, shorten: Shorten) -> list[float]:
    tables = [cell.classes or {} for cell in cells]
    classes = list({name for table in tables for name in table})
    breaks = chimerge_breaks(
        [[table.get(name, 0) for name in classes] for table in tables],
        bins=feature.bins or limits.BINS if feature.significance else feature.wanted_bins,
        min_share=0.05 if feature.min_share is None else feature.min_share,
        critical=chi_square_critical(feature.significance, max(len(classes) - 1, 1)) if feature.significance else 0,
    )
    return _cuts_at(breaks, cells, feature, shorten)


METHODS = {"quantile": _quantile, "width": _width, "chimerge": _chimerge}


def is_discrete(cells: list[Cell], bins: int) -> bool:
    return len(cells) <= bins and all(cell.low == cell.high for cell in cells)


def discrete_values(cells: list[Cell], *, is_float: bool) -> list[Number]:
    return [tidy(from_float32(cell.low) if is_float else cell.low) for cell in cells]


class Intervals:
    """Fitted cuts, and how well they resolve the baseline."""

    def __init__(self, cells: list[Cell], feature: Feature, *, is_float: bool) -> None:
        found = METHODS[feature.method or "quantile"](cells, feature, from_float32 if is_float else float)
        self.cuts = [tidy(cut) for cut in sorted(set(found)) if math.isfinite(cut)]
        edges = [to_float32(cut) for cut in self.cuts] if is_float else self.cuts
        search = bisect_left if feature.closed == "right" else bisect_right

        def stands_alone(n: int) -> bool:
            neighbours = [
                *(cell.high for cell in cells[max(n - 1, 0) : n]),
                *(cell.low for cell in cells[n + 1 : n + 2]),
            ]
            return all(search(edges, value) != search(edges, cells[n].low) for value in neighbours)

        heavy = Shares(cells, feature.wanted_bins).heavy
        self.heavy_bins = [search(edges, cells[n].low) for n in heavy if stands_alone(n)]
        lows, before = [cell.low for cell in cells], [0, *accumulate(cell.rows for cell in cells)]
        first_above = bisect_right if feature.closed == "right" else bisect_left
        bounds = [0, *(before[first_above(lows, edge)] for edge in edges), before[-1]]
        broad = [high - low for n, (low, high) in enumerate(pairwise(bounds)) if n not in self.heavy_bins]
        self.blind_share = max(broad, default=0) / before[-1]
