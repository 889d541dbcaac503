"""Print the figures of docs/performance.md.

usage: python benchmarks/run.py [local] [scale] [features] [spark] [hive]
Seeded data is kept in the folder PSI_SQL_BENCH, or in the system's temporary folder. It takes about 7 GB.
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import workload
from peers import PEERS
from timing import PSI_SQL, call, process, row

import psi_sql
from psi_sql.binning.chimerge import chimerge_breaks

FOLDER = Path(os.environ.get("PSI_SQL_BENCH") or Path(tempfile.gettempdir(), "psi-sql-bench"))
RUN = ["--period", "dt", "--baseline", "2024-01"]


def against_peers(job, path):
    ours = process(*PSI_SQL, "run", path, *RUN, repeats=5)
    script = Path(__file__).with_name("peers.py")
    row(job, ours, {name: process(sys.executable, script, name, path, repeats=2) for name in PEERS})


def local():
    path, wide = workload.parquet(FOLDER, 2_400_000, 100), workload.parquet(FOLDER, 120_000, 1000)
    against_peers("`psi-sql run`, 2.4M rows × 100 features", path)
    against_peers("`psi-sql run`, 120k rows × 1,000 features", wide)
    monitor = FOLDER / "monitor.toml"
    process(*PSI_SQL, "fit", wide, *RUN, "--features", "f0*,f1*,f2*,f3*,f4*", "-o", monitor, repeats=1)
    row("`psi-sql sql`, 500 features", process(*PSI_SQL, "sql", monitor, "--dialect", "spark", "--source", "loans"))
    row("`psi-sql --help`", process(*PSI_SQL, "--help", repeats=5))
    reference, current = np.random.default_rng(0).normal(size=(2, 10_000))
    row("`psi_sql.psi()`, two arrays of 10,000", call(lambda: psi_sql.psi(reference, current), 20))
    counts = np.random.default_rng(0).integers(1, 200, (100, 1000, 2)).tolist()
    merging = call(lambda: [chimerge_breaks(table, bins=8, min_share=0.05) for table in counts])
    row("ChiMerge's merging, 100 features of 1,000 groups", merging)
    loans = pd.read_parquet(path)
    ours = call(lambda: psi_sql.run(loans, period="dt", baseline="2024-01").table)
    row("`psi_sql.run(df)`, 2.4M × 100", ours, {n: call(lambda peer=peer: peer(loans), 2) for n, peer in PEERS.items()})


def scale():
    small, large = workload.parquet(FOLDER, 2_400_000, 100), workload.tenfold(FOLDER)
    row(
        "`psi-sql run`, 24.4M rows",
        process(*PSI_SQL, "run", large, *RUN, repeats=2),
        {"2.4M rows": process(*PSI_SQL, "run", small, *RUN)},
    )


def features():
    jobs = {
        "Parquet": ("parquet", {}),
        "CSV": ("csv", {}),
        "ChiMerge": ("parquet", {"method": "chimerge", "target": "bad"}),
        "365 daily periods": ("parquet", {"period": "day", "baseline": "2024-01"}),
        "timestamps held as text": ("parquet", {"period": "stamp", "grain": "month"}),
        "numbers held as text": ("text.parquet", {}),
        "50 segments": ("parquet", {"segment": "branch"}),
        "100 bins": ("parquet", {"bins": 100}),
        "text with a value per row or two": ("parquet", {"features": "employer"}),
    }
    for rows in (12_000, 1_800_000):
        for job, (ending, options) in jobs.items():
            path = workload.varied(FOLDER, rows).with_suffix(f".{ending}")
            options = {"period": "dt", "baseline": "2024-01..2024-06", "features": "f*"} | options
            flags = [part for key, value in options.items() for part in (f"--{key}", value)]
            python = call(lambda path=path, options=options: psi_sql.run(path, **options).table, 2)
            row(f"{job}, {rows:,} rows × 30", process(*PSI_SQL, "run", path, *flags, repeats=2), {"in Python": python})


def warehouse(dialect):
    import warehouse

    warehouse.measure(FOLDER, dialect)


if __name__ == "__main__":
    warnings.simplefilter("ignore", psi_sql.PsiWarning)
    parts = {"local": local, "scale": scale, "features": features}
    print("| job | psi_sql | compared with |\n| --- | --- | --- |")
    for part in sys.argv[1:] or [*parts, "spark", "hive"]:
        parts[part]() if part in parts else warehouse(part)
