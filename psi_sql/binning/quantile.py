"""Bins that hold equal shares of the rows."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from psi_sql.binning.profile import Cell


class Shares:
    """Heavy values, which get a bin each, and the ranks at which the other rows are divided."""

    def __init__(self, cells: Sequence[Cell], bins: int) -> None:
        rows = [cell[2] for cell in cells]
        total = sum(rows)
        self.large = [n for n, count in enumerate(rows) if count * bins >= total]
        self.heavy = [n for n in self.large if cells[n][0] == cells[n][1]]
        for n in self.heavy:
            rows[n] = 0
        self.light_before = [0, *accumulate(rows)]
        self.light_rows = self.light_before[-1]
        self.light_bins = max(bins - len(self.heavy), 1)

    def crossings(self) -> list[int]:
        """For each k, the first cell with at least k / light_bins of the light rows before it."""
        ranks = (-(-k * self.light_rows // self.light_bins) for k in range(1, self.light_bins))
        return [bisect_left(self.light_before, rank) for rank in ranks]


def quantile_breaks(cells: Sequence[Cell], bins: int) -> list[int]:
    """Return the positions of the cells that start a bin, the first aside.

    >>> quantile_breaks([Cell(0, 0, 90), *(Cell(n, n, 1) for n in range(1, 11))], bins=3)
    [1, 6]
    """
    shares = Shares(cells, bins)
    inner = range(1, len(cells))
    fixed = {edge for n in shares.heavy for edge in (n, n + 1) if edge in inner}
    free = {n for n in shares.crossings() if n in inner} - fixed
    # A heavy value in mid-range splits a share in two, so the nearest cut gives way to it.
    for n in shares.heavy:
        before = shares.light_before[n]
        if free and len(fixed) + len(free) >= bins and 0 < before < shares.light_rows:
            free.remove(min((abs(shares.light_before[other] - before), other) for other in free)[1])
    return sorted(fixed | free)
