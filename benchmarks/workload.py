"""Seeded benchmark data: twelve months of loans, in blocks of ten features."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

MONTHS = [f"2024-{month:02}" for month in range(1, 13)]
CATEGORIES = pa.array([f"category_{letter}" for letter in "abcdefghijkl"])
CATEGORY_SHARES = np.arange(14, 2, -1) / np.arange(14, 2, -1).sum()


def feature(rng, position, rows, drift):
    """Per ten features: five continuous, two amounts with cents, a score, a small count and a category."""
    kind = position % 10
    missing = rng.random(rows) < 0.05 if position % 3 == 0 else None
    if kind < 5:
        values = rng.normal(drift, 1 + kind, rows)
    elif kind < 7:
        values = rng.lognormal(8 + drift, 1, rows).round(2)
    elif kind == 7:
        values = rng.normal(650 + 50 * drift, 50, rows).astype(np.int32)
    elif kind == 8:
        values = rng.poisson(1.5 + drift, rows).astype(np.int32)
    else:
        return CATEGORIES.take(pa.array(rng.choice(12, rows, p=CATEGORY_SHARES), mask=missing))
    return pa.array(values, mask=missing)


def month_table(index, rows, features):
    rng = np.random.default_rng([2024, index, rows])
    columns = {f"f{n:03}": feature(rng, n, rows, drift=index * (n % 7) / 100) for n in range(features)}
    return pa.table({"dt": pa.repeat(MONTHS[index], rows), **columns})


def parquet(folder: Path, rows: int, features: int, *, first_month: int | None = None) -> Path:
    """Write the workload once, and return its file. `first_month` holds the baseline's size as the rest grows."""
    path = folder / f"loans_{rows}x{features}" / "data.parquet"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        first = first_month or rows // 12
        sizes = [first] + [(rows - first) // 11] * 11
        draft = path.with_name("_draft")
        with pq.ParquetWriter(draft, month_table(0, 1, features).schema) as writer:
            for index, size in enumerate(sizes):
                writer.write_table(month_table(index, size, features), row_group_size=200_000)
        draft.rename(path)
    return path
