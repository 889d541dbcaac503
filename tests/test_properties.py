"""What holds for any data."""

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import psi_sql
from psi_sql.binning.numbers import Intervals
from psi_sql.binning.profile import Cell
from psi_sql.spec import Feature

pytestmark = pytest.mark.filterwarnings("ignore::psi_sql.PsiWarning")

numbers = st.one_of(st.none(), st.floats(), st.integers(-3, 3).map(float), st.floats(0, 1, width=32))
columns = st.one_of(st.lists(numbers, min_size=2, max_size=80), st.lists(st.none() | st.text(max_size=3), min_size=2))
options = st.fixed_dictionaries(
    {
        "bins": st.integers(2, 6),
        "method": st.sampled_from(["quantile", "width"]),
        "closed": st.sampled_from(["left", "right"]),
        "special": st.sampled_from([None, [0, -1]]),
    }
)


def run(rows, options):
    data = {"dt": [dt for dt, _ in rows], "x": [value for _, value in rows]}
    return psi_sql.run(data, period="dt", features="x", against="both", baseline="first", **options)


@given(columns, options, st.randoms())
def test_counts_add_up_psi_is_never_negative_and_row_order_changes_nothing(values, options, random):
    rows = [(n % 2, value) for n, value in enumerate(values)]
    result = run(rows, options)

    assert result.detail[result.detail.against == "baseline"].row_count.sum() == len(rows)
    assert (result.detail.psi.dropna() >= 0).all()
    shuffled = run(random.sample(rows, len(rows)), options)
    assert shuffled.spec.features == result.spec.features
    assert shuffled.detail_rows == result.detail_rows


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=12, max_size=200, unique=True),
    st.integers(2, 10),
)
def test_quantile_cuts_follow_the_definition(values, bins):
    assert psi_sql.fit({"x": values}, bins=bins).features["x"].cuts == reference.deciles(np.array(values), bins)


def clustered(rng):
    """Clusters at any scale, whose heavy values and narrow ranges strain the buckets that SQL summarises them in."""
    parts = [rng.normal(size=30)]
    for _ in range(rng.integers(1, 5)):
        centre, size = rng.choice([0, 1, -650, 2020, 1e9, -1e-7, 1e-310, 1e305]), rng.integers(20, 2000)
        spread = abs(centre or 1) * 10.0 ** rng.integers(-6, 1)
        shapes = [rng.normal(size=size), rng.integers(0, 4, size), rng.zipf(1.5, size).clip(0, 99), np.zeros(size)]
        parts.append(centre + spread * shapes[rng.integers(0, 4)])
    return np.concatenate([*parts, np.full(rng.choice([0, 0, 300]), rng.choice([np.inf, -np.inf]))])


@pytest.mark.parametrize("options", [{"bins": 3}, {"closed": "right"}, {"bins": 25}, {"method": "width"}])
def test_summarising_in_sql_gives_the_cuts_of_every_single_value(options):
    columns = {f"x{seed}": clustered(np.random.default_rng(seed)) for seed in range(60)}
    longest = max(map(len, columns.values()))
    padded = {name: np.append(values, [np.nan] * (longest - len(values))) for name, values in columns.items()}

    features = psi_sql.fit(padded, **options).features

    for name, values in columns.items():
        cells = [Cell(float(v), float(v), int(n)) for v, n in zip(*np.unique(values, return_counts=True), strict=True)]
        assert features[name].cuts == Intervals(cells, Feature(**options), is_float=False).cuts, name
