"""What holds for any data."""

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import psi_sql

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
