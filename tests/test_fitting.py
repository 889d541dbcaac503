"""Bins are exact, and the same by every route and on every engine."""

import csv

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import reference
from scipy.stats import chi2

import psi_sql
from psi_sql.stats import chi_square_critical


def fitted(values, **options):
    return psi_sql.fit({"x": values}, **options).features["x"]


def awkward(size=6000):
    rng = np.random.default_rng(3)
    normal = rng.normal(0, 1, size)
    return pd.DataFrame(
        {
            "dt": "2024-01",
            "normal": normal,
            "narrow": 1.7e9 + rng.random(size) * 1000,
            "zeros": np.where(rng.random(size) < 0.6, 0, rng.lognormal(5, 2, size)),
            "capped": np.minimum(rng.normal(0.9, 0.1, size), 1),
            "coded": np.where(rng.random(size) < 0.3, -999, rng.integers(0, 500, size)),
            "rate": rng.normal(0.12, 0.03, size).round(3).astype("float32"),
            "flag": rng.random(size) < 0.2,
            "vintage": np.where(
                rng.random(size) < 0.5, 1e7 + rng.integers(0, 2, size), 1e7 + 2 + rng.random(size) * 99
            ),
            "few": rng.integers(0, 4, size),
            "infinite": np.where(normal > 2, np.inf, normal),
            "word": [f"w{n}," for n in rng.zipf(1.3, size)],
            "risk": pa.array(np.digitize(normal + rng.normal(0, 1, size), [0, 1.5]), mask=rng.random(size) < 0.1),
        }
    )


def test_quantile_cuts_are_exact(engine):
    data = awkward()
    table = engine.load(data.sample(frac=1, random_state=0).reset_index(drop=True))
    features = psi_sql.fit(table, engine=engine.url, period="dt", baseline="2024-01", special=[-999]).features

    assert features["normal"].cuts == reference.deciles(data.normal.to_numpy())
    assert features["narrow"].cuts == reference.deciles(data.narrow.to_numpy())
    assert features["infinite"].cuts == reference.deciles(data.infinite.to_numpy())
    assert features["coded"].cuts == reference.deciles(data.coded[data.coded != -999].to_numpy(float))
    light = data.zeros[data.zeros > 0].to_numpy()
    assert features["zeros"].cuts == [0, light.min(), *reference.deciles(light, 9)]
    assert features["capped"].cuts == [*reference.deciles(data.capped[data.capped < 1].to_numpy(), 9), 1]
    assert features["rate"].cuts == [round(cut, 3) for cut in reference.deciles(data.rate.to_numpy(float))]
    later = data.vintage[data.vintage > 1e7 + 1].to_numpy()  # Its two heavy values are close neighbours.
    assert features["vintage"].cuts == [1e7 + 1, later.min(), *reference.deciles(later, 8)]
    assert features["few"].values == [0, 1, 2, 3]


@pytest.mark.filterwarnings("ignore::psi_sql.PsiWarning")
@pytest.mark.parametrize("others", [0, 3], ids=["all text", "some text"])
def test_text_is_told_from_numbers_alike_by_each_route(engine, others):
    size = 22_000  # More distinct values than are fetched one by one.
    numbers = np.random.default_rng(5).permutation(size) / 4 + 0.25

    def mixed(share, odd, rest=numbers):
        return [odd.format(n) if n < size * share else str(number) for n, number in enumerate(rest)]

    texts = {
        "clean": mixed(0, ""),
        "blanks": mixed(0.5, " NULL"),
        "stray_words": mixed(0.04, "w{}"),
        "one_word": mixed(0.5, "unknown"),
        "stray_codes": mixed(0.005, "0{}"),
        "many_words": mixed(0.2, "w{}"),
        "many_codes": mixed(0.02, " 0{}"),
        "ten_values": mixed(0, "", np.arange(size) % 10),
        "eleven_values": mixed(0, "", np.arange(size) % 11),
    }
    table = engine.load({**texts, **{f"n{n}": numbers for n in range(others)}})
    features = psi_sql.fit(table, engine=engine.url, features=[*texts, *(f"n{n}" for n in range(others))]).features

    assert {name for name in texts if features[name].groups} == {"many_words", "many_codes", "ten_values"}
    for name, first in {"clean": 0, "blanks": 11_000, "stray_words": 880, "one_word": 11_000}.items():
        assert features[name].cuts == reference.deciles(numbers[first:])


