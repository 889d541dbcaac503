"""Small inputs with known answers. Most of them break at least one popular PSI tool."""

import pyarrow as pa
import pytest
from engines import assert_same_rows

import psi_sql

JAN, FEB, MAR = "2024-01", "2024-02", "2024-03"

# Each case: options, rows per value in each period, and what to expect of some periods.
CASES = {
    "a rare flag becomes common": (
        {},
        {JAN: {0: 950, 1: 50}, FEB: {0: 600, 1: 400}},
        {FEB: {"psi": 0.888640855, "status": "shifted"}},
    ),
    "missing values rise": (
        {},
        {JAN: {1: 450, 2: 450, None: 100}, FEB: {1: 250, 2: 250, None: 500}},
        {FEB: {"psi": 0.878889831, "status": "shifted"}},
    ),
    "missing values appear": (
        {},
        {JAN: {1: 500, 2: 500}, FEB: {1: 350, 2: 350, None: 300}},
        {FEB: {"psi": 3.890451198, "status": "shifted"}},
    ),
    "a column goes all missing": (
        {},
        {JAN: {1: 500, 2: 500}, FEB: {None: 1000}},
        {FEB: {"psi": 26.937833875, "status": "shifted"}},
    ),
    "missing turns into a sentinel": (
        {"special": [-999]},
        {JAN: {1: 700, None: 300}, FEB: {1: 700, -999: 300}},
        {FEB: {"psi": 7.566897429, "status": "shifted"}},
    ),
    "a constant changes": ({}, {JAN: {5: 1000}, FEB: {9: 1000}}, {FEB: {"psi": 27.630993485, "status": "shifted"}}),
    "a new value between two known ones": (
        {},
        {JAN: {0: 500, 2: 500}, FEB: {1: 500, 2: 500}},
        {FEB: {"psi": 13.122337133, "status": "shifted"}},
    ),
    "a new category": (
        {},
        {JAN: {"a": 500, "b": 500}, FEB: {"a": 350, "b": 350, "z": 300}},
        {FEB: {"psi": 3.890451198, "status": "shifted"}},
    ),
    "a category vanishes": (
        {},
        {JAN: {"a": 450, "b": 450, "c": 100}, FEB: {"a": 500, "b": 500}},
        {FEB: {"psi": 1.161817085, "status": "shifted"}},
    ),
    "the same shape at another size": (
        {},
        {JAN: {0: 50, 1: 50}, FEB: {0: 5000, 1: 5000}},
        {FEB: {"psi": 0.0, "status": "stable"}},
    ),
    "a quote in a category": (
        {},
        {JAN: {"o'k": 500, "ok": 500}, FEB: {"o'k": 800, "ok": 200}},
        {FEB: {"psi": 0.415888308, "status": "shifted"}},
    ),
    "too few rows to tell": (
        {},
        {JAN: {"a": 500, "b": 500}, FEB: {"a": 4, "b": 1}},
        {FEB: {"psi": 0.415888308, "status": "inconclusive"}},
    ),
    # Figures from feature-engine's tests.
    "another floor": (
        {"empty": 0.0001},
        {JAN: {"A": 500}, FEB: {"B": 500}},
        {FEB: {"psi": 18.418838676, "status": "shifted"}},
    ),
    # Figures from awslabs/deequ.
    "Deequ's decile example": (
        {},
        {
            JAN: dict(enumerate([428, 425, 414, 427, 440, 447, 380, 386, 444, 386])),
            FEB: dict(enumerate([426, 437, 429, 391, 469, 433, 360, 443, 371, 418])),
        },
        {FEB: {"psi": 0.007406694}},
    ),
    # Figures from guillermo-navas-palencia/optbinning.
    "OptBinning's monitoring tutorial": (
        {},
        {
            JAN: dict(enumerate([565, 803, 807, 729, 1015, 565, 417, 752, 823, 845])),
            FEB: dict(enumerate([236, 334, 331, 310, 416, 269, 185, 298, 407, 352])),
        },
        {FEB: {"psi": 0.004775764}},
    ),
    "a bin vanishes, then returns": (
        {"against": "previous"},
        {JAN: {"a": 450, "b": 450, "c": 100}, FEB: {"a": 500, "b": 500}, MAR: {"a": 450, "b": 450, "c": 100}},
        {
            JAN: {"psi": None, "status": "no_reference"},
            FEB: {"psi": 1.161817085},
            MAR: {"psi": 1.161817085, "reference": "2024-02"},
        },
    ),
    "a month has no rows": (
        {"against": "previous"},
        {JAN: {"a": 500, "b": 500}, MAR: {"a": 800, "b": 200}},
        {MAR: {"psi": 0.415888308, "reference": "2024-01"}},
    ),
    "months that sort wrongly as text": (
        {"against": "previous", "grain": "month"},
        {"2024-9": {"a": 500, "b": 500}, "2024-10": {"a": 800, "b": 200}, "2024-11": {"a": 800, "b": 200}},
        {"2024-09": {"psi": None}, "2024-10": {"psi": 0.415888308}, "2024-11": {"psi": 0}},
    ),
    "a period inside the baseline": (
        {"baseline": "2024-01..2024-02"},
        {JAN: {"a": 500, "b": 500}, FEB: {"a": 800, "b": 200}, MAR: {"a": 800, "b": 200}},
        {FEB: {"psi": 0.115088273, "status": "baseline"}, MAR: {"psi": 0.115088273, "status": "watch"}},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_known_answer(engine, name):
    options, periods, expected = CASES[name]
    rows = [{"dt": dt, "x": value} for dt, counts in periods.items() for value, n in counts.items() for _ in range(n)]
    table = engine.load(pa.Table.from_pylist(rows))

    result = psi_sql.run(table, engine=engine.url, period="dt", **options)

    found = {row["period"]: row for row in result.summary_rows}
    for period, cells in expected.items():
        assert {key: found[period][key] for key in cells} == pytest.approx(cells, abs=1e-9)
    assert_same_rows(engine.query(psi_sql.Monitor(result.spec).sql(engine.dialect)), result.summary_rows.rows)
