"""The statuses from worst to best, and the marks that show them without colour."""

from collections.abc import Mapping
from typing import Any

MARKS = {"shifted": "!!", "watch": "!", "inconclusive": "?", "stable": "", "baseline": "b", "no_reference": ""}
RANKS = {status: rank for rank, status in enumerate(MARKS)}
MOVED = ("shifted", "watch")


def badness(row: Mapping[str, Any]) -> tuple[int, float]:
    """A sort key that puts the worst result row first."""
    return RANKS[row["status"]], -(row["psi"] or 0)
