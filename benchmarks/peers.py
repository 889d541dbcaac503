"""The same job in other libraries, as an expert would write it: read once, fit once, bin each value once.

usage: python benchmarks/peers.py numpy|driftkit|toad FILE
"""

import sys

import numpy as np
import pandas as pd


def with_numpy(loans):
    month, months = pd.factorize(loans["dt"], sort=True)
    baseline, found = month == 0, {}
    for name in loans.columns.drop("dt"):
        if pd.api.types.is_numeric_dtype(loans[name]):
            values = loans[name].to_numpy(float)
            cuts = np.unique(np.nanquantile(values[baseline], np.arange(1, 10) / 10))
            bins, size = np.searchsorted([*cuts, np.inf], values, side="right"), len(cuts) + 2  # NaN sorts last.
        else:
            bins, categories = pd.factorize(loans[name], use_na_sentinel=False)
            size = len(categories)
        counts = np.bincount(month * size + bins, minlength=len(months) * size).reshape(-1, size)
        rates = np.maximum(counts / counts.sum(axis=1, keepdims=True), 1e-6)
        found[name] = ((rates - rates[0]) * np.log(rates / rates[0])).sum(axis=1)
    return found


def with_driftkit(loans):
    import driftkit

    months = [rows for _, rows in loans.groupby("dt")]
    found = {}
    for name in loans.columns.drop("dt"):
        bins = driftkit.fit_bins(months[0][name], 10)
        counts = [bins.counts(rows[name]) for rows in months]
        found[name] = [driftkit.psi_from_counts(counts[0], each).value for each in counts]
    return found


def with_toad(loans):
    import toad

    months = [rows.drop(columns="dt") for _, rows in loans.groupby("dt")]
    numbers = list(months[0].select_dtypes("number"))
    unused_target = np.zeros(len(months[0]))  # toad cannot set missing values apart without one.
    combiner = toad.transform.Combiner()
    combiner.fit(months[0][numbers], unused_target, method="quantile", n_bins=10, empty_separate=True)
    binned = [combiner.transform(rows) for rows in months]
    return [toad.metrics.PSI(rows, binned[0]) for rows in binned]


PEERS = {"numpy": with_numpy, "driftkit": with_driftkit, "toad": with_toad}

if __name__ == "__main__":
    print(PEERS[sys.argv[1]](pd.read_parquet(sys.argv[2])))
