"""No default calls real drift stable, or alerts on none."""

import numpy as np
import pytest

import psi_sql


@pytest.mark.parametrize("rows", [30, 100, 500, 3000])
def test_without_drift_at_most_two_percent_alert(rows):
    rng = np.random.default_rng(rows)
    size = rows * 150
    data = {"dt": np.arange(size) // rows}
    for copy in range(4):
        data[f"normal_{copy}"] = rng.normal(size=size)
        data[f"category_{copy}"] = np.char.add("c", rng.integers(0, 50, size).astype(str))
        data[f"missing_{copy}"] = np.where(rng.random(size) < 0.01, np.nan, rng.normal(size=size))
    table = psi_sql.run(data, period="dt", against="both").table
    judged = table[~table.status.isin(["baseline", "no_reference"])]

    alerts = judged.status.isin(["watch", "shifted"]).groupby(judged.against).mean()

    assert len(judged) > 3000
    assert alerts.max() <= 0.02


def test_a_shift_of_0_6_standard_deviations_at_500_rows_alerts():
    rng = np.random.default_rng(6)
    train, test = ({f"x{n}": rng.normal(mean, 1, 500) for n in range(400)} for mean in (0, 0.6))
    assert psi_sql.run(test, train=train).table.status.isin(["watch", "shifted"]).mean() >= 0.99


def test_blind_bins_are_never_stable():
    income = np.random.default_rng(7).lognormal(11, 1, 5000)
    with pytest.warns(psi_sql.PsiWarning, match="income has 100% of its baseline in one interval.*--method quantile"):
        (row,) = psi_sql.run({"income": income / 2}, train={"income": [*income, 2e7]}, method="width").summary_rows
    assert row["psi"] < 0.1
    assert row["status"] == "inconclusive"


def test_mostly_rare_categories_are_never_stable():
    with pytest.warns(psi_sql.PsiWarning, match=r"in \(other\)"):
        result = psi_sql.run({"x": [f"b{n}" for n in range(900)]}, train={"x": [f"a{n // 2}" for n in range(9000)]})
    assert list(result.inconclusive()) == result.kept() == ["x"]


def test_one_heavy_value_is_not_blind():
    values = [0] * 950 + list(range(1, 51))
    assert psi_sql.run({"x": values}, train={"x": values}).table.status.item() == "stable"


@pytest.mark.parametrize("closed", ["left", "right"])
@pytest.mark.parametrize("rest", [range(5000, 9000, 40), [n / 7 for n in range(-100, 0)]])
@pytest.mark.parametrize("instead", [-999, -1, 2, 99999])
def test_a_value_that_holds_most_rows_cannot_change_unseen(closed, rest, instead):
    assert psi_sql.psi([0] * 900 + [*rest], [instead] * 900 + [*rest], closed=closed) > 1
