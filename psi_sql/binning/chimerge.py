"""ChiMerge (Kerber, 1992): merge neighbouring bins whose targets differ least."""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from operator import add


def chi_square(left: Sequence[int], right: Sequence[int]) -> float:
    """Pearson's statistic for two rows of counts, in integers until the last step so that ties are exact.

    >>> chi_square([10, 0], [0, 10]), chi_square([5, 0, 5], [1, 0, 1])
    (20.0, 0.0)
    """
    if len(left) == 2:
        (a, b), (c, d) = left, right
        cross = a * d - b * c
        return (a + b + c + d) * cross * cross / ((a + b) * (c + d) * (a + c) * (b + d)) if cross else 0.0
    n, m = sum(left), sum(right)
    top, bottom = 0, 1
    for a, b in zip(left, right, strict=True):
        if a + b:
            top, bottom = top * (a + b) + (a * m - b * n) ** 2 * bottom, bottom * (a + b)
    return top / (bottom * n * m)


class _Chain:
    """Bins as a linked list. A bin goes by the position of its first cell, and counts its rows per class."""

    def __init__(self, counts: Sequence[Sequence[int]]) -> None:
        self.counts = list(counts)
        self.rows = [sum(row) for row in counts]
        self.end = self.size = len(counts)
        self.before = list(range(-1, self.end))
        self.after = list(range(1, self.end + 1))

    def chi(self, left: int) -> float:
        return chi_square(self.counts[left], self.counts[self.after[left]])

    def absorb_next(self, left: int) -> None:
        right = self.after[left]
        self.counts[left] = tuple(map(add, self.counts[left], self.counts[right]))
        self.rows[left] += self.rows[right]
        self.rows[right] = 0
        self.after[left] = self.after[right]
        self.before[self.after[right]] = left
        self.size -= 1

    def starts(self) -> list[int]:
        return [n for n, rows in enumerate(self.rows) if rows]


def _merge_small(chain: _Chain, min_share: float) -> None:
    total = sum(chain.rows)
    heap = [(rows, n) for n, rows in enumerate(chain.rows) if rows / total < min_share]
    heapify(heap)
    while heap and chain.size > 1:
        rows, n = heappop(heap)
        if rows != chain.rows[n]:  # The bin has changed since.
            continue
        left = chain.before[n]
        if left < 0 or (chain.after[n] < chain.end and chain.chi(n) < chain.chi(left)):
            left = n
        chain.absorb_next(left)
        if chain.rows[left] / total < min_share:
            heappush(heap, (chain.rows[left], left))


def _merge_alike(chain: _Chain, bins: int, critical: float) -> None:
    rows, after = chain.rows, chain.after
    heap = [(chain.chi(n), n, rows[n] + rows[after[n]]) for n in chain.starts()[:-1]]
    heapify(heap)
    while heap:
        chi, left, pair_rows = heappop(heap)
        if not rows[left] or after[left] == chain.end or pair_rows != rows[left] + rows[after[left]]:
            continue
        if chain.size <= bins and chi >= critical:
            return
        chain.absorb_next(left)
        for n in (chain.before[left], left):
            if n >= 0 and after[n] < chain.end:
                heappush(heap, (chain.chi(n), n, rows[n] + rows[after[n]]))


def chimerge_breaks(counts: Sequence[Sequence[int]], *, bins: int, min_share: float, critical: float = 0) -> list[int]:
    """Merge until at most `bins` remain and every pair's chi-square reaches `critical`.

    Return the positions of the rows of `counts` that start a bin, the first aside.

    >>> chimerge_breaks([[9, 1], [8, 2], [1, 9], [2, 8]], bins=2, min_share=0)
    [2]
    """
    chain = _Chain(counts)
    _merge_small(chain, min_share)
    _merge_alike(chain, bins, critical)
    return chain.starts()[1:]
