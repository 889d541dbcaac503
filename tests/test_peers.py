"""Bins saved by toad, OptBinning and scorecardpy put each row where the tool's own table does."""

import csv
import io
import json
import math

import pytest

import psi_sql
from psi_sql.errors import SpecError

NAN = math.nan


@pytest.fixture
def saved(tmp_path):
    def write(content, encoding="utf-8"):
        path = tmp_path / "bins"
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding=encoding)
        return path

    return write


@pytest.fixture
def counts(saved):
    """Bin the values of the column x, and return the rows of each bin that has any, by label."""

    def count(content, values):
        detail = psi_sql.run({"x": values}, train={"x": values}, bins_from=saved(content)).detail
        return {label: rows for label, rows in zip(detail["label"], detail["row_count"], strict=True) if rows}

    return count


def optbinning(splits, categories=(), **keys):
    dtype = "categorical" if categories else "numerical"
    unset = {"special_codes": None, "cat_others": [], "user_splits": None}
    return {"name": "x", "dtype": dtype, "splits": splits, "categories": list(categories)} | unset | keys


def table(*rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def scorecardpy(*bins, special=()):
    rows = [("x", name, name in special) for name in (*special, *bins)]
    return table(("variable", "bin", "is_special_values"), *rows)


def scorecard(points):
    return table(("variable", "bin", "points"), ("basepoints", "", 500), *(("x", *row) for row in points.items()))


@pytest.mark.parametrize(
    "content",
    [
        {"x": [-5.0, 2.5, NAN]},
        {"x": [-5.0, 2.5, None]},
        {"x": [-5, 2.5]},
        optbinning([-5.0, 2.5]),
        [optbinning([-5.0, 2.5], user_splits=[-5, 0, 2.5])],
        {"name": "x", "special_codes": None, "splits": [-5.0, 2.5], "classes": [0, 1, 2]},
        scorecardpy("[-inf,-5.0)", "[-5.0,2.5)", "[2.5,inf)", special=["missing"]),
        scorecardpy("[2.5,inf)", "[-inf,-5e+00)", "[-5e+00,2.5)"),
    ],
)
def test_intervals_are_closed_on_the_left_and_missing_values_stay_apart(counts, content):
    values = [-6, -5, -1, 2.5, 3, 99, None]
    assert counts(content, values) == {"(-inf, -5)": 1, "[-5, 2.5)": 2, "[2.5, inf)": 3, "(missing)": 1}


@pytest.mark.parametrize("content", [{"x": []}, {"x": [NAN]}, optbinning([]), scorecardpy("[-inf,inf)")])
def test_no_cuts_make_one_interval(counts, content):
    assert counts(content, [1, 2, None]) == {"(-inf, inf)": 2, "(missing)": 1}


def test_missing_values_that_toad_bins_as_minus_one_count_as_drift(saved):
    before, after = [0] * 50 + [9] * 50, [0] * 10 + [None] * 40 + [9] * 50
    result = psi_sql.run({"x": after}, train={"x": before}, bins_from=saved({"x": [5]}))
    assert list(result.table["status"]) == ["shifted"]


@pytest.mark.parametrize(
    "content",
    [
        {"x": [["b", "a"], ["c"]]},
        {"x": [["b", "a"], ["nan"], ["c"]]},
        {"x": [["<NA>"], ["b", "a"], [], "c", "else"]},
        optbinning([1.5], "bac"),
        optbinning([2], "bac"),
        optbinning([], "ba", cat_others=["c"]),
        optbinning([1.5], "ba", special_codes=["c"]),
        scorecardpy("b%,%a", "c", special=["missing"]),
    ],
)
def test_groups_keep_unseen_and_missing_values_apart(counts, content):
    values = ["a", "b", "b", "c", "new", "new", None]
    assert counts(content, values) == {"b, a": 3, "c": 1, "(other)": 2, "(missing)": 1}


@pytest.mark.parametrize(
    ("content", "word"),
    [
        ({"x": [["a"], ["b", "nan"]]}, "nan"),
        ({"x": [["a"], ["b", "None"]]}, "None"),
        ({"x": [["a"], ["b", "<NA>"]]}, "<NA>"),
        (scorecardpy("a", "b%,%missing"), "missing"),
    ],
)
def test_a_group_with_the_word_for_missing_takes_nulls_and_that_text(counts, content, word):
    assert counts(content, ["a", "b", word, None, None]) == {"a": 1, f"b, {word}": 4}


def test_none_is_a_plain_category_where_toad_has_a_bin_for_nan(counts):
    assert counts({"x": [["None"], ["nan"]]}, ["None", None, None]) == {"None": 1, "(missing)": 2}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"x": [[False], [True]]}, {"false": 1, "true": 2, "(missing)": 4}),
        ({"x": [["False"], ["True", "nan"]]}, {"False": 1, "True": 6}),
        ({"x": [["None"], ["False"], ["True"]]}, {"False": 1, "True": 2, "(missing)": 4}),
        (optbinning([0.5], [True, False]), {"false": 1, "true": 2, "(missing)": 4}),
        (scorecardpy("[-inf,1.0)", "[1.0,inf)"), {"(-inf, 1)": 1, "[1, inf)": 2, "(missing)": 4}),
    ],
)
def test_booleans(counts, content, expected):
    assert counts(content, [False, True, True, *[None] * 4]) == expected


