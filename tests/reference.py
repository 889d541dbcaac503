"""The method, worked out from raw values with numpy and SciPy. It shares no code with the product."""

import numpy as np
import pandas as pd
from scipy.stats import chi2, chi2_contingency


def deciles(values, bins=10):
    """Cut k is the least observed value with at least k / bins of the rows below it."""
    values = np.sort(values[~np.isnan(values)])
    below = np.searchsorted(values, values)
    return sorted(
        {values[below * bins >= k * len(values)][0] for k in range(1, bins) if below[-1] * bins >= k * len(values)}
    )


def binner(baseline, bins=10):
    """Return a function from a Series to counts per bin, with (other) and (missing) last."""
    known = baseline.dropna()
    if pd.api.types.is_numeric_dtype(baseline) and known.nunique() > bins:
        cuts = deciles(known.to_numpy(float), bins)
        return lambda values: np.array(
            [*np.bincount(np.digitize(values.dropna(), cuts), minlength=len(cuts) + 1), 0, values.isna().sum()]
        )
    ranked = sorted(known.value_counts().items(), key=lambda item: (-item[1], item[0]))
    kept = sorted(value for n, (value, rows) in enumerate(ranked) if n < bins or rows >= len(known) / 100)
    return lambda values: np.array(
        [*((values == value).sum() for value in kept), (~values.dropna().isin(kept)).sum(), values.isna().sum()]
    )


def psi(counts, reference, empty=1e-6):
    p, q = np.array(counts) / np.sum(counts), np.array(reference) / np.sum(reference)
    p, q = np.where(p == 0, empty, p), np.where(q == 0, empty, q)
    return float(np.sum((p - q) * np.log(p / q)))


def verdict(counts, reference):
    """Return PSI, status and noise."""
    table = np.array([counts, reference])
    table = table[:, table.sum(axis=0) > 0]
    critical = chi2.ppf(0.99, table.shape[1] - 1) if table.shape[1] > 1 else 0
    value, noise = psi(counts, reference), critical * (1 / table.sum(axis=1)).sum()
    if value < 0.1:
        return value, "stable", noise
    statistics = [chi2_contingency(table, correction=False, lambda_=power)[0] for power in (1, 0)]
    return value, "inconclusive" if min(statistics) <= critical else "shifted" if value > 0.25 else "watch", noise


def chimerge(values, target, *, bins=None, min_share=0, significance=None):
    """The textbook's loop: look at every pair after every merge."""
    crosstab = pd.crosstab(values, target)
    lows, rows = list(crosstab.index), list(crosstab.to_numpy(float))

    def chi(n):
        pair = np.array(rows[n : n + 2])
        expected = np.outer(pair.sum(axis=1), pair.sum(axis=0)) / pair.sum()
        return round(((pair - expected)[expected > 0] ** 2 / expected[expected > 0]).sum(), 10)

    def merge(n):
        rows[n] = rows[n] + rows.pop(n + 1)
        del lows[n + 1]

    while len(rows) > 1 and min(sizes := [row.sum() for row in rows]) / sum(sizes) < min_share:
        smallest = int(np.argmin(sizes))
        merge(min((n for n in (smallest - 1, smallest) if 0 <= n < len(rows) - 1), key=chi))
    while len(rows) > (bins or 1):
        best = min(range(len(rows) - 1), key=chi)
        if significance and chi(best) >= chi2.ppf(1 - significance, crosstab.shape[1] - 1):
            break
        merge(best)
    return lows[1:]


def loans(rows=1500, months=("2024-01", "2024-02", "2024-04"), seed=1):
    """Eleven features of every kind, most of which drift."""
    rng = np.random.default_rng(seed)
    parts = []
    for step, month in enumerate(months):
        size = rows + 100 * step
        part = {f"x{n}": rng.normal(step * n / 12, 1 + n, size) for n in range(5)}
        part["sparse"] = np.where(rng.random(size) < 0.05 + 0.1 * step, np.nan, rng.exponential(1, size))
        part["amount"] = rng.lognormal(8 + step / 4, 1, size).round(2)
        part["score"] = rng.normal(650 - 15 * step, 50, size).astype(int)
        part["count"] = rng.binomial(3 + step, 0.3, size)
        part["grade"] = rng.choice(list("ABCDE")[step % 2 : 4 + step], size)
        part["city"] = [f"c{n}" for n in rng.zipf(1.6, size).clip(1, 40)]
        parts.append(pd.DataFrame({"dt": month, "channel": rng.choice(["web", "shop", None], size), **part}))
    return pd.concat(parts, ignore_index=True)


def counted(**periods):
    """Return a frame from `period=[(value, rows), ...]`."""
    rows = [(period, value) for period, pairs in periods.items() for value, count in pairs for _ in range(count)]
    return pd.DataFrame(rows, columns=["dt", "x"])
