"""Seeded benchmark data: twelve months of loans, in blocks of ten features."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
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


def write(path: Path, months, rows: int, features: int) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name("_draft")
        with pq.ParquetWriter(draft, month_table(0, 1, features).schema) as writer:
            for index in months:
                writer.write_table(month_table(index, rows // 12, features), row_group_size=200_000)
        draft.rename(path)
    return path


def parquet(folder: Path, rows: int, features: int) -> Path:
    """Write the workload once, and return its file."""
    return write(folder / f"loans_{rows}x{features}" / "data.parquet", range(12), rows, features)


def tenfold(folder: Path) -> Path:
    """Return a folder of 24.4M rows: the workload's first month, and its other months linked eleven times."""
    write(folder / "tenfold" / "first.parquet", [0], 2_400_000, 100)
    rest = write(folder / "tenfold" / "rest.parquet", range(1, 12), 2_400_000, 100)
    for copy in (rest.with_stem(f"rest_{n}") for n in range(10)):
        if not copy.exists():
            copy.hardlink_to(rest)
    return rest.parent


def varied(folder: Path, rows: int) -> Path:
    """Write 30 shuffled features and some other columns: as Parquet, as CSV, and as Parquet that holds only text."""
    path = folder / f"varied_{rows}.parquet"
    if not path.exists():
        rng = np.random.default_rng(rows)
        table = pa.concat_tables(month_table(index, rows // 12, 30) for index in range(12)).take(rng.permutation(rows))
        day = np.datetime64("2024-01-01") + rng.integers(0, 365, rows)
        extras = {
            "day": day,
            "branch": rng.integers(0, 50, rows),
            "employer": np.char.add("firm ", rng.integers(0, int(rows * 0.8), rows).astype(str)),
            "bad": (rng.random(rows) < 0.1 + 0.05 * np.tanh(table["f001"].to_numpy())).astype(np.int8),
        }
        extras["stamp"] = (day + rng.integers(0, 86_400, rows).astype("timedelta64[s]")).astype(str)
        for name, values in extras.items():
            table = table.append_column(name, pa.array(values))
        pyarrow.csv.write_csv(table, path.with_suffix(".csv"))
        texts = table.cast(pa.schema((name, pa.string()) for name in table.column_names))
        pq.write_table(texts, path.with_suffix(".text.parquet"), row_group_size=200_000)
        pq.write_table(table, path, row_group_size=200_000)
    return path
