"""Sizes past which a run is refused before it can exhaust memory."""

from psi_sql.errors import DataError

FEATURES = 5_000
BINS = 1_000
TARGET_CLASSES = 100
GROUPS = 50_000  # periods × segments
RAW_GROUPS = 500_000  # the same, before dates are rolled up to the grain
CELLS = 20_000_000  # periods × segments × the bins of all features
MONITOR_BYTES = 50_000_000


def check(found: int, limit: int, what: str, remedy: str) -> None:
    if found > limit:
        raise DataError(f"There are more than {limit:,} {what}, which is the limit. {remedy}")
