"""Seeded synthetic loans with a few planted faults."""

import numpy as np
import pandas as pd

MONTHS = pd.period_range("2024-01", "2025-06", freq="M")
BASELINE = "2024-01..2024-06"


def _month(index: int, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    score = rng.normal(680 - 3.2 * max(index - 6, 0), 55, rows).round().clip(300, 850)
    partner = 0.09 * max(index - 14, 0)
    rate = np.round(np.clip(rng.normal(0.12, 0.035, rows), 0.05, 0.28) * 400) / 400
    debt = rng.gamma(6, 3, rows).round(2)
    inquiries = rng.poisson(0.9, rows).clip(0, 6)
    risk = -2.2 - (score - 680) / 70 + (debt - 18) / 25 + 0.15 * inquiries
    return pd.DataFrame(
        {
            "issue_date": MONTHS[index].start_time + pd.to_timedelta(rng.integers(0, 28, rows), unit="D"),
            "score": score.astype(int),
            "income": np.where(
                rng.random(rows) < (0.31 if index >= 16 else 0.02), np.nan, rng.lognormal(11, 0.5, rows).round(-2)
            ),
            "channel": rng.choice(["branch", "web", "app", "partner"], rows, p=[0.3, 0.45 - partner, 0.25, partner]),
            "amount": (rng.lognormal(9.2, 0.7, rows) // 500 * 500 + 500).astype(int),
            "term": rng.choice([36, 60], rows, p=[0.7, 0.3]),
            "interest_rate": rate,
            "debt_to_income": debt,
            "age": (21 + rng.gamma(4, 4.5 - 0.085 * max(index - 8, 0), rows)).astype(int),
            "inquiries": inquiries,
            "purpose": rng.choice(["debt", "card", "home", "car", "other"], rows, p=[0.45, 0.2, 0.15, 0.1, 0.1]),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "bad": (rng.random(rows) < 1 / (1 + np.exp(-risk))).astype(int),
        }
    )


def demo_loans() -> pd.DataFrame:
    """Return 18 months of loans in which the score drifts slowly, income goes NULL, and a new channel opens."""
    rng = np.random.default_rng(2024)
    months = [_month(index, 2000 + 40 * index, rng) for index in range(len(MONTHS))]
    return pd.concat(months, ignore_index=True)