@pytest.mark.parametrize("options", [{"bins": 7, "special": [-999]}, {"method": "chimerge", "target": "risk"}])
def test_an_exported_profile_gives_the_bins_of_a_connected_fit(dialect_engine, tmp_path, options):
    engine, data = dialect_engine, awkward()
    table = engine.load(pd.concat([data, data.assign(dt="2024-02", normal=9.0)], ignore_index=True))
    options |= {"period": "dt", "baseline": "2024-01", "features": list(data.columns[1:-1])}
    rows = engine.query(psi_sql.Monitor().sql(engine.dialect, source=table, stage="profile", **options))
    header = [
        "feature",
        "form",
        "low",
        "high",
        "text_hex",
        "target_hex",
        "row_count",
        "value_count",
        "options_id",
        "profile_rows",
    ]

    def export(rows):
        with (tmp_path / "export.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *(["NULL" if cell is None else cell for cell in row] for row in rows)])
        return tmp_path / "export.csv"

    assert psi_sql.fit(table, profile=export(rows), **options).features == psi_sql.fit(data, **options).features
    with pytest.raises(psi_sql.DataError, match="has 1,000 of the profile's"):
        psi_sql.fit(table, profile=export(rows[:1000]), **options)
    with pytest.raises(psi_sql.SpecError, match="profiled with other --bins"):
        psi_sql.fit(table, profile=export(rows), **options | {"bins": 5})


def test_chimerge_gives_the_textbook_cuts(engine):
    rng = np.random.default_rng(4)
    x = rng.integers(0, 60, 3000)
    data = pd.DataFrame({"x": x, "bad": pa.array(rng.random(3000) < (x % 25) / 40, mask=x > 55)})
    known = data.dropna()
    monitor = psi_sql.fit(engine.load(data), engine=engine.url, method="chimerge", target="bad", min_share=0)
    assert monitor.features["x"].cuts == reference.chimerge(known.x, known.bad, bins=8)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("options", [{"bins": 5, "min_share": 0.08}, {"significance": 0.05, "min_share": 0}])
def test_chimerge_options(classes, options):
    rng = np.random.default_rng(classes)
    x = rng.normal(0, 15, 900).round()
    y = ((x + rng.normal(0, 20, 900)) // 15).clip(0, classes - 1)
    monitor = psi_sql.fit({"x": x, "y": y}, method="chimerge", target="y", **options)
    assert monitor.features["x"].cuts == reference.chimerge(x, y, **options)


def test_a_target_with_one_class_is_refused():
    with pytest.raises(psi_sql.DataError, match="target y has one class"):
        psi_sql.fit({"x": range(50), "y": [1] * 49 + [None]}, method="chimerge", target="y")


def test_a_heavy_value_in_mid_range_gets_its_own_bin_within_the_bins_asked_for():
    feature = fitted([*range(-37, 0), *[0] * 300, *range(1, 64)], bins=5)
    # The light rows' quartiles are -12, 14 and 39, and the nearest, -12, gives way to the zeros.
    assert (feature.cuts, feature.heavy_bins) == ([0, 1, 14, 39], [1])


def test_closing_on_the_right_divides_the_baseline_in_the_same_places():
    assert fitted(range(100), bins=4).cuts == [25, 50, 75]
    right = fitted(range(100), bins=4, closed="right")
    assert (right.cuts, right.reference_counts) == ([24, 49, 74], [25, 25, 25, 25, 0, 0])


def test_equal_widths_span_the_finite_values():
    values = [-np.inf, *(n / 100 for n in range(101)), np.inf]
    assert fitted(values, method="width").cuts == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]


def test_add_one_reproduces_the_classic_notebook():
    rng = np.random.default_rng(5)
    train, test = rng.normal(0, 1, 2000), rng.normal(0.8, 0.6, 700)
    edges = [-np.inf, *np.linspace(train.min(), train.max(), 11)[1:-1], np.inf]
    p, q = ((np.histogram(values, edges)[0] + 1) / len(values) for values in (test, train))
    found = psi_sql.psi([*train, np.nan], [*test, np.nan, np.nan], method="width", missing="ignore", empty="add-one")
    assert found == pytest.approx(np.sum((p - q) * np.log(p / q)), abs=1e-12)


def test_categories_keep_the_most_frequent_and_any_with_one_percent():
    values = ["z"] * 900 + ["é"] * 40 + ["b"] * 40 + ["c"] * 10 + ["d"] * 9 + ["e"]
    assert fitted(values, bins=2).groups == [["b"], ["c"], ["z"], ["é"]]
    assert fitted(["z"] * 995 + ["é", "é", "b", "b", "a"], bins=2).groups == [["b"], ["z"]]


def test_a_column_with_very_many_texts_is_ranked_by_the_engine(dialect_engine):
    values = [f"v{n}" for n in range(21_000)] + ["v7", "v20999"] + ["common"] * 20_000
    table = dialect_engine.load({"x": values})
    monitor = psi_sql.fit(table, engine=dialect_engine.url, bins=4)
    assert monitor.features["x"].groups == [["common"], ["v0"], ["v20999"], ["v7"]]


def test_text_is_read_as_numbers_only_if_it_looks_like_them():
    assert fitted([str(n) for n in range(100)] + ["n/a", ""], bins=2).cuts == [50]
    assert fitted([f"{n:03}" for n in range(20)] * 2).groups
    assert fitted(["1", "2"] * 5).groups == [["1"], ["2"]]
    assert fitted(["1", "2"] * 5, numeric="x").values == [1, 2]
    assert fitted([*range(20)] * 2, categorical="x").groups == [[n] for n in range(20)]


@pytest.mark.parametrize("alpha", [0.5, 0.05, 0.01, 1e-9])
def test_chi_square_critical_values(alpha):
    freedoms = [1, 2, 3, 9, 50, 1101]
    assert [chi_square_critical(alpha, n) for n in freedoms] == pytest.approx(chi2.isf(alpha, freedoms), rel=1e-10)