@pytest.mark.parametrize("content", [{"x": [[30, 10], [20]]}, optbinning([1.5], [30.0, 10.0, 20.0])])
def test_numbers_as_categories_are_not_intervals(counts, content):
    assert counts(content, [10, 30, 30, 20, 15, 15]) == {"30, 10": 3, "20": 1, "(other)": 2}


@pytest.mark.parametrize(
    "content",
    [
        optbinning([5], special_codes=[-9, -8]),
        optbinning([5], special_codes={"no file": -9, "refused": [-8]}),
        scorecardpy("[-inf,5.0)", "[5.0,inf)", special=["-9.0", "-8.0"]),
        scorecardpy("[-inf,5.0)", "[5.0,inf)", special=["-9%,%-8%,%missing", "-9.0"]),
    ],
)
def test_each_special_number_has_its_own_bin(counts, content):
    assert counts(content, [-9, -9, -8, -7, 5, None]) == {
        "-9": 2,
        "-8": 1,
        "(-inf, 5)": 1,
        "[5, inf)": 1,
        "(missing)": 1,
    }


@pytest.mark.parametrize(
    "content",
    [
        optbinning([], ["01"], special_codes=["098", "099"]),
        optbinning([], ["01"], special_codes={"unknown": ["098", "099"]}),
        optbinning([0], [["01", "099"]], user_splits=[["01", "099"]], special_codes=["098", "099"]),
        scorecardpy("01", special=["098%,%099"]),
    ],
)
def test_special_categories_stay_together_and_keep_their_zeros(counts, content):
    assert counts(content, ["01", "098", "099", "099", "99"]) == {"01": 1, "098, 099": 3, "(other)": 1}


def test_optbinning_merges_and_reorders_the_groups_of_user_splits(counts):
    given = [["d", "e"], ["a"], ["b"], ["c"]]
    content = optbinning([1, 2, 3], [["a"], ["c"], ["b"], ["d", "e"]], user_splits=given, cat_others=["f"])
    assert counts(content, list("abccdeef")) == {"a, c": 3, "b": 1, "d, e": 3, "f": 1}


def test_scorecardpy_merges_missing_into_an_interval(counts):
    content = scorecardpy("[-inf,5.0)", "[5.0,inf)%,%missing")
    assert counts(content, [1, 5, None, None]) == {"(-inf, 5)": 1, "[5, inf)": 3}


def test_categories_that_look_like_intervals_stay_categories(counts):
    content = scorecardpy("[-inf, 5.0)", "[5.0, inf)")
    assert counts(content, ["[-inf, 5.0)", "[5.0, inf)", "[5.0, inf)"]) == {"[-inf, 5.0)": 1, "[5.0, inf)": 2}


def test_a_table_may_carry_the_index_of_pandas_and_a_byte_order_mark(counts):
    content = table(("", "", "variable", "bin"), ("x", 0, "x", "[-inf,5.0)"), ("x", 1, "x", "[5.0,inf)"))
    assert counts("\ufeff" + content, [1, 5, 6]) == {"(-inf, 5)": 1, "[5, inf)": 2}


@pytest.mark.parametrize(
    ("points", "before", "after", "shift"),
    [
        ({"missing": -40, "-9": -20, "[-inf,5.0)": 10, "[5.0,inf)": 30}, [1, 1, 5, 5], [None, -9, 1, 5], -25),
        ({"[-inf,5.0)%,%missing": 10, "[5.0,inf)": 30}, [5, 5], [None, 5], -10),
        ({"-9%,%missing": -40, "-9.0": -20, "[-inf,inf)": 0}, [1, 1, 1, 1], [None, -9, -9, 1], -20),
        ({"missing": -40, "a%,%b": 10, "c": 30}, ["c", "c", "c", "c"], [None, "a", "b", "c"], -27.5),
    ],
)
def test_a_scorecard_gives_the_change_in_mean_points(saved, points, before, after, shift):
    result = psi_sql.run({"x": after}, train={"x": before}, bins_from=saved(scorecard(points)))
    assert list(result.table["points_shift"]) == [pytest.approx(shift)]


def test_a_toad_feature_may_be_named_like_a_key_of_optbinning(saved):
    data = {"name": ["a", "b"], "splits": [1, 2]}
    features = psi_sql.fit(data, train=data, bins_from=saved({"name": [["a"], ["b"]], "splits": [2]})).features
    assert (features["name"].groups, features["splits"].cuts) == ([["a"], ["b"]], [2])


def test_imported_bins_survive_a_monitor_file(saved, tmp_path):
    before, after = {"x": ["a", "a", "b", None]}, {"x": ["a", "b", None, None]}
    path = saved(scorecard({"a": 20, "b%,%missing": 0}))
    psi_sql.fit(after, train=before, bins_from=path).save(tmp_path / "monitor.toml")
    (row,) = psi_sql.load(tmp_path / "monitor.toml").run(after).table.itertuples()
    assert (row.psi, row.points_shift) == pytest.approx((0.25 * math.log(3), -5))


def test_the_file_is_read_in_the_given_encoding(saved):
    path = saved(scorecardpy("é", "e"), encoding="latin-1")
    data = {"x": ["é", "e"]}
    assert psi_sql.fit(data, train=data, bins_from=path, encoding="latin-1").features["x"].groups == [["é"], ["e"]]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "neither JSON nor a table"),
        ("score,dt\n1,2\n", "neither JSON nor a table"),
        ("variable,bin\n", "holds no bins"),
        ("{}", "holds no bins"),
        ('{"x": [1, ', "cut short"),
        pytest.param("[" * 100_000, "cut short", id="nested"),
        ([1, 2], "not a name with splits"),
        ({"name": "x"}, "not a name with splits"),
        ({"x": {"[-inf ~ 1)": 20}}, "not a list of cuts or groups"),
        ({"x": ["[-inf ~ 1)", "[1 ~ inf)"]}, "without format=True"),
        ({"x": [1, ["a"]]}, "mixes cuts with categories"),
        ({"x": [2, 1]}, "must rise"),
        ({"x": [["a"], ["a"]]}, "names 'a' twice"),
        ({"x": [[{"a": 1}]]}, "Use numbers or text"),
        (optbinning([1], name=""), "has no name"),
        ([optbinning([1]), optbinning([2])], "bins for 'x' twice"),
        (optbinning(None), "not a list of numbers"),
        (optbinning([1], dtype="ordinal"), "neither numerical nor categorical"),
        ("variable,bin\nx,[-inf,inf)\n", "Line 2 does not have one cell per column"),
        ("variable,bin\nx,\n", "Line 2 has an empty bin"),
        (scorecardpy("[-inf,1.0)", "[2.0,inf)"), "do not join between 1 and 2"),
        (scorecardpy("[1.0,inf)"), "do not join between -inf and 1"),
        (scorecardpy("[-inf,inf)", "other"), "'other' among intervals"),
        (scorecard({"a": 1, "b": "many"}), "points is 'many'"),
    ],
)
def test_a_wrong_file_gets_one_line_that_names_it(saved, content, complaint):
    path = saved(content)
    with pytest.raises(SpecError) as failure:
        psi_sql.run({"x": [1]}, train={"x": [1]}, bins_from=path)
    (line,) = str(failure.value).splitlines()
    assert line.startswith(str(path))
    assert complaint in line
